"""What a draft loses on each row, and how strongly the rows speak for an edit."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np

from treec.learner.refit.draft import Draft, Edit, Rows, edited
from treec.rules.statements import Result, Rule
from treec.table.columns import Array


class Gains(NamedTuple):
    """How much less some rows lose, in the order of the rows. The others lose just what they did."""

    rows: Array
    amounts: Array

    @classmethod
    def of(cls, rows: Array, amounts: Array) -> Gains:
        is_changed = amounts != 0
        return cls(rows[is_changed], amounts[is_changed])

    def less(self, other: Gains) -> Gains:
        rows = np.concatenate([self.rows, other.rows])
        order = np.argsort(rows, kind="stable")
        firsts = np.flatnonzero(np.diff(rows[order], prepend=-1))
        amounts = np.concatenate([self.amounts, -other.amounts])[order]
        return Gains.of(rows[order[firsts]], np.add.reduceat(amounts, firsts))


@dataclass(frozen=True, eq=False)
class Objective(ABC):
    rows: Rows
    draft: Draft
    # Times the cost of each edit.
    doubt: ClassVar[float]

    def after(self, edit: Edit) -> Self:
        return replace(self, draft=edited(self.draft, edit))

    @abstractmethod
    def gains(self, edit: Edit) -> Gains:
        """What the edit does for the rows."""

    @abstractmethod
    def evidence(self, edit: Edit) -> float:
        """In chi-square; negative for an edit that does harm."""

    @abstractmethod
    def slack(self, gains: Array) -> float:
        """The loss that a threshold may take on in order to be rounder, given what rows gain from their side of it."""

    @abstractmethod
    def best_result(self, at: float) -> Result:
        """The outcome or the points that suit the rows of a rule."""

    @abstractmethod
    def placed(self, proposal: Rule) -> Iterator[tuple[float, Rule]]:
        """A new rule as it does best, with the position of the rule that it should come before."""

    @abstractmethod
    def rows_of(self, at: float) -> Array:
        """A mask of the rows that a rule decides, or adds to."""
