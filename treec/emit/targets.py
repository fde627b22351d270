"""The one table of what treec writes."""

from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from treec.emit.render import Program
from treec.errors import TreecError, suggest
from treec.options import EmittingOptions


class Target(NamedTuple):
    suffixes: tuple[str, ...]
    # A function of emit/, which is imported only when it is wanted.
    function: str
    # The options that apply to it. If there are any, the function takes them after the program.
    options: tuple[str, ...] = ()

    def render(self, program: Program, options: EmittingOptions) -> str:
        module, _, name = self.function.partition(".")
        function = getattr(import_module(f"treec.emit.{module}"), name)
        return str(function(program, options) if self.options else function(program))


TARGETS = {
    "rules": Target((".rules",), "render.render_rules"),
    "python": Target((".py",), "scripts.render_python"),
    "javascript": Target((".js", ".mjs"), "scripts.render_javascript"),
    "sql": Target(
        (".sql",), "sql.render_sql", ("dialect", "plain", "nest", "from_table", "fold_names", "as_name", "reasons")
    ),
    "html": Target((".html", ".htm"), "report.render_report"),
    "template": Target((), "render.render_own", ("template",)),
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
