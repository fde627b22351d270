"""Read a SQL CASE expression, alone or in a SELECT, as rules."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, NamedTuple

from sqlglot import exp

from treec.errors import TreecError
from treec.notices import Notice
from treec.rules.ast import Query, RuleSet
from treec.rules.blanks import NAN
from treec.rules.conditions import Test, always, never
from treec.rules.source import Place, Source
from treec.rules.statements import GAP, Input, Output, Result, Rule
from treec.rules.types import Type, Value, type_of
from treec.syntax.mistakes import Mistake
from treec.syntax.sql.conditions import Translator, combined
from treec.syntax.sql.constants import as_type
from treec.syntax.sql.inputs import Inputs, ReadAgain
from treec.syntax.sql.parsing import Parsed, bare
from treec.syntax.sql.query import Found, find_case
from treec.syntax.sql.semantics import Semantics
from treec.syntax.typecheck import typecheck

UNREAD_QUERY = Notice("unread-query", "only the CASE was read as rules, and not what the rest of the query does")
_TAKEN = {
    Type.DATE: "hold dates: with times of day, SQL's `>`, `<=` and `=` would give other answers",
    Type.TEXT: "be compared exactly: this engine's usual collations ignore case or trailing spaces",
    Type.NUMBER: "hold numbers: SQLite compares a TEXT column as text",
    Type.BOOLEAN: "hold only 0 and 1: any other number holds as a condition, and equals neither",
}


class _Path(NamedTuple):
    """A result of a CASE, and the test that leads to it. A lacking ELSE has no result."""

    test: Test | bool
    result: Any
    place: Place | None


class Translation(NamedTuple):
    rules: RuleSet
    # The comparisons that no row can pass, each with the reason.
    impossible: tuple[tuple[Place | None, str], ...]


def read_case(source: Source, semantics: Semantics, gives: Type | None, other: RuleSet) -> RuleSet:
    """`gives` is the type of the outcomes, if that is known: SQLite writes true as 1, and a date as text."""
    with reading_sql(source):
        parsed = Parsed(source.text, semantics)
        return typecheck(replace(translated(find_case(parsed), parsed, gives, other).rules, source=source))


def translate_case(case: Any, parsed: Parsed, inputs: Iterable[Input] = ()) -> Translation:
    """One CASE among many, to be checked on its own. The `inputs` give the types that are known. Raises `Mistake`."""
    return translated(Found(case, ""), parsed, None, RuleSet((), tuple(inputs)), is_alone=True)


@contextmanager
def reading_sql(source: Source) -> Iterator[None]:
    """Whatever keeps the SQL from being read becomes an error in that source."""
    try:
        yield
    except Mistake as mistake:
        raise mistake.within(source) from None
    except RecursionError:
        raise TreecError("this SQL is nested too deeply to read", source=source.name) from None
    except (ValueError, OverflowError) as error:
        raise TreecError(f"this SQL holds a constant that cannot be read: {error}", source=source.name) from None


def translated(found: Found, parsed: Parsed, gives: Type | None, other: RuleSet, is_alone: bool = False) -> Translation:
    inputs = Inputs(parsed, filter(None, (found.case, found.labels)), other, is_alone)
    while True:
        inputs.begin()
        translator = Translator(parsed, inputs)
        with suppress(ReadAgain):
            return Translation(_rules(found, translator, gives), tuple(translator.impossible))


def _rules(found: Found, translator: Translator, gives: Type | None) -> RuleSet:
    inputs = translator.inputs
    paths = list(_paths(found.case, True, translator, is_outermost=True))
    label_paths = list(_paths(found.labels, True, translator, is_outermost=True)) if found.labels else None
    inputs.settle()
    columns, definitions = inputs.declarations()
    any_column = next((column.name for column in (*columns, *definitions)), None)
    rules = RuleSet(_listed(paths, translator, gives, any_column), columns, definitions=definitions)
    query = Query(
        found.table,
        found.clauses,
        inputs.qualifiers(),
        () if label_paths is None else _listed(label_paths, translator, Type.TEXT, any_column),
        frozenset(inputs.columns_that_are(converted=True)),
        tuple(_assumptions(found, rules, translator)),
    )
    return replace(rules, query=query, output=Output(found.alias) if found.alias not in ("", "prediction") else None)


def _assumptions(found: Found, rules: RuleSet, translator: Translator) -> Iterator[Notice]:
    inputs = translator.inputs
    if translator.has_like and inputs.semantics.parser is None:
        yield Notice("unknown-engine", "LIKE is taken to mind case, which on some engines it does not; give --dialect")
    for name in inputs.columns_that_are(converted=False):
        kind = rules.columns[name].type.compared_as
        # That a column has its type goes without saying, unless other SQL may be more careful.
        if kind in (Type.DATE, Type.TEXT) or inputs.is_beside_sql:
            yield Notice("unconverted-column", f"`{name}` is taken to {_TAKEN[kind]}", name)
    if names := ", ".join(f"`{name}`" for name in inputs.operands):
        taken = "finite doubles or whole numbers: with decimals or dates, SQL computes otherwise"
        yield Notice("computed-column", f"arithmetic on {names} is taken to be on {taken}")
    if found.clauses:
        yield UNREAD_QUERY


def _paths(case: Any, path: Test | bool, translator: Translator, is_outermost: bool = False) -> Iterator[_Path]:
    if not isinstance(case, exp.Case):
        yield from [] if path is False else [_Path(path, case, None)]
        return
    branches = []
    for branch in case.args["ifs"]:
        if case.this is None and translator.is_stop(branch):
            continue
        condition = branch.this if case.this is None else exp.EQ(this=case.this.copy(), expression=branch.this.copy())
        result, column = branch.args["true"], condition.find(exp.Column)
        test = translator.test(condition)
        if test is False and column and not isinstance(bare(result), exp.Null):
            # `x = NULL` never holds. It stays, as a rule that `check` will call dead.
            test = never(translator.inputs.use(column, None), translator.place(branch.this))
        branches.append(_Path(test, result, translator.place(branch.this)))
    default = case.args.get("default")
    if default or not is_outermost:
        branches.append(_Path(True, default, translator.place(default or case)))
    for test, result, place in branches:
        inner = _paths(bare(result), combined(True, [path, test]), translator, is_outermost and result is default)
        yield from (each._replace(place=each.place or place) for each in inner)


def _listed(paths: list[_Path], translator: Translator, gives: Type | None, any_column: str | None) -> tuple[Rule, ...]:
    rules: list[Rule] = []
    results = [_result(path.result, translator, gives) for path in paths]
    if len({type_of(result) for result in results if isinstance(result, Value)}) > 1:  # the engine converts some
        opaque = translator.inputs.opaque
        results = [opaque(p.result) if isinstance(r, Value) else r for p, r in zip(paths, results, strict=True)]
    for at, ((test, _, place), result) in enumerate(zip(paths, results, strict=True), 1):
        if isinstance(test, bool) and (at == len(paths) or any_column is None):
            return (*rules, Rule(None, result, place=place))
        # What follows `WHEN 1 = 1` is dead, and stays so that `check` can say so.
        rules.append(Rule(always(any_column or "") if isinstance(test, bool) else test, result, place=place))
    return tuple(rules) or (Rule(None, GAP),)


def _result(node: Any, translator: Translator, gives: Type | None) -> Result:
    if node is None:
        return GAP
    known = translator.constant(node)
    if known is None or known.value == NAN:
        return translator.inputs.expression(node)
    return known.value if known.value is None or gives is None else as_type(known.value, gives)
