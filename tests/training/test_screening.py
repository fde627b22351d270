from random import Random

import pytest

import treec
from tests.support.running import SPECS, csv_rows

WEATHER = csv_rows((SPECS / "play-soccer.csv").read_text())


def left_out(rules):
    return {note.name for note in rules.training.columns if note.left_out}


@pytest.mark.parametrize("method", ["compact", "id3"])
@pytest.mark.parametrize(
    ("name", "value"), [("Day", "D{}"), ("id", "{}"), ("Unnamed: 0", "{}"), ("customerID", "9{}17"), ("row", "{}")]
)
def test_an_identifier_is_left_out_with_a_notice(name, value, method):
    rules = treec.learn([{name: value.format(at), **row} for at, row in enumerate(WEATHER, 1)], method=method)
    assert rules.fingerprint == treec.learn(WEATHER, method=method).fingerprint
    assert f"`{name}` was left out as an identifier" in rules.summary()


def test_real_inputs_that_differ_in_every_row_are_kept():
    incomes = [{"income": 1000 + 37 * at, "age": 20 + at, "pet": "ab"[at % 2], "y": at > 20} for at in range(40)]
    assert not left_out(treec.learn(incomes))
    zones = [
        {"country": country, "zone": zone}
        for country, zone in zip(["fr", "de", "us", "ca", "jp"], "eeaap", strict=True)
    ]
    assert treec.learn(zones).predict(zones) == list("eeaap")


def test_a_lookup_table_keeps_its_names_beside_a_number_that_never_repeats():
    people = {"fr": 68, "de": 84, "us": 335, "ca": 40, "jp": 124, "mx": 128, "it": 59}
    rows = [{"country": c, "people": n, "zone": zone} for (c, n), zone in zip(people.items(), "eeaapae", strict=True)]
    assert list(treec.learn(rows).ast.used_columns) == ["country"]


def test_an_identifier_stays_if_it_is_alone_or_named_or_needed():
    rows = [{"id": at, "x": at % 2, "y": at > 3} for at in range(8)]
    assert treec.learn(rows).training.fit.wrong == 0
    assert "id" not in left_out(treec.learn(rows, ignore="x"))
    assert "id" not in left_out(treec.learn([{**row, "y": row["x"]} for row in rows], only=["id", "x"]))


def test_a_column_that_nearly_decides_the_target_gets_a_notice():
    random = Random(0)
    rows = [{"x": random.random(), "y": random.random() < 0.3} for _ in range(300)]
    for leak in (lambda y: "2024-01-31" if y else None, lambda y: y + random.random() / 2):
        summary = treec.learn([{"closed": leak(row["y"]), **row} for row in rows]).summary()
        assert "`closed` alone" in summary and "leaks" in summary and "`x` alone" not in summary


def test_a_continuous_target_is_never_taken_for_classes():
    rows = [{"x": at % 7, "price": at * 1.37} for at in range(100)]
    assert treec.learn(rows).training.method == "score"
    with pytest.raises(treec.TreecError, match="continuous"):
        treec.learn(rows, method="compact")
    assert treec.learn([{"x": at % 3, "rate": at % 3 / 4} for at in range(99)]).predict([{"x": 1}]) == [0.25]


def test_spellings_of_a_category_are_learned_as_one_and_all_listed():
    rows = [dict(row) for row in WEATHER]
    rows[0]["Outlook"], rows[1]["Outlook"], rows[2]["Play Soccer"] = "SUNNY", "sunny\u00a0", "yes"
    rules = treec.learn(rows)
    assert rules.conditions == 4 and rules.predict(rows) == [row["Play Soccer"] for row in WEATHER]
    assert "learned as one" in rules.summary() and "taken as one" in rules.summary()


@pytest.mark.parametrize("repeats", [1, 30])
def test_case_that_carries_meaning_is_kept(repeats):
    rows = [
        {"genotype": g, "z": at, "y": y} for at in range(repeats) for g, y in (("AA", "x"), ("Aa", "y"), ("aa", "z"))
    ]
    assert treec.learn(rows).predict(rows[:3]) == ["x", "y", "z"]
    assert treec.learn(rows, target="genotype").predict(rows[:3]) == ["AA", "Aa", "aa"]


@pytest.mark.parametrize(
    ("name", "start", "step", "is_left_out"),
    [
        ("Возраст", 18, 1, False),
        ("2023", 18, 1, False),
        ("savings_account", 1000, 431, False),
        ("CUSTOMERID", 1, 1, True),
        ("account no", 500_000, 431, True),
    ],
)
def test_what_is_taken_for_an_identifier(name, start, step, is_left_out):
    rows = [{name: start + step * at, "x": at % 3, "y": at % 3 == 0} for at in range(60)]
    assert (name in left_out(treec.learn(rows))) == is_left_out


def test_an_identifier_that_one_row_needs_gets_one_rule():
    rows = [*WEATHER, WEATHER[2], WEATHER[2] | {"Play Soccer": "No"}]
    rules = treec.learn([{"Day": f"D{at}", **row} for at, row in enumerate(rows, 1)])
    assert "if Day is D15 then No" in str(rules) and rules.conditions == 5 and rules.training.fit.wrong == 0


def test_a_reference_that_only_one_class_has_is_a_leak():
    rows = [{"refund": f"R{at}" if at % 2 else None, "x": at % 3, "y": at % 2} for at in range(100)]
    assert "`refund` alone" in treec.learn(rows).summary()


@pytest.mark.parametrize("form", ["${}", "{},5", "{}%"])
def test_amounts_are_continuous_however_they_are_written(form):
    rules = treec.learn([{"x": at % 7, "price": form.format(at + 1)} for at in range(100)])
    assert rules.training.score.fit.mean == (51 if "," in form else 50.5)
