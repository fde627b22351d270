"""The options that a YAML spec gives."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Any

from treec.errors import TreecError
from treec.io.files import YAML_SUFFIXES, InputFile
from treec.options import BuildingOptions, EmittingOptions, LearningOptions, ReadingOptions, name_of

# A spec is data: it may not run a template, reach a database or overwrite a person's work.
_NOT_IN_SPECS = ("template", "db", "table", "force")


@dataclass(frozen=True)
class Options(ReadingOptions, LearningOptions, EmittingOptions, BuildingOptions):
    pass


def with_spec(source: Any, given: Mapping[str, Any]) -> tuple[Any, Options]:
    """The data and the options. If the source is a YAML spec, it fills in those that were not given."""
    if not isinstance(source, str | PathLike) or (file := InputFile(source)).suffix not in YAML_SUFFIXES:
        return source, Options.of(given)
    from treec.io.spec import read_spec

    spec, settings = read_spec(file), dict[str, Any]()
    for key, value in spec.options.items():
        try:
            name = name_of(key)
            value = getattr(Options.of({name: value}), name) if name in ("type", "output") else value
            Options.of({name: value})
            if name in _NOT_IN_SPECS:
                raise TreecError(f"a spec cannot set `{key}`", hint=f"give --{name} on the command line")
        except TreecError as error:
            raise TreecError(error.message, hint=error.hint, source=file.name, line=spec.lines[key]) from None
        if name == "keep" and value is not None:
            value = file.path.parent / str(value)
        settings[name] = tuple(file.path.parent / path for path in value) if name == "output" else value
    flags = {name_of(key): value for key, value in given.items() if value is not None}
    if flags.get("only"):
        settings.pop("ignore", None)
    types = {**settings.get("type", {}), **Options.of(flags).type}
    return spec.data, Options.of({**settings, **flags, "type": types})
