"""Screen a table before learning: leave out the columns that say nothing, and see whether it is a specification."""

import math
from typing import NamedTuple

import numpy as np

from treec.errors import TreecError
from treec.learner.decision_list import LearnedRule
from treec.learner.examples import Examples
from treec.learner.sampling import row_hashes
from treec.notices import Notice
from treec.rules.conditions import Member
from treec.rules.lower import lower
from treec.rules.spelling import spell
from treec.rules.types import Value
from treec.table.columns import Array, Column, unique
from treec.training.identifiers import SMALL_TABLE, to_leave_out
from treec.training.preparing import contradictions
from treec.training.task import Task
from treec.training.variants import Variants, merge_variants


class Screened(NamedTuple):
    examples: Examples
    variants: Variants
    # Why every row is to be reproduced, if it is.
    exact_because: str | None
    left_out: dict[str, str]
    notices: list[Notice]
    # Rules that come first, for the few rows that only their identifier tells apart.
    exceptions: list[LearnedRule]


def screen(examples: Examples, task: Task) -> Screened:
    columns = examples.inputs.columns
    left_out = {name: why for name, column in columns.items() if (why := _why_useless(column))}
    useful = [name for name in columns if name not in left_out]
    examples, variants = merge_variants(examples.with_columns(useful))
    identifiers = to_leave_out(examples, task.suspects, task.options.exact)

    others = [name for name in useful if name not in identifiers]
    exceptions, needed = list[LearnedRule](), list[str]()
    exact_because = _why_exact(examples.with_columns(others), task)
    if exact_because and contradictions(examples.with_columns(others)):
        if not (pairs := contradictions(examples)):
            needed, identifiers = identifiers, []
            exceptions, examples = _exceptions(examples, needed[0], others, task.otherwise)
            others = others if exceptions else useful
        elif task.options.exact:
            raise _contradiction(pairs, examples, task)
        else:
            exact_because = None
    examples = examples.with_columns(others)

    told = dict.fromkeys(identifiers, "was left out as an identifier; --only can name it, to use it")
    told |= dict.fromkeys(needed, "looks like an identifier, but some rows differ in nothing else")
    notices = [Notice("identifier", f"`{name}` {what}", name) for name, what in told.items()]
    for name, groups in variants.items():
        spellings = ", ".join(map(spell, next(iter(groups.values()))[:4]))
        notices.append(
            Notice("merged-values", f"in `{name}`, spellings such as {spellings} were learned as one value", name)
        )
    left_out |= dict.fromkeys(identifiers, "it is an identifier")
    return Screened(examples, variants, exact_because, left_out, notices, exceptions)


def _why_exact(examples: Examples, task: Task) -> str | None:
    if task.options.exact:
        return "--exact was given"
    is_limited = task.options.max_rules or task.options.min_rows or task.is_refit
    if task.method != "compact" or is_limited or examples.stands_for is not None:
        return None
    if len(examples) < SMALL_TABLE:
        return f"a table of under {SMALL_TABLE} rows is taken as a specification"
    return "a full grid is taken as a specification" if _is_full_grid(examples) else None


def _exceptions(
    examples: Examples, identifier: str, others: list[str], last: Value | None
) -> tuple[list[LearnedRule], Examples]:
    """Rules for the rows that disagree with most others of the same inputs, and the rest; none if they are many.

    No rule may give the class `last`.
    """
    groups = np.unique(row_hashes(examples.with_columns(others).inputs), return_inverse=True)[1]
    counts = np.zeros((groups.max() + 1, len(examples.classes)), np.intp)
    np.add.at(counts, (groups, examples.labels), 1)
    is_odd, column = examples.labels != counts.argmax(axis=1)[groups], examples.inputs.columns[identifier]
    if 4 * is_odd.sum() > len(examples) or column.missing.any() or len(unique(column.values)) < len(examples):
        return [], examples
    if last in (examples.classes[label] for label in examples.labels[is_odd]):
        return [], examples
    rules = []
    for label in unique(examples.labels[is_odd]).tolist():
        values = (column.at(row) for row in np.flatnonzero(is_odd & (examples.labels == label)).tolist())
        test = Member(identifier, tuple(value for value in values if value is not None))
        rules.append(LearnedRule(lower(test, {identifier: column.declaration}), label))
    return rules, examples.take(~is_odd)


def _contradiction(pairs: list[Array], examples: Examples, task: Task) -> TreecError:
    def told(row: int) -> str:
        return f"{examples.inputs.place(row)} gives {spell(examples.classes[examples.labels[row]])}"

    def where(row: int) -> str:
        """Without lines, only their values lead to the rows. An ordered text is here as its rank, which would not."""
        cells = [(name, value) for name, value in examples.inputs.row(row).items() if name not in task.orders]
        tests = (f"{name} is {'missing' if value is None else spell(value)}" for name, value in cells)
        return f" where {' and '.join(tests)}" if cells and not examples.inputs.has_lines else ""

    clashes = "; ".join(f"{told(first)} but {told(second)}{where(first)}" for first, second in pairs)
    hint = "mend those rows, add a column that tells them apart, or leave out --exact"
    return TreecError(f"rows with the same inputs contradict each other: {clashes}", hint=hint)


def _why_useless(column: Column) -> str | None:
    head = column.take(np.arange(min(100, len(column.values))))  # which rules out most columns
    if head.missing.all() and column.missing.all():
        return "it is empty"
    if (head.values == head.values[0]).all() and (column.values == head.values[0]).all():
        return "it has one value"
    return None


def _is_full_grid(examples: Examples) -> bool:
    """Every combination of two or more inputs, once."""
    columns, combinations = examples.inputs.columns.values(), 1
    # A sample is enough to show that most tables have far too many combinations.
    if len(columns) < 2 or math.prod(len(unique(column.values[:200])) for column in columns) > len(examples):
        return False
    for column in columns:
        combinations *= len(unique(column.values))
    return combinations == len(examples) == len(unique(row_hashes(examples.inputs)))
