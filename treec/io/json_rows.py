"""JSON, and JSON Lines.

Lines that a program wrote, each with the same keys, are cut at their commas by polars. Its own reader of JSON would
respell numbers and pass over a repeated key. Any other file goes through the `json` module.
"""

import json
import re
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import Any

import numpy as np
import polars as pl

from treec.errors import TreecError
from treec.io.cells import Numeral
from treec.io.files import InputFile
from treec.io.records import records_sheet
from treec.io.sheet import Batch, Sheet, read_ahead

# Half of a surrogate pair is no text.
_ESCAPE = r'\\["\\/bfnrt]|\\u(?i:[0-9a-ce-f][0-9a-f]{3}|d[0-7][0-9a-f]{2}|d[89ab][0-9a-f]{2}(?-i:\\u)d[c-f][0-9a-f]{2})'
_STRING = rf'"(?:[^"\\\x00-\x1f]|{_ESCAPE})*"'
_VALUE = rf"(?:{_STRING}|-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?|true|false|null|NaN)"
# No valid JSON holds it.
_SEPARATOR = "\x1f"


def read_json(file: InputFile, encoding: str | None) -> Sheet:
    """One list of rows, alone or as the only list in an object; or JSON Lines."""
    if sheet := _regular_lines(file, encoding):
        return sheet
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


def _regular_lines(file: InputFile, encoding: str | None) -> Sheet | None:
    """The sheet, if each line is an object of single values under the first line's keys, in their order."""
    parts: list[pl.DataFrame] = []
    keys: list[str] = []
    lines, line, gap = [], 1, None
    for block, own_gap in read_ahead((block, _gap_in(block)) for block in _as_lines(file.blocks(encoding))):
        if own_gap is None or gap not in (None, own_gap):
            return None
        gap = own_gap
        keys = keys or re.findall(rf"[{{,] ?({_STRING}): ?{_VALUE}", block[: block.find("\n") + 1] or block)
        if (part := _members(block, len(keys), gap)) is None:
            return None
        parts.append(part)
        lines.append(np.arange(line, line + part.height))
        line += part.height + max(block.count("\n", block.rindex("}")) - 1, 0)
    headers = list(map(json.loads, keys))
    if not headers or len(set(headers)) < len(headers):
        return None
    members = pl.concat(parts, rechunk=False).with_columns(pl.last().str.strip_suffix("}"))
    starts = [f"{gap if at else '{'}{key}:{gap}" for at, key in enumerate(keys)]
    extremes = zip(members.min().row(0), members.max().row(0), strict=True)
    columns = []
    for column, start, (least, greatest) in zip(members, starts, extremes, strict=True):
        # What sorts between two members that have the key has it too.
        if not (least.startswith(start) and greatest.startswith(start)):
            return None
        columns.append(_cells(column, len(start), least[len(start) :], greatest[len(start) :]))
    batch = Batch(members.select(columns), np.concatenate(lines))

    def real_numbers(name: str) -> list[str]:
        at = sheet.names.index(name)
        values = members.to_series(at).str.slice(len(starts[at]))
        return values.filter(values.str.contains("^[0-9-]+[.eE]")).unique().to_list()

    sheet = Sheet(file.name, headers, lambda: iter([batch]), real_numbers=real_numbers)
    return sheet


def _as_lines(blocks: Iterator[str]) -> Iterator[str]:
    """A file that is one list on one line gets a line for each row. A break that falls within text is no JSON."""
    first = next(blocks, "")
    is_list = first.startswith("[{") and (rows := first.rstrip("\r\n")).endswith("}]") and "\n" not in rows
    if is_list and next(blocks, None) is None:
        first = rows[1:-1].replace("},{", "}\n{").replace("}, {", "}\n{")
    return chain([first], blocks)


def _gap_in(block: str) -> str | None:
    """The space, or none, that follows each colon and comma, if each line is an object of single values."""
    gap = " " * bool(re.match(rf"\{{{_STRING}: ", block[:1000]))
    member = f"{_STRING}:{gap}{_VALUE}"
    line = rf"\{{{member}(?:,{gap}{member})*\}}"
    return gap if pl.Series([block]).str.contains(rf"\A{line}(?:\r?\n{line})*(?:\r?\n)*\z")[0] else None


def _members(block: str, width: int, gap: str) -> pl.DataFrame | None:
    """Each key with its value, as they are written, if each line has so many."""
    # A comma before a quote becomes the separator. One within text gives its line a cell too many.
    octets = np.frombuffer(block.encode(), np.uint8)
    ahead, end = octets[len(gap) + 1 :], len(octets) - len(block) + block.rindex("}") + 1
    shifts = (octets == ord(",")).view(np.uint8)
    shifts[: len(ahead)] &= ahead == ord('"')
    shifts *= ord(",") - ord(_SEPARATOR)
    data, schema = (
        np.subtract(octets, shifts, out=shifts)[:end].tobytes(),
        dict.fromkeys(map(str, range(width)), pl.String),
    )
    try:
        members = pl.read_csv(data, has_header=False, separator=_SEPARATOR, quote_char=None, schema=schema)
    except pl.exceptions.PolarsError:
        return None
    return None if members.to_series(width - 1).has_nulls() else members


def _cells(members: pl.Series, start: int, least: str, greatest: str) -> pl.Expr:
    """The values from `start` on. The least and the greatest tell numbers alone, or texts that are not empty."""
    value = pl.col(members.name).str.slice(start)
    if least >= "-" and greatest < ":":
        return value
    text = value.str.strip_chars('"')
    if members.str.contains("\\", literal=True).any():
        text = pl.when(value.str.starts_with('"')).then(value).str.json_decode(pl.String).fill_null(value)
    return text if least > '""' and greatest < "#" else pl.when(~value.is_in(["null", "NaN", '""'])).then(text)
