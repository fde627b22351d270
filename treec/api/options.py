"""All options in one."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from treec.api import spec
from treec.options import BuildingOptions, EmittingOptions, LearningOptions, ReadingOptions


@dataclass(frozen=True)
class Options(ReadingOptions, LearningOptions, EmittingOptions, BuildingOptions):
    pass


def with_spec(source: Any, given: Mapping[str, Any]) -> tuple[Any, Options]:
    data, options = spec.with_spec(source, given)
    return data, Options.of(options)
