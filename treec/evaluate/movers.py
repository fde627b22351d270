"""The real rows whose answer a change of rules moves, and how they turned out."""

from collections.abc import Sequence
from typing import NamedTuple

from treec.evaluate.dataset import Dataset, answer_key, answer_of
from treec.evaluate.tally import Rate, Stratum, Tally, parted, strata_by_answer, tally
from treec.evaluate.target import TargetColumn
from treec.rules.ast import RuleSet
from treec.rules.types import Outcome, Type, Value


class Move(NamedTuple):
    old: Outcome
    new: Outcome
    tally: Tally


class Movers(NamedTuple):
    """Where a tally has the rows that are right, those are by the new rules."""

    target: str | None
    event: tuple[Value, ...]
    # The largest first.
    moves: list[Move]
    overall: Tally
    moved: Tally
    stayed: Tally
    # Where both answers are computed numbers.
    rising: Tally | None
    falling: Tally | None
    # Of the rows that move.
    right_before: Rate | None

    @property
    def right_after(self) -> Rate | None:
        return self.moved.right


def movers_of(old: RuleSet, new: RuleSet, dataset: Dataset, target: TargetColumn | None) -> Movers:
    """In one scan."""
    strata = strata_by_answer(new, dataset, target, answer_key(old))
    pairs = parted(strata, lambda stratum: (answer_of(old, stratum.keys[1]), stratum.answer))
    moves = [Move(was, now, tally(own, target)) for (was, now), own in pairs.items() if was != now]
    moves.sort(key=lambda move: (-move.tally.rows, *((each is None, each) for each in move[:2])))

    def strata_of(some: Sequence[Move]) -> list[Stratum]:
        return [stratum for was, now, _ in some for stratum in pairs[was, now]]

    rising = falling = None
    if all(rules.passed_on and rules.outcome_type.compared_as is Type.NUMBER for rules in (old, new)):
        steps = [(m.new - m.old, m) for m in moves if isinstance(m.old, int | float) and isinstance(m.new, int | float)]
        rising, falling = (tally(strata_of([m for step, m in steps if step * sign > 0]), target) for sign in (1, -1))
    as_before = [stratum._replace(answer=was) for was, now, _ in moves for stratum in pairs[was, now]]
    return Movers(
        target.column.name if target else None,
        target.event if target else (),
        moves,
        tally(strata, target),
        tally(strata_of(moves), target),
        tally([stratum for (was, now), own in pairs.items() if was == now for stratum in own], target),
        rising,
        falling,
        tally(as_before, target).right,
    )
