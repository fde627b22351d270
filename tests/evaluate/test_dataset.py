"""Datasets in memory and in each engine, against a plain count."""

from collections import Counter
from contextlib import contextmanager
from datetime import date
from random import Random

import pytest

import treec
from tests.support.running import ENGINES, stored_table
from treec.api.data import open_dataset
from treec.api.selection import read_selection
from treec.evaluate.dataset import Classes, Fractional
from treec.evaluate.fit import Fit
from treec.evaluate.measure import measure
from treec.evaluate.near_misses import outcome_variants
from treec.evaluate.sampling import stratified_sample
from treec.options import ReadingOptions
from treec.rules.statements import Input
from treec.rules.types import Type

PLACES = ["memory", *ENGINES]
RULES = treec.parse("if x > 1 then a if s is priv then b").ast
KEYS = [RULES, Classes("y", Type.TEXT, ("a", "b"))]
TIMES = 40
CELLS = {
    "x": [None, -999.0, 0.5, 1.0, 2.0],
    "s": [None, "priv", "Priv", "gov"],
    "d": [None, "2024-01-31", "2024-02-01"],
    "w": [0.0, 0.25, 3.0],
    "y": [None, "a", "A", "b"],
}
_random = Random(0)
ROWS = [{name: _random.choice(cells) for name, cells in CELLS.items()} for _ in range(200)]


@contextmanager
def dataset_in(place):
    if place == "memory":
        with open_dataset(ROWS * TIMES, ReadingOptions()) as dataset:
            yield dataset
        return
    columns = "x DECIMAL(9, 2), s VARCHAR(9), d VARCHAR(10), w DECIMAL(9, 2), y VARCHAR(9)"
    rows = [", ".join("NULL" if cell is None else repr(cell) for cell in row.values()) for row in ROWS]
    with stored_table(place, columns, rows, TIMES) as source, pytest.MonkeyPatch.context() as patch:
        patch.setattr("treec.evaluate.dataset.FETCH_CELLS", 8000)
        with open_dataset(None, ReadingOptions(**source)) as dataset:
            assert not dataset.is_local
            yield dataset


def group_of(row):
    return 0 if (row["x"] or 0) > 1 else 1 if row["s"] == "priv" else 2, row["y"] and row["y"].lower()


def plain_totals(key, weigh=lambda row: 1):
    return {group: TIMES * sum(weigh(row) for row in ROWS if key(row) == group) for group in map(key, ROWS)}


@pytest.mark.parametrize("place", PLACES)
def test_a_selection_and_its_rest_part_the_rows(place):
    def passes(row):
        return (row["x"] not in (None, -999) and row["x"] > row["w"]) or row["d"] == "2024-02-01"

    def counts(dataset):
        return {group: total.rows for group, total in dataset.aggregate(KEYS).items()}

    def plain(keeps):
        return {group: TIMES * rows for group, rows in Counter(map(group_of, filter(keeps, ROWS))).items()}

    with dataset_in(place) as dataset:
        first, second, nothing = (
            read_selection(text, "--where", dataset, ReadingOptions(), missing=[("x", "-999")])
            for text in ("x > w or d >= 2024-02-01", "S is priv and x < 1", "x > 5")
        )
        assert sorted(first.columns) == ["d", "w", "x"] and second.columns == ("s", "x")
        assert counts(chosen := first.rows_of(dataset)) == plain(passes)
        assert counts(first.rest_of(dataset)) == plain(lambda row: not passes(row))
        assert counts(second.rows_of(chosen)) == plain(lambda r: passes(r) and r["s"] == "priv" and r["x"] == 0.5)
        with pytest.raises(treec.TreecError, match="no row passes --where `x > 5`"):
            nothing.rows_of(dataset)


@pytest.mark.parametrize("place", PLACES)
def test_totals_by_rule_class_and_value(place):
    by_values = [Input("s", Type.TEXT), Input("d", Type.DATE), Fractional(Input("x", Type.INTEGER))]
    with dataset_in(place) as dataset:
        totals, values = dataset.aggregate(KEYS, "w"), dataset.aggregate(by_values)
        with pytest.raises(treec.TreecError, match="weight `x`"):
            dataset.aggregate(KEYS, "x")
    assert {group: total.rows for group, total in totals.items()} == plain_totals(group_of)
    assert Fit.of_totals(RULES, totals).counts == plain_totals(group_of, lambda row: row["w"])
    assert {group: total.rows for group, total in values.items()} == plain_totals(
        lambda row: (row["s"], row["d"] and date.fromisoformat(row["d"]), row["x"] == 0.5)
    )


@pytest.mark.parametrize("place", PLACES)
def test_each_group_is_sampled_at_its_rate(place):
    rates = {(0, "a"): 1, (2, "b"): 0.5, (1, "a"): 0}
    with dataset_in(place) as dataset:
        totals = {group: total for group, total in dataset.aggregate(KEYS).items() if group[1]}
        sample = dataset.sample(KEYS, rates, ["x", "s", "y"], default=0.3, limit=10_000)
        table = sample.rows.read([*RULES.used_columns.values(), Input("y", Type.TEXT)])
        stratified, stands_for = stratified_sample(dataset, KEYS, totals, ["x"], 600)
    assert [group_of(table.row(at)) for at in range(len(table))] == sample.groups
    expected = {group: total.rows * rates.get(group, 0.3) for group, total in totals.items() if group != (1, "a")}
    assert Counter(sample.groups) == pytest.approx(expected, rel=0.25)
    assert len(stratified.groups) == pytest.approx(600, rel=0.2)
    assert stands_for.sum() == pytest.approx(sum(total.rows for total in totals.values()))


@pytest.mark.parametrize("place", PLACES)
def test_a_measurement(place):
    rules = treec.parse(
        "input x: integer from 0, missing in (-999) input s: text, required "
        "if s in (gov, govern, zzz) then a if s is PRIV and x > 1 then b otherwise A"
    ).ast
    with dataset_in(place) as dataset:
        measured = measure(rules, dataset, "y")
    assert [(b.column.name, b.rows, b.example[b.column.name]) for b in measured.breaches] == [
        ("x", plain_totals(lambda row: row["x"])[0.5], 0.5),
        ("s", plain_totals(lambda row: row["s"])[None], None),
    ]
    assert [(absent.value, absent.nearest) for absent in measured.absent] == [("PRIV", "priv")]
    assert len(measured.fit.misjudged) == 10
    assert all(row.actual != rules.answers[row.rule] for row in measured.fit.misjudged)
    assert all((row.rule == 0) == (row.row["s"] == "gov") for row in measured.fit.misjudged)


def test_outcomes_that_differ_only_in_spelling():
    rules = treec.parse('if x > 2 then review if x > 1 then REVIEW if x > 0 then "ok " otherwise other').ast
    assert outcome_variants(rules) == [(1, "REVIEW", "review", False)]
    assert outcome_variants(rules, ["ok", "REVIEW"]) == [(0, "review", "REVIEW", True), (2, "ok ", "ok", True)]


@pytest.mark.parametrize("name", ENGINES)
def test_text_in_an_engine_is_read_as_in_a_file_or_refused(name, monkeypatch):
    plain = {"number": [" 5", "+15e-1", ".5", "NA", ""], "date": ["2024-01-31", " 2024-02-01T23:00:00+05:00", "n/a"]}
    plain["boolean"] = ["TRUE", "0", "?"]
    strays = [("number", cell) for cell in ("1_000", "5 kg", "1d", "0x10", "1,5")]
    strays += [("date", cell) for cell in ("15/01/24", "2024-1-5", "20240105", "2024-01-31x")] + [("boolean", "2")]
    columns = [*((kind, cells) for kind, cells in plain.items()), *((kind, [cell]) for kind, cell in strays)]
    rows = [[cells[at % len(cells)] for _, cells in columns] for at in range(15)]
    tests = {"number": "> 1", "date": "> 2024-01-31", "boolean": "is true"}
    rule_sets = [treec.parse(f"if c{at} {tests[kind]} then 1").ast for at, (kind, _) in enumerate(columns)]
    definition = ", ".join(f"c{at} VARCHAR(30)" for at in range(len(columns)))

    monkeypatch.setattr("treec.evaluate.dataset.FETCH_CELLS", 100)
    with (
        stored_table(name, definition, [", ".join(map(repr, row)) for row in rows]) as source,
        open_dataset(None, ReadingOptions(**source)) as dataset,
        open_dataset([{f"c{at}": cell for at, cell in enumerate(row)} for row in rows], ReadingOptions()) as in_memory,
    ):
        assert dataset.aggregate(rule_sets[: len(plain)]) == in_memory.aggregate(rule_sets[: len(plain)])
        for rules in rule_sets[len(plain) :]:
            with pytest.raises(treec.TreecError, match=r"15 cells of .* are not plain"):
                dataset.aggregate([rules])


@pytest.mark.parametrize("name", ENGINES)
def test_text_with_an_offset_counts_as_its_day_in_the_declared_zone(name, monkeypatch):
    cells = ["'2024-01-31T23:30:00Z'", "'2024-01-31 23:30:00+00:00'", "'2024-01-31 23:30:00'", "'2024-02-01'"]
    utc, tokyo = (
        treec.parse(f'input x: date, zone "{zone}" if x > 2024-01-31 then 1').ast for zone in ("UTC", "Asia/Tokyo")
    )
    monkeypatch.setattr("treec.evaluate.dataset.FETCH_CELLS", 8)
    with stored_table(name, "x VARCHAR(30)", cells) as source, open_dataset(None, ReadingOptions(**source)) as dataset:
        assert Fit.of_totals(utc, dataset.aggregate([utc])).by_rule[0].rows == 1
        if name == "duckdb":
            assert Fit.of_totals(tokyo, dataset.aggregate([tokyo])).by_rule[0].rows == 3
        else:
            with pytest.raises(treec.TreecError, match="2 cells of `x`"):
                dataset.aggregate([tokyo])
