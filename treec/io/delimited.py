"""CSV and its kin: the separator, the quoting and the header, as the first lines show them."""

import csv
import re
from collections import Counter
from itertools import islice

from treec.errors import TreecError
from treec.io.delimited_rows import DelimitedRows, Dialect
from treec.io.files import InputFile
from treec.io.header import find_header, first_filled, given_names, repeats_names, require_names, titles_notice
from treec.io.orange import as_declared, orange_header
from treec.io.sheet import Sheet, check_width
from treec.limits import MAX_LINE_CHARACTERS
from treec.notices import Notice
from treec.options import ReadingOptions

# Where two fit equally well, the earlier wins: a comma is the likeliest to be part of a cell.
_SEPARATORS = "\t;|,"
_HEAD_LINES = 200
_HEAD_CHARACTERS = 2**22
_SPACES = Dialect(" ", skips_spaces=True)


def read_delimited(file: InputFile, options: ReadingOptions) -> Sheet:
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    head = _head(file, options.encoding)
    declared = re.fullmatch(r'"?sep=([^"\w\r\n])"?[\s,;]*', head[0], re.IGNORECASE) if head else None
    if declared:
        head[0] = "\n"
    dialect = _dialect(head, declared[1] if declared else _separator(head))
    reader = dialect.reader(head)
    rows, ends = zip(*((row, reader.line_num) for row in reader), strict=True) if head else ((), ())
    lines = [1, *(end + 1 for end in ends)]
    has_header = not (options.columns or options.no_header)
    top = find_header(rows, file.name) if has_header else first_filled(rows, file.name)
    check_width(len(rows[top]), file.name)
    if top == len(rows) - 1 and "".join(head[lines[top] - 1 :]).count('"') % 2 and lines[top] < len(head):
        raise TreecError("a quote opens here and never closes", source=file.name, line=lines[top])

    orange = orange_header(rows[top:], ".tab" in map(str.lower, file.path.suffixes[-2:])) if has_header else None
    if orange:
        headers, first = orange.names, min(top + orange.rows, len(rows))
    elif has_header:
        headers, first = rows[top], top + 1
        if dialect == _SPACES and {len(row) for row in rows[first:] if row} == {len(headers) + 1}:
            headers = ["", *headers]  # R gives its row names no header
        require_names([headers, *rows[first:]], file.name, lines[top])
    else:
        headers = given_names(rows[top:], options, file.name, lines[top])
        first = top + repeats_names(rows[top], headers)

    row_bytes = sum(map(len, head[lines[first] - 1 :])) // max(sum(map(any, rows[first:])), 1)
    batches = DelimitedRows(file, options.encoding, dialect, headers, lines[first], row_bytes)
    notices = titles_notice(rows, top, lines[top])
    if dialect.skips_spaces and dialect != _SPACES:
        message = "quotes after a space were read as quotes; other CSV readers, and databases, keep them as text"
        notices.append(Notice("padded-quotes", message))
    sheet = Sheet(file.name, headers, batches, lines[top], dialect.separator, notices)
    return as_declared(sheet, orange) if orange else sheet


def _head(file: InputFile, encoding: str | None) -> list[str]:
    head: list[str] = []
    size = 0
    with file.text(encoding) as stream:
        for line in islice(file.lines(stream), _HEAD_LINES):
            head.append(line)
            if (size := size + len(line)) >= _HEAD_CHARACTERS:
                break
    return head


def _separator(head: list[str]) -> str:
    """The one that gives most rows one width. Text is full of spaces, so they count only where nothing else does."""
    fits = {separator: _fit(head, Dialect(separator)) for separator in _SEPARATORS}
    best = max(fits, key=fits.__getitem__)
    filled = [line for line in head if line.strip()]
    if fits[best][0] and best in filled[0]:
        return best
    spaced, _ = _fit(head, _SPACES)
    # All rows but a header or a slip, which is then reported; but all, to prevail over another separator.
    if spaced > 1 and (spaced == len(filled) or (not fits[best][0] and spaced >= 0.9 * len(filled) - 1)):
        return " "
    return best if fits[best][0] else ","


def _dialect(head: list[str], separator: str) -> Dialect:
    has_padded_quotes = re.search(f'{re.escape(separator)} +"', re.sub(r'"[^"]*"', '"', "".join(head)))
    return Dialect(separator, separator == " " or bool(has_padded_quotes))


def _fit(head: list[str], dialect: Dialect) -> tuple[int, int]:
    """How many rows have the commonest number of cells, and that number."""
    widths = Counter(len(row) for row in dialect.reader(head) if row)
    rows, width = max(((rows, width) for width, rows in widths.items() if width > 1), default=(0, 0))
    return (rows, width) if rows >= min(widths[1], 3) and 4 * rows >= widths[1] else (0, 0)
