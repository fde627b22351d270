"""The conditions that are known to be needed, with no question asked for each. This affects speed alone."""

from collections import defaultdict
from collections.abc import Sequence
from operator import getitem, or_

from treec.checker.index import AxisIndex, Rules, all_but_each, before, set_of
from treec.checker.rule_list import Hit, RuleList
from treec.checker.space import Region


class NeededParts:
    """The parts of each rule's conjunction that some point fails alone, and gets another answer by that."""

    def __init__(self, rules: RuleList, alike: Sequence[Rules], parts: Sequence[Sequence[Region]]) -> None:
        self._list, self._alike = rules, alike
        # By rule, if all its parts are bounds: the layer and the mask of each. A layer has at most one part of each
        # rule: say, the second that bounds some axis.
        self._bounds: dict[int, list[tuple[int, int]]] = {}
        numbers: dict[tuple[int, int], int] = {}
        layers: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
        for rule, regions in enumerate(parts):
            if all(region.is_one_bound for region in regions):
                seen: dict[int, int] = {}
                self._bounds[rule] = []
                for axis, mask in (bound for region in regions for bound in region.box.items()):
                    seen[axis] = seen.get(axis, 0) + 1
                    layers[layer := numbers.setdefault((axis, seen[axis]), len(numbers))].append((rule, mask))
                    self._bounds[rule].append((layer, mask))
        self._plain, self._axes = set_of(self._bounds), [axis for axis, _ in numbers]
        self._allowing = [
            AxisIndex(rules.space.axes[axis], layers[layer], self._plain).allowing
            for layer, axis in enumerate(self._axes)
        ]
        # By layer: the rules whose part in it is needed.
        self._needed = [0] * len(layers)
        # The rules that decide every point of their boxes, as the leaves of a tree do.
        plain = () if rules.space.is_tied else self._bounds
        self._whole = set_of(at for at in plain if not rules.near(rules.regions[at].box, before(at))) & rules.active

    def note(self, hit: Hit) -> None:
        """A point that gets far down a list misses many rules by one condition."""
        passed = self._plain & before(hit.rule) & ~self._alike[hit.rule]
        allowing = list(map(getitem, self._allowing, map(hit.point.__getitem__, self._axes)))
        self._needed = list(map(or_, self._needed, all_but_each(allowing, passed)))

    def of(self, rule: int) -> set[int]:
        """Their positions in the rule."""
        bounds, bit = self._bounds.get(rule, ()), 1 << rule
        noted = {at for at, (layer, _) in enumerate(bounds) if self._needed[layer] & bit}
        if bounds and (rivals := self._whole & ~(before(rule) | self._alike[rule])):
            return noted | self._keeping_off(rule, rivals)
        return noted

    def _keeping_off(self, rule: int, rivals: Rules) -> set[int]:
        """The parts without which the rule would meet one of these rules, none of which it meets now."""
        index, box, bounds = self._list.index, self._list.regions[rule].box, self._bounds[rule]
        in_line = dict(zip(box, all_but_each([index[a].meeting(mask) for a, mask in box.items()], rivals), strict=True))
        found = set()
        for at, (layer, _) in enumerate(bounds):
            cells = self._list.space.axes[axis := self._axes[layer]].everything
            for other, mask in bounds:
                cells &= mask if other != layer and self._axes[other] == axis else -1
            if in_line[axis] and in_line[axis] & index[axis].meeting(cells):
                found.add(at)
        return found
