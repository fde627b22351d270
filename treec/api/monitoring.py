"""The parts of a check that compare real rows: by their outcomes, by group, and with a baseline."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from treec.api.data import open_dataset, rows_where
from treec.checker.findings import Finding
from treec.evaluate.dataset import Dataset
from treec.evaluate.drift import Drift, drift_of
from treec.evaluate.measure import prepared
from treec.evaluate.stability import Stability
from treec.notices import Notice
from treec.options import ReadingOptions
from treec.rules.ast import RuleSet
from treec.rules.statistics import percent

_MOST_NAMED = 5


def drift_from(
    baseline: Any, where: str | None, rules: RuleSet, whole: Dataset, dataset: Dataset, options: ReadingOptions
) -> Drift:
    """With no `baseline`, `where` chooses one from the `whole` of the data."""
    with _opened(baseline, whole, options) as opened:
        rows = rows_where(where, "--baseline-where", opened, options, rules)
        drift = drift_of(prepared(rules, rows), rows, dataset, where)
    own = opened.sheet.notices if opened is not whole else ()
    whole.sheet.notices.extend(Notice(each.kind, f"in the baseline, {each}", each.column) for each in own)
    return drift


@contextmanager
def _opened(baseline: Any, whole: Dataset, options: ReadingOptions) -> Iterator[Dataset]:
    """Beside --db, a name that is no file's is a table's. DuckDB reads the file if it reads the data from its like."""
    if baseline is None:
        yield whole
        return
    is_table = options.table is not None and isinstance(baseline, str | PathLike)
    if is_table and Path(baseline).is_file():
        is_table = whole.dialect == "duckdb" and Path(baseline).suffix == Path(str(options.table)).suffix
    reading = replace(options, table=str(baseline)) if is_table else replace(options, db=None, table=None)
    with open_dataset(None if is_table else baseline, reading) as dataset:
        yield dataset


def drift_finding(drift: Drift, rules: RuleSet) -> Finding:
    """One, however much has drifted, at the declaration of the column that moved most."""
    parts = [f"`{drift.column}` moved most ({_told(drift.columns[0])})" if drift.column else "no one column moved"]
    if others := [f"`{each.name}`" for each in drift.columns[1:] if each.has_drifted]:
        more = f" and {len(others) - _MOST_NAMED:,} more" * (len(others) > _MOST_NAMED)
        parts.append(f"{', '.join(others[:_MOST_NAMED])}{more} moved too")
    parts += [f"the shares of `{each.name}` moved ({_told(each)})" for each in drift.definitions if each.has_drifted]
    place = rules.columns[drift.column].place if drift.column else None
    return Finding("drift", f"the data has drifted from the baseline: {'; '.join(parts)}", place)


def _told(moved: Stability) -> str:
    label, before, now = moved.most_moved
    return f"stability index {moved.psi:.2f}; {label}: {percent(*now)} of rows, against {percent(*before)}"
