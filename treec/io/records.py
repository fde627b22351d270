"""Rows that come as mappings or lists: from JSON, from YAML or from a program."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache, partial
from itertools import chain, compress
from operator import countOf, is_
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from treec.errors import TreecError, counted
from treec.io.cells import declared_zones, opaque_kind, real_numbers, text_of
from treec.io.frames import as_cells, cells_of, series_of
from treec.io.sheet import Batch, Sheet, check_width
from treec.limits import MAX_CELLS_FOR_EACH_VALUE, MAX_SPARSE_CELLS
from treec.notices import Notice

_BATCH_CELLS = 2**26
_NESTED = (dict, list, tuple, set)
# With up to this many cells for each value, every key is looked up in every row.
_DENSE = 4
# So few stay in the processor's cache while their values are made into columns.
_CACHED_ROWS = 4096


class _Field(NamedTuple):
    """The values of one column, their types, and the index of the row that holds each."""

    values: Callable[[], list[Any]]
    kinds: set[type]
    rows: Sequence[int]
    # The cell of every row, if they are made already.
    made: pl.Series | None = None

    def cells(self, start: int, stop: int) -> pl.Series:
        if self.made is not None:
            return self.made[start:stop]
        first, last = bisect_left(self.rows, start), bisect_left(self.rows, stop)
        cells = cells_of(values := self.values()[first:last])
        if len(cells) == stop - start:
            return cells
        # An empty cell takes 16 bytes as text, and one in an enumeration.
        if 16 * len(cells) < stop - start:
            texts = [text_of(value) or None for value in values]
            cells = pl.Series(texts, dtype=pl.Enum(sorted(set(filter(None, texts)))))
        index = np.full(stop - start, len(cells), np.uint32)
        index[np.array(self.rows[first:last], np.intp) - start] = np.arange(len(cells))
        return cells.extend_constant(None, 1).gather(index)


def records_sheet(
    source: str, rows: Sequence[Any], lines: Sequence[int] | None = None, names: Sequence[Any] | None = None
) -> Sheet:
    """Rows as mappings, where an absent key is a missing value; or as lists, under `names` or their own first row."""
    lines = range(1, len(rows) + 1) if lines is None else lines
    if names is None and rows and isinstance(rows[0], list | tuple):
        names, rows, lines = rows[0], rows[1:], lines[1:]
    are_dense = are_alike = False
    if names is None:
        mappings = [row for row in rows if type(row) is dict or isinstance(row, Mapping)]
        are_alike = bool(mappings) and _have_same_keys(mappings)
        names = list(mappings[0]) if are_alike else keys_in_order(Counter(filter(None, map(tuple, mappings))))
        are_dense = len(mappings) == len(rows) and (are_alike or is_dense(len(rows), len(names), sum(map(len, rows))))
    check_width(len(names), source)
    headers = ["" if name is None else str(name) for name in names]
    fields = _dense_fields(rows, names, are_alike) if are_dense else _fields(source, rows, lines, names, headers)
    if not names:
        raise TreecError("there are no rows here", source=source)
    if nested := [field for field in fields if any(issubclass(kind, _NESTED) for kind in field.kinds)]:
        line = lines[_first_row(nested, lambda value: isinstance(value, _NESTED))]
        raise TreecError("a cell holds a list or a mapping, where a single value belongs", source=source, line=line)
    return _sheet(source, headers, fields, lines)


def is_dense(rows: int, keys: int, values: int) -> bool:
    return rows * keys <= _DENSE * values


def _have_same_keys(rows: Sequence[Mapping[Any, Any]]) -> bool:
    """In the same order."""
    return countOf(map(list, rows), list(rows[0])) == len(rows)


def _dense_fields(rows: Sequence[Mapping[Any, Any]], keys: Sequence[Any], are_alike: bool) -> list[_Field]:
    kinds: list[set[type]] = [set() for _ in keys]
    parts: list[list[pl.Series | None]] = [[] for _ in keys]
    for start in range(0, len(rows), _CACHED_ROWS):
        flat: list[Any] = []
        for row in rows[start : start + _CACHED_ROWS]:
            flat += row.values() if are_alike else map(row.get, keys)
        for at in range(len(keys)):
            held = set(map(type, values := flat[at :: len(keys)]))
            kinds[at] |= held
            parts[at].append(series_of(values, held))

    def values_of(key: Any) -> list[Any]:
        return [row.get(key) for row in rows]

    columns = zip(keys, kinds, map(_joined, parts), strict=True)
    return [_Field(partial(values_of, key), held, range(len(rows)), made) for key, held, made in columns]


def _joined(parts: list[pl.Series | None]) -> pl.Series | None:
    """The parts as one column of cells, if they have one type."""
    series = [part for part in parts if part is not None]
    dtypes = {part.dtype for part in series} - {pl.Null()}
    if len(series) < len(parts) or len(dtypes) != 1:
        return None
    return as_cells(pl.concat([part if part.dtype in dtypes else part.cast(*dtypes) for part in series], rechunk=True))


def _fields(
    source: str, rows: Sequence[Any], lines: Sequence[int], names: Sequence[Any], headers: list[str]
) -> list[_Field]:
    places = {key: at for keys in (headers, names) for at, key in enumerate(keys) if not isinstance(key, _NESTED)}
    indexes: list[list[int]] = [[] for _ in names]
    values: list[list[Any]] = [[] for _ in names]
    for index, row in enumerate(rows):
        try:
            for at, value in _placed(row, len(names), places):
                indexes[at].append(index)
                values[at].append(value)
        except ValueError as error:
            raise TreecError(str(error), source=source, line=lines[index]) from None
    return [_Field(held.copy, set(map(type, held)), index) for held, index in zip(values, indexes, strict=True)]


def _first_row(fields: list[_Field], is_sought: Callable[[Any], bool]) -> int:
    return min(row for field in fields for row in compress(field.rows, map(is_sought, field.values())))


def keys_in_order(shapes: Counter[tuple[Any, ...]]) -> list[Any]:
    """All keys, as the fullest row orders them. Rows may lack any, so the last is one that no other ever follows."""
    if not shapes:
        return []
    fullest_first = sorted(shapes, key=len, reverse=True)
    followed = {key for shape in shapes for key in shape[:-1]}
    endings = Counter[Any]()
    for shape in (shape for shape in shapes if shape[-1] not in followed):
        endings[shape[-1]] += shapes[shape]
    last = max(endings, key=endings.__getitem__, default=fullest_first[0][-1])
    return [*(key for key in dict.fromkeys(chain(*fullest_first)) if key != last), last]


def _placed(row: Any, width: int, places: Mapping[Any, int]) -> Iterable[tuple[int, Any]]:
    if isinstance(row, Mapping):
        try:
            return [(places[key], value) for key, value in row.items()]
        except KeyError as error:
            raise ValueError(f"`{error.args[0]}` is not one of the columns") from None
    if not isinstance(row, list | tuple):
        raise ValueError("a row must be a mapping of column to value, or a list of values")
    if len(row) != width:
        raise ValueError(f"this row has {counted(len(row), 'value')}, for {counted(width, 'column')}")
    return enumerate(row)


def _sheet(source: str, headers: list[str], fields: list[_Field], lines: Sequence[int]) -> Sheet:
    size = _BATCH_CELLS // len(fields)

    @lru_cache(maxsize=1)
    def batch(start: int) -> Batch:
        stop = min(start + size, len(lines))
        try:
            cells = pl.DataFrame([field.cells(start, stop).alias(str(at)) for at, field in enumerate(fields)])
        except UnicodeEncodeError as error:
            line = lines[_first_row(fields, partial(is_, error.object))]
            raise TreecError("a cell holds half of a surrogate pair, not text", source=source, line=line) from None
        return Batch(cells, np.fromiter(lines[start:stop], np.int64, stop - start))

    named = {header.strip(): field for header, field in zip(headers, fields, strict=True)}
    rare = _rare_keys({name: len(field.rows) for name, field in named.items()}, len(lines))
    message = f"{counted(len(rare), 'key')} that few rows have were not learned from; --only names the keys to use"
    return Sheet(
        source,
        headers,
        lambda: map(batch, range(0, len(lines) or 1, size)),
        notices=[Notice("sparse", message)] if rare else [],
        ignored=dict.fromkeys(rare, "few rows have it"),
        opaque={name: kind for name, field in named.items() if (kind := opaque_kind(field.kinds))},
        declared=declared_zones({name: field.values() for name, field in named.items() if field.made is None}),
        real_numbers=lambda name: real_numbers(named[name].values()),
    )


def _rare_keys(counts: Mapping[str, int], rows: int) -> list[str]:
    """The keys to leave out, the rarest, so that a table of the others is not far larger than the values in it."""
    room = max(MAX_SPARSE_CELLS, MAX_CELLS_FOR_EACH_VALUE * sum(counts.values()))
    return sorted(counts, key=counts.__getitem__, reverse=True)[room // max(rows, 1) :]
