"""What an edit to a list does to its rows, against deciding every row again."""

from dataclasses import replace
from operator import ne
from random import Random

import numpy as np

import treec
from tests.support import planted
from treec.learner.refit.holders import Holders

ROWS = range(12)


def test_the_rows_that_an_edit_decides_anew():
    def some_rows():
        return np.array(sorted(random.sample(ROWS, random.randint(0, len(ROWS)))), np.intp)

    for seed in range(300):
        random = Random(seed)
        held = {at: some_rows() for at in range(random.randint(1, 6))}
        holders = Holders(held, len(ROWS))
        for _ in range(3):
            edit = {at: some_rows() for at in random.sample([-0.5, 0, 1, 1.5, 2, 3, 7], random.randint(0, 5))}
            rows, deciding = holders.redecided(edit)
            found, positions = holders.first.copy(), [*held, None, *edit]
            found[rows] = deciding
            expected = [min((at for at, own in (held | edit).items() if row in own), default=None) for row in ROWS]
            assert [positions[index] for index in found] == expected, seed


def test_each_revision_counts_the_rows_that_undoing_it_would_move():
    table = planted.labelled(
        1200, "if x1 > 70 then a if x2 < 40 then b if c0 is v0 then a otherwise c", 0.03, numbers=3, texts=1
    )
    old = treec.parse("if x1 > 55 then a if x2 < 50 then b if x1 > 60 then b otherwise c")
    new = treec.learn(table, refit=old)
    revisions, answers = new.training.refit.revisions, new.predict(table)
    changed = [each for each in revisions if each.old and each.new]
    added = [each for each in revisions if not each.old]
    assert changed and added
    for revision in changed + added:
        at = [(rule.test, rule.result) for rule in new.ast.rules].index((revision.new.test, revision.new.result))
        listed = (*new.ast.rules[:at], *filter(None, [revision.old]), *new.ast.rules[at + 1 :])
        undone = treec.Rules(replace(new.ast, rules=listed)).predict(table)
        assert revision.rows == sum(map(ne, undone, answers))
