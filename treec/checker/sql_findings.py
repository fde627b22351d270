"""What is worth saying of a SQL CASE.

SQL is written to other habits than a rule file. A CASE without ELSE means NULL, a branch often repeats a bound that
an earlier one has settled, and an ELSE is added in case. So, unless its code is selected, a gap is reported only
between ranges, and a needless condition only if the rest of its own WHEN makes it so.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from itertools import combinations
from typing import Any, TypeGuard

from treec.checker.axis import Axis, runs
from treec.checker.findings import About, Checker, Finding
from treec.checker.model import Model
from treec.checker.solver import Budget
from treec.checker.space import Point, Region, intersection
from treec.checker.times import with_times_of_day
from treec.rules.ast import RuleSet
from treec.rules.blanks import NAN
from treec.rules.conditions import And, Compare, IsMissing, Member, Op, Or, Test, all_of, columns_of, conditions_of
from treec.rules.phrase import phrase
from treec.rules.source import Place
from treec.rules.statements import GAP, Rule

_LONGEST_QUOTE = 80
# The findings that say that no row exists. Any other shows a row.
_PROOFS = ("dead-rule", "redundant-rule", "redundant-condition")


@dataclass(frozen=True)
class SqlFinding(Finding):
    # The alias of its CASE, and its line of the file.
    name: str | None = None
    excerpt: str | None = None

    @property
    def severity(self) -> str:
        return "warning" if self.code == "gap" else super().severity

    @classmethod
    def of(cls, finding: Finding, **more: Any) -> SqlFinding:
        return cls(**{each.name: getattr(finding, each.name) for each in fields(finding)} | more)


class SqlChecker(Checker):
    def __init__(
        self,
        rules: RuleSet,
        budget: Budget,
        impossible: Sequence[tuple[Place | None, str]] = (),
        is_alone: bool = False,
        seems_whole: Callable[[str], bool] = lambda column: False,
    ) -> None:
        """`impossible` explains comparisons that never hold. A CASE that `is_alone` is reported as a list of rules is:
        its branches are called R1, R2 and so on, and all that can go is listed.

        A column that `seems_whole` has no hole between two whole numbers, but that is too little to call a branch dead.
        """
        super().__init__(rules, budget)
        self._impossible, self._is_alone, self._seems_whole = impossible, is_alone, seems_whole

    def worth_reading(
        self, selected: Collection[str], is_partial: bool = False, reflexive: Sequence[tuple[Place, str]] = ()
    ) -> list[Finding]:
        """If the CASE `is_partial`, only what stays so when branches are added.

        `reflexive` has each expression that is compared with itself. The rules take that for a test like any other.
        """
        is_thorough = bool(selected) or self._is_alone
        searches = {
            "dead-rule": self._dead_branches,
            "gap": self._gaps if selected else self._holes,
            "redundant-condition": self._needless_conditions if is_thorough and not is_partial else self._slips,
            "redundant-rule": self._redundant_rules,
            "conflict": self._conflicts,
        }
        codes = set(selected or searches) - (set() if is_thorough else {"redundant-rule"})
        codes -= {"gap", "redundant-rule"} if is_partial else set()
        findings = [finding for code, search in searches.items() if code in codes for finding in search()]
        if any(each.code in _PROOFS for each in findings) and (timed := with_times_of_day(self._rules)):
            checker = SqlChecker(timed, self._budget, self._impossible, self._is_alone)
            proved = {(each.code, each.place) for each in checker.worth_reading(selected, is_partial)}
            findings = [each for each in findings if each.code not in _PROOFS or (each.code, each.place) in proved]
        if not reflexive or "redundant-condition" not in codes:
            return findings
        message = "`{}` is compared with itself, which is likely a slip: was another column meant?"
        slips = [Finding("redundant-condition", message.format(sql), place) for place, sql in reflexive]
        return [*slips, *(finding for finding in findings if selected or not finding.possible)]

    def _name(self, at: int, with_line: bool = False) -> str:
        place = self._rules.rules[at].place
        if self._is_alone:
            return super()._name(at, with_line)
        return f"the branch on line {place.line}" if with_line and place else "this branch"

    def _words(self, test: Test) -> str:
        words = phrase(test, self._rules)
        return f"`{words}`" if len(words) <= _LONGEST_QUOTE else "this test"

    def _dead_branches(self) -> Iterator[Finding]:
        elses = {self._rules.rules[at].place for at in self._written if self._is_inner_else(at)}
        empty = {self._rules.rules[at].place for at in self.dead if not self._list.any_point(self._list.regions[at])}
        for finding in self._dead_rules():
            reasons = [reason for place, reason in self._impossible if self._branch_at(place) == finding.place]
            if reasons and finding.place in empty:
                yield replace(finding, message=f"{finding.message.partition(': ')[0]}: {reasons[0]}")
            elif finding.place not in elses:
                yield finding

    def _is_inner_else(self, at: int) -> bool:
        """Its test is only the path to its CASE, which the rule before it shares."""
        rules = self._rules.rules
        return at > 0 and set(_placed_parts(rules[at])) < set(_placed_parts(rules[at - 1]))

    def _branch_at(self, place: Place | None) -> Place | None:
        return max(
            (rule.place for rule in self._rules.rules if rule.place and place and rule.place <= place), default=None
        )

    def _holes(self) -> Iterator[Finding]:
        """Values of one column that get no answer, where those just below and just above them get different ones."""
        if self._rules.rules[-1].test is None and all(rule.result is not GAP for rule in self._rules.rules):
            return
        told = set[tuple[int, int]]()
        for rule in (rule for rule in self._written if rule not in self.dead):
            for axis, mask in self._list.regions[rule].box.items():
                if isinstance(self._space.subjects[axis], str) and self._space.axes[axis].type.is_ordered:
                    for _, end in runs(mask & self._space.axes[axis].present):
                        if (axis, end) not in told and (hole := self._hole_above(rule, axis, end)):
                            told.add((axis, end))
                            yield hole

    def _hole_above(self, rule: int, axis: int, start: int) -> Finding | None:
        """One that begins at that cell, just above a range of the rule."""
        regions, cells = self._list.regions, len(self._space.axes[axis].examples)
        gaps = self._list.search(~self._list.giving[GAP])
        if start == cells or not gaps(Region({axis: 1 << start})):
            return None
        for upper in self._written:
            if regions[upper].box.get(axis, 0) >> start + 1 and upper not in self.dead:
                alike = [Region({a: m for a, m in regions[each].box.items() if a != axis}) for each in (rule, upper)]
                region = intersection([*alike, Region({axis: 1 << start})])
                # A row that only a NULL keeps from its branch is in no hole.
                present = {a: mask for a, mask in self._space.all_present.box.items() if mask & region.box.get(a, -1)}
                point = gaps(region & Region(present))
                if point and (hole := self._hole_at(point, axis)):
                    return hole
        return None

    def _hole_at(self, point: Point, at: int) -> Finding | None:
        axis, start, rules = self._space.axes[at], point[at], self._rules.rules

        def decider(cell: int) -> int | None:
            first = self._list.first([*point[:at], cell, *point[at + 1 :]])
            return first if first in self._written else None

        end = next((cell for cell in range(start, len(axis.examples)) if decider(cell) is not None), None)
        below, above = decider(start - 1), end and decider(end)
        if end is None or below is None or above is None or axis.examples[end] is NAN:
            return None
        if rules[below].result == rules[above].result:
            return None
        # Codes, as in `x = 1` and `x = 3`, are no ranges; nor is a count's `x = 0` beside `x >= 1`.
        ranges = sum(
            _is_in_range(axis, self._list.regions[r].box.get(at, 0), c) for r, c in ((below, start - 1), (above, end))
        )
        is_fraction = all(isinstance(value, float) and not value.is_integer() for value in axis.examples[start:end])
        if ranges < 1 + is_fraction or (is_fraction and self._seems_whole(axis.name)):
            return None
        test = self._space.test({at: (1 << end) - (1 << start)})
        assert test is not None
        when, sides = phrase(test, self._rules), " and ".join(self._name(each, True) for each in (below, above))
        message = f"the result is NULL for {when}, which falls between {sides}"
        example = self._row(Region({each: 1 << cell for each, cell in enumerate(point)}), self._list.any_point)
        possible, about = axis.name in self._computed or not example, About((below, above), test)
        return Finding("gap", message, rules[above].place, example, when, possible, about=about)

    def _needless_conditions(self) -> Iterator[Finding]:
        slips = {finding.place: finding for finding in self._slips()}
        yield from slips.values()
        yield from (finding for finding in self._redundant_conditions() if finding.place not in slips)

    def _slips(self) -> Iterator[Finding]:
        dead = {self._rules.rules[at].place for at in self.dead}
        for place, reason in self._impossible:
            if self._branch_at(place) not in dead:
                yield Finding("redundant-condition", f"{reason}, so it does nothing here", place)
        for test in self._whens():
            if max(Counter(columns_of(test)).values()) > 1:
                found = {finding.place: finding for finding in (*self._idle_conditions(test), *self._idle_groups(test))}
                yield from found.values()

    def _whens(self) -> Iterator[Test]:
        """The test of each WHEN of a live branch. A rule of an inner CASE also has those of the WHENs around it."""
        users = defaultdict[tuple[Test, Place | None], list[int]](list)
        for at, rule in enumerate(self._rules.rules):
            for part in _placed_parts(rule):
                users[part].append(at)
        whens = defaultdict[frozenset[int], list[Test]](list)
        for (test, _), rules in users.items():
            whens[frozenset(rules)] += [test] * rules.count(rules[0])
        return (all_of(*parts) for rules, parts in whens.items() if not rules <= self.dead)

    def _idle_conditions(self, test: Test) -> Iterator[Finding]:
        alone = Model(replace(self._rules, rules=(Rule(test, True),), match_any=None), False, self._budget)
        conditions = list(conditions_of(test))
        places, copies = Counter(each.place for each in conditions), Counter(conditions)
        # Where two make each other needless, the later is blamed. A needless test for NULL is mere caution.
        idle = {
            condition.column: condition
            for condition in alone.needless_conditions(0, test)
            if condition.place
            and places[condition.place] == 1
            and NAN not in condition.constants
            and (copies[condition] > 1 or not isinstance(condition, IsMissing))
        }
        for condition in idle.values():
            words = self._words(condition)
            if copies[condition] > 1:
                message = f"{words} is tested twice in this WHEN: was another column or value meant?"
            else:
                message = f"{words} does nothing beside the rest of this WHEN, which is likely a slip"
                message += ": check its column, its value, and each AND and OR"
            yield Finding("redundant-condition", message, condition.place, about=About(test=condition))

    def _idle_groups(self, test: Test) -> Iterator[Finding]:
        """`x <> 1 OR x <> 2`, and an `x = 1 AND x = 2` that is one of several alternatives."""
        if not isinstance(test, And | Or):
            return
        place = _place(test)
        if isinstance(test, And) and self._list.any_point(self._model.region(test)) is None:
            if len({each.place for each in conditions_of(test)} - {None}) > 1:
                message = f"{self._words(test)} never holds, which is likely a slip: was OR meant?"
                yield Finding("redundant-condition", message, place)
            return
        denials = [part for part in test.parts if _is_denial(part)] if isinstance(test, Or) else []
        for first, second in combinations(denials, 2):
            if first.column == second.column and not set(first.constants) & set(second.constants):
                words = self._words(Or((first, second)))
                message = f"{words} holds for every value, which is likely a slip: was AND meant?"
                yield Finding("redundant-condition", message, second.place)
        for part in test.parts:
            yield from self._idle_groups(part)


def _place(test: Test) -> Place | None:
    return next(conditions_of(test)).place


def _placed_parts(rule: Rule) -> list[tuple[Test, Place | None]]:
    parts = rule.test.parts if isinstance(rule.test, And) else [rule.test] if rule.test else []
    return [(part, _place(part)) for part in parts]


def _is_in_range(axis: Axis, mask: int, cell: int) -> bool:
    """Whether the cells of the mask around that one hold more than one value."""
    start, end = next((run for run in runs(mask & axis.present) if run[0] <= cell < run[1]), (cell, cell + 1))
    return end - start > 1 or not axis.is_one_value(cell)


def _is_denial(test: Test) -> TypeGuard[Compare | Member]:
    return (isinstance(test, Compare) and test.op is Op.NE) or (isinstance(test, Member) and test.negated)
