"""The report, in a real browser."""

import hashlib
import re
import shutil
from pathlib import Path
from random import Random

import pytest

import treec
from tests.emit.test_parity import cases
from tests.support import reference
from tests.support.random_policies import random_policy, random_rows
from tests.support.running import SPECS, skip_or_fail
from treec.rules.spelling import cell_text
from treec.rules.statements import Scorecard
from treec.rules.types import Type

FILL_IN = """cells => {
  cells.forEach((cell, at) => (document.querySelector(`[data-column="${at}"]`).value = cell));
  document.getElementById("case").dispatchEvent(new Event("input"));
}"""


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if path is None:
        skip_or_fail("no Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])


@pytest.fixture
def visit(browser):
    page, trouble = browser.new_page(), []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or trouble.append(request.url))

    def visit(name):
        page.goto(Path(name).resolve().as_uri())
        return page

    yield visit
    page.close()
    assert not trouble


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
    page.get_by_label("age").fill("16")
    assert page.inner_text("#verdict") == "decline, decided by minors: age is less than 18"
    assert page.inner_text(".deciding th") == "minors"
    page.get_by_label("age").fill("30")
    assert page.inner_text("#verdict") == "No rule decides this case."
    page.get_by_label("income").fill("1,5")
    assert "income needs a plain number" in page.inner_text("#verdict")
    assert "young_and_poor never decides" in page.inner_text("body")


@pytest.mark.parametrize(("method", "drawing"), [("compact", "How a row flows"), ("id3", "The decision tree")])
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
    assert page.get_by_role("img", name=drawing).is_visible()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_report_of_a_diff(visit, cli):
    cli(f"diff {SPECS}/audit/faulty.rules {SPECS}/audit/mended.rules --data {SPECS}/loans.csv -o a.html", status=1)
    text = visit("a.html").inner_text("body")
    assert "What changed" in text and "of 600 real rows" in text


def test_the_report_of_a_diff_of_definitions(visit, cli, write):
    policy = 'let r = x / 2 score s if r > `y` then add 5 because "big" output d if s > r then a otherwise b'
    write("old.rules", policy), write("rows.csv", "x,y\n3,1\n3,2\n")
    write("new.rules", policy.replace("x / 2", "x").replace("big", "large"))
    cli("diff old.rules new.rules -o a.html", status=1)
    text = visit("a.html").inner_text("body")
    assert "The reasons, where" in text and "the new one is written new_r here" in text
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
        assert page.inner_text("#verdict").startswith("No answer yet: applied needs a date")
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
    assert page.inner_text("#rule-0 td").strip() == words


def test_declared_bounds_in_words(visit, write):
    page = visit(write("a.html", treec.parse("input x: number from 1 to 9 if x > 5 then a").emit("html")))
    assert "number, at least 1, at most 9" in page.inner_text("body")


def test_the_matrix_has_true_outcomes_down_and_answers_across(visit, cli, write):
    write("a.rules", "if x < 5 then a otherwise b")
    write("a.csv", "x,y\n" + "1,a\n" * 3 + "9,a\n" * 2 + "1,b\n" + "9,b\n" * 4)
    cli("check a.rules --data a.csv -o a.html")
    page = visit("a.html")
    assert [row.split() for row in page.locator("table.matrix tr").all_inner_texts()][1:] == [
        ["a", "3", "2", "5", "60%", "75%"],
        ["b", "1", "4", "5", "80%", "66.7%"],
    ]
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
    less, more = map(float, re.search(r"This is false.\s+One case: x (\S+)\s+The other: x (\S+)", false).groups())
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
