"""From a table to `Examples`: which rows and columns are learned from, with what weights, and whether exactly."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from treec.errors import TreecError, counted, suggest
from treec.learner.examples import Examples
from treec.learner.sampling import row_hashes
from treec.limits import MAX_CLASSES
from treec.rules.ast import Member, Value
from treec.rules.lower import Formula, lower
from treec.rules.spelling import cell_text, spell
from treec.table.columns import Array, Coded, Table
from treec.training import screening
from treec.training.variants import Variants, merge_variants

_MOST_REPEATED_ROWS = 1_000_000


@dataclass(frozen=True)
class Aims:
    method: str = "compact"
    exact: bool = False
    max_rules: int | None = None
    balance: bool = False
    # By actual and predicted class, as they are written in the data.
    costs: Mapping[tuple[str, str], float] = field(default_factory=dict)
    # Inputs that the user asked for, which are never left out.
    chosen: Collection[str] = ()


@dataclass(frozen=True)
class Lesson:
    examples: Examples
    variants: Variants
    # Why every row is to be reproduced, if it is.
    exact_because: str | None
    left_out: dict[str, str]
    notices: list[str]
    # Rules that come first, for the few rows that only their identifier tells apart.
    exceptions: list[tuple[Formula, int]]


def prepare(inputs: Table, target: Coded, weights: Array | None, stands_for: Array | None, aims: Aims) -> Lesson:
    """Every row must have a target."""
    labels = target.values.astype(np.intp) - 1
    examples = Examples(inputs, target.levels, labels, np.ones(len(labels)), _costs(target.levels, aims.costs))
    left_out = {name: why for name, column in inputs.columns.items() if (why := screening.why_useless(column))}
    useful = [name for name in inputs.columns if name not in left_out]
    identifiers = [n for n in useful if n not in aims.chosen and screening.is_identifier(inputs.columns[n])]
    if identifiers == useful:
        identifiers = []
    examples, variants = merge_variants(examples.with_columns(useful))

    others = [name for name in useful if name not in identifiers]
    exceptions: list[tuple[Formula, int]] = []
    needed: list[str] = []
    exact_because = None if stands_for is not None else _why_exact(examples.with_columns(others), aims)
    if exact_because and screening.contradictions(examples.with_columns(others)):
        if not (pairs := screening.contradictions(examples)):
            needed, identifiers = identifiers, []
            exceptions, examples = _exceptions(examples, needed[0], others)
            others = others if exceptions else useful
        elif aims.exact:
            raise _contradiction(pairs, examples)
        else:
            exact_because = None
    examples = examples.with_columns(others)

    notices = [f"`{name}` was left out as an identifier; --only can name it, to use it" for name in identifiers]
    notices += [f"`{name}` looks like an identifier, but some rows differ in nothing else" for name in needed]
    left_out |= dict.fromkeys(identifiers, "it is an identifier")
    for name, groups in variants.items():
        spellings = ", ".join(map(spell, next(iter(groups.values()))[:4]))
        notices.append(f"in `{name}`, spellings such as {spellings} were learned as one value")
    if stands_for is None:
        notices += [
            f"`{name}` alone gets {accuracy:.1%} of the rows right; if it is known only after the outcome, it leaks "
            "the answer, and --ignore should leave it out"
            for name, accuracy in screening.suspected_leaks(examples)[:5]
        ]
    if not exact_because:
        examples = _weighted(examples, weights, stands_for, aims.balance)
    return Lesson(examples, variants, exact_because, left_out, notices, exceptions)


def require_classes(target: Coded, is_declared: bool) -> None:
    if not is_declared and screening.is_continuous(target):
        message = f"`{target.name}` looks continuous ({counted(len(target.levels), 'value')}), and treec classifies"
        declare = f"--type {target.name}={target.type}"
        hint = f"put it into bands first, or choose another --target; if each value is a class, give {declare}"
        raise TreecError(message, hint=hint)
    if len(target.levels) > MAX_CLASSES:
        message = f"`{target.name}` has {len(target.levels):,} classes, over the limit of {MAX_CLASSES:,}"
        raise TreecError(message, hint="choose another --target")


def _why_exact(examples: Examples, aims: Aims) -> str | None:
    if aims.exact:
        return "--exact was given"
    if aims.method != "compact" or aims.max_rules is not None:
        return None
    if len(examples) < screening.SMALL_TABLE:
        return f"a table of under {screening.SMALL_TABLE} rows is taken as a specification"
    return "a full grid is taken as a specification" if screening.is_full_grid(examples) else None


def _exceptions(examples: Examples, identifier: str, others: list[str]) -> tuple[list[tuple[Formula, int]], Examples]:
    """Rules for the rows that disagree with most others of the same inputs, and the rest; none if they are many."""
    groups = np.unique(row_hashes(examples.with_columns(others).inputs), return_inverse=True)[1]
    counts = np.zeros((groups.max() + 1, len(examples.classes)), np.intp)
    np.add.at(counts, (groups, examples.labels), 1)
    is_odd, column = examples.labels != counts.argmax(axis=1)[groups], examples.inputs.columns[identifier]
    if 4 * is_odd.sum() > len(examples) or column.missing.any() or len(np.unique(column.values)) < len(examples):
        return [], examples
    rules = []
    for label in np.unique(examples.labels[is_odd]).tolist():
        values = (column.at(row) for row in np.flatnonzero(is_odd & (examples.labels == label)).tolist())
        test = Member(identifier, tuple(value for value in values if value is not None))
        rules.append((lower(test, {identifier: column.declaration}), label))
    return rules, examples.take(~is_odd)


def _contradiction(pairs: list[Array], examples: Examples) -> TreecError:
    def told(row: int) -> str:
        return f"line {examples.inputs.lines[row]} gives {spell(examples.classes[examples.labels[row]])}"

    clashes = "; ".join(f"{told(first)} but {told(second)}" for first, second in pairs)
    hint = "mend those rows, add a column that tells them apart, or leave out --exact"
    return TreecError(f"rows with the same inputs contradict each other: {clashes}", hint=hint)


def _costs(classes: tuple[Value, ...], given: Mapping[tuple[str, str], float]) -> Array:
    index_of = {text: at for at, label in enumerate(classes) for text in (cell_text(label), str(label), spell(label))}
    costs = 1 - np.eye(len(classes))
    for pair, cost in given.items():
        if unknown := next((name for name in pair if name not in index_of), None):
            hint = suggest(unknown, index_of) or f"the classes are {', '.join(map(cell_text, classes[:20]))}"
            raise TreecError(f"--cost names `{unknown}`, which is not a class", hint=hint)
        if index_of[pair[0]] == index_of[pair[1]] and cost:
            raise TreecError("a right answer costs nothing", hint="give --cost ACTUAL:PREDICTED=N for two classes")
        costs[index_of[pair[0]], index_of[pair[1]]] = cost
    return costs


def _weighted(examples: Examples, weights: Array | None, stands_for: Array | None, balance: bool) -> Examples:
    if weights is not None and stands_for is None and _are_counts(examples, weights):
        repeats = np.ceil(weights * min(1, _MOST_REPEATED_ROWS / weights.sum())).astype(np.intp)
        examples = examples.take(np.repeat(np.arange(len(examples)), repeats))
    elif weights is not None:
        examples = replace(examples, weights=weights)
    if stands_for is not None:
        examples = examples.each_standing_for(stands_for)
    weights = examples.weights / examples.class_weights[examples.labels] if balance else examples.weights
    # In units of the average row's dearest mistake, so that only the ratios of the costs matter.
    dearest = np.average(examples.costs.max(axis=1)[examples.labels], weights=weights) or 1
    # Rounded, since the last bits of a sum depend on the order of the rows.
    weights, costs = (
        each.astype(np.float32).astype(float) for each in (weights / weights.mean(), examples.costs / dearest)
    )
    return replace(examples, weights=weights, costs=costs)


def _are_counts(examples: Examples, weights: Array) -> bool:
    """A summary has each case once, with how often it occurred. Holding out one of its rows would mislead."""
    if (weights % 1).any() or not screening.contradictions(examples):
        return False
    return len(np.unique(row_hashes(examples.inputs) + examples.labels.astype(np.uint64))) == len(examples)
