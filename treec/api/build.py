"""`build`: from any source to all of its outputs."""

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from treec.api.load import load, load_decision_table
from treec.api.options import Options, with_spec
from treec.api.rules import Rules, target_of
from treec.emit.render import render
from treec.errors import TreecError
from treec.io.files import InputFile
from treec.io.outputs import check_writable, write_all
from treec.progress import Progress

_ONLY_FOR_LEARNING = "ignore only type method exact max_rules keep weight balance cost cv tree trace"


@dataclass(frozen=True)
class Build:
    rules: Rules
    written: tuple[Path, ...]
    # For standard output.
    text: str


def build(source: str | None, given: dict[str, Any], command: str, progress: Progress) -> Build:
    data, options = with_spec(source, given)
    targets = {path: target_of(path, options) for path in options.output}
    if options.dialect:
        from treec.emit.dialect import dialect_named

        dialect_named(options.dialect)
    inputs = [
        Path(path)
        for path in (source, data, options.keep, options.template, options.table)
        if isinstance(path, str | PathLike)
    ]
    check_writable(options.output, inputs, options.force)

    rules = _rules_from(data, options, progress)
    progress("writing", None)
    texts = {path: rules.render(target, options, command) for path, target in targets.items()}
    text = "" if targets else rules.render("template" if options.template else _usual_target(options), options)
    if rules.training and rules.training.tree and (options.tree or options.trace):
        shown = render("tree.j2", training=rules.training, rules=rules.ast, trace=options.trace, tree=options.tree)
        text = f"{shown}\n{text}" if text else shown
    if "sql" in targets.values():
        rules = replace(rules, notices=(*rules.notices, *_sql_notices(rules)))
    write_all(texts)
    return Build(rules, options.output, text)


def _usual_target(options: Options) -> str:
    return "sql" if options.dialect or options.nest or options.from_table else "rules"


def _rules_from(data: Any, options: Options, progress: Progress) -> Rules:
    is_written = isinstance(data, str | PathLike) and InputFile(data).suffix in (".rules", ".sql", ".py", ".html")
    if not is_written and not options.decision_table:
        from treec.api.learn import learn_with

        return learn_with(data, options, progress)
    if unused := next((name for name in _ONLY_FOR_LEARNING.split() if getattr(options, name)), None):
        raise TreecError(f"--{unused.replace('_', '-')} is for learning from data, and these rules are only compiled")
    rules = load(data) if is_written else load_decision_table(data, options)
    if rules.case is None:
        return rules
    from treec.api.diff import caveat_notices

    rules.require_exact("compile")
    return replace(rules, notices=(*rules.notices, *caveat_notices(rules)))


def _sql_notices(rules: Rules) -> list[str]:
    from treec.emit.sql import fragile_names

    message = "may be rewritten by a database driver or by dbt, and SQL has no other way to spell it; rename the column"
    return [f"the name `{name}` {message}" for name in fragile_names(rules.ast)]
