"""Refits: how few answers they move when nothing has changed, and whether they find what has."""

from dataclasses import replace
from functools import partial
from itertools import islice, zip_longest
from statistics import fmean

import numpy as np
import polars as pl
from sklearn.metrics import accuracy_score

import treec
from tests.bench.learner import tables_in
from tests.bench.scores import KINDS
from tests.bench.timing import heading, row
from tests.support import planted
from treec.learner.refit.draft import substituted
from treec.rules.conditions import Compare, conditions_of
from treec.rules.definitions import with_each_rule


def halves(folder, seed=1):
    """A fifth of each table is unseen. Rules are learned from one half of the rest, and then from the other."""
    heading("table", "changes", "moved: refit", "fresh", "bands moved: refit", "fresh", "unseen: old", "refit", "fresh")
    results = []
    for path in tables_in(folder):
        results.append(_on_halves(path, seed))
        _halves_row(path.stem, results[-1])
    _halves_row("mean", list(map(fmean, zip(*results, strict=True))))


def _on_halves(path, seed):
    table, part = (
        pl.read_csv(path, infer_schema=False).sample(fraction=1, shuffle=True, seed=seed),
        pl.int_range(pl.len()) % 5,
    )
    first, second, unseen = (table.filter(part.is_in(parts)) for parts in ([0, 1], [2, 3], [4]))
    options, judge = _kind_of(path)
    options |= {"bands": 5} if judge else {}
    old, fresh = (treec.learn(half, **options) for half in (first, second))
    refitted = treec.learn(second, refit=old, **options)
    # The score or the class comes first, and the bands last.
    before, *after = (
        pl.DataFrame(rules.evaluate(unseen), infer_schema_length=None) for rules in (old, refitted, fresh)
    )
    moved = [(answers[:, at] != before[:, at]).mean() for at in (0, -1) for answers in after]
    fits = [
        judge(unseen[:, -1], answers[:, 0]) if judge else accuracy_score(unseen[:, -1], answers[:, 0].cast(pl.String))
        for answers in (before, *after)
    ]
    return len(refitted.training.refit.revisions), *moved, *fits


def _kind_of(path):
    """How a table is learned; and for a score, how it is judged."""
    kind = KINDS.get(path.stem.partition("_")[0])
    return ({**kind[0], "method": "score"}, kind[2]) if kind else ({}, None)


def _halves_row(name, figures):
    row(name, f"{figures[0]:.1f}", *(f"{each:.1%}" for each in figures[1:5]), *(f"{each:.4f}" for each in figures[5:]))


def shifts(folder, seed=1, tries=3):
    """Each table's rules, refitted to the same rows; and to rows that they label after one threshold has moved."""
    heading("table", "changes on the same rows", "shifts", "that threshold alone", "no change", "other changes")
    random, results = np.random.default_rng(seed), []
    for path in tables_in(folder):
        table, (options, _) = pl.read_csv(path, infer_schema=False), _kind_of(path)
        old, verdicts = treec.learn(table, **options), []
        for at, condition, shifted in islice(_shifted(old, table, options, random), tries):
            refit = treec.learn(_relabelled(table, shifted, options, random), refit=old, **options).training.refit
            verdicts.append(_verdict(refit.revisions, old.ast.all_rules[at], condition))
        same = len(treec.learn(table, refit=old, **options).training.refit.revisions)
        results.append((same, len(verdicts), *map(verdicts.count, ("alone", "none", "other"))))
        row(path.stem, *results[-1])
    row("all", *map(sum, zip(*results, strict=True)))


def _shifted(rules, table, options, random):
    """The rules with one threshold moved by 15% of the rows, where the rows can show that plainly."""
    before, listed = np.array(rules.predict(table)), rules.ast.all_rules
    bounds = [
        (at, each)
        for at, rule in enumerate(listed)
        for each in (conditions_of(rule.test) if rule.test else ())
        if isinstance(each, Compare) and each.op.is_order and isinstance(each.value, float)
    ]
    for at, bound in (bounds[index] for index in random.permutation(len(bounds))):
        values = table[bound.column].cast(pl.Float64).drop_nulls()
        share = (values <= bound.value).mean()
        moved = replace(bound, value=values.quantile(share + (0.15 if share < 0.5 else -0.15)))
        new = replace(listed[at], test=substituted(listed[at].test, {bound: moved}))
        shifted = treec.Rules(with_each_rule(rules.ast, partial(_swapped, listed[at], new)))
        is_threshold = values.min() < moved.value < values.max()  # or the condition might as well be dropped
        if is_threshold and _is_plain(before, np.array(shifted.predict(table)), options):
            yield at, bound, shifted


def _is_plain(before, after, options):
    """Whether 30 answers change; for a score, whether it is expected to gain 50 in chi-square."""
    if "event" in options:
        was, now = _rates(before), _rates(after)
        return 2 * (now * np.log(now / was) + (1 - now) * np.log((1 - now) / (1 - was))).sum() >= 50
    return np.square((after - before) / (after.std() / 5)).sum() >= 50 if options else (after != before).sum() >= 30


def _rates(scores):
    return 1 / (1 + 2 ** (-scores / 20))


def _swapped(old, new, rule):
    return new if rule is old else rule


def _relabelled(table, rules, options, random):
    """A list's answers, with 5% drawn at random; events at a score's odds; or a number, with noise."""
    answers = np.array(rules.predict(table))
    if "event" in options:
        labels = np.where(random.random(len(table)) < _rates(answers), "yes", "no")
    elif options:
        labels = answers + random.normal(0, answers.std() / 5, len(table))
    else:
        labels = np.where(random.random(len(table)) < 0.05, random.permutation(answers), answers)
    return table.with_columns(pl.Series(table.columns[-1], labels))


def _verdict(revisions, rule, bound):
    if not revisions:
        return "none"
    (_, _, old, new, _), *others = revisions
    if others or not (old and new) or (old.test, old.result) != (rule.test, new.result):
        return "other"
    pairs = [(was, now) for was, now in zip_longest(conditions_of(old.test), conditions_of(new.test)) if was != now]
    (was, now), *others = pairs
    return "alone" if not others and was == bound and now and now == replace(was, value=now.constants[0]) else "other"


# What is replaced in the planted rules, and by what.
LIST_CHANGES = {
    "none": ("", ""),
    "threshold": ("x0 < 21700", "x0 < 27000"),
    "late threshold": ("x7 > 41.9", "x7 > 55"),
    "value": ("(v1, v4)", "(v1, v4, v6)"),
    "class": ("41.9 then high", "41.9 then low"),
    "rule dropped": ("if c3 in (v1, v4) and x4 > 56.2 then high\n", ""),
    "rule added": ("otherwise", "if x6 < 20000 and x8 > 60 then low\notherwise"),
    "condition dropped": (" and c1 is not v2", ""),
    "condition added": ("x2 < 44.6", "x2 < 44.6 and x9 > 40000"),
}
SCORE_CHANGES = {
    "none": ("", ""),
    "threshold": ("x0 < 30000", "x0 < 45000"),
    "points": ("add 40", "add 80"),
    "base": ("from -120", "from -100"),
    "rule dropped": ("if x0 < 30000 then add 30\n", ""),
    "rule added": ("add 35\n", "add 35\nif x7 > 70 then add 35\n"),
}


def planted_changes(seed=1, tables=5):
    """Rules are learned from a planted policy's rows, or are that policy; and are refitted after one change to it."""
    heading("rules", "change", "rows", "written: changes", "found", "learned: changes", "found")
    for kind, changes, rows in (
        ("list", LIST_CHANGES, 3000),
        ("number", SCORE_CHANGES, 3000),
        ("rate", SCORE_CHANGES, 10_000),
    ):
        text, options = (planted.FIVE_RULES, {}) if kind == "list" else (planted.SCORE, KINDS[kind][0])
        text = text.replace("score planted", "score y_score")
        seeds = range(100 * seed, 100 * seed + 4 * tables, 4)
        learned = [treec.learn(_planted(kind, text, rows, each), **options) for each in seeds]
        for name, change in changes.items():
            new, cells = text.replace(*change), []
            for olds in ([treec.parse(text)] * tables, learned):
                refits = [
                    treec.learn(_planted(kind, new, rows, each + 2), refit=old, **options)
                    for each, old in zip(seeds, olds, strict=True)
                ]
                found = sum(_is_found(text, new, old, refit) for old, refit in zip(olds, refits, strict=True))
                cells += " ".join(str(len(refit.training.refit.revisions)) for refit in refits), f"{found} of {tables}"
            row(kind, name, rows, *cells)


def _planted(kind, rules, rows, seed):
    if kind == "list":
        return planted.labelled(rows, rules, noise=0.05, seed=seed)
    return planted.scored(rows, kind == "rate", seed, score=rules)


def _is_found(before, after, old, refit):
    """Whether the refit changes the answers as the change of policy did, to within a third of its effect."""
    rows = planted.inputs(20_000, seed=99)
    was, now, start, end = (np.array(r.predict(rows)) for r in (treec.parse(before), treec.parse(after), old, refit))
    if was.dtype.kind == "U":
        return np.mean((was != now) != (start != end)) <= np.mean(was != now) / 3
    return np.mean(np.square((now - was) - (end - start))) <= np.mean(np.square(now - was)) / 3
