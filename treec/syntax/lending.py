"""Declarations that a rule file lends to a decision table or to SQL, neither of which can hold its own."""

from dataclasses import replace
from typing import Any

from treec.errors import TreecError
from treec.notices import Notice
from treec.rules.ast import RuleSet
from treec.rules.spelling import fold, spell
from treec.rules.statements import DecisionList, Definition, Input, MatchAny, Output
from treec.rules.types import Value


class Declarations:
    """Places are left behind, since they are in another file than the rules that findings are about."""

    def __init__(self, source: str, inputs: list[Input], outputs: list[Output], match_any: bool) -> None:
        self.source, self.match_any = source, MatchAny() if match_any else None
        self.inputs = tuple(replace(column, place=None) for column in inputs)
        self._outputs = outputs
        # What was guessed in reading their file.
        self.notices: tuple[Notice, ...] = ()
        if not (inputs or match_any or any(output.outcomes for output in outputs)):
            raise TreecError("this declares nothing", source=source, hint="write lines such as `input age: integer`")

    @classmethod
    def of(cls, rules: RuleSet) -> "Declarations":
        lists = ((d.name, d.expression) for d in rules.definitions if isinstance(d.expression, DecisionList))
        outputs = [*(Output(name, body.outcomes) for name, body in lists), *filter(None, [rules.output])]
        name = rules.source.name if rules.source else "<rules>"
        return cls(name, list(rules.inputs), outputs, rules.match_any is not None)

    def input_for(self, name: str) -> Input | None:
        """Under the borrower's spelling of the name, whose case may differ."""
        found = [c for c in self.inputs if c.name == name] or [c for c in self.inputs if fold(c.name) == fold(name)]
        return replace(found[0], name=name) if len(found) == 1 else None

    def outcomes_of(self, name: str) -> tuple[Value, ...]:
        return next((output.outcomes for output in self._outputs if fold(output.name) == fold(name)), ())

    def beside(self, other: RuleSet) -> RuleSet:
        """The rules that settle the case of SQL's names and the types of its columns, with these declarations too."""
        own = {name: column for name, column in other.columns.items() if not isinstance(column, Definition)}
        taken = set(map(fold, own))
        return replace(other, inputs=(*own.values(), *(c for c in self.inputs if fold(c.name) not in taken)))


def lent_to_sql(rules: RuleSet, declarations: Declarations) -> tuple[RuleSet, list[Notice]]:
    """SQL takes what is promised of its columns. It keeps its own meaning, which is what an engine will run."""
    inputs, notices = [], []
    for own in rules.inputs:
        declared = declarations.input_for(own.name)
        if declared and declared.type.compared_as is not own.type.compared_as:
            message = f"`{own.name}` is read as {own.type} here, and {declarations.source} declares it {declared.type}"
            raise TreecError(message, source=rules.source and rules.source.name)
        inputs.append(_promised(own, declared) if declared else own)
        if declared and (unlent := _unlent(own, declared)):
            message = f"SQL keeps its own meaning, so `{own.name}` does not take `{unlent}` from {declarations.source}"
            notices.append(Notice("unlent-declaration", message, own.name))
    return replace(rules, inputs=tuple(inputs), match_any=declarations.match_any), notices


def _promised(own: Input, declared: Input) -> Input:
    """To SQL a sentinel is a value, and so is text with spaces around it, so the promises must allow those."""
    sentinels: list[Any] = [] if declared.required else list(declared.sentinels)
    has_values = declared.values is not None and declared.trimmed <= own.trimmed
    return replace(
        own,
        type=declared.type,
        low=None if declared.low is None else min([declared.low, *sentinels]),
        high=None if declared.high is None else max([declared.high, *sentinels]),
        values=(*(declared.values or ()), *sentinels) if has_values else None,
        required=declared.required,
        markers=declared.markers,
        decimal_mark=declared.decimal_mark,
        date_order=declared.date_order,
    )


def _unlent(own: Input, declared: Input) -> str:
    words = [f"missing in ({', '.join(map(spell, declared.sentinels))})"] * bool(declared.sentinels)
    words += ["trimmed"] * (declared.trimmed > own.trimmed)
    words += [f"zone {spell(declared.zone)}"] * (declared.zone not in (None, own.zone))
    return ", ".join(words)
