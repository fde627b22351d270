"""Python's values as the cells of a sheet."""

import math
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

import numpy as np

from treec.rules.spelling import cell_text
from treec.rules.statements import Input
from treec.rules.types import Type


class Numeral(str):
    """A number that its source stored as one, in the digits that it was written with."""


_REAL_NUMBERS = (float, Decimal, np.floating, Numeral)
# The kinds whose text is the same in Python, in CSV and in a database.
_SCALARS = (str, int, date, datetime, time, UUID, np.integer, np.bool_, np.datetime64, *_REAL_NUMBERS)
_OPAQUE = {
    "durations": (timedelta, np.timedelta64),
    "bytes": (bytes, bytearray, memoryview),
    "mappings": (Mapping,),
    "lists": (list, tuple, set, np.ndarray),
}


def text_of(value: Any) -> str | None:
    """A value as a cell of CSV would hold it."""
    if isinstance(value, str):
        return value
    if _is_null(type(value)):
        return None
    value = value.item() if isinstance(value, np.floating | np.bool_) else value
    return None if isinstance(value, float) and math.isnan(value) else cell_text(value)


def opaque_kind(kinds: Iterable[type]) -> str | None:
    """What to call values of these kinds, if one of them is no number, text, boolean or date."""
    for kind in sorted(kinds, key=str):
        noun = next((noun for noun, bases in _OPAQUE.items() if issubclass(kind, bases)), None)
        if noun or not (issubclass(kind, _SCALARS) or _is_null(kind)):
            return noun or f"{kind.__name__} objects"
    return None


def real_numbers(values: Iterable[Any]) -> list[str]:
    """The cells of those values that are numbers with a decimal point."""
    return [text for value in values if isinstance(value, _REAL_NUMBERS) and (text := text_of(value))]


def declared_zones(columns: Mapping[str, Sequence[Any]]) -> dict[str, Input]:
    """A declaration for each column of timestamps that all have one named zone."""
    declared = {}
    for name, values in columns.items():
        present = (value for value in values if not _is_null(type(value)))
        if (zone := _zone_name(next(present, None))) and all(_zone_name(value) == zone for value in present):
            declared[name] = Input(name, Type.DATE, zone=zone)
    return declared


def _zone_name(value: Any) -> str | None:
    zone = value.tzinfo if isinstance(value, datetime) else None
    return getattr(zone, "key", None) or getattr(zone, "zone", None)  # of zoneinfo, or of pytz


def _is_null(kind: type) -> bool:
    return kind.__name__ in ("NoneType", "NAType", "NaTType")
