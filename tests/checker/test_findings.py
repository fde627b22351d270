import json
from random import Random

import pytest

import treec
from tests.support.running import SPECS
from tests.support.tables_of_rules import overlapping, partition, with_faults


def messages(text, code):
    return [finding.message for finding in treec.check(treec.parse(text), select=[code])]


@pytest.mark.parametrize(
    ("declaration", "low", "high", "gaps"),
    [
        ("integer, required", "30", "31", []),
        ("number, required", "30", "31", ["no rule decides when x > 30 and x < 31"]),
        ("integer", "30", "31", ["no rule decides when x is missing (only rows with a missing value)"]),
        ("number from 31, required", "30", "31", []),
        ("number, required", "0.3", "0.30000000000000004", []),
        ("date, required", "2024-01-31", "2024-02-01", []),
        ("date, required", "2024-02-28", "2024-03-01", ["no rule decides when x > 2024-02-28 and x < 2024-03-01"]),
    ],
)
def test_types_and_promises_count(declaration, low, high, gaps):
    assert messages(f"input x: {declaration} if x <= {low} then a if x >= {high} then b", "gap") == gaps


def test_a_never_seen_text_is_a_gap_unless_the_values_are_declared():
    assert messages("input s: text, required if s is a then 1 if s is b then 2", "gap") == [
        "no rule decides when s not in (a, b)"
    ]
    assert messages("input s: text in (a, b), required if s is a then 1 if s is b then 2", "gap") == []


@pytest.mark.parametrize("seed", range(5))
def test_planted_faults_are_all_found_and_none_invented(seed):
    text, dead_lines, holes = with_faults(partition(150, Random(seed)), Random(seed))
    rules = treec.parse(text)
    findings = treec.check(rules, select=["gap", "dead-rule"]).findings
    assert [f.line for f in findings if f.code == "dead-rule"] == dead_lines
    declarations = text.partition("if ")[0]
    told = treec.parse(declarations + "".join(f"if {f.when} then hole\n" for f in findings if f.code == "gap"))
    assert treec.diff(
        told, treec.parse(declarations + "".join(f"if {hole} then hole\n" for hole in holes)), assume_declared=True
    ).equivalent


def test_many_gaps_are_told_as_a_few_and_the_list_says_that_it_is_cut():
    gaps = messages(overlapping(30, Random(0)), "gap")
    assert len(gaps) == 21 and "more gaps" in gaps[-1]


def test_a_search_past_its_budget_is_unfinished_and_never_a_pass(cli, write):
    # Eight pigeons in seven holes: there is no gap, but it takes many steps to prove.
    inputs = "".join(f"input p{p}: integer from 1 to 7, required\n" for p in range(8))
    write(
        "a.rules",
        inputs
        + "".join(
            f"if p{p} is {h} and p{q} is {h} then clash\n" for p in range(8) for q in range(p) for h in range(1, 8)
        ),
    )
    result = cli("check a.rules --select gap --budget 100", status=2)
    assert "unfinished" in result.err and not result.out
    cli("check a.rules --select gap")


def test_json(cli):
    result = json.loads(cli(f"check {SPECS}/audit/faulty.rules --json", status=1).out)
    assert (result["rules"], result["conditions"]) == (6, 8)
    for finding in result["findings"]:
        assert finding.keys() >= {"code", "severity", "line", "message", "example"}
        assert finding["example"] is None or list(finding["example"]) == ["age", "income", "has guarantor"]


def test_check_with_data(cli, write):
    write("a.rules", "input x: integer from 0\noutput y: a, b, c\nif x > 100 then c\nif x > 1 then a\notherwise b")
    write("a.csv", "y,x\na,2\na,3\nb,4\nb,0\nb,-1\n,0.5\n")
    result = json.loads(cli("check a.rules --data a.csv --json", status=1).out)
    assert [(f["code"], f["line"]) for f in result["findings"]] == [("broken-declaration", 1), ("unused-rule", 3)]
    assert "2 rows" in result["findings"][0]["message"] and "line 6" in result["findings"][0]["message"]
    fit = result["fit"]
    assert fit["accuracy"] == 0.8 and [row["line"] for row in fit["misjudged"]] == [4]
    assert fit["rules"][1] == {"rule": "R2", "rows": 3, "labelled": 3, "right": 2, "lift": pytest.approx(2 / 3 / 0.4)}
    assert "confusion matrix" in cli("check a.rules --data a.csv", status=1).out


def test_diff_counts_real_rows_and_says_when_its_list_is_cut(cli, write):
    write("old.rules", "if x > 1 then a otherwise b")
    write("new.rules", "if x is 2 then b if x is 4 then c if x is 6 then d if x > 1 then a otherwise b")
    result = json.loads(cli("diff old.rules new.rules --json --data " + write("a.csv", "x\n2\n2\n3\n"), status=1).out)
    assert result["moves"] == [{"old": "a", "new": "b", "rows": 2}] and result["complete"]
    assert "cut short" in cli("diff old.rules new.rules --limit 2", status=1).out


def test_diff_sees_trimming_types_and_promises():
    exact, trimmed = (treec.parse(f"input s: text{how} if s is a then 1 otherwise 0") for how in ("", ", trimmed"))
    assert [change.example for change in treec.diff(exact, trimmed)] == [{"s": "a "}]
    assert not treec.diff(treec.parse("otherwise 1"), treec.parse("otherwise true")).equivalent
    with pytest.raises(treec.TreecError, match="number in the old rules and text in the new"):
        treec.diff(treec.parse("if s > 1 then 1"), exact)
    old, new = (treec.parse(f"input x: integer if x {test} then a") for test in ("<= 30", "< 31"))
    assert not treec.diff(old, new).equivalent and treec.diff(old, new, assume_declared=True).equivalent


def test_simplify_keeps_names_comments_and_types():
    text = """rule first: if x > 1 and x > 2 then a  # why
        # Old.
        rule gone: if x > 9 then b
        if d is missing then c
        if d < 2024-01-01 then z
        otherwise z"""
    shorter = str(treec.simplify(treec.parse(text)))
    assert "rule first: if x > 2 then a  # why" in shorter and "input d: date" in shorter
    assert "# from gone, which was not needed: Old." in shorter


def test_simplify_shrinks_the_rules_of_an_id3_tree():
    for name in ("play-soccer.csv", "restaurant.csv", "loans.csv"):
        tree = treec.learn(SPECS / name, method="id3")
        assert treec.simplify(tree).conditions <= 0.6 * tree.conditions


def test_the_rules_in_the_way_of_a_change_are_its_exceptions():
    others = "".join(f"if a{at} > 0 and b{at} > 0 then no\n" for at in range(6))
    old, new = (treec.parse(f"{others}if x > {bound} then yes\notherwise no") for bound in (5, 9))
    (change,) = treec.diff(old, new)
    assert (change.where, change.old, change.new) == ("x > 5 and x <= 9", "yes", "no")
    assert sorted(change.unless) == [f"a{at} > 0 and b{at} > 0" for at in range(6)]


def test_values_that_move_alike_in_a_long_table_are_one_change():
    old, new = (
        treec.parse("".join(f"if t is v{at} then {'moved' if at in moved else f'c{at % 7}'}\n" for at in range(300)))
        for moved in ((), (7, 140, 280))
    )
    assert [change.when for change in treec.diff(old, new)] == ["t in (v140, v280, v7)"]


def test_a_long_diff_opens_with_what_its_changes_share():
    others = "".join(f"if s is v{at} then o{at}\n" for at in range(10))
    old, new = (treec.parse(f"if x > {bound} then late\n{others}") for bound in (90, 150))
    assert repr(treec.diff(old, new)).startswith("All 11 changes lie where x > 90 and x <= 150.")


def test_a_gap_inside_another_is_left_out():
    assert messages("if a > 0 then p if a < 0 then q if b >= 0 then p if b < 0 then q", "gap") == [
        "no rule decides when (a is 0 or a is missing) and b is missing (only rows with a missing value)"
    ]
