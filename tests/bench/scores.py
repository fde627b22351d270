"""The score learner: how well its scores rank and estimate, how true their bands are, and how fast it finds them."""

import csv
from itertools import pairwise
from pathlib import Path
from statistics import fmean, geometric_mean

import numpy as np
import polars as pl
from sklearn.metrics import r2_score, roc_auc_score

import treec
from tests.bench import timing
from tests.bench.timing import heading, peer, row, run, side_by_side
from tests.support import planted

# By the start of a table's name: how it is learned and judged, and its peers.
KINDS = {
    "rate": ({"event": "yes"}, "AUC", lambda actual, scores: roc_auc_score(actual == "yes", scores), "scorecard"),
    "number": ({}, "R²", lambda actual, scores: r2_score(actual.cast(pl.Float64), scores), "tree_cv"),
}


def _folds(path):
    """Five, by row number modulo 5."""
    table, fold = pl.read_csv(path, infer_schema=False), pl.int_range(pl.len()) % 5
    return [(table.filter(fold != k), table.filter(fold == k)) for k in range(5)]


def _tables(folder, kind):
    return sorted(folder.glob(f"{kind}_*.csv"))


def quality(folder):
    with (folder / "peers.csv").open() as file:
        peers = {(line["dataset"], line["peer"]): line for line in csv.DictReader(file)}
    for kind, (options, measure, judge, rival) in KINDS.items():
        heading("table", measure, "conditions", rival, "conditions", "boosting", "findings")
        results = []
        for path in _tables(folder, kind):
            learned = [(treec.learn(seen, **options), unseen) for seen, unseen in _folds(path)]
            ours = fmean(judge(unseen[:, -1], rules.predict(unseen)) for rules, unseen in learned)
            theirs = [float(peers[path.stem, rival][key]) for key in ("score", "conditions")]
            size, findings = (
                fmean(rules.conditions for rules, _ in learned),
                sum(len(treec.check(r)) for r, _ in learned),
            )
            results.append((ours, size, *theirs, float(peers[path.stem, "hgb"]["score"]), findings))
            _quality_row(path.stem, results[-1])
        means = (fmean, geometric_mean, fmean, geometric_mean, fmean, sum)
        _quality_row("mean", [mean(column) for mean, column in zip(means, zip(*results, strict=True), strict=True)])
        print()


def _quality_row(name, figures):
    row(name, *map(format, figures, (".4f", ".1f", ".4f", ".1f", ".4f", "d")))


def bands(folder):
    """Five bands on the held-out rows of all folds; and the cost of making the plainly rising columns monotone."""
    heading("table", "printed, %", "held out, %", "in order", "monotone columns", "their cost in AUC")
    options, _, auc, _ = KINDS["rate"]
    for path in _tables(folder, "rate"):
        counts, costs, directions = np.zeros((3, 5)), [], _plain_directions(pl.read_csv(path, infer_schema_length=None))
        for seen, unseen in _folds(path):
            rules = treec.learn(seen, bands=5, **options)
            answers, score = pl.DataFrame(rules.evaluate(unseen)), rules.training.score
            for at, band in enumerate(score.bands["band"]):
                events = unseen[:, -1].filter(answers["band"] == band.outcome) == "yes"
                counts[:, at] += len(events), len(events) * score.fit.part(band.low, band.high).observed, events.sum()
            held = treec.learn(seen, monotone=directions, **options)
            costs.append(auc(unseen[:, -1], answers[score.name]) - auc(unseen[:, -1], held.predict(unseen)))
        printed, observed = 100 * counts[1:] / counts[0]
        is_in_order = all(lower <= higher for lower, higher in pairwise(observed))
        rates = (" ".join(f"{rate:.1f}" for rate in each) for each in (printed, observed))
        row(path.stem, *rates, "yes" if is_in_order else "no", len(directions), f"{fmean(costs):.4f}")


def _plain_directions(table):
    """The numbers along whose quintiles the rate only rises or only falls, and by a fifth or more."""
    events, directions = (table[:, -1] == "yes").to_numpy(), {}
    for column in (column for column in table[:, :-1] if column.dtype.is_numeric()):
        values, known = column.drop_nulls().to_numpy(), events[column.is_not_null().to_numpy()]
        groups = np.unique(np.searchsorted(np.quantile(values, [0.2, 0.4, 0.6, 0.8]), values), return_inverse=True)[1]
        rates = np.bincount(groups, known) / np.bincount(groups)
        if len(set(np.sign(np.diff(rates)))) == 1 and np.ptp(rates) > known.mean() / 5:
            directions[column.name] = "up" if rates[-1] > rates[0] else "down"
    return directions


def speed(folder):
    heading("table", "treec")
    for kind, (options, *_) in KINDS.items():
        for path in _tables(folder, kind):
            row(path.stem, *side_by_side(_build(path, options), repeats=3))
    print()
    heading("table", "treec", "polars and LightGBM", "time ratio", "memory ratio", "conditions", "planted")
    for kind, (options, *_) in KINDS.items():
        planted.scored(1_000_000, is_event=bool(options)).write_csv("table.csv")
        ours, theirs = side_by_side(_build("table.csv", options), peer("lightgbm_score", "table.csv"), repeats=3)
        run(_build("table.csv", options))
        sizes = (treec.parse(text).conditions for text in (Path("score.rules").read_text(), planted.SCORE))
        row(
            f"1M × 20, a {kind}", ours, theirs, ours.seconds / theirs.seconds, ours.mebibytes / theirs.mebibytes, *sizes
        )


def _build(path, options):
    return timing.treec(
        "build", path, *(f"--{key}={value}" for key, value in options.items()), "-o", "score.rules", "--force"
    )
