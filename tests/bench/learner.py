"""The default learner: how short and how right its rules are, and how fast it finds them."""

import csv
from itertools import pairwise
from pathlib import Path
from statistics import fmean, geometric_mean

import numpy as np
import polars as pl

import treec
from tests.bench import timing
from tests.bench.growth import loans
from tests.bench.timing import heading, peer, row, run, side_by_side
from tests.support import planted
from tests.support.running import SPECS


def tables_in(folder):
    return [path for path in sorted(folder.glob("*.csv")) if path.name != "peers.csv"]


def quality(folder):
    """Five folds, by row number modulo 5, against the figures for `c50_rules` in peers.csv."""
    with (folder / "peers.csv").open() as file:
        peers = {line["dataset"]: line for line in csv.DictReader(file) if line["peer"] == "c50_rules"}
    heading("data set", "accuracy", "C5.0", "balanced", "C5.0", "conditions", "C5.0", "ratio")
    results = []
    for path in tables_in(folder):
        table = pl.read_csv(path, infer_schema=False)
        fold = pl.int_range(pl.len()) % 5
        scores = [_scores(treec.learn(table.filter(fold != k)), table.filter(fold == k)) for k in range(5)]
        ours = list(map(fmean, zip(*scores, strict=True)))
        theirs = [float(peers[path.stem][key]) for key in ("accuracy", "balanced_accuracy", "conditions")]
        results.append(
            [*(figure for pair in zip(ours, theirs, strict=True) for figure in pair), max(ours[2], 1) / theirs[2]]
        )
        _quality_row(path.stem, results[-1])
    columns = list(zip(*results, strict=True))
    _quality_row("mean", [*map(fmean, columns[:-1]), geometric_mean(columns[-1])])


def _scores(rules, held_out):
    actual = held_out[:, -1]
    right = pl.Series(rules.predict(held_out)).cast(pl.String) == actual
    recalls = [right.filter(actual == label).mean() for label in actual.unique()]
    return right.mean(), fmean(recalls), rules.conditions


def _quality_row(name, figures):
    row(
        name,
        *(f"{figure:.4f}" for figure in figures[:4]),
        *(f"{figure:.1f}" for figure in figures[4:6]),
        f"{figures[6]:.3f}",
    )


def steadiness(folder, seed=1):
    """The lists of five folds, with four random columns added to each table."""
    heading("data set", "accuracy", "conditions", "longest over shortest", "lists that test a random column")
    results = []
    for path in tables_in(folder):
        table = planted.with_random_columns(pl.read_csv(path, infer_schema=False), seed)
        fold = pl.int_range(pl.len()) % 5
        lists = [treec.learn(table.filter(fold != k)) for k in range(5)]
        accuracy = fmean(_scores(rules, table.filter(fold == k))[0] for k, rules in enumerate(lists))
        sizes = [max(rules.conditions, 1) for rules in lists]
        fooled = sum(any(name.startswith("random") for name in rules.ast.used_columns) for rules in lists)
        results.append((accuracy, max(sizes) / min(sizes), fooled))
        row(path.stem, f"{accuracy:.4f}", " ".join(map(str, sizes)), *results[-1][1:])
    accuracies, spreads, fooled = zip(*results, strict=True)
    row("all", f"{fmean(accuracies):.4f}", "", geometric_mean(spreads), sum(fooled))


def planted_lists(seed=1):
    """Random lists on 20,000 to 300,000 rows with 5% noise. One comes back if it agrees on 99.9% of fresh rows."""
    heading("lists", "tried", "came back", "at their own length or less", "least agreement")
    for name, count, rules_of in [
        ("6 rules, 2 to 4 classes", 30, lambda at: planted.random_rules(at, classes=2 + at % 3)),
        ("49 rules, 50 classes", 10, lambda at: planted.random_rules(at, 49, 50, least_share=0.001)),
        ("50 classes that are bands", 10, planted.bands),
    ]:
        results = []
        for at in range(1000 * seed, 1000 * seed + count):
            rules, rows = rules_of(at), int(20_000 * 15 ** np.random.default_rng(at).random())
            learned = treec.learn(planted.labelled(rows, rules, 0.05, at))
            results.append((planted.agreement(learned, rules), learned.conditions <= treec.parse(rules).conditions))
        agreements, are_short = zip(*results, strict=True)
        row(name, count, sum(each >= 0.999 for each in agreements), sum(are_short), f"{min(agreements):.3%}")


def more_rows(seed=1):
    """Which planted rules are found in ever more of one table's rows. The first decides one row in 300 to 3,000."""
    sizes, fresh = (5000, 20_000, 40_000, 50_000, 200_000, 1_000_000), planted.inputs(500_000, seed=99)
    heading("list", *(f"{rows:,} rows" for rows in sizes), "rules lost")
    for at in range(1000 * seed, 1000 * seed + 8):
        rare = f"if x6 < {4000 * 10 ** np.random.default_rng(at).random():.0f} and x9 > 94000 and c2 is v1 then k1\n"
        rules = rare + planted.random_rules(at)
        table, truth = planted.labelled(sizes[-1], rules, 0.05, at), treec.parse(rules)
        numbered = "".join(f"{line.rsplit(' ', 1)[0]} {k}\n" for k, line in enumerate(rules.splitlines()))
        deciding, expected = np.array(treec.parse(numbered).predict(fresh)), np.array(truth.predict(fresh))
        found = []
        for rows in sizes:
            is_right = np.array(treec.learn(table.head(rows)).predict(fresh)) == expected
            found.append({k for k in range(len(truth)) if is_right[deciding == k].mean() > 0.9})
        row(at, *map(len, found), sum(len(fewer - more) for fewer, more in pairwise(found)))


def small_tables(folder):
    heading("table", "treec", "pandas and scikit-learn", "ratio", "findings")
    for path in [SPECS / "play-soccer.csv", *tables_in(folder)]:
        ours, theirs = side_by_side(timing.treec("build", path, "-o", "rules.py"), peer("sklearn_tree", path))
        row(path.stem, ours.seconds, theirs.seconds, ours.seconds / theirs.seconds, len(treec.check(treec.learn(path))))


def exact_fits():
    """An exact fit of pure noise, whose list grows with the rows."""
    heading("rows", "conditions", "seconds")
    for rows in (1500, 6000):
        labels = np.random.default_rng(1).choice(["a", "b"], rows)
        planted.inputs(rows, numbers=6, texts=4).with_columns(y=labels).write_csv("noise.csv")
        [cost] = side_by_side(timing.treec("build", "noise.csv", "--exact"), repeats=3)
        row(f"{rows:,}", treec.parse(Path("stdout.txt").read_text()).conditions, cost.seconds)


def large_tables():
    heading("table", "treec", "polars and LightGBM", "time ratio", "conditions", "planted", "agreement")
    bands = (
        "".join(f"if c0 is v{at % 2} and x0 < {4000 * (at // 2 + 1)} then k{at}\n" for at in range(49))
        + "otherwise rest"
    )
    for name, rows, rules, noise, shape in [
        ("100,000 × 20, 5% noise", 100_000, planted.FIVE_RULES, 0.05, {}),
        ("1M × 20, 5% noise", 1_000_000, planted.FIVE_RULES, 0.05, {}),
        ("1M × 20, skewed, 5% noise", 1_000_000, planted.SKEWED_RULES, 0.05, {"skewed": True}),
        ("10M × 20, 5% noise", 10_000_000, planted.FIVE_RULES, 0.05, {}),
        ("1M × 20, a rule of 200 rows", 1_000_000, planted.RARE_RULE.format("low") + planted.FIVE_RULES, 0, {}),
        ("20,000 × 1,000, 5% noise", 20_000, planted.FIVE_RULES, 0.05, {"numbers": 600, "texts": 400}),
        ("1M × 20, 50 classes, 5% noise", 1_000_000, bands, 0.05, {}),
    ]:
        planted.labelled(rows, rules, noise, **shape).write_csv("table.csv")
        commands = timing.treec("build", "table.csv", "-o", "rules.py"), peer("lightgbm_round", "table.csv")
        ours, theirs = side_by_side(*commands, repeats=7 if rows <= 1_000_000 else 1)
        run(timing.treec("build", "table.csv"))
        learned = treec.parse(Path("stdout.txt").read_text())
        agreement = planted.agreement(learned, rules, min(rows, 1_000_000), **shape)
        row(
            name,
            ours,
            theirs,
            ours.seconds / theirs.seconds,
            learned.conditions,
            treec.parse(rules).conditions,
            f"{agreement:.3%}",
        )
    loans(1_000_000, 18, 30, np.random.default_rng(0)).drop("day", "cost").write_csv("table.csv")
    ours, theirs = side_by_side(*commands)
    row(
        "1M × 20, no short list",
        ours,
        theirs,
        ours.seconds / theirs.seconds,
        treec.learn("table.csv").conditions,
        "",
        "",
    )
