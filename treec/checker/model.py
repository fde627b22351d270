"""A rule set in the checker's terms, and the questions about one of its rules."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from treec.checker.boxes import covering_boxes
from treec.checker.rule_list import Flags, RuleList, answer_of
from treec.checker.solver import Budget
from treec.checker.space import Box, Point, Region, Space, intersection
from treec.rules.ast import GAP, And, Condition, Not, Or, RuleSet, Test, all_of, any_of, conditions_of
from treec.rules.lower import Formula, lower

MOST_BOXES = 20


class Model:
    def __init__(self, rules: RuleSet, keep_promises: bool, budget: Budget) -> None:
        self.rules = rules
        # By condition, not by rule: `x > 1 and x > 5` lowers to one bound, but the other is needed when that one goes.
        claimed = (condition for claim in rules.assertions for condition in conditions_of(claim.test))
        formulas: dict[Test, Formula] = dict.fromkeys((*rules.conditions, *claimed))  # type: ignore[assignment]
        for condition in formulas:
            formulas[condition] = lower(condition, rules.columns)
        self.space = Space(rules.columns, formulas.values(), keep_promises)
        self._regions = {condition: self.space.region(formula) for condition, formula in formulas.items()}
        self._boxes: dict[bytes, list[Box]] = {}
        self._leftovers: list[Box] | None = None
        answers = [answer_of(rule.result) for rule in rules.rules]
        regions = [self.region(rule.test) for rule in rules.rules]
        self.list = RuleList(self.space, [*regions, Region({})], [*answers, GAP], budget)
        self._deciders = np.ones(len(regions) + 1, bool)

    def region(self, test: Test | None) -> Region:
        if test is None:
            return Region({})
        if isinstance(test, And):
            return intersection(map(self.region, test.parts))
        return self._regions.get(test) or self.space.region(lower(test, self.rules.columns))

    def boxes_of(self, rules: Flags) -> list[Box]:
        """The rows that these rules decide; `MOST_BOXES` and one more if that is not all."""
        key = rules.tobytes()
        if key not in self._boxes:
            boxes = covering_boxes(self.space, self.list.search(~rules), self.list.search(rules))
            self._boxes[key] = list(islice(boxes, MOST_BOXES + 1))
        return self._boxes[key]

    def freeze(self, dead: Collection[int]) -> None:
        """For speed alone, in a list that will not change: note the dead rules, and the rows that no test takes.

        A region that misses those rows needs no proof that earlier rules cover it, and in a partition most regions do.
        """
        self._deciders = ~np.isin(self.list.index, list(dead))
        boxes = self.boxes_of(self.list.index >= self.rules.count)
        self._leftovers = boxes if len(boxes) <= MOST_BOXES else None

    def reaching(self, rule: int, region: Region) -> Point | None:
        """A point of the region that no earlier rule takes."""
        among = self.list.index < rule
        among[-1] = True
        hit = self.list.surprise(region, self.list.index < rule, among)
        return hit.point if hit else None

    def is_dead(self, rule: int) -> bool:
        return self.reaching(rule, self.list.regions[rule]) is None

    def is_redundant(self, rule: int) -> bool:
        return self.is_indifferent(rule, self.list.regions[rule])

    def is_indifferent(self, rule: int, region: Region, among: Flags | bool = True) -> bool:
        """Whether the rows of the region get the same answer if the rule holds for them and if it does not."""
        index, agreeing = self.list.index, self._agreeing(rule)
        if self.list.surprise(region, agreeing | (index < rule), (index != rule) & among):
            return False
        if self.rules.match_any is None:
            return True
        # Where order must not matter, an earlier rule is no shelter: to overlap it would be a conflict.
        rivals = self.list.near(region, ~agreeing & (index < len(self.rules.rules)))
        own = self.list.regions[rule]
        return not any(
            self.rules.rules[rival].test and self.list.any_point(region & self.list.regions[rival], [own])
            for rival in rivals.tolist()
        )

    def needless_conditions(self, rule: int, test: Test) -> Iterator[tuple[Condition, Test]]:
        """Each condition of the rule's test that can go, with the test as it would then be."""
        parts = test.parts if isinstance(test, And) else (test,)
        regions = [self.region(part) for part in parts]
        for at, part in enumerate(parts):
            others = intersection(regions[:at] + regions[at + 1 :])
            for condition, rest in _without_each(part):
                if rest is None and len(parts) == 1:
                    continue
                if self.is_same(rule, regions[at], self.region(rest), others):
                    yield condition, all_of(*parts[:at], *([rest] if rest else []), *parts[at + 1 :])

    def is_same(self, rule: int, old: Region, new: Region, within: Region | None = None) -> bool:
        """Whether the rule can trade one region for another, `within` the rest of its test, and change no answer."""
        within = within or Region({})
        gained = intersection((within, new, self.space.outside(old)))
        deciders = self._deciders.copy()
        if self._leftovers is not None and not any(_overlap(box, gained.box) for box in self._leftovers):
            deciders[self.rules.count :] = False
        if not self.is_indifferent(rule, gained, deciders):
            return False
        return not (new.box or new.choices) or self.is_indifferent(rule, within & old & self.space.outside(new))

    def _agreeing(self, rule: int) -> Flags:
        agreeing: Flags = self.list.answers == self.list.answers[rule]
        return agreeing


def _overlap(first: Box, second: Box) -> bool:
    return all(mask & second.get(axis, -1) for axis, mask in first.items())


def _without_each(test: Test) -> Iterator[tuple[Condition, Test | None]]:
    if isinstance(test, Not):
        yield from ((condition, rest and replace(test, part=rest)) for condition, rest in _without_each(test.part))
    elif isinstance(test, And | Or):
        join = all_of if isinstance(test, And) else any_of
        for at, part in enumerate(test.parts):
            for condition, rest in _without_each(part):
                yield condition, join(*test.parts[:at], *([rest] if rest else []), *test.parts[at + 1 :])
    else:
        yield test, None
