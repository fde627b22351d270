"""The fast path through polars reads every file as the plain one through the `csv` module does."""

from contextlib import suppress
from random import Random

import polars as pl
import pytest

import treec
from treec.io import delimited_rows
from treec.io.delimited_rows import DelimitedRows
from treec.io.sources import open_sheet
from treec.options import ReadingOptions
from treec.rules.types import Type
from treec.table import collector, reading

ORDINARY = ["a", "1.5", "", "é", " b ", '"q"', '""', '"a,b;c"', '"5"" disk"', "x^", "NA", "#", "\\"]
ODD = [
    '"',
    '5" disk',
    '"a"b',
    ' "a"',
    '"two\nlines"',
    "\r",
    "\n",
    "\r\n",
    ",",
    ";",
    "\t",
    "\ufeff",
    "\0",
    "\x1a",
    "x\x01",
    '"a\r\n\n""b"",\n"',
    '"\r"',
]


def random_file(random):
    separator, end, width = random.choice(",;\t|"), random.choice(["\n", "\r\n"]), random.randint(2, 4)
    oddness = random.choice([0, 0.02, 0.1])
    rows = [
        [random.choice(ODD if random.random() < oddness else ORDINARY) for _ in range(width)]
        for _ in range(random.randint(1, 12))
    ]
    lines = [f"sep={separator}", *map(separator.join, [[f"name{at}" for at in range(width)], *rows])]
    return end.join(lines) + random.choice(["", end])


def read(name):
    try:
        batches = open_sheet(name, ReadingOptions()).batches()
        return [row for batch in batches for row in zip(batch.lines.tolist(), batch.cells.rows(), strict=True)]
    except treec.TreecError as error:
        return str(error)


def test_both_paths_give_the_same_cells_lines_and_errors(write, monkeypatch):
    regular, taken = DelimitedRows._regular, []

    def fast(*arguments):
        taken.append(regular(*arguments))
        return taken[-1]

    for seed in range(400):
        random = Random(seed)
        name = write("a.csv", random_file(random).encode())
        monkeypatch.setattr(delimited_rows, "_BLOCK_BYTES", 1000)
        monkeypatch.setattr(DelimitedRows, "_regular", lambda *arguments: None)
        plainly = read(name)
        monkeypatch.setattr(delimited_rows, "_BLOCK_BYTES", random.choice([7, 30, 1000]))
        monkeypatch.setattr(DelimitedRows, "_regular", fast)
        assert read(name) == plainly, seed
    assert sum(map(bool, taken)) > 200 and not all(taken)


def test_rows_that_are_copied_as_written_are_what_their_cells_would_give(write, monkeypatch):
    monkeypatch.setattr(delimited_rows, "_BLOCK_BYTES", 20)
    copied = 0
    for seed in range(150):
        name = write("a.csv", random_file(Random(seed)).replace(";", ",").replace("|", ",").encode())
        with suppress(treec.TreecError):
            for batch in open_sheet(name, ReadingOptions()).rows():
                added = [pl.Series("added", [None, *"a" * len(batch.lines)])[: len(batch.lines)]]
                assert batch.to_csv(added, may_need_quotes=False) == batch.to_csv(added, may_need_quotes=True), seed
                copied += batch.as_written is not None
    assert copied > 30


@pytest.mark.parametrize("row", [b"1.5,caf\xe9,b", b"1\xe9,a,b", b'1.5,"\xc3""\xa9",b', b"1.5,\xc3,\xa9"])
def test_a_wrong_byte_far_into_a_file_is_refused(row, write):
    name = write("a.csv", b"x,t,y\n" + b"1.5,abcdefghijklmnop,a\n" * 100_000 + row)
    with pytest.raises(treec.TreecError, match=r"a.csv:100002:\d+: this is not text in any one encoding"):
        treec.learn(name)


NUMBERS = ["1", "0", "-0", "12", "1.5", "0.05", "-1.234", "+2.50", "1e-04", "1.5E3", "", '"7"', '""']
NOT_BARE = [
    *("007", " 007", '"01"', "00.5", "-01", "NA", "nan", "-nan", "inf", "1e999", "9" * 16, "-" + "9" * 19, " ", "\t2"),
    *(" 1", "1 ", '" 1"', "1.", ".5", "1.e3", "1e", "-", "x", "0x1", "1_0", "$5", '"1,5"', '"1.234,5"', "09:30", "٣"),
]


def random_numbers(random):
    """The last column is the target."""
    separator, end = random.choice(",;\t"), random.choice(["\n", "\r\n"])
    mark, oddness = random.choice("." if separator == "," else ".,,"), random.choice([0, 0.01, 0.04])
    kinds = [random.choice([NUMBERS, NUMBERS, NUMBERS[:4]]) for _ in range(3)]

    def cell(kind):
        odd = random.choice(NOT_BARE) if random.random() < oddness else None
        return odd if odd and random.random() < 0.3 else (odd or random.choice(kind)).replace(".", mark)

    rows = [["a", "b", "c"], *(map(cell, kinds) for _ in range(random.randint(1, 25)))]
    return "".join(separator.join(row) + end for row in rows)


def table_in(name, kind):
    try:
        sheet = open_sheet(name, ReadingOptions(encoding="utf-8"))
        table = reading.read_table(sheet, {"a": kind, "b": None, "c": None}, ReadingOptions(), "c")
    except treec.TreecError as error:
        return str(error)
    columns = [(column.declaration, column.conversion) for column in table.columns.values()]
    return columns, list(map(table.row, range(len(table)))), table.lines.tolist(), sheet.notices


def test_numbers_are_the_same_whether_the_parser_converts_them_or_they_are_typed_as_text(write, monkeypatch):
    convert, taken = delimited_rows._with_numbers, []
    monkeypatch.setattr(delimited_rows, "_with_numbers", lambda *given: taken.append(convert(*given)) or taken[-1])
    monkeypatch.setattr(delimited_rows, "_BLOCK_BYTES", 60)
    monkeypatch.setattr(delimited_rows, "_CACHED_BYTES", 5)
    monkeypatch.setattr(reading, "_MANY_ROWS", 1)
    for seed in range(120):
        random = Random(seed)
        name, kind = write("a.csv", random_numbers(random).encode()), random.choice([None, None, Type.NUMBER])
        with monkeypatch.context() as plain:
            plain.setattr(reading, "_likely_numbers", lambda *arguments: set())
            plain.setattr(collector.Collector, "_plain", lambda *arguments: None)
            plainly = table_in(name, kind)
        assert table_in(name, kind) == plainly, seed
    assert sum(cells is not None for cells in taken) > 100 and any(cells is None for cells in taken)
