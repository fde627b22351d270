"""Reading and typing: each format beside the same table as CSV, and CSV beside polars."""

import json
from pathlib import Path
from random import Random

import openpyxl
import polars as pl

import treec
from tests.bench import timing
from tests.bench.timing import heading, row, seconds_of, side_by_side
from tests.support import planted
from treec.io.sources import open_sheet
from treec.options import ReadingOptions
from treec.table.reading import read_table


def readers():
    heading("what", "seconds", "beside", "seconds", "ratio")
    table = planted.labelled(1_000_000, planted.SKEWED_RULES, 0.05, skewed=True)
    table.write_csv("a.csv")
    ours, theirs = seconds_of(lambda: _read("a.csv"), lambda: pl.read_csv("a.csv"))
    row("1M × 20 CSV, read and typed", ours, "`polars.read_csv`", theirs, ours / theirs)

    table = table.head(200_000)
    table.write_csv("a.csv")
    mappings = table.to_dicts()
    ours, theirs = seconds_of(lambda: treec.learn(mappings), lambda: treec.learn("a.csv"))
    row("`treec.learn` of 200,000 mappings", ours, "CSV", theirs, ours / theirs)
    table.write_ndjson("a.jsonl")
    _build_beside_csv("200,000 JSON lines", "a.jsonl")
    table.write_json("a.json")
    _build_beside_csv("a JSON list of 200,000", "a.json")
    Path("a.json").write_text(json.dumps(mappings, indent=2))
    _build_beside_csv("the same, indented", "a.json")
    random = Random(0)
    rows = [{key: value for key, value in each.items() if key == "y" or random.random() < 0.9} for each in mappings]
    pl.DataFrame(rows, table.schema).write_csv("a.csv")
    Path("a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    _build_beside_csv("JSON lines that each lack some keys", "a.jsonl")

    table.head(50_000).write_csv("a.csv")
    _write_workbook(table.head(50_000), "a.xlsx")
    _build_beside_csv("an xlsx of 50,000 × 21", "a.xlsx")


def _read(path):
    sheet = open_sheet(path, ReadingOptions())
    return read_table(sheet, dict.fromkeys(sheet.names), ReadingOptions(), sheet.names[-1])


def _build_beside_csv(name, path):
    ours, theirs = side_by_side(timing.treec("build", path), timing.treec("build", "a.csv"))
    row(f"`build` of {name}", ours.seconds, "CSV", theirs.seconds, ours.seconds / theirs.seconds)


def _write_workbook(table, path):
    """With one column shown as percentages, and one as codes with leading zeros."""
    book = openpyxl.Workbook()
    for cells in (table.columns, *table.with_columns(pl.col("ratio2") * 10_000 // 100).rows()):
        book.active.append(cells)
    for name, number_format in (("ratio0", "0.00%"), ("ratio2", "00000")):
        for line in range(2, len(table) + 2):
            book.active.cell(line, table.columns.index(name) + 1).number_format = number_format
    book.save(path)
