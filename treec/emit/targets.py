"""The one table of what treec writes."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from treec.emit.render import Program
from treec.emit.report import render_report
from treec.emit.scripts import render_javascript, render_python
from treec.emit.sql import render_sql
from treec.errors import TreecError, suggest
from treec.options import EmittingOptions


class Target(NamedTuple):
    suffixes: tuple[str, ...]
    render: Callable[[Program, EmittingOptions], str]
    # The options that apply to it.
    options: tuple[str, ...] = ()


TARGETS = {
    "rules": Target((".rules",), lambda program, _: program.render("rules.j2")),
    "python": Target((".py",), lambda program, _: render_python(program)),
    "javascript": Target((".js", ".mjs"), lambda program, _: render_javascript(program)),
    "sql": Target(
        (".sql",), render_sql, ("dialect", "plain", "nest", "from_table", "fold_names", "as_name", "reasons")
    ),
    "html": Target((".html", ".htm"), lambda program, _: render_report(program)),
    "template": Target((), lambda program, options: program.render_own(options.template), ("template",)),
}


def target_named(name: str) -> Target:
    if name not in TARGETS:
        hint = suggest(name, TARGETS) or f"the targets are {', '.join(TARGETS)}"
        raise TreecError(f"there is no target `{name}`", hint=hint)
    return TARGETS[name]


def targets_of(paths: tuple[Path, ...], has_template: bool) -> dict[Path, str]:
    """By each file's suffix. A user's template writes the only file, or else those whose suffix is not treec's own."""
    by_suffix = {suffix: name for name, target in TARGETS.items() for suffix in target.suffixes}
    targets = {path: by_suffix.get(path.suffix.lower(), "template") for path in paths}
    for path in (path for path, name in targets.items() if name == "template" and not has_template):
        hint = f"end the name with one of {' '.join(by_suffix)}, or give a --template"
        raise TreecError("the extension does not say what to write", source=str(path), hint=hint)
    return dict.fromkeys(paths, "template") if has_template and len(targets) == 1 else targets
