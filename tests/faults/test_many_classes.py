"""Classes that are ranges of a number are learned, however many and however narrow."""

import numpy as np
import polars as pl
import pytest

import treec


def banded(classes, rows, regions=1, noise=0.0):
    """The table, and its classes before the noise."""
    random = np.random.default_rng(classes)
    x, region = (1000 * random.random(rows)).round(4), random.integers(0, regions, rows)
    bands = np.searchsorted(np.sort(1000 * random.random(classes // regions - 1)), x)
    truth = bands * regions + region
    labels = np.where(random.random(rows) < noise, random.integers(0, classes, rows), truth)
    table = pl.DataFrame({"a": random.random(rows), "x": x, "region": region, "y": [f"k{k}" for k in labels]})
    return table, np.array([f"k{k}" for k in truth])


@pytest.mark.parametrize(("classes", "rows"), [(70, 350), (70, 3000), (300, 3000)])
def test_each_range_of_a_number_gets_one_condition(classes, rows):
    table, truth = banded(classes, rows)
    rules = treec.learn(table)
    assert rules.predict(table) == truth.tolist() and rules.conditions == len(set(truth)) - 1


@pytest.mark.parametrize("shape", [{"noise": 0.05}, {"regions": 2}])
def test_ranges_are_found_under_noise_and_beside_another_column(shape):
    table, truth = banded(100, 6000, **shape)
    assert np.mean(treec.learn(table).predict(table) == truth) > 0.97


def test_a_range_narrower_than_a_quantile_is_found_among_few_classes():
    rows = [{"x": x / 7, "y": "low" if x < 1010 else "edge" if x < 1035 else "high"} for x in range(6000)]
    assert treec.learn(rows).training.fit.wrong == 0
