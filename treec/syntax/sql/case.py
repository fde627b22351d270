"""Read a SQL CASE expression, alone or in a SELECT, as rules."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import sqlglot
from sqlglot import exp

from treec.errors import TreecError
from treec.rules.ast import (
    Input,
    Outcome,
    Output,
    Place,
    Rule,
    RuleSet,
    Source,
    Test,
    Type,
    always,
    conditions_of,
    never,
)
from treec.rules.describe import describe
from treec.rules.lower import ALWAYS, Formula, In, lower, lower_rules, rewritten
from treec.rules.spelling import cell_text
from treec.rules.values import Choices, Cut, Ranges, ValueSet
from treec.syntax.mistakes import Mistake
from treec.syntax.sql.conditions import Translator, combined
from treec.syntax.sql.constants import BLANKS, as_type
from treec.syntax.sql.forms import Form, Recogniser, bare, normalise
from treec.syntax.sql.inputs import Counterpart, Inputs
from treec.syntax.typecheck import typecheck

# Tried in turn on SQL of unknown origin: for "names", `names` and [names].
_PARSERS = ("postgres", "mysql", "sqlite", "tsql")


@dataclass(frozen=True)
class Case:
    rules: RuleSet
    # Each rule's test as SQL means it, where NaN and empty text are values.
    literally: list[Formula]
    # Expressions that stand as inputs, or as outcomes, of their own.
    opaque: dict[str, Place | None] = field(default_factory=dict)
    # The rules that only mark where an inner CASE has no ELSE.
    gap_rules: frozenset[int] = frozenset()
    tables: Mapping[str, set[str]] = field(default_factory=dict)
    # What was taken for granted, which a verdict rests on.
    assumptions: tuple[str, ...] = ()
    # The types that have a blank in this engine; MySQL has no NaN.
    blank_types: tuple[Type, ...] = tuple(BLANKS)

    def with_blanks_as_missing(self) -> list[Formula]:
        """Each rule's test as treec means it, over the same values as `literally`."""

        def with_blank(test: In) -> ValueSet:
            kind = self.rules.columns[test.column].type
            if kind not in self.blank_types:
                return test.values
            blank = Choices(frozenset({BLANKS[kind]})) if kind is Type.TEXT else Ranges((Cut(BLANKS[kind], False),))
            return test.values | blank if test.values.missing else test.values & ~blank

        return [rewritten(formula, with_blank) for formula in lower_rules(self.rules)]


def read_case(
    source: Source, forms: Iterable[Form], parser: str | None, gives: Type | None, other: Counterpart
) -> Case:
    """`gives` is the type of the outcomes, if that is known: SQLite writes true as 1, and a date as text."""
    try:
        statements, parser = _parse(source, parser)
        for statement in statements:
            normalise(statement)
        recogniser = Recogniser(forms, parser)
        translator = Translator(source.text, recogniser, Inputs(statements, recogniser, parser, other))
        case, name = _find_case(statements, translator)
        case = _assemble(list(_paths(case, True, translator, is_outermost=True)), translator, gives)
        output = Output(name) if name and name != "prediction" else None
        rules = typecheck(replace(case.rules, output=output, source=source))
        return replace(case, rules=rules, assumptions=tuple(_assumptions(statements, translator)))
    except Mistake as mistake:
        raise mistake.within(source) from None
    except RecursionError:
        raise TreecError("this SQL is nested too deeply to read", source=source.name) from None
    except (ValueError, OverflowError) as error:
        raise TreecError(f"this SQL holds a constant that cannot be read: {error}", source=source.name) from None


def _assumptions(statements: list[Any], translator: Translator) -> Iterator[str]:
    for name in sorted(translator.taken_as_days):
        yield f"`{name}` is taken to hold dates: with times of day, SQL's `>`, `<=` and `=` would give other answers"
    if sum(1 for statement in statements for _ in statement.find_all(exp.Select)) > 1:
        yield "only the CASE was read, and not what the other SELECTs do to its columns or to its result"


def _parse(source: Source, parser: str | None) -> tuple[list[Any], str]:
    logging.getLogger("sqlglot").setLevel(logging.ERROR)
    # A dbt model names its table with a template.
    text = re.sub(r"(?i)(?<=FROM )\{\{[^\n{}]*\}\}", lambda found: "t".ljust(len(found[0])), source.text)
    is_bracketed = re.search(r"(?i)\b(when|and|or|case)\s+\(*\[", text)
    mistakes = []
    for candidate in [parser] if parser else _PARSERS[:: -1 if is_bracketed else 1]:
        try:
            return [statement for statement in sqlglot.parse(text, read=candidate) if statement], candidate
        except sqlglot.errors.ParseError as error:
            if isinstance(error.__cause__, RecursionError):
                raise error.__cause__ from None
            fault = error.errors[0] if error.errors else {}
            word = fault.get("highlight") or ""
            place = Place(fault["line"], max(1, fault["col"] - len(word) + 1)) if fault.get("line") else None
            hint = "a CASE reads `CASE WHEN test THEN value … ELSE value END`; --dialect names the engine"
            mistakes.append(Mistake(f"this SQL cannot be read, at or just before `{word[:40]}`", place, hint))
        except sqlglot.errors.SqlglotError:
            mistakes.append(Mistake("this SQL cannot be read", None, "look for a quote or a comment that never closes"))
        except (AttributeError, IndexError, KeyError, TypeError):  # the parser trips over some broken input
            mistakes.append(Mistake("this SQL cannot be read", None))
    raise max(mistakes, key=lambda mistake: mistake.place or Place(0, 0))


def _find_case(statements: list[Any], translator: Translator) -> tuple[Any, str | None]:
    selected = [
        item for statement in statements for select in statement.find_all(exp.Select) for item in select.expressions
    ]
    items = [item for item in selected or statements if item.find(exp.Case)]
    # treec's own SELECT names the deciding rule in a second CASE.
    if [item.alias.lower() for item in items] == ["prediction", "rule"]:
        items.pop()
    if not items:
        raise Mistake("there is no CASE expression here", None, "give a CASE … END, alone or in a SELECT")
    if len(items) > 1:
        raise Mistake("there is a second CASE expression here", translator.place(items[1]), "keep one in each file")
    case = bare(items[0].unalias())
    if not isinstance(case, exp.Case):
        message = "the CASE is part of a larger expression, which would change its answer"
        raise Mistake(message, translator.place(case), "give the CASE … END on its own")
    return case, items[0].alias or None


_Path = tuple[Test | bool, Any, Place | None]


def _paths(case: Any, path: Test | bool, translator: Translator, is_outermost: bool = False) -> Iterator[_Path]:
    """For each result in turn: the test that leads to it, and its expression, which is None for a lacking ELSE."""
    branches = []
    for branch in case.args["ifs"]:
        condition = branch.this if case.this is None else exp.EQ(this=case.this.copy(), expression=branch.this.copy())
        test, result = translator.test(condition), branch.args["true"]
        column = condition.find(exp.Column)
        if test is False and column and not isinstance(bare(result), exp.Null):
            # `x = NULL` never holds. It stays, as a rule that `check` will call dead.
            test = never(translator.inputs.use(column, None, None))
        branches.append((test, result, translator.place(branch.this)))
    default = case.args.get("default")
    if default or not is_outermost:
        branches.append((True, default, translator.place(default or case)))
    for test, result, place in branches:
        test = combined(True, [path, test])
        if isinstance(bare(result), exp.Case):
            yield from _paths(bare(result), test, translator, is_outermost and result is default)
        elif test is not False:
            yield test, result, place


def _assemble(paths: list[_Path], translator: Translator, gives: Type | None) -> Case:
    inputs = translator.inputs
    columns = inputs.declarations()
    outcomes = _outcomes([result for _, result, _ in paths], translator, gives)
    rules, literally = [], []
    for index, ((test, _, place), outcome) in enumerate(zip(paths, outcomes, strict=True)):
        if not isinstance(test, bool):
            rules.append(Rule(_without_blanks(test, columns), outcome, place=place))
            literally.append(lower(test, columns))
            continue
        # What follows `WHEN 1 = 1` is dead, and stays so that `check` can say so.
        is_last = index == len(paths) - 1 or not columns
        rules.append(Rule(None if is_last else always(next(iter(columns))), outcome, place=place))
        literally.append(ALWAYS)
        if is_last:
            break
    if not rules:  # no WHEN can ever hold
        rules, literally, paths = [Rule(None, None)], [ALWAYS], [(True, None, None)]
    gap_rules = frozenset(index for index, (_, result, _) in enumerate(paths) if result is None)
    return Case(RuleSet(tuple(rules), tuple(columns.values())), literally, inputs.opaque, gap_rules, inputs.tables)


def _outcomes(results: list[Any], translator: Translator, gives: Type | None) -> list[Outcome]:
    constants = [translator.constant(result or exp.Null()) for result in results]
    if all(constants):
        values = [constant and constant.value for constant in constants]
        if "" in values:
            place = translator.place(results[values.index("")])
            raise Mistake("the result '' is missing to treec, and a value to SQL", place, "write NULL, or a word")
        return [value if value is None or gives is None else as_type(value, gives) for value in values]
    # A computed result stands as its SQL, and the constants beside it as text.
    texts: list[Outcome] = []
    for result, constant in zip(results, constants, strict=True):
        if constant is None:
            translator.inputs.opaque.setdefault(translator.inputs.sql(result), translator.place(result))
        texts.append(translator.inputs.sql(result) if constant is None else cell_text(constant.value) or None)
    return texts


def _without_blanks(test: Test, columns: Mapping[str, Input]) -> Test:
    """To treec a blank is missing, so it goes wherever NULL goes, and the guards against it have no more to say."""
    if not any(value in BLANKS.values() for condition in conditions_of(test) for value in condition.constants):
        return test

    def as_its_neighbours(test: In) -> ValueSet:
        values = test.values
        if isinstance(values, Choices):
            return replace(values, listed=values.listed - {""})
        return replace(values, cuts=tuple(cut for cut in values.cuts if cut.value != BLANKS[Type.NUMBER]))

    return describe(rewritten(lower(test, columns), as_its_neighbours))
