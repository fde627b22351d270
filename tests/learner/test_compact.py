import itertools
import os
import re
import subprocess
import sys
from random import Random

import numpy as np
import polars as pl
import pytest

import treec
from tests.support import planted
from tests.support.running import SPECS
from treec.learner.constants import LONGEST_LIST
from treec.learner.thresholds import settled
from treec.rules.types import Type
from treec.rules.values import Cut, Ranges
from treec.table.columns import Ordered


@pytest.fixture(scope="module")
def noisy():
    return planted.labelled(3000, noise=0.1)


def test_planted_rules_come_back_from_more_rows_than_the_search_sees():
    rules = treec.learn(planted.labelled(100_000, noise=0.05))
    assert rules.conditions <= 1.5 * treec.parse(planted.FIVE_RULES).conditions
    assert planted.agreement(rules) > 0.999


def test_a_rule_that_the_first_sample_all_but_misses_is_found():
    truth = planted.RARE_RULE.format("low") + planted.FIVE_RULES
    table = planted.labelled(300_000, truth)
    rare = table.filter(pl.Series(treec.parse(planted.RARE_RULE.format("true")).predict(table), dtype=pl.Boolean))
    assert np.mean(np.array(treec.learn(table).predict(rare)) == "low") > 0.9


def test_noise_in_the_common_classes_does_not_hide_a_rare_one():
    truth = planted.RARE_RULE.format("rare") + planted.FIVE_RULES
    table = planted.labelled(600_000, truth, noise=0.05)
    rules = treec.learn(table)
    assert np.mean(np.array(rules.predict(table.filter(pl.col("y") == "rare"))) == "rare") > 0.9
    assert re.search(r"rare +0\.02%", rules.summary())


def test_the_telling_columns_are_found_among_many():
    shape = {"numbers": 200, "texts": 50}
    rules = treec.learn(planted.labelled(8000, noise=0.02, **shape))
    assert planted.agreement(rules, rows=10_000, **shape) > 0.99


@pytest.mark.parametrize("rows", [400, 45_000])
def test_the_order_of_rows_and_columns_does_not_matter(rows):
    table = planted.labelled(rows, noise=0.2, numbers=8, texts=4)
    shuffled = table.sample(fraction=1, shuffle=True, seed=1).select(reversed(table.columns))
    assert str(treec.learn(shuffled, "y")) == str(treec.learn(table, "y"))


def test_the_number_of_threads_does_not_matter(noisy):
    noisy.write_csv("a.csv")
    outputs = set()
    for threads in "14":
        settings = dict.fromkeys(["POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS", "PYTHONHASHSEED"], threads)
        command = [sys.executable, "-m", "treec", "build", "a.csv"]
        outputs.add(subprocess.run(command, env=os.environ | settings, capture_output=True, check=True).stdout)
    assert len(outputs) == 1


def test_noise_alone_gives_next_to_no_rules():
    table = planted.inputs(2000).with_columns(y=np.random.default_rng(0).random(2000) < 0.3)
    assert treec.learn(table).conditions <= 3


def test_of_two_columns_that_say_the_same_the_one_with_fewer_chances_to_fit_noise_is_used():
    random = np.random.default_rng(0)
    amount = random.integers(0, 60, 2000)
    is_small = amount < 30
    y = is_small ^ (random.random(2000) < 0.2)
    amount[np.argmax(is_small & ~y)] = 45  # one row in its favour is no evidence
    table = pl.DataFrame({"amount": amount, "size": np.where(is_small, "small", "large"), "y": y})
    assert list(treec.learn(table).ast.used_columns) == ["size"]


def random_table(random, rows):
    pools = {
        "n": [None, *range(8)],
        "t": [None, *"abcde"],
        "b": [None, True, False],
        "d": [None, "2024-01-01", "2024-06-30", "2025-01-01"],
    }
    cases = {tuple(map(random.choice, pools.values())) for _ in range(rows)}
    return [dict(zip(pools, case, strict=True)) | {"y": random.choice("xxyz")} for case in sorted(cases, key=repr)]


def test_exact_reproduces_every_row_and_nothing_learned_has_a_finding():
    for seed in range(25):
        random = Random(seed)
        rows = random_table(random, random.choice([3, 20, 80]))
        exact = treec.learn(rows, exact=True)
        assert exact.predict(rows) == [row["y"] for row in rows]
        assert exact.conditions <= treec.learn(rows, method="id3").conditions
        assert not treec.check(exact).findings and not treec.check(treec.learn(rows)).findings


def test_exact_on_more_rows_than_the_search_sees():
    table = planted.labelled(70_000, planted.RARE_RULE.format("low") + planted.FIVE_RULES)
    rules = treec.learn(table, exact=True)
    assert rules.training.fit.wrong == 0 and rules.conditions <= 21


def test_exact_on_more_noisy_rows_than_the_search_sees(monkeypatch):
    monkeypatch.setattr("treec.learner.constants.EXACT_ROWS", 100)
    assert treec.learn(planted.labelled(400, noise=0.2, numbers=8, texts=4), exact=True).training.fit.wrong == 0


def test_exact_names_the_lines_that_contradict(cli, write):
    write("a.csv", "x,y\n1,a\n2,b\n3,a\n2,c\n")
    assert "line 3 gives b but line 5 gives c" in cli("build a.csv --exact", status=2).err
    assert "exact" not in cli("build a.csv").err


def test_small_tables_and_full_grids_are_specifications():
    weather = treec.learn(SPECS / "play-soccer.csv")
    assert (weather.conditions, weather.training.fit.wrong) == (4, 0) and "under 30 rows" in weather.summary()
    grid = [
        {"a": a, "b": b, "c": c, "y": a > 2 and (a, b, c) != (4, "q", 1)}
        for a, b, c in itertools.product(range(6), "pqrs", range(4))
    ]
    rules = treec.learn(grid)
    assert rules.training.fit.wrong == 0 and "full grid" in rules.summary()
    assert "fitted exactly" not in treec.learn(grid[1:]).summary()


def test_missing_values_that_carry_meaning():
    random = Random(0)
    rows = [{"x": None if random.random() < 0.2 else random.randrange(100), "z": random.random()} for _ in range(500)]
    rules = treec.learn([row | {"y": row["x"] is None or row["x"] >= 70} for row in rows])
    assert rules.conditions == 1 and rules.predict([{"x": None}, {"x": 70}, {"x": 69}]) == [True, True, False]


def test_keep(cli, write):
    kept = """input age: integer from 0
        # By law.
        rule minors: if age < 21 then decline  # raised
        otherwise approve
        assert if age < 21 then decline"""
    cli(f"build {SPECS}/loans.csv --keep {write('old.rules', kept)} -o new.rules")
    old, new = treec.load("old.rules").ast, treec.load("new.rules").ast
    assert (new.rules[0], new.inputs[0], new.assertions) == (old.rules[0], old.inputs[0], old.assertions)
    assert len(new.rules) > 3 and not treec.check("new.rules").findings
    assert treec.check("new.rules", SPECS / "loans.csv").fit.accuracy > 0.9
    assert "never overwrites" in cli(f"build {SPECS}/loans.csv --keep new.rules -o new.rules --force", status=2).err
    again = treec.learn(SPECS / "loans.csv", keep="new.rules").ast
    assert again.rules[: len(new.rules) - 1] == new.rules[:-1]


def test_keep_when_the_kept_rules_leave_no_row():
    rules = treec.learn([{"x": 1, "y": "a"}, {"x": 2, "y": "a"}], keep=treec.parse("if x > 0 then a"))
    assert len(rules) == 1 and rules.predict([{"x": -1}]) == ["a"]


def test_max_rules(noisy):
    fits = [treec.learn(noisy, max_rules=most) for most in (1, 2, 4)]
    assert list(map(len, fits)) == [1, 2, 4]
    assert fits[0].training.fit.wrong > fits[1].training.fit.wrong > fits[2].training.fit.wrong


@pytest.fixture(scope="module")
def fraud():
    random = np.random.default_rng(0)
    region = random.choice(list("abcde"), 20_000)
    is_fraud = random.random(20_000) < np.where(region == "c", 0.043, 0.0143)
    return pl.DataFrame({"region": region, "amount": random.random(20_000), "y": np.where(is_fraud, "fraud", "ok")})


def test_a_rare_class_is_reported_and_can_be_weighted_up(fraud):
    summary = treec.learn(fraud).summary()
    assert "recall is 0 for fraud" in summary and "--balance" in summary
    weighted = fraud.with_columns(w=pl.when(pl.col("y") == "fraud").then(49.0).otherwise(1.0))
    for rules in (
        treec.learn(fraud, balance=True),
        treec.learn(fraud, cost="fraud:ok=49"),
        treec.learn(weighted, weight="w"),
    ):
        assert rules.predict([{"region": region, "amount": 0.5} for region in "abcde"]) == [
            "ok",
            "ok",
            "fraud",
            "ok",
            "ok",
        ]
        assert rules.training.fit.by_class["fraud"].rows == (fraud["y"] == "fraud").sum()


def test_a_summary_table_is_weighted_by_its_counts():
    counts = [("a", "yes", 900), ("a", "no", 100), ("b", "yes", 10), ("b", "no", 40), ("c", "yes", 30), ("c", "no", 5)]
    rules = treec.learn([{"group": group, "y": y, "n": n} for group, y, n in counts], weight="n")
    assert rules.predict([{"group": group} for group in "abc"]) == ["yes", "no", "yes"]


def test_cross_validation_is_not_flattered_by_an_exact_fit():
    table = planted.inputs(120, numbers=3, texts=0).with_columns(y=np.random.default_rng(0).random(120) < 0.5)
    training = treec.learn(table, exact=True, cv=4).training
    assert training.fit.accuracy == 1 and training.unseen.labelled == 120 and training.unseen.accuracy < 0.65


def test_many_categories_give_short_lists():
    random = np.random.default_rng(0)
    town, x = (5000 * random.random(40_000) ** 3).astype(int), random.random(40_000)
    rules = treec.learn(pl.DataFrame({"town": [f"town {t}" for t in town], "x": x, "y": (town % 7 == 0) | (x > 0.7)}))
    assert max(len(condition.constants) for condition in rules.ast.conditions) <= LONGEST_LIST
    assert len(rules) < 20 and rules.training.fit.accuracy > 0.9


def test_the_order_of_rows_does_not_matter_under_weights():
    for seed in range(15):
        rows = random_table(Random(seed), 45)
        assert str(treec.learn(rows, balance=True)) == str(treec.learn(rows[::-1], balance=True))


def test_keep_brings_the_learners_counts_up_to_date():
    kept = treec.parse("if x > 2 then b  # 9 rows, 50% right\nif x > 1 then a  # mine")
    rules = str(treec.learn([{"x": x, "y": y} for x, y in enumerate("ccaB")], keep=kept))
    assert "# 1 row, 100% right\nif x > 1 then a  # mine" in rules


@pytest.mark.parametrize("seed", range(12))
def test_a_threshold_settles_among_its_nearest_rows_as_it_does_among_all(seed, monkeypatch):
    """Cuts that start near the best and far from it, in the tail, among ties, and where the gains are all noise."""
    random = np.random.default_rng(seed)
    values = random.lognormal(3, 1, 20_000).round(seed % 3)
    best, start = np.quantile(values, random.choice([0.02, 0.3, 0.7]) + np.array([0, random.choice([0.002, 0.2])]))
    gains = np.where(values < best, 1.0, -1.0) * np.where(random.random(len(values)) < seed // 4 / 4, -1, 1)
    arguments = Ranges((Cut(float(start), False),), from_below=True), Ordered("x", Type.NUMBER, values), gains
    among_all = settled(*arguments, np.ones(len(values)), 2)
    monkeypatch.setattr("treec.learner.constants.NEAR_ROWS", 1000)
    assert settled(*arguments, np.ones(len(values)), 2) == among_all
