"""A whole file of rules, as it is written. For what its tests mean, see `lower`."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import permutations

from treec.notices import Notice
from treec.rules.conditions import Condition, IsMissing, Pattern, Relation, columns_of, conditions_of, size_of
from treec.rules.expressions import Column, Expression, Opaque
from treec.rules.source import Source
from treec.rules.statements import (
    Assertion,
    DecisionList,
    Definition,
    Input,
    MatchAny,
    Monotone,
    Output,
    Rule,
    labels_of,
    names_in,
)
from treec.rules.types import Outcome, Type, Value, type_of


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
    # It takes a search, which a command that has no use for them is spared.
    find_caveats: Callable[[], Iterable[Caveat]] = field(default=tuple, compare=False, repr=False)

    @cached_property
    def caveats(self) -> tuple[Caveat, ...]:
        return tuple(self.find_caveats())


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
        ordered = (name for c in conditions if isinstance(c, Relation) and c.op.is_order for name in columns_of(c))
        types |= {name: types.get(name) or Type.NUMBER for name in (*self._operands, *ordered)}
        return types | {a: types.get(a) or types.get(b) for pair in pairs for a, b in permutations(pair)}

    @property
    def _operands(self) -> list[str]:
        return [name for definition in self.definitions if not definition.rules for name in definition.uses]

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
        compared = {c.column for c in self.conditions if not isinstance(c, IsMissing)}
        compared |= {c.other for c in self.conditions if isinstance(c, Relation)}
        return frozenset(self.used_columns.keys() - compared - set(self._operands))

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
