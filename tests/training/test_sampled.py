"""Rows that stay in an engine go through the same stages as rows in memory."""

import numpy as np
import polars as pl
import pytest

import treec


@pytest.fixture
def table(monkeypatch):
    monkeypatch.setattr("treec.evaluate.dataset.FETCH_CELLS", 32_000)
    random = np.random.default_rng(0)
    x = random.integers(0, 100, 10_000)
    y = np.where((x >= 60) ^ (random.random(10_000) < 0.05), "high", "low")
    return pl.DataFrame({"x": x, "w": random.integers(1, 5, 10_000), "y": y})


def learned_in_engine(table, **options):
    table.write_csv("t.csv")
    rules = treec.learn(db="duckdb://", table="t.csv", **options)
    assert rules.training.scans
    return rules


def test_weighted_figures_are_those_of_the_whole_table(table):
    fit = learned_in_engine(table, weight="w").training.fit
    assert {label: c.rows for label, c in fit.by_class.items()} == dict(table.group_by("y").agg(pl.sum("w")).rows())


def test_a_counter_in_a_sorted_table_is_left_out(table):
    assert list(learned_in_engine(table.sort("y").with_row_index("Nr", 1)).ast.used_columns) == ["x"]


def test_a_class_given_as_missing_is_no_class(table):
    table = table.with_columns(y=pl.when(pl.col("w") == 1).then(pl.lit("open")).otherwise("y"))
    rules, unlabelled = learned_in_engine(table, missing="y=open"), (table["w"] == 1).sum()
    assert rules.training.fit.labelled == len(table) - unlabelled
    assert f"{unlabelled:,} rows without a target left out" in rules.notices


def test_the_least_rows_of_a_rule_are_those_of_the_whole_table(table):
    for rows in ((table["x"] >= 60).sum() + each for each in (-20, 1, 20)):
        rules = learned_in_engine(table, otherwise="low", min_rows=rows)
        assert all(each.rows >= rows for each in rules.training.fit.by_rule[: len(rules)])
