"""How a column's cells are read travels in its declaration, so that saved rules read them alike."""

import json
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from zoneinfo import ZoneInfo

import pandas as pd
import polars as pl
import pytest

import treec
from tests.support.running import SPECS, counts_by_sql, stored_table

GERMAN = "x;y\n500,00;low\n900,50;low\n1.500,00;high\n2.000,00;high\n"


def saved(rules):
    return treec.parse(rules.emit())


def test_a_decimal_comma_is_declared_and_obeyed(write):
    rules = saved(treec.learn(write("a.csv", GERMAN)))
    assert "input x: number, decimal comma" in rules.emit()
    assert rules.predict(write("b.csv", "x,note\n1.500,a\n500,b\n")) == ["high", "low"]
    assert rules.predict("b.csv", decimal="point") == ["low", "low"]
    with pytest.raises(treec.TreecError, match=r"(?s)c.csv:2: `1200.5`.*--decimal point"):
        rules.predict(write("c.csv", "x,note\n1200.5,a\n"))


def test_stored_numbers_keep_their_point_under_a_declared_comma(write):
    rules = saved(treec.learn(write("a.csv", GERMAN)))
    for values in ([1.125, 1800.5], [Decimal("1.125"), Decimal("1800.500")], [1.125, "1.800"]):
        rows = [{"x": value} for value in values]
        tables = [rows, pd.DataFrame(rows), {"x": values}]
        tables += [pl.DataFrame(rows)] if isinstance(values[1], Decimal) else [write("a.json", json.dumps(rows))]
        assert [rules.predict(table) for table in tables] == [["low", "high"]] * 4


def test_the_order_of_day_and_month_is_declared_and_obeyed(write):
    rules = saved(treec.learn(write("a.csv", "d,y\n13/01/2024,early\n20/06/2024,late\n")))
    assert "input d: date, day first" in rules.emit()
    assert rules.predict(write("b.csv", "d\n01/12/2024\n2024-01-05\n")) == ["late", "early"]
    assert rules.predict("b.csv", dates="month-first") == ["early", "early"]


R_FILE = "age,town,y\n30,north,a\nNA,south,b\n40,NA,c\n30,south,b\n50,north,NA\n40,north,a\n30,NA,c\n"


@pytest.mark.parametrize("options", [{}, {"ignore": ["age"]}])
def test_na_is_missing_in_text_when_it_is_among_the_numbers(options, write):
    rules = treec.learn(write("a.csv", R_FILE), **options)
    assert "input town: text, missing in (NA)" in rules.emit() and rules.training.fit.labelled == 6
    assert saved(rules).predict([{"town": town, "age": 30} for town in ("NA", None, "north")]) == ["c", "c", "a"]


def test_na_is_otherwise_a_value_with_a_notice(write):
    rules = treec.learn(write("a.csv", "age,country,y\n30,NA,a\n,ZA,b\n30,,c\n30,ZA,b\n"))
    assert rules.predict("a.csv") == ["a", "b", "c", "b"]
    assert "`NA` in `country` was read as a value" in rules.summary()


def test_missing_names_values_in_one_column_or_in_all_that_hold_them(cli, write):
    write("a.csv", "x,z,town,y\n-999.0,1,p,a\n1,2,-999,b\n2,3,unknown,c\n3,-1,q,b\n")
    rules = treec.learn("a.csv", missing=["-999", "town=unknown", "z=-5", "7777"], method="id3")
    missing = {note.name: note.missing for note in rules.training.columns}
    assert missing == {"x": 1, "z": 0, "town": 2} and "no column holds `7777`" in rules.summary()
    assert "input x: number, missing in (-999)" in cli("build a.csv --missing -999 --only x --method id3").out
    assert (
        'missing in (unknown, "-999")'
        in cli("build a.csv --missing -999 --missing town=unknown --only town --method id3").out
    )


@pytest.mark.parametrize("option", ["unknown", "x=unknown"])
def test_a_word_can_be_missing_among_numbers(option, cli, write):
    write("a.csv", "x,y\n" + "1,a\nunknown,b\n-5,a\n 9,c\n" * 5)
    cli(f"build a.csv --missing {option} -o a.rules")
    assert "input x: number, missing in (unknown)" in Path("a.rules").read_text()
    assert treec.load("a.rules").predict("a.csv") == ["a", "b", "a", "c"] * 5
    assert "neither a number nor a word" in cli("build a.csv --missing unknown --missing x=1st", status=2).err


def test_words_for_missing_count_in_the_fingerprint_and_in_their_own_column_alone():
    text = "input x: number{}\ninput z: number\nif x > 1 or z > 1 then a"
    marked, bare = treec.parse(text.format(", missing in (no)")), treec.parse(text.format(""))
    assert saved(marked).fingerprint == marked.fingerprint != bare.fingerprint
    with pytest.raises(treec.TreecError, match="`no` in `z`"):
        marked.predict([{"x": "no", "z": "no"}])


def test_words_for_missing_are_missing_in_sqlite():
    rules = treec.load(SPECS / "conformance/markers.rules")
    rows = "'Unknown', '.', 'true', 'n'", "0, '.', 'true', 'd'", "0, '2024-01-31', 'unsure', 'b'"
    with stored_table("sqlite", "n, d, b, expected", rows) as table:
        assert counts_by_sql(rules, **table, target="expected") == {(0, "n"): 1, (1, "d"): 1, (2, "b"): 1}
        assert treec.check(rules, **table, target="expected").fit.accuracy == 1
    rules.save("a.sql")
    assert treec.diff(rules, "a.sql").equivalent


def moments(zone):
    """Half past midnight and half past eleven at night, on each side of a change of class, in winter and summer."""
    days = [(1, 9, "a"), (1, 10, "b"), (7, 9, "b"), (7, 10, "c")]
    return [(datetime(2024, m, d, hour, 30, tzinfo=ZoneInfo(zone)), y) for m, d, y in days for hour in (0, 23)]


@pytest.mark.parametrize("kind", ["parquet", "pandas", "rows"])
def test_the_zone_of_timestamps_is_declared_and_obeyed(kind):
    times, classes = map(list, zip(*moments("Asia/Tokyo"), strict=True))
    pl.DataFrame({"at": times, "y": classes}).write_parquet("a.parquet")
    frame = pd.DataFrame({"at": times, "y": classes})
    rules = saved(treec.learn({"parquet": "a.parquet", "pandas": frame, "rows": frame.to_dict("records")}[kind]))
    assert 'zone "Asia/Tokyo"' in rules.emit()
    assert rules.predict(pl.DataFrame({"at": [time.astimezone(UTC) for time in times]})) == classes
    assert rules.predict({"at": [time.replace(tzinfo=None) for time in times]}) == classes


@pytest.mark.parametrize("form", ["%Y-%m-%dT%H:%M:%S%z", "%d %b %Y %I:%M %p %z"])
@pytest.mark.parametrize(
    ("zone", "declared"),
    [("America/New_York", "America/New_York"), ("Asia/Tokyo", "Etc/GMT-9"), ("Asia/Kathmandu", "Asia/Kathmandu")],
)
def test_offsets_in_text_give_a_zone_that_keeps_the_days(form, zone, declared, write):
    rows = moments(zone)
    rules = saved(treec.learn(write("a.csv", "at,y\n" + "".join(f"{time:{form}},{y}\n" for time, y in rows))))
    assert f'zone "{declared}"' in rules.emit()
    assert rules.predict({"at": [time.astimezone(UTC).strftime(form) for time, _ in rows]}) == [y for _, y in rows]


def test_offsets_of_no_one_zone_count_in_utc(write):
    rules = treec.learn(write("a.csv", "at,y\n2024-01-10T01:00+09:00,a\n2024-01-10T01:00-05:00,b\n"))
    assert "zone UTC" in rules.emit() and "days are those of UTC" in rules.summary()
    assert rules.predict({"at": ["2024-01-09", "2024-01-10"]}) == ["a", "b"]


@pytest.mark.parametrize("values", [[[1], [2]], [b"a", b"b"], [timedelta(1), timedelta(2)], [{"k": 1}, {"k": 2}]])
@pytest.mark.parametrize("frame", [pl.DataFrame, pd.DataFrame, dict])
def test_pythons_spelling_of_a_value_is_never_learned(values, frame):
    table = frame({"odd": values * 3, "x": [1, 2, 1, 2, 1, 1], "y": ["a", "b"] * 3})
    rules = treec.learn(table)
    assert "odd" not in rules.ast.used_columns and "`odd` holds" in rules.summary()
    with pytest.raises(treec.TreecError, match="`odd` holds"):
        treec.parse('if odd is "[1]" then a otherwise b').predict(table)


@pytest.mark.parametrize("dialect", ["duckdb", "postgres", "mysql", "spark", "sqlserver", "bigquery", "snowflake"])
def test_words_for_missing_are_read_back(dialect, write):
    rules = treec.load(SPECS / "conformance/markers.rules")
    sql = rules.emit("sql", dialect=dialect)
    assert treec.diff(rules, write("a.sql", sql)).equivalent
    assert treec.load("a.sql").predict([{"n": 0, "d": "2024-01-31", "b": True}]) == ["low"]


def test_a_number_among_the_words_for_missing_is_a_change(write):
    rules = treec.parse("input n: number, missing in (unknown) if n < 1 then low otherwise high")
    edited = rules.emit("sql", dialect="duckdb").replace("'unknown'", "'0'")
    assert not treec.diff(rules, write("a.sql", edited)).equivalent


@pytest.mark.parametrize("options", [{"missing": "x=unknown"}, {"missing": "unknown", "type": "x=number"}])
def test_a_named_word_is_missing_in_any_case_among_numbers_alone(options):
    cells = [("1", "lo"), ("9", "hi"), ("Unknown", "m"), (" UNKNOWN", "m")] * 5
    rules = treec.learn([{"x": x, "y": y} for x, y in cells], **options)
    assert "input x: number, missing in (unknown)" in str(rules) and not rules.notices
    texts = [{"x": x, "y": y} for x, y in [("a", "lo"), ("Unknown", "hi"), ("unknown", "m")] * 5]
    assert saved(treec.learn(texts, missing="unknown")).predict(texts) == [row["y"] for row in texts]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["12.50-", "3.00", "1,200.25-"], [-12.5, 3, -1200.25]),
        (["12,50-", "3,00", "1.200,25-"], [-12.5, 3, -1200.25]),
        (["2-", "3-", "65-"], ["2-", "3-", "65-"]),
        (["-2.5-", "(3.5-)", "+4.5-"], ["-2.5-", "(3.5-)", "+4.5-"]),
    ],
)
def test_a_minus_after_an_amount_is_its_sign(cells, values, write):
    write("a.csv", "x;y\n" + "".join(f"{cell};{label}\n" for cell, label in zip(cells, "abc", strict=True)) * 3)
    rules = treec.learn("a.csv")
    assert rules.predict([{"x": value} for value in values]) == rules.predict("a.csv")[:3] == ["a", "b", "c"]
