"""The inputs of a SQL CASE: its columns, and the expressions that have to stand as inputs of their own."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from sqlglot import exp

from treec.rules.ast import RuleSet
from treec.rules.conditions import Test, columns_of
from treec.rules.expressions import Arithmetic, Column, Constant, Expression, Opaque, columns_in
from treec.rules.phrase import formula_phrase
from treec.rules.source import Place
from treec.rules.statements import Definition, Input
from treec.rules.types import Blank, Type
from treec.syntax.sql.arithmetic import OPERATORS, is_arithmetic, is_whole, let_of
from treec.syntax.sql.constants import Known, constant_of, exact_cast, text_of
from treec.syntax.sql.expressions import is_next_value, is_volatile, opaque
from treec.syntax.sql.forms import Fillings, Recogniser
from treec.syntax.sql.parsing import Parsed, bare
from treec.syntax.sql.semantics import Form


class Operand(NamedTuple):
    """What is compared, without the casts and forms that change no value, and what those say about it."""

    node: Any
    type: Type | None = None
    trimmed: bool = False
    zone: str | None = None


class ReadAgain(Exception):
    """A later test has shown that a column was misread in an earlier one."""


class Inputs:
    def __init__(self, parsed: Parsed, cases: Iterable[Any], other: RuleSet, is_alone: bool) -> None:
        """The `other` rules, which the SQL will be compared with, can settle a name's case and a column's type.

        A CASE that `is_alone` is only checked, and never compared with another or run.
        """
        self._parsed, self._other, self._is_alone = parsed, other, is_alone
        self.semantics, self.forms = parsed.semantics, Recogniser(parsed.semantics)
        self.is_beside_sql = other.query is not None
        self._tables: defaultdict[str, set[str]] = defaultdict(set)
        for column in (column for case in cases for column in case.find_all(exp.Column)):
            self._tables[column.name.lower()].update([_qualifier(column)] if column.table else [])
        # Columns whose casts are not the columns themselves, which are also compared without them.
        self._kept_casts: set[str] = set()
        # Columns that are compared with two types, between which engines convert in different ways.
        self._mixed: set[str] = set()
        # The types of the columns that meet other columns, which only a whole reading can settle.
        self._shared_types: dict[str, Type] | None = None
        self._once_tested_blanks: set[str] = set()

    def begin(self) -> None:
        """Begin a reading of the CASE. Of earlier ones, only what they found out about the columns is kept."""
        columns = self._other.columns
        self._spellings = {name.lower(): name for name in columns}
        self._types: dict[str, Type | None] = {}
        # By column: whether it is trimmed, its zone, and whether it is converted.
        self._readings: defaultdict[str, dict[str, Any]] = defaultdict(dict)
        self._cast: set[str] = set()
        self._whole = {name for name, column in columns.items() if self._is_alone and column.type is Type.INTEGER}
        self._defined: dict[Expression, tuple[str, Place | None]] = {}
        self.tested_blanks: set[str] = set()
        # The columns that must have one type, with the type to take if nothing tells.
        self._groups: list[tuple[list[str], Type]] = []
        # The columns that a `let` computes with.
        self.operands: dict[str, None] = {}
        self.zones: dict[str, str] = {}

    def declarations(self) -> tuple[tuple[Input, ...], tuple[Definition, ...]]:
        """What is only tested for NULL has the type that the other rules give it, or else is text."""
        definitions = []
        for expression, (name, place) in self._defined.items():
            usual = next((d.type for d in self._other.definitions if d.expression == expression), Type.TEXT)
            kind = self._types[name] or usual
            blank = self._blank(name, kind) if isinstance(expression, Opaque) else Blank.MISSING
            kind = self._narrowed(name, kind)
            definitions.append(Definition(name, kind, blank=blank, expression=expression, place=place))
        inputs = []
        for name in (name for name in self._types if all(name != each.name for each in definitions)):
            kind, reading = self.type_of(name), self._readings[name]
            zone = (reading.get("zone") or self.zones.get(name)) if kind is Type.DATE else None
            trimmed, blank = bool(reading.get("trimmed")), self._blank(name, kind)
            inputs.append(Input(name, self._narrowed(name, kind), trimmed=trimmed, zone=zone, blank=blank))
        return tuple(inputs), tuple(definitions)

    def settle(self) -> None:
        """After a first reading, give each column that meets others their type, and read again."""
        if not self._groups or self._shared_types is not None:
            return
        names = (name for group, _ in self._groups for name in group)
        known = {name: kind for name in names if (kind := self._types.get(name) or self._usual_type(name))}
        self._shared_types, self._once_tested_blanks = _spread_types(known, self._groups), self.tested_blanks
        raise ReadAgain

    def shared_type(self, sides: list[Any], usual: Type) -> Type | None:
        """The type of two things that are compared, if each is a column or a `let`, and they have the same."""
        operands = [self.operand(side) for side in sides]
        groups = [[name] if (name := self.name_of(each.node)) else self._let_columns(each.node) for each in operands]
        if not all(groups) or not all(self.name_of(each.node) or is_arithmetic(each.node) for each in operands):
            return None
        kinds = {each.type if self.name_of(each.node) else Type.NUMBER for each in operands} - {None}
        names = [name for group in groups for name in group]
        self._groups.append((names, next(iter(kinds), None) or usual))
        kinds |= set(map(self._settled, names))
        are_held = all(self.name_of(each.node) or self._let(each.node) for each in operands)
        return kinds.pop() if len(kinds) == 1 and are_held else None

    def has_form(self, node: Any) -> bool:
        return any(self.forms.matches(bare(node), "column"))

    def constant(self, node: Any) -> Known | None:
        try:
            return constant_of(node, self.semantics)
        except ValueError:  # a number that no double holds
            if self._is_alone:
                return None
            raise

    def qualifiers(self) -> dict[str, str]:
        return {name: min(tables) for name, tables in self._tables.items() if len(tables) == 1}

    def columns_that_are(self, converted: bool) -> list[str]:
        return [name for name, reading in self._readings.items() if reading.get("converted") is converted]

    def operand(self, node: Any) -> Operand:
        node = bare(node)
        wrappings = [
            (fillings["c"], Operand(None, form.type, form.role == "trimmed", self.zone(form, fillings)))
            for form, fillings in self.forms.matches(node, "column", "trimmed")
            if "z" not in fillings or self.zone(form, fillings)
        ]
        if type(node) is exp.Cast and not node.args.get("format") and (kind := exact_cast(node.to, self.semantics)):
            wrappings.append((node.this, Operand(None, kind)))
        for inside, outer in wrappings:
            inner = self.operand(inside)
            if self.name_of(inner.node) not in (None, *self._kept_casts) and inner.type in (None, outer.type):
                return Operand(inner.node, outer.type, inner.trimmed or outer.trimmed, inner.zone or outer.zone)
        return Operand(node)

    def zone(self, form: Form, fillings: Fillings) -> str | None:
        return text_of(fillings["z"], self.semantics) if "z" in fillings else form.zone

    def expected_type(self, node: Any) -> Type | None:
        operand = self.operand(node)
        name = self.name_of(operand.node)
        return operand.type if operand.type or name is None else self._types.get(name) or self._usual_type(name)

    def type_of(self, name: str) -> Type:
        return self._types[name] or self._usual_type(name) or Type.TEXT

    def columns_in(self, test: Test) -> dict[str, Input]:
        return {name: Input(name, self.type_of(name)) for name in columns_of(test)}

    def expression(self, node: Any) -> Expression:
        """A result that is computed for each row."""
        node = bare(node)
        if (name := self.name_of(node)) is not None:
            return Column(name)
        if isinstance(node, exp.Literal) and node.is_int:
            return Constant(int(node.this))
        if isinstance(node, exp.Add | exp.Sub | exp.Mul):  # engines disagree on the division of integers
            sides = self.expression(node.this), self.expression(node.expression)
            if not any(isinstance(side, Opaque) for side in sides):
                return Arithmetic(OPERATORS[type(node)], sides)
        return self.opaque(node)

    def opaque(self, node: Any) -> Opaque:
        return opaque(bare(node), self._parsed, trusts_calls=self._is_alone)

    def is_volatile(self, node: Any) -> bool:
        return is_volatile(node, trusts_calls=self._is_alone)

    def has_two_types(self, node: Any) -> bool:
        return bool(self._mixed and self._mixed & {self.name_of(self.operand(node).node), self.opaque(node).sql})

    def use(self, node: Any, kind: Type | None, converted: bool | None = None) -> str:
        """The name of the input that the node is, compared as that type, or else tested for NULL.

        `converted` says whether it has a cast that would matter if it held times or text, or had a loose collation.
        """
        operand = self.operand(node)
        name = self.name_of(operand.node)
        if name is None or (kind and (operand.type not in (None, kind) or name in self._mixed)):
            name = self.define(node, kind)
            if kind is Type.DATE and converted is not None:
                self._readings[name]["converted"] = type(bare(node)) is exp.Cast and bare(node).to.is_type("date")
            return name
        self._cast.update([name] if operand.type else [])
        reading = {"trimmed": operand.trimmed, "zone": operand.zone, "converted": converted} if kind else {}
        for aspect, way in reading.items():
            if (way is not None or aspect == "zone") and self._readings[name].setdefault(aspect, way) != way:
                self._read_again(name)
        return self._typed(name, kind or operand.type)

    def define(self, node: Any, kind: Type | None) -> str:
        """The name of a definition that stands for the node."""
        place = self._parsed.place(node)
        if (kind is Type.NUMBER or (kind is None and is_arithmetic(node))) and (let := self._let(node)):
            for column in node.find_all(exp.Column):
                self.operands[self.use(column, Type.NUMBER)] = None
            return self.define_as(let, Type.NUMBER, place)
        expression = self.opaque(node)
        if kind and self.has_two_types(node):
            expression = Opaque(f"{expression} as {kind}", (expression.key, kind))
        name = self.define_as(expression, kind, place)
        self._whole.update([name] if self._is_alone and is_whole(node) else [])
        return name

    def define_as(self, expression: Expression, kind: Type | None, place: Place | None) -> str:
        if expression not in self._defined:
            name = str(expression) if isinstance(expression, Opaque) else formula_phrase(expression)
            while name in self._types or name.lower() in self._tables:
                name += "′"
            self._defined[expression] = name, place
        return self._typed(self._defined[expression][0], kind, str(expression))

    def name_of(self, node: Any) -> str | None:
        """Of a column. `a.status` is just `status`, unless there is a `c.status` too."""
        if not isinstance(node, exp.Column) or not isinstance(node.this, exp.Identifier) or is_next_value(node):
            return None
        name: str = node.name
        if node.table and len(self._tables[name.lower()]) > 1:
            return None
        fold, usual = self.semantics.fold, self._spellings.get(name.lower())
        if not node.this.quoted and fold:
            name = name.lower() if fold == "lower" else name.upper()
        elif not node.this.quoted or fold == "":
            return name if name in self._other.columns else self._spellings.setdefault(name.lower(), name)
        # The name is exact. A table may have been made from the names of a rule file without quotes.
        folds = {"lower": [str.lower], "upper": [str.upper]}.get(fold or "", [str.lower, str.upper])
        is_folded = usual in self._other.columns and self._other.query is None and any(f(usual) == name for f in folds)
        return usual if is_folded and name not in self._other.columns else name

    def _settled(self, name: str) -> Type | None:
        return None if name in self._mixed else (self._shared_types or {}).get(name)

    def _let_columns(self, node: Any) -> list[str]:
        """The columns of some arithmetic that a `let` could stand for, if they are numbers."""
        return list(columns_in(let)) if (let := self._as_let(node)) else []

    def _as_let(self, node: Any) -> Expression | None:
        if self._is_alone:
            return None
        names = {id(column): name for column in node.find_all(exp.Column) if (name := self.name_of(column))}
        let = let_of(node, self.semantics, names)
        return let if isinstance(let, Arithmetic) and names else None

    def _let(self, node: Any) -> Expression | None:
        names = self._let_columns(node)
        self._groups += [(names, Type.NUMBER)] if names else []
        are_numbers = all(self._settled(name) is Type.NUMBER for name in names)
        return self._as_let(node) if are_numbers and self._once_tested_blanks.isdisjoint(names) else None

    def _typed(self, name: str, kind: Type | None, sql: str | None = None) -> str:
        if self._types.get(name) is None:
            self._types[name] = kind
        elif kind not in (None, self._types[name]):
            self._read_again(sql or name)
        return name

    def _read_again(self, name: str) -> None:
        is_cast = name in self._cast and name not in self._kept_casts
        (self._kept_casts if is_cast else self._mixed).add(name)
        raise ReadAgain

    def _usual_type(self, name: str) -> Type | None:
        column = self._other.columns.get(name)
        return None if column is None or isinstance(column, Definition) else column.type.compared_as

    def _narrowed(self, name: str, kind: Type) -> Type:
        return Type.INTEGER if kind is Type.NUMBER and name in self._whole else kind

    def _blank(self, name: str, kind: Type) -> Blank:
        if kind is Type.TEXT or (kind is Type.NUMBER and self.semantics.nan != "absent"):
            return Blank.TESTED if name in self.tested_blanks else Blank.VALUE
        return Blank.MISSING


def _spread_types(known: dict[str, Type], groups: list[tuple[list[str], Type]]) -> dict[str, Type]:
    """Each column of a group takes the type of another in it; or else the group's usual type, text as a last resort."""
    types, pending = dict(known), sorted(groups, key=lambda group: group[1] is Type.TEXT)
    while pending := [group for group in pending if not types.keys() >= set(group[0])]:
        names, usual = next((group for group in pending if types.keys() & group[0]), pending[0])
        kind = next((types[name] for name in names if name in types), usual)
        types = dict.fromkeys(names, kind) | types
    return types


def _qualifier(column: Any) -> str:
    return ".".join(part.name for part in column.parts[:-1]).lower()
