"""Every type of column that an engine has: what is learned from it is what the generated SQL finds in it."""

from random import Random

import pytest

import treec
from tests.support.running import ENGINES, counts_by_sql, stored_table

WHOLE = ["0", "1", "100"]
# The first is not a double's own, and the last two differ only beyond the digits that a float4 shows.
REAL = ["0.1", "0.3", "0.30000004"]
DECIMAL = ["0.10", "0.30", "12.50"]
LONG = ["9007199254740992", "9007199254740993", "5"]
WORDS = ["'north'", "'North'", "'nörth'"]
TRUTHS = ["TRUE", "FALSE"]
DAYS = ["'1500-01-01'", "'2024-01-31'", "'9999-12-31'"]
MOMENTS = ["'2024-01-30 23:59:59'", "'2024-01-31 00:00:00'", "'2024-02-01 12:00:00.5'"]
TIMES = ["'09:00:00'", "'09:00:01'", "'23:30:00'"]
UUIDS = [f"'00000000-0000-4000-8000-00000000000{digit}'" for digit in "1aF"]
JSON = ["'{\"a\": 1}'", "'[1,2]'", "'1.50'"]
SPANS = ["INTERVAL '1' DAY", "INTERVAL '2' DAY", "INTERVAL '30' DAY"]

# Types by their values, and the type that rules give them; None for a column that is left out.
TYPES = {
    "sqlite": [
        (["INTEGER", "BOOLEAN", "NUMERIC", ""], WHOLE, "number"),
        (["REAL", "DECIMAL(9, 2)"], [*REAL, "1e999"], "number"),
        (["REAL", ""], ["0.3", "0.30000000000000004", "''"], "number"),
        (["INTEGER"], LONG, "text"),
        (["TEXT", "TEXT COLLATE NOCASE", "REAL", "BLOB"], WORDS, "text"),
        ([""], ["1.0", "1e20", "'north'", "'south'", "'east'"], "text"),
        (["DATE", "TEXT"], DAYS, "date"),
        (["TIMESTAMP"], MOMENTS, "date"),
        (["BLOB", "TEXT"], ["x'00'", "x'ff'"], None),
    ],
    "duckdb": [
        (["TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT", "UTINYINT", "UBIGINT", "DECIMAL(9)"], WHOLE, "number"),
        (["FLOAT", "DOUBLE"], [*REAL, "'nan'"], "number"),
        (["DECIMAL(9, 2)", "DECIMAL(38, 20)"], DECIMAL, "number"),
        (["BIGINT", "UHUGEINT"], LONG[1:], "number"),
        (["VARCHAR", "VARCHAR COLLATE NOCASE", "ENUM ('north', 'North', 'nörth')"], WORDS, "text"),
        (["ENUM ('1', '0')"], ["'1'", "'0'"], "text"),
        (["BOOLEAN"], TRUTHS, "boolean"),
        (["DATE"], DAYS, "date"),
        (["TIMESTAMP", "TIMESTAMP_MS", "TIMESTAMP_NS", "TIMESTAMPTZ"], MOMENTS, "date"),
        (["TIME", "TIMETZ"], TIMES, None),
        (["UUID"], UUIDS, None),
        (["JSON"], JSON, "text"),
        (["INTERVAL"], SPANS, None),
        (["INTEGER[]", "INTEGER[2]"], ["[1, 2]", "[2, NULL]"], None),
        (["STRUCT(a INTEGER)"], ["{'a': 1}", "{'a': 2}"], None),
        (["MAP(INTEGER, INTEGER)"], ["MAP {1: 1}", "MAP {1: 2}"], None),
        (["UNION(a INTEGER, b DATE)"], ["1", "2"], None),
        (["BLOB", "BIT"], ["'0'", "'1'"], None),
        (["DATE", "TIMESTAMP"], ["'infinity'", "'2024-01-31'"], None),
    ],
    "postgres": [
        (["smallint", "integer", "bigint", "numeric(9)", "information_schema.cardinal_number"], WHOLE, "number"),
        (["real", "double precision", "numeric"], [*REAL, "'NaN'"], "number"),
        (["numeric(9, 2)"], DECIMAL, "number"),
        (["bigint", "numeric(30)"], LONG, "text"),
        (["text", "varchar(9)", "char(9)", "name", "xml", "tsvector"], WORDS, "text"),
        (["bit(2)", "varbit"], ["'01'", "'10'"], "text"),
        (["money", "oid"], WHOLE, "text"),
        (["boolean"], TRUTHS, "boolean"),
        (["date"], DAYS, "date"),
        (["timestamp", "timestamp(3)", "timestamptz", "timestamptz(3)"], MOMENTS, "date"),
        (["time", "timetz"], TIMES, "text"),
        (["uuid"], UUIDS, "text"),
        (["json", "jsonb"], JSON, "text"),
        (["interval"], SPANS, "text"),
        (["inet", "cidr"], ["'192.0.2.1'", "'2001:db8::1'"], "text"),
        (["macaddr"], ["'00:00:5e:00:53:01'", "'00:00:5e:00:53:02'"], "text"),
        (["integer[]", "text[]"], ["'{1,2}'", "'{}'"], "text"),
        (["point", "int4range"], ["'(1,5)'", "'(2,9)'"], "text"),
        (["bytea"], ["'a'", "'b'"], None),
        (["date", "timestamptz"], ["'infinity'", "'2024-01-31'"], None),
        (["date"], ["'0044-03-15 BC'", "'2024-01-31'"], None),
    ],
    "mysql": [
        (["TINYINT", "BOOLEAN", "MEDIUMINT", "INT(5) ZEROFILL", "BIGINT UNSIGNED", "DECIMAL(9)"], WHOLE, "number"),
        (["YEAR"], ["1999", "2024", "2069"], "number"),
        (["FLOAT", "DOUBLE"], REAL, "number"),
        (["DECIMAL(9, 2)", "FLOAT(9, 2)"], DECIMAL, "number"),
        (["BIGINT"], LONG, "text"),
        (["VARCHAR(9)", "CHAR(9)", "TEXT", "MEDIUMTEXT CHARACTER SET latin1"], WORDS, "text"),
        (["ENUM ('2', '1')", "SET ('2', '1')"], ["'1'", "'2'"], "text"),
        (["BIT(1)"], TRUTHS, "boolean"),
        (["DATE"], DAYS, "date"),
        (["DATETIME", "DATETIME(3)", "TIMESTAMP NULL", "TIMESTAMP(3) NULL"], MOMENTS, "date"),
        (["TIME", "TIME(2)"], TIMES, "text"),
        (["JSON"], JSON[:2], "text"),
        (["BIT(8)", "BINARY(1)", "VARBINARY(9)", "BLOB"], ["x'00'", "x'ff'"], None),
        (["POINT"], ["POINT(1, 2)", "POINT(2, 1)"], None),
    ],
    "spark": [
        (["TINYINT", "SMALLINT", "INT", "BIGINT", "DECIMAL(9)"], WHOLE, "number"),
        (["FLOAT", "DOUBLE"], [*REAL, "'NaN'"], "number"),
        (["DECIMAL(9, 2)"], DECIMAL, "number"),
        (["BIGINT"], LONG, "text"),
        (["STRING", "VARCHAR(9)", "CHAR(9)", "STRING COLLATE UNICODE_CI"], WORDS, "text"),
        (["BOOLEAN"], TRUTHS, "boolean"),
        (["DATE"], DAYS[1:], "date"),
        (["TIMESTAMP", "TIMESTAMP_NTZ"], MOMENTS, "date"),
        (["INTERVAL DAY"], SPANS, "text"),
        (["INTERVAL YEAR"], ["INTERVAL '1' YEAR", "INTERVAL '2' YEAR"], "text"),
        (["ARRAY<INT>"], ["array(1, 2)", "array(2)"], "text"),
        (["MAP<INT, INT>"], ["map(1, 1)", "map(1, 2)"], "text"),
        (["STRUCT<a: INT>"], ["struct(1)", "struct(2)"], "text"),
        (["BINARY"], ["x'00'", "x'ff'"], None),
    ],
}
TIMES_OVER = 30


def one_row_for_each_value(name):
    """The columns, and rows that each fill one of them. Only that column's value tells the row's class."""
    random, rows = Random(0), []
    columns = [(kind, values, read_as) for kinds, values, read_as in TYPES[name] for kind in kinds]
    for at, (kind, values, read_as) in enumerate(columns):
        for value, label in zip(values, random.sample("abcde", len(values)), strict=True):
            is_missing = value.lower() in ("'nan'", "''") or not read_as
            cells = ["NULL"] * len(columns)
            cells[at] = f"CAST({value} AS {kind.partition(' COLLATE')[0]})" if name in ("duckdb", "spark") else value
            rows.append(", ".join([*cells, "'z'" if is_missing else f"'{label}'"]))
    return columns, rows


@pytest.mark.parametrize("is_large", [False, True], ids=["fetched", "in the engine"])
@pytest.mark.parametrize("name", ENGINES)
def test_the_generated_sql_counts_as_the_summary_does(name, is_large, monkeypatch):
    columns, rows = one_row_for_each_value(name)
    if is_large:
        monkeypatch.setattr("treec.evaluate.dataset.FETCH_CELLS", (len(columns) + 1) * (len(rows) * TIMES_OVER - 1))
    definition = "".join(f"c{at} {kind}, " for at, (kind, _, _) in enumerate(columns)) + "y VARCHAR(1)"
    with stored_table(name, definition, rows, TIMES_OVER) as source:
        rules = treec.learn(**source, exact=True)
        counts, checked = counts_by_sql(rules, **source), treec.check(rules, **source, select="broken-declaration")
    types = {column.name: column.type for column in rules.ast.used_columns.values()}
    assert [(kind, types.get(f"c{at}")) for at, (kind, _, _) in enumerate(columns)] == [(c[0], c[2]) for c in columns]
    assert counts == rules.training.fit.counts == checked.fit.counts
    assert rules.training.fit.wrong == 0 and bool(rules.training.scans) == is_large
    left_out = {f"c{at}" for at, (_, _, read_as) in enumerate(columns) if not read_as}
    assert left_out == {notice.column for notice in rules.notices if notice.kind == "opaque-column"}


@pytest.mark.parametrize("cells", [None, 80], ids=["fetched", "in the engine"])
@pytest.mark.parametrize("name", ENGINES)
def test_classes_keep_their_types(name, cells, monkeypatch):
    if cells:
        monkeypatch.setattr("treec.evaluate.dataset.FETCH_CELLS", cells * 8)
    day = "'2024-01-31'" if name == "sqlite" else "DATE '2024-01-31'"
    rows = [f"1, 0, 0.5, 0, {day}", f"2, 1, 1.5, 1, {day.replace('31', '30')}"]
    expected = {"whole": "[0, 1]", "part": "[0.5, 1.5]", "wide": "[0, 1]"}
    expected["dated"] = "[datetime.date(2024, 1, 31), datetime.date(2024, 1, 30)]"
    with stored_table(name, "x INT, whole INT, part DECIMAL(3, 1), wide DECIMAL(20), dated DATE", rows, 100) as source:
        learned = {target: treec.learn(**source, target=target, only="x") for target in expected}
    assert {target: repr(rules.predict([{"x": 1}, {"x": 2}])) for target, rules in learned.items()} == expected
    assert all(rules.training.fit.right == 200 for rules in learned.values())
