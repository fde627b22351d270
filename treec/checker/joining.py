"""One test for the rows of two, where that is shorter."""

from typing import NamedTuple

from treec.rules.ast import RuleSet
from treec.rules.conditions import And, Not, Or, Test, all_of, any_of, conditions_of, parts_of, size_of
from treec.rules.describe import describe
from treec.rules.lower import lower
from treec.rules.sharing import once_per_object

# Joining rules saves conditions, but past this a reader would rather have two rules.
_LONGEST_JOINED = 12


class _Part(NamedTuple):
    # The same for equal parts.
    number: int
    test: Test
    size: int
    columns: set[str]


class Joiner:
    """Each test meets many others, and again in every round, so it is taken apart once."""

    def __init__(self, rules: RuleSet) -> None:
        self._columns, self._numbers = rules.columns, dict[Test, int]()
        self._parts = once_per_object(self._taken_apart)

    def _taken_apart(self, test: Test) -> list[_Part]:
        numbered = ((self._numbers.setdefault(part, len(self._numbers)), part) for part in parts_of(test))
        return [_Part(at, part, size_of(part), {c.column for c in conditions_of(part)}) for at, part in numbered]

    def either(self, first: Test, second: Test) -> Test | None:
        """With the shared conditions taken out in front; None unless that is shorter and still easy to read."""
        sides = self._parts(first), self._parts(second)
        shared = {part.number for part in sides[0]}.intersection([part.number for part in sides[1]])
        rests = [[part for part in parts if part.number not in shared] for parts in sides]
        if not all(rests) or not (shared or len(sides[0]) == len(sides[1]) == 1):
            return None
        sizes = [sum([part.size for part in parts]) for parts in sides]
        is_of_one_column = len(set.union(*(part.columns for rest in rests for part in rest))) == 1
        size, most = sizes[0] + sum([part.size for part in rests[1]]), min(sum(sizes) - 1, max(_LONGEST_JOINED, *sizes))
        if size > most and not is_of_one_column:
            return None
        choice = any_of(*(all_of(*(part.test for part in rest)) for rest in rests))
        if is_of_one_column:
            choice = min(choice, describe(lower(choice, self._columns)), key=size_of)
        joined = all_of(*(part.test for part in sides[0] if part.number in shared), choice)
        return joined if size_of(joined) <= most and _depth(joined) <= 3 else None


def _depth(test: Test) -> int:
    if isinstance(test, And | Or):
        return 1 + max(map(_depth, test.parts))
    return 1 + _depth(test.part) if isinstance(test, Not) else 0
