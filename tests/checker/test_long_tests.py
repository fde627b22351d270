"""Long lists of `or` and of patterns: the work that they take, and how they are told."""

import random
import shutil
from itertools import product

import pytest

import treec
from tests.support import reference
from tests.support.running import skip_or_fail
from treec.checker import model, space
from treec.checker.patterns import concise
from treec.engines.runners import run_javascript
from treec.rules.conditions import Affix
from treec.rules.lower import All, In, Match, Some, join
from treec.rules.values import Choices

CONDITIONS = {
    "prefixes": 'code starts with "{0:04}"',
    "values": "code is v{0}",
    "ranges": "x between {0}1 and {0}5",
    "pairs": "(code is v{0} and x < {0})",
}


def table(conditions):
    return "\n".join(f"if {condition} then t{at % 3}" for at, condition in enumerate(conditions))


@pytest.mark.parametrize("command", [treec.check, treec.simplify])
@pytest.mark.parametrize("condition", CONDITIONS.values(), ids=CONDITIONS)
def test_a_long_or_is_not_lowered_again_for_each_condition(monkeypatch, command, condition):
    lowered, region = [], space.Space._bounded
    monkeypatch.setattr(space.Space, "_bounded", lambda *given: lowered.append(1) or region(*given))
    lower = model.lower
    monkeypatch.setattr(
        model, "lower", lambda test, *rest: lowered.extend(model.conditions_of(test)) or lower(test, *rest)
    )

    def work(size):
        lowered.clear()
        halves = (" or ".join(map(condition.format, range(start, start + size))) for start in (1, size // 2))
        command(treec.parse(table(halves) + "\notherwise z"))
        return len(lowered)

    assert 0 < work(120) < 2.5 * work(60)


@pytest.mark.parametrize("option", ["(a is v{0} and b is w{0})", "(x > {0}1 and x < {0}5 and y > {0})"])
def test_a_question_about_one_option_does_not_name_the_others(monkeypatch, option):
    sizes, ask = [], model.Model._objection
    monkeypatch.setattr(
        model.Model,
        "_objection",
        lambda own, at, rows, among: sizes.append(len(rows.choices)) or ask(own, at, rows, among),
    )
    assert treec.check(treec.parse(f"if {' or '.join(map(option.format, range(1, 60)))} then p\notherwise q")).ok
    assert len(sizes) > 100 and max(sizes) <= 1


def test_lists_of_ranges_are_compared_without_a_search():
    tests = (" or ".join(f"x between {at}{low} and {at}{low + 4}" for at in range(1, 60)) for low in (0, 3))
    rules = treec.parse(table(tests) + "\notherwise z")
    assert treec.diff(
        rules, treec.parse(str(rules).replace("otherwise", "if x is 9 then z\notherwise")), budget=0
    ).equivalent


def test_of_two_conditions_that_stand_in_for_each_other_one_stays():
    rules = treec.parse("if (a > 1 or b > 1 or c > 1) and a >= `b` and a <= `b` then x\notherwise y")
    assert len(list(treec.check(rules, select=["redundant-condition"]))) == 2
    shorter = treec.simplify(rules)
    assert shorter.conditions == 3 and treec.diff(rules, shorter).equivalent


def test_sets_of_one_column_are_merged_by_halves(monkeypatch):
    sizes, combine = [], Choices._combine
    monkeypatch.setattr(Choices, "_combine", lambda a, b, keep: sizes.append(len(a.listed)) or combine(a, b, keep))
    merged = join(Some, (In("c", Choices(frozenset({str(at)}))) for at in range(256)))
    assert len(merged.values.listed) == 256 and sum(sizes) <= 256 * 8


def test_verify_does_not_wait_for_the_optimizer_of_node():
    shutil.which("node") or skip_or_fail("no Node on the PATH")
    source = "const explain = row => [process.execArgv.includes(row.flag), null];"
    assert run_javascript(source, [{"flag": "--no-opt"}]) == [(True, None)]


@pytest.mark.parametrize("count", [3, 60])
def test_a_gap_says_missing_once(count):
    (gap,) = treec.check(treec.parse(table(f'code starts with "{at:02}"' for at in range(count))))
    assert gap.when.count("missing") == 1 and gap.when.count("starts with") == count
    closed = treec.parse(f"if {gap.when} then gap\notherwise taken")
    codes = None, "x", "0", "00", "021"
    assert [reference.explain(closed.ast, {"code": code})[0] for code in codes] == ["gap"] * 3 + ["taken"] * 2


@pytest.mark.parametrize(
    ("condition", "count"), [('code starts with "{:03}"', "… 197 more like these"), ("code is v{}", "… 197 more)")]
)
def test_a_very_long_test_is_cut_for_people_alone(condition, count):
    text = table(map(condition.format, range(200)))
    check, diff = treec.check(treec.parse(text)), treec.diff(*(treec.parse(f"{text}\notherwise {o}") for o in "yz"))
    for result, (found,) in (check, check), (diff, diff.changes):
        assert count in repr(result) and "example: code = " in repr(result) and len(repr(result)) < 500
        assert "…" not in found.when and "199" in found.when


def test_a_region_has_no_pattern_that_another_settles():
    text = table(['code ends with "X"', *(f'code starts with "{prefix}"' for prefix in ("1344", "2", "14431"))])
    old, new = (treec.parse(f'{text}\nif code starts with "1443" then {o}\notherwise z') for o in "ab")
    (change,) = treec.diff(old, new).changes
    assert set(change.when.split(" and ")) == {
        'not (code ends with "X")',
        'not (code starts with "14431")',
        'code starts with "1443"',
    }


def test_fewer_words_hold_for_the_same_texts():
    def holds(formula, text):
        if not isinstance(formula, In):
            return (all if isinstance(formula, All) else any)(holds(part, text) for part in formula.parts)
        match = formula.column
        return (text if text is None or match == "c" else match.affix.is_in(text, match.text)) in formula.values

    rng, texts = random.Random(0), ["".join(each) for size in range(1, 6) for each in product("ab", repeat=size)]
    matches = [Match("c", affix, text) for affix in Affix for text in texts[:10]]
    for _ in range(1000):
        truths = [frozenset(each) for each in rng.choices([[False], [True], [False, True], []], [6, 3, 1, 0.3], k=4)]
        parts = [
            In(match, Choices(each, missing=rng.random() < 0.8, boolean=True))
            for match, each in zip(rng.sample(matches, rng.randint(2, 4)), truths, strict=False)
        ]
        if rng.random() < 0.3:
            parts.append(
                In("c", Choices(frozenset(rng.sample(texts, rng.randrange(3))), *rng.choices([False, True], k=2)))
            )
        shorter = concise(formula := All(tuple(parts)))
        assert all(holds(shorter, text) == holds(formula, text) for text in (None, *texts)), formula
