"""The parts of results as JSON."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from treec.rules.ast import Caveat, RuleSet
from treec.rules.expressions import Expression
from treec.rules.spelling import LARGEST_EXACT_INTEGER, cell_text
from treec.rules.statements import Definition, labels_of
from treec.rules.types import Outcome

if TYPE_CHECKING:
    from treec.checker.findings import Finding
    from treec.checker.space import Row
    from treec.evaluate.drift import Drift
    from treec.evaluate.fit import Fit
    from treec.evaluate.groups import Groups
    from treec.evaluate.movers import Movers
    from treec.evaluate.outcomes import Outcomes, Segment
    from treec.evaluate.stability import Bin, Stability
    from treec.evaluate.tally import AnswerRange, Rate, Tally


def json_value(value: Outcome | Expression | tuple[Outcome, ...]) -> Any:
    """JSON has no dates, NaN or infinity, and reads more easily with 17 than with 17.0."""
    if isinstance(value, Expression):
        return {"expression": str(value)}
    if isinstance(value, tuple):
        return list(map(json_value, value))
    if isinstance(value, float):
        is_whole = value.is_integer() and abs(value) < LARGEST_EXACT_INTEGER
        return int(value) if is_whole else value if value - value == 0 else str(value)
    return cell_text(value) if hasattr(value, "isoformat") else value


def json_finding(f: Finding) -> dict[str, Any]:
    return (
        {"code": f.code, "severity": f.severity, "line": f.line, "column": f.place and f.place.column}
        | {"message": f.message, "example": json_row(f.example), "when": f.when, "possible": f.possible}
        | ({"other_example": json_row(f.other_example)} if f.other_example else {})
        | ({"name": f.name} if hasattr(f, "name") else {})
    )


def json_row(row: Row | None) -> dict[str, Any] | None:
    return None if row is None else {name: json_value(value) for name, value in row.items()}


def json_caveats(caveats: Sequence[Caveat]) -> list[dict[str, Any]]:
    message = "SQL takes NaN and empty text for values, and treec for missing"
    return [
        {"message": message, "example": json_row(c.example)}
        | {"sql": json_value(c.in_sql), "treec": json_value(c.in_treec)}
        for c in caveats
    ]


def _definition(definition: Definition, fit: Fit) -> dict[str, Any]:
    by_rule = zip((*labels_of(definition.rules), None), fit.by_definition.get(definition.name, ()), strict=False)
    result: dict[str, Any] = {"name": definition.name, "rules": [{"rule": rule, "rows": n} for rule, n in by_rule]}
    if spread := fit.spreads.get(definition.name):
        result |= {"missing": spread.missing, "quantiles": list(map(json_value, spread.quantiles))}
    return result


def json_fit(fit: Fit, rules: RuleSet) -> dict[str, Any]:
    labels = [*rules.labels, None]
    return {
        "rows": fit.rows,
        "accuracy": fit.accuracy,
        "rules": [{"rule": label, **by_rule._asdict()} for label, by_rule in zip(labels, fit.by_rule, strict=True)],
        "definitions": [
            _definition(definition, fit)
            for definition in rules.definitions
            if definition.name in (*fit.by_definition, *fit.spreads)
        ],
        "confusion": [
            {"actual": json_value(actual), "predicted": json_value(predicted), "rows": rows}
            for (actual, predicted), rows in fit.confusion.items()
        ],
        "misjudged": [
            {"line": m.line, "actual": json_value(m.actual), "rule": labels[m.rule], "row": json_row(m.row)}
            for m in fit.misjudged
        ],
    }


def json_tally(tally: Tally) -> dict[str, Any]:
    """Only the figures that the target has."""
    result: dict[str, Any] = {"rows": tally.rows}
    if tally.classes:
        result["classes"] = {_key(label): rows for label, rows in tally.classes.items()}
    if tally.events:
        result |= {"events": tally.events.part} | _rate("event_rate", tally.events)
    if tally.right:
        result |= _rate("accuracy", tally.right)
    return result | ({} if tally.mean is None else {"mean": tally.mean})


def json_outcomes(outcomes: Outcomes) -> dict[str, Any]:
    return {"target": outcomes.target, "event": json_value(outcomes.event)} | _judged(outcomes)


def json_groups(groups: Groups) -> list[dict[str, Any]]:
    return [
        {"group": json_value(each.group), "rows": each.tally.rows, "event_rate": None, "accuracy": None}
        | json_tally(each.tally)
        | {"shares": {_key(answer): share.value for answer, share in each.shares.items()}}
        | {"share_intervals": {_key(answer): _interval(share) for answer, share in each.shares.items()}}
        | {"ratios": {_key(answer): ratio for answer, ratio in each.ratios.items()}}
        | {"mean_answer": json_value(each.mean_answer), "auc": each.auc, "auc_of": groups.auc_of}
        for each in groups.groups
    ]


def json_drift(drift: Drift) -> dict[str, Any]:
    return {
        "baseline": drift.source,
        "where": drift.where,
        "baseline_rows": drift.baseline_rows,
        "rows": drift.rows,
        "drifted": drift.has_drifted,
        "column": drift.column,
        "psi": drift.definitions[-1].psi,
        "definitions": list(map(_stability, drift.definitions)),
        "columns": list(map(_stability, drift.columns)),
    }


def json_movers(movers: Movers) -> dict[str, Any]:
    tallies = {"moved": movers.moved, "stayed": movers.stayed, "rising": movers.rising, "falling": movers.falling}
    result = {"target": movers.target, "event": json_value(movers.event)}
    result |= {name: json_tally(tally) for name, tally in tallies.items() if tally}
    if movers.right_before:
        result["moved"] |= _rate("accuracy_before", movers.right_before)
    return result


def _judged(outcomes: Outcomes) -> dict[str, Any]:
    return json_tally(outcomes.overall) | {
        "auc": outcomes.auc,
        "auc_of": outcomes.name,
        "riskier": outcomes.riskier,
        "r_squared": outcomes.r_squared,
        "rmse": outcomes.rmse,
        "rules": [{"rule": each.label} | _segment(each) for each in outcomes.by_rule],
        "answers": list(map(_segment, outcomes.by_answer)),
        "definitions": [{"name": name} | _judged(each) for name, each in outcomes.definitions.items()],
    }


def _segment(segment: Segment) -> dict[str, Any]:
    return {"answer": json_value(segment.answer)} | json_tally(segment.tally) | {"capture": segment.capture}


def _stability(moved: Stability) -> dict[str, Any]:
    result = {"name": moved.name, "psi": moved.psi, "beyond_chance": moved.is_beyond_chance}
    result |= {"drifted": moved.has_drifted, "bins": list(map(_bin, moved.bins))}
    if moved.missing:
        result |= {"missing": _bin(moved.missing), "unseen": moved.unseen and moved.unseen.part}
    return result | ({"rules": list(map(_bin, moved.rules))} if moved.rules else {})


def _bin(each: Bin) -> dict[str, Any]:
    before = {"baseline_rows": each.before.part, "baseline_share": each.before.value}
    return {"label": each.label, "rows": each.now.part, "share": each.now.value} | before


def _rate(name: str, rate: Rate) -> dict[str, Any]:
    return {name: rate.value, f"{name}_interval": _interval(rate)}


def _interval(rate: Rate) -> list[float] | None:
    return list(rate.interval) if rate.interval else None


def _key(answer: Outcome | AnswerRange) -> str:
    if answer is None:
        return "(no answer)"
    return " to ".join(dict.fromkeys(map(_key, answer))) if isinstance(answer, tuple) else cell_text(json_value(answer))
