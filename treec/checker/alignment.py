"""Put two rule sets over the same rows, so that they can be compared, and say where that cannot be done."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain
from typing import Any

from treec.checker.derived import Derivation, derivations, primed, renamed, with_sources_renamed
from treec.errors import TreecError
from treec.rules.ast import Query, RuleSet
from treec.rules.blanks import with_blanks_missing
from treec.rules.conditions import IsMissing, Pattern, Relation, columns_of
from treec.rules.expressions import Column
from treec.rules.lower import ALWAYS, All, Formula, In, lowering, memberships, rewritten
from treec.rules.statements import Definition, Input, names_in
from treec.rules.types import Blank, Type
from treec.rules.values import Choices, Cut, Ranges, ValueSet


@dataclass(frozen=True)
class Mismatch:
    """A difference outside the rules, which keeps two files from being equivalent whatever their rules say."""

    kind: str
    message: str
    column: str | None = None


@dataclass(frozen=True)
class Alignment:
    """Each side's formulas, over the values that a row holds before either side has read it."""

    columns: dict[str, Input]
    old: list[Formula]
    new: list[Formula]
    # The rows that keep the promises, where `columns` cannot say so.
    promised: Formula = ALWAYS
    derivations: dict[str, Derivation] = field(default_factory=dict)
    # For each side, what its columns are called here. Definitions that differ have different names.
    names: tuple[dict[str, str], ...] = ()


def align(old: RuleSet, new: RuleSet) -> Alignment:
    computed = [derivations(rules).keys() for rules in (old, new)]
    names = _free_names((old, new), computed)
    own = [
        {now: replace(r.columns[was], name=now) for was, now in n.items()}
        for r, n in zip((old, new), names, strict=True)
    ]
    columns, promised = own[0] | own[1], []
    for name in (name for name in own[0] if name in own[1]):
        columns[name], hole = _shared(own[0][name], own[1][name], old, new)
        promised += [In(name, ~hole)] if hole else []

    def as_read(column: Input, shared: Input) -> Input:
        column = replace(column, type=shared.type)
        return with_blanks_missing(column) if shared.blank and not column.blank else column

    lowered = []
    # Two versions of a file share most of their rules, which mean the same if the columns do.
    lowering_in = cache(lambda read: lowering({column.name: column for column in read}))
    named: dict[tuple[Derivation, Type], str] = {}
    for rules, renaming, prefix in zip((old, new), names, ("old_", "new_"), strict=True):
        inputs = (as_read(c, columns[renaming[name]]) if name in renaming else c for name, c in rules.columns.items())
        read = replace(rules, inputs=tuple(inputs), definitions=())
        for name, derivation in derivations(read).items():
            column = rules.columns[name]
            key = with_sources_renamed(derivation, renaming), column.type.compared_as
            renaming[name] = named.setdefault(key, primed(prefix * (name in columns) + name, columns))
            columns.setdefault(
                renaming[name], Definition(renaming[name], key[1], order=column.order, expression=Column(name))
            )
        formulas = list(map(lowering_in(tuple(read.columns.values())), read.rules))
        lowered.append([renamed(formula, renaming) for formula in formulas] if rules.definitions else formulas)
    for name in own[0].keys() & own[1].keys():
        if own[0][name].trimmed != own[1][name].trimmed and _is_plainly_tested(name, old, new):
            side = int(own[1][name].trimmed)
            lowered[side] = _untrimmed(lowered[side], own[side][name], [*lowered[0], *lowered[1]])
            columns[name] = replace(columns[name], trimmed=False)
    derived = {name: derivation for (derivation, _), name in named.items()}
    return Alignment(columns, lowered[0], lowered[1], All(tuple(promised)), derived, tuple(names))


def _is_plainly_tested(name: str, *sides: RuleSet) -> bool:
    """Whether nothing tests the column but the answer's rules, and those only against constants."""
    ties = (c for rules in sides for c in rules.conditions if isinstance(c, Relation | Pattern))
    uses = (definition.uses for rules in sides for definition in rules.definitions if definition.rules)
    return not any(name in names for names in chain(map(columns_of, ties), uses))


def mismatches(old: RuleSet, new: RuleSet) -> Iterator[Mismatch]:
    before, after = old.query or Query(), new.query or Query()
    for name in (name for name in old.columns if name in new.columns):
        # SQL is given numbers and dates, and never their text.
        aspects = {"zone"} if old.query or new.query else {*old.columns[name].spelling, *new.columns[name].spelling}
        is_used = (name in rules.used_columns or name in names_in(rules.rules) for rules in (old, new))
        if old.columns[name].trimmed != new.columns[name].trimmed and not _is_plainly_tested(name, old, new):
            side = "old" if old.columns[name].trimmed else "new"
            yield Mismatch("reading", f"only the {side} rules trim `{name}`", name)
        for aspect in sorted(aspects) if aspects and any(is_used) else ():
            was, now = (rules.columns[name].spelling.get(aspect) for rules in (old, new))
            if was != now:
                was, now = (f"`{value}`" if value else "not declared" for value in (was, now))
                yield Mismatch("reading", f"the {aspect} of `{name}` was {was} and is {now}", name)
    for name, was in before.qualifiers.items():
        if (now := after.qualifiers.get(name, was)) != was:
            yield Mismatch("table", f"`{name}` came from `{was}` and comes from `{now}`", name)
    for side, one, other in (("old", before, after), ("new", after, before)):
        for name in (notice.column for notice in other.assumptions if notice.column in one.converted):
            yield Mismatch("reading", f"only the {side} SQL converts `{name}` before it compares it", name)
        for clause in [clause for clause in one.clauses if clause not in other.clauses][:1]:
            if all(clause.sql != each.sql for each in other.clauses):
                yield Mismatch("query", f"only the {side} SQL has `{clause.sql[:200]}`, which can change the answers")
            elif side == "new":
                yield Mismatch("query", f"`{clause.sql[:200]}` is not known to do the same each time")
    if before.table and after.table and before.table.sql != after.table.sql:
        yield Mismatch("table", f"the rows came from `{before.table}` and come from `{after.table}`")
    if before.clauses != after.clauses and set(before.clauses) == set(after.clauses):
        yield Mismatch("query", "the parts of the query stand in another order")


def _free_names(sides: Sequence[RuleSet], computed: Sequence[Collection[str]]) -> list[dict[str, str]]:
    """Inputs keep their names. Each expression of SQL, of one type, gets one that nothing else has."""
    taken = {name for rules in sides for name, c in rules.columns.items() if not isinstance(c, Definition)}
    by_value: dict[Any, str] = {}

    def name_of(column: Input) -> str:
        if not isinstance(column, Definition):
            return column.name
        name = by_value.setdefault((column.expression, column.type), primed(column.name, taken))
        taken.add(name)
        return name

    pairs = zip(sides, computed, strict=True)
    return [{name: name_of(c) for name, c in rules.columns.items() if name not in skipped} for rules, skipped in pairs]


def _shared(first: Input, second: Input, old: RuleSet, new: RuleSet) -> tuple[Input, ValueSet | None]:
    """A column of both. A promise is kept only if no file that declares the column makes a different one."""
    if first.type.compared_as is not second.type.compared_as:
        if _is_typed(first, old) and _is_typed(second, new):
            message = f"`{first.name}` is {first.type} in the old rules and {second.type} in the new"
            raise TreecError(message, hint="the two cannot be given the same rows; make the types agree")
        column = first if _is_typed(first, old) else second
    elif first.has_promise and second.has_promise:
        column = _weaker(first, second)
    else:
        column = second if second.has_promise else first
    both = tuple(value for value in first.sentinels if value in second.sentinels)
    column = replace(
        column, sentinels=both, blank=max(first.blank, second.blank), trimmed=first.trimmed or second.trimmed
    )
    if column.type.compared_as not in (Type.NUMBER, Type.TEXT):
        column = replace(column, blank=Blank.MISSING)
    # What is missing to one side alone is a value to the other, and no promise about values rules it out.
    own = [value for side in (first, second) for value in side.sentinels if not side.required and value not in both]
    return _admitting(column, [value for value in own if not column.allows(value)])


def _is_typed(column: Input, rules: RuleSet) -> bool:
    """A column that is only ever tested for being missing is text for want of anything better."""
    has_values = any(column.name in columns_of(c) for c in rules.conditions if not isinstance(c, IsMissing))
    return column.type is not Type.TEXT or has_values or bool(column.sentinels)


def _weaker(first: Input, second: Input) -> Input:
    """A declaration that allows every value that either allows."""
    lows, highs = [first.low, second.low], [first.high, second.high]
    return Input(
        first.name,
        first.type if first.type is second.type else first.type.compared_as,
        low=None if None in lows else min(lows),  # type: ignore[type-var]
        high=None if None in highs else max(highs),  # type: ignore[type-var]
        values=first.values and second.values and (*first.values, *second.values),
        required=first.required and second.required,
    )


def _admitting(column: Input, values: list[Any]) -> tuple[Input, ValueSet | None]:
    """A declaration that allows these values too, and the others that it lets in by that."""
    if not values:
        return column, None
    is_whole = column.type is not Type.INTEGER or all(value % 1 == 0 for value in values)
    wider = replace(
        column,
        type=column.type if is_whole else Type.NUMBER,
        low=None if column.low is None else min(column.low, *values),
        high=None if column.high is None else max(column.high, *values),
        values=column.values and (*column.values, *values),
    )
    if not column.type.is_ordered:
        return wider, None
    ends = tuple(Cut(end, after) for end, after in ((column.low, False), (column.high, True)) if end is not None)
    admitted = Ranges(tuple(Cut(value, after) for value in sorted(set(values)) for after in (False, True)))
    return wider, ~(Ranges(ends, from_below=column.low is None, missing=True) | admitted)


def _untrimmed(formulas: list[Formula], column: Input, everything: list[Formula]) -> list[Formula]:
    """Tests on a trimmed column, as tests on its raw text. One padded spelling of each value stands for them all."""
    tests = (test.values for formula in everything for test in memberships(formula) if test.column == column.name)
    texts = {str(text) for values in tests if isinstance(values, Choices) for text in values.listed}
    for text in {"", *(text.strip(" ") for text in texts)}:
        texts.add(next(padded for spaces in range(1, len(texts) + 2) if (padded := text + " " * spaces) not in texts))

    def on_raw_text(test: In) -> ValueSet:
        values = test.values
        if test.column != column.name or not isinstance(values, Choices):
            return values
        trimmed = {text: text.strip(" ") or ("" if column.blank else None) for text in texts}
        return replace(values, listed=frozenset(t for t in texts if (trimmed[t] in values) != values.inverted))

    return [rewritten(formula, on_raw_text) for formula in formulas]
