"""The fast way to read JSON whose rows are objects of single values, in a list or one after another.

A pattern vouches for a block of rows, and polars cuts it into keys and values. Its own reader of JSON would respell
numbers and pass over a repeated key. Any other file, and any with a fault, is left to the `json` module.
"""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from treec.io.files import InputFile
from treec.io.records import is_dense, keys_in_order
from treec.io.sheet import Batch, Sheet, in_parallel

_BLOCK_BYTES = 2**21
_SPACE = r"[ \t\r\n]*"
# Half of a surrogate pair is no text.
_ESCAPE = r'\\["\\/bfnrt]|\\u(?i:[0-9a-ce-f][0-9a-f]{3}|d[0-7][0-9a-f]{2}|d[89ab][0-9a-f]{2}(?-i:\\u)d[c-f][0-9a-f]{2})'
_CHARACTER = rf'(?:[^"\\\x00-\x1f]|{_ESCAPE})'
_VALUE = rf'(?:"{_CHARACTER}*"|-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?|true|false|null|NaN)'
_MEMBER = _SPACE.join(["", f'"{_CHARACTER}+"', ":", _VALUE, ""])
_ROW = rf"{_SPACE}\{{{_MEMBER}(?:,{_MEMBER})*\}}{_SPACE}"
# Up to the first bracket that is not in a text. It is sought only near the start, as JSON Lines have none.
_LIST_START, _MOST_BEFORE_LIST = re.compile(rb'(?:[^"\[]|"(?:[^"\\]|\\.)*")*\['), 2**13
# No text in valid JSON holds these.
_ROW_START, _AFTER_KEY, _AFTER_VALUE, _DROPPED = "\x1d", "\x1f", "\x1e", "\t"

_Shapes = Counter[tuple[str, ...]]


class _Rows(NamedTuple):
    cells: dict[str, pl.Series]
    # How many rows have each run of keys.
    shapes: _Shapes
    # The line ends of the block that come before each row, and then all of them.
    line_ends: NDArray[np.intp]


class _Layout(NamedTuple):
    keys: tuple[str, ...]
    # For each key and row, which member is its value; one past the last if none is.
    places: NDArray[np.uint32]
    shapes: _Shapes


def read_flat_rows(file: InputFile, encoding: str | None, is_empty_list: Callable[[bytes], bool]) -> Sheet | None:
    """Its cells do not tell the number 1.5 from the text, so the sheet has no `real_numbers`.

    `is_empty_list` vouches for what stands around a list: it is given the file without the rows.
    """
    parts: list[_Rows] = []
    with file.utf8(encoding, _BLOCK_BYTES) as chunks:
        first = next(chunks, b"")
        start = found[0] if (found := _LIST_START.match(first, endpos=_MOST_BEFORE_LIST)) else b""
        blocks = _blocks(chain([first[len(start) :]], chunks), start, is_empty_list, file.most_text)
        for part in in_parallel(partial(_rows, is_list=bool(start)), blocks):
            if part is None:
                return None
            parts.append(part)
    return _sheet(file.name, parts, is_list=bool(start))


def _blocks(
    chunks: Iterator[bytes], start: bytes, is_empty_list: Callable[[bytes], bool], room: int
) -> Iterator[bytes]:
    """Cut where a row seems to start. In a list, each row has a comma after it. An empty block gives up."""
    rest = b""
    for chunk in chunks:
        found = re.match(rb'(?s).*\}\s*,?\s*(?=\{\s*")', chunk)
        if found:
            yield rest + memoryview(chunk)[: found.end()]
        rest = chunk[found.end() :] if found else rest + chunk
        if (room := room - len(chunk)) < 0 or len(rest) > 16 * _BLOCK_BYTES:
            yield b""
    if start:
        rows, bracket, end = rest.rpartition(b"]")
        rest = rows + b"," if is_empty_list(start + bracket + end) else b""
    yield rest


def _rows(block: bytes, is_list: bool) -> _Rows | None:
    """None if a row is not valid or repeats a key, or if most cells would be empty."""
    try:
        if not pl.Series([block]).cast(pl.String).str.contains(rf"\A(?:{_ROW}{',' * is_list})+{_SPACE}\z")[0]:
            return None
    except pl.exceptions.PolarsError:
        return None
    if has_escapes := b"\\" in block:
        block = block.replace(rb"\\", rb"\u005c").replace(rb"\"", rb"\u0022")
    bare = _without_texts(np.frombuffer(block, np.uint8))
    starts = np.flatnonzero(bare == ord("{"))
    line_ends = np.flatnonzero(bare == ord("\n")).searchsorted(np.append(starts, len(bare)))
    keys, values = _members(block, bare, is_list)
    if (layout := _alike(keys, len(starts)) or _unlike(keys)) is None:
        return None
    values = (_unescaped(values) if has_escapes else values).extend_constant(None, 1).rechunk()
    in_columns, height = values.gather(layout.places.ravel()), len(starts)
    cells = {key: in_columns.slice(at * height, height) for at, key in enumerate(layout.keys)}
    return _Rows(cells, layout.shapes, line_ends)


def _without_texts(octets: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The bytes, with zeros between each pair of quotes."""
    # Each bit becomes the parity of the quotes up to it: first within its word of 64, then with the words before.
    bits = np.packbits(octets == ord('"'), bitorder="little")
    words = np.append(bits, np.zeros(-len(bits) % 8, np.uint8)).view("<u8")
    for shift in np.array([1, 2, 4, 8, 16, 32], np.uint64):
        words ^= words << shift
    words[1:] ^= -np.bitwise_xor.accumulate(words[:-1] >> np.uint64(63))
    bare = np.unpackbits((~words).view(np.uint8), count=len(octets), bitorder="little")
    bare *= octets
    return bare


def _members(block: bytes, bare: NDArray[np.uint8], is_list: bool) -> list[pl.Series]:
    """The keys and the values, without their quotes. The first key of a row starts with a mark."""
    marks = {"{": _ROW_START, ":": _AFTER_KEY, ",": _AFTER_VALUE, "}": _DROPPED if is_list else _AFTER_VALUE}
    octets = np.frombuffer(marked := bytearray(block), np.uint8)
    for sign, mark in (marks | {" ": _DROPPED}).items():
        shifts = (bare == ord(sign)).view(np.uint8)
        shifts *= ord(sign) - ord(mark)
        octets -= shifts
    for word in (b"null", b"NaN"):  # no other word has its first letter
        starts = np.flatnonzero(bare == word[0])[:: word.count(word[0])]
        octets[starts[:, None] + np.arange(len(word))] = ord(_DROPPED)
    data, schema = bytes(marked.translate(None, b'"\t\r\n')), {"key": pl.String, "value": pl.String}
    return pl.read_csv(
        data, has_header=False, separator=_AFTER_KEY, eol_char=_AFTER_VALUE, quote_char=None, schema=schema
    ).get_columns()


def _unescaped(texts: pl.Series) -> pl.Series:
    text = pl.col(texts.name)
    escaped = pl.when(text.str.contains("\\", literal=True)).then('"' + text + '"')
    return texts.to_frame().select(pl.coalesce(escaped.str.json_decode(pl.String), text)).to_series()


def _name(key: str) -> str:
    return str(json.loads(f'"{key.removeprefix(_ROW_START)}"'))


def _alike(keys: pl.Series, height: int) -> _Layout | None:
    """If all rows have the same keys in the same order."""
    width = len(keys) // height
    if width * height < len(keys) or not keys[:-width].equals(keys[width:]):
        return None
    names, places = tuple(map(_name, keys[:width])), np.arange(len(keys), dtype=np.uint32).reshape(height, width).T
    return _Layout(names, places, Counter({names: height})) if len(set(names)) == width else None


def _unlike(keys: pl.Series) -> _Layout | None:
    spellings, codes = _coded(keys.cast(pl.Categorical))
    name_of = {spelling: _name(spelling) for spelling in spellings}
    column_of = {name: at for at, name in enumerate(dict.fromkeys(name_of.values()))}
    starts = np.flatnonzero(np.array([spelling[0] == _ROW_START for spelling in spellings]).take(codes))
    if not is_dense(len(starts), len(column_of), len(codes)):
        return None
    columns = np.array([column_of[name_of[spelling]] for spelling in spellings], np.uint32).take(codes)
    places = np.full((len(column_of), len(starts)), len(codes), np.uint32)
    places[columns, np.arange(len(starts)).repeat(np.diff(starts, append=len(codes)))] = np.arange(len(codes))
    if np.count_nonzero(places < len(codes)) < len(codes):
        return None
    names, in_turn, bounds = tuple(column_of), columns.tobytes(), np.append(starts, len(codes)) * columns.itemsize
    runs = Counter(in_turn[start:stop] for start, stop in pairwise(bounds.tolist()))
    shapes = {tuple(map(names.__getitem__, memoryview(run).cast("I"))): rows for run, rows in runs.items()}
    return _Layout(names, places, Counter(shapes))


def _coded(keys: pl.Series) -> tuple[list[str], NDArray[np.intp]]:
    """The distinct keys, and the place of each key among those."""
    physical = keys.to_physical().to_numpy().astype(np.intp)
    holders = np.full(physical.max() + 1, -1)
    holders[physical] = np.arange(len(physical))
    return keys.gather(holders[holders >= 0]).to_list(), (np.cumsum(holders >= 0) - 1).take(physical)


def _sheet(source: str, parts: list[_Rows], is_list: bool) -> Sheet | None:
    shapes = _Shapes()
    for part in parts:
        shapes.update(part.shapes)
    headers, height = keys_in_order(shapes), shapes.total()
    if not is_dense(height, len(headers), sum(len(shape) * rows for shape, rows in shapes.items())):
        return None
    positions = {key: str(at) for at, key in enumerate(headers)}
    frames = [pl.DataFrame({positions[key]: cells for key, cells in part.cells.items()}) for part in parts]
    cells = pl.concat(frames, how="diagonal", rechunk=False)[list(positions.values())]
    first_lines = accumulate((part.line_ends[-1] for part in parts), initial=1)
    lines = [first + part.line_ends[:-1] for part, first in zip(parts, first_lines, strict=False)]
    batch = Batch(cells, np.arange(1, height + 1) if is_list else np.concatenate(lines))
    return Sheet(source, headers, lambda: iter([batch]))
