"""`--let` and `--order`, for lists and for scores; and the options that training passes to the list learner."""

from itertools import pairwise, product

import numpy as np
import polars as pl
import pytest

import treec
from treec.rules.conditions import conditions_of
from treec.rules.lower import In, lower
from treec.rules.statements import Input
from treec.rules.types import Type
from treec.rules.values import Cut, Ranges
from treec.training.derived import in_texts

GRADES = [f"G{at}" for at in range(1, 21)]


@pytest.fixture(scope="module")
def loans():
    random = np.random.default_rng(0)
    debt, income, rank = random.integers(1, 900, 2000), random.integers(500, 2000, 2000), random.integers(0, 20, 2000)
    y = np.where((debt / income > 0.5) | (rank >= 14), "bad", "good")
    return pl.DataFrame({"debt": debt, "income": income, "grade": np.take(GRADES, rank), "y": y})


@pytest.mark.parametrize("options", [{}, {"exact": True}, {"method": "id3"}, {"event": "bad"}])
def test_a_let_and_an_order_are_used_and_written(loans, options):
    lets = ["dti = DEBT / income", "unused = income * 0"]
    rules = treec.learn(loans, let=lets, order="grade", ignore="debt", **options)
    assert "let dti = debt / income" in str(rules) and "unused" not in str(rules)
    assert rules.ast.columns["grade"].order == tuple(GRADES) and (
        "grade >= G15" in str(rules) or "grade <= G14" in str(rules)
    )
    answers = treec.parse(str(rules)).predict(loans)
    is_bad = np.array(answers) > 0 if "event" in options else np.array(answers) == "bad"
    assert (is_bad == (loans["y"] == "bad").to_numpy()).mean() > 0.99


def test_a_date_less_a_date_is_days():
    opened = np.datetime64("2020-01-01") + np.random.default_rng(0).integers(0, 900, 300)
    days = np.arange(300) % 60
    table = pl.DataFrame({"opened": opened, "closed": opened + days, "y": np.where(days > 30, "late", "fine")})
    rules = treec.learn(table, let="days = closed - opened")
    assert rules.conditions == 1 and rules.predict(table) == table["y"].to_list()


def test_an_ordered_text_can_be_monotone(loans):
    rules = treec.learn(loans, event="bad", order={"grade": GRADES[::-1]}, monotone="grade=down")
    assert "grade <= G15" in str(rules) and not treec.check(rules)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"let": "r = debt / incme"}, "incme"),
        ({"let": "r = debt /"}, "--let"),
        ({"let": "r = grade + 1"}, "computes with numbers"),
        ({"let": "debt = income"}, "a column already"),
        ({"let": "r = y"}, "is the target"),
        ({"order": "debt"}, "--order is for text"),
        ({"order": "grade=G1,G2"}, "does not list"),
        ({"order": "y"}, "it is the target"),
        ({"otherwise": "fair"}, "not a class"),
        ({"otherwise": "bad", "keep": treec.parse("if debt > 800 then bad")}, "a kept rule gives"),
        ({"otherwise": "bad", "method": "id3"}, "does not apply"),
        ({"min_rows": 5, "exact": True}, "cannot go with --exact"),
    ],
)
def test_a_mistake_is_named(loans, options, message):
    with pytest.raises(treec.TreecError, match=message):
        treec.learn(loans, **options)


@pytest.mark.parametrize("last", ["good", "bad"])
def test_only_otherwise_gives_its_class(loans, last):
    rules = treec.learn(loans, otherwise=last, min_rows=100)
    assert [rule.outcome == last for rule in rules.ast.rules] == [False] * len(rules) + [True]
    assert min(each.rows for each in rules.training.fit.by_rule[: len(rules)]) >= 100


def test_otherwise_holds_in_an_exact_fit_and_where_kept_rules_leave_its_class_no_row():
    rows = [{"id": at, "x": at % 4, "y": "rare" if at == 7 else "ab"[at % 4 > 1]} for at in range(20)]
    for last in ("rare", "a", "b"):
        rules = treec.learn(rows, otherwise=last)
        assert [rule.outcome for rule in rules.ast.rules].index(last) == len(rules) and not rules.training.fit.wrong
    rules = treec.learn(rows, otherwise="rare", keep=treec.parse("if x > 1 then b"))
    assert rules.ast.rules[-1].outcome == "rare" and rules.predict([{"x": 0}]) == ["a"]


@pytest.mark.parametrize(
    ("chosen", "test"),
    [("C", "g is C"), ("AB", "g <= B"), ("BCD", "g between B and D")],
)
def test_ranks_are_written_in_their_plainest_form(chosen, test):
    rows = [{"g": g, "y": "yes" if g in chosen else "no"} for g in "ABCDEFG" * 30]
    assert f"if {test} then yes" in str(treec.learn(rows, order="g", otherwise="no"))


def test_every_set_of_ranks_keeps_its_answers():
    order = tuple("ABCDE")
    rows, declared = [{"g": g} for g in (*order, None)], {"g": Input("g", Type.TEXT, order=order)}
    for *passes, missing in product([False, True], repeat=len(rows)):
        cuts = [Cut(at + 0.5, False) for at, (low, high) in enumerate(pairwise(passes)) if low != high]
        test = in_texts(In("g", Ranges(tuple(cuts), passes[0], missing)), {"g": order})
        assert [row["g"] in lower(test, declared).values for row in rows] == [*passes, missing]
        assert len(list(conditions_of(test))) <= 1 + missing or not any(passes)
