"""Which type a column of text has, and which classes a target has."""

import re
import shlex
from dataclasses import replace

import numpy as np
import polars as pl

from treec.errors import counted
from treec.notices import Notice
from treec.rules.spelling import LARGEST_EXACT_INTEGER, could_be_marker
from treec.rules.types import Type
from treec.table.columns import Array, Coded
from treec.table.dates import plain_dates
from treec.table.numbers import LEADING_ZERO, plain_numbers
from treec.table.parsing import TextColumn, fitting

_LOOKS = {
    Type.NUMBER: re.compile(r"(?:[^a-z_]{0,4}|kr\.?\s?)[0-9][0-9.,'’\seE+-]*[^0-9]{0,4}|[+-]?inf\w*"),
    Type.DATE: re.compile(r".*[0-9].*[-/. ].*[0-9]{2}.*|[0-9]+[A-Za-z]{3}[0-9]+", re.DOTALL),
}


def infer_type(text: TextColumn, reports: bool = True) -> Type:
    """The type that all cells fit. One that most fit is reported, as an error or a notice."""
    if text.word_list and _are_true_or_false(text.word_list):
        return Type.BOOLEAN
    # A sample rules out the costly readings of a column of names or identifiers.
    sample = text.word_list[:: len(text.word_list) // 1000 + 1]
    kinds = [kind for kind, look in _LOOKS.items() if 5 * sum(map(bool, map(look.fullmatch, sample))) > len(sample)]
    if not kinds or _is_column_of_codes(text, codes := _codes(text.words)):
        return Type.TEXT
    for kind in kinds:
        fits = fitting(text.as_dates) if kind is Type.DATE else fitting(text.as_numbers.readings)
        if fits.all() and codes.any():
            if reports:
                _report_codes(text, codes)
            break
        if fits.all():
            return kind
        if reports and _report_strays(text, kind, fits):
            break
    return Type.TEXT


def classes_of(text: TextColumn) -> Coded:
    """A target, whose classes stay as they were written: 0 and 1 are integers, and `$5` is text."""
    kind = text.request.type or _type_of_classes(text)
    typed = text.parsed(kind)
    if isinstance(typed, Coded):
        return typed
    by_code = np.full(len(text.column.levels) + 1, np.nan)
    by_code[text.column.values] = typed.values
    labels = [typed.constant(number) if np.isfinite(number) else None for number in by_code[1:]]
    numbers = [label for label in labels if isinstance(label, float)]
    is_whole = kind is Type.INTEGER or not text.words.str.contains("[.eE]").any()
    column = replace(text.column, decimal_mark=typed.decimal_mark, date_order=typed.date_order, zone=typed.zone)
    if numbers and is_whole and all(n.is_integer() and abs(n) <= LARGEST_EXACT_INTEGER for n in numbers):
        return column.relabelled([int(n) if isinstance(n, float) else None for n in labels], Type.INTEGER)
    return column.relabelled(labels, typed.type)


def _type_of_classes(text: TextColumn) -> Type:
    if text.word_list and _are_true_or_false(text.word_list):
        return Type.BOOLEAN
    could_be_plain = text.word_list and not text.word_list[0][0].isalpha()
    if not could_be_plain or _codes(words := text.words).any():
        return Type.TEXT
    if plain_numbers(words).is_finite().all(ignore_nulls=False):
        return Type.TEXT if _spelling_tells_apart(text) else Type.NUMBER
    return Type.TEXT if plain_dates(words).has_nulls() else Type.DATE


def _spelling_tells_apart(text: TextColumn) -> bool:
    """Whether numerals are labels: two are one number, or 1.10 stands beside 1.2. Programs write 1 as 1.0 unasked."""
    numerals = {word.removesuffix(".0") for word in text.words}
    fractions = [word.partition(".")[2] for word in numerals]
    has_odd_zero = len(set(map(len, fractions))) > 1 and any(re.fullmatch("[0-9]+0", each) for each in fractions)
    return has_odd_zero or len(set(map(float, numerals))) < len(numerals)


def _are_true_or_false(words: list[str]) -> bool:
    return all(word.lower() in ("true", "false") for word in words)


def _codes(words: pl.Series) -> Array:
    """Which words are digits that would not survive as a number: 00501, or an account number of 19 digits."""
    too_long = words.str.contains("^-?[0-9]+$") & (plain_numbers(words).abs() >= LARGEST_EXACT_INTEGER)
    return (too_long | words.str.contains(LEADING_ZERO)).to_numpy()


def _is_column_of_codes(text: TextColumn, codes: Array) -> bool:
    """Whether they are too many to be slips. Where all cells have one width, as postcodes do, fewer are enough."""
    if not codes.any():
        return False
    rows, has_one_width = text.column.counts[text.word_codes], text.words.str.len_bytes().n_unique() == 1
    return bool(rows[codes].sum() * (100 if has_one_width else 20) > rows.sum())


def _report_codes(text: TextColumn, codes: Array) -> None:
    (line, cell), name = text.first(codes), text.column.name
    cells = counted(int(text.column.counts[text.word_codes[codes]].sum()), "cell")
    where = f" (line {line})" * text.sheet.has_lines
    loss = "its leading zero" if cell.startswith("0") else "its last digits"
    problem = f"`{name}` is mostly numbers, but has {cells} such as `{cell}`{where}, which as a number may lose {loss}"
    remedy = f"--type {shlex.quote(f'{name}=number')} reads numbers"
    text.sheet.notices.append(Notice("mixed-column", f"{problem}, so it was read as text; {remedy}", name))


def _report_strays(text: TextColumn, kind: Type, fits: Array) -> bool:
    """Whether most cells fit. The rest are slips if they are rare: a share, so that a sample fares as its table."""
    rows = text.column.counts[text.word_codes]
    good, stray = int(rows[fits].sum()), int(rows[~fits].sum())
    if good <= stray:
        return False
    (line, cell), name = text.first(~fits), text.column.name
    problem = f"`{name}` is mostly {kind}s, but {counted(stray, 'cell')} such as `{cell}` cannot be read as one"
    has_many_values = fits.sum() >= min(10, (good + 1) // 2 + 1)
    if stray == 1 or (has_many_values and 10 * stray <= good):
        as_text = shlex.quote(f"{name}=text")
        hint = f"mend such cells, or delete a row of totals or units; or give --type {as_text} to read it as text"
        if could_be_marker(cell):
            hint += f"; if it means missing, give --missing {shlex.quote(f'{name}={cell}')}"
        raise text.sheet.error(problem, line, hint)
    where = f" (line {line})" * text.sheet.has_lines
    text.sheet.notices.append(Notice("mixed-column", f"{problem}{where}, so it was read as text", name))
    return True
