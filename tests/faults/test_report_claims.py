"""The report claims no more than was proved."""

import html
import re
from pathlib import Path

PROMISING = "input age: number from 0, required\nif age >= 18 then a\nif age >= 0 then b\n"


def page():
    body = re.sub(r"(?s)<(script|style).*?</\1>", "", Path("a.html").read_text())
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", body)).split())


def test_a_proof_under_promises_names_them(cli, write):
    write("old.rules", PROMISING), write("new.rules", PROMISING.replace("if age >= 0 then", "otherwise"))
    for line in ("diff old.rules new.rules --assume-declared", "check new.rules"):
        cli(f"{line} -o a.html")
        assert "every case that keeps what is promised of age" in page() and "possible case" not in page()
    cli("diff new.rules new.rules -o a.html")
    assert "the same answer on every possible case" in page()


def test_data_that_only_counts_a_diffs_moves_is_marked_as_not_checked(cli, write):
    write("a.rules", PROMISING), write("a.csv", "age\n-5\n")
    cli("diff a.rules a.rules --data a.csv -o a.html")
    assert "The data was not checked" in page()


def test_a_claim_is_proved_or_false_or_not_checked(cli, write):
    write("a.rules", "if x > 1 then a otherwise b assert if x > 0 then a assert if x > 2 then a")
    cli("check a.rules --select conflict -o a.html")
    assert page().count("This was not checked") == 2 and "proved" not in page()
    cli("check a.rules -o a.html", status=1)
    assert re.search("more than 0 .* This is false.* more than 2 .* This is proved", page())


def test_what_a_missing_value_does_to_a_rule(cli, write):
    write("a.rules", "if age < 18 or income < 10000 then a if age > 70 and debt is missing then b")
    cli("build a.rules -o a.html")
    assert "age number It fails its test in R1, which can still hold by another column. R2 cannot hold" in page()
    assert "debt text It passes a test in R2." in page()


def test_the_tree_shows_rows_and_not_weights(cli, write):
    write("a.csv", "x,y\n" + "p,a\n" * 90 + "q,b\n" * 10)
    cli("build a.csv --balance --method id3 -o a.html")
    assert "x is p → a (90 rows) x is q → b (10 rows)" in page()
