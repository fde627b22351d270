"""Choose the columns: what is to be learned, from what, and after which kept rules."""

from dataclasses import dataclass, field, replace
from typing import Self

from treec.errors import TreecError
from treec.evaluate.local import weights_in
from treec.io.sheet import Sheet
from treec.notices import Notice
from treec.options import LearningOptions
from treec.rules.ast import Input, RuleSet, Type
from treec.table.columns import Coded, Table
from treec.training.identifiers import Identifier, suspects
from treec.training.preparing import are_class_weights, are_frequencies, examples_of


@dataclass(frozen=True)
class Task:
    options: LearningOptions
    method: str
    target: str
    is_target_named: bool
    inputs: list[str]
    weight: str | None
    # Every column to read: as it is declared, or as a type, or None to infer all.
    wanted: dict[str, Input | Type | None]
    left_out: dict[str, str]
    # Rules that come first, without their `otherwise`; there may be none.
    kept: RuleSet
    # Inputs that the user asked for, which are never left out.
    chosen: list[str]
    # The rest is known once rows have been seen. Which inputs may be identifiers:
    suspects: dict[str, Identifier] = field(default_factory=dict)
    is_frequency_table: bool = False
    # The weight, if it says how many rows each stands for, so that every figure counts by it.
    counted_by: str | None = None

    def classes_in(self, table: Table) -> Coded:
        target = table.columns[self.target]
        assert isinstance(target, Coded)
        return target

    def having_seen(self, table: Table, all_rows: float) -> Self:
        """With what these rows show, of `all_rows`. It is judged once, since a fold has too many gaps to show it."""
        kinds = suspects(table, [name for name in self.inputs if name not in self.chosen], all_rows)
        if not self.weight:
            return replace(self, suspects=kinds)
        inputs = Table({name: table.columns[name] for name in self.inputs if name not in kinds}, table.lines)
        examples, weights = examples_of(inputs, self.classes_in(table), {}), weights_in(table, self.weight)
        if len(table) == all_rows and not self.options.exact and are_frequencies(examples, weights):
            keys = dict.fromkeys(kinds, Identifier.KEY)  # they number the cases, and not the rows that those stand for
            return replace(self, suspects=keys, is_frequency_table=True, counted_by=self.weight)
        return replace(self, suspects=kinds, counted_by=None if are_class_weights(examples, weights) else self.weight)


def open_ended(kept: RuleSet) -> tuple[RuleSet, list[Notice]]:
    """Kept rules in a form that others can follow: with no `otherwise` and no `match any`."""
    otherwise = next((rule for rule in kept.rules if rule.test is None), None)
    dropped = [
        (kept.match_any, "the kept `match any` was dropped, since learned rules depend on their order"),
        (otherwise, "the kept `otherwise` was dropped, since the rows that reach it are those to learn from"),
    ]
    comments = (*kept.closing_comments, *(c for statement, _ in dropped if statement for c in statement.above))
    kept = replace(kept, rules=kept.rules[: kept.count], match_any=None, closing_comments=comments, source=None)
    return kept, [Notice("dropped-statement", message) for statement, message in dropped if statement]


def choose_columns(sheet: Sheet, options: LearningOptions, kept: RuleSet) -> Task:
    """Give each column its role.

    The target is the one named; or else the kept output, or the one that the source declares, or the last that is free.
    """
    names = [name for name in sheet.names if name]
    if not names:
        raise sheet.error("there are no columns here")
    types = {sheet.own_name(name): kind for name, kind in options.type.items()}
    weight = sheet.own_name(options.weight) if options.weight else sheet.weight
    only = _listed(options.only, sheet)
    taken = dict.fromkeys(_listed(options.ignore, sheet), "--ignore names it")
    taken |= {weight: "it is the weight"} if weight else {}

    output = kept.output.name if kept.output and kept.output.name in names else None
    named = (
        sheet.own_name(options.target)
        if options.target
        else output or (sheet.target if sheet.target not in taken else None)
    )
    unusable = {**sheet.ignored, **{name: f"it holds {what}" for name, what in sheet.opaque.items()}}
    target = named or next((name for name in reversed(names) if name not in taken | unusable), names[-1])
    if target in taken or target in kept.columns:
        raise TreecError(f"`{target}` is the target, so it can have no other use", hint="choose another --target")

    left_out = {name: "--only does not name it" for name in names if only and name not in (*only, target)}
    left_out |= {name: why for name, why in unusable.items() if name not in (*only, target)} | taken
    # Kept rules must mean what they did, so their spelling of a name prevails, and so do their declarations.
    spelling = {sheet.own_name(name): name for name in kept.used_columns}
    inputs = [spelling.get(name, name) for name in names if name != target and name not in left_out]
    wanted: dict[str, Input | Type | None] = {name: types.get(name) for name in (*inputs, target)}
    wanted |= {name: column for name, column in kept.columns.items() if name in wanted or name in kept.used_columns}
    wanted |= {target: Input(target, kept.outcome_type, values=kept.outcomes)} if kept.outcomes else {}
    wanted |= {weight: Type.NUMBER} if weight and weight not in kept.used_columns else {}
    return Task(options, _method(options), target, bool(named), inputs, weight, wanted, left_out, kept, only)


def _listed(given: tuple[str, ...], sheet: Sheet) -> list[str]:
    """The columns that an option names. `a,b` is two, unless there is one called `a,b`."""
    return [sheet.own_name(part) for name in given for part in ([name] if name in sheet.names else name.split(","))]


def _method(options: LearningOptions) -> str:
    wants_tree = options.tree or options.trace
    method = options.method or ("id3" if wants_tree else "compact")
    if wants_tree and method != "id3":
        raise TreecError("--tree and --trace show the ID3 tree, so they cannot go with --method compact")
    if options.max_rules is not None and (method == "id3" or options.exact):
        raise TreecError(f"--max-rules cannot go with {'--exact' if options.exact else 'id3'}, which fits every row")
    return method
