"""Choose the columns: what is to be learned, from what, and after which kept rules."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from treec.errors import TreecError
from treec.evaluate.local import weights_in
from treec.io.sheet import Sheet
from treec.notices import Notice
from treec.options import LearningOptions
from treec.rules.ast import RuleSet
from treec.rules.definitions import needs
from treec.rules.spelling import some_of, spell
from treec.rules.statements import Definition, Input
from treec.rules.types import Type, Value
from treec.table.columns import Array, Coded, Table
from treec.training.derived import order_of, read_lets, typed
from treec.training.identifiers import Identifier, suspects
from treec.training.methods import choose_method, kept_score, refuse_for_list
from treec.training.preparing import are_class_weights, are_frequencies, class_indices, examples_of

# Stages that need classes see a number as so many ranges: enough to show a trend, and each with many rows.
_RANGES = 4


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
    # Whether --type says what the target is, so that each of its values is a class.
    is_target_typed: bool
    lets: tuple[Definition, ...]
    # By column: its texts from the lowest up; until rows have been seen, none stands for their natural order.
    orders: dict[str, tuple[Value, ...]]
    # By column: 1 if more of it may never lower the score, and -1 if it may never raise it.
    directions: dict[str, int]
    # Whether the target is read as a number, and not as classes.
    is_number: bool = False
    # The rest is known once rows have been seen. Which inputs may be identifiers:
    suspects: dict[str, Identifier] = field(default_factory=dict)
    is_frequency_table: bool = False
    # The weight, if it says how many rows each stands for, so that every figure counts by it.
    counted_by: str | None = None
    # The classes that --event names, and the one that --otherwise does.
    events: tuple[Value, ...] = ()
    otherwise: Value | None = None

    @property
    def kept_classes(self) -> tuple[Value, ...]:
        return () if self.method == "score" else self.kept.outcomes

    def as_number(self) -> Self:
        return replace(self, method="score", is_number=True, wanted=self.wanted | {self.target: Type.NUMBER})

    def classes_in(self, table: Table) -> Coded:
        """The target; a number, in ranges of about as many rows each."""
        if isinstance(target := table.columns[self.target], Coded):
            return target
        cuts = np.unique(np.quantile(target.values, np.arange(1, _RANGES) / _RANGES, method="lower"))
        cuts = cuts[cuts < target.values.max()]
        levels = (*(f"up to {spell(cut)}" for cut in cuts.tolist()), "highest")
        return Coded(target.name, Type.TEXT, (np.searchsorted(cuts, target.values) + 1).astype(np.uint8), levels)

    def targets_in(self, table: Table) -> Array:
        """What a score is fitted to: the number, or 1 for an event and 0 for the rest."""
        if isinstance(target := table.columns[self.target], Coded):
            return np.array([level in self.events for level in (None, *target.levels)], float)[target.values]
        return target.values

    def having_seen(self, table: Table, all_rows: float) -> Self:
        """With what these rows show, of `all_rows`. It is judged once, since a fold has too many gaps to show it."""
        if self.method != "score":
            self._require_shared_classes(table)
            refuse_for_list(self.options)
        orders = {name: order_of(table.columns[name], order) for name, order in self.orders.items()}
        orders |= {name: column.order for name, column in self.kept.columns.items() if _lists_all(column, table)}
        for name in (name for name in self.directions if table.columns[name].type is Type.TEXT and name not in orders):
            raise TreecError(f"--monotone names `{name}`, which is text", hint=f"give its order with --order {name}=…")
        task = replace(self, orders=orders, lets=typed(self.lets, table, self.kept))
        return task._with_named_classes(table)._with_roles(table, all_rows)

    def _require_shared_classes(self, table: Table) -> None:
        target, outcomes = self.classes_in(table), self.kept_classes
        classes = [level for level, rows in zip(target.levels, target.counts[1:], strict=True) if rows]
        if outcomes and set(classes).isdisjoint(outcomes):
            message = f"the kept rules give {some_of(outcomes)}, and `{self.target}` has none of those"
            message += f": it has {some_of(classes)}"
            to_score = "to add rules to the kept score, give --event CLASS, or --method score for a number"
            raise TreecError(
                message, hint=to_score if kept_score(self.kept) else "see --target, and the outcomes' spelling"
            )

    def _with_named_classes(self, table: Table) -> Self:
        if self.options.otherwise is not None:
            classes = self.classes_in(table).levels
            otherwise = classes[class_indices("--otherwise", [self.options.otherwise], classes)[0]]
            if otherwise in self.kept_classes:
                raise TreecError(f"--otherwise names {spell(otherwise)}, which a kept rule gives")
            return replace(self, otherwise=otherwise)
        if not self.options.event:
            return self
        classes = self.classes_in(table).levels
        events = sorted(set(class_indices("--event", self.options.event, classes)))
        task = replace(self, events=tuple(classes[at] for at in events))
        counted = task.targets_in(table)[weights_in(table, self.weight) > 0 if self.weight else slice(None)]
        if len(counted) and counted.min() == counted.max():
            rows = f"{'every' if counted[0] else 'no'} row{' with a weight' * bool(self.weight)}"
            raise TreecError(f"{rows} is an event, so there is nothing to rank", hint="see what --event names")
        return task

    def _with_roles(self, table: Table, all_rows: float) -> Self:
        """With the inputs that may be identifiers, and with what the weight means."""
        named = (*self.chosen, *self.orders, *self.directions)
        kinds = suspects(table, [name for name in self.inputs if name not in named], all_rows)
        if not self.weight:
            return replace(self, suspects=kinds)
        inputs = Table({name: table.columns[name] for name in self.inputs if name not in kinds}, table.lines)
        examples, weights = examples_of(inputs, self.classes_in(table), {}), weights_in(table, self.weight)
        if len(table) == all_rows and not self.options.exact and are_frequencies(examples, weights):
            keys = dict.fromkeys(kinds, Identifier.KEY)  # they number the cases, and not the rows that those stand for
            return replace(self, suspects=keys, is_frequency_table=True, counted_by=self.weight)
        is_preference = self.method != "score" and are_class_weights(examples, weights)
        return replace(self, suspects=kinds, counted_by=None if is_preference else self.weight)


def _lists_all(kept: Input, table: Table) -> bool:
    """Whether a kept input has an order in which every text of its column has a place."""
    column = table.columns.get(kept.name)
    return bool(kept.order) and isinstance(column, Coded) and set(column.levels) <= set(kept.order)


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
    defined = {definition.name for definition in kept.definitions}
    method, lets = choose_method(options, kept), read_lets(options.let, sheet, kept)

    output = kept.output.name if kept.output and kept.output.name in names and method != "score" else None
    named = (
        sheet.own_name(options.target)
        if options.target
        else output or (sheet.target if sheet.target not in taken else None)
    )
    unusable = {**sheet.ignored, **{name: f"it holds {what}" for name, what in sheet.opaque.items()}}
    target = named or next((name for name in reversed(names) if name not in taken | unusable), names[-1])
    operands = [name for let in lets for name in let.uses if name not in (*defined, *(let.name for let in lets))]
    if target in (*taken, *operands) or (target in kept.columns and target not in defined):
        raise TreecError(f"`{target}` is the target, so it can have no other use", hint="choose another --target")

    left_out = {name: "--only does not name it" for name in names if only and name not in (*only, target)}
    left_out |= {name: why for name, why in unusable.items() if name not in (*only, target)} | taken
    left_out |= {name: "the kept rules define its name" for name in names if name in defined and name != target}
    # Kept rules must mean what they did, so their spelling of a name prevails, and so do their declarations.
    spelling = {sheet.own_name(name): name for name in kept.used_columns}
    inputs = [spelling.get(name, name) for name in names if name != target and name not in left_out]
    wanted: dict[str, Input | Type | None] = {name: types.get(name) for name in (*inputs, target)}
    wanted |= {name: types.get(name) for name in operands}
    declared = {name: column for name, column in kept.columns.items() if name not in defined}
    wanted |= {name: column for name, column in declared.items() if name in wanted or name in kept.used_columns}
    if kept.outcomes and method != "score":
        wanted[target] = Input(target, kept.outcome_type, values=kept.outcomes)
    wanted |= {weight: Type.NUMBER} if weight and weight not in kept.used_columns else {}

    def input_named(option: str, name: str) -> str:
        if name in (*defined, *(let.name for let in lets)):
            raise TreecError(f"{option} takes an input, and `{name}` is computed")
        if (name := spelling.get(own := sheet.own_name(name), own)) not in inputs:
            raise TreecError(f"{option} names `{name}`, which is no input: {left_out.get(own, 'it is the target')}")
        return name

    orders = {input_named("--order", name): order for name, order in options.order.items()}
    for name in (name for name in orders if name in declared and declared[name].order):
        raise TreecError(f"--order names `{name}`, which has its order in the kept rules")
    directions = {input_named("--monotone", name): 1 if way == "up" else -1 for name, way in options.monotone.items()}
    return Task(
        options,
        method,
        target,
        bool(named),
        inputs,
        weight,
        wanted,
        left_out,
        kept,
        only,
        is_target_typed=target in types,
        lets=lets,
        orders={**orders},
        directions=_with_kept_directions(directions, kept, lets, inputs) if method == "score" or directions else {},
    )


def _with_kept_directions(
    directions: dict[str, int], kept: RuleSet, lets: tuple[Definition, ...], inputs: list[str]
) -> dict[str, int]:
    """With the claims about a kept score, which the new rules must keep too."""
    score = kept_score(kept)
    claims = (claim for claim in kept.monotone if score and claim.target == score.name and claim.column in inputs)
    directions = {claim.column: 1 if claim.is_rising else -1 for claim in claims} | directions
    with_lets = replace(kept, definitions=(*kept.definitions, *lets))
    for let in lets:
        for name in sorted(needs(with_lets, [let.name]) & directions.keys()):
            message = f"the score is to be monotone in `{name}`, which rules on `{let.name}` could undo"
            raise TreecError(message, hint="leave out the --let or the --monotone")
    return directions


def _listed(given: tuple[str, ...], sheet: Sheet) -> list[str]:
    """The columns that an option names. `a,b` is two, unless there is one called `a,b`."""
    return [sheet.own_name(part) for name in given for part in ([name] if name in sheet.names else name.split(","))]
