"""Rules as they are written. For what they mean, see `lower`."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from enum import Enum, IntEnum, StrEnum
from functools import cached_property
from itertools import permutations
from typing import Any, ClassVar, NamedTuple, TypeAlias

from treec.errors import TreecError
from treec.notices import Notice
from treec.rules.expressions import Column, Expression, Opaque, Points, columns_in

# A number in a test is always a float. An outcome keeps the type that it was written in.
Value: TypeAlias = float | int | str | bool | date
Outcome: TypeAlias = Value | None

OTHERWISE = "otherwise"


class Gap(Enum):
    """The result of a rule that stands for the ELSE that an inner SQL CASE lacks: its rows are not decided."""

    GAP = "gap"


GAP = Gap.GAP
# What follows `then`.
Result: TypeAlias = Outcome | Expression | Gap


class Type(StrEnum):
    NUMBER = "number"
    INTEGER = "integer"
    TEXT = "text"
    BOOLEAN = "boolean"
    DATE = "date"

    @property
    def is_ordered(self) -> bool:
        return self not in (Type.TEXT, Type.BOOLEAN)

    @property
    def compared_as(self) -> Type:
        """`integer` is only a promise: 30.5 is still compared as 30.5."""
        return Type.NUMBER if self is Type.INTEGER else self


def type_of(value: Value) -> Type:
    if isinstance(value, str):
        return Type.TEXT
    if isinstance(value, bool):
        return Type.BOOLEAN
    return Type.DATE if isinstance(value, date) else Type.NUMBER


class DecimalMark(StrEnum):
    POINT = "."
    COMMA = ","


class DateOrder(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


class Blank(IntEnum):
    """What NaN, or empty text, is in a column."""

    MISSING = 0
    # In SQL it is a value like any other, and some SQL asks for that very value.
    VALUE = 1
    TESTED = 2


class Op(StrEnum):
    LT = "<"
    LE = "<="
    GT = ">"
    GE = ">="
    EQ = "is"
    NE = "is not"

    @property
    def is_order(self) -> bool:
        return self not in (Op.EQ, Op.NE)

    @property
    def mirrored(self) -> Op:
        """With its two sides swapped."""
        return Op(self.translate(str.maketrans("<>", "><")))


class Affix(StrEnum):
    PREFIX = "starts with"
    SUFFIX = "ends with"
    SUBSTRING = "contains"

    @property
    def infinitive(self) -> str:
        return self.replace("starts", "start").replace("ends", "end").removesuffix("s")

    def is_in(self, text: str, part: str) -> bool:
        if self is Affix.SUBSTRING:
            return part in text
        return text.startswith(part) if self is Affix.PREFIX else text.endswith(part)


class Place(NamedTuple):
    line: int
    column: int


@dataclass(frozen=True, slots=True)
class Placed:
    place: Place | None = field(default=None, compare=False, repr=False, kw_only=True)


@dataclass(frozen=True, slots=True)
class Compare(Placed):
    column: str
    op: Op
    value: Value
    # The constants that were written without quotes.
    words: tuple[str, ...] = field(default=(), compare=False, repr=False, kw_only=True)

    @property
    def constants(self) -> tuple[Value, ...]:
        return (self.value,)


@dataclass(frozen=True, slots=True)
class Member(Placed):
    column: str
    constants: tuple[Value, ...]
    negated: bool = False
    words: tuple[str, ...] = field(default=(), compare=False, repr=False, kw_only=True)


@dataclass(frozen=True, slots=True)
class Between(Placed):
    column: str
    low: Value
    high: Value

    @property
    def constants(self) -> tuple[Value, ...]:
        return (self.low, self.high)


@dataclass(frozen=True, slots=True)
class IsMissing(Placed):
    column: str
    negated: bool = False

    @property
    def constants(self) -> tuple[Value, ...]:
        return ()


@dataclass(frozen=True, slots=True)
class Relation(Placed):
    """A comparison of two columns."""

    column: str
    op: Op
    other: str
    constants: ClassVar[tuple[Value, ...]] = ()


@dataclass(frozen=True, slots=True)
class Pattern(Placed):
    column: str
    affix: Affix
    text: str
    constants: ClassVar[tuple[Value, ...]] = ()


@dataclass(frozen=True, slots=True)
class And:
    """Two or more parts, none of them an `And`: build it with `all_of`."""

    parts: tuple[Test, ...]


@dataclass(frozen=True, slots=True)
class Or:
    """Two or more parts, none of them an `Or`: build it with `any_of`."""

    parts: tuple[Test, ...]


@dataclass(frozen=True, slots=True)
class Not:
    part: Test


Condition: TypeAlias = Compare | Member | Between | IsMissing | Relation | Pattern
Test: TypeAlias = Condition | And | Or | Not


def all_of(*tests: Test) -> Test:
    return _join(And, tests)


def any_of(*tests: Test) -> Test:
    return _join(Or, tests)


def always(column: str) -> Test:
    """The language has no `true`, but this holds for every row."""
    return any_of(IsMissing(column), IsMissing(column, negated=True))


def never(column: str) -> Test:
    return all_of(IsMissing(column), IsMissing(column, negated=True))


def _join(kind: type[And | Or], tests: tuple[Test, ...]) -> Test:
    parts = tuple(part for test in tests for part in (test.parts if isinstance(test, kind) else (test,)))
    return parts[0] if len(parts) == 1 else kind(parts)


def conditions_of(test: Test) -> Iterator[Condition]:
    """The tests on single columns, in reading order."""
    pending = [test]
    while pending:
        test = pending.pop()
        if isinstance(test, And | Or):
            pending.extend(reversed(test.parts))
        elif isinstance(test, Not):
            pending.append(test.part)
        else:
            yield test


def columns_of(test: Test | None) -> Iterator[str]:
    for condition in conditions_of(test) if test else ():
        yield from (condition.column, condition.other) if isinstance(condition, Relation) else (condition.column,)


def mentions(test: Test | None, columns: Collection[str]) -> bool:
    return any(name in columns for name in columns_of(test))


def size_of(test: Test) -> int:
    """How many conditions a reader has to read: `between` is two, any other test one."""
    return sum(1 + isinstance(condition, Between) for condition in conditions_of(test))


@dataclass(frozen=True, slots=True, kw_only=True)
class Statement(Placed):
    """Comments are kept as the text after their `#`."""

    above: tuple[str, ...] = ()
    beside: str | None = None


@dataclass(frozen=True, slots=True)
class Input(Statement):
    """A column: how its cells are read, which bears on answers, and what is promised about it, which does not."""

    name: str
    type: Type
    low: Value | None = None
    high: Value | None = None
    values: tuple[Value, ...] | None = None
    required: bool = False
    trimmed: bool = False
    # Values that count as missing, such as -999.
    sentinels: tuple[Value, ...] = ()
    # How text spells its numbers, or its dates, where `1.500` or `01/02/2024` could be read in two ways.
    decimal_mark: DecimalMark | None = None
    date_order: DateOrder | None = None
    # An IANA time zone. A timestamp that has a zone or an offset of its own counts as its day there.
    zone: str | None = None
    blank: Blank = Blank.MISSING
    # The texts that `<` and the like can compare, from the lowest up.
    order: tuple[Value, ...] = ()

    @property
    def spelling(self) -> dict[str, str]:
        """What is declared about turning a cell into a value."""
        declared = {"decimal mark": self.decimal_mark, "date order": self.date_order, "zone": self.zone}
        return {aspect: value for aspect, value in declared.items() if value}

    @property
    def has_promise(self) -> bool:
        is_bounded = self.low is not None or self.high is not None
        return self.type is Type.INTEGER or is_bounded or self.values is not None or self.required

    def allows(self, value: Any) -> bool:
        """Whether a value, or None for missing, keeps the promises."""
        if self.trimmed and value is not None:
            value = value.strip(" ") or None
        if value is None or value in self.sentinels:
            return not self.required
        return (
            (self.type is not Type.INTEGER or value % 1 == 0)
            and (self.low is None or value >= self.low)
            and (self.high is None or value <= self.high)
            and (self.values is None or value in self.values)
        )


@dataclass(frozen=True, slots=True)
class Output(Statement):
    name: str
    outcomes: tuple[Value, ...] = ()


@dataclass(frozen=True, slots=True)
class MatchAny(Statement):
    pass


class Statistics(NamedTuple):
    """The training rows that a rule decided, and the share of them that it got right, as `percent` writes it.

    For a rule of a score or of its bands, that figure is instead their event rate or their mean, as `measure` says.
    """

    rows: int
    hit_rate: str
    measure: str | None = None


@dataclass(frozen=True, slots=True)
class Rule(Statement):
    """`test` is None for `otherwise`, and `result` is None for `then missing`."""

    test: Test | None
    result: Result
    name: str | None = None
    statistics: Statistics | None = None
    # The reason that is given to the person affected.
    because: str | None = None

    @property
    def points(self) -> Decimal:
        """What a rule of a score adds."""
        assert isinstance(self.result, Points)
        return self.result.amount

    @property
    def outcome(self) -> Outcome:
        """The constant that the rule gives. Every rule that has passed `runnable` has one."""
        if isinstance(self.result, Expression):
            raise TreecError(f"the result `{self.result}` is computed, and so is no outcome")
        return None if isinstance(self.result, Gap) else self.result


@dataclass(frozen=True, slots=True)
class Assertion(Statement):
    test: Test
    outcome: Outcome
    negated: bool = False


@dataclass(frozen=True, slots=True)
class Monotone(Statement):
    """The claim that more of an input never raises a definition or, if `is_rising`, never lowers it."""

    column: str
    is_rising: bool
    target: str


@dataclass(frozen=True)
class Scorecard:
    """Every rule that holds adds its points to the base."""

    base: Decimal
    rules: tuple[Rule, ...]

    @cached_property
    def scale(self) -> int:
        """The power of ten that makes all points whole. Every target sums those, and divides once."""
        amounts = (self.base, *(rule.points for rule in self.rules))
        return int(10 ** max(0, *(-int(amount.normalize().as_tuple().exponent) for amount in amounts)))


@dataclass(frozen=True)
class DecisionList:
    """An `output` that is not the file's answer. The first rule that holds decides."""

    rules: tuple[Rule, ...]
    outcomes: tuple[Value, ...] = ()
    match_any: MatchAny | None = None
    assertions: tuple[Assertion, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Definition(Input):
    """A column that is computed from the inputs and from the definitions before it."""

    expression: Expression | Scorecard | DecisionList

    @property
    def rules(self) -> tuple[Rule, ...]:
        return self.expression.rules if isinstance(self.expression, Scorecard | DecisionList) else ()

    @property
    def uses(self) -> list[str]:
        if isinstance(self.expression, Scorecard | DecisionList):
            return names_in(self.rules)
        return list(dict.fromkeys(columns_in(self.expression)))


def names_in(rules: Iterable[Rule]) -> list[str]:
    """The inputs and definitions that some rules test or give."""
    names: dict[str, None] = {}
    for rule in rules:
        names |= dict.fromkeys(columns_of(rule.test))
        names |= dict.fromkeys(columns_in(rule.result) if isinstance(rule.result, Expression) else ())
    return list(names)


def labels_of(rules: Iterable[Rule]) -> tuple[str, ...]:
    """What each rule of a list is known by: its name, or else its position."""
    return tuple(rule.name or (f"R{at}" if rule.test else OTHERWISE) for at, rule in enumerate(rules, 1))


class Source(NamedTuple):
    """The text that rules were read from, for messages."""

    name: str
    text: str


def located(message: str, source: Source | None, place: Place | None, hint: str | None) -> TreecError:
    """An error that shows its line of the source."""
    if source is None or place is None:
        return TreecError(message, hint=hint, source=source.name if source else None)
    excerpt = "".join(source.text.split("\n")[place.line - 1 : place.line]) or None
    return TreecError(message, hint=hint, source=source.name, line=place.line, column=place.column, excerpt=excerpt)


@dataclass(frozen=True)
class Caveat:
    """A row with a blank in `column`, to which SQL gives one answer and the rule language another."""

    column: str
    example: dict[str, Outcome]
    in_sql: Outcome | Expression
    in_treec: Outcome | Expression


@dataclass(frozen=True)
class Query:
    """What SQL says beside its CASE."""

    # The plain table that it reads, and all else that bears on which rows get which answer.
    table: Opaque | None = None
    clauses: tuple[Opaque, ...] = ()
    # By column: the table that its name was qualified with.
    qualifiers: Mapping[str, str] = field(default_factory=dict)
    # The rules of its `rule` column, whose results are labels.
    labels: tuple[Rule, ...] = ()
    # The columns that it converts before it compares them, as by a cast to DATE.
    converted: frozenset[str] = frozenset()
    # What had to be taken for granted in order to read it.
    assumptions: tuple[Notice, ...] = ()
    caveats: tuple[Caveat, ...] = ()


@dataclass(frozen=True)
class RuleSet:
    """A file: its inputs, its definitions, and the rules that give its answer.

    The first of `rules` that holds decides, and `otherwise`, if there is one, is the last. Where the answer is a score
    or a `let`, that is the last definition, and the one rule gives its value.
    """

    rules: tuple[Rule, ...]
    inputs: tuple[Input, ...] = ()
    output: Output | None = None
    match_any: MatchAny | None = None
    assertions: tuple[Assertion, ...] = ()
    opening_comments: tuple[str, ...] = ()
    closing_comments: tuple[str, ...] = ()
    source: Source | None = field(default=None, compare=False, repr=False)
    definitions: tuple[Definition, ...] = ()
    query: Query | None = field(default=None, hash=False)
    monotone: tuple[Monotone, ...] = ()

    @cached_property
    def passed_on(self) -> Definition | None:
        """The score or `let` that is the answer, if one is."""
        return next((d for d in self.definitions if self.rules == (Rule(None, Column(d.name), d.name),)), None)

    @cached_property
    def all_rules(self) -> tuple[Rule, ...]:
        return (*(rule for definition in self.definitions for rule in definition.rules), *self.rules)

    @cached_property
    def all_assertions(self) -> tuple[Assertion, ...]:
        lists = (d.expression for d in self.definitions if isinstance(d.expression, DecisionList))
        return (*(claim for each in lists for claim in each.assertions), *self.assertions)

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """What each rule is known by: its name, or else its position."""
        return labels_of(self.rules)

    @cached_property
    def answers(self) -> tuple[Outcome, ...]:
        """The outcome of each rule, and last that of the gap."""
        return (*(rule.outcome for rule in self.rules), None)

    @cached_property
    def explanations(self) -> tuple[tuple[Outcome, str | None], ...]:
        """Each of the `answers`, with its rule's label."""
        return tuple(zip(self.answers, (*self.labels, None), strict=True))

    @cached_property
    def conditions(self) -> tuple[Condition, ...]:
        """The conditions of all rules; assertions decide nothing and are left out."""
        return tuple(c for rule in self.all_rules if rule.test is not None for c in conditions_of(rule.test))

    @cached_property
    def count(self) -> int:
        """The number of rules, `otherwise` aside."""
        return sum(rule.test is not None for rule in self.all_rules)

    @cached_property
    def size(self) -> int:
        return sum(size_of(rule.test) for rule in self.all_rules if rule.test is not None)

    @cached_property
    def columns(self) -> dict[str, Input]:
        """Every input and definition by name. An undeclared input is typed by its use, or else is text."""
        defined: dict[str, Input] = {definition.name: definition for definition in self.definitions}
        inputs: Iterable[Input] = self.inputs
        if not inputs and self.query is None:
            inputs = (Input(name, kind or Type.TEXT) for name, kind in self._types_by_use.items())
        return {column.name: column for column in inputs if column.name not in defined} | defined

    @cached_property
    def _types_by_use(self) -> dict[str, Type | None]:
        """That of the first constant that a column meets; or else of a column that it is compared with; or a number."""
        conditions = (*self.conditions, *(c for claim in self.all_assertions for c in conditions_of(claim.test)))
        types: dict[str, Type | None] = {definition.name: definition.type for definition in self.definitions}
        for condition in conditions:
            if types.get(condition.column) is None:
                kind = type_of(condition.constants[0]) if condition.constants else None
                types[condition.column] = Type.TEXT if isinstance(condition, Pattern) else kind
        pairs = [(c.column, c.other) for c in conditions if isinstance(c, Relation)]
        for first, second in pairs * 2:
            types[first] = types.get(first) or types.get(second)
            types[second] = types.get(second) or types[first]
        operands = (name for definition in self.definitions if not definition.rules for name in definition.uses)
        ordered = (
            name for c in conditions if isinstance(c, Relation) and c.op.is_order for name in (c.column, c.other)
        )
        types |= {name: types.get(name) or Type.NUMBER for name in (*operands, *ordered)}
        return types | {
            name: types.get(name) or types.get(other) for pair in pairs for name, other in permutations(pair)
        }

    def has_type_by_use(self, name: str) -> bool:
        return self._types_by_use.get(name) is not None

    @cached_property
    def untyped(self) -> frozenset[str]:
        """Undeclared inputs that are only tested for being missing. They count as text, for want of anything better."""
        if self.inputs:
            return frozenset()
        return frozenset(name for name in self.only_tested_for_missing if self.columns[name].type is Type.TEXT)

    @cached_property
    def only_tested_for_missing(self) -> frozenset[str]:
        compared = {name for c in self.conditions if not isinstance(c, IsMissing) for name in columns_of(c)}
        operands = {name for definition in self.definitions if not definition.rules for name in definition.uses}
        return frozenset(self.used_columns.keys() - compared - operands)

    @cached_property
    def used_columns(self) -> dict[str, Input]:
        """The inputs that some rule or definition uses: all that a row needs in order to be scored."""
        used = {*names_in(self.rules), *(name for definition in self.definitions for name in definition.uses)}
        return {name: c for name, c in self.columns.items() if name in used and not isinstance(c, Definition)}

    @cached_property
    def outcomes(self) -> tuple[Value, ...]:
        """The answers that rules give, in order of first use."""
        return tuple(dict.fromkeys(rule.result for rule in self.rules if isinstance(rule.result, Value)))

    @cached_property
    def outcome_type(self) -> Type:
        if self.passed_on:
            return self.passed_on.type
        outcomes = self.outcomes or (self.output.outcomes if self.output else ())
        if not outcomes:
            return Type.TEXT
        return Type.INTEGER if all(type(outcome) is int for outcome in outcomes) else type_of(outcomes[0])
