"""`diff`: the rows to which two files of rules give different answers."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice, takewhile
from os import PathLike, fspath
from typing import TYPE_CHECKING, Any

from treec.api.load import RulesLike, declarations_of, load_for, require_rows
from treec.api.results import Diff
from treec.api.rules import Rules
from treec.checker.alignment import Mismatch, mismatches
from treec.checker.changes import Change
from treec.checker.diff import Comparison
from treec.checker.solver import DEFAULT_BUDGET, Budget
from treec.errors import TreecError
from treec.io.formats import format_of
from treec.options import DecisionTableOptions, LearningOptions
from treec.rules.spelling import fold

if TYPE_CHECKING:
    from treec.evaluate.dataset import Dataset

MOST_CHANGES = 100
# With data, so many are sought, and the largest are listed.
_MOST_COUNTED = 300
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
    where: str | None = None,
    event: Any = None,
    missing: Any = None,
    **options: Any,
) -> Diff:
    """The inputs for which the answer changes. With a table, or `db=` and its name, also how many real rows move.

    Those are the rows that pass `where`. With `target` or `event`, it tells how they turned out.
    """
    kinds = [format_of(fspath(each)) for each in (old, new) if isinstance(each, str | PathLike)]
    has_decision_table = any(kind and kind.is_table for kind in kinds)
    (before, after), data = load_for([old, new], table, options, for_data=[] if has_decision_table else ["target"])
    require_rows(data, {"where": where}, event=event, missing=missing)
    # The largest regions can be listed only once they have been found.
    listed, limit = limit, limit if data is None else max(limit, _MOST_COUNTED)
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
        return _with_times(result, options, None, budget)
    if deployed and edits:
        raise TreecError(
            "treec cannot count the rows that edited SQL moves", hint="without the data, it shows the edits"
        )
    targets = DecisionTableOptions.of({"target": options.get("target")}).target
    if len(targets) > 1 and not has_decision_table:
        raise TreecError("--target takes one column of known outcomes")
    from treec.api.data import open_dataset, rows_where

    with open_dataset(*data) as whole:
        dataset = rows_where(where, "--where", whole, data[1], before.ast, after.ast)
        # A decision table's column of outcomes need not be in the data.
        named = [name for name in targets if not has_decision_table or fold(name) in map(fold, dataset.sheet.names)]
        judging = LearningOptions.of({"event": event, "missing": missing})
        result = _on_data(result, dataset, whole, named[0] if len(named) == 1 else None, judging, listed)
        result = _with_times(result, options, whole, budget)
    notices = tuple(dict.fromkeys((*result.notices, *whole.sheet.notices)))
    return replace(result, where=where, data_source=whole.sheet.source, notices=notices)


def _with_times(result: Diff, options: Mapping[str, Any], dataset: Dataset | None, budget: int) -> Diff:
    """SQL that is equivalent on dates need not be so on timestamps."""
    old, new = result.old.ast, result.new.ast
    if not (result.equivalent and old.query and new.query) or result.old.deployed or result.new.deployed:
        return result
    from treec.checker.times import dates_in, time_mismatch

    dates, declarations = dates_in(old) | dates_in(new), declarations_of(options)
    known = {name for name in dates if declarations and declarations.input_for(name)}
    known |= {name for name in dates & old.used_columns.keys() if dataset and dataset.sheet.has_only_days(name)}
    mismatch = time_mismatch(old, new, known, result.assume_declared, Budget(budget))
    return replace(result, mismatches=[mismatch]) if mismatch else result


def _on_data(
    result: Diff, dataset: Dataset, whole: Dataset, name: str | None, judging: LearningOptions, limit: int
) -> Diff:
    """With the rows that move, and with the largest changes first."""
    from treec.api.regions import rows_in_regions
    from treec.evaluate.measure import prepared
    from treec.evaluate.movers import movers_of
    from treec.evaluate.target import find_target

    old, new = (prepared(rules.ast, dataset) for rules in (result.old, result.new))
    event, missing, inputs = judging.event, judging.missing, new.used_columns.values()
    target = find_target(new, dataset, name, event, inputs, whole, missing) if name or event or missing else None
    movers = movers_of(old, new, dataset, target)
    tallies = rows_in_regions(result.old.ast, result.new.ast, result.changes, dataset, target)
    regions = sorted(zip(result.changes, tallies, strict=True), key=lambda pair: -pair[1].rows if pair[1] else 1)
    return replace(
        result,
        changes=[change for change, _ in regions[:limit]],
        region_rows=[tally for _, tally in regions[:limit]],
        complete=result.complete and len(regions) <= limit,
        scope=result.scope if len(regions) <= limit else None,
        moves={(was, now): tally.rows for was, now, tally in movers.moves},
        rows=movers.moved.rows + movers.stayed.rows,
        movers=movers if target else None,
    )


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
