"""Rows that come as mappings or lists: from JSON, from YAML or from a program."""

import json
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, count, pairwise
from typing import Any

import numpy as np
import polars as pl

from treec.errors import TreecError, counted
from treec.io.cells import Numeral, declared_zones, opaque_kind, real_numbers, text_of
from treec.io.files import InputFile
from treec.io.sheet import Batch, Sheet, check_width
from treec.limits import MAX_CELLS_FOR_EACH_VALUE, MAX_SPARSE_CELLS
from treec.notices import Notice

_BATCH_CELLS = 2**26
_NESTED = (dict, list, tuple, set)


class _Field:
    """The values of one column, and the index of the row that holds each."""

    def __init__(self) -> None:
        self.rows: list[int] = []
        self.values: list[Any] = []

    def cells(self, start: int, stop: int) -> pl.Series:
        first, last = bisect_left(self.rows, start), bisect_left(self.rows, stop)
        texts = [text_of(value) or None for value in self.values[first:last]]
        if len(texts) == stop - start:
            return pl.Series(texts, dtype=pl.String)
        # An empty cell takes 16 bytes as text, and one in an enumeration.
        kind = pl.Enum(sorted(set(filter(None, texts)))) if 16 * len(texts) < stop - start else pl.String
        index = np.zeros(stop - start, np.uint32)
        index[np.array(self.rows[first:last], np.intp) - start] = np.arange(1, len(texts) + 1)
        return pl.Series([None, *texts], dtype=kind).gather(index)


def records_sheet(
    source: str, rows: Sequence[Any], lines: Iterable[int] | None = None, names: Sequence[Any] | None = None
) -> Sheet:
    """Rows as mappings, where an absent key is a missing value; or as lists, under `names` or their own first row."""
    numbered = list(zip(count(1) if lines is None else lines, rows, strict=False))
    if names is None and rows and isinstance(rows[0], list | tuple):
        names, numbered = rows[0], numbered[1:]
    if names is None:
        names = _keys_in_order(row for row in rows if isinstance(row, Mapping))
    check_width(len(names), source)
    headers = ["" if name is None else str(name) for name in names]
    fields = [_Field() for _ in names]
    by_key = {
        key: field
        for keys in (headers, names)
        for key, field in zip(keys, fields, strict=True)
        if not isinstance(key, _NESTED)
    }
    for index, (line, row) in enumerate(numbered):
        try:
            for field, value in _placed(row, fields, by_key):
                if isinstance(value, _NESTED):
                    raise ValueError("a cell holds a list or a mapping, where a single value belongs")
                if isinstance(value, str) and not value.isascii():
                    value.encode()  # half of a surrogate pair is no text
                field.rows.append(index)
                field.values.append(value)
        except ValueError as error:
            raise TreecError(str(error), source=source, line=line) from None
    if not names:
        raise TreecError("there are no rows here", source=source)
    return _sheet(source, headers, fields, [line for line, _ in numbered])


def _keys_in_order(rows: Iterable[Mapping[Any, Any]]) -> list[Any]:
    """All keys, as the fullest row orders them. Rows may lack any, so the last is one that no other ever follows."""
    shapes = Counter(filter(None, map(tuple, rows)))
    if not shapes:
        return []
    fullest_first = sorted(shapes, key=len, reverse=True)
    followed = {key for shape in shapes for key in shape[:-1]}
    endings = Counter(shape[-1] for shape in shapes.elements() if shape[-1] not in followed)
    last = max(endings, key=endings.__getitem__, default=fullest_first[0][-1])
    return [*(key for key in dict.fromkeys(chain(*fullest_first)) if key != last), last]


def _placed(row: Any, fields: list[_Field], by_key: Mapping[Any, _Field]) -> Iterable[tuple[_Field, Any]]:
    if isinstance(row, Mapping):
        try:
            return [(by_key[key], value) for key, value in row.items()]
        except KeyError as error:
            raise ValueError(f"`{error.args[0]}` is not one of the columns") from None
    if not isinstance(row, list | tuple):
        raise ValueError("a row must be a mapping of column to value, or a list of values")
    if len(row) != len(fields):
        raise ValueError(f"this row has {counted(len(row), 'value')}, for {counted(len(fields), 'column')}")
    return zip(fields, row, strict=True)


def _sheet(source: str, headers: list[str], fields: list[_Field], lines: list[int]) -> Sheet:
    size = _BATCH_CELLS // len(fields)

    @lru_cache(maxsize=1)
    def batch(start: int) -> Batch:
        stop = min(start + size, len(lines))
        cells = pl.DataFrame([field.cells(start, stop).alias(str(at)) for at, field in enumerate(fields)])
        return Batch(cells, np.array(lines[start:stop], np.int64))

    named = {header.strip(): field for header, field in zip(headers, fields, strict=True)}
    rare = _rare_keys({name: len(field.rows) for name, field in named.items()}, len(lines))
    message = f"{counted(len(rare), 'key')} that few rows have were not learned from; --only names the keys to use"
    return Sheet(
        source,
        headers,
        lambda: map(batch, range(0, len(lines) or 1, size)),
        notices=[Notice("sparse", message)] if rare else [],
        ignored=dict.fromkeys(rare, "few rows have it"),
        opaque={name: kind for name, field in named.items() if (kind := opaque_kind(set(map(type, field.values))))},
        declared=declared_zones({name: field.values for name, field in named.items()}),
        real_numbers=lambda name: real_numbers(named[name].values),
    )


def _rare_keys(counts: Mapping[str, int], rows: int) -> list[str]:
    """The keys to leave out, the rarest, so that a table of the others is not far larger than the values in it."""
    room = max(MAX_SPARSE_CELLS, MAX_CELLS_FOR_EACH_VALUE * sum(counts.values()))
    return sorted(counts, key=counts.__getitem__, reverse=True)[room // max(rows, 1) :]


def read_json(file: InputFile, encoding: str | None) -> Sheet:
    """One list of rows, alone or as the only list in an object; or JSON Lines."""
    documents = list(_documents(file.read_text(encoding=encoding), file.name))
    if len(documents) == 1:
        document = documents[0][1]
        lists = [value for value in document.values() if isinstance(value, list)] if isinstance(document, dict) else []
        if isinstance(document, list) or len(lists) == 1:
            return records_sheet(file.name, lists[0] if lists else document)
    return records_sheet(file.name, [row for _, row in documents], [line for line, _ in documents])


def _documents(text: str, source: str) -> Iterator[tuple[int, Any]]:
    # Numbers stay as they were written, to be typed like any other cell.
    decoder = json.JSONDecoder(parse_float=Numeral, parse_int=str, object_pairs_hook=_without_repeats)
    line, counted_to, start = 1, 0, 0
    while (start := json.decoder.WHITESPACE.match(text, start).end()) < len(text):  # type: ignore[attr-defined]
        line, counted_to = line + text.count("\n", counted_to, start), start
        try:
            document, start = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise TreecError(
                f"this is not JSON: {error.msg}", source=source, line=error.lineno, column=error.colno
            ) from None
        except RecursionError:
            raise TreecError("this JSON is nested too deeply", source=source, line=line) from None
        except ValueError as error:
            raise TreecError(str(error), source=source, line=line) from None
        yield line, document


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        keys = sorted(key for key, _ in pairs)
        raise ValueError(f"the key `{next(a for a, b in pairwise(keys) if a == b)}` is given twice")
    return mapping
