"""Lists that are long enough to be evaluated in blocks, against the reference evaluator."""

from dataclasses import replace
from random import Random

import pytest

import treec
from tests.support import reference

POOLS = {"m": [*range(40), None], "n": [*range(40), None], "s": [*"abcdef", None], "b": [True, False, None]}


def random_rows(random, count):
    return [{name: random.choice(pool) for name, pool in POOLS.items()} for _ in range(count)]


@pytest.mark.parametrize("order", ["tree", "overlapping", "shuffled"])
def test_the_first_rule_that_holds_decides(order):
    random = Random(0)
    tree = treec.learn([row | {"y": random.choice("pqr")} for row in random_rows(random, 2500)], method="id3").ast
    rules = list(tree.rules[:-1])
    if order == "overlapping":  # each rule loses its last condition, and so takes rows from its neighbours
        rules = [replace(rule, test=replace(rule.test, parts=rule.test.parts[:-1])) for rule in rules]
    if order == "shuffled":
        random.shuffle(rules)
    assert len(rules) > 1000
    ast, rows = replace(tree, rules=tuple(rules)), random_rows(random, 60)
    assert treec.Rules(ast).explain(rows) == [reference.explain(ast, row) for row in rows]


@pytest.mark.parametrize("seed", range(3))
def test_many_patterns_of_many_lengths(seed):
    random = Random(seed)

    def text(least, most):
        return "".join(random.choices("abé", k=random.randint(least, most)))

    kinds = ("starts with", "ends with", "contains")
    tests = (f'{"not " * (at % 7 == 6)}s {random.choice(kinds)} "{text(1, 5)}" and n is {at % 40}' for at in range(200))
    rules = treec.parse("".join(f"if {test} then k{at}\n" for at, test in enumerate(tests)))
    rows = [{"s": text(0, 6) or None, "n": random.randrange(40)} for _ in range(300)]
    assert rules.explain(rows) == [reference.explain(rules.ast, row) for row in rows]
