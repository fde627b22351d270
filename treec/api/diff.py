"""`diff` and `simplify`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from treec.api.check import Caveat, caveats_as_json, caveats_of, json_row, json_value
from treec.api.load import RulesLike, load, load_like
from treec.api.options import Options
from treec.api.rules import Rules
from treec.checker import simplify as shortening
from treec.checker.diff import changes, shared_bounds
from treec.checker.solver import DEFAULT_BUDGET, Budget
from treec.checker.space import Row
from treec.emit.render import Origin, phrase, render
from treec.rules.ast import Outcome, RuleSet, Test, always, mentions
from treec.rules.spelling import cell_text

MOST_CHANGES = 100


@dataclass(frozen=True)
class Change:
    """Every row for which `when` holds gets `old` from the old rules and `new` from the new."""

    when: str
    old: Outcome
    new: Outcome
    example: Row
    test: Test | None = field(repr=False)
    # It takes a SQL expression to vary freely, which the columns inside it may not allow.
    possible: bool = False


@dataclass(frozen=True, repr=False)
class Diff:
    """Iterate over it for the changes."""

    old: Rules
    new: Rules
    changes: list[Change]
    # False if there are more changes than were listed.
    complete: bool
    caveats: list[Caveat]
    # If there are many changes, a test that all of them pass.
    scope: str | None = None
    # Real rows by old and new outcome, and the number of all rows.
    moves: dict[tuple[Outcome, Outcome], int] | None = None
    rows: int | None = None
    data_source: str | None = None

    def __iter__(self) -> Iterator[Change]:
        return iter(self.changes)

    def __len__(self) -> int:
        return len(self.changes)

    def __repr__(self) -> str:
        return render("diff.j2", diff=self)

    @property
    def notices(self) -> tuple[str, ...]:
        return tuple(notice for rules in (self.old, self.new) if not rules.training for notice in rules.notices)

    @property
    def equivalent(self) -> bool:
        return not self.changes

    def as_json(self) -> dict[str, Any]:
        listed = [
            {"when": c.when, "old": json_value(c.old), "new": json_value(c.new)}
            | {"example": json_row(c.example), "possible": c.possible}
            for c in self.changes
        ]
        result = {"equivalent": self.equivalent, "changes": listed, "complete": self.complete}
        moves = [
            {"old": json_value(old), "new": json_value(new), "rows": n} for (old, new), n in (self.moves or {}).items()
        ]
        return (
            result
            | {"caveats": caveats_as_json(self.caveats)}
            | ({} if self.moves is None else {"rows": self.rows, "moves": moves})
        )


def diff(
    old: RulesLike,
    new: RulesLike,
    data: Any = None,
    *,
    assume_declared: bool = False,
    limit: int = MOST_CHANGES,
    budget: int = DEFAULT_BUDGET,
    **options: Any,
) -> Diff:
    """The inputs for which the answer changes. With `data`, or `db=` and `table=`, also how many real rows move."""
    settings, allowance = Options.of(options), Budget(budget)
    reading = {"dialect": settings.dialect}
    before = load(old, **reading)
    after = load_like(new, before, reading)
    if before.case and not isinstance(old, Rules):
        before = load_like(old, after, reading)

    both = RuleSet((), tuple({**before.ast.columns, **after.ast.columns}.values()))
    opaque = {name for rules in (before, after) if rules.case for name in rules.case.opaque}
    found = list(islice(changes(before.ast, after.ast, assume_declared, allowance), limit + 1))
    anything = always(next(iter(both.columns), "anything"))
    listed = [
        Change(
            phrase(c.test or anything, both),
            c.old,
            c.new,
            c.example,
            c.test,
            mentions(c.test, opaque) or bool({cell_text(c.old), cell_text(c.new)} & opaque),
        )
        for c in found[:limit]
    ]
    caveats = {repr(caveat): caveat for rules in (before, after) for caveat in caveats_of(rules, allowance)}
    is_complete = len(found) <= limit
    common = shared_bounds([change.test for change in found], both) if is_complete and len(found) > 8 else None
    result = Diff(before, after, listed, is_complete, list(caveats.values()), phrase(common, both) if common else None)
    if data is None and not settings.db and not settings.table:
        return result
    from treec.api.measuring import moves

    for rules in (before, after):
        rules.require_exact("score data with")
    counts, source = moves(before.ast, after.ast, data, settings)
    moved = {pair: rows for pair, rows in counts.most_common() if pair[0] != pair[1]}
    return replace(result, moves=moved, rows=counts.total(), data_source=source)


def simplify(rules: RulesLike, *, assume_declared: bool = False, budget: int = DEFAULT_BUDGET, **options: Any) -> Rules:
    """Rules with fewer conditions that are proved to give the same answer on every row."""
    loaded, allowance = load(rules, **options), Budget(budget)
    loaded.require_exact("simplify")
    shorter = shortening.simplify(loaded.ast, assume_declared, allowance)
    # Each step was proved, but the whole is proved again, by other means, before anyone relies on it.
    if change := next(changes(loaded.ast, shorter, assume_declared, allowance), None):
        raise AssertionError(f"simplifying changed the answer for {change.example}")
    return Rules(
        shorter,
        Origin("simplified", loaded.origin.converted),
        notices=(*(loaded.notices if loaded.case else ()), *caveat_notices(loaded)),
    )


def caveat_notices(rules: Rules) -> tuple[str, ...]:
    return tuple(render("caveat.j2", caveat=caveat).strip() for caveat in caveats_of(rules, Budget()))
