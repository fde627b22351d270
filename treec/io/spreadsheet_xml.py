"""The cells that a worksheet's XML stores, before their formats are applied.

Polars cuts out the cells of XML that is written as spreadsheets write it. Any other goes through an XML parser.
"""

import re
from collections.abc import Callable, Iterator
from typing import IO, NamedTuple
from xml.etree.ElementTree import Element, fromstring, iterparse

import polars as pl
from openpyxl.utils import column_index_from_string, coordinate_to_tuple
from openpyxl.worksheet.cell_range import CellRange

from treec.io.sheet import read_ahead

_MAIN = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"
_BLOCK_BYTES = 2**22
_SCHEMA = pl.Schema(
    {"line": pl.Int64, "column": pl.Int64, "style": pl.Int64, "kind": pl.String, "value": pl.String, "is_formula": bool}
)
# What follows `<c `.
_CELL = (
    r'^r="(?<letters>[A-Z]{1,3})(?<line>[0-9]{1,9})"(?: t="(?<first>[a-zA-Z]+)")?(?: s="(?<style>[0-9]{1,9})")?'
    r'(?: t="(?<kind>[a-zA-Z]+)")?(?: ?/>|>(?<formula><f(?: [^>/]*)?(?:/>|>[^<]*</f>))?'
    r'(?:<v>(?<value>[^<\r]*)</v>|<v ?/>|<is><t(?: xml:space="preserve")?>(?<inline>[^<\r]*)</t></is>)?</c>)'
)
# A cell with no reference, a comment, another namespace, or what is past the rows.
_UNUSUAL = r"<(?:c[^ ]|[!?]|[a-zA-Z0-9]+:|/sheetData)|xmlns"
# UTF-16 code units, such as `_x000D_` for a carriage return. A character may take two.
_ESCAPES = re.compile("(?:_x[0-9A-Fa-f]{4}_)+")


class Worksheet(NamedTuple):
    # A row of `_SCHEMA` for each cell that has a value or a formula. `kind` is the XML's own, such as `s` or `n`.
    cells: pl.DataFrame
    merged: list[CellRange]


def read_worksheet(open_xml: Callable[[], IO[bytes]]) -> Worksheet:
    with open_xml() as xml:
        worksheet = _regular(xml)
    if worksheet is None:
        with open_xml() as xml:
            worksheet = _parsed(xml)
    return worksheet._replace(cells=worksheet.cells.filter(pl.col("value").is_not_null() | pl.col("is_formula")))


def shared_strings(xml: IO[bytes]) -> Iterator[str]:
    for _, element in iterparse(xml):
        if element.tag == f"{_MAIN}si":
            yield _string(element)
            element.clear()


def unescaped(text: str) -> str:
    """A string cell's text. It takes one pass, since `_x005F_` is the underscore of what only looks like an escape."""
    return _ESCAPES.sub(lambda units: bytes.fromhex(re.sub("[_x]", "", units[0])).decode("utf-16-be", "replace"), text)


def _string(element: Element) -> str:
    """Its plain text or its runs, without any guide to pronunciation."""
    return "".join(part.findtext(f"{_MAIN}t", "") for part in (element, *element.findall(f"{_MAIN}r")))


def _parsed(xml: IO[bytes]) -> Worksheet:
    cells, merged, line = [], [], 0
    for _, element in iterparse(xml):
        if element.tag == f"{_MAIN}mergeCell":
            merged.append(CellRange(element.attrib["ref"]))
        elif element.tag == f"{_MAIN}row":
            line, column = int(float(element.get("r", line + 1))), 0
            for cell in element.findall(f"{_MAIN}c"):
                at, column = coordinate_to_tuple(cell.attrib["r"]) if cell.get("r") else (line, column + 1)
                inline = cell.find(f"{_MAIN}is")
                value = cell.findtext(f"{_MAIN}v") if inline is None else _string(inline)
                is_formula = cell.find(f"{_MAIN}f") is not None
                cells.append((at, column, int(cell.get("s") or 0), cell.get("t", "n"), value or None, is_formula))
            element.clear()
    return Worksheet(pl.DataFrame(cells, _SCHEMA, orient="row"), merged)


def _regular(xml: IO[bytes]) -> Worksheet | None:
    """The worksheet, if all its cells have the usual form."""
    head, found, rest = xml.read(_BLOCK_BYTES).partition(b"<sheetData>")
    if not found or b"<!" in head:
        return None

    def blocks() -> Iterator[bytes]:
        nonlocal rest
        while True:
            more = xml.read(_BLOCK_BYTES)
            rows, end, rest = rest.rpartition(b"</row>")
            rest += more
            yield rows + end
            if not (more and end):  # the end of the file, or a row that is larger than a block
                return

    parts = []
    for block in read_ahead(blocks()):
        if (cells := _cut(block.decode(errors="replace"))) is None:
            return None
        parts.append(cells)
    if xml.read(1):
        return None
    # What stands around the rows holds the merged ranges, and shows that the XML is whole.
    around = fromstring(head + found + rest)
    if around.tag != f"{_MAIN}worksheet" or around.find(f".//{_MAIN}c") is not None:
        return None
    return Worksheet(pl.concat(parts), [CellRange(each.attrib["ref"]) for each in around.iter(f"{_MAIN}mergeCell")])


def _cut(rows: str) -> pl.DataFrame | None:
    text = pl.Series([rows])
    if "\N{REPLACEMENT CHARACTER}" in rows or text.str.contains(_UNUSUAL)[0]:
        return None
    cells: pl.DataFrame = text.str.split("<c ")[0].slice(1).str.extract_groups(_CELL).struct.unnest()
    if cells["line"].has_nulls():
        return None
    columns = {letters: column_index_from_string(letters) for letters in cells["letters"].unique()}
    values = cells["inline"].fill_null(cells["value"])
    escaped = values.filter(values.str.contains("&", literal=True)).unique() if "&" in rows else ()
    return cells.select(
        pl.col("line").cast(pl.Int64),
        column=pl.col("letters").replace_strict(columns).cast(pl.Int64),
        style=pl.col("style").cast(pl.Int64).fill_null(0),
        kind=pl.coalesce("kind", "first", pl.lit("n")),
        value=values.replace({"": None} | {value: fromstring(f"<t>{value}</t>").text for value in escaped}),
        is_formula=pl.col("formula").is_not_null(),
    )
