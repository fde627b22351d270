"""Findings from rules against real rows."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from treec.api.data import open_dataset
from treec.checker.findings import Finding
from treec.errors import counted
from treec.evaluate import measure as measuring
from treec.evaluate.fit import Fit
from treec.options import ReadingOptions
from treec.rules.ast import Outcome, RuleSet


@dataclass(frozen=True)
class Measured:
    fit: Fit
    findings: list[Finding]
    source: str
    notices: list[str]


def measure(rules: RuleSet, source: Any, options: Any, dead: Collection[int]) -> Measured:
    with open_dataset(source, options) as dataset:
        measured = measuring.measure(rules, dataset, options.target)
    findings = [_breach(breach) for breach in measured.breaches] + [
        Finding("unused-rule", f"{rules.labels[at]} never fires: it decides no row of the data", rule.place)
        for at, rule in enumerate(rules.rules)
        if rule.test is not None and not measured.fit.by_rule[at].rows and at not in dead
    ]
    return Measured(measured.fit, findings, dataset.sheet.source, [*dataset.sheet.notices])


def _breach(breach: measuring.Breach) -> Finding:
    column, where = breach.column, f"; the first is line {breach.line}" if breach.line else ""
    message = f"the declaration of `{column.name}` is broken by {counted(breach.rows, 'row')} of the data{where}"
    return Finding("broken-declaration", message, column.place, breach.example or None)


def moves(
    old: RuleSet, new: RuleSet, source: Any, options: ReadingOptions
) -> tuple[Counter[tuple[Outcome, Outcome]], str]:
    with open_dataset(source, options) as dataset:
        return measuring.moves(old, new, dataset), dataset.sheet.source
