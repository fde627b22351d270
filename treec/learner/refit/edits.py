"""The edits worth trying on a draft, each with its cost."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np

from treec.learner.refit import constants
from treec.learner.refit.bounds import Bound, best_values, bounds_in
from treec.learner.refit.draft import Draft, Edit, substituted
from treec.learner.refit.objective import Objective
from treec.rules.conditions import Compare, Condition, IsMissing, Member, Op, Test, all_of, conditions_of, size_of
from treec.rules.describe import describe
from treec.rules.expressions import Points
from treec.rules.lower import complement, lower
from treec.rules.statements import Rule
from treec.rules.types import Type, Value
from treec.table.columns import Array

# What edits are made from: the rule at a position, or a proposal.
Source: TypeAlias = float | Rule

_OPPOSITES = {Op.LT: Op.GE, Op.LE: Op.GT, Op.GT: Op.LE, Op.GE: Op.LT}


class Candidate(NamedTuple):
    edit: Edit
    # The evidence that it needs.
    cost: float
    # The same change before it was made round. It is judged by that, or an exact imitation would beat it.
    exact: Edit | None = None
    proposal: Rule | None = None

    @property
    def sources(self) -> list[Source]:
        return [*self.edit, *filter(None, [self.proposal])]


class Editor:
    """Makes the candidates for one draft."""

    def __init__(self, objective: Objective, old: Draft, proposals: Sequence[Rule], claimed: Sequence[Condition]):
        """`claimed` are the conditions of assertions, at whose thresholds a rule's may have to stop."""
        self._objective, self._old, self._proposals, self._claimed = objective, old, proposals, claimed
        self._rows, self._draft = objective.rows, objective.draft
        self._tests = {at: rule.test for at, rule in self._draft.items() if rule.test}
        self._choice = 2 * math.log(sum(1 + size_of(rule.test) if rule.test else 1 for rule in old.values()))

    def candidates(self, sources: Set[Source]) -> Iterator[Candidate]:
        """Those made from the sources, and from the last rule, on which every edit bears."""
        yield from self._thresholds(sources)
        narrowings = self._narrowing_tests()
        fails = self._rows.failing(tuple(narrowings))
        for at, test in ((at, test) for at, test in self._tests.items() if at in sources):
            yield Candidate({at: None}, self._drop_cost(at not in self._old or self._old[at].test != test))
            for condition in dict.fromkeys(conditions_of(test)):
                yield from self._without(at, condition)
                yield from self._relisted(at, condition)
            yield from self._narrowed(at, narrowings, fails)
        yield from self._results(sources)
        yield from self._new_rules(sources)

    def _cost(self, own: float, is_changed: bool = False) -> float:
        return self._objective.refinement if is_changed else self._objective.doubt * (self._choice + own)

    def _drop_cost(self, is_changed: bool) -> float:
        """What has been changed must earn its place, or a rule that is wrong would be narrowed to a few lucky rows."""
        return -constants.UPKEEP if is_changed else self._cost(constants.DROP)

    def _with(self, changes: Iterable[tuple[float, Condition, Test]]) -> Edit:
        by_rule: dict[float, dict[Condition, Test]] = defaultdict(dict)
        for at, condition, new in changes:
            by_rule[at][condition] = new
        return {at: replace(self._draft[at], test=substituted(self._tests[at], new)) for at, new in by_rule.items()}

    def _thresholds(self, sources: Set[Source]) -> Iterator[Candidate]:
        """Each alone; those that cut a column in one place; and those in two neighbouring places, made one."""
        shared: dict[tuple[str, int], list[Bound]] = defaultdict(list)
        for at, test in self._tests.items():
            for bound in bounds_in(at, test):
                shared[bound.column, bound.rows_below(self._rows)].append(bound)
        moves: list[tuple[list[Bound], int]] = []
        for group in shared.values():
            moves += (group, 1), *(([bound], 1) for bound in group if len(group) > 1)
        for lower_place, upper_place in pairwise(sorted(shared)):
            if lower_place[0] == upper_place[0] and upper_place[1] - lower_place[1] <= constants.NEAR * len(
                self._rows.table
            ):
                moves.append(([*shared[lower_place], *shared[upper_place]], 2))
        for bounds, places in moves:
            if any(bound.at in sources for bound in bounds):
                yield from self._moved(bounds, places)

    def _moved(self, bounds: list[Bound], places: int) -> Iterator[Candidate]:
        def to(values: list[Value]) -> Edit:
            return self._with((b.at, b.condition, b.moved_to(value)) for b, value in zip(bounds, values, strict=True))

        as_below, as_above = (
            self._objective.gains(self._with((b.at, b.condition, b.as_if(is_below)) for b in bounds))
            for is_below in (True, False)
        )
        best, round_ = best_values(bounds, self._rows, as_below.less(as_above), self._objective.slack)
        cost = self._cost(places * constants.THRESHOLD, not any(map(self._is_old, bounds)))
        if round_ != [bound.value for bound in bounds]:
            yield Candidate(to(round_), cost, to(best))
        for value in (value for each in self._claimed if each.column == bounds[0].column for value in each.constants):
            if bounds[0].can_be(value, self._rows):
                yield Candidate(to([value] * len(bounds)), cost)

    def _is_old(self, bound: Bound) -> bool:
        old = self._old.get(bound.at)
        return any(bound.is_like(each) for each in bounds_in(bound.at, old.test)) if old and old.test else False

    def _without(self, at: float, condition: Condition) -> Iterator[Candidate]:
        if test := substituted(self._tests[at], {condition: None}):
            old = self._old[at].test if at in self._old else None
            is_changed = old is None or condition not in conditions_of(old)
            yield Candidate({at: replace(self._draft[at], test=test)}, self._drop_cost(is_changed))

    def _relisted(self, at: float, condition: Condition) -> Iterator[Candidate]:
        """With the one value put into its list, or taken out, that gains most."""
        column = self._rows.table.columns[condition.column]
        if isinstance(condition, Compare) and not condition.op.is_order and column.type is not Type.BOOLEAN:
            listing = Member(condition.column, condition.constants, condition.op is Op.NE)
        elif isinstance(condition, Member):
            listing = condition
        else:
            return
        as_listed, as_unlisted = (
            self._objective.gains(self._with([(at, condition, IsMissing(column.name, is_listed != listing.negated))]))
            for is_listed in (True, False)
        )
        (codes, values), (rows, amounts) = self._rows.values_of(column.name), as_listed.less(as_unlisted)
        by_value = zip(values, np.bincount(codes[rows], amounts, len(values)).tolist(), strict=True)
        gains = {value: -gain if value in listing.constants else gain for value, gain in by_value if value is not None}
        if not gains or gains[best := max(gains, key=gains.__getitem__)] <= 0:
            return
        listed: list[Value] = [value for value in listing.constants if value != best]
        listed += [best] * (best not in listing.constants)
        new: Test = replace(listing, constants=tuple(listed))
        if len(listed) == 1:
            new = Compare(column.name, Op.NE if listing.negated else Op.EQ, listed[0])
        if listed:
            yield Candidate(self._with([(at, condition, new)]), self._cost(constants.VALUE + math.log(len(gains))))

    def _narrowing_tests(self) -> list[Test]:
        conditions = [each for rule in self._proposals if rule.test for each in conditions_of(rule.test)]
        return list(dict.fromkeys([*conditions, *(test for each in conditions for test in self._opposites(each))]))

    def _opposites(self, condition: Condition) -> list[Test]:
        """Without the missing values, and with them."""
        columns = self._rows.columns
        plain = describe(lower(condition, columns, truth=False))
        if isinstance(condition, Compare) and condition.op.is_order:
            plain = replace(condition, op=_OPPOSITES[condition.op])
        has_missing = self._rows.table.columns[condition.column].missing.any()
        return [plain, *[describe(complement(lower(condition, columns)))] * bool(has_missing)]

    def _narrowed(self, at: float, tests: list[Test], fails: Array) -> Iterator[Candidate]:
        """With the one more condition that gains most. `fails` is by row and test."""
        if not tests:
            return
        rows, gains = self._objective.gains({at: None})
        best = tests[np.einsum("r,rt->t", gains, fails[rows]).argmax()]
        rule = replace(self._draft[at], test=all_of(self._tests[at], best))
        yield Candidate({at: rule}, self._cost(_cost_of_adding(best)))

    def _results(self, sources: Set[Source]) -> Iterator[Candidate]:
        for at, rule in ((at, rule) for at, rule in self._draft.items() if at in sources or not rule.test):
            result, old = self._objective.best_result(at), self._old.get(at)
            if result != rule.result and not (rule.test and isinstance(result, Points) and not result.amount):
                is_changed = old is None or old.result != rule.result
                yield Candidate({at: replace(rule, result=result)}, self._cost(constants.RESULT, is_changed))

    def _new_rules(self, sources: Set[Source]) -> Iterator[Candidate]:
        for proposal in filter(sources.__contains__, self._proposals):
            forms = [proposal]
            # A score's learner says `less here` as `more everywhere else`.
            if isinstance(proposal.result, Points) and isinstance(proposal.test, Condition):
                forms += (replace(proposal, test=test) for test in self._opposites(proposal.test))
            for before, rule in (each for form in forms for each in self._objective.placed(form)):
                earlier = max((at for at in (*self._old, *self._draft) if at < before), default=-1)
                cost = self._cost(constants.RESULT + (_cost_of_adding(rule.test) if rule.test else 0))
                yield Candidate({(earlier + before) / 2: rule}, cost, proposal=proposal)


def _cost_of_adding(test: Test) -> float:
    further = sum(len(each.constants) - 1 for each in conditions_of(test) if isinstance(each, Member))
    return constants.CONDITION * size_of(test) + constants.FURTHER_VALUE * further
