"""The statements of a rule file."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

from treec.errors import TreecError
from treec.rules.conditions import Test, columns_of
from treec.rules.expressions import Expression, Points, columns_in
from treec.rules.source import Placed
from treec.rules.spelling import spell
from treec.rules.types import Blank, DateOrder, DecimalMark, Outcome, Type, Value

OTHERWISE = "otherwise"


class Gap(Enum):
    """The result of a rule that stands for the ELSE that an inner SQL CASE lacks: its rows are not decided."""

    GAP = "gap"


GAP = Gap.GAP
# What follows `then`.
Result: TypeAlias = Outcome | Expression | Gap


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
    # Words that count as missing among numbers, dates or booleans, as NA does: in any case and padding.
    markers: tuple[str, ...] = ()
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
        declared["marker of missing"] = ", ".join(map(spell, self.lowered_markers))
        return {aspect: value for aspect, value in declared.items() if value}

    @property
    def lowered_markers(self) -> list[str]:
        return sorted({marker.strip().lower() for marker in self.markers})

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
    """The name of the file's answer, and the outcomes that it may have."""

    name: str
    outcomes: tuple[Value, ...] = ()


class MatchAny(Statement):
    __slots__ = ()


class Statistics(NamedTuple):
    """The training rows that a rule decided, and the share of them that it got right, as `percent` writes it.

    For a rule of a score or of its bands, that figure is instead their event rate or their mean, as `measure` says.
    """

    rows: int
    figure: str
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
    """The claim that every row which passes a test gets an outcome or, if `negated`, that none does."""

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
        body = self.expression
        return list(dict.fromkeys(columns_in(body))) if isinstance(body, Expression) else names_in(body.rules)


def names_in(rules: Iterable[Rule]) -> list[str]:
    """The inputs and definitions that some rules test or give."""
    names: list[str] = []
    for rule in rules:
        names += columns_of(rule.test)
        names += columns_in(rule.result) if isinstance(rule.result, Expression) else ()
    return list(dict.fromkeys(names))


def labels_of(rules: Iterable[Rule]) -> tuple[str, ...]:
    """What each rule of a list is known by: its name, or else its position."""
    return tuple(rule.name or (f"R{at}" if rule.test else OTHERWISE) for at, rule in enumerate(rules, 1))
