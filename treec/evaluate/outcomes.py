"""Rules judged by how their rows turned out, whatever the rules' own answers are called."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from treec.evaluate.dataset import Dataset, each_rule_of
from treec.evaluate.score_fit import auc_by_rank, has_learned_scale
from treec.evaluate.tally import (
    AnswerRange,
    Stratum,
    Tally,
    order_of,
    parted,
    shown_answers,
    strata_by_answer,
    strata_by_rule,
    tally,
)
from treec.evaluate.target import TargetColumn
from treec.rules.ast import RuleSet
from treec.rules.definitions import answer_name, answering, needs
from treec.rules.statements import Scorecard, labels_of, names_in
from treec.rules.types import Outcome, Type, Value

# Deciles, as is the custom.
_BANDS = 10


class Segment(NamedTuple):
    """The rows of a rule or of an answer."""

    # A rule's. An answer has none, and nor has the gap.
    label: str | None
    answer: Outcome | AnswerRange
    tally: Tally
    # The share of all events that is in this segment and those before it.
    capture: float | None = None


class Outcomes(NamedTuple):
    target: str
    event: tuple[Value, ...]
    overall: Tally
    # Each rule of a list, and last its gap. Each rule of a score, with its points for an answer.
    by_rule: list[Segment]
    # With an event, the riskiest are first.
    by_answer: list[Segment]
    auc: float | None
    # Of numbers that estimate an amount.
    r_squared: float | None
    rmse: float | None
    # Each earlier score and output, and a score that is the answer.
    definitions: dict[str, Outcomes]
    # Of the definition or the answer that is judged.
    name: str | None = None
    # `lower values` or `earlier outcomes`, if the AUC and the capture take those for the riskier.
    riskier: str | None = None
    # The score that the answer rests on.
    score: str | None = None

    @property
    def ranked(self) -> list[Outcomes]:
        """The score, which tells more than its cuts do, and then the answer."""
        return [self.definitions[self.score], self] if self.score else [self]


def outcomes_of(rules: RuleSet, dataset: Dataset, target: TargetColumn) -> Outcomes:
    definitions = {
        definition.name: _of_answer(answering(rules, definition.name), dataset, target._replace(is_answer=False))
        for definition in rules.definitions
        if definition.rules
    }
    if rules.passed_on and rules.passed_on.rules:
        return definitions[rules.passed_on.name]._replace(by_rule=[], definitions=definitions)
    return _of_answer(rules, dataset, target)._replace(definitions=definitions, score=score_behind(rules))


def score_behind(rules: RuleSet) -> str | None:
    """The last score that a list's answer rests on."""
    used = () if rules.passed_on else needs(rules, names_in(rules.rules))
    scores = (d for d in reversed(rules.definitions) if isinstance(d.expression, Scorecard) and d.rules)
    return next((score.name for score in scores if score.name in used), None)


def riskier_of(rules: RuleSet, strata: Iterable[Stratum], target: TargetColumn | None) -> str | None:
    """The answers that have more events, if they are the lower or the earlier. A learned order is never turned."""
    auc = auc_of(rules, strata, target)
    if target is None or target.is_answer or auc is None or auc >= 0.5:
        return None
    learned = [each for each in rules.definitions if has_learned_scale(each, target.column.name)]
    if rules.passed_on:
        return None if rules.passed_on.name in (each.name for each in learned) else "lower values"
    if learned and any(rule.statistics for rule in rules.rules):
        return None
    return "earlier outcomes" if rules.output and rules.output.outcomes else "lower values"


def auc_of(
    rules: RuleSet, strata: Iterable[Stratum], target: TargetColumn | None, is_turned: bool = False
) -> float | None:
    """The chance that an event has a later or higher answer than another row, or the reverse; a tie counts half.

    Answers that are guesses at the class have no order but this: to guess an event is higher.
    """
    if target is None or not target.event or not (target.is_answer or rules.passed_on or order_of(rules)):
        return None
    ranks = {
        answer: answer in target.event if target.is_answer else at
        for at, answer in enumerate(order_of(rules) or rules.outcomes)
    }
    counts: dict[Any, list[int]] = defaultdict(lambda: [0, 0])
    for stratum in strata:
        if stratum.answer is not None and stratum.actual is not None:
            counts[ranks.get(stratum.answer, stratum.answer)][stratum.actual in target.event] += stratum.sums.rows
    others, events = np.array([counts[rank] for rank in sorted(counts, reverse=is_turned)], float).reshape(-1, 2).T
    return auc_by_rank(events, others) if others.any() and events.any() else None


def _of_answer(rules: RuleSet, dataset: Dataset, target: TargetColumn) -> Outcomes:
    strata = strata_by_answer(rules, dataset, target)
    riskier = riskier_of(rules, strata, target)
    shown, auc = shown_answers(rules, strata, _BANDS), auc_of(rules, strata, target, bool(riskier))
    parts = parted(strata, lambda stratum: shown[stratum.answer])
    by_answer = [Segment(None, answer, tally(parts[answer], target)) for answer in dict.fromkeys(shown.values())]
    if target.event:
        by_answer = _riskiest_first(by_answer, auc is not None and not target.is_answer, bool(riskier))
    return Outcomes(
        target.column.name,
        target.event,
        tally(strata, target),
        _by_score_rule(rules, dataset, target) if rules.passed_on else _by_deciding_rule(rules, strata, target),
        _with_capture(by_answer),
        auc,
        *_errors(rules, strata),
        definitions={},
        name=answer_name(rules),
        riskier=riskier,
    )


def _by_deciding_rule(rules: RuleSet, strata: Sequence[Stratum], target: TargetColumn) -> list[Segment]:
    parts, explained = parted(strata, lambda stratum: stratum.keys[0]), enumerate(rules.explanations)
    return _with_capture([Segment(label, answer, tally(parts[at], target)) for at, (answer, label) in explained])


def _by_score_rule(rules: RuleSet, dataset: Dataset, target: TargetColumn) -> list[Segment]:
    if not (own := rules.definitions[-1].rules):
        return []
    found = zip(labels_of(own), own, strata_by_rule(each_rule_of(rules), dataset, target), strict=True)
    return [Segment(label, float(rule.points), tally(strata, target)) for label, rule, strata in found]


def _riskiest_first(segments: list[Segment], has_order: bool, is_turned: bool) -> list[Segment]:
    """Answers that have an order keep it, and start from the riskier end."""
    answered, undecided = ([each for each in segments if (each.answer is None) == side] for side in (False, True))
    if not has_order:
        answered.sort(key=lambda each: -(each.tally.events.value or 0) if each.tally.events else 0)
    elif not is_turned:
        answered.reverse()
    return answered + undecided


def _with_capture(segments: list[Segment]) -> list[Segment]:
    events = [each.tally.events.part if each.tally.events else 0 for each in segments]
    if not (total := sum(events)):
        return segments
    return [each._replace(capture=up_to / total) for each, up_to in zip(segments, accumulate(events), strict=True)]


def _errors(rules: RuleSet, strata: Sequence[Stratum]) -> tuple[float | None, float | None]:
    """R² and the root of the mean squared error, over the rows that have both an amount and an estimate."""
    pairs = [
        (stratum.answer, stratum.sums)
        for stratum in strata
        if isinstance(stratum.answer, int | float) and stratum.sums.known
    ]
    if not pairs or rules.outcome_type.compared_as is not Type.NUMBER:
        return None, None
    known, total, squares = (math.fsum(each) for each in list(zip(*(sums for _, sums in pairs), strict=True))[1:])
    error = max(sum(s.squares - 2 * guess * s.total + guess * guess * s.known for guess, s in pairs), 0)
    if not math.isfinite(error):
        return None, None
    # Less than this is what rounding leaves of an amount that never varies.
    variation, least = squares - total**2 / known, 1e-12 * squares
    return 1 - error / variation if variation > least else None, math.sqrt(error / known)
