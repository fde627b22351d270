"""Drift is quiet on a fresh sample, and names the column that was changed."""

import json
from math import log

import numpy as np
import polars as pl
import pytest

import treec

RULES = treec.parse("""
if income < 12000 or gains > 5000 then decline
if code in (c1, c2) or applied < 2024-01-03 or note is missing and flag is true then refer
otherwise approve
""")


def sample(rows, seed):
    random = np.random.default_rng(seed)
    columns = {
        "income": random.lognormal(10.5, 0.6, rows).round(),
        "gains": random.lognormal(8, 1, rows).round() * (random.random(rows) < 0.03),
        "code": [f"c{number}" for number in random.integers(0, 3000, rows)],
        "applied": np.datetime64("2024-01-01") + random.integers(0, 365, rows),
        "note": np.where(random.random(rows) < 0.97, np.nan, 1),
        "flag": random.random(rows) < 0.5,
    }
    return pl.DataFrame(columns)


@pytest.mark.parametrize(("before", "now"), [(8, 8), (30, 30), (15, 3000), (3000, 1), (3000, 15), (3000, 3000)])
def test_a_fresh_sample_is_quiet(before, now):
    for seed in range(3):
        checked = treec.check(RULES, sample(now, seed), select="drift", baseline=sample(before, seed + 100))
        assert not checked.drift.has_drifted and not checked.findings


@pytest.mark.parametrize(
    ("change", "rows"),
    [
        (pl.col("income") * 1000, 25),
        (pl.col("income") / 12, 25),
        (pl.col("income") * 1.5, 2000),
        (pl.col("income") * None, 25),
        (pl.col("gains") * 1000, 2000),
        (pl.col("gains") / 1000, 2000),
        (pl.col("note") * None, 2000),
        (pl.col("code").str.to_uppercase(), 2000),
        (pl.col("flag") | True, 100),
        (pl.lit(None).alias("applied"), 25),
    ],
    ids=str,
)
def test_the_changed_column_is_named(change, rows):
    name = change.meta.output_name()
    checked = treec.check(RULES, sample(rows, 1).with_columns(change), select="drift", baseline=sample(3000, 2))
    assert [each.name for each in checked.drift.columns if each.has_drifted] == [name] == [checked.drift.column]
    (finding,) = checked.findings
    assert f"`{name}` moved most" in finding.message and finding.severity == "warning"


def test_later_dates_are_no_drift():
    later = sample(1000, 1).with_columns(pl.col("applied").dt.offset_by("1y"))
    rules = treec.parse("if applied < 2020-01-01 then a otherwise b")
    assert not treec.check(rules, later, baseline=sample(1000, 2)).drift.has_drifted


def test_drift_in_the_rules_that_no_column_shows(cli, write):
    write("p.rules", "if a > 0 and b > 0 then x otherwise y")
    write("then.csv", "a,b\n" + "0,0\n1,1\n" * 90 + "0,1\n1,0\n" * 10)
    write("now.csv", "a,b\n" + "0,0\n1,1\n" * 10 + "0,1\n1,0\n" * 90)
    drift = json.loads(cli("check p.rules --data now.csv --baseline then.csv --json --strict", 1).out)["drift"]
    assert drift["psi"] == pytest.approx(sum((q - p) * log(q / p) for p, q in ((0.45, 0.05), (0.55, 0.95))))
    assert drift["drifted"] and drift["column"] is None


@pytest.mark.parametrize("rows", [10, 400])
def test_a_tree_does_not_drift_from_the_rows_that_it_was_grown_on(rows):
    random = np.random.default_rng(0)
    frame = pl.DataFrame({name: [f"v{value}" for value in random.integers(0, 4, 800)] for name in "abcdey"})
    tree = treec.learn(frame[:400], method="id3")
    assert not treec.check(tree, frame[400 : 400 + rows], select="drift", baseline=frame[:400]).drift.has_drifted


def test_a_text_that_a_small_baseline_has_once_is_no_drift():
    before, now = ([{"s": text} for text in texts] for texts in ("a" * 10 + "b" * 8 + "cd", "aaabbbcd" * 100))
    assert not treec.check(treec.parse("if s is a then x otherwise y"), now, baseline=before).drift.has_drifted
