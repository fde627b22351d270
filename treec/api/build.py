"""`build`: from any source to all of its outputs."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from treec.api.load import load, load_decision_table
from treec.api.rules import Renderer, Rules, options_of
from treec.api.spec import with_spec
from treec.emit.render import render
from treec.emit.targets import TARGETS, targets_of
from treec.errors import TreecError
from treec.io.files import InputFile
from treec.io.formats import Format
from treec.io.outputs import Writer
from treec.notices import Notice
from treec.options import BuildingOptions, EmittingOptions, LearningOptions, ReadingOptions, names_in, refuse_others
from treec.progress import Progress
from treec.rules.runnable import is_runnable, runnable

_TRIED_ROWS = 10_000


class Build(NamedTuple):
    summary: str
    written: tuple[Path, ...]
    # For standard output.
    text: str


def build(source: str | None, given: Mapping[str, Any], command: str, progress: Progress) -> Build:
    data, options = with_spec(source, given)
    building, emitting = BuildingOptions.of(options), EmittingOptions.of(options)
    files = targets_of(building.output, emitting.template is not None)
    targets = [*files.values()] or [_printed_target(emitting)]
    is_sql = isinstance(data, InputFile) and data.format is Format.SQL
    applicable = [*names_in(BuildingOptions, LearningOptions, ReadingOptions), *options_of(targets)]
    refuse_others(given, [*applicable, *["dialect"] * is_sql], "these outputs")
    if "sql" in targets:
        from treec.emit.dialect import dialect_named
        from treec.emit.sql import fragile_names

        dialect_named(emitting.dialect, emitting.plain)  # a slip in its name should not wait for the learner
    writer = Writer(building.force)
    for path, target in files.items():  # a template's text is needed to tell its earlier output
        replace(writer, force=building.force or target == "template").check(path)

    rules = load(_rules_from(data, options, given, progress), answer=building.answer)
    progress("writing", None)
    renderer = Renderer(rules, emitting, command)
    texts = {path: renderer.render(target) for path, target in files.items()}
    printed = [_tree_of(rules, options), "" if files else renderer.render(targets[0])]
    writer.write(texts)
    if renderer.template:
        rules = replace(rules, notices=(*rules.notices, *renderer.template.notices))
    summary = rules.summary()
    if "sql" in targets:
        rules = replace(rules, notices=(*rules.notices, *fragile_names(rules.ast), *_trial(rules, emitting, options)))
        summary = rules.summary(dialect_named(emitting.dialect or rules.dialect, emitting.plain).engines)
    return Build(summary, building.output, "\n".join(filter(None, printed)))


def _trial(rules: Rules, emitting: EmittingOptions, options: Mapping[str, Any]) -> list[Notice]:
    """A notice if the SQL stops on the table that it was learned from: treec reads more kinds of text than SQL does."""
    from treec.emit.dialect import dialect_named

    reading = ReadingOptions.of(options)
    if not (options.get("db") and reading.table and rules.training):
        return []
    from treec.engines.connection import connect

    with connect(options["db"]) as engine:
        if dialect_named(emitting.dialect or engine.name, emitting.plain).name != engine.name:
            return []
        # The engine gives a file its own types when the user runs the SQL.
        is_file = engine.text_files(reading.table)
        table = engine.dialect.string(reading.table) if is_file else engine.relation(reading.table)
        first_rows = f"(SELECT * FROM {table} LIMIT {_TRIED_ROWS})"
        sql = rules.render("sql", replace(emitting, from_table=emitting.from_table and first_rows))
        try:
            engine.rows(sql if emitting.from_table else f"SELECT count(\n{sql}) FROM {first_rows} AS treec_rows")
        except TreecError as error:
            hint = "run it on a view that gives each column the type which the rules declare"
            return [Notice("sql-stops", f"the SQL stops on {reading.table}; {hint}. {error.message}")]
    return []


def _printed_target(options: EmittingOptions) -> str:
    """The first that one of the given options is for."""
    asked_for = (name for name in ("template", "sql") if any(getattr(options, o) for o in TARGETS[name].options))
    return next(asked_for, "rules")


def _rules_from(data: Any, options: Mapping[str, Any], given: Mapping[str, Any], progress: Progress) -> Rules:
    is_written = isinstance(data, InputFile) and data.format is not None and not data.format.is_table
    if not is_written and not BuildingOptions.of(options).decision_table:
        from treec.api.learn import learn_with

        refuse_others({"inputs": options.get("inputs")}, (), "learning; a decision table needs --decision-table")
        return learn_with(data, options, progress)
    for_reading = [] if is_written else [*names_in(ReadingOptions), "target", "ignore"]
    refuse_others(given, [*names_in(BuildingOptions, EmittingOptions), *for_reading], "rules that are only compiled")
    if not is_written:
        return load_decision_table(data, options)
    rules = load(data, dialect=options.get("dialect"), inputs=options.get("inputs"))
    if not is_runnable(rules.ast):  # it may still be written as SQL
        return rules
    # All outputs get one meaning.
    return replace(rules.with_caveats_told(), ast=runnable(rules.ast, "compile"))


def _tree_of(rules: Rules, given: Mapping[str, Any]) -> str:
    options = LearningOptions.of(given if rules.training else {})
    if not (rules.training and rules.training.tree and (options.tree or options.trace)):
        return ""
    return render("tree.j2", training=rules.training, rules=rules.ast, trace=options.trace, tree=options.tree)
