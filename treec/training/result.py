"""What is known of how rules were learned, for the summary and the report."""

import shlex
from typing import NamedTuple

from treec.evaluate.fit import Fit
from treec.evaluate.score_fit import ScoreFit
from treec.learner.id3 import TreeNode
from treec.rules.ast import RuleSet
from treec.rules.spelling import cell_text
from treec.rules.statements import Input, Rule
from treec.rules.statistics import amount
from treec.rules.types import Value
from treec.table.conversion import Conversion


class ColumnSummary(NamedTuple):
    """How a column was read, or why it was left out."""

    name: str
    type: str | None = None
    missing: int | None = None
    converted: Conversion | None = None
    left_out: str | None = None
    declaration: Input | None = None


class Band(NamedTuple):
    """The scores from `low` up to, but without, `high`."""

    outcome: str
    low: float
    high: float


class Scoring(NamedTuple):
    """How a learned score fares."""

    name: str
    # The classes that it ranks against the rest; none if it estimates a number.
    events: tuple[Value, ...]
    fit: ScoreFit
    # On the holdout, or else by cross-validation.
    unseen: ScoreFit | None
    # By the name of each output that cuts it.
    bands: dict[str, list[Band]]
    # Its own conditions, without those of the outputs.
    size: int
    # A refitted score whose points are no log odds: what its fit `expected` then means nothing.
    has_own_scale: bool = False


class Validation(NamedTuple):
    """How rules fare on rows that they were not learned from: those of `--holdout`, or those of each fold in turn."""

    fit: Fit | ScoreFit
    rows: int
    holdout: str | None = None
    folds: int | None = None
    # For a list: the commonest class of the training rows.
    commonest: Value | None = None
    # The rules that were refitted, on the rows of a holdout.
    before: Fit | ScoreFit | None = None

    @property
    def baseline(self) -> float | None:
        """The accuracy of always giving the commonest class."""
        if not isinstance(self.fit, Fit) or self.commonest is None:
            return None
        own = self.fit.by_class.get(self.commonest)
        return own.rows / self.fit.labelled if own else 0.0


class Revision(NamedTuple):
    """A rule that a refit changed, added or dropped. A score's base is a rule with no test."""

    definition: str
    label: str
    old: Rule | None
    new: Rule | None
    # Those for which the definition would have another value without this change.
    rows: int


class Refit(NamedTuple):
    source: str
    fingerprint: str
    old: RuleSet
    rows: int
    # By definition: the rows for which its value changes.
    moved: dict[str, int]
    revisions: list[Revision]
    # Why changes that the rows call for were not made.
    held_back: tuple[str, ...] = ()


class Training(NamedTuple):
    source: str
    target: str
    is_target_named: bool
    method: str
    columns: list[ColumnSummary]
    # A list has the one, and a score the other.
    fit: Fit | None
    score: Scoring | None
    exact_because: str | None
    tree: list[TreeNode] | None
    classes: tuple[Value, ...]
    # The rows that have a target, whatever they weigh.
    rows: int
    folds: int | None
    has_kept_rules: bool
    # That on the holdout comes first.
    validations: list[Validation]
    scans: int
    is_reweighted: bool
    # The column whose weights all figures count, if they are not of plain rows.
    weight: str | None
    # The tests of those options.
    where: str | None = None
    holdout: str | None = None
    refit: Refit | None = None
    # What --missing names in the target. An input's declaration has its own.
    missing_targets: tuple[Value, ...] = ()

    @property
    def unseen(self) -> Fit | None:
        """A list's fit on the holdout, or else by cross-validation."""
        return next((each.fit for each in self.validations if isinstance(each.fit, Fit)), None)

    @property
    def weighing(self) -> str:
        """What follows a count of the rows, if the figures count their weights."""
        total = self.score.fit.rows if self.score else self.fit.labelled if self.fit else 0
        return f" weighing {amount(total)}" if self.weight else ""

    @property
    def held_out(self) -> str:
        """What to call the rows of a validation. Kept and refitted rules come from rows that are not known."""
        whose = "old" if self.refit else "kept"
        return f"rows that the {whose} rules may have seen" if self.has_kept_rules else "unseen rows"

    @property
    def neglected_classes(self) -> list[Value]:
        """The smaller classes of which a plain list finds under half the rows, the worst first."""
        if not self.fit or self.is_reweighted:
            return []
        fits, most = self.fit.by_class, max(each.rows for each in self.fit.by_class.values())
        few = [
            label for label, each in fits.items() if 2 * each.right < each.rows < most or (each.rows and not each.right)
        ]
        return sorted(few, key=lambda label: (fits[label].right / fits[label].rows, fits[label].rows))

    @staticmethod
    def event_flag(label: Value) -> str:
        return f"--event {shlex.quote(cell_text(label))}"
