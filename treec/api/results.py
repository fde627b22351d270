"""What `check` and `diff` give."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from treec.api.json_forms import (
    json_caveats,
    json_drift,
    json_finding,
    json_fit,
    json_groups,
    json_movers,
    json_outcomes,
    json_row,
    json_tally,
    json_value,
)
from treec.api.rules import Rules
from treec.emit.render import render
from treec.errors import TreecError
from treec.rules.ast import Caveat
from treec.rules.source import Place
from treec.rules.statements import Input
from treec.rules.types import Outcome

if TYPE_CHECKING:
    from treec.checker.alignment import Mismatch
    from treec.checker.changes import Change
    from treec.checker.findings import Finding
    from treec.evaluate.drift import Drift
    from treec.evaluate.fit import Fit
    from treec.evaluate.groups import Groups
    from treec.evaluate.movers import Movers
    from treec.evaluate.outcomes import Outcomes
    from treec.evaluate.tally import Tally


@dataclass(frozen=True, repr=False)
class Check:
    """Iterate over it for the findings."""

    rules: Rules
    findings: list[Finding]
    # The codes that were looked for, if not all were.
    selected: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()
    # With data, which is scored as the rule language means it.
    fit: Fit | None = None
    data_source: str | None = None
    caveats: list[Caveat] = field(default_factory=list)
    # The test that chose the rows.
    where: str | None = None
    # With an event, or a target whose values are not the rules' own answers.
    outcomes: Outcomes | None = None
    groups: Groups | None = None
    drift: Drift | None = None
    strict: bool = False

    def __iter__(self) -> Iterator[Finding]:
        return iter(self.findings)

    def __len__(self) -> int:
        return len(self.findings)

    def __repr__(self) -> str:
        return render("check.j2", check=self, rules=self.rules.ast)

    @property
    def file(self) -> str:
        return self.rules.name

    @property
    def ok(self) -> bool:
        """Whether there is no error. Warnings are allowed, unless the check is `strict`."""
        return _passes(self.findings, self.strict)

    @property
    def promises(self) -> list[Input]:
        """The declarations that were assumed."""
        return [column for column in self.rules.ast.inputs if column.has_promise]

    def as_json(self) -> dict[str, Any]:
        findings = list(map(json_finding, self.findings))
        result = {"file": self.rules.name, "rules": len(self.rules), "conditions": self.rules.conditions}
        scope = {"selected": list(self.selected), "promises": [column.name for column in self.promises]}
        fit: dict[str, Any] = {"fit": json_fit(self.fit, self.rules.ast)} if self.fit else {}
        fit |= {"where": self.where} if self.where else {}
        fit |= {"outcomes": json_outcomes(self.outcomes)} if self.outcomes else {}
        fit |= {"by": self.groups.column, "groups": json_groups(self.groups)} if self.groups else {}
        fit |= {"drift": json_drift(self.drift)} if self.drift else {}
        return result | {"findings": findings, "caveats": json_caveats(self.caveats)} | scope | fit


class Shift(NamedTuple):
    """The rows whose answer rises and falls, and the extremes of the new answer less the old."""

    rising: int
    falling: int
    least: float
    greatest: float


class Skipped(NamedTuple):
    """A CASE that was not checked."""

    place: Place
    error: TreecError

    @property
    def reason(self) -> str:
        line = self.error.line
        return self.error.message + (f" (line {line})" if line and line != self.place.line else "")


@dataclass(frozen=True)
class FileCheck:
    """Of all the CASEs in a SQL file."""

    file: str
    findings: list[Finding]
    # How many were checked, and the rules and conditions in those.
    cases: int
    skipped: list[Skipped]
    rules: int
    conditions: int
    selected: tuple[str, ...]
    promises: list[str]
    notices: tuple[str, ...]
    # Whether it was named for itself and holds one CASE, and so has a summary of its own.
    is_one: bool = False

    def as_json(self) -> dict[str, Any]:
        result = {"file": self.file, "rules": self.rules, "conditions": self.conditions}
        findings = {"findings": list(map(json_finding, self.findings)), "caveats": []}
        scope = {"selected": list(self.selected), "promises": self.promises, "cases": self.cases}
        skipped = [{"line": each.place.line, "reason": each.reason} for each in self.skipped]
        return result | findings | scope | {"skipped": skipped}


@dataclass(frozen=True, repr=False)
class Audit:
    """Iterate over it for the result of each file."""

    files: list[Check | FileCheck]
    # For each file that could not be checked at all.
    errors: list[TreecError]
    # Beside those of each file.
    notices: tuple[str, ...] = ()
    strict: bool = False

    def __iter__(self) -> Iterator[Check | FileCheck]:
        return iter(self.files)

    def __repr__(self) -> str:
        scripts = [each for each in self.files if isinstance(each, FileCheck)]
        return "".join(map(repr, (each for each in self.files if isinstance(each, Check)))) + render(
            "audit.j2", files=scripts
        )

    @property
    def ok(self) -> bool:
        """Whether every file was read and none has an error or, if it is `strict`, a warning. CASEs may be skipped."""
        return not self.errors and all(_passes(each.findings, self.strict) for each in self.files)

    def as_json(self) -> list[dict[str, Any]]:
        return [each.as_json() for each in self.files]


@dataclass(frozen=True, repr=False)
class Diff:
    """Iterate over it for the changes."""

    old: Rules
    new: Rules
    changes: list[Change]
    # False if there are more changes than were listed.
    complete: bool
    mismatches: list[Mismatch]
    caveats: list[Caveat]
    assume_declared: bool
    # The declarations that were assumed.
    promises: list[Input]
    # If there are many changes, a test that all of them pass.
    scope: str | None
    notices: tuple[str, ...]
    # Real rows by old and new outcome, and the number of all rows.
    moves: dict[tuple[Outcome, Outcome], int] | None = None
    rows: int | None = None
    data_source: str | None = None
    # The earlier definitions that may differ, each with the name that the new one has in a change's `when`.
    redefined: dict[str, str] = field(default_factory=dict)
    # The test that chose the real rows.
    where: str | None = None
    # With data: the rows of each change, unless they cannot be counted.
    region_rows: list[Tally | None] | None = None
    # With known outcomes.
    movers: Movers | None = None

    def __iter__(self) -> Iterator[Change]:
        return iter(self.changes)

    def __len__(self) -> int:
        return len(self.changes)

    def __repr__(self) -> str:
        return render("diff.j2", diff=self)

    @property
    def is_of_plain_sql(self) -> bool:
        """Whether one side was only matched with the plain SQL of the other, which has no guards."""
        return any(rules.deployed and rules.deployed.is_plain for rules in (self.old, self.new))

    @property
    def equivalent(self) -> bool:
        return self.complete and not self.changes and not self.mismatches

    @property
    def shift(self) -> Shift | None:
        """Which way real rows move, and how far, where the answer is a computed number."""
        if not (self.new.ast.passed_on and self.old.ast.passed_on):
            return None
        moves = (self.moves or {}).items()
        steps = [(b - a, n) for (a, b), n in moves if isinstance(a, int | float) and isinstance(b, int | float)]
        if not steps:
            return None
        # Rounded, since 0.3 - 0.1 is not quite 0.2.
        least, greatest = (float(f"{step:.12g}") for step, _ in (min(steps), max(steps)))
        return Shift(sum(n for step, n in steps if step > 0), sum(n for step, n in steps if step < 0), least, greatest)

    def as_json(self) -> dict[str, Any]:
        changes = [
            {"when": c.when, "old": json_value(c.old), "new": json_value(c.new)}
            | {"example": json_row(c.example), "possible": c.possible, "of_label": c.of_label}
            | {"of_reasons": c.of_reasons, "varies": c.varies}
            for c in self.changes
        ]
        for change, tally in zip(changes, self.region_rows or (), strict=False):
            change |= json_tally(tally) if tally else {"rows": None}
        moves = [{"old": json_value(a), "new": json_value(b), "rows": n} for (a, b), n in (self.moves or {}).items()]
        for move, (_, _, tally) in zip(moves, self.movers.moves if self.movers else (), strict=False):
            move |= json_tally(tally)
        counts: dict[str, Any] = {} if self.moves is None else {"rows": self.rows, "moves": moves}
        counts |= {"where": self.where} if self.where else {}
        counts |= {"outcomes": json_movers(self.movers)} if self.movers else {}
        return {
            "equivalent": self.equivalent,
            "changes": changes,
            "complete": self.complete,
            "redefined": self.redefined,
            "mismatches": list(map(vars, self.mismatches)),
            "caveats": json_caveats(self.caveats),
            "promises": [column.name for column in self.promises],
        } | counts


def _passes(findings: Sequence[Finding], strict: bool) -> bool:
    return not any(strict or finding.severity == "error" for finding in findings)
