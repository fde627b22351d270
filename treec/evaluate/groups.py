"""The answers and the outcomes of each group of rows, such as each month or each region."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from treec.errors import TreecError
from treec.evaluate.dataset import Computed, Dataset, Key, TooManyGroups
from treec.evaluate.outcomes import auc_of, riskier_of, score_behind
from treec.evaluate.tally import (
    AnswerRange,
    Rate,
    Stratum,
    Tally,
    parted,
    rows_by,
    shown_answers,
    strata_by_answer,
    tally,
)
from treec.evaluate.target import TargetColumn
from treec.rules.ast import RuleSet
from treec.rules.definitions import answer_name, answering
from treec.rules.spelling import fold
from treec.rules.statements import Definition
from treec.rules.types import Outcome, Type

MOST_GROUPS = 5000
# Each is a column of a table.
_BANDS = 5


class GroupFit(NamedTuple):
    # A value, or a month as 2024-01.
    group: Outcome
    tally: Tally
    shares: dict[Outcome | AnswerRange, Rate]
    # Each share over that of the largest group, unless that is 0.
    ratios: dict[Outcome | AnswerRange, float | None]
    # Of an answer that is a computed number.
    mean_answer: float | None
    auc: float | None


class Groups(NamedTuple):
    column: str
    is_by_month: bool
    target: TargetColumn | None
    overall: Tally
    answers: list[Outcome | AnswerRange]
    # In order, with the group of missing values last.
    groups: list[GroupFit]
    # The score or the answer that each AUC is of, and its riskier end as `Outcomes` has it.
    auc_of: str | None = None
    riskier: str | None = None

    @property
    def largest(self) -> GroupFit:
        return max(self.groups, key=lambda each: each.tally.rows)


def groups_of(rules: RuleSet, dataset: Dataset, target: TargetColumn | None, name: str) -> Groups:
    """In one scan, and one more for the AUC of a score behind the answer, however many groups there are."""
    key = _key(rules, dataset, name)
    score = score_behind(rules) if target and target.event else None
    ranked, ranked_by = (
        (answering(rules, score), target._replace(is_answer=False)) if score and target else (rules, target)
    )
    try:
        strata = strata_by_answer(rules, dataset, target, key)
        ranked_strata = strata_by_answer(ranked, dataset, ranked_by, key) if score else strata
    except TooManyGroups:
        raise _too_many(name) from None
    parts, ranked_parts = (
        parted(each, lambda stratum: key.answers[stratum.keys[1]] if isinstance(key, RuleSet) else stratum.keys[1])
        for each in (strata, ranked_strata)
    )
    riskier = riskier_of(ranked, ranked_strata, ranked_by)
    if len(parts) > MOST_GROUPS:
        raise _too_many(name)
    if not parts:
        raise dataset.sheet.error("there are no rows to group")
    shown = shown_answers(rules, strata, _BANDS)
    answers = list(dict.fromkeys(shown.values()))

    def fit_of(group: Outcome, own: Sequence[Stratum]) -> GroupFit:
        rows = rows_by(own, lambda stratum: shown[stratum.answer])
        shares = {answer: Rate(rows[answer], rows.total()) for answer in answers}
        mean = _mean_answer(own) if rules.passed_on else None
        auc = auc_of(ranked, ranked_parts[group], ranked_by, bool(riskier))
        return GroupFit(group, tally(own, target), shares, {}, mean, auc)

    fits = [fit_of(group, parts[group]) for group in sorted(parts, key=lambda group: (group is None, group))]
    groups = Groups(name, isinstance(key, Computed) and key.by_month, target, tally(strata, target), answers, fits)
    groups, largest = groups._replace(auc_of=answer_name(ranked), riskier=riskier), groups.largest
    return groups._replace(groups=[each._replace(ratios=_ratios(each, largest)) for each in fits])


def _key(rules: RuleSet, dataset: Dataset, name: str) -> Key:
    """A column of the data, read as the rules declare it if they do; or else something that the rules define."""
    defined = (answer_name(rules), *(definition.name for definition in rules.definitions))
    if name in defined and fold(name) not in map(fold, dataset.sheet.names):
        view = answering(rules, name)
        return Computed(view, name, view.outcome_type is Type.DATE) if view.passed_on else view
    own = dataset.sheet.own_name(name)
    typed = (c for c in rules.columns.values() if c.name not in rules.untyped and not isinstance(c, Definition))
    try:
        column = next((c for c in typed if fold(c.name) == fold(own)), None) or dataset.infer(own)
    except TreecError as error:
        error.hint = "mend such cells, or leave their rows out with --where"
        raise
    if column.type is Type.DATE:
        return replace(Computed.of(RuleSet((), (column,)), column.name), by_month=True)
    return column


def _too_many(name: str) -> TreecError:
    hint = "choose a column that has fewer values, or define its bands as an `output` in the rules, and name that"
    return TreecError(f"--by `{name}` makes too many groups; the most is {MOST_GROUPS:,}", hint=hint)


def _mean_answer(strata: Sequence[Stratum]) -> float | None:
    numbers = [(stratum.answer, stratum.sums.rows) for stratum in strata if isinstance(stratum.answer, int | float)]
    return sum(answer * rows for answer, rows in numbers) / sum(rows for _, rows in numbers) if numbers else None


def _ratios(group: GroupFit, largest: GroupFit) -> dict[Outcome | AnswerRange, float | None]:
    pairs = ((answer, share.value or 0, largest.shares[answer].value) for answer, share in group.shares.items())
    return {answer: share / reference if reference else None for answer, share, reference in pairs}
