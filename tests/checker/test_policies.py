"""Every verdict on files of the whole language, against trying every row of a small domain."""

import itertools
from dataclasses import replace
from random import Random

import pytest

import treec
from tests.support import reference
from tests.support.random_policies import DAYS, random_policy, random_rows
from treec.checker.boundary import boundary_rows
from treec.checker.solver import Budget
from treec.rules.conditions import And
from treec.rules.definitions import answer_name, answering, with_each_rule
from treec.rules.statements import DecisionList, Scorecard

NUMBERS = [-1.0, 0.0, 1.0, 2.0, 3.0, 4.0]
TEXTS = ["a", "b", "ab", "ba", "c"]
# Each domain is all that its declaration allows, so that trying every row settles every question.
DOMAINS = {
    "n": ("integer from -1 to 4", NUMBERS),
    "m": ("number in (0, 0.3, 2)", [0.0, 0.3, 2.0]),
    "s": ("text in (a, b, ab, ba, c)", TEXTS),
    "t": ("text in (a, ab, d)", ["a", "ab", "d"]),
    "g": ("text ordered (lo, mid, hi)", ["lo", "mid", "hi", "unlisted", "stray"]),
    "h": ("text ordered (lo, mid, hi)", ["lo", "mid", "hi", "unlisted", "stray"]),
    "d": ("date in (2023-12-31, 2024-02-28, 2024-03-01)", DAYS),
    "p": ("boolean", [False, True]),
    "q": ("boolean", [False, True]),
}
GROUPS = ["nms", "nmp", "stn", "ghm", "pqn", "dnm"]
SEEDS = range(24)


def small_policy(random, names, lets):
    inputs = {name: DOMAINS[name][0] for name in names}
    return random_policy(random, inputs, patterns=["a", "b", "ab"], lets=lets)


def every_row(names):
    return [dict(zip(names, row, strict=True)) for row in itertools.product(*([None, *DOMAINS[n][1]] for n in names))]


def with_claims(policy, random, names):
    rules = policy.ast
    targets = [*(definition.name for definition in rules.definitions), answer_name(rules)]
    claims = (
        f"assert more {name} never {random.choice(['raises', 'lowers'])} {random.choice(targets)}"
        for name in names
        if name not in "st"
    )
    return treec.parse("\n".join([str(policy), *claims]))


def breaks(rules, claim, less, more):
    """Each row comes with its definitions."""
    view = answering(rules, claim.target)
    orders = rules.columns[claim.column].order, view.output.outcomes if view.output else ()
    first, second = (less, more) if claim.is_rising else (more, less)
    sides = (more[claim.column], less[claim.column]), (first[claim.target], second[claim.target])
    return all(None not in (a, b) and reference.compared(a, ">", b, o) for (a, b), o in zip(sides, orders, strict=True))


def expected_findings(rules, rows):
    """Of the kinds that need no change to the file."""
    rows = [row | reference.evaluate(rules, row) for row in rows]
    bodies = [definition.expression for definition in rules.definitions if definition.rules]
    found = set()
    for body in bodies if rules.passed_on else [*bodies, DecisionList(rules.rules)]:
        held = [reference.holding(body.rules, rules, row) for row in rows]
        live = {at for each in held for at in (each if isinstance(body, Scorecard) else each[:1])}
        found |= {("dead-rule", rule.place) for at, rule in enumerate(body.rules) if rule.test and at not in live}
        if isinstance(body, DecisionList) and not all(held):
            found.add(("gap", body.rules[-1].place))
    for claim in rules.monotone:
        others = [name for name in DOMAINS if name in rows[0] and name != claim.column]
        alike = {}
        for row in rows:
            alike.setdefault(tuple(row[name] for name in others), []).append(row)
        if any(breaks(rules, claim, *pair) for each in alike.values() for pair in itertools.permutations(each, 2)):
            found.add(("failed-assertion", claim.place))
    return found


@pytest.mark.parametrize("lets", [False, True])
def test_check(lets):
    for seed in SEEDS:
        random, names = Random(seed), GROUPS[seed % len(GROUPS)]
        policy = with_claims(small_policy(random, names, lets), random, names)
        rules, findings = policy.ast, treec.check(policy, select=["gap", "dead-rule", "failed-assertion"]).findings
        expected = expected_findings(rules, every_row(names))
        definite = {(f.code, f.place) for f in findings if not f.possible}
        assert definite <= expected if lets else definite == expected, str(policy)
        assert {each for each in expected if each[0] != "dead-rule"} <= {(f.code, f.place) for f in findings}, str(
            policy
        )
        for finding in (finding for finding in findings if finding.other_example):
            (claim,) = (claim for claim in rules.monotone if claim.place == finding.place)
            less, more = finding.example, finding.other_example
            assert list(less) == list(names) and less | {claim.column: more[claim.column]} == more
            assert breaks(rules, claim, *(row | reference.evaluate(rules, row) for row in (less, more)))


def test_the_search_for_rows_changes_no_finding(monkeypatch):
    def findings():
        policies = (small_policy(Random(seed), GROUPS[seed % len(GROUPS)], lets=True) for seed in range(12))
        codes = ["dead-rule", "redundant-rule", "redundant-condition"]
        return [(f.code, f.place) for policy in policies for f in treec.check(policy, select=codes).findings]

    found = findings()
    monkeypatch.setattr("treec.checker.row_search._MOST_STEPS", 0)
    assert found == findings() != []
    # Now each question goes first to a solver that has the other inputs missing.
    monkeypatch.setattr("treec.checker.local_search._SMALL_THEORY", 0)
    monkeypatch.setattr("treec.checker.local_search._RULES_EACH", 99)
    monkeypatch.setattr("treec.checker.rule_list.RuleList.at_corner", lambda *_: None)
    assert found == findings()


def shared_lets(random):
    """More `let`s than inputs, with a rule for each."""
    forms, names = ["{} - {}", "2 * {} + {}", "max({}, {})", "coalesce({}, {})", "{} * {}"], list("wxyz")
    lines = [f"input {name}: integer from 0 to 3{', required' * (name == 'w')}" for name in names]
    for at in range(10):
        lines.append(f"let d{at} = {random.choice(forms).format(*random.sample(names, 2))}")
        names += [f"d{at}"] * (at < 2)
    for at in range(10):
        test = (
            f"d{at} is {random.randrange(4)} {random.choice(['and', 'and', 'and', 'or'])} {random.choice('wxyz')} is 3"
        )
        lines.append(f"if {test} then {random.choice('pq')}")
    return treec.parse("\n".join([*lines, "otherwise p"]))


@pytest.mark.parametrize("seed", range(4))
def test_many_lets_by_the_solver_alone(seed, monkeypatch):
    policy = shared_lets(Random(seed))
    rules, values = policy.ast, [0.0, 1.0, 2.0, 3.0]

    def reached(rows):
        """The rules that decide; and for each rule that turns on its `let`, the side of the constant that is on."""
        found = set()
        for row in (reference.with_definitions(rules, row) for row in rows):
            found.add(first := reference.holding(rules.rules, rules, row)[0])
            for at, rule in enumerate(rules.rules[:-1][: first + 1]):
                own, other = rule.test.parts
                if reference.truth(other, row) is isinstance(rule.test, And):
                    value = row[own.column]
                    found.add((at, None if value is None else (value > own.value) - (value < own.value)))
        return found

    def findings():
        codes = ["dead-rule", "redundant-rule", "redundant-condition"]
        return [(finding.code, finding.place) for finding in treec.check(policy, select=codes)]

    monkeypatch.setattr("treec.checker.row_search._MOST_STEPS", 0)
    monkeypatch.setattr("treec.checker.local_search._SMALL_THEORY", 0)
    possible = reached(dict(zip("wxyz", row, strict=True)) for row in itertools.product(values, *[[None, *values]] * 3))
    assert reached(boundary_rows(rules, True, Budget())) == possible
    found = findings()
    assert not {("dead-rule", rules.rules[at].place) for at in possible if isinstance(at, int)}.intersection(found)
    monkeypatch.setattr("treec.checker.local_search._SMALL_THEORY", 10)
    assert found == findings()


@pytest.mark.parametrize("required", ["", ", required"])
def test_rows_for_long_lists_and_chains_of_lets_take_no_solver(required):
    ratios = [f"input c{at}: number from 0{required}\nlet r{at} = c{at} / income" for at in range(150)]
    ratios += [f"if r{at} > 0.{at % 9 + 1} then k{at % 2}" for at in range(150)]
    chain = [
        f"input f{at}: number from 0.5 to 3{required}\nlet p{at + 1} = {f'p{at}' if at else 'income'} * f{at}"
        for at in range(40)
    ]
    chain += [f"if p{at} > {at}000 then c{at}" for at in range(6, 41, 2)]
    for lines in ratios, chain:
        rules = treec.parse("\n".join([f"input income: number from 0 to 5000{required}", *lines, "otherwise no"]))
        assert not treec.check(rules, select=["dead-rule", "redundant-rule"], budget=0).findings


def edited(policy, random):
    """With one rule gone or moved, or with other reasons."""
    lines = str(policy).splitlines()
    at = random.choice([at for at, line in enumerate(lines) if line.startswith("if ")])
    edits = [("<=", "<"), (" or ", " and "), ("add ", "add 1"), ('because "', 'because "x'), (" 2", " 3"), ("not ", "")]
    old, new = random.choice([edit for edit in edits if edit[0] in lines[at]])
    lines[at] = lines[at].replace(old, new, 1)
    lines = [line.replace(" + ", " - ") if random.random() < 0.3 else line for line in lines]
    try:
        return treec.parse("\n".join(lines))
    except treec.TreecError:
        return policy


def result(rules, row):
    return reference.explain(rules, row)[0], tuple(reference.reasons(rules, row))


def assert_changes_replay(difference, old, new):
    for change in (change for change in difference if not change.possible):
        was, now = (result(rules, change.example)[change.of_reasons] for rules in (old, new))
        assert (was, now) == (change.old, change.new) and was != now


@pytest.mark.parametrize(("lets", "by_local_search"), [(False, False), (True, False), (True, True)])
def test_diff(lets, by_local_search, monkeypatch):
    if by_local_search:
        monkeypatch.setattr("treec.checker.local_search._SMALL_THEORY", 0)
    for seed in SEEDS:
        random, names = Random(seed), GROUPS[seed % len(GROUPS)]
        old = small_policy(random, names, lets)
        new = edited(old, random)
        difference = treec.diff(old, new, assume_declared=True)
        assert_changes_replay(difference, old.ast, new.ast)
        assert lets or not any(change.possible for change in difference)
        columns = old.ast.columns | {difference.redefined.get(name, name): c for name, c in new.ast.columns.items()}
        for row in every_row(names):
            renamed = {difference.redefined.get(k, k): v for k, v in reference.evaluate(new.ast, row).items()}
            values = row | renamed | reference.evaluate(old.ast, row)
            (was, why), (now, new_why) = result(old.ast, row), result(new.ast, row)
            held = [c for c in difference if c.test is None or reference.truth(c.test, values, columns)]
            if was == now and why != new_why and set(why) == set(new_why):
                assert any(change.of_reasons for change in difference)
            else:
                assert bool(held) == ((was, why) != (now, new_why)), (str(old), str(new), row)
            assert all(why != new_why if c.of_reasons else was != now for c in held)


@pytest.mark.parametrize("lets", [False, True])
def test_simplify(lets):
    for seed in SEEDS:
        random, names = Random(seed), GROUPS[seed % len(GROUPS)]
        rules = small_policy(random, names, lets).ast
        rules = rules if seed % 2 else with_each_rule(rules, lambda rule: replace(rule, because=None))
        shorter = treec.parse(str(treec.simplify(treec.Rules(rules), assume_declared=True))).ast
        assert shorter.size <= rules.size
        for row in every_row(names):
            assert reference.evaluate(shorter, row) == reference.evaluate(rules, row), (seed, row)
            assert seed % 2 == 0 or reference.reasons(shorter, row) == reference.reasons(rules, row), (seed, row)


def test_no_row_of_an_open_domain_belies_a_proof():
    for seed in SEEDS:
        random = Random(seed)
        policy = with_claims(random_policy(random), random, "abngd")
        rules, findings = policy.ast, treec.check(policy).findings
        rows = [reference.with_definitions(rules, row) for row in random_rows(random, rules, 150)]
        dead = {finding.place for finding in findings if finding.code == "dead-rule"}
        for listed in (*(d.rules for d in rules.definitions), rules.rules):
            assert not dead & {listed[at].place for row in rows for at in reference.holding(listed, rules, row)[:1]}, (
                seed
            )
        for finding in (finding for finding in findings if finding.code == "gap" and not finding.possible):
            (listed,) = (
                each
                for each in (*(d.rules for d in rules.definitions), rules.rules)
                if each and each[-1].place == finding.place
            )
            assert not reference.holding(listed, rules, reference.with_definitions(rules, finding.example)), seed
        new = edited(policy, random)
        assert_changes_replay(treec.diff(policy, new, limit=5), rules, new.ast)


def test_generated_code_agrees_on_the_boundary_rows():
    for seed in range(8):
        verification = treec.verify(random_policy(Random(seed)))
        assert verification.ok, (seed, verification)
