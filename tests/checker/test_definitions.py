"""What the checker makes of two columns, patterns, lets, scores and earlier outputs."""

import gc
import math
import subprocess
import sys
import weakref

import pytest

import treec
from tests.support import reference
from treec.checker.simplify import prune
from treec.checker.solver import Budget, Unfinished

INPUTS = """
input a: number
input b: number
input c: number
input i: integer
input j: integer
input d: date
input e: date
input s: text
input t: text
input u: text, trimmed
input g: text ordered (lo, mid, hi)
input debt: number from 0
input income: number from 1
"""


def parsed(*lines):
    return treec.parse(INPUTS + "\n".join(lines))


def dead_line(test, *lets):
    """Whether `check` calls a test dead. If it does not, it must show a row that passes it."""
    rules = parsed(*lets, "output o: yes, no", f"if {test} then yes", "otherwise no", f"assert if {test} then no")
    (finding,) = treec.check(rules, select=["dead-rule", "failed-assertion"])
    if finding.code == "failed-assertion":
        assert not finding.possible and reference.explain(rules.ast, finding.example)[0] == "yes"
        assert list(finding.example) == [column.name for column in rules.ast.inputs]
    return finding.code == "dead-rule"


@pytest.mark.parametrize(
    ("test", "is_dead"),
    [
        ("a > b and not (a >= b)", True),
        ("a < b and b < c and c < a", True),
        ("a < b and b < c and c <= 1 and a >= 0.99", False),
        ("a < b and a >= 5 and b <= 5", True),
        ("i < j and i > 3 and j < 5", True),
        ("i < a and a < j and i > 3 and j < 6", False),
        ("i is a and a > 3 and a < 4", True),
        ("a > 1 and a < b and b <= 1.0000000000000002", True),
        ("a > 1 and a < b and b <= 1.0000000000000004", False),
        ("a >= 1.7976931348623157e308 and b > a", False),
        ("a > 1.7976931348623157e308 and b > a", True),
        ("a >= 1.7976931348623157e308 and i > a", True),
        ("d < e and d > 2024-02-28 and e < 2024-03-01", True),
        ("d < e and d > 2024-02-28 and e <= 2024-03-01", False),
        ("s is t and t is u and s is not u", True),
        ('s is t and s is "x" and t is not "x"', True),
        ("s is not t and t is not u and s is not u", False),
        ('s starts with "BT" and not (s starts with "B")', True),
        ('s starts with "A" and s starts with "B"', True),
        ('s ends with "xy" and not (s contains "x")', True),
        ('s starts with "ab" and s ends with "bc" and not (s contains "abc") and not (s contains "bb")', False),
        ('s contains "-" and s contains "." and not (s starts with "-") and not (s ends with ".")', False),
        ('s is t and s starts with "A" and t starts with "B"', True),
        ('s is not t and s starts with "A" and t starts with "A"', False),
        ('s is u and s ends with " "', True),
        ('u contains " "', False),
        ('s starts with "o" and s is not "o"', False),
        ('g >= mid and g starts with "l"', True),
    ],
)
def test_comparisons_are_exact(test, is_dead):
    assert dead_line(test) == is_dead


@pytest.mark.parametrize(
    ("expression", "test", "is_dead"),
    [
        ("debt / income", "x < 0", True),
        ("debt / income", "x > 1 and debt <= income", True),
        ("debt / income", "x > 0.45 and x < 0.4501 and income > 123456 and debt > 70000", False),
        ("debt / income", "x is 0.3 and income > 7", False),
        ("debt / income", "x is missing and debt is not missing and income is not missing", False),
        ("i / j", "x > 0.33 and x < 0.34", False),
        ("a / b", "x is not missing and b is 0", True),
        ("a - b", "x > 0 and a <= b", True),
        ("a - b", "x is 0.1 and b > 1000", None),
        ("a + b", "a >= 10 and b >= 10 and x < 20", True),
        ("a + b", "x is a and b > 0", False),
        ("a * 12", "a <= 50 and x > 600", True),
        ("a * b / c", "x > 7 and a < 1 and b < 1 and c > 100", False),
        ("d - e", "x > 0 and x < 1", True),
        ("i * j - 2", "x > 0 and x < 1", True),
        ("d - e", "x is 400 and e > 2024-02-28", False),
        ("max(a, b) - min(a, b)", "x < 0", True),
        ("coalesce(a, 0)", "x is missing", True),
    ],
)
def test_arithmetic_is_sound_and_rows_are_found(expression, test, is_dead):
    if is_dead is not None:
        assert dead_line(test, f"let x = {expression}") == is_dead
        return
    rules = parsed(f"let x = {expression}", f"if {test} then yes", "otherwise no", f"assert if {test} then no")
    (finding,) = treec.check(rules, select=["failed-assertion"])
    assert finding.possible and finding.example is None
    assert "possibly, as arithmetic" in str(treec.check(rules))


def test_points_are_summed_exactly():
    score = ["score x from 0", "if a > 0 then add 0.1", "if b > 0 then add 0.2", "if a < 0 then add 0.4"]
    assert not dead_line("x is 0.3", *score)
    assert not dead_line("x is c and c is 0.3", *score)
    assert dead_line("x is 0.5", *score)


def test_each_definition_has_its_findings():
    rules = parsed(
        "score risk from 0",
        "if a > b and b > a then add 5",
        "if a > 1 then add 0",
        "if a > 2 then add 10",
        "output band: low, high",
        "if risk > 5 then high",
        "if risk > 7 then low",
        "assert if a > 0 then high",
        "output decision: yes, no",
        "if band is low then yes",
        "otherwise no",
    )
    found = [(f.code, f.line - INPUTS.count("\n")) for f in treec.check(rules)]
    assert sorted(found, key=lambda each: (each[1], each[0])) == [
        ("dead-rule", 2),
        ("redundant-rule", 3),
        ("unreachable-outcome", 5),
        ("dead-rule", 7),
        ("gap", 7),
        ("failed-assertion", 8),
        ("unreachable-outcome", 9),
        ("dead-rule", 10),
    ]


def test_a_rule_with_a_reason_of_its_own_is_not_redundant():
    rules = parsed('if a > 9 then no because "far too much"', 'if a > 5 then no because "too much"', "otherwise yes")
    assert not treec.check(rules).findings
    assert treec.simplify(rules).ast.rules == rules.ast.rules


POLICY = ["let dti = debt / income", "score risk from 100", "if dti > 0.45 then add 30", "if g >= mid then add 25"]
BANDS = ["output decision: approve, review", "if risk >= 130 then review", "otherwise approve"]


@pytest.mark.parametrize(
    "claim",
    ["income never raises risk", "income never raises dti", "debt never lowers decision", "g never lowers risk"],
)
def test_a_monotone_claim_is_proved(claim):
    assert not treec.check(parsed(*POLICY, *BANDS, f"assert more {claim}")).findings


def test_a_monotone_claim_is_refuted_with_two_rows():
    rules = treec.parse(
        INPUTS.replace("number from 1", "number") + "\n".join([*POLICY, "assert more income never raises risk"])
    )
    result = treec.check(rules)
    (finding,) = result.as_json()["findings"]
    less, more = finding["example"], finding["other_example"]
    assert (finding["code"], finding["possible"]) == ("failed-assertion", False)
    assert less | {"income": more["income"]} == more and less["income"] < more["income"]
    low, high = (125, 155) if less["g"] in ("mid", "hi") else (100, 130)  # the solver is free to pick any `g`
    assert [reference.explain(rules.ast, row)[0] for row in (less, more)] == [low, high]
    assert f"`risk` goes from {low} to {high}" in finding["message"]
    assert "example: " in str(result) and "against: " in str(result)


def test_a_monotone_claim_is_refuted_by_infinity():
    rules = parsed(*POLICY, "if dti <= 0.45 then add 1", "assert more debt never lowers risk")
    (finding,) = treec.check(rules)
    assert finding.other_example["debt"] == finding.other_example["income"] == math.inf
    assert finding.message.endswith("declare a range for `debt` and `income`")


def test_a_gap_in_a_let_is_told_once():
    (gap,) = treec.check(parsed("let r = a / b", "if r < 2 then x"))
    assert gap.when == "r >= 2 or r is missing"


def test_a_claim_that_is_neither_proved_nor_refuted_is_told():
    (finding,) = treec.check(
        parsed("let x = a * 3 - a", "score y from 0", "if x > 1e300 then add 1", "assert more a never lowers y")
    )
    assert finding.code == "failed-assertion" and (finding.possible or finding.other_example)


def test_diff_sees_through_definitions():
    old = parsed(*POLICY, *BANDS)
    halved = ["score risk from 0", "if g > lo then add 12.5", "if dti > 0.45 then add 15"]
    same = treec.diff(old, parsed(POLICY[0], *halved, BANDS[0], "if risk >= 15 then review", BANDS[2]))
    assert same.equivalent and same.redefined == {"risk": "new_risk"}
    (change,) = treec.diff(old, parsed(*(line.replace("add 25", "add 30") for line in POLICY), *BANDS))
    assert (change.when, change.old, change.new) == ("risk < 130 and new_risk >= 130", "approve", "review")


def test_diff_of_scores_shows_both_values():
    difference = treec.diff(parsed(*POLICY), parsed(*(line.replace("0.45", "0.5") for line in POLICY)))
    (change,) = difference
    assert (change.when, change.old - change.new, change.varies) == ("dti > 0.45 and dti <= 0.5", 30, True)
    assert f"as in {change.old:g} -> {change.new:g}" in str(difference)


def test_other_reasons_are_a_difference():
    old, new = (parsed(f'if a > 1 then no because "{why}"', "otherwise yes") for why in ("high", "too high"))
    (change,) = treec.diff(old, new).as_json()["changes"]
    assert (change["when"], change["of_reasons"], change["old"], change["new"]) == (
        "a > 1",
        True,
        ["high"],
        ["too high"],
    )


def test_a_sentinel_reaches_the_lets_of_one_side_alone():
    old = parsed(*POLICY)
    new = treec.parse(str(old).replace("debt: number from 0", "debt: number from 0, missing in (999)"))
    (change,) = treec.diff(old, new)
    assert change.example["debt"] == 999 and (change.old, change.new) == (130, 100)


def test_trimming_under_a_pattern_is_not_called_equivalent():
    old, new = (treec.parse(f'input s: text{how}\nif s starts with "a" then yes') for how in ("", ", trimmed"))
    assert not treec.diff(old, new).equivalent


def test_simplify_shortens_every_definition():
    rules = parsed(
        *POLICY,
        "if g > hi then add 1",
        "if a > b and a >= b then add 2",
        *BANDS[:2],
        "if risk > 140 then review",
        BANDS[2],
    )
    assert treec.simplify(rules).ast.all_rules == parsed(*POLICY, "if a > b then add 2", *BANDS).ast.all_rules


def test_prune_takes_orders_and_lets():
    rules = parsed(
        POLICY[0], "if dti > 1 and g >= mid and g is not lo then x", "if dti > 2 and g is hi then x", "otherwise y"
    )
    assert prune(rules.ast, Budget()).size == 2


@pytest.mark.parametrize(("few", "steps", "rules_each"), [(8, 100, 4), (0, 100, 4), (0, 0, 99), (0, 0, 0)])
def test_boundary_rows_lie_on_the_bounds_of_definitions(few, steps, rules_each, monkeypatch):
    monkeypatch.setattr("treec.checker.row_search._MOST_STEPS", steps)
    monkeypatch.setattr("treec.checker.local_search._RULES_EACH", rules_each)
    monkeypatch.setattr("treec.checker.local_search._FEW_DEFINITIONS", few)
    monkeypatch.setattr("treec.checker.local_search._SMALL_THEORY", few)
    rules = parsed(*POLICY, *BANDS[:2], 'if a > b or s starts with "x_" then review', BANDS[2])
    rows = [
        reference.with_definitions(rules.ast, dict.fromkeys(rules.ast.columns) | row)
        for row in treec.verify(rules).rows
    ]
    assert {0.45, None} <= {row["dti"] for row in rows} and {125, 130} <= {row["risk"] for row in rows}
    assert any(row["a"] == row["b"] is not None for row in rows) and any(row["income"] == 0 for row in rows)
    assert {"x_", "xx", "X_"} <= {row["s"] for row in rows}


def test_the_budget_holds():
    names = [f"x{at}" for at in range(9)]
    test = " and ".join(f"{a} is not {b}" for at, a in enumerate(names) for b in names[:at])
    rules = treec.parse("".join(f"input {name}: integer from 1 to 8\n" for name in names) + f"if {test} then yes")
    with pytest.raises(Unfinished):
        treec.check(rules, budget=50)


def test_plain_rules_do_without_z3():
    program = "import sys, treec; treec.check(treec.parse('if a > 1 or b > 1 then x')); sys.exit('z3' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_z3s_contexts_go_without_the_collector(monkeypatch):
    """Each takes some 20 MB, and the command seldom collects."""
    import z3

    made, start = [], z3.Context.__init__
    monkeypatch.setattr(z3.Context, "__init__", lambda context: made.append(weakref.ref(context)) or start(context))
    rules = treec.parse("let c = a + b if c > 1 and a > `b` then x if c > 2 and a > `b` then y")
    gc.disable()
    try:
        assert not any(treec.check(rules).ok for _ in range(3))
        assert [context() is None for context in made] == [True, True, False]
    finally:
        gc.enable()


def test_a_shorter_form_that_cannot_be_proved_again_is_refused(monkeypatch):
    start = "input x: integer from 0 to 3 let d = x * x output o: p, q"
    longer, shorter = (treec.parse(f"{start} if {test} then p otherwise q") for test in ("d is 2", "d < 0"))
    monkeypatch.setattr("treec.checker.simplify.simplify", lambda *_: shorter.ast)
    with pytest.raises(treec.TreecError, match="not proved the same"):
        treec.simplify(longer, assume_declared=True)
