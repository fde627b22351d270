"""`check`: what is wrong with rules, and how well they fit some data."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from treec.api.load import RulesLike, load
from treec.api.options import Options
from treec.api.rules import Rules
from treec.checker.diff import differences
from treec.checker.findings import SEVERITIES, Checker, Finding
from treec.checker.solver import DEFAULT_BUDGET, Budget
from treec.checker.space import Row
from treec.emit.render import render
from treec.errors import TreecError, suggest
from treec.rules.ast import Outcome, Place, mentions
from treec.rules.spelling import cell_text

if TYPE_CHECKING:
    from treec.evaluate.fit import Fit


@dataclass(frozen=True)
class Caveat:
    """A row with NaN or empty text, which SQL takes for a value and treec for missing, and to which they differ."""

    example: Row
    in_sql: Outcome
    in_treec: Outcome


@dataclass(frozen=True, repr=False)
class Check:
    """Iterate over it for the findings."""

    rules: Rules
    findings: list[Finding]
    caveats: list[Caveat] = field(default_factory=list)
    fit: Fit | None = None
    data_source: str | None = None
    notices: tuple[str, ...] = ()
    # The codes that were looked for, if not all were.
    selected: tuple[str, ...] = ()

    def __iter__(self) -> Iterator[Finding]:
        return iter(self.findings)

    def __len__(self) -> int:
        return len(self.findings)

    def __repr__(self) -> str:
        return render("check.j2", check=self, rules=self.rules.ast)

    @property
    def ok(self) -> bool:
        """Whether there is no error; warnings are allowed."""
        return not any(finding.severity == "error" for finding in self.findings)

    def as_json(self) -> dict[str, Any]:
        findings = [
            {"code": f.code, "severity": f.severity, "line": f.line, "column": f.place and f.place.column}
            | {"message": f.message, "example": json_row(f.example), "when": f.when, "possible": f.possible}
            for f in self.findings
        ]
        result = {"file": self.rules.name, "rules": len(self.rules), "conditions": self.rules.conditions}
        fit = {"fit": _fit_as_json(self.fit, self.rules)} if self.fit else {}
        return result | {"findings": findings, "caveats": caveats_as_json(self.caveats)} | fit


def check(
    rules: RulesLike, data: Any = None, *, select: Collection[str] = (), budget: int = DEFAULT_BUDGET, **options: Any
) -> Check:
    """Find gaps, dead rules and more, over all possible rows. With `data`, or `db=` and `table=`, measure the fit."""
    codes = {code for given in ([select] if isinstance(select, str) else select) for code in given.split(",")}
    if unknown := next((code for code in sorted(codes) if code not in SEVERITIES), None):
        hint = suggest(unknown, SEVERITIES) or f"the codes are {', '.join(SEVERITIES)}"
        raise TreecError(f"there is no finding `{unknown}`", hint=hint)
    selected, codes, settings = tuple(sorted(codes)), codes or set(SEVERITIES), Options.of(options)
    loaded, limit = load(rules, dialect=settings.dialect), Budget(budget)
    case = loaded.case
    checker = Checker(loaded.ast, loaded.phrase, limit, case.opaque if case else (), case.gap_rules if case else ())
    result = Check(
        loaded,
        checker.findings(codes),
        caveats_of(loaded, limit),
        notices=() if loaded.training else loaded.notices,
        selected=selected,
    )
    if data is not None or settings.db or settings.table:
        from treec.api.measuring import measure

        loaded.require_exact("score data with")
        measured = measure(loaded.ast, data, settings, checker.dead)
        findings = [*result.findings, *(finding for finding in measured.findings if finding.code in codes)]
        notices = (*result.notices, *measured.notices)
        result = replace(result, findings=findings, fit=measured.fit, data_source=measured.source, notices=notices)
    result.findings.sort(key=lambda finding: finding.place or Place(0, 0))
    return result


def caveats_of(rules: Rules, budget: Budget) -> list[Caveat]:
    """At most one for each column."""
    if rules.case is None:
        return []
    as_sql, as_treec = (
        list(zip(formulas, rules.ast.answers, strict=False))
        for formulas in (rules.case.literally, rules.case.with_blanks_as_missing())
    )
    caveats: dict[frozenset[str], Caveat] = {}
    for change, _ in zip(differences(as_sql, as_treec, rules.ast.columns, False, budget), range(10), strict=False):
        row = {name: float("nan") if value == float("inf") else value for name, value in change.example.items()}
        blank = frozenset(name for name, value in row.items() if value == "" or value != value)
        if not mentions(change.test, blank & rules.case.opaque.keys()):
            caveats.setdefault(blank, Caveat(row, change.old, change.new))
    return list(caveats.values())[:3]


def json_value(value: Outcome) -> Any:
    """JSON has no dates, NaN or infinity, and reads more easily with 17 than with 17.0."""
    if isinstance(value, float):
        return int(value) if value.is_integer() and abs(value) < 2**53 else value if value - value == 0 else str(value)
    return cell_text(value) if hasattr(value, "isoformat") else value


def json_row(row: Row | None) -> dict[str, Any] | None:
    return None if row is None else {name: json_value(value) for name, value in row.items()}


def caveats_as_json(caveats: list[Caveat]) -> list[dict[str, Any]]:
    message = "SQL takes NaN and empty text for values, and treec for missing"
    return [
        {
            "message": message,
            "example": json_row(c.example),
            "sql": json_value(c.in_sql),
            "treec": json_value(c.in_treec),
        }
        for c in caveats
    ]


def _fit_as_json(fit: Fit, rules: Rules) -> dict[str, Any]:
    labels = [*rules.ast.labels, None]
    return {
        "rows": fit.rows,
        "accuracy": fit.accuracy,
        "rules": [{"rule": label, **by_rule._asdict()} for label, by_rule in zip(labels, fit.by_rule, strict=True)],
        "confusion": [
            {"actual": json_value(actual), "predicted": json_value(predicted), "rows": rows}
            for (actual, predicted), rows in fit.confusion.items()
        ],
        "misjudged": [
            {"line": m.line, "actual": json_value(m.actual), "rule": labels[m.rule], "row": json_row(m.row)}
            for m in fit.misjudged
        ],
    }
