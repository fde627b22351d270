"""Each feature as a whole command, before and after one side of its input grows tenfold."""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import polars as pl

from tests.bench import timing
from tests.bench.timing import heading, row, run

_SEGMENTS = 12
# What grows, its smaller size, and the commands that it bears on.
CASES = [
    ("rows", 50_000, [
        "build t.csv --target bad",
        "build t.csv --target bad --event yes --monotone n0=up --bands 5 --flag 10%",
        "build t.csv --target bad --event yes --cv 3",
        "build t.csv --target cost",
        "build t.csv --target bad --refit list.rules",
        "build t.csv --target bad --event yes --refit score.rules",
        "check score.rules --data t.csv --target bad --event yes --by day --baseline t.parquet -o out.html",
        "diff list.rules other.rules --data t.csv --target bad --event yes",
        "predict score.rules t.csv --reasons 4",
    ]),
    ("rows in an engine", 400_000, [
        "build --db duckdb:// --table t.parquet --target bad --event yes",
        "build --db duckdb:// --table t.parquet --target bad --refit list.rules",
        "check score.rules --db duckdb:// --table t.parquet --target bad --event yes --by day",
        "build --db sqlite:///t.db --table t --target bad --event yes",
        "diff list.rules other.rules --db sqlite:///t.db --table t --target bad --event yes",
    ]),
    ("columns", 50, [
        "build t.csv --target bad --event yes",
        "build t.csv --target bad --refit list.rules",
        "check list.rules --data t.csv --target bad --baseline t.parquet -o out.html",
    ]),
    ("values of a text", 90, [
        "build t.csv --target bad",
        "build t.csv --target bad --event yes",
        "check list.rules --data t.csv --target bad --event yes --by shop -o out.html",
    ]),
    ("rules", 100, [
        "build list.rules -o out.py -o out.js -o out.sql",
        "build list.rules -o out.sql --nest",
        "build list.rules -o out.html",
        "build t.csv --target bad --keep list.rules",
        "build t.csv --target bad --refit list.rules",
        "check list.rules --data t.csv --target bad --event yes --by day",
        "diff list.rules other.rules --data t.csv --target bad",
        "verify list.rules",
    ]),
    ("rules of a score", 30, [
        "build score.rules -o out.py -o out.js -o out.sql --from t --reasons 4",
        "build score.rules -o out.html",
        "build t.csv --target bad --event yes --refit score.rules",
        "check score.rules --data t.csv --target bad --event yes",
        "predict score.rules t.csv --reasons 4",
        "verify score.rules",
    ]),
    ("definitions", 30, [
        "build lets.rules -o out.py -o out.js -o out.sql --from t",
        "check lets.rules",
        "predict lets.rules t.csv",
        "verify lets.rules",
    ]),
]  # fmt: skip


def growth(seed=1):
    heading("what grows", "from", "command", "before", "after", "time ratio")
    for side, size, commands in CASES:
        costs = []
        for times in (1, 10):
            write_inputs({side: size * times}, np.random.default_rng(seed))
            costs.append([run(timing.treec(*_forced(command))) for command in commands])
        for command, before, after in zip(commands, *costs, strict=True):
            row(side, f"{size:,}", f"`{command}`", before, after, after.seconds / before.seconds)


def _forced(command):
    return command.split() + ["--force"] * (" -o " in command)


def write_inputs(sizes, random):
    rows = sizes.get("rows in an engine") or sizes.get("rows", 20_000)
    table = loans(rows, sizes.get("columns", 10), sizes.get("values of a text", 30), random)
    table.write_parquet("t.parquet")
    if "rows in an engine" in sizes:
        Path("t.db").unlink(missing_ok=True)
        with closing(sqlite3.connect("t.db")) as database, database:
            kinds = (f"{name} {'REAL' if kind.is_numeric() else 'TEXT'}" for name, kind in table.schema.items())
            database.execute(f"CREATE TABLE t ({', '.join(kinds)})")
            cells = table.cast({"day": pl.String}).iter_rows()
            database.executemany(f"INSERT INTO t VALUES ({', '.join('?' * table.width)})", cells)
    else:
        table.write_csv("t.csv")

    count = sizes.get("rules", 12)
    listed = [f"if {test} then {'yes' if rate > 0.5 else 'no'}\n" for test, rate in _tests(table, count, random)]
    Path("list.rules").write_text("".join(listed) + "otherwise no\n")
    Path("other.rules").write_text("".join(listed[: count // 2] + listed[count // 2 + 2 :]) + "otherwise no\n")

    usual, tests = (table["bad"] == "yes").mean(), _tests(table, sizes.get("rules of a score", 12), random)
    points = (f"if {test} then add {round(60 * (rate - usual)) or 1}\n" for test, rate in tests)
    Path("score.rules").write_text("score risk from 0\nif n0 > 150 then add 50\n" + "".join(points))

    count = sizes.get("definitions", 3)
    lets = (f"let d{at} = n{at % 10} * {at + 2} - n{(at + 3) % 10}\n" for at in range(count))
    limits = (f"if d{at} > {900 * at + 900} then yes\n" for at in range(count))
    Path("lets.rules").write_text("".join([*lets, *limits, "otherwise no\n"]))


def loans(rows, columns, shops, random):
    """Skewed amounts with some missing, texts and a date; and a class and a cost that follow from several of them."""
    amounts = random.gamma(2, 50, (columns, rows)).round(1)
    shop, segment = random.integers(shops, size=rows), random.integers(_SEGMENTS, size=rows)
    odds = amounts[0] / 60 - np.sqrt(amounts[1]) / 4 + (amounts[2] > 150) * (segment < 4) * 2 + (shop % 7 == 0) - 1.5
    amounts[random.random(amounts.shape) < 0.02] = np.nan
    return pl.DataFrame(
        {
            **{f"n{at}": pl.Series(each, nan_to_null=True) for at, each in enumerate(amounts)},
            "shop": pl.Series([f"s{at}" for at in range(shops)]).gather(shop),
            "segment": pl.Series([f"g{at}" for at in range(_SEGMENTS)]).gather(segment),
            "day": np.datetime64("2023-01-01") + random.integers(730, size=rows),
            "cost": random.normal(100 + 20 * odds, 30).round(2),
            "bad": np.where(random.logistic(odds) > 0, "yes", "no"),
        }
    )


def _tests(table, count, random):
    """Tests of a segment, a range and a threshold, which narrow as they multiply; and the rate of `bad` in each."""
    for _ in range(count):
        (first, second), segment = random.choice(table.columns[:10], 2, replace=False), f"g{random.integers(_SEGMENTS)}"
        low, least = round(random.gamma(2, 50)), round(random.gamma(2, 30))
        high = low + 1 + 3000 // count
        rows = table.filter(pl.col(first).is_between(low, high, "left"), pl.col(second) > least, segment=segment)
        test = f"segment is {segment} and {first} >= {low} and {first} < {high} and {second} > {least}"
        yield test, (rows["bad"] == "yes").mean() or 0
