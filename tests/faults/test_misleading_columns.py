"""Columns that would make rules mislead are left out, or get a notice."""

from random import Random

import pytest

import treec


def sorted_by_class(rows=300, noise=0.1):
    random = Random(0)
    xs = [random.random() for _ in range(rows)]
    cases = [{"x": x, "z": random.random(), "y": (x > 0.6) != (random.random() < noise)} for x in xs]
    return sorted(cases, key=lambda case: case["y"])


def about(rules, name):
    return " ".join(notice for notice in rules.notices if f"`{name}`" in notice)


@pytest.mark.parametrize(
    ("name", "first", "step"),
    [("编号", 1, 1), ("Day", 1, 1), ("n", 0, 1), ("Nummer des Falls", 1001, 1), ("pos", 10, 10)],
)
def test_a_row_counter_is_left_out_whatever_its_name(name, first, step):
    rules = treec.learn([{name: first + step * at, **row} for at, row in enumerate(sorted_by_class())], cv=2)
    assert list(rules.ast.used_columns) == ["x"] and "identifier" in about(rules, name)
    assert rules.training.unseen.accuracy < 0.95


def test_a_row_counter_is_left_out_of_a_tree_and_where_the_other_columns_say_little():
    rows = [{"Day": at, **row} for at, row in enumerate(sorted_by_class(2000, noise=0.35), 1)]
    for method in ("compact", "id3"):
        assert "Day" not in treec.learn(rows, method=method).ast.used_columns


def test_a_counter_that_no_other_column_can_replace_stays_with_a_notice():
    random = Random(0)
    rows = [{"Day": day, "x": random.random(), "y": day > 200} for day in range(1, 366)]
    rules = treec.learn(rows)
    assert rules.training.fit.wrong == 0 and "expire" in about(rules, "Day")


def test_a_text_that_never_repeats_is_left_out_whatever_its_name():
    rows = [{"Kunde": f"{at * 7919:x}", **row} for at, row in enumerate(sorted_by_class(100))]
    assert "Kunde" not in treec.learn(rows, method="id3").ast.used_columns


@pytest.mark.parametrize(
    ("usual", "telling"), [(["open", "shut"], "frozen"), ([1, 2, 4, 5], 3), ([None], "2024-01-31")]
)
def test_a_column_that_decides_a_rare_class_may_leak(usual, telling):
    random = Random(0)
    rows = [
        {"status": random.choice(usual), "x": random.random(), "y": random.choice(["paid", "late"])}
        for _ in range(5000)
    ]
    for row in random.sample(rows, 50):
        row.update(status=telling, y="fraud")
    rules = treec.learn(rows)
    assert "leaks" in about(rules, "status") and "fraud" in about(rules, "status") and not about(rules, "x")


def test_a_rare_class_is_not_missed_by_the_sample_that_looks_for_leaks():
    rows = [{"status": "ab"[at % 100 == 1], "x": at % 7, "y": at % 100 == 1} for at in range(12_000)]
    assert "leaks" in about(treec.learn(rows), "status")


@pytest.mark.parametrize(
    ("name", "value", "is_shuffled"),
    [
        ("opened", lambda at: f"{2000 + at // 20}-01-{1 + at % 20:02}", True),
        ("job_ad_id", lambda at: 300 + at // 4, True),
        ("Auftrag", lambda at: 7000 + 3 * (at // 4), False),
    ],
)
def test_a_rule_on_a_date_or_a_growing_key_will_expire(name, value, is_shuffled):
    random = Random(0)
    rows = [{name: value(at), "age": 18 + at % 50, "y": at < 100 or at % 50 > 40} for at in range(400)]
    rules = treec.learn(random.sample(rows, 400) if is_shuffled else rows)
    assert "expire" in about(rules, name) and "age" in rules.ast.used_columns and not about(rules, "age")


@pytest.mark.parametrize("codes", [[99999999], [-999], [-1], [-999, 99999999], [9999998, 9999999]])
def test_a_code_for_missing_gets_a_notice_that_names_the_option(codes):
    random = Random(0)
    rows = [
        {
            "income": random.choice(codes) if random.random() < 0.08 else random.randrange(20_000, 200_000),
            "hours": random.choice([*range(1, 100), 99, 99]),
            "gain": random.choice([0, random.randrange(5000, 5100)]),
            "y": random.random() < 0.5,
        }
        for _ in range(1000)
    ]
    rules = treec.learn(rows)
    assert all(f"--missing income={code}" in about(rules, "income") for code in codes)
    assert not about(rules, "hours") and not about(rules, "gain")
