"""The form in which a reader tries a case: its boxes, and the code that answers."""

from collections import defaultdict
from dataclasses import dataclass
from math import isfinite, isnan
from typing import Any, NamedTuple

from treec.emit.render import Origin, Program
from treec.emit.scripts import render_javascript
from treec.rules.ast import RuleSet
from treec.rules.runnable import is_runnable, runnable
from treec.rules.spelling import cell_text, spell
from treec.rules.statements import Input
from treec.rules.types import Outcome, Type, Value
from treec.rules.words import Wording


class Version(NamedTuple):
    """Rules that the form runs."""

    rules: RuleSet
    script: str

    @property
    def readers(self) -> list[str]:
        """The script's functions that read a cell. Text needs none."""
        return sorted({column.type.compared_as for column in self.rules.used_columns.values()} - {Type.TEXT})

    @property
    def gives_reasons(self) -> bool:
        return any(rule.because for rule in self.rules.all_rules)

    @property
    def words(self) -> list[tuple[str, str]]:
        """Each rule's label, and its test in plain words."""
        wording, labelled = Wording(self.rules), zip(self.rules.labels, self.rules.rules, strict=True)
        return [(label, wording(rule.test) if rule.test else "") for label, rule in labelled]


@dataclass(frozen=True)
class TrialForm:
    new: Version
    # In a diff, if the old rules can be run.
    old: Version | None
    columns: list[Input]
    # By column: the texts that its declaration or the rules name.
    texts: dict[str, list[Value]]

    @property
    def declarations(self) -> list[dict[str, Any]]:
        """How each box is read and what is promised of it. Constants are text, as a reader would type them."""
        return [
            {"name": c.name, "type": c.type.compared_as, "isWhole": c.type is Type.INTEGER, "required": c.required}
            | {"spelling": [c.date_order, c.zone] if c.type is Type.DATE else [c.decimal_mark], "trimmed": c.trimmed}
            | {"low": _typed(c.low, c), "high": _typed(c.high, c), "sentinels": [_typed(v, c) for v in c.sentinels]}
            | {"values": c.values and [_typed(value, c) for value in c.values], "markers": c.lowered_markers}
            for c in self.columns
        ]

    @property
    def thresholds(self) -> list[float]:
        conditions = (c for version in (self.new, self.old) if version for c in version.rules.conditions)
        return sorted({v for c in conditions for v in c.constants if isinstance(v, float) and isfinite(v)})

    def cells(self, example: dict[str, Outcome]) -> list[str] | None:
        """What to put in each box for an example. None if a box cannot hold it, as with NaN or a line break."""
        values = [example.get(column.name) for column in self.columns]
        if any(v == "" or (isinstance(v, float) and isnan(v)) or {"\r", "\n", "\0"} & set(str(v)) for v in values):
            return None
        return list(map(_typed, values, self.columns))


def form_for(program: Program, old: RuleSet | None) -> TrialForm | None:
    """None if the rules cannot be run."""
    if not is_runnable(program.rules):
        return None
    versions = [Version(program.rules, render_javascript(program, is_traced=True))]
    if old and is_runnable(old):
        old = runnable(old, "report on")
        versions.append(Version(old, render_javascript(Program(old, Origin()))))
    columns: dict[str, Input] = {}
    named = defaultdict[str, dict[Value, None]](dict)
    for version in versions:
        columns |= {name: column for name, column in version.rules.used_columns.items() if name not in columns}
        for condition in version.rules.conditions:
            named[condition.column].update(dict.fromkeys(condition.constants))
    texts = {c.name: list(c.values or c.order or named[c.name]) for c in columns.values() if c.type is Type.TEXT}
    return TrialForm(versions[0], versions[1] if versions[1:] else None, list(columns.values()), texts)


def _typed(value: Outcome, column: Input) -> str:
    return spell(value).replace(".", column.decimal_mark or ".") if isinstance(value, float) else cell_text(value)
