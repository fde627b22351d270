"""Outcomes, groups, drift and movers, from a file and from each engine, against plain counts of the rows."""

import json
from collections import Counter
from contextlib import contextmanager
from random import Random
from statistics import fmean

import polars as pl
import pytest
from pytest import approx

import treec
from tests.support.running import ENGINES, stored_table
from treec.engines.engine import Engine
from treec.evaluate.tally import Rate

PLACES = ["file", *ENGINES]
POLICY = """
input income: number, missing in (-999)
input debt: number
input region: text
let dti = debt / income
score risk from 10
if dti > 0.5 then add 30
if region is south then add 5.5
if income is missing then add 20
output decision: approve, refer, decline
if risk >= 40 then decline
if risk >= 30 or debt > 80 then refer
if region is not missing then approve
"""
OLD, NEW = treec.parse(POLICY), treec.parse(POLICY.replace("0.5", "0.25").replace("> 80", "> 60"))
ANSWERS = ["decline", "refer", "approve", None]
COLUMNS = "income DECIMAL(9, 2), debt INTEGER, region VARCHAR(9), paid VARCHAR(10), loss DECIMAL(9, 2), y VARCHAR(9)"


def random_row(random):
    debt, day = random.randrange(100), f"2024-{random.randint(1, 3):02}-{random.randint(1, 28):02}"
    return {
        "income": random.choices([None, -999.0, random.randrange(400, 1600) / 4], [1, 1, 10])[0],
        "debt": debt,
        "region": random.choices(["north", "south", "South", None], [10, 6, 1, 2])[0],
        "paid": random.choices([day, None], [20, 1])[0],
        "loss": random.choices([debt / 4 + random.randrange(20), None], [9, 1])[0],
        "y": random.choices(["bad", "good", None], [debt, 70, 9])[0],
    }


_random = Random(0)
ROWS = [random_row(_random) for _ in range(600)]


def holding(row, limit=0.5):
    has_income = row["income"] not in (None, -999)
    return [has_income and row["debt"] / row["income"] > limit, row["region"] == "south", not has_income]


def risk(row, limit=0.5):
    return 10 + sum(points for points, holds in zip([30, 5.5, 20], holding(row, limit), strict=True) if holds)


def decide(row, limit=0.5, debt=80):
    tests = [risk(row, limit) >= 40, risk(row, limit) >= 30 or row["debt"] > debt, row["region"] is not None, True]
    return ANSWERS[tests.index(True)]


def counts(rows):
    """The rows, the events, and the rows whose outcome is known."""
    outcomes = [row["y"] for row in rows]
    return len(outcomes), outcomes.count("bad"), len(outcomes) - outcomes.count(None)


def counted(tally):
    return tally.rows, *tally.events


def auc(rows, rank):
    bad, good = ([rank(row) for row in rows if row["y"] == y] for y in ("bad", "good"))
    return fmean((a > b) + (a == b) / 2 for a in bad for b in good)


def mean_loss(rows):
    return approx(fmean(row["loss"] for row in rows if row["loss"] is not None))


@contextmanager
def rows_in(place, rows=ROWS):
    """Options that name the rows. An engine's are too many to be fetched."""
    if place == "file":
        pl.DataFrame(rows).write_csv("rows.csv")
        yield {"data": "rows.csv"}
        return
    cells = [", ".join("NULL" if cell is None else repr(cell) for cell in row.values()) for row in rows]
    with stored_table(place, COLUMNS, cells) as source, pytest.MonkeyPatch.context() as patch:
        patch.setattr("treec.evaluate.dataset.FETCH_CELLS", 800)
        yield source


@pytest.mark.parametrize("place", PLACES)
def test_event_rates_by_rule_answer_and_month(place):
    with rows_in(place) as source:
        checked = treec.check(OLD, target="y", event="bad", by="paid", where="debt >= 10", **source)
    rows, outcomes = [row for row in ROWS if row["debt"] >= 10], checked.outcomes
    plain = [counts(row for row in rows if decide(row) == answer) for answer in ANSWERS]
    assert checked.fit.accuracy is None and counted(outcomes.overall) == counts(rows)
    for segments in (outcomes.by_rule, outcomes.by_answer):
        assert [(each.answer, counted(each.tally)) for each in segments] == list(zip(ANSWERS, plain, strict=True))
        assert [each.capture for each in segments] == [
            sum(p[1] for p in plain[:n]) / counts(rows)[1] for n in (1, 2, 3, 4)
        ]
    assert outcomes.auc == approx(auc([*filter(decide, rows)], lambda row: -ANSWERS.index(decide(row))))

    score = outcomes.definitions["risk"]
    assert score.auc == approx(auc(rows, risk))
    assert [counted(each.tally) for each in score.by_rule] == [
        counts(r for r in rows if holding(r)[n]) for n in range(3)
    ]
    assert sum(each.tally.rows for each in score.by_answer) == len(rows)
    for _, (low, high), tally, _ in score.by_answer:
        assert counted(tally) == counts(row for row in rows if low <= risk(row) <= high)

    assert [each.group for each in checked.groups.groups] == ["2024-01", "2024-02", "2024-03", None]
    largest = checked.groups.largest
    for each in checked.groups.groups:
        own = [row for row in rows if (row["paid"] and row["paid"][:7]) == each.group]
        assert counted(each.tally) == counts(own) and len(own) <= largest.tally.rows
        assert each.shares == {answer: ([*map(decide, own)].count(answer), len(own)) for answer in ANSWERS}
        assert each.ratios["refer"] == approx(each.shares["refer"].value / largest.shares["refer"].value)
        assert each.auc == approx(auc(own, risk))


@pytest.mark.parametrize("place", PLACES)
def test_a_score_against_an_amount(place):
    with rows_in(place) as source:
        checked = treec.check(treec.parse(POLICY[: POLICY.index("output")]), target="loss", by="region", **source)
    known = [row for row in ROWS if row["loss"] is not None]
    mean, error = fmean(row["loss"] for row in known), fmean((row["loss"] - risk(row)) ** 2 for row in known)
    assert checked.outcomes.rmse == approx(error**0.5)
    assert checked.outcomes.r_squared == approx(1 - error / fmean((row["loss"] - mean) ** 2 for row in known))
    by_rule = checked.outcomes.definitions["risk"].by_rule
    assert [each.tally.mean for each in by_rule] == [mean_loss(r for r in ROWS if holding(r)[n]) for n in range(3)]
    assert [each.group for each in checked.groups.groups] == ["South", "north", "south", None]
    for each in checked.groups.groups:
        own = [row for row in ROWS if row["region"] == each.group]
        assert (each.tally.mean, each.mean_answer) == (mean_loss(own), approx(fmean(map(risk, own))))


@pytest.mark.parametrize("place", PLACES)
def test_who_moves_and_how_they_turned_out(place):
    with rows_in(place) as source:
        result = treec.diff(OLD, NEW, target="y", event="bad", where="region is not South", **source)
    rows = [row for row in ROWS if row["region"] not in (None, "South")]
    pairs = [(decide(row), decide(row, 0.25, 60)) for row in rows]
    assert result.rows == len(rows) and result.moves == Counter(pair for pair in pairs if pair[0] != pair[1])
    for old, new, tally in result.movers.moves:
        assert counted(tally) == counts(row for row, pair in zip(rows, pairs, strict=True) if pair == (old, new))
    assert counted(result.movers.stayed) == counts(row for row, (a, b) in zip(rows, pairs, strict=True) if a == b)

    inputs = POLICY[: POLICY.index("let")] + "input risk: number input new_risk: number\n"
    scored = [row | {"risk": risk(row), "new_risk": risk(row, 0.25)} for row in rows]
    for change, tally in zip(result.changes, result.region_rows, strict=True):
        inside = treec.parse(f"{inputs} if {change.when} then true").predict(scored)
        assert counted(tally) == counts(row for row, holds in zip(rows, inside, strict=True) if holds)
    sizes = [tally.rows for tally in result.region_rows]
    assert sizes == sorted(sizes, reverse=True) and sum(sizes) >= sum(result.moves.values()) > 0


@pytest.mark.parametrize("place", PLACES)
def test_drift_is_counted_alike_everywhere(place):
    def rescaled(row):
        return row | {"debt": row["debt"] * 1000, "region": "east" if row["debt"] == 7 else row["region"]}

    now, before = ([row for row in ROWS if (row["y"] == "good") == side] for side in (False, True))
    now = [*map(rescaled, now)]
    with rows_in(place, now + before) as source:
        drift = treec.check(OLD, where="y is bad or y is missing", baseline_where="y is good", **source).drift
    assert drift[2:] == treec.check(OLD, now, baseline=before).drift[2:]
    assert (drift.baseline_rows, drift.rows, drift.column) == (len(before), len(now), "debt")
    score, decision = drift.definitions
    columns = {each.name: each for each in drift.columns}
    for side, rows in (("before", before), ("now", now)):
        assert [getattr(each, side).part for each in decision.bins] == [[*map(decide, rows)].count(a) for a in ANSWERS]
        assert [getattr(each, side).part for each in score.rules] == [
            sum(holding(r)[n] for r in rows) for n in range(3)
        ]
        assert getattr(columns["income"].missing, side) == (sum(holding(row)[2] for row in rows), len(rows))
        assert all(sum(getattr(one, side).part for one in each.bins) == len(rows) for each in drift.columns)
    debts = [row["debt"] for row in before]
    assert columns["debt"].unseen.part == sum(not min(debts) <= row["debt"] <= max(debts) for row in now)
    assert columns["region"].unseen.part == [row["region"] for row in now].count("east") > 0


def test_the_scans_do_not_grow_with_the_groups(monkeypatch):
    queries, query = [], Engine.query
    monkeypatch.setattr(Engine, "query", lambda engine, sql: queries.append(sql) or query(engine, sql))
    scans = {}
    with rows_in("sqlite") as source:
        for by in ("region", "debt"):
            queries.clear()
            groups = treec.check(OLD, target="y", event="bad", by=by, baseline=source["table"], **source).groups
            scans[len(groups.groups)] = len(queries)
    assert scans[4] == scans[100]


def test_wilsons_interval():
    assert Rate(81, 263).interval == approx((0.2553, 0.3662), abs=1e-4)
    assert Rate(0, 20).interval == approx((0, 0.1611), abs=1e-4) and Rate(0, 0).interval is None


@pytest.fixture
def files(write):
    write("old.rules", POLICY), write("new.rules", str(NEW)), pl.DataFrame(ROWS).write_csv("rows.csv")


@pytest.mark.parametrize("outcomes", [("approve", "decline"), (500, 1000), ("true", "false")])
@pytest.mark.parametrize("more", ["", "--event bad", "--by region"])
def test_answers_that_are_no_classes_have_no_accuracy(cli, files, write, outcomes, more):
    write("p.rules", "if debt > 50 then {} otherwise {}".format(*outcomes))
    line = f"check p.rules --data rows.csv --target y {more}"
    assert "accuracy" not in cli(line).out and "misjudged" not in cli(line).out
    assert json.loads(cli(f"{line} --json").out)["outcomes"]["classes"]["bad"] == counts(ROWS)[1]


def test_answers_that_are_classes_have_an_accuracy_by_group(cli, files, write):
    write("p.rules", "output y: bad, good if debt > 50 then bad otherwise good")
    result = json.loads(cli("check p.rules --data rows.csv --event bad --by region --json").out)
    assert result["outcomes"]["auc"] == approx(auc(ROWS, lambda row: row["debt"] > 50))
    for group in result["groups"]:
        own = [row for row in ROWS if row["region"] == group["group"]]
        known = [row for row in own if row["y"]]
        assert group["rows"] == len(own) and group["shares"]["bad"] == fmean(row["debt"] > 50 for row in own)
        assert group["event_rate"] == fmean(row["y"] == "bad" for row in known)
        assert group["accuracy"] == fmean((row["y"] == "bad") == (row["debt"] > 50) for row in known)


def test_groups_may_be_of_a_definition():
    by_decision, by_risk = (treec.check(OLD, ROWS, by=name).groups.groups for name in ("decision", "risk"))
    assert {each.group: each.tally.rows for each in by_decision} == Counter(map(decide, ROWS))
    assert {each.group: each.tally.rows for each in by_risk} == Counter(map(risk, ROWS))


@pytest.mark.parametrize("place", ["file", "sqlite"])
def test_rows_may_be_chosen_by_a_definition(place):
    with rows_in(place) as source:
        checked = treec.check(OLD, event="bad", where="decision <= refer and risk > 10 and debt < 90", **source)
    chosen = [row for row in ROWS if decide(row) in ("approve", "refer") and risk(row) > 10 and row["debt"] < 90]
    assert counted(checked.outcomes.overall) == counts(chosen)


def test_the_chosen_rows_may_have_no_event():
    assert treec.check(OLD, ROWS, event="bad", where="y is good").outcomes.overall.events.value == 0


def test_a_short_list_of_regions_has_the_largest(cli, files):
    whole, cut = (
        json.loads(cli(f"diff old.rules new.rules --data rows.csv --json {n}", 1).out) for n in ("", "--limit 1")
    )
    assert cut["changes"] == whole["changes"][:1] and whole["complete"] and not cut["complete"]


def test_a_region_that_the_files_read_in_two_ways_is_not_counted():
    old, new = (
        treec.parse(f"input s: text{how} if s starts with a then x otherwise {y}")
        for how, y in ((", trimmed", "y"), ("", "z"))
    )
    result = treec.diff(old, new, [{"s": " a"}, {"s": "b"}])
    assert result.region_rows == [None] and result.moves == {("x", "z"): 1, ("y", "z"): 1}


def test_strict_fails_on_a_warning(cli, write):
    write("p.rules", "if x > 5 then a otherwise b"), write("rows.csv", "x\n1\n")
    write("q.sql", "select case when x < 1 then 'a' when x > 2 then 'b' end from t")
    for line in ("check p.rules --data rows.csv", "check p.rules --data rows.csv -o r.html", "check q.sql"):
        assert cli(line).out == cli(f"{line} --strict", 1).out
    assert treec.check("p.rules", strict=True).ok and not treec.check("p.rules", "rows.csv", strict=True).ok


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("check old.rules --by region", "--by needs rows"),
        ("check old.rules --baseline rows.csv", "--baseline needs rows"),
        ("diff old.rules new.rules --where 'debt > 1'", "--where needs rows"),
        ("diff old.rules new.rules --target y", "--target needs rows"),
        ("diff old.rules new.rules --data rows.csv --target y --target loss", "one column"),
        ("check old.rules --data rows.csv --event bda", "`bda`, which no row has in `y`"),
        ("check old.rules --data rows.csv --by regoin", "no column `regoin`"),
        ("check old.rules --data rows.csv --where 'dept > 1'", "no column `dept`"),
        ("check old.rules --data rows.csv --where 'debt > 100'", "no row passes --where"),
        ("check old.rules --data rows.csv --where 'debt is high'", "`debt` is a number"),
        ("check old.rules --data rows.csv --where 'debt > 1 then a if debt > 2'", "takes one test"),
        ("check old.rules --data rows.csv --where ''", "takes a test"),
        ("check old.rules --data rows.csv --baseline gone.csv", "gone.csv"),
    ],
)
def test_what_cannot_apply_is_refused(cli, files, line, message):
    assert message in cli(line, 2).err
