"""What is known of how rules were learned, for the summary and the report."""

from dataclasses import dataclass

from treec.evaluate.fit import Fit
from treec.learner.id3 import TreeNode
from treec.rules.ast import Input, Value
from treec.table.conversion import Conversion


@dataclass(frozen=True)
class ColumnSummary:
    """How a column was read, or why it was left out."""

    name: str
    type: str | None = None
    missing: int | None = None
    converted: Conversion | None = None
    left_out: str | None = None
    declaration: Input | None = None


@dataclass(frozen=True)
class Training:
    source: str
    target: str
    is_target_named: bool
    method: str
    columns: list[ColumnSummary]
    fit: Fit
    exact_because: str | None
    tree: list[TreeNode] | None
    classes: tuple[Value, ...]
    folds: int | None
    # The fit on rows held out by cross-validation.
    unseen: Fit | None
    scans: int
    is_reweighted: bool
    # The column whose weights all figures count, if they are not of plain rows.
    weight: str | None
