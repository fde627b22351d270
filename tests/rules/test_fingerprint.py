"""The fingerprint covers every part of what is executed, and nothing else."""

from collections import defaultdict
from dataclasses import fields, replace
from itertools import product
from typing import get_args

import treec
from treec.rules.conditions import Test as AnyTest
from treec.rules.statements import Input, Rule

CONDITIONS = [
    *(f"{x} {op} {value}" for x, op, value in product("xz", ("<", "<=", ">", ">=", "is", "is not"), (1, 2))),
    *(f"{x} {op} ({values})" for x, op, values in product("xz", ("in", "not in"), ("1, 2", "1, 3", "0, 2", "1, 2, 3"))),
    *(f"{x} between {low} and {high}" for x, low, high in product("xz", (1, 2), (3, 4))),
    *(f"{x} {op} missing" for x, op in product("xz", ("is", "is not"))),
    *(f"d is {day}" for day in ("2024-01-02", "2024-01-03", "2024-02-02", "2025-01-02")),
    *(f"s {affix} {text!r}" for affix, text in product(("starts with", "ends with", "contains"), "ab")),
    *(f"{x} {op} `{z}`" for (x, z), op in product(("xz", "zx"), ("<", "is"))),
    *("b is true", "b is false", "s is a", "s is A", 's is "a "', "x is 1.0000000000000002"),
]
COMPOUNDS = [
    *(f"not {test}" for test in ("x < 1", "x < 2", "not x < 1", "(x < 1 and z < 1)", "x < 1 and z < 1")),
    *(f"x < {a} {op} z < {b}" for a, op, b in product((1, 2), ("and", "or"), (1, 2))),
    *(f"x < 1 {op} z < 1 {other} s is {last}" for op, other, last in product(("and", "or"), ("and", "or"), "ae")),
    "x < 1 and (z < 1 or s is a)",
]
OUTCOMES = ["a", "b", "1", "1.0", '"1"', "true", '"true"', "2024-01-02", '"2024-01-02"', "missing", '"missing"']
DECLARATIONS = [
    *("number", "text", "boolean", "date", "text, trimmed", "text ordered (a, b)", "text ordered (b, a)"),
    *(f"number, missing in ({values})" for values in ("1", "2", "1, 2", "1, 3", "unknown", "none", "1, none")),
    *(f"number, decimal {mark}" for mark in ("comma", "point")),
    *(f"date, {part} first" for part in ("day", "month")),
    *(f"date, zone {zone}" for zone in ("UTC", '"Europe/Berlin"', "UTC, day first")),
]
EXPRESSIONS = [
    *(f"x {sign} {z}" for sign, z in product("+-*/", "z12")),
    "x - z - 1",
    "x - (z - 1)",
    "-x",
    "abs(x)",
    "x",
]
EXPRESSIONS += [f"{function}(x, z)" for function in ("min", "max", "coalesce")]
# It uses every column, so that a condition's own column shows in that condition alone.
FIRST = "if x is 0 and z is 0 and s is c and b is true and d is 2000-01-01 then a\n"


def test_rules_that_differ_in_any_part_differ_in_fingerprint():
    files = [
        *(f"{FIRST}if {test} then a" for test in CONDITIONS + COMPOUNDS),
        *(f"if x < 1 then {outcome}" for outcome in OUTCOMES),
        *(f"if x < 1 then a otherwise {outcome}" for outcome in ("a", "b", "missing")),
        *(f'if x < 1 then a because "{reason}"' for reason in ("this", "that")),
        *(f"let v = {value} if v < 1 then a" for value in EXPRESSIONS),
        *(f"score {name} from {base} if x < 1 then add {points}" for name, base, points in product("vw", "01", "12")),
        *(
            f"output v if x < {at} then {outcome} output w if v is missing then a"
            for at, outcome in product("12", "ab")
        ),
        *(f"rule {name}: if x < 1 then a" for name in ("first", "second")),
        *(f"rule {a}: if x < 1 then a rule {b}: if x < 1 then a" for a, b in ("pq", "qp")),
        *(f"input x: {declaration} if x is missing then a" for declaration in DECLARATIONS),
        *(
            f"input x: {a} input z: {b} if x is missing or z is missing then a"
            for a, b in product(("text", "date"), repeat=2)
        ),
    ]
    alike = defaultdict(list)
    for text in files:
        alike[treec.parse(text).fingerprint].append(text)
    assert [texts for texts in alike.values() if texts[1:]] == []


def test_what_changes_no_answer_changes_no_fingerprint():
    plain = "input x: number, missing in (1, 2) input s: text if x < 5 and s is a then b"
    dressed = """
        # A comment.
        input unused: date, day first
        input s: text in (a, c), required
        input x: integer from 0 to 9, missing in (2, 1, 2)
        output y: b, c
        match any
        rule R1: IF (x < 5.0) AND s = "a" THEN 'b'  # 5 rows, 100% right
        assert if x is 3 then b"""
    assert treec.parse(plain).fingerprint == treec.parse(dressed).fingerprint


def test_a_new_part_of_a_node_gets_a_case_above():
    nodes = (*get_args(AnyTest), Input, Rule)
    covered = "column op value constants negated low high parts part test result name type trimmed sentinels"
    covered += " decimal_mark date_order zone because affix other text order markers"
    left_out = "place above beside statistics values required words blank"
    assert {field.name for node in nodes for field in fields(node)} == {*covered.split(), *left_out.split()}


def test_a_computed_result_is_no_constant(write):
    results = ("a", "b", "'a'", "a + 1", "a + 2")
    files = (write("a.sql", f"CASE WHEN x < 1 THEN {result} END") for result in results)
    assert len({treec.load(file).fingerprint for file in files}) == len(results)


def test_equal_conditions_keep_their_own_spellings():
    text = str(treec.parse("if x > 0 and y > 1 then a\nif x > 0 and y > 2 then b"))
    rules = treec.parse(text).ast
    first, second = rules.rules
    signed = replace(second.test, parts=(replace(second.test.parts[0], value=-0.0), second.test.parts[1]))
    other = treec.Rules(replace(rules, rules=(first, replace(second, test=signed))))
    assert "x > -0 and y > 2" in str(other) and other.fingerprint != treec.parse(text).fingerprint
