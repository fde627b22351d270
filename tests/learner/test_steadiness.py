"""Lists tell the same story from the same kind of data, read well, and keep to what is demanded of them."""

from itertools import groupby
from random import Random

import numpy as np
import polars as pl
import pytest

import treec
from tests.support import planted
from treec.learner.compact.exact import learn_exact_list
from treec.learner.compact.settle import settle
from treec.learner.compact.windowing import learn_list
from treec.learner.decision_list import LearnedList, LearnedRule
from treec.learner.examples import Examples
from treec.progress import silent
from treec.rules.lower import lower_rules
from treec.rules.types import Type
from treec.table.columns import Ordered, Table


def lines_of(rules):
    return [line.split("#")[0].strip() for line in str(rules).splitlines() if line.startswith(("if", "otherwise"))]


def test_random_columns_are_left_alone_and_like_tables_give_lists_of_like_length():
    sizes = []
    for seed in range(4):
        table, random = planted.inputs(800, seed, numbers=3, texts=1), np.random.default_rng(seed)
        y = ((table["x1"] + table["x2"] - 100) / 15).to_numpy() > random.logistic(size=800)
        rules = treec.learn(planted.with_random_columns(table.with_columns(y=y).cast(pl.String), seed))
        assert set(rules.ast.used_columns) == {"x1", "x2"}
        sizes.append(rules.conditions)
    assert max(sizes) <= 2 * min(sizes)


def test_a_test_that_rules_would_share_becomes_one_first_rule():
    truth = """if x1 < 35 then no
        if c0 is v0 and x0 > 60000 then yes
        if c1 is v1 and x2 > 55 then yes
        if c2 is v2 and x3 < 40000 then yes
        if x4 > 70 and x5 > 50 then yes
        otherwise no"""
    rules = treec.learn(planted.labelled(20_000, truth, noise=0.05))
    assert rules.conditions == 9 and planted.agreement(rules, truth, 20_000) > 0.999


def test_a_flag_reads_as_a_value_and_the_commonest_class_comes_last():
    random = np.random.default_rng(0)
    flag = (random.random(500) < 0.3).astype(int)
    table = pl.DataFrame({"flag": flag, "x": random.random(500), "y": np.where(flag, "a", "b")})
    assert lines_of(treec.learn(table)) == ["if flag is 1 then a", "otherwise b"]


def test_a_count_is_tested_for_one_value_only_if_that_is_special():
    for seed in range(4):
        random = np.random.default_rng(seed)
        table = pl.DataFrame({"n": random.integers(0, 8, 1500), "x": random.random(1500)})
        risk = (0.1 + 0.05 * table["n"] + 0.4 * table["x"]).to_numpy()
        assert "n is " not in str(treec.learn(table.with_columns(y=risk > random.random(1500))))
    rules = treec.learn(table.with_columns(y=(table["n"] == 3) & (table["x"] > 0.5)))
    assert rules.conditions == 2 and "n is 3" in str(rules)


def test_rules_of_one_class_stand_together():
    truth = "".join(f"if c2 is v{at} and x{at} > 55 then {'ab'[at % 2]}\n" for at in (1, 2, 4, 5)) + "otherwise c"
    outcomes = [rule.outcome for rule in treec.learn(planted.labelled(4000, truth)).ast.rules]
    assert len(outcomes) == 5 and len(list(groupby(outcomes))) == 3


def test_of_two_columns_that_say_the_same_one_is_used_throughout():
    truth = "if c0 is v0 and x1 > 40 then a\nif c0 is v1 and x1 > 55 then a\nif x1 > 70 then a\notherwise b"
    for seed in range(3):
        table = planted.labelled(3000, truth, noise=0.05, seed=seed, numbers=2, texts=1)
        twin = table["x1"] * 2 + np.random.default_rng(seed).normal(0, 0.2, 3000)
        assert len({"x1", "twin"} & set(treec.learn(table.with_columns(twin=twin), "y").ast.used_columns)) == 1


def examples_of(columns, labels):
    classes, rows = int(labels.max()) + 1, len(labels)
    inputs = {f"x{at}": Ordered(f"x{at}", Type.NUMBER, values.astype(float)) for at, values in enumerate(columns)}
    return Examples(
        Table(inputs, np.arange(rows)), tuple(map(str, range(classes))), labels, np.ones(rows), 1 - np.eye(classes)
    )


@pytest.mark.parametrize("classes", [2, 3, 12])
def test_only_otherwise_gives_the_class_demanded_and_no_rule_decides_too_few(classes):
    random = np.random.default_rng(classes)
    columns = random.random((3, 1200))
    examples = examples_of(columns, (classes * columns[0] + (columns[1] > 0.95)).astype(int) % classes)
    for otherwise in (None, 0, 1):
        found = learn_list(examples, np.inf, silent, otherwise, least_rows=70)
        assert np.bincount(found.deciding(examples), minlength=len(found.rules))[: len(found.rules)].min() >= 70
        assert otherwise in (None, found.otherwise) and otherwise not in [rule.label for rule in found.rules]
        assert (found.predict(examples) == examples.labels).mean() > 0.93


@pytest.mark.parametrize("seed", range(4))
def test_a_sample_spares_no_idle_rule_or_condition_when_a_list_is_settled(seed):
    random = np.random.default_rng(seed)
    columns = random.integers(100, size=(3, 20_000))
    is_yes = ((columns[0] < 30) & (columns[1] < 60)) | (columns[2] > 80)
    examples = examples_of(columns, (is_yes ^ (random.random(20_000) < 0.1 * seed)).astype(int))
    tests = ["x0 < 30 and x1 < 60 and x2 is not missing", "x2 > 80", "x0 is 50 and x1 is 70"]
    formulas = lower_rules(treec.parse("".join(f"if {test} then 1\n" for test in tests)).ast)
    found, prices = LearnedList([LearnedRule(formula, 1) for formula in formulas], 0), np.full(2, 10.0)
    settled = settle(found, examples, prices, sample=(examples.take(np.arange(2000)), prices / 4))
    assert settled == settle(found, examples, prices) and settled.size == 3


def test_an_exact_list_keeps_to_the_otherwise_demanded():
    for seed in range(6):
        random = Random(seed)
        columns = np.array(sorted({tuple(random.randrange(5) for _ in range(3)) for _ in range(40)})).T
        examples = examples_of(columns, np.array([2, *(random.choice([0, 0, 1, 2]) for _ in columns[0, 1:])]))
        found = learn_exact_list(examples, silent, otherwise=seed % 3)
        assert (found.predict(examples) == examples.labels).all()
        assert found.otherwise == seed % 3 and seed % 3 not in [rule.label for rule in found.rules]
