"""`diff` of rules from the whole language against their own SQL: untouched, formatted and edited."""

import re
from itertools import pairwise
from random import Random

import pytest
import sqlglot

import treec
from tests.support.random_policies import random_policy
from tests.support.running import engine_named
from treec.emit.dialect import dialects

POLICY = """
input amount: number  input ceiling: number  input debt: number  input income: number, missing in (-999)
input postcode: text  input grade: text ordered (A, B, C, D, E)
let dti = debt / income
score risk from 100
if dti > 0.45 then add 30 because "debt is high"
if grade >= D then add 25
if income > 50000 then add -10
output decision: approve, review, decline
rule over_limit: if amount > ceiling then decline
if risk >= 140 or postcode starts with "BT" then review
otherwise approve
"""
LAYOUTS = [{}, {"nest": True}, {"from_table": "loans"}, {"from_table": "a.b", "as_name": "Grade2", "reasons": 2}]


def formatted(sql, dialect):
    """On one line, without comments, and with keywords in lower case."""
    tokens = sqlglot.tokenize(sql, read=dialects()[dialect].parser)
    gaps = [" " * (before.end + 1 < after.start) for before, after in pairwise(tokens)]
    words = (sql[token.start : token.end + 1] for token in tokens)
    spelled = (
        word.lower() if word.isalpha() else word.replace("<>", "!=") if len(word) == 2 else word for word in words
    )
    return "".join(word + gap for word, gap in zip(spelled, [*gaps, ""], strict=True))


@pytest.mark.parametrize("dialect", dialects())
def test_untouched_sql_is_equivalent(dialect, write):
    for seed in range(8):
        rules, plain = random_policy(Random(f"{dialect} {seed}")), seed >= 4 or dialect == "standard"
        sql = rules.emit("sql", dialect=dialect, plain=plain, fold_names=seed % 3 == 0, **LAYOUTS[seed % 4])
        assert treec.diff(rules, write("a.sql", sql)).equivalent, sql
        assert treec.diff(write("b.sql", formatted(sql, dialect)), rules, dialect=dialect).equivalent, sql


@pytest.mark.parametrize("dialect", ["duckdb", "postgres", "spark", "snowflake"])
def test_sql_that_sqlglot_has_printed_anew_is_equivalent(dialect, write):
    rules = treec.parse(POLICY)
    for layout in LAYOUTS:
        (sql,) = sqlglot.transpile(rules.emit("sql", dialect=dialect, **layout), dialect, pretty=True)
        assert treec.diff(rules, write("a.sql", sql), dialect=dialect).equivalent, sql


def test_columns_may_be_qualified_with_their_own_table(write):
    rules = treec.parse(POLICY)
    sql = rules.emit("sql", from_table="loans")
    assert treec.diff(rules, write("a.sql", sql.replace("`amount`", "t.amount"))).equivalent
    assert not treec.diff(rules, write("a.sql", sql.replace("`amount`", "u.amount"))).equivalent


def test_sql_that_has_lost_its_guards_is_not_plainly_equivalent(cli, write):
    write("a.rules", POLICY)
    plain = treec.parse(POLICY).emit("sql", dialect="duckdb", plain=True)
    assert cli(f"diff a.rules {write('a.sql', plain)}").out == "equivalent, given what plain SQL takes for granted\n"
    assert "the SQL has" in cli(f"diff a.rules {write('a.sql', plain.replace(', plain', ''))}", status=1).out


def test_a_query_of_several_definitions_is_read_only_beside_its_rules(cli, write):
    write("a.sql", treec.parse(POLICY).emit("sql", from_table="loans"))
    assert "treec diff RULES a.sql" in cli("build a.sql", status=2).err


def edits(sql, random):
    """Copies of the SQL, each with another number, sign or text."""
    others = {
        ">": "<=",
        "<": ">",
        ">=": ">",
        "<=": "<",
        "<>": "=",
        "=": "<>",
        "AND": "OR",
        "OR": "AND",
        "-": "+",
        "*": "-",
    }
    body = re.sub(r"(?m)(  |^)-- .*", "", sql)
    words = list(re.finditer(r"BETWEEN .*? AND|'(?:[^']|'')*'|[\w.*]+|[<>=]+|-(?= )", body))
    words = [found for found in words if found[0] in others or re.fullmatch(r"[0-9][0-9.e]*|'[A-Za-z]+'", found[0])]
    for found in random.sample(words, min(4, len(words))):
        other = others.get(found[0]) or ("'q" + found[0][1:] if "'" in found[0] else f"1{found[0]}")
        yield "".join(re.findall(r"(?m)^-- treec.*\n", sql)) + body[: found.start()] + other + body[found.end() :]


@pytest.mark.parametrize("name", ["sqlite", "duckdb"])
def test_the_rows_shown_for_an_edit_replay_in_the_engine(name, write):
    shown = 0
    with engine_named(name) as engine:
        for seed in range(12):
            random = Random(seed)
            rules = random_policy(random)
            table, is_query = f"t{seed}", seed % 2
            sql = rules.emit("sql", dialect=name, plain=seed % 3 == 0, **{"from_table": table} if is_query else {})
            for at, edited in enumerate(edits(sql, random)):
                difference = treec.diff(rules, write("a.sql", edited), limit=3)
                assert not difference.equivalent or not rules.ast.definitions, edited
                for change in [change for change in difference if not change.possible][:1]:
                    types = {column.name: column.type.compared_as for column in rules.ast.inputs}
                    engine.temporary_table(f"{table}_{at}", types, [list(map(change.example.get, types))])
                    column = "rule" if change.of_label else "prediction"
                    query = edited if is_query else f"SELECT {edited} AS prediction FROM {table} AS t"
                    query = query.replace(f"FROM {table} ", f"FROM {table}_{at} ")
                    ((given,),) = engine.rows(f"SELECT {column} FROM ({query}) AS q")
                    assert given == change.new or given == str(change.new), (edited, change)
                    shown += 1
    assert shown > 8


@pytest.mark.parametrize("layout", [{}, {"from_table": "loans", "reasons": 2}])
@pytest.mark.parametrize(
    ("old", "new", "answers"),
    [
        ("0.45e0", "0.5e0", ("review", "approve")),
        ("THEN 25", "THEN 5", ("review", "approve")),
        (">= 140", "> 145", ("review", "approve")),
        ("'BT'", "'B'", ("approve", "review")),
        (') > CAST("ceiling"', ') >= CAST("ceiling"', ("approve", "decline")),
    ],
)
def test_an_edit_is_shown_with_its_line_and_a_row(old, new, answers, layout, write):
    rules = treec.parse(POLICY)
    difference = treec.diff(rules, write("a.sql", rules.emit("sql", dialect="duckdb", **layout).replace(old, new)))
    assert re.match(r"a\.sql:\d+: the SQL has `", difference.mismatches[0].message)
    assert answers in [(change.old, change.new) for change in difference if not change.possible]


def test_a_change_that_needs_infinity_is_only_possible_in_plain_sql(write):
    rules = treec.parse("let x = a * a  if x is missing then 1 otherwise 0")
    changes = treec.diff(rules, write("a.sql", rules.emit("sql", plain=True).replace(" * ", " - "))).changes
    assert changes and all(change.possible for change in changes)


def test_an_edited_reason_is_shown_with_a_row(write):
    rules = treec.parse(POLICY)
    sql = rules.emit("sql", from_table="loans", reasons=2).replace("debt is high", "debt is low")
    change = treec.diff(rules, write("a.sql", sql)).changes[0]
    assert (change.old, change.new) == ("debt is high", "debt is low")
    assert rules.reasons([change.example])[0][0] == "debt is high"


@pytest.mark.parametrize(
    ("wrapping", "is_equivalent"),
    [
        ("CREATE VIEW v AS {query};", True),
        ("SELECT id, {case} AS decision FROM loans", True),
        ("{query} WHERE amount > 0", False),
        ("{query}; DELETE FROM loans", False),
        ("SELECT {case} FROM loans LIMIT 1", False),
        ("SELECT lower({case}) FROM loans", False),
        ("SELECT {case}, 0 AS debt FROM loans", False),
    ],
)
def test_what_stands_around_it(wrapping, is_equivalent, write):
    rules = treec.parse(POLICY)
    sql = wrapping.format(case=rules.emit("sql"), query=rules.emit("sql", from_table="{{ ref('loans') }}"))
    assert treec.diff(rules, write("a.sql", sql)).equivalent == is_equivalent
