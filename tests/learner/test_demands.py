import numpy as np
import polars as pl
import pytest

import treec


def sizes(rules):
    return [each.rows for each in rules.training.fit.by_rule[: len(rules)]]


def bands(seed):
    """Three classes of 50 rows, each a range of x."""
    random = np.random.default_rng(seed)
    x = np.sort(random.uniform(0, 100, 150)).round(3)
    return pl.DataFrame({"x": x, "z": random.normal(size=150).round(2), "y": np.repeat(["a", "b", "c"], 50)})


def with_a_rare_corner(seed, rows=2000):
    random = np.random.default_rng(seed)
    score, k = random.integers(300, 850, rows), random.integers(0, 12, rows)
    size = random.choice(["S", "M", "L", "XL"], rows)
    y = np.select([score <= 560, (size == "S") & (k > 7)], ["no", "rare"], "ok")
    y = np.where(random.random(rows) < 0.05, random.choice(["no", "ok"], rows), y)
    return pl.DataFrame({"score": score, "size": size, "k": k, "y": y})


@pytest.mark.parametrize("least", [50, 51, 55, 60])
def test_a_rule_that_is_too_small_is_widened(least):
    rules = treec.learn(bands(least), min_rows=least)
    assert min(sizes(rules)) >= least
    # Each of two rules must take some rows of the middle class, and may overshoot by a bin.
    assert rules.training.fit.wrong <= 2 * (least - 50 + 3)


def test_a_list_of_texts_is_widened():
    counts = {("p", "a"): 45, ("q", "b"): 8, ("r", "b"): 40, ("s", "c"): 45, ("t", "b"): 7}
    rules = treec.learn([{"x": x, "y": y} for (x, y), rows in counts.items() for _ in range(rows)], min_rows=50)
    assert min(sizes(rules)) >= 50 and rules.training.fit.wrong <= 15


@pytest.mark.parametrize("seed", range(3))
def test_a_rare_class_as_otherwise_is_as_right_as_its_own_rule(seed):
    table = with_a_rare_corner(seed)
    rules = treec.learn(table, otherwise="rare")
    assert rules.training.fit.wrong <= treec.learn(table).training.fit.wrong + 3
    assert rules.predict([{"score": 700, "size": "S", "k": 10}]) == ["rare"]


@pytest.mark.parametrize("least", [None, 40])
def test_no_rule_holds_for_every_row_in_place_of_otherwise(least):
    random = np.random.default_rng(0)
    y = np.where(random.random(400) < 0.05, "rare", "ok")
    table = pl.DataFrame({"x": random.normal(size=400).round(2), "c": random.choice(list("pqr"), 400), "y": y})
    assert max(sizes(treec.learn(table, otherwise="rare", min_rows=least))) < len(table)
