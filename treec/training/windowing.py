"""Learn from a table too large to fetch, by Quinlan's windowing.

The engine counts the rows in each stratum (by deciding rule and class) and draws a sample in which small strata are
well represented. The one learner runs on the sample, weighted to stand for the table. Under the new rules the rows that
they get wrong form small strata of their own, so the next sample is rich in them.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from treec.api.rules import Rules
from treec.engines.remote import RemoteTable, Stratum
from treec.errors import TreecError
from treec.evaluate.fit import Fit
from treec.io.records import records_sheet
from treec.io.sheet import Sheet
from treec.learner.sampling import stratum_quotas
from treec.rules.ast import Input, Outcome, Rule, RuleSet, Type, Value
from treec.table.columns import Array, Coded, Table
from treec.table.inference import Style
from treec.table.reading import read_table
from treec.training.course import Course

_ROUNDS = 2
MOST_EXACT_SCANS = 41
_MOST_STRATA_NAMED = 300


def learn_remotely(course: Course, remote: RemoteTable) -> Rules:
    teacher, size = course.teacher, remote.most_rows // 2
    if course.options.cv or teacher.aims.method == "id3":
        message = f"--cv and id3 need all rows in memory, and this table has over {remote.most_rows:,}"
        raise TreecError(message, source=remote.source, hint="give a view of a sample as the --table")
    kept = teacher.kept or RuleSet(())
    rules = replace(kept, rules=(*kept.rules, Rule(None, None)))
    teacher.progress("counting", None)
    counts = remote.count([rules], teacher.target)
    sheets: list[Sheet] = []
    class_of: dict[Any, Outcome] = {}
    for round_ in range(MOST_EXACT_SCANS // 2 if teacher.aims.exact else _ROUNDS):
        teacher.progress("sampling", None)
        wanted = {stratum: rows for stratum, rows in counts.items() if stratum[1] is not None}
        if teacher.aims.exact and round_:
            wanted = {s: rows for s, rows in wanted.items() if _is_mendable(s, rules, class_of, kept)}
        else:
            sheets.clear()
        rates, base = _rates(wanted, size // 10 if teacher.aims.exact else size)
        sample, strata = remote.sample(
            rules, teacher.target, list(course.types), rates, 0 if sheets else base, 2 * size
        )
        sheets.append(sample)
        table = course.read(replace(sample, batches=lambda: (b for sheet in sheets for b in sheet.batches())))
        course.types = {name: column.type for name, column in table.columns.items()}
        class_of = classes_of(counts, teacher.classes_in(table).declaration, teacher.classes_in(table).levels)
        learned = teacher.teach(table, None if teacher.aims.exact else _stands_for(strata, counts, table))

        teacher.progress("counting", round_ / _ROUNDS)
        rules = learned.rules
        counts = remote.count([rules], teacher.target)
        fit = fit_of(rules, counts, class_of)
        if not any(_is_mendable(stratum, rules, class_of, kept) for stratum in counts):
            break
    else:
        if teacher.aims.exact:
            message = f"unfinished: {fit.wrong:,} rows are still wrong after the budget of {MOST_EXACT_SCANS} scans"
            raise TreecError(message, source=remote.source, hint="leave out --exact")
    course.notices = [notice for notice in course.notices if "without a target" not in notice]
    if fit.rows > fit.labelled:
        course.notices.append(f"{fit.rows - fit.labelled:,} rows without a target left out")
    return course.conclude(
        learned, table, replace(fit, counts={key: n for key, n in fit.counts.items() if key[1] is not None})
    )


def _is_mendable(stratum: Stratum, rules: RuleSet, class_of: dict[Any, Outcome], kept: RuleSet) -> bool:
    """Whether these rows are wrong, and not by a kept rule."""
    rule, actual = stratum[0], class_of.get(stratum[1])
    return actual is not None and rules.rules[rule].outcome != actual and rule >= len(kept.rules)


def _rates(counts: dict[Stratum, int], size: int) -> tuple[dict[Stratum, float], float]:
    """The rate for each of the smallest strata, and that for all others."""
    if not counts:
        raise TreecError("no row has a target", hint="choose another --target")
    strata = sorted(counts, key=lambda stratum: (counts[stratum], repr(stratum)))
    rows = np.array([counts[stratum] for stratum in strata])
    rates = stratum_quotas(rows, size) / rows
    return dict(zip(strata[:_MOST_STRATA_NAMED], rates.tolist(), strict=False)), size / rows.sum()


def _stands_for(strata: list[Stratum], counts: dict[Stratum, int], table: Table) -> Array:
    drawn = Counter(strata)
    weights: Array = np.array([counts.get(stratum, drawn[stratum]) / drawn[stratum] for stratum in strata])
    return weights.take(table.lines - 1)


def classes_of(counts: dict[Stratum, int], target: Input, known: Sequence[Value]) -> dict[Any, Outcome]:
    """The class of each value of the target, typed as its cells would be."""
    values = [value for value in dict.fromkeys(stratum[-1] for stratum in counts) if value is not None]
    sheet = records_sheet("<classes>", [[value] for value in values], names=[target.name])
    table = read_table(sheet, {target.name: target.type}, Style("."), target.name, keep_blank_rows=True)
    column = table.columns[target.name]
    if isinstance(column, Coded) and column.type is Type.TEXT:
        column = column.spelled_as(known)
    return {value: column.at(row) for row, value in enumerate(values)}


def fit_of(rules: RuleSet, counts: dict[Stratum, int], class_of: dict[Any, Outcome]) -> Fit:
    by_class = Counter[tuple[int, Outcome]]()
    for stratum, rows in counts.items():
        by_class[stratum[0], class_of.get(stratum[-1]) if len(stratum) > 1 else None] += rows
    return Fit(rules.answers, dict(by_class))
