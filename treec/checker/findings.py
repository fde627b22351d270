"""`check`: the faults in a rule set, each with a row that shows it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice, starmap
from math import inf
from typing import NamedTuple

from treec.checker.boxes import Search, ordinary
from treec.checker.derived import derivations, view_of
from treec.checker.index import before, members, set_of
from treec.checker.model import MOST_BOXES, Model
from treec.checker.monotone import Refutation, refutations
from treec.checker.rule_list import answer_of
from treec.checker.solver import Budget
from treec.checker.space import Point, Region, Row
from treec.checker.survey import Survey
from treec.rules.ast import RuleSet
from treec.rules.blanks import NAN
from treec.rules.conditions import Test, mentions
from treec.rules.expressions import Expression
from treec.rules.phrase import abridged, phrase
from treec.rules.source import Place, Placed
from treec.rules.spelling import spell
from treec.rules.statements import GAP, Assertion, DecisionList, Definition, Monotone, Scorecard, labels_of
from treec.rules.types import Outcome

SEVERITIES = {
    "gap": "error",
    "dead-rule": "error",
    "conflict": "error",
    "failed-assertion": "error",
    "broken-declaration": "error",
    "redundant-rule": "warning",
    "redundant-condition": "warning",
    "unreachable-outcome": "warning",
    "unused-rule": "warning",
    "unseen-value": "warning",
    "unlisted-value": "warning",
    "outcome-spelling": "warning",
    "drift": "warning",
}
MOST_CONFLICTS = 1000
_UNSETTLED = "the assertion is not proved, though nothing was found that breaks it"


class About(NamedTuple):
    """What a finding's message names, for the report to put in its own words."""

    # Indices of rules: the one at fault, if there is one, and then the others.
    rules: tuple[int, ...] = ()
    # The rows of a gap, or a needless condition.
    test: Test | None = None
    claim: Assertion | Monotone | None = None
    # An unreachable outcome, or what the two rows against a monotone claim get.
    values: tuple[Outcome, ...] = ()
    # Whose rules they are, unless they are the answer's.
    definition: str | None = None
    # It only says that there are more findings of its kind.
    is_overflow: bool = False


@dataclass(frozen=True)
class Finding:
    code: str
    message: str
    place: Place | None
    example: Row | None = None
    # A gap's condition, in the rule language.
    when: str | None = None
    # It takes a SQL expression or a `let` to have a value that the columns inside it may not allow.
    possible: bool = False
    # For a monotone claim: `example` with more of the input.
    other_example: Row | None = None
    about: About | None = field(default=None, compare=False, repr=False)

    @property
    def severity(self) -> str:
        return SEVERITIES[self.code]

    @property
    def line(self) -> int | None:
        return self.place.line if self.place else None


class Checker:
    def __init__(self, rules: RuleSet, budget: Budget) -> None:
        self._rules, self._budget, self._model = rules, budget, Survey(rules, True, budget)
        self._space, self._list = self._model.space, self._model.list
        self._written = self._model.written
        self._computed = {definition.name for definition in rules.definitions} - derivations(rules).keys()

    def findings(self, codes: Collection[str] = SEVERITIES) -> list[Finding]:
        """Those of every definition."""
        found: list[Finding] = []
        for definition in self._rules.definitions:
            if isinstance(definition.expression, Scorecard) and {"dead-rule", "redundant-rule"}.intersection(codes):
                found += (f for f in _idle_rules(self._rules, definition, self._budget) if f.code in codes)
            elif isinstance(definition.expression, DecisionList):
                own = Checker(view_of(self._rules, definition), self._budget)._of_answer(codes)
                found += (_within(definition, finding) for finding in own)
        found += () if self._rules.passed_on else self._of_answer(codes)
        if "failed-assertion" in codes:
            found += starmap(_failed_claim, refutations(self._rules, self._budget))
        return found

    def _of_answer(self, codes: Collection[str]) -> list[Finding]:
        searches = {
            "gap": self._gaps,
            "dead-rule": self._dead_rules,
            "conflict": self._conflicts,
            "failed-assertion": self._failed_assertions,
            "redundant-rule": self._redundant_rules,
            "redundant-condition": self._redundant_conditions,
            "unreachable-outcome": self._unreachable_outcomes,
        }
        return [finding for code, search in searches.items() if code in codes for finding in search()]

    @property
    def dead(self) -> set[int]:
        return self._model.dead

    def _gaps(self) -> Iterator[Finding]:
        boxes = self._model.boxes_of(self._list.giving[GAP])
        listed: list[tuple[Finding, Region, Point | None]] = []
        for box in boxes[:MOST_BOXES]:
            point = self._list.any_point(region := Region(box))
            gap = self._gap(region, point)
            # A box has a point outside those before it, but it may take one of them in.
            listed = [*(each for each in listed if not self._repeats(*each, gap, region)), (gap, region, point)]
        yield from (gap for gap, _, _ in listed)
        for region in map(Region, boxes[MOST_BOXES:]):
            more = self._gap(region, self._list.any_point(region))
            message = f"there are more gaps than these {len(listed)}; an `otherwise` closes them all"
            possible = bool(self._computed) or more.possible
            yield Finding("gap", message, more.place, more.example, possible=possible, about=About(is_overflow=True))

    def _gap(self, region: Region, point: Point | None) -> Finding:
        example = self._row(region, self._list.any_point)
        # At the inner SQL CASE that lacks an ELSE, or else at the last rule.
        place = self._rules.rules[min(self._list.first(point or []) or 0, len(self._rules.rules) - 1)].place
        test = self._space.test(region.box) if region.box else None
        when = phrase(test, self._rules) if test else None
        message = (
            f"no rule decides when {abridged(test, when, self._rules)}" if test and when else "no rule decides any row"
        )
        if example and None in example.values():
            message += " (only rows with a missing value)"
        possible = mentions(test, self._computed) or example is None
        return Finding("gap", message, place, example, when, possible, about=About(test=test))

    def _repeats(self, gap: Finding, region: Region, point: Point | None, other: Finding, wider: Region) -> bool:
        """Whether a gap lies inside another, which is at the same place and no less certain."""
        if gap.place != other.place or other.possible > gap.possible or not point or point not in wider:
            return False
        return self._list.any_point(region, [wider]) is None

    def _dead_rules(self) -> Iterator[Finding]:
        for at in sorted(self.dead):
            rule = self._rules.rules[at]
            if rule.test is None:
                continue
            hiding, example = list[int](), None
            if self._list.any_point(self._list.regions[at]) is None:
                reason = "no row can pass its test" + (", given the declarations" if self._has_promises else "")
            else:
                hiding, example = self._hiding(at)
                verb = "takes every row" if len(hiding) == 1 else "between them take every row"
                reason = f"{_listing([self._name(other, True) for other in hiding])} {verb} that it holds for"
            message = f"{self._name(at)} never decides: {reason}"
            yield Finding("dead-rule", message, rule.place, example, about=About((at, *hiding)))

    def _hiding(self, dead: int) -> tuple[list[int], Row | None]:
        """Rules that hide a dead one, and a row of it that one of them decides."""
        hiding, point = [dead], None
        while point is None:  # if the last of them decides none of its rows, the rules before that one hide it too
            hiding = self._model.hiding(dead, before(hiding[-1]))
            point = ordinary(self._space, self._list.regions[dead], self._list.search(~set_of(hiding)))
        return hiding, self._space.row(point)

    def _conflicts(self) -> Iterator[Finding]:
        conflicts = self._each_conflict() if self._rules.match_any else iter(())
        yield from islice(conflicts, MOST_CONFLICTS)
        if more := next(conflicts, None):
            message = f"there are more conflicts than these {MOST_CONFLICTS:,}"
            yield Finding("conflict", message, more.place, more.example, about=About(is_overflow=True))

    def _each_conflict(self) -> Iterator[Finding]:
        rules, regions = self._rules.rules, self._list.regions
        for at, rule in enumerate(rules):
            rivals = self._list.near(regions[at].box, before(at) & ~self._list.agreeing(at)) if rule.test else 0
            for other in members(rivals):
                if (point := ordinary(self._space, regions[at] & regions[other], self._list.any_point)) is not None:
                    example = self._space.row(point)
                    message = (
                        f"{self._name(at)} gives {spell(rule.outcome)} and {self._name(other, True)} gives "
                        f"{spell(rules[other].outcome)} for the same row, but under `match any` order must not matter"
                    )
                    about = About((at, int(other)))
                    yield Finding("conflict", message, rule.place, example, possible=example is None, about=about)

    def _failed_assertions(self) -> Iterator[Finding]:
        for claim in self._rules.assertions:
            matches = self._list.giving[answer_of(claim.outcome)]
            if claim.outcome is None:
                matches |= self._list.giving[GAP]
            expected = ~matches if claim.negated else matches
            point = ordinary(self._space, self._model.region(claim.test), self._list.search(expected))
            if point is not None:
                example = self._space.row(point)
                message = _UNSETTLED if example is None else f"the assertion fails: {self._verdict_on(point)}"
                first = self._list.first(point)
                about = About((first,) if first is not None and first in self._written else (), claim=claim)
                yield Finding("failed-assertion", message, claim.place, example, possible=example is None, about=about)

    def _redundant_rules(self) -> Iterator[Finding]:
        for at in self._written:
            rule = self._rules.rules[at]
            if at in self._model.redundant:
                given = f"`{rule.result}`" if isinstance(rule.result, Expression) else spell(rule.outcome)
                message = f"{self._name(at)} can go: later rules give {given} for every row that it decides"
                example = self._row(self._list.regions[at], lambda region: self._model.reaching(at, region))  # noqa: B023
                yield Finding("redundant-rule", message, rule.place, example, about=About((at,)))
            elif rule.test is None and at in self.dead:
                message = "`otherwise` can go: the rules above it decide every row"
                yield Finding("redundant-rule", message, rule.place, about=About((at,)))

    def _redundant_conditions(self) -> Iterator[Finding]:
        # A nested SQL CASE repeats its outer conditions in several rules, and they cannot be dropped from just one.
        uses = Counter(condition.place for condition in self._rules.conditions)
        for at, condition in self._model.needless():
            # Some engines need a guard against NaN even where no order of numbers would let it pass.
            if NAN not in condition.constants and (condition.place is None or uses[condition.place] == 1):
                message = f"`{phrase(condition, self._rules)}` can go from {self._name(at)} without changing any answer"
                place = condition.place or self._rules.rules[at].place
                yield Finding("redundant-condition", message, place, about=About((at,), condition))

    def _unreachable_outcomes(self) -> Iterator[Finding]:
        if output := self._rules.output:
            given = {self._rules.rules[at].result for at in self._written if at not in self.dead}
            for outcome in (outcome for outcome in output.outcomes if outcome not in given):
                message = f"no row can get the outcome {spell(outcome)}"
                yield Finding("unreachable-outcome", message, output.place, about=About(values=(outcome,)))

    def _row(self, region: Region, search: Search) -> Row | None:
        return self._space.row(ordinary(self._space, region, search))

    def _verdict_on(self, point: Point) -> str:
        at = self._list.first(point)
        if at is None or at not in self._written:
            return "no rule decides this row"
        return f"{self._name(at, True)} gives {spell(self._rules.rules[at].outcome)} for this row"

    def _name(self, at: int, with_line: bool = False) -> str:
        rule: Placed = self._rules.rules[at]
        return self._rules.labels[at] + (f" (line {rule.place.line})" if with_line and rule.place else "")

    @cached_property
    def _has_promises(self) -> bool:
        return any(column.has_promise for column in self._rules.inputs)


def _within(output: Definition, finding: Finding) -> Finding:
    about = finding.about and finding.about._replace(definition=output.name)
    return replace(finding, message=f"in `{output.name}`, {finding.message}", about=about)


def _idle_rules(rules: RuleSet, score: Definition, budget: Budget) -> Iterator[Finding]:
    """The rules of a score that never add anything."""
    model = Model(view_of(rules, score), True, budget)
    for at, (rule, label) in enumerate(zip(score.rules, labels_of(score.rules), strict=True)):
        about = About((at,), definition=score.name)
        if model.list.any_point(model.list.regions[at]) is None:
            given = ", given the declarations" * any(column.has_promise for column in rules.inputs)
            message = f"in `{score.name}`, {label} never adds its points: no row can pass its test{given}"
            yield Finding("dead-rule", message, rule.place, about=about)
        elif not rule.points:
            yield Finding("redundant-rule", f"in `{score.name}`, {label} can go: it adds 0", rule.place, about=about)


def _failed_claim(claim: Monotone, refuted: Refutation) -> Finding:
    if not refuted.rows:
        return Finding("failed-assertion", _UNSETTLED, claim.place, possible=True, about=About(claim=claim))
    (less, more), (was, now) = refuted
    message = (
        f"the assertion fails: as `{claim.column}` goes from {spell(less[claim.column])} to "
        f"{spell(more[claim.column])}, `{claim.target}` goes from {spell(was)} to {spell(now)}"
    )
    if endless := [f"`{name}`" for name in less if any(row[name] in (inf, -inf) for row in (less, more))]:
        message += f"; no finite rows were found that break it, so declare a range for {_listing(endless)}"
    about = About(claim=claim, values=(was, now))
    return Finding("failed-assertion", message, claim.place, less, other_example=more, about=about)


def _listing(names: list[str]) -> str:
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"
