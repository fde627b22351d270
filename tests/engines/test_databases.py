import socket
import sys
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import duckdb
import polars as pl
import pytest

import treec
from tests.support import planted
from tests.support.running import ENGINES, SPECS, TABLE, csv_rows, engine_named, execute, url_of
from treec.emit.dialect import Dialect
from treec.engines.connection import connect
from treec.engines.embedded import Duckdb
from treec.io.reads import recording_reads
from treec.rules.types import Type
from treec.training import train

SHAPE = {"numbers": 8, "texts": 4}
POLICY = SPECS / "audit/faulty.rules"


@contextmanager
def stored(name, frame):
    """Options that name a lasting table with the frame's rows."""
    kinds = {pl.String: Type.TEXT, pl.Boolean: Type.BOOLEAN, pl.Date: Type.DATE}
    columns = {column: kinds.get(type(dtype), Type.NUMBER) for column, dtype in frame.schema.items()}
    frame = frame.with_columns(pl.col(pl.Int64).cast(pl.Float64))
    if name in ("duckdb", "spark"):
        path = Path("t.parquet").resolve()
        frame.write_parquet(path)
        yield {"db": url_of(name), "table": str(path) if name == "duckdb" else f"parquet.{path}"}
        return
    with engine_named(name) as engine:
        engine.temporary_table("source", columns, frame.rows())
        if name == "sqlite":
            execute(engine, "ATTACH 't.db' AS file")
        table = "file.t" if name == "sqlite" else TABLE
        execute(engine, f"DROP TABLE IF EXISTS {table}", f"CREATE TABLE {table} AS SELECT * FROM source", "COMMIT")
        try:
            yield {"db": "sqlite:///t.db", "table": "t"} if name == "sqlite" else {"db": url_of(name), "table": table}
        finally:
            execute(engine, f"DROP TABLE {table}")
            engine._connection.commit()


@pytest.fixture
def small_memory(monkeypatch):
    monkeypatch.setattr("treec.evaluate.dataset.FETCH_CELLS", 100_000)


@pytest.mark.parametrize("name", ENGINES)
def test_a_small_table_gives_the_same_rules_as_its_csv(name):
    frame = pl.read_csv(SPECS / "loans.csv", try_parse_dates=True)
    # SQLite and MySQL hold a boolean as 1 or 0.
    types = {"type": "has guarantor=boolean"}
    with stored(name, frame) as source:
        assert str(treec.learn(**source, **types)) == str(treec.learn(SPECS / "loans.csv"))


@pytest.mark.parametrize("name", ENGINES)
def test_a_large_table_is_learned_from_samples_and_counted_whole(name, small_memory):
    truth = "if x6 < 8000 and c2 is v1 and c0 is v2 then rare\n" + planted.FIVE_RULES
    frame = planted.labelled(40_000, truth, noise=0.02, **SHAPE)
    with stored(name, frame) as source:
        rules = treec.learn(**source)
        checked = treec.check(rules, **source)
        moved = treec.diff(rules, treec.parse(planted.FIVE_RULES), **source).moves
    in_memory = treec.check(rules, frame).fit
    assert rules.training.scans <= 6 and rules.training.fit.counts == checked.fit.counts == in_memory.counts
    assert planted.agreement(rules, truth, 20_000, **SHAPE) > 0.99 and rules.conditions <= 21
    assert len(checked.fit.misjudged) == 10 and moved == treec.diff(rules, treec.parse(planted.FIVE_RULES), frame).moves


@pytest.mark.parametrize("name", ENGINES)
def test_broken_declarations_are_counted_in_the_engine(name, small_memory):
    frame = pl.DataFrame(
        {"x": [1.5, -1, None, 2] * 4000, "s": ["a", "A", "", None] * 4000, "y": ["p", "q", "P", None] * 4000}
    )
    rules = treec.parse(
        "input x: integer from 0 input s: text in (a), required output y: p, q if x > 0 then p otherwise q"
    )
    with stored(name, frame) as source:
        checked = treec.check(rules, **source)
    assert [f.message.split(" by ")[1] for f in checked] == ["8,000 rows of the data", "12,000 rows of the data"]
    assert checked.fit.counts == treec.check(rules, frame).fit.counts


def test_exact_repeats_until_no_row_is_wrong_or_ends_unfinished(small_memory, monkeypatch, cli):
    with stored("duckdb", planted.labelled(40_000, **SHAPE)) as source:
        rules = treec.learn(**source, exact=True)
        assert rules.training.fit.wrong == 0 and rules.training.fit.labelled == 40_000
        monkeypatch.setattr(train, "MOST_EXACT_SCANS", 3)
        assert "unfinished" in cli(f"build --db duckdb:// --table {source['table']} --exact", status=2).err


def test_a_large_csv_through_duckdb_and_as_sqlite_imports_it(small_memory, write):
    frame = planted.labelled(20_000, **SHAPE).cast(pl.String).with_columns(pl.col("x1").replace("50.0", "NA"))
    frame.write_csv("t.csv")
    with stored("sqlite", frame) as imported:
        for source in ({"db": "duckdb://", "table": "t.csv"}, imported):
            rules = treec.learn(**source)
            assert rules.training.scans and rules.training.fit.counts == treec.check(rules, "t.csv").fit.counts
    write("t.csv", Path("t.csv").read_text() + "1,junk" + ",1" * 6 + ",v0" * 4 + ",low\n")
    with pytest.raises(treec.TreecError, match="`x1`"):
        treec.learn(db="duckdb://", table="t.csv")


@pytest.mark.parametrize("name", ["sqlite", "postgres", "mysql"])
def test_treec_only_reads(name):
    refused = pytest.raises(Exception, match=r"(?i)read.?only")
    with stored(name, pl.DataFrame({"x": [1.0]})) as source, connect(source["db"]) as engine, refused:
        execute(engine, f"DELETE FROM {source['table']}")


@pytest.mark.parametrize("name", ENGINES)
def test_verify(name, cli):
    out = cli(f"verify {POLICY} --db '{url_of(name)}' -o cases.csv").out
    assert "Python: agrees" in out and f"{name} SQL on" in out
    rows = csv_rows(cli(f"predict {POLICY} cases.csv").out)
    assert all((row["expected"], row["expected_rule"]) == (row["prediction"], row["rule"]) for row in rows)
    assert {row["rule"] for row in rows} == {*treec.load(POLICY).ast.labels, ""} - {"young_and_poor"}
    assert {"80000.0", "80000.00000000001", "79999.99999999999", ""} <= {row["income"] for row in rows}
    with engine_named(name) as engine, pytest.raises(treec.TreecError):
        engine.rows("SELECT * FROM treec_verify")


@pytest.mark.parametrize(
    ("name", "kind", "fault"),
    [
        ("sqlite", Type.NUMBER, {"literal": "round({v})"}),
        ("sqlite", Type.TEXT, {"column": "{c} COLLATE NOCASE"}),
        ("duckdb", Type.NUMBER, {"filled": "1 = 1", "blank_as": None}),
        ("duckdb", Type.TEXT, {"column": "lower({c})"}),
    ],
)
def test_a_broken_dialect_makes_verify_fail(name, kind, fault, cli, write, monkeypatch):
    forms_for = Dialect.forms_for

    def with_fault(dialect, column, *others):
        forms = forms_for(dialect, column, *others)
        return replace(forms, **fault) if column.type is kind else forms

    monkeypatch.setattr(Dialect, "forms_for", with_fault)
    write("a.rules", "if x > 0.4 then big if s is not north then away otherwise home")
    assert "disagreement" in cli(f"verify a.rules --db {name}://", status=1).out


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.mark.parametrize(
    "url",
    [
        "postgresql+psycopg://me:hunter2@127.0.0.1:{}/db",
        "postgresql://me:hun@ter/2#@127.0.0.1:{}/db",
        "postgresql://me@127.0.0.1:{}/db?password=hunter2",
        "mysql://me:hunter%32@127.0.0.1:{}/db",
        "oracle://me:hunter2@127.0.0.1:{}/db",
        "me:hunter2@127.0.0.1:{}/db",
    ],
)
def test_a_password_never_shows(url, closed_port, cli):
    err = cli(f"build --db '{url.format(closed_port)}' --table t", status=2).err
    assert "***" in err and "hun" not in err and "ter" not in err.partition("@")[0]


def test_a_password_stays_out_of_generated_files(cli):
    with stored("postgres", pl.DataFrame({"x": [1.0, 2.0], "y": ["a", "b"]})) as source:
        line = f"build --db={source['db']}&password=hunter2 --table {source['table']} -o a.html -o a.sql"
        result = cli(line)
    assert "password=***" in Path("a.html").read_text()
    assert "hunter2" not in result.err + Path("a.html").read_text() + Path("a.sql").read_text()


def test_a_missing_driver_names_the_extra(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    assert "treec[postgres]" in cli("build --db postgresql:///db --table t", status=2).err


def test_a_lost_connection_is_a_clear_error():
    with (
        engine_named("postgres") as engine,
        pytest.raises(treec.TreecError, match="the query failed: terminating connection"),
    ):
        engine.rows("SELECT pg_terminate_backend(pg_backend_pid())")


@pytest.mark.parametrize("line", ["build {}", "build a.csv {}", "check {}", f"check {POLICY} --data {{}}"])
def test_a_password_never_shows_for_a_url_in_the_wrong_place(line, cli):
    assert "hunter2" not in cli(line.format("postgresql://me:hunter2@127.0.0.1/db"), status=2).err


@pytest.mark.parametrize("url", ["postgresql://me:hun/ter2@", "mysql://me:hun?ter2@", "mysql://me:2/ter2@"])
def test_a_password_that_could_pass_for_a_host_is_refused(url, cli):
    err = cli(f"build --db '{url}127.0.0.1/db' --table t", status=2).err
    assert "me:***@127.0.0.1/db: this URL cannot be read" in err and "ter2" not in err


def test_options_for_files_are_refused_for_a_table(cli):
    assert "--sheet does not apply" in cli("build --db duckdb:// --table t --sheet one", status=2).err


def test_a_file_is_refused_if_duckdb_finds_other_cells_in_it(write):
    write("t.csv", "Loans,,\nx,z,y\n1,1,a\n2,1,b\n")
    with pytest.raises(treec.TreecError, match="as treec does"):
        treec.learn(db="duckdb://", table="t.csv")


def test_a_file_behind_a_view_counts_as_read(write):
    write("t.csv", "x,y\n1,a\n2,b\n")
    with duckdb.connect("v.duckdb") as connection:
        connection.execute("CREATE VIEW v AS FROM read_csv('t.csv')")
    with recording_reads() as reads:
        treec.learn(db="duckdb:///v.duckdb", table="v")
    assert {path.name for path in reads} == {"t.csv", "v.duckdb"}


def test_verify_runs_a_dialect_on_its_own_engine(cli, write):
    write("a.rules", "if x > 0.4 then big otherwise small")
    assert "duckdb SQL on DuckDB: agrees" in cli("verify a.rules --dialect duckdb").out
    assert "--db" in cli("verify a.rules --dialect postgres", status=2).err


def test_sql_runs_on_the_table_that_it_was_learned_from_or_build_says_so(cli, write):
    write("a.csv", "x,y\n" + "1,lo\n9,hi\nnot known,m\n" * 5)
    assert "stops" not in cli("build --db duckdb:// --table a.csv --missing 'x=not known' -o a.sql").err
    assert duckdb.sql(f"SELECT DISTINCT y = {Path('a.sql').read_text()} FROM 'a.csv'").fetchall() == [(True,)]
    write("b.csv", "x,y\n" + "$1,lo\n$9,hi\n" * 5)
    assert "the SQL stops on b.csv" in cli("build --db duckdb:// --table b.csv -o b.sql").err


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ("1,-1,a\n2,1,b", {"weight": "w"}, "`w` on one row"),
        ("1,1,1e300\n2,1,2.5", {"method": "score"}, "`y` on one row"),
        ("1,1,a\n1,1,b\n2,1,b", {"exact": True}, "one row gives a but one row gives b where x is 1"),
        ("31/01/2024,1,a\n01/31/2024,1,b", {}, "two ways: `01/31/2024` and `31/01/2024`"),
    ],
)
def test_rows_of_a_database_have_no_lines(rows, options, message, write):
    write("a.csv", f"x,w,y\n{rows}\n")
    with pytest.raises(treec.TreecError, match=message):
        treec.learn("a.csv", db="duckdb://", **options)


def test_duckdb_does_not_work_out_the_rules_again_for_each_rate_of_a_sample(small_memory, monkeypatch):
    queries, query = [], Duckdb.query
    monkeypatch.setattr(Duckdb, "query", lambda engine, sql: queries.append(sql) or query(engine, sql))
    with stored("duckdb", planted.labelled(10_000, noise=0.05, **SHAPE)) as source:
        treec.learn(**source)
    last_sample = [sql for sql in queries if "row_number" in sql][-1]
    [(_, plan)] = duckdb.sql(f"EXPLAIN (FORMAT JSON) {last_sample}").fetchall()
    assert plan.count("ltrim") <= last_sample.count("ltrim") > 1  # each test of a text has one
