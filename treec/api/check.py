"""`check`: what is wrong with rules, and how well they fit some data."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from treec.api.load import RulesLike, load_for
from treec.api.results import Check
from treec.checker.findings import SEVERITIES, Checker, Finding
from treec.checker.solver import DEFAULT_BUDGET, Budget
from treec.checker.sql_findings import SqlChecker, SqlFinding
from treec.errors import TreecError, counted, suggest
from treec.options import DecisionTableOptions
from treec.rules.ast import RuleSet
from treec.rules.conditions import Pattern
from treec.rules.source import Place
from treec.rules.spelling import quote, spell
from treec.rules.statements import Scorecard, labels_of

if TYPE_CHECKING:
    from treec.evaluate.measure import Measurement


def check(
    rules: RulesLike, table: Any = None, select: Collection[str] = (), *, budget: int = DEFAULT_BUDGET, **options: Any
) -> Check:
    """Find gaps, dead rules and more, over all possible rows. With a table, or `db=` and its name, measure the fit."""
    if isinstance(rules, str | PathLike) and Path(rules).is_dir():
        raise TreecError(
            "this is a folder, not one list of rules", source=str(rules), hint="`treec.audit` checks those"
        )
    selected = codes_in(select)
    codes = selected or tuple(SEVERITIES)
    # Several targets can only be a decision table's. The data's known outcomes are then under its answer's name.
    *others, target = DecisionTableOptions.of({"target": options.get("target")}).target or [None]
    (loaded,), data = load_for([rules], table, options, for_data=[] if others else ["target"])
    checker, findings = _findings(loaded.ast, selected, Budget(budget))
    result = Check(loaded, findings, selected, () if loaded.training else loaded.notices)
    if data is not None:
        from treec.api.data import open_dataset
        from treec.evaluate.measure import measure

        with open_dataset(*data) as dataset:
            measured = measure(loaded.ast, dataset, None if others else target)
        dead_places = {finding.place for finding in result.findings if finding.code == "dead-rule"}
        result.findings.extend(f for f in _on_data(loaded.ast, measured, checker.dead, dead_places) if f.code in codes)
        notices = (*result.notices, *dataset.sheet.notices)
        result = replace(
            result, fit=measured.fit, data_source=dataset.sheet.source, notices=notices, caveats=loaded.caveats
        )
    result.findings.sort(key=lambda finding: finding.place or Place(0, 0))
    return result


def _findings(rules: RuleSet, selected: Collection[str], budget: Budget) -> tuple[Checker, list[Finding]]:
    if rules.query is None:
        checker = Checker(rules, budget)
        return checker, checker.findings(selected or SEVERITIES)
    from treec.syntax.project.ignoring import ignored_for

    checker, ignored = SqlChecker(rules, budget, is_alone=True), ignored_for(rules)
    findings = (finding for finding in checker.worth_reading(selected) if finding.code not in ignored)
    return checker, [SqlFinding.of(finding, name=rules.output and rules.output.name) for finding in findings]


def codes_in(select: Collection[str]) -> tuple[str, ...]:
    codes = sorted({code for given in ([select] if isinstance(select, str) else select) for code in given.split(",")})
    for code in (code for code in codes if code not in SEVERITIES):
        hint = suggest(code, SEVERITIES) or f"the codes are {', '.join(SEVERITIES)}"
        raise TreecError(f"there is no finding `{code}`", hint=hint)
    return tuple(codes)


def _on_data(
    rules: RuleSet, measured: Measurement, dead: Collection[int], dead_places: Collection[Place | None]
) -> Iterator[Finding]:
    for column, rows, line, example in measured.breaches:
        message = f"the declaration of `{column.name}` is broken by {counted(rows, 'row')} of the data"
        message += f"; the first is line {line}" if line else ""
        yield Finding("broken-declaration", message, column.place, example or None)
    for at, rule in enumerate(rules.rules):
        if rule.test is not None and not measured.fit.by_rule[at].rows and at not in dead:
            yield Finding("unused-rule", f"{rules.labels[at]} never fires: it decides no row of the data", rule.place)
    for definition in rules.definitions:
        counts = measured.fit.by_definition.get(definition.name, ())
        for rule, label, rows in zip(definition.rules, labels_of(definition.rules), counts, strict=False):
            if rule.test is not None and not rows and rule.place not in dead_places:
                verb = "adds to" if isinstance(definition.expression, Scorecard) else "decides"
                message = f"{label} of `{definition.name}` never fires: it {verb} no row of the data"
                yield Finding("unused-rule", message, rule.place)
    for condition, value, nearest in measured.absent:
        never = f"never {condition.affix}" if isinstance(condition, Pattern) else "is never"
        message = f"`{condition.column}` {never} {quote(value)} in the data, which has {quote(nearest)}"
        yield Finding("unseen-value", message, condition.place)
    for column, values in measured.unlisted:
        shown = ", ".join(map(quote, values[:5])) + (f" and {len(values) - 5:,} more" if values[5:] else "")
        message = f"the data has {shown} in `{column.name}`; what its order does not list fails every comparison"
        yield Finding("unlisted-value", message, column.place)
    for at, outcome, other, in_data in measured.variants:
        whose = "the data has" if in_data else "an earlier rule gives"
        message = f"{rules.labels[at]} gives {spell(outcome)}, and {whose} {spell(other)}: only the spelling differs"
        yield Finding("outcome-spelling", message, rules.rules[at].place)
