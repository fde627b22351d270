"""Files of several definitions on real rows, in memory and in each engine, against the plain evaluator."""

import json
from collections import Counter
from contextlib import contextmanager
from datetime import date
from random import Random

import pytest

import treec
from tests.support import reference
from tests.support.random_policies import random_policy
from tests.support.running import ENGINES, stored_table
from treec.api.data import open_dataset
from treec.evaluate.fit import Spread
from treec.evaluate.measure import measure, moves
from treec.options import ReadingOptions
from treec.rules.definitions import answering
from treec.rules.statements import Scorecard

PLACES = ["memory", *ENGINES]
INPUTS = {"a": "number", "b": "number, missing in (-999)", "s": "text", "g": "text ordered (lo, mid, hi)", "d": "date"}
CELLS = {
    "a": [None, 0.0, 1.0, 2.5, 7.0],
    "b": [None, -999.0, 0.0, 2.0],
    "s": [None, "ab", "AB", "a%b", "ba"],
    "g": [None, "lo", "hi", "HI", "odd"],
    "d": [None, date(2023, 12, 31), date(2024, 3, 1)],
    # Definitions have these names, and are never read from the data.
    "v1_let": ["unreadable"],
    "v0_let": ["unreadable"],
}
_random = Random(0)
ROWS = [{name: _random.choice(cells) for name, cells in CELLS.items()} for _ in range(60)]


@contextmanager
def dataset_in(place):
    if place == "memory":
        with open_dataset(ROWS, ReadingOptions()) as dataset:
            yield dataset
        return
    columns = "a DECIMAL(9, 2), b DECIMAL(9, 2), s VARCHAR(9), g VARCHAR(9), d DATE, v1_let CHAR(10), v0_let CHAR(10)"

    def literal(cell):
        if isinstance(cell, date):
            return f"{'DATE ' * (place != 'sqlite')}'{cell}'"
        return "NULL" if cell is None else repr(cell)

    rows = [", ".join(map(literal, row.values())) for row in ROWS]
    with stored_table(place, columns, rows) as source, pytest.MonkeyPatch.context() as patch:
        patch.setattr("treec.evaluate.dataset.FETCH_CELLS", 100)
        with open_dataset(None, ReadingOptions(**source)) as dataset:
            assert not dataset.is_local
            yield dataset


def policies(place):
    count = {"memory": 40, "spark": 3}.get(place, 12)
    return [random_policy(Random(seed), INPUTS).ast for seed in range(count)]


@pytest.mark.parametrize("place", PLACES)
def test_the_rows_of_each_definition(place):
    with dataset_in(place) as dataset:
        for rules in policies(place):
            if not rules.definitions or not rules.used_columns:
                continue
            fit = measure(rules, dataset, None).fit
            rows = [reference.with_definitions(rules, row) for row in ROWS]
            assert fit.rows == len(ROWS)
            for definition in (definition for definition in rules.definitions if definition.rules):
                held = [reference.holding(definition.rules, rules, row) for row in rows]
                if isinstance(definition.expression, Scorecard):
                    values = sorted(row[definition.name] for row in rows)
                    assert fit.spreads[definition.name] == (60, 0, tuple(values[at] for at in (0, 14, 29, 44, 59)))
                    counts = [sum(at in each for each in held) for at in range(len(definition.rules))]
                else:
                    firsts = [min(each, default=len(definition.rules)) for each in held]
                    counts = [firsts.count(at) for at in range(len(definition.rules) + 1)]
                assert fit.by_definition[definition.name] == counts


@pytest.mark.parametrize("place", PLACES)
def test_the_moves_of_any_definition(place):
    with dataset_in(place) as dataset:
        for rules in policies(place):
            first = answering(rules, rules.definitions[0].name) if rules.definitions else rules
            expected = Counter(tuple(reference.explain(each, row)[0] for each in (first, rules)) for row in ROWS)
            assert moves(first, rules, dataset) == expected


@pytest.mark.parametrize("place", PLACES)
def test_patterns_and_orders_that_the_data_does_not_fit(place):
    rules = treec.parse(
        "input s: text input g: text ordered (lo, mid, hi) "
        'if s starts with "BA" or s ends with "zz" or s contains "%" then 1 if g >= mid then 2 otherwise 3'
    ).ast
    with dataset_in(place) as dataset:
        measured = measure(rules, dataset, None)
    assert [(absent.value, absent.nearest) for absent in measured.absent] == [("BA", "ba")]
    assert [(each.column.name, each.values) for each in measured.unlisted] == [("g", ["HI", "odd"])]


def test_cells_that_nearly_match_are_noticed(cli, write):
    write("rows.csv", "code,grade\nBT1,A\nab1,A\nbt2,b\n")
    declared = "input code: text input grade: text ordered (A, B, C) "
    write("p.rules", f'{declared} if code starts with "BT" or grade < C then 1 otherwise 0')
    told = cli("predict p.rules rows.csv").err
    assert 'line 4: `code` is "bt2", which does not start with "BT"' in told
    assert 'line 4: `grade` is "b", which is not "B"' in told
    write("p.rules", 'if code starts with "BT" or code starts with "bt" then 1 otherwise 0')
    assert cli("predict p.rules rows.csv").err == ""


def test_a_spread_of_no_values():
    assert Spread.of({None: 3}) == (0, 3, ())


def test_a_score_as_the_answer(cli, write):
    write("rows.csv", "x,risk\n1,high\n2,high\n3,low\n,low\n")
    write("old.rules", "score risk from 10 if x > 1 then add 0.1 if x > 2 then add 5 if x > 9 then add 1")
    write("new.rules", "score risk from 10 if x > 0 then add 0.3")
    out = cli("check old.rules --data rows.csv").out
    assert "R3 of `risk` never fires" in out and "risk: from 10 to 15.1, with quartiles 10, 10, 10.1" in out
    (risk,) = json.loads(cli("check old.rules --data rows.csv --json").out)["fit"]["definitions"]
    assert [each["rows"] for each in risk["rules"]] == [2, 1, 0]
    judged = json.loads(cli("check old.rules --data rows.csv --target risk --json").out)
    assert judged["fit"]["accuracy"] is None and judged["outcomes"]["classes"] == {"high": 2, "low": 2}
    out = repr(treec.diff("old.rules", "new.rules", "rows.csv"))
    assert "changes for 3 of 4 rows\nit rises for 2 and falls for 1; the moves run from -4.8 to 0.3" in out
