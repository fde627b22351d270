"""From a lowered formula to plain predicates, each of which a target writes with one form.

A set of values becomes the plainest comparisons that describe it, and then whatever the target needs in order to send
missing values the right way. Where NaN lies above every number, as in PostgreSQL,

    In(x, above 5)               becomes      x > 5 and filled(x)
    In(x, below 5, or missing)   becomes      x < 5 or null(x) or blank(x)
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from math import inf, isnan
from typing import Literal, NamedTuple, TypeAlias

from treec.emit.notation import Forms
from treec.rules.conditions import And, Between, Compare, Member, Not, Op, Or, Pattern, Relation, Test
from treec.rules.describe import describe
from treec.rules.lower import In, Match, Pair, columns_behind
from treec.rules.values import Choices, Ranges, ValueSet

_EMPTY_TEXT = Choices(frozenset({""}))


class Probe(NamedTuple):
    """A test with no constant, in one of the column's `Forms`."""

    column: str
    form: str


class Junction(NamedTuple):
    word: Literal["and", "or"]
    parts: tuple[Predicate, ...]


Predicate: TypeAlias = Compare | Member | Between | Relation | Pattern | Not | Probe | Junction


def junction(word: Literal["and", "or"], predicates: Iterable[Predicate]) -> Predicate:
    parts = tuple(
        part
        for predicate in predicates
        for part in (predicate.parts if isinstance(predicate, Junction) and predicate.word == word else (predicate,))
    )
    return parts[0] if len(parts) == 1 else Junction(word, parts)


def predicate_for(test: In, forms: Mapping[str, Forms], may_be_missing: bool = True) -> Predicate:
    """Holds on just the rows of the test. A guard is added only if some row needs it."""
    if isinstance(test.column, str):
        return _of_column(test.column, test.values, forms[test.column], may_be_missing)
    return _of_columns(test.column, test.values, forms)


def _of_columns(subject: Pair | Match, values: ValueSet, forms: Mapping[str, Forms]) -> Predicate:
    """No test asks for a missing pair or match, so a blank in any column behind it must fail."""
    names, test = columns_behind(subject), describe(In(subject, values))
    if not isinstance(test, Relation | Pattern | Not):  # it holds for all values, or for none
        either = (_of_column(name, Ranges((), bool(values)), forms[name], True) for name in names)
        return junction("and", either)
    guarded = (name for name in names if forms[name].blank and _passes_blank(test, name, forms[name].blank_as))
    return junction("and", [test, *(Probe(name, forms[name].filled or "") for name in guarded)])


def _passes_blank(test: Relation | Pattern | Not, name: str, blank_as: float | str | None) -> bool:
    if not isinstance(test, Relation):
        return isinstance(test, Not)
    op = test.op if name == test.column else test.op.mirrored
    if isinstance(blank_as, float) and isnan(blank_as):
        return op is Op.NE
    return blank_as != inf or op is not Op.LT


def _of_column(name: str, values: ValueSet, forms: Forms, may_be_missing: bool) -> Predicate:
    wants_missing, values = values.missing, replace(values, missing=False)
    null, blank = ([Probe(name, form)] if form else [] for form in (forms.null, forms.blank))
    present = Probe(name, forms.filled or forms.not_null or "")
    if not values:
        return junction("or", null + blank) if wants_missing else junction("and", [(null + blank)[0], present])
    if values.outline.inverted and not values.outline.listed:
        return junction("or", [present, *null, *blank]) if wants_missing else present
    if forms.blank_as == "":  # a constant like any other, so it can join the list
        values, blank = values | _EMPTY_TEXT if wants_missing else values & ~_EMPTY_TEXT, []
    comparisons = _plain(describe(In(name, values)), forms)
    if wants_missing:
        return junction("or", [comparisons, *null, *blank])
    needs_guard = blank and may_be_missing and _lets_blanks_pass(values, forms)
    return junction("and", [comparisons, present]) if needs_guard else comparisons


def _lets_blanks_pass(values: ValueSet, forms: Forms) -> bool:
    if isinstance(values, Choices):
        return False
    if not isinstance(forms.blank_as, float):
        return True
    return values.outline.inverted if isnan(forms.blank_as) else forms.blank_as in values


def _plain(test: Test, forms: Forms) -> Predicate:
    if isinstance(test, And | Or):
        return junction("and" if isinstance(test, And) else "or", (_plain(part, forms) for part in test.parts))
    assert isinstance(test, Compare | Member | Between)
    if forms.true and forms.false:
        return junction("or", (Probe(test.column, forms.true if value else forms.false) for value in test.constants))
    return test
