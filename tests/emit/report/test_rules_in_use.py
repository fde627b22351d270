"""What the report says of outcomes, groups, drift, movers, holdouts and refits. The data is small enough to count."""

import hashlib
from pathlib import Path

import pytest

from tests.support.pages import FILL_IN, rows_of, text_of

POLICY = "output decision: approve, decline if income < 20 then decline otherwise approve"


def loans(scale=1):
    """Incomes of 0 to 99 in each of two months. Under 10 go bad in the first, and under 30 in the second."""
    months = {"2024-01-15": 10, "2024-03-15": 30}
    lines = (
        f"{i * scale},{day},{'bad' if i < limit else 'good'}\n" for day, limit in months.items() for i in range(100)
    )
    return "income,applied,result\n" + "".join(lines)


@pytest.fixture(autouse=True)
def files(write, in_scratch_folder):
    write("a.rules", POLICY), write("a.csv", loans())


def test_outcomes_by_answer_by_rule_and_by_month(visit, cli):
    cli("check a.rules --data a.csv --event bad --by applied -o a.html")
    page = visit("a.html")
    assert "20% of 200 rows turned out bad" in text_of(page, ".figures")
    declined, approved = "40 75% (30 of 40) 59.8% to 85.8% 75%", "160 6.2% (10 of 160) 3.4% to 11.1% 100%"
    assert rows_of(page, "#outcomes") == [
        f"decline {declined}",
        f"approve {approved}",
        f"R1 income is less than 20 decline {declined}",
        f"otherwise no rule above holds approve {approved}",
    ]
    january, march, shares, _ = rows_of(page, "#groups")
    assert january.startswith("2024-01 100 10% (10 of 100)") and march.startswith("2024-03 100 30% (30 of 100)")
    assert shares == "2024-01 100 80% (1.00×) 71.1% to 86.7% 20% (1.00×) 13.3% to 28.9%"
    dots = page.get_by_role("img", name="Event rate by month").locator("circle")
    heights = [140 - float(dot.get_attribute("cy")) for dot in dots.all()]
    assert heights[1] == pytest.approx(3 * heights[0], abs=0.2)


def test_drift_names_its_column_and_records_its_baseline(visit, cli, write):
    write("b.csv", loans(1000))
    cli("check a.rules --data b.csv --baseline a.csv -o a.html")
    page = visit("a.html")
    assert "Drift from the baseline, most of all in income" in text_of(page, ".figures")
    assert {"over 99 0% 99%", "R1: income is less than 20 20% 1%"} < set(rows_of(page, "#drift"))
    assert "most of all in income" in text_of(page, "#findings")
    assert hashlib.sha256(Path("a.csv").read_bytes()).hexdigest() in text_of(page, "#sign-off")
    cli("check a.rules --data a.csv --where 'applied > 2024-02-01' --baseline-where 'applied < 2024-02-01' -o a.html")
    page = visit("a.html")
    assert "There is no sign of drift" in text_of(page, "#drift") and "drifted" not in text_of(page)
    assert "those where applied > 2024-02-01 Baseline the rows where applied < 2024-02-01" in text_of(page, "#sign-off")


def test_who_moves_and_how_they_turned_out(visit, cli, write):
    write("b.rules", POLICY.replace("20", "35"))
    cli("diff a.rules b.rules --data a.csv --event bad -o a.html", status=1)
    page = visit("a.html")
    assert "15% of 200 real rows get another answer" in text_of(page, ".figures")
    assert [row.partition(")")[0] for row in rows_of(page, ".moves")] == [
        "approve → decline 30 33.3% (10 of 30",
        "All that move 30 33.3% (10 of 30",
        "All that stay 170 17.6% (30 of 170",
    ]
    assert "approve decline 30 33.3% (10 of 30)" in text_of(page, ".changes")


def test_the_rows_that_were_used_and_held_out_are_recorded(visit, cli):
    cli("build a.csv --where 'income < 80' --holdout 'applied > 2024-02-01' --missing income=70 -o a.html")
    page = visit("a.html")
    assert text_of(page, ".figures").startswith("74.7% right on unseen rows (79) 62% would be right by always")
    assert "the rules find 100% of good, 33.3% of bad" in text_of(page, "header")
    assert "good 69 71% of 69 100%" in rows_of(page, ".rules")[-1]
    assert (
        "Rows used those where income < 80 Held out 79 rows, where applied > 2024-02-01 Counted as missing 70 in income"
    ) in text_of(page, "#sign-off")


def test_a_refit_shows_each_change_and_both_answers(visit, cli, write):
    write("old.rules", "output result: good, bad if income < 10 then bad otherwise good")
    cli("build a.csv --where 'applied > 2024-02-01' --refit old.rules -o a.html")
    page = visit("a.html")
    (change,) = rows_of(page, "#changes")
    assert change.startswith("R1 when income is less than 10, then bad when income is ") and change.endswith("bad 20")
    page.evaluate(FILL_IN, ["15"])
    assert text_of(page, "#verdict").startswith("Was: good, decided by otherwise Now: bad, decided by R1")


def test_the_names_of_groups_and_events_stay_text(visit, cli, write):
    odd = "'><img src=x onerror=alert(1)>"
    write("b.rules", f'rule "{odd}": if `t{odd}` is "{odd}" then "{odd}" otherwise b')
    write("b.csv", f"t{odd},y{odd}\n" + f"{odd},{odd}!\nplain,good\n" * 30)
    write("c.csv", f"t{odd}\n" + "plain\n" * 60)
    options = f'--data b.csv --event "{odd}!" --where "\\"t{odd}\\" is not missing" -o a.html'
    cli(f'check b.rules {options} --by "t{odd}" --baseline c.csv')
    page = visit("a.html")
    assert page.locator("img").count() == 0
    assert all(odd in text_of(page, part) for part in ("#groups", "#drift", "#outcomes", "#sign-off"))


@pytest.mark.parametrize(("threshold", "shown"), [(1, "0.3"), (0.3, "0.30000000000000004")])
def test_the_form_hides_rounding_noise_unless_it_decides(visit, cli, write, threshold, shown):
    write("b.rules", f"let total = x + 0.2 if total > {threshold} then high otherwise low")
    cli("build b.rules -o b.html")
    page = visit("b.html")
    page.fill("#box-0", "0.1")
    assert page.evaluate("document.getElementById('value-0').cells[1].textContent") == shown
