"""A rule set in the checker's terms, and the questions about one of its rules."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Hashable, Iterable, Iterator
from functools import partial
from itertools import islice

from treec.checker.axis import lowest
from treec.checker.boxes import box_at, found_by, regions_of, widest_box
from treec.checker.derived import derivations
from treec.checker.index import EVERY, Rules, before, members
from treec.checker.local_search import LocalSearch, is_long
from treec.checker.rule_list import Hit, RuleList, answer_of, groups_of
from treec.checker.shortening import Drops, Shortener
from treec.checker.solver import Budget
from treec.checker.space import Box, Point, Region, Space, intersection
from treec.rules.ast import RuleSet
from treec.rules.conditions import And, Condition, Not, Relation, Test, conditions_of, parts_of
from treec.rules.lower import Formula, lower
from treec.rules.statements import GAP

MOST_BOXES = 20
# Each question about a rule tries them all, and a long `or` has a question for each condition.
_MOST_SHOWN = 32


class Model:
    def __init__(self, rules: RuleSet, keep_promises: bool, budget: Budget, also: Iterable[Test] = ()) -> None:
        """It has regions for the tests of the answer, for those `also` given, and for their parts."""
        self.rules = rules
        tests = [*(rule.test for rule in rules.rules if rule.test), *(claim.test for claim in rules.assertions)]
        self.count = sum(rule.test is not None for rule in rules.rules)
        # By condition, not by rule: `x > 1 and x > 5` lowers to one bound, but the other is needed when that one goes.
        conditions = dict.fromkeys(condition for test in (*tests, *also) for condition in conditions_of(test))
        formulas: dict[Test, Formula] = {condition: lower(condition, rules.columns) for condition in conditions}
        # Where texts have an order, a comparison of two is false in more ways than it is true.
        denials = [lower(Not(each), rules.columns) for each in conditions if isinstance(each, Relation)]
        self.space = Space(rules.columns, [*formulas.values(), *denials], keep_promises, derivations(rules))
        self._regions = {condition: self.space.region(formula) for condition, formula in formulas.items()}
        self._boxes: dict[Rules, list[Box]] = {}
        answers = [answer_of(rule.result) for rule in rules.rules]
        # By rule: a region for each part of its test as it is written.
        self._written_parts = [list(map(self.region, parts_of(rule.test))) for rule in rules.rules]
        regions = [parts[0] if len(parts) == 1 else intersection(parts) for parts in self._written_parts]
        self.list = RuleList(self.space, [*regions, Region({})], [*answers, GAP], budget)
        self._search = LocalSearch(self.list)
        # By rule: points that have told against a change to it, and are likely to again.
        self._shown: defaultdict[int, list[Point]] = defaultdict(list)
        self._alike = list(map(self.list.agreeing, range(len(regions) + 1)))
        if any(rule.because for rule in rules.rules):
            self.tell_apart([rule.because for rule in rules.rules])

    def tell_apart(self, reasons: Iterable[Hashable]) -> None:
        """From now on, one rule can stand in for another only if it has the same one of these too."""
        kinds = list(zip(self.list.answers, [*reasons, None], strict=True))
        self._alike = list(map(groups_of(kinds).__getitem__, kinds))

    def region(self, test: Test | None) -> Region:
        if test is None:
            return Region({})
        if isinstance(test, And):
            return intersection(map(self.region, test.parts))
        if (region := self._regions.get(test)) is None:
            region = self._regions[test] = self.space.region(lower(test, self.rules.columns))
        return region

    def boxes_of(self, rules: Rules) -> list[Box]:
        """The rows that these rules decide; `MOST_BOXES` and one more if that is not all."""
        if rules not in self._boxes:
            self._boxes[rules] = list(islice(self._each_box(rules), MOST_BOXES + 1))
        return self._boxes[rules]

    def _each_box(self, rules: Rules) -> Iterator[Box]:
        """Those with no missing value lead."""
        space, others = self.space, self.list.active & ~rules
        is_rest = not space.is_tied and not others >> lowest(rules)
        obstacles = regions_of(self.list, others, {}) if is_rest else found_by(self.list.search(rules))
        left, finder = Region({}), self._search if is_long(space, self.count) else self.list
        for scope in space.scopes:
            while hit := finder.surprise(scope & left, others, EVERY, 0):
                yield (box := widest_box(space, box_at(hit.point, space.tested), obstacles))
                left &= space.outside(Region(box))

    def reaching(self, rule: int, region: Region) -> Point | None:
        """A point of the region that no earlier rule takes."""
        hit = self.list.surprise(region, before(rule), before(rule) | 1 << len(self.rules.rules), rule)
        return hit.point if hit else None

    def row_reaching(self, rule: int, region: Region) -> Point | None:
        """The same where axes are computed, and the point must be that of a whole row but need not look ordinary."""
        hit = self._search.row(region, before(rule), before(rule) | 1 << len(self.rules.rules), rule)
        return hit.point if hit else None

    def is_redundant(self, rule: int) -> bool:
        return self._is_indifferent(rule, self.list.regions[rule])

    def needless_conditions(self, rule: int, test: Test) -> list[Condition]:
        """Each condition of the rule's test that can go on its own."""
        found: list[Condition] = []

        def note(condition: Condition, _: Test) -> bool:
            found.append(condition)
            return False

        self.shortened(rule, test, note)
        return found

    def shortened(self, rule: int, test: Test, drops: Drops) -> Test:
        """The rule's test, less the conditions that go. The same object if none does."""
        if isinstance(test, Condition):
            return test
        may_gain, may_lose = partial(self._gains_nothing, rule), partial(self._is_indifferent, rule)
        needed = self._needed(rule) if isinstance(test, And) else ()
        return Shortener(self.space, self.region, may_gain, may_lose).shortened(test, Region({}), drops, needed=needed)

    def may_always_hold(self, rule: int) -> bool:
        """Whether the rule can lose its test, and change no answer."""
        return self._gains_nothing(rule, self.space.outside(self.list.regions[rule]))

    def may_take_in(self, rule: int, other: int) -> bool:
        """Whether the rule can hold for the rows of another too, and change no answer."""
        regions = self.list.regions
        return self._gains_nothing(rule, regions[other] & self.space.outside(regions[rule]))

    def _needed(self, rule: int) -> Container[int]:
        """The parts of the rule's test that are already known to be."""
        return ()

    def _gains_nothing(self, rule: int, gained: Region) -> bool:
        return self._is_indifferent(rule, gained)

    def _is_indifferent(self, rule: int, region: Region) -> bool:
        """Whether the rows of the region get the same answer if the rule holds for them and if it does not."""
        return not self._objection(rule, region, EVERY) and not self._would_conflict(rule, region)

    def _objection(self, rule: int, region: Region, among: Rules) -> Hit | None:
        """A point of the region that gets past the earlier rules, and to which the later ones give another answer."""
        expected, among = self._alike[rule] | before(rule), among & ~(1 << rule)
        for point in (point for point in self._shown[rule] if point in region):
            if (first := self.list.first(point, among)) is not None and not expected >> first & 1:
                return Hit(point, first)
        if self._shown[rule]:  # it got past the earlier rules, and is at most a condition away
            self._search.start_at(self._shown[rule][0])
        if hit := self._search.surprise(region, expected, among, rule):
            self._shown[rule][_MOST_SHOWN - 1 :] = [hit.point]
        return hit

    def _would_conflict(self, rule: int, region: Region) -> bool:
        """Where order must not matter, an earlier rule is no shelter: to overlap it would be a conflict."""
        if self.rules.match_any is None:
            return False
        rivals = self.list.near(region.box, before(len(self.rules.rules)) & ~self.list.agreeing(rule))
        own = self.list.regions[rule]
        return any(
            self.rules.rules[rival].test and self.list.any_point(region & self.list.regions[rival], [own])
            for rival in members(rivals)
        )
