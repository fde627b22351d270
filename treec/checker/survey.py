"""The questions that `check` asks of every rule. The list does not change, so what one answer shows serves the next."""

from collections.abc import Container, Iterator, Sequence
from functools import cached_property

from treec.checker.index import Rules, before, members, selected, set_of
from treec.checker.local_search import is_long
from treec.checker.model import MOST_BOXES, Model
from treec.checker.needed import NeededParts
from treec.checker.rotation import neighbours, sole_holders
from treec.checker.space import Box, Point, Region, overlap
from treec.rules.conditions import Condition
from treec.rules.statements import GAP

# A solver with more variables than this for each rule in question is mostly idle.
_SPARE = 20


class Survey(Model):
    @cached_property
    def written(self) -> Sequence[int]:
        return [at for at, rule in enumerate(self.rules.rules) if rule.result is not GAP]

    @cached_property
    def dead(self) -> set[int]:
        return set(self.written) - self._points.keys()

    @cached_property
    def redundant(self) -> set[int]:
        return set(filter(self.is_redundant, self._points))

    def needless(self) -> Iterator[tuple[int, Condition]]:
        """Each condition that can go from a rule that cannot."""
        asked = (at for at in reversed(self.written) if at not in self.redundant and at not in self.dead)
        tests = ((at, self.rules.rules[at].test) for at in asked)
        found = {at: self.needless_conditions(at, test) for at, test in tests if test}
        return ((at, condition) for at in reversed(found) for condition in found[at])

    def hiding(self, rule: int, among: Rules) -> list[int]:
        """Some of these rules that cover a dead one between them, and of which none can be spared."""
        rules, region = self.list, self.list.regions[rule]
        left = rules.near(region.box, among)
        if (single := rules.covering(region, left)) is not None:
            return [single]
        solver, needed = rules.solvers.for_size(left.bit_count()), 0
        inside = solver.within(region)
        left |= 1 << rule
        while doubtful := left & ~needed:
            others = left ^ (spared := 1 << doubtful.bit_length() - 1)
            literals = solver.outside_each(selected(rules.regions, others))
            if (point := solver.find(inside + literals)) is None:
                core = solver.core()
                left = set_of(at for at, literal in zip(members(others), literals, strict=True) if literal in core)
                # A solver must give a value to every variable that it has, so the few that are left get their own.
                if solver.size > _SPARE * left.bit_count() and not self.space.is_tied:
                    solver = rules.solvers.new()
                    inside = solver.within(region)
            else:
                needed = sole_holders(rules, region, point, left, needed | spared)
        return list(members(left))

    def reaching(self, rule: int, region: Region) -> Point | None:
        """In a short list a fresh point is worth its cost, since it looks more ordinary."""
        point = self._points.get(rule) if self._is_long else None
        return point if point and point in region else super().reaching(rule, region)

    @property
    def _is_long(self) -> bool:
        return is_long(self.space, self.count)

    def _needed(self, rule: int) -> Container[int]:
        return self._parts.of(rule)

    def _gains_nothing(self, rule: int, gained: Region) -> bool:
        """A region that misses the leftovers needs no proof that other rules cover it, and in a partition most do."""
        among = self._live
        if self._leftovers is not None and not any(overlap(box, gained.box) for box in self._leftovers):
            among &= before(self.count)
        if hit := self._objection(rule, gained, among):
            self._parts.note(hit)
        return not hit and not self._would_conflict(rule, gained)

    @cached_property
    def _points(self) -> dict[int, Point]:
        """For each rule that is not dead, a point that it decides."""
        points, gap = dict[int, Point](), 1 << len(self.rules.rules)
        left = set_of(self.written)
        # Where rules have choices, the index cannot tell which lie in a line.
        rotates = self._is_long and not any(region.choices for region in self.list.regions)
        while left:
            left ^= 1 << (at := left.bit_length() - 1)
            if hit := self._search.surprise(self.list.regions[at], before(at), before(at) | gap, at):
                found = {at: hit.point, **dict(neighbours(self.list, hit.point, left) if rotates else ())}
                points |= found
                left &= ~set_of(found)
        for at, point in points.items():
            self._shown[at].append(point)
        return dict(sorted(points.items(), reverse=True))

    @cached_property
    def _live(self) -> Rules:
        return ~set_of(self.dead)

    @cached_property
    def _parts(self) -> NeededParts:
        return NeededParts(self.list, self._alike, self._written_parts)

    @cached_property
    def _leftovers(self) -> list[Box] | None:
        """The rows that no test takes, if they are few boxes."""
        if not self._is_long:
            return None
        boxes = self.boxes_of(before(len(self.list.regions)) & ~before(self.count))
        return boxes if len(boxes) <= MOST_BOXES else None
