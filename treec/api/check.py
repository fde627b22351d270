"""`check`: what is wrong with rules, and how well they fit some data."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from treec.api.load import RulesLike, load_for, require_rows
from treec.api.results import Check
from treec.checker.findings import SEVERITIES, Checker, Finding
from treec.checker.solver import DEFAULT_BUDGET, Budget
from treec.errors import TreecError, counted, suggest
from treec.options import DecisionTableOptions, LearningOptions
from treec.rules.ast import RuleSet
from treec.rules.conditions import Pattern
from treec.rules.source import Place
from treec.rules.spelling import quote, spell
from treec.rules.statements import Scorecard, labels_of

if TYPE_CHECKING:
    from treec.evaluate.dataset import Dataset
    from treec.evaluate.measure import Measurement

_IN_DATA = ("broken-declaration", "unused-rule", "unseen-value", "unlisted-value", "outcome-spelling", "drift")


def check(
    rules: RulesLike,
    table: Any = None,
    select: Collection[str] = (),
    *,
    budget: int = DEFAULT_BUDGET,
    where: str | None = None,
    event: Any = None,
    missing: Any = None,
    by: str | None = None,
    baseline: Any = None,
    baseline_where: str | None = None,
    strict: bool = False,
    **options: Any,
) -> Check:
    """Find gaps, dead rules and more, over all possible rows. With a table, or `db=` and its name, measure the fit.

    Of the rows that pass `where`: `event` judges the rules by that outcome, `by` does so for each group, and
    `baseline` looks for drift from another table. `missing` names classes of the target that are no known outcome.
    """
    if isinstance(rules, str | PathLike) and Path(rules).is_dir():
        raise TreecError(
            "this is a folder, not one list of rules", source=str(rules), hint="`treec.audit` checks those"
        )
    selected = codes_in(select)
    codes = selected or tuple(SEVERITIES)
    # Several targets can only be a decision table's. The data's known outcomes are then under its answer's name.
    *others, target = DecisionTableOptions.of({"target": options.get("target")}).target or [None]
    (loaded,), data = load_for([rules], table, options, for_data=[] if others else ["target"])
    require_rows(
        data,
        {"where": where, "by": by, "baseline_where": baseline_where},
        event=event,
        baseline=baseline,
        missing=missing,
    )
    require_means(selected, data is not None, baseline is not None or baseline_where is not None)
    checker, findings = _findings(loaded.ast, selected, Budget(budget))
    result = Check(loaded, findings, selected, () if loaded.training else loaded.notices, strict=strict)
    if data is not None:
        from treec.api.data import open_dataset, rows_where
        from treec.evaluate.measure import measure

        judging = LearningOptions.of({"event": event, "missing": missing})
        with open_dataset(*data) as whole:
            dataset = rows_where(where, "--where", whole, data[1], loaded.ast)
            measured = measure(loaded.ast, dataset, None if others else target, judging.event, whole, judging.missing)
            dead_places = {finding.place for finding in result.findings if finding.code == "dead-rule"}
            found = list(_on_data(loaded.ast, measured, checker.dead, dead_places))
            result = _by_outcome_and_group(result, measured, dataset, by)
            if baseline is not None or baseline_where is not None:
                from treec.api.monitoring import drift_finding, drift_from

                drift = drift_from(baseline, baseline_where, loaded.ast, whole, dataset, data[1])
                found += [drift_finding(drift, loaded.ast)] if drift.has_drifted else []
                result = replace(result, drift=drift)
        result.findings.extend(finding for finding in found if finding.code in codes)
        # Drift needs no outcomes.
        told = (each for each in whole.sheet.notices if not (result.drift and each.kind == "no-target"))
        notices = tuple(dict.fromkeys((*result.notices, *told)))
        result = replace(result, fit=measured.fit, data_source=whole.sheet.source, where=where)
        result = replace(result, notices=notices, caveats=loaded.caveats)
    result.findings.sort(key=lambda finding: finding.place or Place(0, 0))
    return result


def _by_outcome_and_group(result: Check, measured: Measurement, dataset: Dataset, by: str | None) -> Check:
    rules, target = measured.rules, measured.target
    if target and (target.event or not target.is_answer):
        from treec.evaluate.outcomes import outcomes_of

        result = replace(result, outcomes=outcomes_of(rules, dataset, target))
    if by is not None:
        from treec.evaluate.groups import groups_of

        result = replace(result, groups=groups_of(rules, dataset, target, by))
    return result


def _findings(rules: RuleSet, selected: Collection[str], budget: Budget) -> tuple[Checker, list[Finding]]:
    if rules.query is None:
        checker = Checker(rules, budget)
        return checker, checker.findings(selected or SEVERITIES)
    from treec.checker.sql_findings import SqlChecker, SqlFinding
    from treec.syntax.project.ignoring import ignored_for

    checker, ignored = SqlChecker(rules, budget, is_alone=True), ignored_for(rules)
    findings = (finding for finding in checker.worth_reading(selected) if finding.code not in ignored)
    return checker, [SqlFinding.of(finding, name=rules.output and rules.output.name) for finding in findings]


def require_means(selected: Collection[str], has_data: bool, has_baseline: bool) -> None:
    """Refuse a selected finding that cannot be looked for, since the check would pass without having looked."""
    if "drift" in selected and not has_baseline:
        raise TreecError("--select drift needs a baseline", hint="give --baseline or --baseline-where, beside the data")
    for code in (code for code in selected if code in _IN_DATA and not has_data):
        raise TreecError(f"--select {code} needs rows", hint="give --data FILE, or --db and --table")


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
