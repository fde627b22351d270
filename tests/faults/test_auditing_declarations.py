"""What `check` and `diff` make of declarations, and of data."""

import json

import pytest

import treec


@pytest.mark.parametrize("flag", ["", "--assume-declared"])
def test_each_side_of_a_diff_keeps_its_own_sentinels(flag, cli, write):
    rules = "if x is missing then unknown if x < 5 then low otherwise high"
    write("old.rules", f"input x: number from 0, missing in (-999)\n{rules}")
    write("new.rules", f"input x: number from 0\n{rules}")
    changes = json.loads(cli(f"diff old.rules new.rules --json {flag}", status=1).out)["changes"]
    assert [(change["example"], change["old"], change["new"]) for change in changes] == [
        ({"x": -999}, "unknown", "low")
    ]


@pytest.mark.parametrize(
    ("kind", "constant", "old", "new"),
    [
        ("date", "2024-01-31", ', zone "Europe/Berlin"', ', zone "UTC"'),
        ("date", "2024-01-31", ", day first", ", month first"),
        ("number", "5", ", decimal comma", ""),
    ],
)
def test_columns_that_are_read_differently_are_not_equivalent(kind, constant, old, new, cli, write):
    for name, reading in (("old", old), ("new", new)):
        write(f"{name}.rules", f"input x: {kind}{reading}\nif x > {constant} then a otherwise b")
    assert "of `x` was" in cli("diff old.rules new.rules", status=1).out
    assert cli("diff old.rules old.rules").out == "equivalent\n"


@pytest.mark.parametrize(
    "command", ["predict a.rules a.csv", "check a.rules --data a.csv", "diff a.rules a.rules --data a.csv"]
)
def test_a_bare_word_that_names_a_column_of_the_data_stops_the_run(command, cli, write):
    write("a.csv", "country,billing_country\nDE,DE\n")
    rules = treec.load(write("a.rules", "if country != billing_country then review otherwise pass"))
    error = cli(command, status=2).err
    assert 'write "billing_country"' in error and "input billing_country: text" in error
    assert rules.predict([{"country": "DE"}]) == ["review"]
    quoted = treec.load(write("a.rules", 'if country != "billing_country" then review otherwise pass'))
    assert quoted.fingerprint == rules.fingerprint and quoted.predict("a.csv") == ["review"]


def test_check_warns_of_spellings_that_the_data_does_not_have(cli, write):
    write("a.csv", "sector,decision\npriv,review\npublic,approve\n")
    write("a.rules", "output decision\nif sector in (privat, public) then approve\notherwise REVIEW")
    findings = json.loads(cli("check a.rules --data a.csv --json").out)["findings"]
    assert [(f["code"], f["severity"], f["line"]) for f in findings] == [
        ("unseen-value", "warning", 2),
        ("outcome-spelling", "warning", 3),
    ]


def test_check_and_diff_take_their_table_by_keyword():
    old, new = (treec.parse(f"if x > {bound} then a otherwise b") for bound in (1, 2))
    rows = [{"x": 2}, {"x": 3}]
    assert treec.check(old, table=rows).fit.rows == 2
    assert treec.diff(old, new, table=rows).moves == {("a", "b"): 1}


@pytest.mark.parametrize("options", [{"max_rules": 3}, {"dialect": "mysql"}, {"sheet": "a"}])
def test_check_refuses_an_option_that_does_not_apply(options):
    with pytest.raises(treec.TreecError, match="does not apply"):
        treec.check(treec.parse("otherwise a"), **options)
