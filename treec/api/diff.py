"""`diff`: the rows to which two files of rules give different answers."""

from dataclasses import replace
from itertools import islice
from typing import Any

from treec.api.load import RulesLike, load_for
from treec.api.results import Diff
from treec.checker.alignment import mismatches
from treec.checker.diff import Comparison
from treec.checker.solver import DEFAULT_BUDGET, Budget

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
    found = list(islice(comparison.changes(), limit + 1))
    result = Diff(
        before,
        after,
        changes=found[:limit],
        complete=len(found) <= limit,
        mismatches=list(mismatches(before.ast, after.ast)),
        caveats=comparison.caveats(),
        assume_declared=assume_declared,
        promises=comparison.promises,
        scope=comparison.scope_of(found) if _FEW_CHANGES < len(found) <= limit else None,
        redefined=comparison.redefined(),
        notices=tuple(notice for rules in (before, after) if not rules.training for notice in rules.notices),
    )
    if data is None:
        return result
    from treec.api.data import open_dataset
    from treec.evaluate.measure import moves

    with open_dataset(*data) as dataset:
        counts = moves(before.ast, after.ast, dataset)
    moved = {pair: rows for pair, rows in counts.most_common() if pair[0] != pair[1]}
    notices = (*result.notices, *dataset.sheet.notices)
    return replace(result, moves=moved, rows=counts.total(), data_source=dataset.sheet.source, notices=notices)
