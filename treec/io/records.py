"""Rows that come as mappings or lists: from JSON, from YAML or from a program."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from itertools import count, pairwise
from typing import Any

from treec.errors import TreecError, counted
from treec.io.files import InputFile
from treec.io.sheet import Batch, Sheet, check_width
from treec.rules.spelling import cell_text


def records_sheet(
    source: str, rows: Sequence[Any], lines: Iterable[int] | None = None, names: Sequence[Any] | None = None
) -> Sheet:
    """Rows as mappings, where an absent key is a missing value; or as lists, under `names` or their own first row."""
    numbered = list(zip(count(1) if lines is None else lines, rows, strict=False))
    if names is None and rows and isinstance(rows[0], list | tuple):
        names, numbered = rows[0], numbered[1:]
    if names is None:
        names = list(dict.fromkeys(key for row in rows if isinstance(row, Mapping) for key in row))
    check_width(len(names), source)
    known = set(map(str, names))
    cells = []
    for line, row in numbered:
        try:
            cells.append([text_of(value) for value in _in_order(row, names, known)])
        except ValueError as error:
            raise TreecError(str(error), source=source, line=line) from None
    if not names:
        raise TreecError("there are no rows here", source=source)
    batch = Batch.of_rows(cells, [line for line, _ in numbered], len(names))
    return Sheet.of_batch(source, ["" if name is None else str(name) for name in names], batch)


def _in_order(row: Any, names: Sequence[Any], known: set[str]) -> Iterable[Any]:
    if isinstance(row, Mapping):
        if unknown := [key for key in row if key not in known and key not in names]:
            raise ValueError(f"`{unknown[0]}` is not one of the columns")
        return map(row.get, names)
    if not isinstance(row, list | tuple):
        raise ValueError("a row must be a mapping of column to value, or a list of values")
    if len(row) != len(names):
        raise ValueError(f"this row has {counted(len(row), 'value')}, for {counted(len(names), 'column')}")
    return row


def text_of(value: Any) -> str | None:
    """A value as a cell of CSV would hold it."""
    if isinstance(value, str):
        if not value.isascii():
            value.encode()  # half of a surrogate pair is no text
        return value
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, bool | date):
        return cell_text(value)
    if isinstance(value, Mapping | list | tuple | set):
        raise ValueError("a cell holds a list or a mapping, where a single value belongs")
    value = value.item() if hasattr(value, "dtype") and value.dtype.kind in "fb" else value
    return None if isinstance(value, float) and math.isnan(value) else cell_text(value)


def read_json(file: InputFile) -> Sheet:
    """One list of rows, alone or as the only list in an object; or JSON Lines."""
    documents = list(_documents(file.read_text(), file.name))
    if len(documents) == 1:
        document = documents[0][1]
        lists = [value for value in document.values() if isinstance(value, list)] if isinstance(document, dict) else []
        if isinstance(document, list) or len(lists) == 1:
            return records_sheet(file.name, lists[0] if lists else document)
    return records_sheet(file.name, [row for _, row in documents], [line for line, _ in documents])


def _documents(text: str, source: str) -> Iterator[tuple[int, Any]]:
    # Numbers stay as they were written, to be typed like any other cell.
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, object_pairs_hook=_without_repeats)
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
