"""Figures and messages that would mislead someone who monitors or refits rules."""

import sqlite3
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest

import treec
from treec.cli.main import run
from treec.errors import TreecError

SAFER = "score pts from 600\nif x > 3 then add -40\nif x > 6 then add -40\n"
CUT = "output decision: accept, reject\nif pts < 540 then reject\notherwise accept\n"
ROWS = [{"x": x, "g": "ab"[n % 2], "y": "bad" if n < 2 * x else "good"} for x in range(10) for n in range(20)]
OPEN = [*ROWS, *[{"x": 9, "g": "a", "y": "open"}] * 5]
LIST = "output y: bad, good\nif x > 4 then bad\notherwise good\n"


def auc(rows, risk):
    events, others = ([risk(row["x"]) for row in rows if row["y"] == y] for y in ("bad", "good"))
    return sum((a > b) + (a == b) / 2 for a in events for b in others) / len(events) / len(others)


def steps(x):
    return (x > 3) + (x > 6)


@pytest.fixture(autouse=True)
def _in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pl.DataFrame(OPEN).write_csv("open.csv")
    Path("list.rules").write_text(LIST)


def test_the_score_leads_in_its_own_direction_in_every_group():
    checked = treec.check(treec.parse(SAFER + CUT), ROWS, target="y", event="bad", by="g")
    score, answer = checked.outcomes.ranked
    assert (score.name, score.riskier, answer.name, answer.riskier) == ("pts", "lower values", "decision", None)
    assert score.auc == pytest.approx(auc(ROWS, steps))
    assert checked.groups.auc_of == "pts"
    for each in checked.groups.groups:
        assert each.auc == pytest.approx(auc([row for row in ROWS if row["g"] == each.group], steps))


def test_a_learned_score_is_never_turned():
    checked = treec.check(treec.parse(SAFER.replace("pts", "y_score")), ROWS, target="y", event="bad")
    assert checked.outcomes.auc == pytest.approx(1 - auc(ROWS, steps))
    assert "worse than chance" in repr(checked)


def test_a_refit_keeps_the_direction_and_shows_the_old_figure():
    rules = treec.learn(ROWS, "y", event="bad", refit=treec.parse(SAFER), holdout="g is b")
    (held_out,) = rules.training.validations
    assert held_out.before.auc == pytest.approx(auc([row for row in ROWS if row["g"] == "b"], steps))
    assert held_out.fit.lift(0.1) > 1
    assert "is what the old rules get" in rules.emit("html")


def test_a_change_that_is_held_back_is_not_called_needless():
    rules = treec.learn(
        [{"x": x % 10, "y": "bad" if x % 10 > 7 else "good"} for x in range(400)],
        "y",
        refit=treec.parse(LIST + "assert if x > 4 then bad\n"),
    )
    for text in (rules.summary(), rules.emit("html")):
        assert "call for no change" not in text
    assert "`if x > 4 then bad`" in rules.summary()


def test_a_value_that_no_row_has_is_told():
    for options in ({"missing": "y=Open"}, {"where": "y is not Open"}, {"holdout": "y is Open"}):
        with pytest.raises(TreecError, match="`Open`, which no row has") as raised:
            treec.learn("open.csv", "y", **options)
        assert "open" in raised.value.hint
    notices = treec.learn("open.csv", "y", missing=["x=-9", "y=open"], where="y is not opn and x < 9").notices
    assert {"unused-missing", "unseen-value"} <= {notice.kind for notice in notices}
    assert "unused-missing" in {notice.kind for notice in treec.learn("open.csv", "y", missing="y=written off").notices}


@pytest.mark.parametrize("cells", [4_000_000, 400])
def test_open_outcomes_can_be_left_unknown(monkeypatch, cells):
    monkeypatch.setattr("treec.evaluate.dataset.FETCH_CELLS", cells)
    with closing(sqlite3.connect("t.db")) as db, db:
        db.execute("CREATE TABLE t (x REAL, g TEXT, y TEXT)")
        db.executemany("INSERT INTO t VALUES (:x, :g, :y)", OPEN)
    right = sum((row["x"] > 4) == (row["y"] == "bad") for row in ROWS)
    for data in ({"table": "open.csv"}, {"table": "t", "db": "sqlite:///t.db"}):
        assert any("--missing y=open" in notice for notice in treec.check("list.rules", **data).notices)
        checked = treec.check("list.rules", missing="y=open", **data)
        assert (checked.fit.right, checked.fit.labelled) == (right, len(ROWS))
        other = treec.parse(LIST.replace("4", "9"))
        moved = treec.diff("list.rules", other, event="bad", missing="open", **data).movers.moved
        assert (moved.rows, moved.events.whole) == (105, 100)
    assert "line" not in repr(checked)


@pytest.mark.parametrize(
    ("command", "told"),
    [
        ("check list.rules --data open.csv --select drift", "needs a baseline"),
        ("check list.rules --select unused-rule", "needs rows"),
        ("check list.rules --data open.csv --by g --by x", "--by takes one value"),
        ("build open.csv --cv 2 --cv=3", "--cv takes one value"),
        ("check list.rules --data open.csv --missing x=1", "is for the target"),
        ("diff list.rules list.rules --target y --event bad", "--target needs rows"),
        ("build open.csv --event bad --refit list.rules", "leave out --event"),
        ("build open.csv --holdout 20%", "--cv"),
    ],
)
def test_what_cannot_be_done_is_refused(capfd, command, told):
    assert run(command.split()) == 2
    assert told in capfd.readouterr().err


@pytest.mark.parametrize(
    "body", ["if r is yes then a\nif x > {} then b\notherwise a", "score s from 0\nif x > {} then add 1"]
)
def test_an_example_keeps_the_promises_where_it_can(body):
    declared = "input r: text in (yes, no)\ninput x: integer from 0 to 60\n"
    (change,) = treec.diff(*(treec.parse(declared + body.format(at)) for at in (-5.5, 0.5)))
    assert change.example["x"] == 0
    assert change.example.get("r") in ("yes", "no", None)


def test_sql_is_equivalent_on_dates_only_if_they_are_known_to_be_dates():
    for name, test in {"a": "ts > '2023-01-01'", "b": "ts >= '2023-01-02'", "c": "NOT ts <= '2023-01-01'"}.items():
        Path(f"{name}.sql").write_text(f"CASE WHEN {test} THEN 1 ELSE 0 END")
    Path("lent.rules").write_text("input ts: date\n")
    assert [each.kind for each in treec.diff("a.sql", "b.sql").mismatches] == ["time"]
    assert treec.diff("a.sql", "c.sql").equivalent
    assert treec.diff("a.sql", "b.sql", inputs="lent.rules").equivalent
    days, times = (pl.DataFrame({"ts": [cell]}) for cell in ("2023-01-01", "2023-01-01 10:30:00"))
    assert treec.diff("a.sql", "b.sql", days).equivalent
    for frame in (times, times.select(pl.col("ts").str.to_datetime())):
        assert not treec.diff("a.sql", "b.sql", frame).equivalent


def test_a_guessed_code_page_is_told(capfd):
    Path("a.sql").write_text("CASE WHEN x > 1 THEN 1 ELSE 0 END")
    Path("lent.rules").write_text("# Größe für später\ninput x: integer\n", encoding="cp1252")
    Path("own.j2").write_text("Größe für später", encoding="cp1252")
    for command, name in (("check a.sql --inputs", "lent.rules"), ("build list.rules --template", "own.j2")):
        assert run([*command.split(), name]) == 0
        assert f"save {name} as UTF-8" in capfd.readouterr().err


def test_a_learned_file_is_not_called_written():
    treec.learn(ROWS, "y").save("learned.rules")
    assert "compiled from learned rules" in treec.load("learned.rules").emit("html")
