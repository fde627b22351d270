"""The score learner, on tables whose true score is known."""

from decimal import Decimal
from itertools import groupby

import numpy as np
import polars as pl
import pytest

import treec
from tests.support import planted
from treec.learner.score.selection import Quadratic, stepwise
from treec.rules.conditions import IsMissing, conditions_of, size_of


def score_of(rules):
    return next(each for each in rules.ast.definitions if each.rules).expression


def lines_of(rules):
    return {rules.phrase(rule.test): rule.points for rule in score_of(rules).rules}


def events(log_odds, random):
    return np.where(random.random(len(log_odds)) < 1 / (1 + np.exp(-log_odds)), "yes", "no")


@pytest.mark.parametrize("is_event", [True, False])
def test_a_planted_score_is_found(is_event):
    rules = treec.learn(planted.scored(40_000, is_event), event=["yes"] * is_event)
    truth, fresh = treec.parse(planted.SCORE), planted.inputs(5000, seed=9)
    assert np.abs(np.subtract(rules.predict(fresh), truth.predict(fresh))).mean() < (5 if is_event else 1)
    assert rules.conditions <= truth.conditions + 2 and not treec.check(rules)
    assert all(rule.points % 1 == 0 for rule in score_of(rules).rules)


def test_weights_that_undo_a_sample_of_mostly_events_hide_no_rule():
    random, table = np.random.default_rng(0), planted.inputs(30_000, numbers=3, texts=0)
    labels = events(-5 + 1.5 * (table["x1"] > 60).to_numpy(), random)
    weights = np.where(labels == "yes", 1, 50) * random.uniform(0.9, 1.1, len(table))
    sample = table.with_columns(w=weights, y=labels).filter(random.random(len(table)) < 1 / weights)
    rules = treec.learn(sample, event="yes", weight="w")
    low, high = rules.predict([{"x0": 0, "x1": x1, "x2": 0} for x1 in (50, 70)])
    assert 30 < high - low < 56  # 1.5 in log odds is 43 points


def test_a_number_without_noise_is_reproduced_in_round_amounts():
    table = planted.inputs(2000, numbers=3, texts=1)
    price = 100 + 12.5 * (pl.col("x1") >= 60) + 300 * (pl.col("c0") == "v1") + 40 * (pl.col("x0") < 20_000)
    rules = treec.learn(table.with_columns(price=price), method="score")
    assert sorted(lines_of(rules).values()) == [Decimal("12.5"), 40, 300] and score_of(rules).base == 100
    assert rules.training.score.fit.r_squared > 0.9999


@pytest.mark.parametrize("is_event", [True, False])
def test_one_strong_rule_stays_one(is_event):
    random = np.random.default_rng(0)
    x, z = random.uniform(0, 100, (2, 600)).round(1)
    y = np.where(x > 70, "yes", "no") if is_event else 10 * (x > 70) + random.normal(0, 2, 600)
    rules = treec.learn(pl.DataFrame({"x": x, "z": z, "y": y}), event=["yes"] * is_event)
    assert rules.conditions == 1 and rules.ast.conditions[0].value == 70


def test_a_small_table_gets_its_plain_rule():
    rules = treec.learn(
        [{"x": at, "z": at % 3, "y": 5 + 20 * (at % 8 > 3), "k": at % 8} for at in range(16)], "y", method="score"
    )
    assert lines_of(rules) == {"k > 3": 20} and score_of(rules).base == 5


def test_noise_earns_next_to_no_rules():
    sizes = []
    for seed in range(5):
        table = planted.inputs(1500, seed).with_columns(y=events(np.full(1500, -2.0), np.random.default_rng(seed + 50)))
        sizes.append(treec.learn(table, event="yes").conditions)
    assert np.mean(sizes) <= 3


def test_the_order_of_rows_and_columns_does_not_matter():
    table = planted.scored(2000, False, numbers=6, texts=4)
    mixed = table.sample(fraction=1, shuffle=True, seed=1).select(reversed(table.columns))
    assert treec.learn(mixed, "y").fingerprint == treec.learn(table).fingerprint


def test_a_scorecard_reads_column_by_column_and_as_reasons():
    random = np.random.default_rng(0)
    a, b, town = random.normal(size=8000), random.normal(size=8000), random.integers(0, 40, 8000)
    b[unknown := random.random(8000) < 0.1] = np.nan
    y = -a + np.where(unknown, 3, b) + random.normal(size=40)[town] + random.normal(0, 0.5, 8000)
    card = score_of(treec.learn(pl.DataFrame({"a": a, "b": b, "town": [f"t{each}" for each in town], "y": y})))
    assert max(size_of(rule.test) for rule in card.rules) <= 3
    assert max(len(each.constants) for rule in card.rules for each in conditions_of(rule.test)) <= 8
    lone = [rule for rule in card.rules if size_of(rule.test) == 1]
    assert sorted(name for name, _ in groupby(rule.test.column for rule in lone)) == ["a", "b", "town"]
    steps = [rule.test.value for rule in lone if rule.test.column == "a"]
    assert len(steps) > 3 and steps == sorted(steps)
    assert all(rule.points > 0 for rule in card.rules) and IsMissing("b") in [rule.test for rule in lone]


@pytest.mark.parametrize("seed", range(4))
def test_a_monotone_column_keeps_its_direction_against_the_data(seed):
    random = np.random.default_rng(seed)
    x, z = random.uniform(-3, 3, (2, 3000)).round(2)
    table = pl.DataFrame({"x": x, "z": z, "y": events(2 * np.sin(2 * x) + x * z / 2 + x / 2 - z / 2, random)})
    rules = treec.learn(table, event="yes", monotone={"x": "up", "z": "down"})
    line = np.linspace(-3, 3, 61)
    grid = np.reshape(rules.predict(pl.DataFrame({"x": line.repeat(61), "z": np.tile(line, 61)})), (61, 61))
    assert np.ptp(grid) > 0 and np.diff(grid, axis=0).min() >= 0 >= np.diff(grid, axis=1).max()
    assert "assert more x never lowers y_score" in str(rules) and not treec.check(rules)


def test_limits_on_rules_and_rows_are_kept():
    table = planted.scored(3000, False)
    assert len(treec.learn(table, max_rules=2)) == 2
    assert min(part.rows for part in treec.learn(table).training.score.fit.by_rule) < 700
    assert min(part.rows for part in treec.learn(table, min_rows=700).training.score.fit.by_rule) >= 700


def test_stepwise_selection_ends_where_no_move_gains():
    random = np.random.default_rng(0)
    design = np.vstack([np.ones(300), random.random((12, 300)) < 0.4])
    targets = random.normal(size=13) @ design + random.normal(size=300)
    model = Quadratic(design @ design.T, design @ targets, np.append(0, np.full(12, 30.0)), np.zeros(13))

    def loss(chosen):
        return np.linalg.lstsq(design[sorted(chosen)].T, targets, rcond=None)[1][0] + 30 * len(chosen)

    *_, (chosen, _) = stepwise(model, [0], np.inf, 1e-6)
    moves = [{*chosen} - {out} | {0, new} for out in chosen for new in range(13)]
    assert 1 < len(chosen) < 13 and loss(chosen) <= min(map(loss, moves)) + 1e-6
