"""Arrange a rule list as nested cases, so that a test which a run of rules shares is made once.

if a is x and b < 5 then 1             WHEN a is x THEN CASE WHEN b < 5 THEN 1
if a is x and b >= 5 then 2     ->                           WHEN b >= 5 THEN 2 ELSE 4 END
if a is y then 3                       WHEN a is y THEN 3
otherwise 4                            ELSE 4
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, takewhile
from operator import or_
from typing import NamedTuple, TypeAlias

from treec.rules.lower import ALWAYS, All, Formula, In, Subject, conjuncts, join
from treec.rules.values import Ranges, ValueSet

# A row that enters a nested case cannot come back out, so the rules after the run are repeated inside it.
_MOST_REPEATED = 3

_Known: TypeAlias = dict[Subject, ValueSet]
_Pending: TypeAlias = list[tuple[int, Formula]]


class Branch(NamedTuple):
    """If `test` holds, then the rule at that index decides, or else the first inner branch that holds."""

    test: Formula
    result: int | list[Branch]
    # The values that each column can still have here, which may make a guard needless.
    known: _Known

    @property
    def rules(self) -> list[int]:
        return [self.result] if isinstance(self.result, int) else [r for inner in self.result for r in inner.rules]


def flat(formulas: Sequence[Formula]) -> list[Branch]:
    return [Branch(formula, index, {}) for index, formula in enumerate(formulas)]


def nested(formulas: Sequence[Formula], max_depth: int) -> list[Branch]:
    return _branches(list(enumerate(formulas)), {}, max_depth)


def _branches(pending: _Pending, known: _Known, depth: int) -> list[Branch]:
    branches: list[Branch] = []
    stride = 1
    while pending := _narrow(pending, known):
        shared = _shared_test(pending, known) if depth > 1 else None
        if shared is None:
            # Doubling keeps a list with nothing to share from being searched again at every rule.
            branches += [Branch(formula, index, known) for index, formula in pending[:stride]]
            pending, stride = pending[stride:], stride * 2
            continue
        inner = _branches(pending, _given(known, shared.column, shared.values), depth - 1)
        if inner:
            branches.append(Branch(shared, inner[0].result if inner[0].test == ALWAYS else inner, known))
        known, stride = _given(known, shared.column, ~shared.values), 1
    return branches


def _given(known: _Known, column: Subject, values: ValueSet) -> _Known:
    return {**known, column: known[column] & values if column in known else values}


def _narrow(pending: _Pending, known: _Known) -> _Pending:
    """Drop the rules that cannot hold here, and the tests that must."""
    narrowed: _Pending = []
    for index, formula in pending:
        parts = []
        for part in conjuncts(formula):
            if not isinstance(part, In) or part.column not in known:
                parts.append(part)
            elif not (values := part.values & known[part.column]):
                break
            elif values != known[part.column]:
                parts.append(In(part.column, _loosened(values, known[part.column])))
        else:
            narrowed.append((index, join(All, parts)))
            if not parts:
                break
    return narrowed


def _loosened(values: ValueSet, known: ValueSet) -> ValueSet:
    """Without the outer bounds that are known to hold."""
    if isinstance(values, Ranges) and isinstance(known, Ranges) and not values.outline.listed:
        if values.cuts and not values.to_above and not known.to_above and values.cuts[-1:] == known.cuts[-1:]:
            values = replace(values, cuts=values.cuts[:-1])
        if values.cuts and not values.from_below and not known.from_below and values.cuts[:1] == known.cuts[:1]:
            values = replace(values, cuts=values.cuts[1:], from_below=True)
    return values


def _shared_test(pending: _Pending, known: _Known) -> In | None:
    """A test that the first few rules all need, and that shuts out all but a few of the rest."""
    needs = [{p.column: p.values for p in conjuncts(formula) if isinstance(p, In)} for _, formula in pending]
    for column in needs[0]:
        run = [need[column] for need in takewhile(lambda need: column in need, needs)]  # noqa: B023
        if len(run) < 2 or len(needs) - len(run) > _MOST_REPEATED:
            continue
        if column in known:
            run = [values & known[column] for values in run]
        earlier, later = list(accumulate(run, or_)), list(accumulate(reversed(run), or_))[::-1]
        ends = [end for end in range(1, len(run)) if not earlier[end - 1] & later[end]]
        if isinstance(run[0], Ranges):
            ends.sort(key=lambda end: abs(2 * end - len(run)))
        values = earlier[ends[0] - 1 if ends else -1]
        everything = known.get(column, values | ~values)
        if values and values != everything:
            return In(column, _loosened(values, everything))
    return None
