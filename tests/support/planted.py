"""Tables that are labelled by known rules."""

import numpy as np
import polars as pl

import treec

FIVE_RULES = """
if x1 > 71.3 and c0 is v0 then high
if x0 < 21700 and x2 < 44.6 then low
if c3 in (v1, v4) and x4 > 56.2 then high
if x5 < 33.8 and x3 > 48300 and c1 is not v2 then low
if c2 is v3 and x7 > 41.9 then high
otherwise middle
"""
# It holds for one row in 5,000.
RARE_RULE = "if x6 < 2800 and x9 > 95000 and c2 is v1 then {}\n"
SCORE = """
score planted from -120
if x0 < 30000 then add 30
if x1 > 60 then add 20
if x1 > 80 then add 25
if c3 in (v1, v4) then add 15
if x2 < 40 and c0 is v0 then add 40
if x4 > 55 and x5 > 45 and c1 is not v2 then add 35
"""


def inputs(rows, seed=0, numbers=12, texts=8):
    random = np.random.default_rng(seed)
    columns = {
        f"x{at}": random.normal(50, 20, rows).round(2) if at % 3 else random.integers(0, 100_000, rows)
        for at in range(numbers)
    }
    for at in range(texts):
        values = pl.Series([f"v{value}" for value in range(3 + 2 * (at % 8))])
        columns[f"c{at}"] = values.gather(random.integers(0, len(values), rows))
    return pl.DataFrame(columns)


def labelled(rows, rules=FIVE_RULES, noise=0.0, seed=0, **shape):
    """With that share of the labels changed to another of the common classes."""
    table, random = inputs(rows, seed, **shape), np.random.default_rng(seed + 1)
    planted = treec.parse(rules)
    labels = pl.Series("y", planted.predict(table))
    common = labels.value_counts().filter(pl.col("count") > rows / 500)["y"].sort()
    flipped = np.flatnonzero((random.random(rows) < noise) & labels.is_in(common.to_list()).to_numpy())
    if len(flipped):
        codes = common.search_sorted(labels.gather(flipped)).to_numpy() + random.integers(1, len(common), len(flipped))
        labels.scatter(flipped, common.gather(codes % len(common)))
    return table.with_columns(labels)


def scored(rows, is_event, seed=0, **shape):
    """With `y` drawn from `SCORE`: `yes` at the odds that it stands for, or else its points with noise."""
    table, random = inputs(rows, seed, **shape), np.random.default_rng(seed + 1)
    points = np.array(treec.parse(SCORE).predict(table), float)
    if is_event:
        return table.with_columns(y=np.where(random.random(rows) < 1 / (1 + 2 ** (-points / 20)), "yes", "no"))
    return table.with_columns(y=(points + random.normal(0, 15, rows)).round(2))


def agreement(rules, planted=FIVE_RULES, rows=200_000, **shape):
    fresh = inputs(rows, seed=99, **shape)
    return (pl.Series(rules.predict(fresh)) == pl.Series(treec.parse(planted).predict(fresh))).mean()
