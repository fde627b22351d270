"""What a draft loses on each row, and how strongly the rows speak for an edit."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import inf
from typing import ClassVar, NamedTuple, Self

import numpy as np

from treec.learner.refit import constants
from treec.learner.refit.draft import Draft, Edit, Rows, edited
from treec.rules.statements import Result, Rule
from treec.table.columns import Array


class Gains(NamedTuple):
    """How much less some rows lose. The others lose just what they did."""

    rows: Array
    amounts: Array

    @classmethod
    def of(cls, rows: Array, amounts: Array) -> Gains:
        is_changed = amounts != 0
        return cls(rows[is_changed], amounts[is_changed])

    def less(self, other: Gains) -> Gains:
        """A row may then stand twice, and its amounts add up."""
        return Gains(np.concatenate([self.rows, other.rows]), np.concatenate([self.amounts, -other.amounts]))


@dataclass(frozen=True, eq=False)
class Objective(ABC):
    rows: Rows
    draft: Draft
    # Times the cost of each edit.
    doubt: ClassVar[float]

    @property
    def refinement(self) -> float:
        """What it costs to change again what has been changed."""
        return constants.REFINEMENT

    def after(self, edit: Edit) -> Self:
        return replace(self, draft=edited(self.draft, edit))

    @abstractmethod
    def gains(self, edit: Edit) -> Gains:
        """What the edit does for the rows."""

    @abstractmethod
    def count_moved(self, edit: Edit) -> int:
        """The rows that it bears on."""

    @abstractmethod
    def evidence(self, edit: Edit, needed: float = -inf) -> float:
        """In chi-square; negative for an edit that does harm. Under what is `needed`, it may be an upper bound."""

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
