"""A table gives the same rules and predictions however it was saved, or a message that names the cause."""

import csv
import gzip
import io
import json
import sqlite3
import subprocess
import sys
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path

import openpyxl
import pandas as pd
import polars as pl
import pytest

import treec
from tests.support.running import csv_rows, python_module
from treec.cli.main import run
from treec.io import delimited_rows

HEADER = ["amount", "day", "member", "town", "band"]
# Each column decides a class of its own, so the rules need them all.
ROWS = [
    [1200.5, date(2024, 1, 31), False, "Zürich", "base"],
    [15000.25, date(2024, 1, 31), False, "Zürich", "large"],
    [1200.5, date(2024, 3, 2), False, "Zürich", "late"],
    [1200.5, date(2024, 1, 31), True, "Zürich", "known"],
    [1200.5, date(2024, 1, 31), False, "São Paulo, SP", "abroad"],
    [None, date(2024, 1, 31), False, "Zürich", "unpriced"],
    [-3.0, date(2024, 1, 13), False, "Zürich", "base"],
]
BANDS = [row[-1] for row in ROWS]


def saved(number=str, day=str, boolean=lambda b: str(b).lower(), missing="", **dialect):
    sink = io.StringIO()
    writer = csv.writer(sink, **{"lineterminator": "\n", **dialect})
    writer.writerow(HEADER)
    writer.writerows([missing if a is None else number(a), day(d), boolean(m), *rest] for a, d, m, *rest in ROWS)
    return sink.getvalue()


CLEAN = saved()
LINES = CLEAN.splitlines(keepends=True)
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def european(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


def workbook(*above):
    book, sink = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Read me"])
    page = book.create_sheet("data")
    for row in (*above, HEADER, *ROWS):
        page.append(row)
    book.save(sink)
    return sink.getvalue()


def parquet():
    pl.DataFrame(RECORDS).write_parquet(sink := io.BytesIO())
    return sink.getvalue()


ARFF_HEADER = """% Sales
@RELATION sales
@ATTRIBUTE amount REAL
@attribute day date "yyyy-MM-dd"
@attribute 'member' {true, false}
@attribute town {Zürich, 'São Paulo, SP'} % two so far
@attribute band {base, large, late,
    known, abroad, unpriced}

@data
"""
VARIANTS = {
    "semicolons.csv": saved(delimiter=";"),
    "tabs.tsv": saved(delimiter="\t"),
    "bars.txt": saved(delimiter="|"),
    "sep line.csv": "sep=;\n" + saved(delimiter=";"),
    "all quoted.csv": saved(quoting=csv.QUOTE_ALL),
    "crlf.csv": saved(lineterminator="\r\n"),
    "cr.csv": saved(lineterminator="\r"),
    "no last line end.csv": CLEAN.rstrip(),
    "blank rows.csv": "".join(["\n", *LINES[:3], "\n  \n,,,,\n", *LINES[3:], ",,,,\n\n"]),
    "title.csv": "Sales by town,,,,\nExported,2024-04-01\n\n" + CLEAN,
    "trailing separator.csv": CLEAN.replace("\n", ",\n"),
    "trailing separator below the header.csv": LINES[0] + "".join(LINES[1:]).replace("\n", ",\n"),
    "index.csv": "".join(f"{at - 1 if at else ''},{line}" for at, line in enumerate(LINES)),
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "utf-16.txt": saved(delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "windows.csv": CLEAN.encode("cp1252"),
    "decimal commas.csv": saved(european, delimiter=";"),
    "thousands.csv": saved("{:,}".format),
    "spaced thousands.csv": saved(lambda n: european(n).replace(".", "\u202f"), delimiter=";"),
    "dollars.csv": saved(lambda n: f"${n:,.2f}" if n > 0 else f"(${-n:.2f})"),
    "euros.csv": saved(lambda n: f"{european(n)} €", delimiter=";"),
    "percent.csv": saved("{}%".format),
    "padded numbers.csv": saved(" {} ".format, " {} ".format),
    "markers.csv": saved(missing="N/A"),
    "upper case booleans.csv": saved(boolean=lambda b: str(b).upper()),
    **{
        f"dates {at}.csv": saved(day=f"{{:{form}}}".format)
        for at, form in enumerate(
            [
                "%d/%m/%Y",
                "%m/%d/%y",
                "%d.%m.%Y",
                "%Y/%m/%d",
                "%d-%b-%y",
                "%B %d, %Y",
                "%Y-%m-%dT10:30:00Z",
                "%m/%d/%Y 3:05 PM",
            ]
        )
    },
    "zipped.CSV.gz": gzip.compress(CLEAN.encode()),
    "rows.json": json.dumps(RECORDS, default=str, indent=1),
    "wrapped.json": json.dumps({"count": 7, "rows": RECORDS}, default=str),
    "lines.jsonl": "\n".join(
        json.dumps({k: v for k, v in row.items() if v is not None} if at else row, default=str)
        for at, row in enumerate(RECORDS)
    ),
    "rows.yaml": "".join(f"- {json.dumps(row, default=str, ensure_ascii=False)}\n" for row in RECORDS),
    "spec.yml": f"columns: {HEADER}\nrows:\n" + "".join(f"  - {json.dumps(row, default=str)}\n" for row in ROWS),
    "book.xlsx": workbook(),
    "titled.xlsx": workbook(["Sales"], []),
    "typed.parquet": parquet(),
    "spaces.txt": saved(delimiter=" ", missing="NA"),
    "weka.arff": ARFF_HEADER + "".join(saved(missing="?", quotechar="'").splitlines(keepends=True)[1:]),
    "orange.tab": saved(delimiter="\t", missing="?").replace("\n", "\nc\tt\t\td\td\n\t\t\t\tclass\n", 1),
}
# What the rules must say of a file's way of writing.
DECLARED = {
    **{name: [","] for name in ("decimal commas.csv", "spaced thousands.csv", "euros.csv")},
    **{name: ["."] for name in ("thousands.csv", "dollars.csv")},
    **{f"dates {at}.csv": ["day-first"] for at in (0, 2)},
    **{f"dates {at}.csv": ["month-first"] for at in (1, 7)},
    "dates 6.csv": ["UTC"],
}


@pytest.fixture(scope="module")
def clean_rules(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    (folder / "clean.csv").write_bytes(CLEAN.encode())
    assert run(["build", str(folder / "clean.csv"), "-o", str(folder / "clean.rules")]) == 0
    return (folder / "clean.rules").read_bytes()


@pytest.mark.parametrize("name", VARIANTS)
def test_the_same_rules_and_predictions_as_the_clean_file(name, clean_rules, cli, write):
    clean = treec.load(write("clean.rules", clean_rules))
    assert len(clean.ast.used_columns) == 4
    learned = treec.learn(write(name, VARIANTS[name])).ast
    assert [way for column in learned.inputs for way in column.spelling.values()] == DECLARED.get(name, [])
    plain = tuple(replace(column, decimal_mark=None, date_order=None, zone=None) for column in learned.inputs)
    assert treec.Rules(replace(learned, inputs=plain)).fingerprint == clean.fingerprint
    assert [row["prediction"] for row in csv_rows(cli(f"predict clean.rules '{name}'").out)] == BANDS


def test_frames_and_mappings(write):
    clean = treec.learn(write("clean.csv", CLEAN))
    typed = pd.DataFrame(RECORDS).astype({"day": "datetime64[s]", "town": "category", "amount": "Float64"})
    columns = {name: [row[name] for row in RECORDS] for name in HEADER}
    for table in (
        RECORDS,
        columns,
        pl.DataFrame(RECORDS),
        pl.LazyFrame(RECORDS),
        pd.DataFrame(RECORDS),
        pd.read_csv("clean.csv"),
        typed,
    ):
        assert treec.learn(table).fingerprint == clean.fingerprint
        assert clean.predict(table) == BANDS
    predict = python_module(clean.emit("python"))["predict"]
    for rows in (
        csv_rows(CLEAN),
        json.loads(VARIANTS["rows.json"]),
        typed.to_dict("records"),
        [row for _, row in typed.iterrows()],
    ):
        assert list(map(predict, rows)) == BANDS


def test_standard_input(write):
    def piped(*arguments):
        return subprocess.run(
            [sys.executable, "-m", "treec", *arguments], input=CLEAN.encode("utf-16"), capture_output=True, check=True
        ).stdout

    write("a.rules", piped("build", "-"))
    assert [row["prediction"] for row in csv_rows(piped("predict", "a.rules", "-").decode())] == BANDS


def test_a_padded_file_gives_rules_that_are_right_on_it_as_it_is(write):
    padded = "size,colour,y\n1, red,a\n1,red ,a\n1,RED,a\n1, blue,b\n1,  ,c\n"
    rules = treec.learn(write("a.csv", padded))
    assert rules.ast.columns["colour"].trimmed
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE t (size TEXT, colour TEXT, y TEXT)")
    database.executemany("INSERT INTO t VALUES (:size, :colour, :y)", csv_rows(padded))
    assert [row[0] for row in database.execute(f"SELECT {rules.emit('sql')} FROM t")] == list("aaabc")
    assert (
        list(map(python_module(rules.emit("python"))["predict"], csv_rows(padded)))
        == rules.predict("a.csv")
        == list("aaabc")
    )


def test_converted_columns_are_named_and_the_python_refuses_them(write):
    rules = treec.learn(write("a.csv", saved("${:,}".format, "{:%d/%m/%Y}".format)))
    assert all(words in rules.summary() for words in ("amount", "the sign $ and thousands separators", "day-first"))
    assert "decimal point" in rules.emit() and "day first" in rules.emit()
    with pytest.raises(ValueError, match=r"amount|day"):
        python_module(rules.emit("python"))["predict"](csv_rows(Path("a.csv").read_text())[0])


def test_predict_matches_headers_loosely_and_keeps_every_cell(cli, write):
    write("a.rules", "if Age < 18 and zip is '00501' then yes otherwise no")
    out = cli(
        "predict a.rules " + write("a.csv", 'note,ZIP, age ,prediction\n"a,\n""b""",00501, 017 ,x\n é ,501,1e1,\n')
    ).out
    assert (
        out
        == 'note,ZIP, age ,prediction,prediction_,rule\n"a,\n""b""",00501, 017 ,x,yes,R1\n é ,501,1e1,,no,otherwise\n'
    )
    assert "no column `zip`" in cli("predict a.rules " + write("b.csv", "age\n1\n"), status=2).err
    assert (
        "c.csv:3: `old` in `Age` is not a number"
        in cli("predict a.rules " + write("c.csv", "age,zip\n1,a\nold,b\n"), status=2).err
    )


def test_predict_scores_a_row_of_missing_inputs_and_tells_of_near_misses(cli, write):
    write("a.rules", "if x > 1 or s is north then 1 otherwise 0")
    result = cli("predict a.rules " + write("a.csv", "x,s\n2,a\n,\n0,North\n"))
    assert [row["prediction"] for row in csv_rows(result.out)] == ["1", "0", "0"]
    assert 'line 4: `s` is "North", which is not "north"' in result.err


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["1", "NA", "?", "nan", "2.5e3", " 7"], "number"),
        (["NA", "None", "ZA"], "text"),
        (["NA", "None"], "text"),
        (["00501", "10001"], "text"),
        (["12_345", "1_000"], "text"),
        (["1234567890123456789", "1234567890123456788"], "text"),
        (["1.2.10", "1.3.11"], "text"),
        (["0", "1"], "number"),
        (["Yes", "No"], "text"),
        (["TRUE", "false", "NA"], "boolean"),
        (["2024-01-31", "NA", "2024-02-01 10:00"], "date"),
        (["2", "3", "5more", "2", "3", "5more"], "text"),
    ],
)
def test_types_are_inferred_from_all_rows(cells, kind, write, monkeypatch):
    monkeypatch.setattr(delimited_rows, "_BLOCK_BYTES", 64)
    text = "x,y\n" + "".join(f"{cell},{at % 2}\n" for at, cell in enumerate([cells[-1]] * 25 + cells))
    assert treec.learn(write("a.csv", text)).training.columns[0].type == kind


def test_day_first_may_show_only_on_the_last_line(write, monkeypatch):
    text = "d,y\n" + "01/02/2024,a\n" * 300 + "13/03/2024,b\n"
    monkeypatch.setattr(delimited_rows, "_BLOCK_BYTES", 256)
    assert treec.parse("if d is 2024-02-01 then a otherwise b").predict(write("a.csv", text)) == ["a"] * 300 + ["b"]


def test_records_that_run_across_blocks_keep_their_lines(write, monkeypatch):
    monkeypatch.setattr(delimited_rows, "_BLOCK_BYTES", 40)
    text = "x,note,y\n" + '1,"two\nlines",a\n2,5" disk,b\n3,"plain",c\n' * 50
    assert treec.parse('if note is "5\\" disk" then 1 otherwise 0').predict(write("a.csv", text)) == [0, 1, 0] * 50
    with pytest.raises(treec.TreecError, match=r"a\.csv:202: this row has 2 cells"):
        treec.learn(write("a.csv", text + "4,d\n"))


@pytest.mark.parametrize(
    ("name", "text", "says"),
    [
        (
            "a.csv",
            "d,y\n01/02/2024,a\n03/04/2024,b\n",
            "a.csv:2: `01/02/2024` in `d` can be read in two ways.*--dates day-first",
        ),
        ("a.csv", "d,y\n13/02/2024,a\n02/13/2024,b\n", "a.csv:3: `d` writes dates in two ways"),
        ("a.csv", "x;y\n1.234;a\n5.678;b\n", "a.csv:2: `1.234` in `x` can be read in two ways.*--decimal comma"),
        ("a.csv", "x,y\n$1,a\n€2,b\n", "a.csv:3: `x` mixes"),
        ("a.csv", "x,y\n1,a\n2,b\nsee note,a\n4,b\n", "a.csv:4: `x` is mostly numbers.*`see note`.*--type x=text"),
        ("a.csv", "d,y\n2024-01-31,a\n2024-02-30,b\n2024-03-01,b\n", "a.csv:3: `d` is mostly dates"),
        ("a.csv", "x,z,y\n1,2,a\n3,b\n", "a.csv:3: this row has 2 cells"),
        ("a.csv", "x,y\n1,a\n2,b\nSmith, J,b\n", "a.csv:4: this row has 3 cells.*double quotes"),
        ("a.csv", 'x,y\n1,a\n"2,b\n3,c\n', "a.csv:3: a quote opens here"),
        ("a.csv", "x,x,y\n1,2,a\n", "a.csv:1: 2 columns are named `x`"),
        ("a.csv", "x,y\np,a\nx,y\nq,b\n", "a.csv:3: the column name"),
        ("a.csv", "x,,y\n1,2,a\n", "a.csv:2: column 2 has a value here, but no name"),
        ("a.csv", "5.1,3.5,a\n4.9,3,b\n4,3,a\n", "a.csv:1: this row should name the columns"),
        ("a.csv", "ann,yes,no,a\nbob,no,no,b\ncy,yes,maybe,a\n", "a.csv:1: this row should name.*--no-header"),
        ("a.txt", "x z y\n1 2 a\n3 b\n4 5 a\n6 7 b\n", "a.txt:3: this row has 2 cells"),
        ("a.arff", "x,y\n1,a\n", "a.arff:1: this is not ARFF"),
        ("a.arff", "@attribute x relational\n", "a.arff:1: `x` has the type `relational`"),
        ("a.arff", "@attribute x real\n@attribute y {a,b}\n@data\n1,c\n", "a.arff:4: `c` is not among"),
        ("a.arff", "@attribute x real\n@attribute y {a,b}\n@data\n1,a,{5}\n", "a.arff:4: .*weight"),
        ("a.arff", "@attribute x real\n@attribute y {a,b}\n@data\n1\n", "a.arff:4: this row has 1 value"),
        ("a.csv", "", "empty"),
        ("a.csv", "x,y\n", "no rows"),
        ("a.csv", bytes(range(256)) * 9, "not text"),
        ("a.csv.gz", gzip.compress(CLEAN.encode())[:-20], "cannot be read"),
        ("a.xlsx", "x,y", "not a workbook"),
        ("a.parquet", "x,y", "cannot be read"),
        ("a.json", '[{"x": 1, "x": 2}]', "`x` is given twice"),
        ("a.json", '[{"x": 1}\n{}]', "a.json:2:1: this is not JSON"),
        ("a.jsonl", '{"x": 1}\n{"x": [1]}', "a.jsonl:2: a cell holds a list"),
        ("a.yaml", "- x: 1\n  x: 2\n", "a.yaml:2:3: the key `x` is given twice"),
        ("a.yaml", "columns: [x, y]\nrows:\n  - [1, a]\n  - [2]\n", "a.yaml:4: this row has 1 value"),
        ("a.yaml", "taget: y\nrows: [{x: 1, y: a}]", "a.yaml:1: there is no option `taget`.*`target`"),
        ("a.yaml", "template: evil.j2\nrows: [{x: 1, y: a}]", "a spec cannot set `template`"),
        ("a.yaml", "- x: !!python/object/apply:os.getcwd []\n", "is not allowed"),
        ("a.yaml", "rows:\n\t- x: 1\n", "never tabs"),
    ],
)
def test_refusals_name_the_cause(name, text, says, write):
    with pytest.raises(treec.TreecError, match=f"(?s){says}"):
        treec.learn(write(name, text))


def test_the_way_out_of_each_ambiguity(write):
    assert "2024-03-01" in str(treec.learn(write("a.csv", "d,y\n01/02/2024,a\n01/03/2024,b\n"), dates="day-first"))
    assert "5000" in str(treec.learn(write("a.csv", "x;y\n1.234;a\n5.678;b\n"), decimal="comma"))
    assert "5000" in str(treec.learn(write("a.csv", "x;z;y\n1.234;0,5;a\n5.678;0,5;b\n")))


def test_rows_without_a_target_are_left_out_and_counted(write):
    rules = treec.learn(write("a.csv", "x,y\n1,0\n2,\n3,NA\n4,1\n"))
    assert rules.training.fit.labelled == 2 and "2 rows without a target" in rules.summary()


def test_yaml_scalars_stay_as_written_and_flags_override_the_spec(cli, write):
    write(
        "a.yaml",
        "target: ok\nmethod: id3\nrows:\n  - &a {code: 0123, ok: No, z: p}\n  - {<<: *a, code: 83, ok: Yes, z: q}\n",
    )
    assert 'if code is "0123" then No' in cli("build a.yaml").out
    assert "output z: p, q" in cli("build a.yaml --target z").out


def test_a_workbook_is_read_as_it_looks(write):
    book = openpyxl.Workbook()
    page = book.active
    for row in (
        ["rate", "zip", "when", "y"],
        [0.135, 501, datetime(2024, 1, 31, 9), "a"],
        [0.2, 10001, datetime(2024, 2, 1), None],
    ):
        page.append(row)
    page["A2"].number_format = page["A3"].number_format = "0.0%"
    page["B2"].number_format = "00000"
    page.merge_cells("D2:D3")
    book.save("a.xlsx")
    assert treec.parse('if rate is 13.5 and zip is "00501" and when is 2024-01-31 then 1 if y is a then 2').predict(
        "a.xlsx"
    ) == [1, 2]


@pytest.mark.parametrize(
    "text",
    [
        "Region:,North\n\ncolour,y\nred,a\nblue,b\n",
        "colour,y\n\nred,a\nblue,b\n",
        ",,colour,y\nA,1,red,a\nA,2,blue,b\n",
        "Exported,2024-01-01,\ncolour,size,y\nred,s,a\nblue,s,b\n",
        "colour,0.5,y\nred,1,a\nblue,1,b\n",
        "colour,2020,2021,y\nred,1,2,a\nblue,1,2,b\n",
        "colour,400,450,520,y\n" + "red,1,2,3,a\nblue,1,2,3,b\n" * 4,
        "colour,smoker,y\nred,smoker,a\nblue,smoker,b\n",
        '"colour" "y"\n"1" "red" "a"\n"2" "blue" "b"\n',
        "  colour   y \n  red      a \n  blue     b\n",
    ],
)
def test_the_header_is_found(text, write):
    assert treec.learn(write("a.csv", text)).predict([{"colour": "red"}, {"colour": "blue"}]) == ["a", "b"]


def test_thousands_points_never_pass_for_decimals(write):
    rules = treec.learn(write("a.csv", "x;z;y\n500;0,5;low\n1.500;0,5;high\n"))
    predict, database = python_module(rules.emit("python"))["predict"], sqlite3.connect(":memory:")
    assert [predict({"x": x}) for x in ("1500", 1.125, "1.500")] == ["high", "low", "high"]
    assert database.execute(f"SELECT {rules.emit('sql')} FROM (SELECT '1500' AS x)").fetchall() == [("high",)]
    with pytest.raises(sqlite3.Error):
        database.execute(f"SELECT {rules.emit('sql')} FROM (SELECT '1.500' AS x)").fetchall()


def test_numbers_in_a_frame_stand_for_text_only_where_nothing_was_lost():
    frame = pd.DataFrame({"x": [1, 2, None]})
    assert treec.parse('if x is "2" then b if x is missing then c otherwise a').predict(frame) == ["a", "b", "c"]
    with pytest.raises(treec.TreecError, match="read the column as text"):
        treec.parse('if x is "002" then b').predict(frame)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("name", "head", "row"),
    [
        ("a.csv", "x,y", "ü,%s"),
        ("a.csv.gz", "x,y", "ü,%s"),
        ("a.jsonl", "", '{"x": "ü", "y": "%s"}'),
        ("a.json", "[", '{"x": "ü", "y": "%s"},'),
        ("a.yaml", "", "- {x: ü, y: %s}"),
        ("a.arff", "@relation r\n@attribute x string\n@attribute y string\n@data", "ü,%s"),
    ],
)
def test_a_wrong_byte_is_given_its_line_and_column(name, head, row, end, cli, write):
    lines = [*head.split("\n"), *[row % "a"] * 3000, row % "\udce9", row % "\udcff"]
    content = end.join(lines).encode(errors="surrogateescape")
    write(name, gzip.compress(content) if name.endswith(".gz") else content)
    place = f"{name}:{len(lines) - 1}:{row.index('%') + 1}"
    assert f"{place}: this is not text in utf-8" in cli(f"build {name} --encoding utf-8", status=2).err


def test_a_wrong_byte_is_placed_in_a_long_line_and_in_utf_16(cli, write):
    write("a.json", b'[{"x": "' + b"a" * 20_000 + b'\xe9"}]')
    assert "a.json:1:20009: this is not text" in cli("build a.json --encoding utf-8", status=2).err
    write("a.csv", "x,y\n1,a\n2,\ud800b\n".encode("utf-16", "surrogatepass"))
    assert "a.csv:3:3: this is not text" in cli("build a.csv --encoding utf-16", status=2).err
    write("a.csv", "x,y\n1,a\n".encode("utf-16-le"))
    assert "a.csv: this is not text in utf-16" in cli("build a.csv --encoding utf-16", status=2).err


def with_cells(cells):
    return "x,y\n" + "".join(f"{cell},{'ab'[2 * at > len(cells)]}\n" for at, cell in enumerate(cells))


@pytest.mark.parametrize(("odd", "loss"), [("0450", "leading zero"), ("12345678901234567", "last digits")])
@pytest.mark.parametrize("others", [range(0, 1500, 50), range(1000, 1300), [f"${n}.50" for n in range(30)]])
def test_a_rare_code_among_numbers_is_named_with_its_line(odd, loss, others, cli, write):
    write("a.csv", with_cells([*others, odd]))
    told = cli("build a.csv").err
    assert f"1 cell such as `{odd}` (line {len(others) + 2}), which as a number may lose its {loss}" in told
    assert "text: x" in told and "--type x=number reads numbers" in told
    mended = cli("build a.csv --type x=number")
    assert "input x: number" in mended.out and "such as" not in mended.err


@pytest.mark.parametrize(
    "cells",
    [
        [f"{n:05}" for n in range(0, 100_000, 500)],
        [f"{n:05}" for n in range(0, 100_000, 10_000)],
        ["00501", *range(10_000, 10_040)],
        [f"{n:0{4 + n % 2}}" for n in range(0, 10_000, 99)],
        range(10**17, 10**17 + 200),
    ],
)
def test_a_column_of_codes_is_text_without_a_notice(cells, cli, write):
    told = cli(f"build {write('a.csv', with_cells(cells))} --only x").err
    assert "text: x" in told and "such as" not in told


@pytest.mark.parametrize(
    ("cells", "stray"),
    [
        ([*range(50), "0450", "oops"], "oops"),
        ([f"2024-01-{day:02}" for day in range(1, 31)] + ["01022024"], "01022024"),
    ],
)
def test_a_rare_code_does_not_hide_a_stray_cell(cells, stray, cli, write):
    told = cli(f"build {write('a.csv', with_cells(cells))}", status=2).err
    assert f"a.csv:{len(cells) + 1}: `x` is mostly" in told and f"`{stray}`" in told


@pytest.mark.parametrize(
    ("number", "classes", "output"),
    [("NA", "a b NA", "a, b"), ("", "a b NA", "NA, a, b"), ("NA", "a a NA", "NA, a")],
)
def test_a_marker_in_the_target_is_missing_only_if_numbers_use_it_and_two_classes_remain(
    number, classes, output, cli, write
):
    rows = "".join(f"{x},{y}\n" for x, y in enumerate(classes.split())) * 5
    assert f"output y: {output}\n" in cli("build " + write("a.csv", f"x,y\n{rows}{number},a\n")).out
