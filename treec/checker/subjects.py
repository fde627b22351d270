"""Which axes a space needs, in an order in which each follows from those before it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from treec.checker.derived import Derivation, FirstMatch, Sum, formulas_in, sources_of
from treec.rules.conditions import Affix
from treec.rules.lower import In, Match, Pair, Subject, columns_behind, memberships
from treec.rules.pattern_index import PatternIndex
from treec.rules.statements import Input
from treec.rules.types import Blank, Type
from treec.rules.values import Choices, Cut, Ranges, ValueSet


def subjects_of(
    columns: Mapping[str, Input], tests: Sequence[In], derivations: Mapping[str, Derivation]
) -> dict[Subject, tuple[Input, list[ValueSet]]]:
    """Every input, and all else that the tests depend on: each as a column, with the sets that cut it into cells."""
    needed = {name for subject in {test.column for test in tests} for name in columns_behind(subject)}
    for name in reversed(list(derivations)):
        needed.update(sources_of(derivations[name]) if name in needed else ())
    found: dict[Subject, tuple[Input, list[ValueSet]]] = {}

    def add(each: Iterable[In]) -> None:
        for test in each:
            if test.column not in found:
                found[test.column] = _as_column(test.column, columns)
            found[test.column][1].append(test.values)

    found |= {name: (column, []) for name, column in columns.items() if name not in derivations}
    for name, derivation in derivations.items():
        if name in needed:
            add(test for formula in formulas_in(derivation) for test in memberships(formula))
            found[name] = _as_derived(columns[name], derivation)
    add(tests)
    for group in equated_texts(list(found), columns):
        # Texts that may be equal need the same cells and the same patterns.
        listed = [Choices(frozenset(found[name][0].values or ())) for name in group]
        sets = [*listed, *(values for name in group for values in found[name][1])]
        patterns = [subject for subject in found if isinstance(subject, Match) and subject.column in group]
        for name in group:
            column = found[name][0]
            found[name] = replace(column, blank=Blank.TESTED) if column.blank else column, sets
            add(In(pattern._replace(column=name), Choices(frozenset(), boolean=True)) for pattern in patterns)
    return found


def equated_texts(subjects: Iterable[Subject], columns: Mapping[str, Input]) -> list[list[str]]:
    """The groups of text columns that are compared with each other, directly or not."""
    groups: defaultdict[str, list[str]] = defaultdict(list)
    for pair in (s for s in subjects if isinstance(s, Pair) and columns[s.left].type is Type.TEXT):
        joined = sorted({*pair, *groups[pair.left], *groups[pair.right]})
        groups.update(dict.fromkeys(joined, joined))
    return [group for name, group in groups.items() if name == group[0]]


class Patterns(PatternIndex[Match]):
    """Those of one column, each with its axis."""

    def __init__(self, axes: Mapping[Match, int]) -> None:
        super().__init__(axes)
        self.axes = axes


def text_with(patterns: Sequence[Match], separator: str) -> str:
    """If the separator is in no pattern, this has none but these patterns and those that one of them implies."""
    start, end = (
        max((p.text for p in patterns if p.affix is a), key=len, default="") for a in (Affix.PREFIX, Affix.SUFFIX)
    )
    parts = [start]
    for text in sorted((p.text for p in patterns), key=lambda text: (-len(text), text)):
        parts += [text] * all(text not in part for part in (*parts, end))
    return separator.join([*parts, end])


def _as_column(subject: Subject, columns: Mapping[str, Input]) -> tuple[Input, list[ValueSet]]:
    if not isinstance(subject, Pair):
        return Input(str(subject), Type.BOOLEAN), []
    signs = (0.0, 1.0) if columns[subject.left].type is Type.TEXT else (-1.0, 0.0, 1.0)
    return Input(str(subject), Type.NUMBER, values=signs), [_each_of([0.0])]


def _as_derived(column: Input, derivation: Derivation) -> tuple[Input, list[ValueSet]]:
    kind = column.type.compared_as
    if not isinstance(derivation, FirstMatch):
        return Input(column.name, kind, required=isinstance(derivation, Sum)), []
    outcomes = tuple(dict.fromkeys(outcome for _, outcome in derivation.terms if outcome is not None))
    return Input(column.name, kind, values=outcomes or None), [_each_of(outcomes)] * kind.is_ordered


def _each_of(values: Iterable[Any]) -> Ranges:
    return Ranges(tuple(Cut(value, after) for value in sorted(values) for after in (False, True)))
