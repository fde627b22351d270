"""From a lowered formula to plain predicates, each of which a target writes with one form.

A set of values becomes the plainest comparisons that describe it, and then whatever the target needs in order to send
missing values the right way. Where NaN lies above every number, as in PostgreSQL,

    In(x, above 5)               becomes      x > 5 and filled(x)
    In(x, below 5, or missing)   becomes      x < 5 or null(x) or blank(x)
"""

from collections.abc import Mapping
from dataclasses import replace
from math import inf, isnan

from treec.emit.notation import Forms
from treec.rules.conditions import Compare, IsMissing, Not, Op, Pattern, Relation, Test, all_of, any_of
from treec.rules.describe import describe
from treec.rules.lower import In, Match, Pair, columns_behind
from treec.rules.values import Choices, Ranges, ValueSet

_EMPTY_TEXT = Choices(frozenset({""}))


class IsBlank(IsMissing):
    """A test for the target's second spelling of missing. `IsMissing` is then a test for its null alone."""


def predicate_for(test: In, forms: Mapping[str, Forms], may_be_missing: bool = True) -> Test:
    """Holds on just the rows of the test. A guard is added only if some row needs it."""
    if isinstance(test.column, str):
        return _of_column(test.column, test.values, forms[test.column], may_be_missing)
    return _of_columns(test.column, test.values, forms)


def _of_columns(subject: Pair | Match, values: ValueSet, forms: Mapping[str, Forms]) -> Test:
    """No test asks for a missing pair or match, so a blank in any column behind it must fail."""
    names, test = columns_behind(subject), describe(In(subject, values))
    if not isinstance(test, Relation | Pattern | Not):  # it holds for all values, or for none
        either = (_of_column(name, Ranges((), bool(values)), forms[name], True) for name in names)
        return all_of(*either)
    guarded = (name for name in names if forms[name].blank and _passes_blank(test, name, forms[name].blank_as))
    return all_of(test, *(IsBlank(name, negated=True) for name in guarded))


def _passes_blank(test: Relation | Pattern | Not, name: str, blank_as: float | str | None) -> bool:
    if not isinstance(test, Relation):
        return isinstance(test, Not)
    op = test.op if name == test.column else test.op.mirrored
    if isinstance(blank_as, float) and isnan(blank_as):
        return op is Op.NE
    return blank_as != inf or op is not Op.LT


def _of_column(name: str, values: ValueSet, forms: Forms, may_be_missing: bool) -> Test:
    wants_missing, values = values.missing, replace(values, missing=False)
    null, blank = [IsMissing(name)] * bool(forms.null), [IsBlank(name)] * bool(forms.blank)
    present = (IsBlank if forms.filled else IsMissing)(name, negated=True)
    if not values:
        return any_of(*null, *blank) if wants_missing else all_of([*null, *blank][0], present)
    if values.outline.inverted and not values.outline.listed:
        return any_of(present, *null, *blank) if wants_missing else present
    if forms.blank_as == "":  # a constant like any other, so it can join the list
        values, blank = values | _EMPTY_TEXT if wants_missing else values & ~_EMPTY_TEXT, []
    truths = (Compare(name, Op.EQ, value) for value in values.outline.listed)  # each has a form of its own
    comparisons = any_of(*truths) if forms.true else describe(In(name, values))
    if wants_missing:
        return any_of(comparisons, *null, *blank)
    needs_guard = blank and may_be_missing and _lets_blanks_pass(values, forms)
    return all_of(comparisons, present) if needs_guard else comparisons


def _lets_blanks_pass(values: ValueSet, forms: Forms) -> bool:
    if isinstance(values, Choices):
        return False
    if not isinstance(forms.blank_as, float):
        return True
    return values.outline.inverted if isnan(forms.blank_as) else forms.blank_as in values
