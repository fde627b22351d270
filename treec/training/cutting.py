"""Finish a score: put its statistics beside it, and add the outputs that cut it."""

import math
from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from string import ascii_uppercase

from treec.errors import TreecError
from treec.evaluate.score_fit import Part, ScoreFit
from treec.learner.score.bands import band_cuts, flag_cut
from treec.notices import Notice
from treec.options import LearningOptions
from treec.rules.ast import RuleSet
from treec.rules.conditions import Compare, Op, size_of
from treec.rules.definitions import as_definition, with_answer, with_each_rule
from treec.rules.spelling import cell_text
from treec.rules.statements import DecisionList, Definition, Output, Rule, Scorecard
from treec.rules.statistics import observed_statistics, percent, whole_rows
from treec.table.columns import as_number
from treec.training.methods import kept_score
from treec.training.result import Band, Scoring
from treec.training.scoring import unused
from treec.training.task import Task

# Standard errors. The share that a cut flags varies so much from one set of rows to the next.
_CHANCE = 3 * math.sqrt(2)


def finished(
    rules: RuleSet, fit: ScoreFit, unseen: ScoreFit | None, task: Task, rows: int
) -> tuple[RuleSet, Scoring, list[Notice]]:
    """With each rule's statistics, and then the outputs: those that followed a kept score, the bands and the flag."""
    *earlier, score = rules.definitions
    assert isinstance(score.expression, Scorecard)
    noted = tuple(_noted(rule, part, fit) for rule, part in zip(score.rules, fit.by_rule, strict=True))
    score = replace(score, expression=replace(score.expression, rules=noted))
    cuts, notices = _cuts(fit, task.options, rules.columns)
    later = {each.name: each for each in _after_score(task.kept)}
    fresh = {name: _output(name, bands, score.name, fit) for name, bands in cuts.items()}
    if task.is_refit:
        for name in (name for name in cuts if name in later):
            fresh[name], told = _recut(later[name], fresh[name], score.name, fit, task, rows)
            notices += told
        cuts = {name: bands for name, each in (later | fresh).items() if (bands := _bands_in(each, score.name))}
        fresh |= {name: _with_statistics((later | fresh)[name], bands, fit) for name, bands in cuts.items()}
    later |= fresh
    claims = (claim for claim in task.kept.monotone if claim.target in later)
    rules = replace(with_answer(rules, (*earlier, score, *later.values())), monotone=(*rules.monotone, *claims))
    size = sum(size_of(rule.test) for rule in noted if rule.test)
    return rules, Scoring(score.name, task.events, fit, unseen, cuts, size, task.has_own_scale), notices


def _cuts(fit: ScoreFit, options: LearningOptions, taken: Container[str]) -> tuple[dict[str, list[Band]], list[Notice]]:
    outputs, notices = {}, []
    if options.bands:
        outputs[unused("band", taken)] = bands = _bands(ascii_uppercase, band_cuts(fit, options.bands))
        if len(bands) < options.bands:
            message = f"the score has too few values for {options.bands} bands, so there are {len(bands)}"
            notices.append(Notice("fewer-bands", message))
    if options.flag:
        cut = flag_cut(fit, options.flag)
        outputs[unused("decision", taken)] = _bands(("pass", "flag"), [] if cut is None else [cut])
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


def _bands_in(output: Definition, score: str) -> list[Band]:
    """From the lowest up, if the output is written as `_output` writes one; and else none."""
    if not isinstance(output.expression, DecisionList) or output.rules[-1].test:
        return []
    *tests, _ = (rule.test for rule in output.rules)
    cuts = [as_number(t.value) for t in tests if isinstance(t, Compare) and (t.column, t.op) == (score, Op.GE)][::-1]
    if len(cuts) < len(tests) or cuts != sorted(cuts):
        return []
    return _bands([cell_text(rule.outcome) for rule in reversed(output.rules)], cuts)


def _with_statistics(output: Definition, bands: list[Band], fit: ScoreFit) -> Definition:
    parts = (fit.part(band.low, band.high) for band in reversed(bands))
    return _with_rules(output, (_noted(rule, part, fit) for rule, part in zip(output.rules, parts, strict=True)))


def _with_rules(output: Definition, rules: Iterable[Rule]) -> Definition:
    assert isinstance(output.expression, DecisionList)
    return replace(output, expression=replace(output.expression, rules=tuple(rules)))


def _recut(
    old: Definition, fresh: Definition, score: str, fit: ScoreFit, task: Task, rows: int
) -> tuple[Definition, list[Notice]]:
    """An old output keeps its cuts, unless another number of bands is wanted, or it clearly flags another share."""
    bands, share = _bands_in(old, score), task.options.flag
    is_flag = fresh.rules[-1].outcome == "pass"
    if not bands:
        flag = "--flag" if is_flag else "--bands"
        raise TreecError(
            f"`{old.name}` is more than cuts of the score, so {flag} cannot set it", hint=f"leave out {flag}"
        )
    if len(bands) != len(fresh.rules) and len(bands) != (2 if is_flag else task.options.bands):
        return fresh, [Notice("recut", f"`{old.name}` was cut afresh, into {len(fresh.rules)} parts")]
    if not (is_flag and share and len(bands) == len(fresh.rules) == 2):
        return old, []
    margin, cut = _CHANCE * math.sqrt(share * (1 - share) / rows), bands[-1].low
    flagged, safe = fit.part(cut, math.inf).rows, flag_cut(fit, share - margin)
    if flagged <= (share + margin) * fit.rows and (safe is None or fit.part(safe, math.inf).rows <= flagged):
        return old, []
    return _with_rules(old, (replace(old.rules[0], test=fresh.rules[0].test), old.rules[1])), []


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
