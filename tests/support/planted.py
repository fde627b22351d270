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
# For `inputs(skewed=True)`.
SKEWED_RULES = """
if amount1 > 120.5 and text0 is north_0 then high
if amount0 < 9.75 and ratio0 < 0.4462 then low
if text6 in (plan_1, plan_4, plan_9) and ratio3 > 1.2375 then high
if ratio1 < -0.8125 and amount4 > 1500 and text2 is not plan_2 then low
if text7 is branch_0 and ratio4 > 0.419 then high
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


def inputs(rows, seed=0, numbers=12, texts=8, skewed=False):
    random = np.random.default_rng(seed)
    if skewed:
        return _skewed_inputs(rows, random)
    columns = {
        f"x{at}": random.normal(50, 20, rows).round(2) if at % 3 else random.integers(0, 100_000, rows)
        for at in range(numbers)
    }
    for at in range(texts):
        values = pl.Series([f"v{value}" for value in range(3 + 2 * (at % 8))])
        columns[f"c{at}"] = values.gather(random.integers(0, len(values), rows))
    return pl.DataFrame(columns)


def _skewed_inputs(rows, random):
    """Log-normal amounts, decimals of four digits, and texts of 2 to 100 values with Zipf's frequencies."""
    columns = {f"amount{at}": random.lognormal(3 + at, 1.2, rows).round(2) for at in range(6)}
    for at in range(6):
        columns[f"ratio{at}"] = (random.normal(0, 1 + at, rows) if at % 2 else random.random(rows)).round(4)
    for at, count in enumerate((2, 3, 5, 8, 12, 25, 50, 100)):
        stem, shares = ("north", "retail", "plan", "branch")[at % 4], 1 / np.arange(1, count + 1)
        values = pl.Series([f"{stem}_{value}" for value in range(count)])
        columns[f"text{at}"] = values.gather(random.choice(count, rows, p=shares / shares.sum()))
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


def scored(rows, is_event, seed=0, score=SCORE, **shape):
    """With `y` drawn from the score: `yes` at the odds that it stands for, or else its points with noise."""
    table, random = inputs(rows, seed, **shape), np.random.default_rng(seed + 1)
    points = np.array(treec.parse(score).predict(table), float)
    if is_event:
        return table.with_columns(y=np.where(random.random(rows) < 1 / (1 + 2 ** (-points / 20)), "yes", "no"))
    return table.with_columns(y=(points + random.normal(0, 15, rows)).round(2))


def agreement(rules, planted=FIVE_RULES, rows=200_000, **shape):
    fresh = inputs(rows, seed=99, **shape)
    return (pl.Series(rules.predict(fresh)) == pl.Series(treec.parse(planted).predict(fresh))).mean()


def random_rules(seed, rules=6, classes=3, least_share=0.005):
    """A list over the columns of `inputs`. Each rule, and each of its tests, changes that share of the answers."""
    random, table = np.random.default_rng(seed), inputs(20_000, seed=98)
    found = []
    while len(found) < rules:  # from the last rule to the first
        columns = random.choice(table.columns, random.choice([1, 2, 2, 2, 3, 3]), replace=False)
        label = len(found) + 1 if len(found) + 1 < classes else random.integers(classes)
        tests = [_random_test(table[column], random) for column in columns]
        share = np.logical_and.reduce([rows for _, rows in tests]).mean()
        # A rule that only just matters would leave no room for those above it.
        margin = 3 - 2 * len(found) / (rules - 1)
        if share < 2 / rules and _least_effect([(tests, label), *found], 0) >= margin * least_share:
            found.insert(0, (tests, label))
    lines = (f"if {' and '.join(text for text, _ in tests)} then k{label}\n" for tests, label in found)
    return "".join(lines) + "otherwise k0\n"


def _random_test(column, random):
    """A test as text, and the rows that pass it."""
    if column.dtype == pl.String:
        values = sorted(random.choice(column.unique().sort(), random.choice([1, 1, 2]), replace=False))
        rows = column.is_in(values).to_numpy()
        if len(values) > 1:
            return f"{column.name} in ({', '.join(values)})", rows
        is_negated = random.random() < 0.25
        return f"{column.name} is {'not ' * is_negated}{values[0]}", rows ^ is_negated
    cut = float(f"{column.quantile(random.uniform(0.1, 0.9)):.3g}")
    values = column.to_numpy()
    return (
        (f"{column.name} < {cut:g}", values < cut)
        if random.random() < 0.5
        else (f"{column.name} > {cut:g}", values > cut)
    )


def _least_effect(rules, otherwise):
    """The least share of the answers that dropping one rule or one test changes."""
    covers = [np.logical_and.reduce([rows for _, rows in tests]) for tests, _ in rules]
    is_open = np.logical_and.accumulate([np.ones_like(covers[0]), *(~rows for rows in covers)])
    later, effects = np.full(len(covers[0]), otherwise), []
    for at, (tests, label) in reversed(list(enumerate(rules))):
        changes = is_open[at] & (later != label)
        failures = sum(~rows for _, rows in tests)
        effects += [changes & covers[at], *(changes & (failures == 1) & ~rows for _, rows in tests)]
        later[covers[at]] = label
    return min(np.count_nonzero(rows) for rows in effects) / len(later)


def bands(seed, classes=50):
    """A list whose classes are bands of one number, within each value of one text."""
    random = np.random.default_rng(seed)
    number, text = f"x{3 * random.integers(4)}", random.integers(2)
    values = 2 + 2 * text
    cuts = np.cumsum(random.uniform(0.5, 1.5, classes // values + 1))
    cuts = (cuts / cuts[-1] * 980).round() * 100
    lines = (
        f"if c{text} is v{at % values} and {number} < {cuts[at // values]:g} then k{at}\n" for at in range(classes - 1)
    )
    return "".join(lines) + "otherwise rest\n"


def with_random_columns(table, seed):
    """With two numbers and two texts, of 5 and of 50 values, that say nothing. Their names start with `random`."""
    random, rows = np.random.default_rng(seed), len(table)
    columns = {
        "random_real": random.normal(size=rows).round(4),
        "random_whole": random.integers(0, 1000, rows),
        **{f"random_of_{values}": [f"v{at}" for at in random.integers(0, values, rows)] for values in (5, 50)},
    }
    return pl.DataFrame(columns).cast(pl.String).hstack(table)
