"""`diff`: the rows to which two files of rules give different answers."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice, takewhile
from typing import Any

from treec.api.load import RulesLike, load_for
from treec.api.results import Diff
from treec.api.rules import Rules
from treec.checker.alignment import Mismatch, mismatches
from treec.checker.changes import Change
from treec.checker.diff import Comparison
from treec.checker.solver import DEFAULT_BUDGET, Budget
from treec.errors import TreecError

MOST_CHANGES = 100
# A reader can take in this many without a summary.
_FEW_CHANGES = 8


def diff(
    old: RulesLike,
    new: RulesLike,
    table: Any = None,
    *,
    assume_declared: bool = False,
    limit: int = MOST_CHANGES,
    budget: int = DEFAULT_BUDGET,
    **options: Any,
) -> Diff:
    """The inputs for which the answer changes. With a table, or `db=` and its name, also how many real rows move."""
    (before, after), data = load_for([old, new], table, options)
    comparison = Comparison(before.ast, after.ast, assume_declared, Budget(budget))
    deployed = before.deployed or after.deployed
    edits = [Mismatch("edit", edit) for edit in deployed.edits] if deployed else []
    changes = (
        _of_deployed(before, after, comparison, assume_declared, budget, limit)
        if deployed
        else comparison.changes(limit + 1)
    )
    found = list(islice(changes, limit + 1))
    result = Diff(
        before,
        after,
        changes=found[:limit],
        complete=len(found) <= limit,
        mismatches=[*edits, *mismatches(before.ast, after.ast)],
        caveats=comparison.caveats(),
        assume_declared=assume_declared,
        promises=comparison.promises,
        scope=comparison.scope_of(found) if _FEW_CHANGES < len(found) <= limit else None,
        redefined=comparison.redefined(),
        notices=tuple(notice for rules in (before, after) if not rules.training for notice in rules.notices),
    )
    if data is None:
        return result
    if deployed and edits:
        raise TreecError(
            "treec cannot count the rows that edited SQL moves", hint="without the data, it shows the edits"
        )
    from treec.api.data import open_dataset
    from treec.evaluate.measure import moves

    with open_dataset(*data) as dataset:
        counts = moves(before.ast, after.ast, dataset)
    moved = {pair: rows for pair, rows in counts.most_common() if pair[0] != pair[1]}
    notices = (*result.notices, *dataset.sheet.notices)
    return replace(result, moves=moved, rows=counts.total(), data_source=dataset.sheet.source, notices=notices)


def _of_deployed(
    old: Rules, new: Rules, comparison: Comparison, keep_promises: bool, budget: int, limit: int
) -> Iterator[Change]:
    """The changes that edits to treec's own SQL make. What they do to a sentinel is not known."""
    deployed = old.deployed or new.deployed
    if deployed is None or deployed.rules is None:
        return
    # Rules that were read from SQL have no `because`. Their reasons are columns of their own.
    changes: Iterator[Change] = takewhile(lambda change: not change.of_reasons, comparison.changes(limit + 1))
    if deployed.explanations:
        column, was, now = deployed.explanations
        sides = (was, now) if new.deployed else (now, was)
        told = Comparison(*sides, keep_promises, Budget(budget)).changes(limit + 1)
        changes = chain(
            changes, (replace(change, of_label=column == "rule") for change in told if not change.of_reasons)
        )
    changes = map(Change.in_sql_arithmetic, changes) if deployed.is_plain else changes
    sentinels = [(column.name, value) for column in deployed.rules.inputs for value in column.sentinels]
    yield from (c for c in changes if not any((c.example or {}).get(name) == value for name, value in sentinels))
