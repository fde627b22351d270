"""Fit a score to rows in memory, measure it, and add the outputs that cut it."""

import math
from collections.abc import Container, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import pairwise
from string import ascii_uppercase

import numpy as np

from treec.evaluate.evaluator import Evaluator, with_definitions
from treec.evaluate.local import weights_in
from treec.evaluate.score_fit import POINTS_TO_DOUBLE, Part, ScoreFit
from treec.learner.score.bands import band_cuts, flag_cut
from treec.learner.score.learn import Goal, learn_score
from treec.notices import Notice
from treec.options import LearningOptions
from treec.progress import Progress, silent
from treec.rules.ast import RuleSet
from treec.rules.conditions import Compare, Op, size_of
from treec.rules.definitions import as_definition, with_answer, with_each_rule
from treec.rules.expressions import Points
from treec.rules.lower import lower_rules
from treec.rules.spelling import spell
from treec.rules.statements import DecisionList, Definition, Monotone, Output, Rule, Scorecard
from treec.rules.statistics import observed_statistics, percent, whole_rows
from treec.rules.types import Type
from treec.table.columns import Array, Table
from treec.training.annotating import with_declarations
from treec.training.fitting import Fitted, folds_of, open_rows, prepared, written
from treec.training.methods import kept_score
from treec.training.preparing import weighted
from treec.training.result import Band, Scoring
from treec.training.task import Task


def fit_score(table: Table, task: Task, progress: Progress, stands_for: Array | None = None) -> Fitted:
    """A file whose answer is the score: the kept score's rules, if there is one, and then those that are learned."""
    options, kept, score = task.options, task.kept, kept_score(task.kept) or _new_score(task)
    screened, weights = prepared(replace(table, lines=np.arange(len(table))), task, open_rows(table, task), stands_for)
    examples = weighted(screened.examples, weights, balance=False)
    targets, holds = task.targets_in(table)[examples.inputs.lines], np.zeros((0, len(examples)), bool)
    if score.rules:
        holds = np.array(_holding(kept, score, with_definitions(kept, table)))[:, examples.inputs.lines]
    if options.event:
        examples = replace(examples, classes=(False, True), labels=targets.astype(np.intp), costs=1 - np.eye(2))
    least_rows, most_rules = options.min_rows or 0, options.max_rules or math.inf
    kept_points = [rule.points for rule in score.rules]
    goal = Goal(targets, bool(options.event), holds, kept_points, task.directions, least_rows, most_rules)
    base, found = learn_score(examples, goal, progress)

    learned = (Rule(written(formula, screened, task), Points(points)) for formula, points in found)
    earlier = kept.definitions[: kept.definitions.index(score)] if score in kept.definitions else ()
    definitions = (*earlier, *task.lets, with_card(score, Scorecard(base, (*score.rules, *learned))))
    claims = [Monotone(name, direction > 0, score.name) for name, direction in task.directions.items()]
    claims += [claim for claim in kept.monotone if claim.target in (each.name for each in earlier)]
    rules = replace(with_answer(kept, definitions), monotone=tuple(claims))
    return Fitted(with_declarations(rules, table, task), screened, None)


def _holding(rules: RuleSet, score: Definition, table: Table) -> list[Array]:
    """For each of the score's rules, a mask of the rows that it adds to. The table has the definitions."""
    return list(map(Evaluator(table).rows, lower_rules(rules, score.rules)))


def with_card(score: Definition, card: Scorecard) -> Definition:
    return replace(score, type=Type.INTEGER if card.scale == 1 else Type.NUMBER, expression=card)


def _new_score(task: Task) -> Definition:
    events = " or ".join(map(spell, task.events))
    scale = f" Every {POINTS_TO_DOUBLE} points double the odds that {task.target} is {events}; 0 is even odds."
    name = _unused(
        f"{task.target}_{'score' if events else 'estimate'}", (*task.wanted, *(let.name for let in task.lets))
    )
    return Definition(name, Type.NUMBER, expression=Scorecard(Decimal(0), ()), above=(scale,) if events else ())


def _unused(name: str, taken: Container[str]) -> str:
    while name in taken:
        name += "_"
    return name


def score_fit_on(table: Table, rules: RuleSet, task: Task) -> ScoreFit:
    score, table = rules.definitions[-1], with_definitions(rules, table)
    holds = _holding(rules, score, table)
    scores = table.columns[score.name].values
    return ScoreFit.of(bool(task.events), scores, task.targets_in(table), _weights(table, task), holds)


def cross_validate_score(table: Table, task: Task, folds: int, progress: Progress) -> ScoreFit:
    """The fit on unseen rows: each fold has the scores of rules that were learned without it, and all are pooled."""
    parts = []
    for fold, (seen, unseen) in enumerate(folds_of(table, task, folds)):
        progress("cross-validating", fold / folds)
        rules = fit_score(seen, task, silent).rules
        scores = with_definitions(rules, unseen).columns[rules.definitions[-1].name].values
        parts.append((scores, task.targets_in(unseen), _weights(unseen, task)))
    scores, targets, weights = map(np.concatenate, zip(*parts, strict=True))
    return ScoreFit.of(bool(task.events), scores, targets, weights)


def _weights(table: Table, task: Task) -> Array:
    return weights_in(table, task.weight) if task.weight else np.ones(len(table))


def finished(
    rules: RuleSet, fit: ScoreFit, unseen: ScoreFit | None, task: Task
) -> tuple[RuleSet, Scoring, list[Notice]]:
    """With each rule's statistics, and then the outputs: those that followed a kept score, the bands and the flag."""
    *earlier, score = rules.definitions
    assert isinstance(score.expression, Scorecard)
    noted = tuple(_noted(rule, part, fit) for rule, part in zip(score.rules, fit.by_rule, strict=True))
    score = replace(score, expression=replace(score.expression, rules=noted))
    cuts, notices = _cuts(fit, task.options, rules.columns)
    later = {each.name: each for each in _after_score(task.kept)}
    later |= {name: _output(name, bands, score.name, fit) for name, bands in cuts.items()}
    claims = (claim for claim in task.kept.monotone if claim.target in later)
    rules = replace(with_answer(rules, (*earlier, score, *later.values())), monotone=(*rules.monotone, *claims))
    size = sum(size_of(rule.test) for rule in noted if rule.test)
    return rules, Scoring(score.name, task.events, fit, unseen, cuts, size), notices


def _cuts(fit: ScoreFit, options: LearningOptions, taken: Container[str]) -> tuple[dict[str, list[Band]], list[Notice]]:
    outputs, notices = {}, []
    if options.bands:
        outputs[_unused("band", taken)] = bands = _bands(ascii_uppercase, band_cuts(fit, options.bands))
        if len(bands) < options.bands:
            message = f"the score has too few values for {options.bands} bands, so there are {len(bands)}"
            notices.append(Notice("fewer-bands", message))
    if options.flag:
        cut = flag_cut(fit, options.flag)
        outputs[_unused("decision", taken)] = _bands(("pass", "flag"), [] if cut is None else [cut])
        if cut is None:
            top = percent(fit.weights[fit.weights > 0][-1], fit.rows)
            notices.append(Notice("none-flagged", f"no row is flagged, since {top} of them share the highest score"))
    return outputs, notices


def _bands(outcomes: Sequence[str], cuts: list[float]) -> list[Band]:
    spans = pairwise([-math.inf, *cuts, math.inf])
    return [Band(outcome, low, high) for outcome, (low, high) in zip(outcomes, spans, strict=False)]


def _output(name: str, bands: list[Band], score: str, fit: ScoreFit) -> Definition:
    """From the highest band down, so that the rule which decides a high score tests it, and has its reasons."""
    rules = tuple(
        _noted(Rule(Compare(score, Op.GE, low) if low > -math.inf else None, outcome), fit.part(low, high), fit)
        for outcome, low, high in reversed(bands)
    )
    outcomes = tuple(band.outcome for band in bands)
    return as_definition(Output(name, outcomes), DecisionList(rules, outcomes))


def _after_score(kept: RuleSet) -> list[Definition]:
    """The kept definitions that follow the score, without their statistics, which its new rules outdate."""
    if (score := kept_score(kept)) is None:
        return []
    kept = with_each_rule(kept, lambda rule: replace(rule, statistics=None))
    later = list(kept.definitions[[each.name for each in kept.definitions].index(score.name) + 1 :])
    if kept.output:
        answer = DecisionList(kept.rules, kept.output.outcomes, kept.match_any, kept.assertions)
        later.append(as_definition(kept.output, answer))
    return later


def _noted(rule: Rule, part: Part, fit: ScoreFit) -> Rule:
    if rule.beside:  # a kept rule's own comment
        return rule
    return replace(rule, statistics=observed_statistics(whole_rows(part.rows), part.observed or 0, fit.is_event))
