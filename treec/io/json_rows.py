"""JSON, and JSON Lines.

Lines that a program wrote, each with the same keys, are cut at their commas by polars. Its own reader of JSON would
respell numbers and pass over a repeated key. Any other file goes through the `json` module.
"""

import json
import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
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
    written: list[Batch] = []
    keys: list[str] = []
    line = 1
    for block, gap in read_ahead((block, _gap_in(block)) for block in file.blocks(encoding)):
        if gap is None:
            return None
        keys = keys or re.findall(rf"[{{,] ?({_STRING}): ?{_VALUE}", block[: block.find("\n") + 1] or block)
        if (values := _values(block, keys, gap)) is None:
            return None
        written.append(Batch(values, np.arange(line, line + values.height)))
        line += values.height + max(block.count("\n", block.rindex("}")) - 1, 0)
    headers = list(map(json.loads, keys))
    if not headers or len(set(headers)) < len(headers):
        return None

    @cache
    def batch(at: int) -> Batch:
        return Batch(written[at].cells.select(map(_cells, written[at].cells)), written[at].lines)

    def real_numbers(name: str) -> list[str]:
        values = pl.concat([each.cells.to_series(sheet.names.index(name)) for each in written])
        return values.filter(values.str.contains("^[0-9-]+[.eE]")).unique().to_list()

    sheet = Sheet(file.name, headers, lambda: map(batch, range(len(written))), real_numbers=real_numbers)
    return sheet


def _gap_in(block: str) -> str | None:
    """The space, or none, that follows each colon and comma, if each line is an object of single values."""
    gap = " " * bool(re.match(rf"\{{{_STRING}: ", block[:1000]))
    member = f"{_STRING}:{gap}{_VALUE}"
    line = rf"\{{{member}(?:,{gap}{member})*\}}"
    return gap if pl.Series([block]).str.contains(rf"\A{line}(?:\r?\n{line})*(?:\r?\n)*\z")[0] else None


def _values(block: str, keys: list[str], gap: str) -> pl.DataFrame | None:
    """Each key's values as they are written, if each line has just these keys."""
    names = list(map(str, range(len(keys))))
    # A comma before a quote becomes the separator. One within text gives its line a cell too many.
    octets = np.frombuffer(block.rstrip().encode(), np.uint8).copy()
    ahead = octets[len(gap) + 1 :]
    commas = octets[: len(ahead)]
    commas -= ((commas == ord(",")) & (ahead == ord('"'))).view(np.uint8) * np.uint8(ord(",") - ord(_SEPARATOR))
    data, schema = octets.tobytes(), dict.fromkeys(names, pl.String)
    try:
        members = pl.read_csv(data, has_header=False, separator=_SEPARATOR, quote_char=None, schema=schema)
    except pl.exceptions.PolarsError:
        return None
    starts = {name: f"{'{' if name == '0' else gap}{key}:{gap}" for name, key in zip(names, keys, strict=True)}
    is_keyed = (pl.col(name).str.starts_with(start).all(ignore_nulls=False) for name, start in starts.items())
    if not all(members.select(is_keyed).row(0)):
        return None
    values = members.select(pl.col(name).str.slice(len(start)) for name, start in starts.items())
    return values.with_columns(pl.col(names[-1]).str.strip_suffix("}"))


def _cells(values: pl.Series) -> pl.Expr:
    """The least and the greatest of the values tell a column of numbers alone, or of texts that are not empty."""
    value, least, greatest = pl.col(values.name), str(values.min()), str(values.max())
    if least >= "-" and greatest < ":":
        return value
    text = value.str.strip_chars('"')
    if values.str.contains("\\", literal=True).any():
        text = pl.when(value.str.starts_with('"')).then(value).str.json_decode(pl.String).fill_null(value)
    return text if least > '""' and greatest < "#" else pl.when(~value.is_in(["null", "NaN", '""'])).then(text)
