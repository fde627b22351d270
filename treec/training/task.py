"""What is to be learned, from what, and after which kept rules; and what the rows show about that."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from treec.errors import TreecError
from treec.evaluate.local import weights_in
from treec.evaluate.score_fit import has_learned_scale
from treec.notices import Notice
from treec.options import LearningOptions
from treec.rules.ast import RuleSet
from treec.rules.spelling import some_of, spell
from treec.rules.statements import Definition, Input
from treec.rules.types import Type, Value
from treec.table.columns import Array, Coded, Table
from treec.training.derived import order_of, typed
from treec.training.identifiers import Identifier, suspects
from treec.training.methods import kept_score, refuse_for_list
from treec.training.preparing import are_class_weights, are_frequencies, class_indices, examples_of

# Stages that need classes see a number as so many ranges: enough to show a trend, and each with many rows.
_RANGES = 4


@dataclass(frozen=True)
class Task:
    """What the options ask for, in terms of the table's columns."""

    options: LearningOptions
    method: str
    target: str
    is_target_named: bool
    inputs: list[str]
    weight: str | None
    # Every column to read: as it is declared, or as a type, or None to infer all.
    wanted: dict[str, Input | Type | None]
    left_out: dict[str, str]
    # Rules that come first, without their `otherwise`; there may be none. For a refit, the old rules, whole.
    kept: RuleSet
    # Inputs that the user asked for, which are never left out.
    chosen: list[str]
    # Those that the user asked to do without.
    passed_over: list[str]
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
    def is_refit(self) -> bool:
        return self.options.refit is not None

    @property
    def has_own_scale(self) -> bool:
        """Whether a score is refitted to an event, and nothing says that 20 of its points double the odds."""
        score = kept_score(self.kept)
        if not (score and self.is_refit and self.options.event):
            return False
        return not has_learned_scale(score, self.target)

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

    def weights_in(self, table: Table) -> Array:
        return weights_in(table, self.weight) if self.weight else np.ones(len(table))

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
            message = f"the {'old' if self.is_refit else 'kept'} rules give {some_of(outcomes)}"
            message += f", and `{self.target}` has none of those: it has {some_of(classes)}"
            to_score = "to refit their score" if self.is_refit else "to add rules to the kept score"
            to_score += ", give --event CLASS, or --method score for a number"
            raise TreecError(
                message, hint=to_score if kept_score(self.kept) else "see --target, and the outcomes' spelling"
            )

    def _with_named_classes(self, table: Table) -> Self:
        if self.options.otherwise is not None:
            classes = self.classes_in(table).levels
            otherwise = classes[class_indices("--otherwise", [self.options.otherwise], classes)[0]]
            if any(rule.test and rule.result == otherwise for rule in self.kept.rules):
                raise TreecError(f"--otherwise names {spell(otherwise)}, which a kept rule gives")
            if any(not rule.test and rule.result != otherwise for rule in self.kept.rules):
                raise TreecError(f"--otherwise names {spell(otherwise)}, and the old `otherwise` gives another class")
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
