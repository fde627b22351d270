"""Say which rule decides each row of a sheet, a batch at a time."""

import io
import re
from collections.abc import Iterator
from typing import IO

import polars as pl

from treec.evaluate.evaluator import Evaluator
from treec.evaluate.near_misses import NearMisses
from treec.io.sheet import Batch, Sheet, read_ahead
from treec.options import ReadingOptions
from treec.rules.ast import RuleSet, Type
from treec.rules.bare_words import require_unambiguous
from treec.rules.lower import lower_rules
from treec.rules.runnable import runnable
from treec.rules.spelling import PLAIN_NUMBER, csv_text, fold
from treec.table.columns import Array
from treec.table.reading import read_batches


def ready_for(rules: RuleSet, sheet: Sheet) -> RuleSet:
    """The rules as they are run on these rows, or an error if they cannot be."""
    require_unambiguous(rules, sheet.names)
    return runnable(rules, "score data with")


def score(rules: RuleSet, sheet: Sheet, options: ReadingOptions) -> Iterator[tuple[Batch, Array]]:
    """Each batch of rows, with the index of each row's deciding rule; that is `len(rules.rules)` in a gap."""
    rules = ready_for(rules, sheet)
    formulas, positions, near_misses = lower_rules(rules), sheet.positions(list(rules.used_columns)), NearMisses(rules)
    # Beside an identifier or a label, a row of bare separators is a spreadsheet's filler. Among inputs alone it is a
    # case with every value missing.
    keep_blank_rows = sheet.header_line is None or {*map(fold, sheet.names)} <= {*map(fold, rules.columns)}
    for batch, table in read_batches(sheet, rules.used_columns, options, keep_blank_rows):
        _reject_numbers_for_codes(rules, sheet, batch, positions)
        near_misses.look_in(table)
        yield batch, Evaluator(table).first_to_hold(formulas)
    sheet.notices.extend(near_misses.notices.values())


def _reject_numbers_for_codes(rules: RuleSet, sheet: Sheet, batch: Batch, positions: dict[str, int]) -> None:
    """A frame's 1 may have been the text 001."""
    kinds = batch.cells.dtypes
    numeric = {
        name for name, at in positions.items() if kinds[at].is_numeric() and rules.columns[name].type is Type.TEXT
    }
    for condition in (c for c in rules.conditions if c.column in numeric) if numeric else ():
        for text in map(str, condition.constants):
            if re.fullmatch(PLAIN_NUMBER, text) and not re.fullmatch(r"-?(0|[1-9][0-9]*)(\.[0-9]*[1-9])?", text):
                message = f'`{condition.column}` holds numbers, but the rules compare it with the text "{text}"'
                raise sheet.error(message, None, "read the column as text")


def write_predictions(rules: RuleSet, sheet: Sheet, options: ReadingOptions, sink: IO[bytes]) -> None:
    """CSV of the sheet's cells as they were, then `prediction` and `rule`."""
    rules = ready_for(rules, sheet)
    outcomes = pl.Series("prediction", [csv_text(answer) or None for answer in rules.answers], pl.String)
    labels = pl.Series("rule", [*map(csv_text, rules.labels), None], pl.String)
    taken = set(sheet.names)
    added = [
        next(n for n in (name + "_" * i for i in range(len(taken) + 1)) if n not in taken)
        for name in ("prediction", "rule")
    ]
    header = pl.DataFrame([[name or None for name in (*sheet.headers, *added)]], orient="row").write_csv(
        include_header=False
    )
    for batch, deciding in read_ahead(score(rules, sheet, options)):
        sink.write(header.encode())  # only once the first rows have been read without a fault
        scored = batch.cells.hstack([outcomes.gather(deciding), labels.gather(deciding)])
        scored.write_csv(text := io.BytesIO(), include_header=False)  # polars would hide why a write failed
        sink.write(text.getbuffer())
        header = ""
    sink.write(header.encode())
