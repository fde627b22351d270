"""JSON, and JSON Lines."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import pairwise
from typing import Any

from treec.errors import TreecError
from treec.io.cells import Numeral
from treec.io.files import InputFile
from treec.io.json_blocks import read_flat_rows
from treec.io.records import records_sheet
from treec.io.sheet import Sheet


def read_json(file: InputFile, encoding: str | None) -> Sheet:
    """One list of rows, alone or as the only list in an object; or JSON Lines."""
    plainly = cache(partial(_read_any, file, encoding))
    if (sheet := read_flat_rows(file, encoding, _is_empty_list)) is None:
        return plainly()

    def real_numbers(name: str) -> Sequence[str]:
        cells = next(sheet.batches()).cells.to_series(sheet.names.index(name))
        return plainly().real_numbers(name) if cells.str.contains("^[0-9-]+[.eE][0-9eE+-]+$").any() else ()

    return replace(sheet, real_numbers=real_numbers)


def _read_any(file: InputFile, encoding: str | None) -> Sheet:
    documents = list(_documents(file.read_text(encoding=encoding), file.name))
    if (rows := _only_list(documents)) is not None:
        return records_sheet(file.name, rows)
    return records_sheet(file.name, [row for _, row in documents], [line for line, _ in documents])


def _only_list(documents: list[tuple[int, Any]]) -> list[Any] | None:
    document = documents[0][1] if len(documents) == 1 else None
    values = document.values() if isinstance(document, dict) else [document]
    lists = [value for value in values if isinstance(value, list)]
    return lists[0] if len(lists) == 1 else None


def _is_empty_list(text: bytes) -> bool:
    try:
        return _only_list(list(_documents(text.decode(), ""))) == []
    except (TreecError, UnicodeError):
        return False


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
