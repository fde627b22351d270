"""The options that a YAML spec gives."""

from collections.abc import Mapping
from typing import Any

from treec.errors import TreecError
from treec.io.files import InputFile
from treec.io.formats import Format
from treec.options import GROUPS, BuildingOptions, DecisionTableOptions, LearningOptions, named

# A spec is data: it may not run a template, reach a database or overwrite a person's work.
_NOT_IN_SPECS = ("template", "db", "table", "force")


def with_spec(source: Any, given: Mapping[str, Any]) -> tuple[Any, dict[str, Any]]:
    """The data and the options. If the source is a YAML spec, it fills in those that were not given."""
    file, flags = InputFile.of(source), named(given)
    if file is None or file.format is not Format.YAML:
        return file or source, flags
    from treec.io.spec import read_spec

    spec, settings = read_spec(file, flags.get("encoding")), dict[str, Any]()
    for key, value in spec.options.items():
        try:
            settings |= _checked({key: value})
        except TreecError as error:
            raise TreecError(error.message, hint=error.hint, source=file.name, line=spec.lines[key]) from None
    settings |= {
        name: file.path.parent / str(settings[name]) for name in ("keep", "refit", "inputs") if name in settings
    }
    settings["output"] = [file.path.parent / path for path in BuildingOptions.of(settings).output]
    if flags.get("only"):
        settings.pop("ignore", None)
    types = {name: kind for each in (settings, flags) for name, kind in _types_in(each).items()}
    return spec.data, {**settings, **flags, "type": types}


def _types_in(options: Mapping[str, Any]) -> Mapping[str, Any]:
    return LearningOptions.of({"type": options.get("type")}).type


def _checked(option: Mapping[str, Any]) -> dict[str, Any]:
    for name in named(option).keys() & _NOT_IN_SPECS:
        raise TreecError(f"a spec cannot set `{name}`", hint=f"give --{name} on the command line")
    for group in [DecisionTableOptions] if "target" in named(option) else GROUPS:
        group.of(option)
    return named(option)
