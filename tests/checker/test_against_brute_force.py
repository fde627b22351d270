"""Every verdict of check, diff and simplify, against trying every row."""

from dataclasses import replace
from itertools import permutations, product
from random import Random

import pytest

import treec
from tests.support import random_rules
from tests.support.reference import cleaned, deciding, every_row, explain, keeps_promises, truth
from treec.rules.conditions import And, Not, Or, conditions_of

SEEDS = [range(start, start + 500) for start in range(0, 2000, 500)]


# On a bound of a declared range, inside one and outside one; but none is a constant of a test.
SENTINELS = {"n": [0.0, 1.5, -9.0], "i": [0.0, 3.0, 1.5], "t": ["other", "NA"]}


def with_sentinels(rules, random):
    def declared(column):
        spare = SENTINELS.get(column.name, ())
        return replace(column, sentinels=tuple(value for value in spare if random.random() < 0.15))

    return replace(rules, inputs=tuple(map(declared, rules.inputs)))


def small_rules(random, columns=None):
    return with_sentinels(random_rules.small_rules(random, columns), random)


def answer(rules, row):
    """A gap is not the same as a deliberate `then missing`."""
    at = deciding(rules, row)
    return "gap" if at is None else rules.rules[at].outcome


def predicate(when, rules):
    """Of a cleaned row."""
    declarations = "".join(f"input {name}: {column.type}\n" for name, column in rules.columns.items())
    test = treec.parse(f"{declarations}if {when} then a").ast.rules[0].test
    return lambda row: truth(test, row) is True


def without(test, condition):
    if test is condition:
        return None
    if isinstance(test, Not):
        return (inner := without(test.part, condition)) and Not(inner)
    if isinstance(test, And | Or):
        return type(test)(tuple(filter(None, (without(part, condition) for part in test.parts))))
    return test


def clashes(rules, row):
    """The pairs of rules that both hold for the row and disagree."""
    holding = [at for at, rule in enumerate(rules.rules) if rule.test and truth(rule.test, row)]
    return {(a, b) for a in holding for b in holding if a < b and rules.rules[a].outcome != rules.rules[b].outcome}


def expected_findings(rules, rows):
    answers, live = [answer(rules, row) for row in rows], {deciding(rules, row) for row in rows}

    def changes_nothing(variant):
        if any(answer(variant, row) != given for row, given in zip(rows, answers, strict=True)):
            return False
        is_same_list = rules.match_any and len(variant.rules) == len(rules.rules)
        return not is_same_list or all(clashes(variant, row) <= clashes(rules, row) for row in rows)

    expected = set()
    for at, rule in enumerate(rules.rules):
        if at not in live:
            expected.add(("dead-rule" if rule.test else "redundant-rule", rule.place))
        elif changes_nothing(replace(rules, rules=rules.rules[:at] + rules.rules[at + 1 :])):
            expected.add(("redundant-rule", rule.place))
        elif rule.test:
            for condition in conditions_of(rule.test):
                shorter = replace(rule, test=without(rule.test, condition))
                if shorter.test and changes_nothing(
                    replace(rules, rules=(*rules.rules[:at], shorter, *rules.rules[at + 1 :]))
                ):
                    expected.add(("redundant-condition", condition.place))
    if rules.match_any:
        expected |= {("conflict", rules.rules[later].place) for row in rows for _, later in clashes(rules, row)}
    for claim in rules.assertions:
        if any(breaks(rules, claim, row) for row in rows):
            expected.add(("failed-assertion", claim.place))
    if set(rules.output.outcomes) - set(answers):
        expected.add(("unreachable-outcome", rules.output.place))
    return expected


def breaks(rules, claim, row):
    return truth(claim.test, row) and (explain(rules, row)[0] == claim.outcome) == claim.negated


@pytest.mark.parametrize("seeds", SEEDS)
def test_check(seeds):
    for seed in seeds:
        loaded = treec.parse(str(treec.Rules(small_rules(Random(seed)))))
        rules, findings = loaded.ast, treec.check(loaded).findings
        rows = [cleaned(rules, row) for row in every_row(rules, promises=True)]
        assert {(f.code, f.place) for f in findings if f.code != "gap"} == expected_findings(rules, rows), str(loaded)

        gaps = [predicate(f.when, rules) if f.when else lambda row: True for f in findings if f.code == "gap"]
        for row in rows:
            assert any(gap(row) for gap in gaps) == (deciding(rules, row) is None), (str(loaded), row)
        held = [{at for at, row in enumerate(rows) if gap(row)} for gap in gaps]
        assert not any(one <= other for one, other in permutations(held, 2)), str(loaded)
        for finding in (finding for finding in findings if finding.example):
            assert_example_shows(finding, rules, rows)


def test_rules_of_one_bound():
    declared = ["input a: integer from 0 to 6", "input b: integer from 0 to 6, required", "output o: p, q"]
    rows = [{"a": a, "b": b} for a, b in product([None, *map(float, range(7))], map(float, range(7)))]
    for random in map(Random, range(60)):
        tests = (f"{random.choice('ab')} {random.choice(['is', 'is', '<', '>'])} {random.randrange(7)}" for _ in rows)
        lines = [f"if {next(tests)} then {random.choice('pq')}" for _ in range(12)]
        old, new = (treec.parse("\n".join([*declared, *each, "otherwise p"])) for each in (lines, lines[1:]))
        assert {(f.code, f.place) for f in treec.check(old)} == expected_findings(old.ast, rows), str(old)
        changes = treec.diff(old, new, assume_declared=True).changes
        for row in rows:
            is_told = any(change.test is None or truth(change.test, row) for change in changes)
            assert is_told == (answer(old.ast, row) != answer(new.ast, row)), (str(old), row)


def test_the_index_of_a_long_test(monkeypatch):
    monkeypatch.setattr("treec.checker.shortening._FEW", 0)

    def test(random, depth):
        if not depth or random.random() < 0.15:
            return f"{random.choice('abc')} {random.choice(['is', 'is', '<', '>', 'is not'])} {random.randrange(3)}"
        parts = (test(random, depth - 1) for _ in range(random.randint(2, 2 + depth)))
        return f"{'not ' * (random.random() < 0.2)}({(' and ', ' or ')[depth % 2 == 0].join(parts)})"

    rows = [dict(zip("abc", row, strict=True)) for row in product([None, 0.0, 1.0, 2.0], *[[0.0, 1.0, 2.0]] * 2)]
    lines = [*(f"input {name}: integer from 0 to 2{', required' * (name != 'a')}" for name in "abc"), "output o: p, q"]
    for random in map(Random, range(20)):
        listed = (f"if {test(random, depth)} then {outcome}" for depth, outcome in ((1, "q"), (2, "p"), (3, "q")))
        loaded = treec.parse("\n".join([*lines, *listed, "otherwise p"]))
        assert {(f.code, f.place) for f in treec.check(loaded)} == expected_findings(loaded.ast, rows), str(loaded)
        shorter = treec.simplify(loaded, assume_declared=True)
        assert all(answer(shorter.ast, row) == answer(loaded.ast, row) for row in rows), str(loaded)
        assert not treec.check(shorter, select=["redundant-condition"]).findings


def long_rules(random, has_choices):
    """Enough narrow rules over a small grid that late ones are live, and the shortcuts for long lists are taken."""

    def test(name):
        low = random.randrange(5)
        either = f"({name} is {low} or {random.choice('abcd')} is {random.randrange(5)})"
        return random.choice(
            [*[f"{name} is {low}"] * 4, f"{name} >= {low} and {name} < {low + 2}", *[either] * has_choices]
        )

    tests = (" and ".join(map(test, random.sample("abcd", random.choice([2, 3, 3, 4])))) for _ in range(70))
    lines = [f"input {name}: integer from 0 to 4, required" for name in "abcd"]
    return [*lines, "output o: p, q", *(f"if {test} then {random.choice('pq')}" for test in tests)]


@pytest.mark.parametrize("seed", range(6))
def test_a_long_list(seed, monkeypatch):
    monkeypatch.setattr("treec.checker.local_search._SHORT", 0)
    monkeypatch.setattr("treec.checker.solvers._FEW", 0)
    loaded = treec.parse("\n".join([*long_rules(Random(seed), seed < 4), *["otherwise p"] * (seed % 2)]))
    rules, findings = loaded.ast, treec.check(loaded).findings
    rows = [dict(zip("abcd", map(float, values), strict=True)) for values in product(range(5), repeat=4)]

    def holding(test):
        return {at for at, row in enumerate(rows) if test is None or truth(test, row)}

    def answers(sets):
        return {row: rule.outcome for rule, held in reversed([*zip(rules.rules, sets, strict=True)]) for row in held}

    sets, expected = [holding(rule.test) for rule in rules.rules], set()
    given = answers(sets)
    for at, rule in enumerate(rules.rules):
        if sets[at] <= set().union(*sets[:at]):
            expected.add(("dead-rule" if rule.test else "redundant-rule", rule.place))
        elif answers([*sets[:at], (), *sets[at + 1 :]]) == given:
            expected.add(("redundant-rule", rule.place))
        elif rule.test:
            shorter = ((c, holding(without(rule.test, c))) for c in conditions_of(rule.test))
            needless = (c for c, held in shorter if answers([*sets[:at], held, *sets[at + 1 :]]) == given)
            expected |= {("redundant-condition", condition.place) for condition in needless}
    assert {(f.code, f.place) for f in findings if f.code != "gap"} == expected
    for dead, *hiding in (f.about.rules for f in findings if f.code == "dead-rule"):
        covers = [sets[dead] <= set().union(*(sets[at] for at in hiding if at != spared)) for spared in (None, *hiding)]
        assert covers == [True] + [False] * len(hiding)
    shorter = treec.simplify(loaded, assume_declared=True).ast
    assert [answer(shorter, row) for row in rows] == [given.get(at, "gap") for at in range(len(rows))]


def affix_rules(random, verb, declaration):
    def text():
        return "".join(random.choices("ao ", [4, 3, 1], k=random.randint(1, 3)))

    def test():
        pattern, listed = f's {verb} "{text()}"', text().strip() or "a"
        return random.choice([pattern, pattern, pattern, f"not {pattern}", f's is "{listed}"', "p is true", "p is q"])

    tests = (random.choice([" and ", " or "]).join(test() for _ in range(random.randint(1, 2))) for _ in range(5))
    lines = [f"input s: {declaration}", "input p: boolean, required", "input q: boolean, required", "output y: u, v"]
    lines += [f"if {test} then {random.choice('uv')}" for test in tests]
    return treec.parse("\n".join([*lines, *["otherwise u"] * random.randrange(2)]))


@pytest.mark.parametrize("verb", ["starts with", "ends with"])
def test_affixes_as_cells(verb, monkeypatch):
    monkeypatch.setattr("treec.checker.affixes._FEW", 0)
    stems = ["".join(signs) for size in range(4) for signs in product("ao ", repeat=size)]
    texts = [None, *stems, *(f"{stem}x" if verb == "starts with" else f"x{stem}" for stem in stems)]
    declarations = ["text", "text, trimmed", "text, required", "text, missing in (aoao)", "text in (a, ao, oa, ooo)"]
    every = [{"s": text, "p": p, "q": q} for text in texts for p in (False, True) for q in (False, True)]
    for seed in range(20):
        random = Random(seed)
        old, new = (affix_rules(random, verb, declarations[seed % 5]) for _ in range(2))
        rules, findings = old.ast, treec.check(old).findings
        rows = [row for row in (cleaned(rules, row) for row in every) if keeps_promises(rules.columns["s"], row["s"])]
        assert {(f.code, f.place) for f in findings if f.code != "gap"} == expected_findings(rules, rows), str(old)
        gaps = [predicate(f.when, rules) if f.when else lambda row: True for f in findings if f.code == "gap"]
        assert all(any(gap(row) for gap in gaps) == (deciding(rules, row) is None) for row in rows), str(old)
        for finding in (finding for finding in findings if finding.example):
            assert_example_shows(finding, rules, rows)

        difference, shorter = treec.diff(old, new), treec.simplify(old).ast
        changes = [(predicate(change.when, rules), (change.old, change.new)) for change in difference]
        for change in difference:
            assert (explain(rules, change.example)[0], explain(new.ast, change.example)[0]) == (change.old, change.new)
        for row in every:
            clean, was, now = cleaned(rules, row), explain(rules, row)[0], explain(new.ast, row)[0]
            assert {each for test, each in changes if test(clean)} == ({(was, now)} if was != now else set()), seed
            assert answer(shorter, row) == answer(rules, row)


def assert_example_shows(finding, rules, rows):
    row = finding.example
    assert cleaned(rules, row) == row
    assert all(keeps_promises(column, row[name]) for name, column in rules.columns.items())
    at = next((at for at, rule in enumerate(rules.rules) if rule.place == finding.place), None)
    if finding.code == "gap":
        assert deciding(rules, row) is None
        if "only rows with a missing value" in finding.message:
            assert not any(map(predicate(finding.when, rules), (row for row in rows if None not in row.values())))
        else:
            assert None not in row.values()
    elif finding.code == "dead-rule":
        assert truth(rules.rules[at].test, row) and deciding(rules, row) < at
        named = [
            rule for label, rule in zip(rules.labels, rules.rules, strict=True) if f"{label} (line" in finding.message
        ]
        own = [row for row in rows if truth(rules.rules[at].test, row)]
        assert all(any(truth(rule.test, row) for rule in named) for row in own)
        for spared in named:
            assert not all(any(truth(rule.test, row) for rule in named if rule is not spared) for row in own)
    elif finding.code == "conflict":
        assert at in {later for _, later in clashes(rules, row)}
    elif finding.code == "failed-assertion":
        assert breaks(rules, rules.assertions[0], row)
    else:
        assert deciding(rules, row) == at


@pytest.mark.parametrize(
    ("seeds", "rivals", "short"),
    [*zip(SEEDS, (0, 50, 50, 50), [200] * 4, strict=True), (SEEDS[0], 0, 0), (SEEDS[1], 50, 0)],
)
def test_diff(seeds, rivals, short, monkeypatch):
    monkeypatch.setattr("treec.checker.local_search._SHORT", short)
    monkeypatch.setattr("treec.checker.differences._MOST_RIVALS", rivals)
    for seed in seeds:
        random, promises = Random(seed), seed % 3 == 0
        old = small_rules(random)
        other = small_rules(random, list(old.inputs))
        tested = [rule for rule in (*old.rules, *other.rules[:1]) if rule.test]
        new = random.choice(
            [
                other,
                replace(old, rules=tuple(random.sample(tested, len(tested)))),
                replace(old, rules=old.rules[1:] or old.rules),
            ]
        )
        difference = treec.diff(treec.Rules(old), treec.Rules(new), assume_declared=promises)
        # What is missing to both sides is missing in a change's condition too.
        pairs = zip(old.inputs, new.inputs, strict=True)
        shared = replace(old, inputs=tuple(replace(a, sentinels={*a.sentinels} & {*b.sentinels}) for a, b in pairs))
        changes = [(predicate(change.when, shared), (change.old, change.new)) for change in difference]
        assert difference.complete
        both = [*every_row(old, new, promises=promises), *every_row(new, old, promises=promises)]
        rows = list({frozenset(row.items()): row for row in both}.values())
        clean_rows = [cleaned(shared, row) for row in rows]
        holding = [[at for at, (test, _) in enumerate(changes) if test(row)] for row in clean_rows]
        for row, held in zip(rows, holding, strict=True):
            answers = explain(old, row)[0], explain(new, row)[0]
            assert {changes[at][1] for at in held} == ({answers} if answers[0] != answers[1] else set())
        for at, change in enumerate(difference):
            # Each has a row that no other has. Of two promises the weaker is kept, which allows more rows than these.
            assert promises or [at] in holding, seed
            assert (explain(old, change.example)[0], explain(new, change.example)[0]) == (change.old, change.new)
            if change.unless:
                bounds, *exceptions = (predicate(text, shared) for text in (change.where, *change.unless))
                for row, held in zip(clean_rows, holding, strict=True):
                    assert (bounds(row) and not any(test(row) for test in exceptions)) == (at in held)


@pytest.mark.parametrize("seeds", SEEDS)
def test_simplify(seeds):
    for seed in seeds:
        rules, promises = small_rules(Random(seed)), seed % 3 == 0
        shorter = treec.parse(str(treec.simplify(treec.Rules(rules), assume_declared=promises))).ast
        assert shorter.size <= rules.size
        assert (shorter.inputs, shorter.output, shorter.assertions) == (rules.inputs, rules.output, rules.assertions)
        for row in every_row(rules, promises=promises):
            assert answer(shorter, row) == answer(rules, row), (seed, row)
            row = cleaned(rules, row)
            assert not rules.match_any or clashes(rules, row) or not clashes(shorter, row), (seed, row)
        if promises and len(shorter.rules) > 1:
            assert not treec.check(
                treec.Rules(shorter), select=["dead-rule", "redundant-rule", "redundant-condition"]
            ).findings
