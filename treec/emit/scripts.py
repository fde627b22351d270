"""Rules as a module of Python or JavaScript."""

import builtins
import keyword
import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date
from typing import Any

from treec.emit.literals import javascript_literal, python_literal
from treec.emit.notation import Notation, notations_in
from treec.emit.printer import Printer
from treec.emit.render import Program
from treec.emit.steps import step_for
from treec.rules.definitions import answer_name
from treec.rules.reasons import grounds
from treec.rules.spelling import csv_text
from treec.rules.types import Outcome, Type, Value

# The generated Python's own names, and those that linters take for digits.
_TAKEN = {
    *("row", "working", "added", "otherwise", "predict", "explain", "evaluate", "reasons", "main", "cells", "joined"),
    *("csv", "re", "sys", "date", "datetime", "chain", "isnan", "nan", "l", "o", "i"),
}
_HELD_AS = {Type.NUMBER: "float", Type.DATE: "float", Type.TEXT: "str", Type.BOOLEAN: "object"}


@dataclass(frozen=True, kw_only=True)
class _Script(Notation):
    literal: Callable[[Outcome], str]

    def constant(self, value: Value) -> str:
        return f"{value.year}_{value.month:02}_{value.day:02}" if isinstance(value, date) else self.literal(value)


def render_python(program: Program) -> str:
    rules = program.rules
    answers = (*(rule.result for rule in rules.all_rules if isinstance(rule.result, str)), *rules.labels)
    defused = {answer: csv_text(answer) for answer in answers if csv_text(answer) != answer}
    variables = _variables(program, "python", python_literal, "{}")
    names, used = variables["names"], rules.used_columns
    numbers = (column for column in used.values() if column.type.compared_as is Type.NUMBER)
    plain = {each.name: names[each.name] for each in numbers if not (each.decimal_mark or each.markers)}
    plain = plain if len(plain) > 1 else {}  # they are read together, for speed
    parameters = {names[name]: _HELD_AS[used[name].type.compared_as] for name in (*plain, *used)}
    parameters |= {"working": "dict[str, Any] | None"} if rules.definitions else {}
    return program.render("python.j2", defused=defused, plain_numbers=plain, parameters=parameters, **variables)


def render_javascript(program: Program, is_traced: bool = False) -> str:
    """If it is traced, `explain` also notes which rules of each definition count, for the report's form."""
    variables = _variables(program, "javascript", javascript_literal, "x.{}")
    return program.render("javascript.j2", is_traced=is_traced, **variables)


def _variables(program: Program, language: str, literal: Callable[[Outcome], str], operand: str) -> dict[str, Any]:
    rules, notation = program.rules, _Script(literal=literal, **notations_in("scripts.toml")[language])
    names = _variable_names([*rules.used_columns, *(definition.name for definition in rules.definitions)])
    printer = Printer(notation, rules, {column: operand.format(name) for column, name in names.items()})
    steps = [step_for(definition, printer) for definition in rules.definitions]
    tests = [printer.terms(decision.formula) for decision in program.decisions]
    numeric = (step.lines for step in steps if step.kind == "output" and step.definition.type.is_ordered)
    may_be_missing = any(lines[-1].test or None in (line.result for line in lines) for lines in numeric)
    return {
        "decisions": program.decisions,
        "names": names,
        "steps": steps,
        "tests": tests,
        "writes_nan": may_be_missing or any(form.startswith("_") or " nan" in form for form in printer.used),
        "answer_name": answer_name(rules) or "prediction",
        "constant": notation.constant,
        "grounds": dict(zip(rules.labels, grounds(rules), strict=True)),
        "used": " ".join(printer.used),
        "uncompared": [
            name for name in names if name in rules.only_tested_for_missing and not rules.columns[name].sentinels
        ],
    }


def _variable_names(columns: Iterable[str]) -> dict[str, str]:
    """A distinct, readable identifier for each column."""
    taken = {*_TAKEN, *keyword.kwlist, *keyword.softkwlist, *dir(builtins)}
    names = {}
    for column in columns:
        plain = unicodedata.normalize("NFKD", column).encode("ascii", "ignore").decode().lower()
        stem = "_".join(re.findall(r"[a-z0-9]+", plain))[:60]
        if not stem[:1].isalpha():
            stem = f"column_{stem}".rstrip("_")
        name, repeat = stem, 1
        while name in taken:
            name, repeat = f"{stem}_{repeat if repeat > 1 else ''}", repeat + 1
        taken.add(name)
        names[column] = name
    return names
