"""Rules applied to data, wherever it lies."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

from treec.errors import TreecError
from treec.evaluate.dataset import Dataset
from treec.evaluate.local import LocalDataset
from treec.io.sources import open_sheet
from treec.options import ReadingOptions, refuse_others
from treec.rules.ast import RuleSet
from treec.rules.runnable import runnable
from treec.rules.statements import Definition
from treec.table.columns import Array

if TYPE_CHECKING:
    from treec.evaluate.scoring import Scored

_FOR_FILES = ("sheet", "encoding", "columns", "no_header")


@contextmanager
def open_dataset(data: Any, options: ReadingOptions) -> Iterator[Dataset]:
    """Open a file or a frame, or the table that `db` and `table` name."""
    if options.db is None and options.table is None:
        yield LocalDataset(open_sheet(data, options), options)
        return
    if options.db is None or options.table is None or data is not None:
        raise TreecError("give either a file of data, or both --db and --table")
    refuse_others({name: getattr(options, name) for name in _FOR_FILES}, (), "a table in a database")
    from treec.engines.connection import connect
    from treec.engines.dataset import open_table

    with connect(options.db) as engine:
        yield open_table(engine, options.table, options)


def rows_where(test: str | None, flag: str, dataset: Dataset, options: ReadingOptions, *rules: RuleSet) -> Dataset:
    """The rows that pass the test, if there is one. It reads a column as the rules do, where they type it.

    Beside one file of rules, it may also test their definitions.
    """
    if test is None:
        return dataset
    from treec.api.selection import read_selection
    from treec.evaluate.measure import prepared

    columns = (column for each in rules for name, column in each.columns.items() if name not in each.untyped)
    types = {column.name: column for column in columns if not isinstance(column, Definition)}
    only = prepared(rules[0], dataset) if len(rules) == 1 else None
    return read_selection(test, flag, dataset, options, types, rules=only).rows_of(dataset)


def scored_rows(rules: RuleSet, table: Any, options: ReadingOptions) -> Iterator["Scored"]:
    from treec.evaluate.scoring import ready_for, score

    if isinstance(table, list | tuple) and not table:
        return iter(())
    if rules.query and isinstance(table, list | tuple) and all(isinstance(row, Mapping) for row in table):
        # These rows tell empty text from NULL, as SQL does. Once they have been read, nothing can.
        has_empty_text = any(isinstance(cell, str) and not cell.strip() for row in table for cell in row.values())
        rules = runnable(rules, "predict with", filled=() if has_empty_text else rules.columns)
    sheet = open_sheet(table, options)
    return score(ready_for(rules, sheet), sheet, options)


def deciding_rules_of(rules: RuleSet, table: Any, options: ReadingOptions) -> Array:
    return np.concatenate([np.empty(0, np.intp), *(each.deciding for each in scored_rows(rules, table, options))])
