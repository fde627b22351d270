"""CSV and its kin.

The file is read in blocks. Polars parses a block that has one well-formed record on every line. It is lax about
anything else, so other blocks go through the `csv` module, record by record, where a fault can be given its line.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import TextIO

import numpy as np
import polars as pl

from treec.errors import TreecError, counted
from treec.io.files import InputFile
from treec.io.sheet import Batch, Sheet, check_width, find_header, titles_notice
from treec.limits import MAX_LINE_CHARACTERS

# Where two fit equally well, the earlier wins: a comma is the likeliest to be part of a cell.
_SEPARATORS = "\t;|,"
_HEAD_LINES = 200
_BLOCK_CHARACTERS = 2**22


def read_delimited(file: InputFile) -> Sheet:
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    with file.text() as stream:
        head = _head(stream, file.name)
    declared = re.fullmatch(r'"?sep=([^"\w\r\n])"?[\s,;]*', head[0], re.IGNORECASE) if head else None
    if declared:
        head[0] = "\n"
    separator = declared[1] if declared else max(_SEPARATORS, key=lambda separator: _fit(head, separator))
    if not declared and _fit(head, separator) == (0, 0):
        separator = ","
    padded_quotes = bool(re.search(f'{re.escape(separator)} +"', re.sub(r'"[^"]*"', '"', "".join(head))))

    reader = csv.reader(head, delimiter=separator, skipinitialspace=padded_quotes)
    rows, ends = zip(*((row, reader.line_num) for row in reader), strict=True) if head else ((), ())
    lines = [1, *(end + 1 for end in ends)]
    header = find_header(rows, lines, file.name)
    check_width(len(rows[header]), file.name)
    if header == len(rows) - 1 and "".join(head[lines[header] - 1 :]).count('"') % 2 and lines[header] < len(head):
        raise TreecError("a quote opens here and never closes", source=file.name, line=lines[header])

    layout = _Layout(file, separator, padded_quotes, rows[header], first_line=lines[header + 1])
    notices: list[str] = [*titles_notice(lines, rows, header)]
    if padded_quotes:
        notices.append("quotes after a space were read as quotes; other CSV readers, and databases, keep them as text")
    return Sheet(file.name, rows[header], layout.batches, lines[header], separator, notices)


def _head(stream: TextIO, source: str) -> list[str]:
    head: list[str] = []
    size = 0
    while len(head) < _HEAD_LINES and size < _BLOCK_CHARACTERS and (line := _read_line(stream, source)):
        head.append(line)
        size += len(line)
    return head


def _read_line(stream: TextIO, source: str) -> str:
    line = stream.readline(MAX_LINE_CHARACTERS)
    if len(line) == MAX_LINE_CHARACTERS:
        raise TreecError(f"a line is over the limit of {MAX_LINE_CHARACTERS:,} characters", source=source)
    return line


def _fit(head: list[str], separator: str) -> tuple[int, int]:
    """How many rows have the commonest number of cells, and that number."""
    widths = Counter(len(row) for row in csv.reader(head, delimiter=separator) if row)
    rows, width = max(((rows, width) for width, rows in widths.items() if width > 1), default=(0, 0))
    return (rows, width) if rows >= min(widths[1], 3) and 4 * rows >= widths[1] else (0, 0)


@dataclass(frozen=True)
class _Layout:
    file: InputFile
    separator: str
    padded_quotes: bool
    headers: list[str]
    first_line: int

    def batches(self) -> Iterator[Batch]:
        line = self.first_line
        with self.file.text() as stream:
            rest = iter(lambda: _read_line(stream, self.file.name), "")
            for _ in islice(rest, line - 1):
                pass
            # Small blocks reuse memory, but each costs a fixed amount for every column.
            while block := stream.read(_BLOCK_CHARACTERS * min(1 + len(self.headers) // 100, 8)):
                block += next(rest, "")
                cells = self._regular(block)
                if cells is None:
                    batch, line = self._irregular(io.StringIO(block, newline="").readlines(), rest, line)
                else:
                    batch, line = Batch(cells, np.arange(line, line + cells.height)), line + cells.height
                yield batch

    def _regular(self, block: str) -> pl.DataFrame | None:
        """The block's cells, if each line is one record with as many cells as the header."""
        width = len(self.headers)
        if width == 1 or self.padded_quotes or not self.separator.isascii() or block[0] == "\ufeff":
            return None
        data = (block if block[-1] == "\n" else block + "\n").encode()
        octets = np.frombuffer(data, np.uint8)
        if b"\r" in data and (octets[np.flatnonzero(octets == ord("\r")) + 1] != ord("\n")).any():
            return None
        quoted = b'"' in data
        if quoted:
            mark = f"\\x{ord(self.separator):02x}"
            cell = f'(?:"(?:[^"\\n]|"")*"|[^"{mark}\\n]*)'
            if not pl.Series([block]).str.contains(f"\\A(?:{cell}(?:{mark}|\\r?\\n))*{cell}\\z")[0]:
                return None
        try:
            schema = dict.fromkeys(map(str, range(width)), pl.String)
            cells = pl.read_csv(data, has_header=False, separator=self.separator, schema=schema)
        except pl.exceptions.PolarsError:
            return None
        # Polars refuses a long row but pads a short one, which leaves its last cell null.
        if cells[:, -1].has_nulls():
            within = cells.select(pl.all().str.count_matches(self.separator, literal=True).sum()) if quoted else None
            between = np.count_nonzero(octets == ord(self.separator)) - (0 if within is None else sum(within.row(0)))
            if between != (width - 1) * cells.height:
                return None
        return cells.select(pl.all().replace("", None)) if quoted and b'""' in data else cells

    def _irregular(self, block: list[str], rest: Iterable[str], first_line: int) -> tuple[Batch, int]:
        """The block's records, the last of which may run on into `rest`, and the line after them."""
        width = len(self.headers)
        named = max(at for at, header in enumerate(self.headers, 1) if header.strip())
        ran_out: list[bool] = []
        lines_to_end = chain(block, rest, iter(lambda: ran_out.append(True), None))
        reader = csv.reader(lines_to_end, delimiter=self.separator, skipinitialspace=self.padded_quotes)
        rows, lines = [], []
        while reader.line_num < len(block):
            line = first_line + reader.line_num
            try:
                row = next(reader)
            except csv.Error:
                ran_out.append(True)
            if ran_out:
                hint = 'a quote within a quoted cell is written twice, as in "5"" disk"'
                raise TreecError("a quote opens here and never closes", source=self.file.name, line=line, hint=hint)
            if len(row) != width:
                if not "".join(row).strip(" \t\x1a"):
                    continue
                if len(row) < named or "".join(row[width:]).strip():
                    raise self._ragged(len(row), line)
                row = (row + [""] * width)[:width]
            rows.append(row)
            lines.append(line)
        return Batch.of_rows(rows, lines, width), first_line + reader.line_num

    def _ragged(self, cells: int, line: int) -> TreecError:
        message = f"this row has {counted(cells, 'cell')}, but the header has {len(self.headers)}"
        too_many = f"a cell that holds `{self.separator}` needs double quotes around it"
        hint = too_many if cells > len(self.headers) else "give every row a cell for each column, even if it is empty"
        return TreecError(message, source=self.file.name, line=line, hint=hint)
