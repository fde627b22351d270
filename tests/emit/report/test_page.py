"""What the report says and does, in a real browser."""

import hashlib
import re
from random import Random

import pytest

import treec
from tests.emit.test_parity import cases
from tests.support import reference
from tests.support.pages import FILL_IN, text_of
from tests.support.random_policies import random_policy, random_rows
from tests.support.running import SPECS
from treec.rules.spelling import cell_text
from treec.rules.statements import Scorecard
from treec.rules.statistics import percent
from treec.rules.types import Type


def test_the_pages_code_agrees_with_the_reference(visit, write):
    for rules, rows, expected in cases(40):
        page = visit(write("a.html", rules.emit("html")))
        cells = [[[name, "" if value != value else cell_text(value)] for name, value in row.items()] for row in rows]
        if rules.ast.outcome_type is Type.DATE:
            expected = [(outcome and cell_text(outcome), label) for outcome, label in expected]
        got = page.evaluate("rows => rows.map(row => explain(Object.fromEntries(row)))", cells)
        assert list(map(tuple, got)) == expected, str(rules)
        assert page.locator("script").count() == 1 and page.locator("table.rules tbody tr").count() == len(
            rules.ast.rules
        )


def test_a_reader_tries_a_case(visit, cli):
    cli(f"check {SPECS}/audit/faulty.rules -o a.html", status=1)
    page = visit("a.html")
    page.get_by_label("has guarantor").select_option("false")
    page.get_by_label("age").fill("16")
    assert page.inner_text("#verdict.answer") == "decline, decided by minors: age is less than 18"
    page.click("#verdict a")
    assert page.inner_text(".deciding:target th") == "minors"
    page.get_by_label("age").fill("30")
    assert page.inner_text("#verdict.warning") == "No rule decides this case."


def test_what_is_wrong_or_breaks_a_promise_does_not_look_like_an_answer(visit, write):
    rules = treec.parse(
        "input n: integer from 0 to 120, required input x: number from 0.5, decimal comma, missing in (-999, unknown) "
        "input d: date to 2024-12-31 input t: text in (a, b) input free: text "
        "if n > 1 and x > 1 and d > 2024-01-01 and t is a and free is North then yes otherwise no"
    )
    page, valid = visit(write("a.html", rules.emit("html"))), ["120", "0,5", "2024-12-31", "a", "North"]
    for at, cell, kind, hint in [
        (0, "0", "answer", ""),
        (0, "ten", "error", 'needs a plain number, such as 1250.5, not "ten"'),
        (0, "121", "warning", "must be at most 120"),
        (0, "1.5", "warning", "must be a whole number"),
        (0, "", "warning", "must be given"),
        (1, "0,4", "warning", "must be at least 0,5"),
        (1, "-999", "answer", "counts as missing"),
        (1, "Unknown", "answer", "counts as missing"),
        (1, "n/a", "answer", "counts as missing"),
        (2, "2025-01-01", "warning", "must be at most 2024-12-31"),
        (3, "c", "warning", "must be one of a, b"),
        (4, "north", "answer", "is not the same as “North”"),
    ]:
        page.evaluate(FILL_IN, [*valid[:at], cell, *valid[at + 1 :]])
        assert (page.get_attribute("#verdict", "class"), text_of(page, "form small")) == (kind, hint)
        assert page.locator(".deciding").count() == (kind == "answer") != page.locator("[aria-invalid=true]").count()
        assert page.inner_text("#verdict").startswith({"error": "No answer", "warning": "Not a valid"}.get(kind, "no,"))


def test_findings_stand_beside_their_rules_in_words(visit, cli):
    cli(f"check {SPECS}/audit/faulty.rules --data {SPECS}/loans.csv -o a.html", status=1)
    page = visit("a.html")
    assert "young_and_poor never decides: low_income comes first" in text_of(page, "#rule-4.dead")
    assert "The condition age is at least 18 can go from ordinary" in text_of(page, "#rule-5")
    gap = "No rule decides when age is at least 18 and (income is 20000 or income is missing)"
    undecided = treec.load(SPECS / "audit/faulty.rules").predict(SPECS / "loans.csv").count(None)
    assert gap in text_of(page, ".undecided") and f"no answer {undecided} " in text_of(page, ".undecided")
    assert not re.search(r"[<>`]|\bline \d|dead-rule|boolean", text_of(page))
    for beside, verdict in [(".dead", "by low_income"), (".undecided", "No rule"), (".claim", "by high_earners")]:
        page.click(f"{beside} button")
        assert verdict in page.inner_text("#verdict")
    page.go_back()
    assert page.url.endswith("a.html")


@pytest.mark.parametrize(
    ("rules", "beside", "words"),
    [
        ("match any if x > 1 then a if x > 2 then b", "#rule-1", "R2 gives b and R1 gives a for the same case"),
        ("if x > 1 then a otherwise a", "#rule-0", "R1 can go: later rules give a for every case"),
        ("if x > 1 then a if x <= 1 then b if x < 9 then c", "#rule-2", "R1 and R2 come first, and between them"),
        ("score s if x > 1 and x < 0 then add 1", "#rule-0-0.dead", "R1 never adds its points: no case can pass"),
        ("score s if x > 1 then add 0", "#rule-0-0", "R1 can go: it adds 0"),
        ("output o if x > 1 then a output p if o is a then b otherwise c", ".undecided", "x is at most 1"),
        ("output o: a, b otherwise a output p if o is a then b", "#findings", "In o: No case can get the outcome b"),
        ('if t is "Nort" then a otherwise b', "#rule-0", 't is never "Nort" in the data, which has "North"'),
        ("if x > 5 then a otherwise b", "#rule-0", "R1 decides no row of the data"),
    ],
)
def test_each_finding_in_words(rules, beside, words, visit, cli, write):
    arguments = write("a.rules", rules), write("a.csv", "x,t\n2,North\n")
    cli("check {} --data {} -o a.html".format(*arguments), status=int(not treec.check(*arguments).ok))
    assert words in text_of(visit("a.html"), beside)


def test_findings_of_sql_name_no_lines(visit, cli, write):
    write("a.sql", "CASE WHEN x <= 2 THEN 'a'\nWHEN x >= 3 AND x >= 1 THEN 'b'\nWHEN x > 7 THEN 'c' END")
    cli("check a.sql -o a.html", status=1)
    page = visit("a.html")
    assert "x is less than 3, which falls between R1 and R2" in text_of(page, ".undecided")
    assert "x is at least 1 can go from R2" in text_of(page, "#rule-1") and "R2 comes first" in text_of(page, ".dead")


def test_a_long_page_folds_like_findings_and_keeps_its_rules_out_of_the_way(visit, write):
    rules = treec.parse("".join(f"if x > {at} then c{at} " for at in range(60)) + "otherwise b")
    page = visit(write("a.html", rules.emit("html")))
    assert text_of(page, "#findings details") == "error 59 rules are never used"
    assert page.locator(".dead").count() == page.locator("#findings details a").count() == 59
    assert page.locator("#try").bounding_box()["y"] < 500 < page.locator("#rules").bounding_box()["y"]
    assert page.locator("nav a").all_inner_texts() == page.locator("h2").all_inner_texts()
    assert page.evaluate("[...document.links].every(link => document.getElementById(link.hash.slice(1)))")


def test_the_page_grows_in_step_with_the_rules():
    def size(count):
        claims = "".join(f"assert if x is {at} then b " for at in range(count))
        return len(
            treec.parse("".join(f"if x is {at} then a " for at in range(count)) + f"otherwise a {claims}").emit("html")
        )

    small, middle, large = map(size, (100, 200, 400))
    assert large - middle < 2.05 * (middle - small)


def test_unseen_figures_lead(visit):
    random = Random(0)
    rows = [{"x": random.random(), "y": "b" if at % 4 else "a"} for at in range(80)]
    rules = treec.learn(rows, method="id3", cv=2)
    rules.save("a.html")
    page, unseen = visit("a.html"), rules.training.unseen
    first, baseline, training, _ = (" ".join(text.split()) for text in page.locator(".figures > *").all_inner_texts())
    assert first == f"{percent(unseen.right, 80)} right on unseen rows (80)" and training.startswith("100%")
    assert baseline == "75% would be right by always answering b" and "no more often than" in text_of(page, "header")
    assert f"{percent(unseen.confusion['a', 'a'], 20)} of a" in text_of(page, "header")
    treec.learn(rows, method="id3").save("a.html")
    assert "No unseen rows were tried" in text_of(visit("a.html"), "header")


@pytest.mark.parametrize(("method", "drawing"), [("compact", "How a case flows"), ("id3", "The decision tree")])
def test_what_a_reviewer_signs(method, drawing, visit, cli):
    cli(f"build {SPECS}/loans.csv --method {method} -o a.html -o a.rules")
    page = visit("a.html")
    text = page.inner_text("body")
    checksum = hashlib.sha256((SPECS / "loans.csv").read_bytes()).hexdigest()
    for expected in (
        treec.load("a.rules").fingerprint,
        checksum,
        "treec build",
        "Confusion matrix",
        "Hit rate",
        "it is an identifier",
        "Signature",
    ):
        assert expected in text
    assert page.get_by_role("figure", name=drawing).is_visible()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_report_of_a_diff(visit, cli):
    cli(f"diff {SPECS}/audit/faulty.rules {SPECS}/audit/mended.rules --data {SPECS}/loans.csv -o a.html", status=1)
    page = visit("a.html")
    assert "of 600 real rows" in text_of(page, "#changes")
    page.evaluate(FILL_IN, ["17", "90000", "false"])
    assert page.locator("#verdict > div").all_inner_texts() == [
        "Was: approve, decided by high_earners: income is more than 80000",
        "Now: decline, decided by minors: age is less than 18",
        "The answer changes.",
    ]
    for button in page.locator("#changes button").all():
        button.click()
        assert "The answer changes." in page.inner_text("#verdict")


def test_a_diffs_form_has_the_columns_of_both_files(visit, cli, write):
    write("old.rules", "score s if d > 2024-01-01 then add 5"), write("new.rules", "score s if x > 1 then add 5")
    cli("diff old.rules new.rules -o a.html", status=1)
    page = visit("a.html")
    page.evaluate(FILL_IN, ["2", "2024-02-01"])
    assert text_of(page, "#verdict") == "Was: s is 5 Now: s is 5 The answer stays the same."


def test_the_report_of_a_diff_of_definitions(visit, cli, write):
    policy = 'let r = x / 2 score s if r > `y` then add 5 because "big" output d if s > r then a otherwise b'
    write("old.rules", policy), write("rows.csv", "x,y\n3,1\n3,2\n")
    write("new.rules", policy.replace("x / 2", "x").replace("big", "large"))
    cli("diff old.rules new.rules -o a.html", status=1)
    page = visit("a.html")
    assert "The reasons, where" in text_of(page) and "the new one is written new_r here" in text_of(page)
    page.get_by_label("x").fill("3"), page.get_by_label("y").fill("1")
    assert "The reasons were: big. They are now: large." in page.inner_text("#verdict")
    cli("diff old.rules new.rules --answer s --data rows.csv -o a.html", status=1)
    text = visit("a.html").inner_text("body")
    assert "in the example" in text and "It rises for 1 and falls for 0" in text


def test_users_text_stays_text(visit):
    attack = "</script><img src=x onerror=alert(1)><!--"
    rows = [{attack: attack, "y": attack}, {attack: "plain", "y": "<b>"}]
    for method in ("compact", "id3"):
        treec.learn(rows, method=method).save("a.html")
        page = visit("a.html")
        assert page.locator("img").count() == 0 and attack in page.inner_text("table.rules")


def test_the_form_does_not_take_a_slip_for_a_missing_value(visit, write):
    rules = "input applied: date input amount: number, decimal comma if applied < 2024-01-01 or amount > 1000 then no"
    page = visit(write("a.html", treec.parse(f"{rules} otherwise yes").emit("html")))
    for slip in ("11/31/2023", "2023-11-31", "2023-11"):
        page.get_by_label("applied").fill(slip)
        assert page.inner_text("#verdict").startswith("No answer: applied needs a date")
    page.get_by_label("applied").fill("2024-11-30")
    assert page.inner_text("#verdict").startswith("yes")
    page.get_by_label("amount").fill("1.500")
    assert page.inner_text("#verdict").startswith("no, decided by R1")


@pytest.mark.parametrize(
    ("test", "words"),
    [
        (
            "x < 1 or x <= 2 or x > 3 or x >= 4",
            "x is less than 1 or x is at most 2 or x is more than 3 or x is at least 4",
        ),
        ("x < 2024-01-01 and x <= 2024-01-02", "x is before 2024-01-01 and x is on or before 2024-01-02"),
        ("x > 2024-01-01 and x >= 2024-01-02", "x is after 2024-01-01 and x is on or after 2024-01-02"),
        ("x is a or (x is not b and y between 1 and 2)", "x is a or (x is not b and y is from 1 to 2)"),
        ("x in (a, b) or y not in (1, 2)", "x is one of a, b or y is none of 1, 2"),
        ("not (x is missing or y is not missing)", "it is known to be false that (x is missing or y is not missing)"),
    ],
)
def test_each_test_in_words(test, words, visit, write):
    page = visit(write("a.html", treec.parse(f"if {test} then a").emit("html")))
    assert page.inner_text("#rule-0 .when") == words


def test_declared_bounds_in_words(visit, write):
    page = visit(write("a.html", treec.parse("input x: number from 1 to 9 if x > 5 then a").emit("html")))
    assert "number, at least 1, at most 9" in page.inner_text("body")


def test_the_matrix_has_true_outcomes_down_and_answers_across(visit, cli, write):
    write("a.rules", "if x < 5 then a otherwise b")
    write("a.csv", "x,y\n" + "1,a\n" * 3 + "9,a\n" * 2 + "1,b\n" + "9,b\n" * 4)
    cli("check a.rules --data a.csv -o a.html")
    page = visit("a.html")
    assert [row.split() for row in page.locator("table.matrix tr").all_inner_texts()][1:] == [
        ["a", "3", "2"],
        ["b", "1", "4"],
    ]
    assert text_of(page, "#fit .narrow tbody") == "a 5 60% 75% b 5 80% 66.7%"
    assert page.inner_text("#rule-0").split()[-3:] == ["4", "75%", "1.5×"]


def test_the_form_on_the_whole_language(visit, write):
    for seed in range(10):
        random = Random(seed)
        rules = random_policy(random)
        page, ast = visit(write("a.html", rules.emit("html"))), rules.ast
        for row in random_rows(random, ast, 5, infinite=False) if ast.used_columns else ():
            cells = ["" if row[name] != row[name] else cell_text(row[name]) for name in ast.used_columns]
            page.evaluate(FILL_IN, cells)
            values = reference.with_definitions(ast, row)
            held = []
            for position, definition in enumerate(ast.definitions):
                holding = reference.holding(definition.rules, ast, values)
                is_score = isinstance(definition.expression, Scorecard)
                held += [f"rule-{position}-{at}" for at in (holding if is_score else holding[:1])]
                value, shown = values[definition.name], page.text_content(f"#value-{position} td")
                assert float(shown) == value if isinstance(value, float) else shown == (cell_text(value) or "missing")
            assert page.eval_on_selector_all(".held", "rules => rules.map(rule => rule.id)") == held, str(rules)
            assert page.locator("#reasons li").all_text_contents() == reference.reasons(ast, row)


def test_a_policy_with_definitions_in_words(visit, cli):
    cli(f"check {SPECS}/credit/policy.rules --data {SPECS}/credit/applicants.csv -o a.html")
    page = visit("a.html")
    text = " ".join(page.inner_text("body").split())
    for expected in (
        "days_known = applied - opened",
        "to begin with 100",
        "grade is at least D Reason given: the credit grade is weak +25 2",
        "amount is more than credit_limit",
        "postcode starts with BT",
        "the one with more never has a higher risk. This is proved",
        "-999 counts as missing. Then dti is missing too. It passes a test in no_income (risk). "
        "stretched (risk), well_paid (risk) cannot hold, and add no points.",
        "debt number, at least 0 It bears on dti, risk, rate, which can still have a value.",
    ):
        assert expected in text
    page.evaluate(FILL_IN, ["9000", "15000", "8000", "30000", "CF10", "D", "", "2024-05-03"])
    assert page.inner_text("#verdict") == "review, decided by risky: risk is at least 140"
    assert page.locator("#value-2 td").all_inner_texts() == [
        "155",
        "stretched: dti is more than 0.45 (+30)\nweak_grade: grade is at least D (+25)",
    ]
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_verdicts_on_monotone_claims(visit, cli, write):
    write("a.rules", "score s if x > 5 then add 1 assert more x never raises s assert more x never lowers s")
    cli("check a.rules -o a.html", status=1)
    false, true = visit("a.html").locator(".claim").all_inner_texts()
    less, more = map(
        float, re.search(r"This is false. As x goes from (\S+) to (\S+), s goes from 0 to 1", false).groups()
    )
    assert less <= 5 < more and "This is proved" in true
    cli("check a.rules --select gap -o a.html")
    assert visit("a.html").inner_text("body").count("This was not checked") == 2


def test_users_text_stays_text_in_definitions(visit, write):
    odd = "</script><img src=x>"
    rules = treec.parse(
        f'let "a{odd}" = `b{odd}` + 1 # {odd}\n score "c{odd}" '
        f'rule "{odd}": if `a{odd}` > `b{odd}` or t contains "{odd}" then add 1 because "{odd}"'
    )
    assert "<img" not in rules._repr_html_() and "scorecard" in rules._repr_html_()
    page = visit(write("a.html", rules.emit("html")))
    page.evaluate(FILL_IN, ["1", "1"])
    assert page.locator("img").count() == 0 and page.inner_text("#reasons li") == odd
    assert page.inner_text("#verdict") == f"c{odd} is 1"


def test_a_template_must_provide_for_definitions(cli, write):
    write("old.j2", "{% for decision in decisions %}{{ decision.rule.test.column }}{% endfor %}")
    for rules in ("let y = x + 1 if y > 1 then a", 'if x contains "b" then a', "if x > `y` then a"):
        assert "`definitions`" in cli(f"build {write('a.rules', rules)} --template old.j2", 2).err
    text = cli(f"build {SPECS}/credit/policy.rules --template {SPECS}/markdown.j2").out
    assert "**days_known** = `` applied - opened ``" in text and "| weak_grade | grade >= D | add 25 |" in text
