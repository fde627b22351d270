"""From options and a sheet to what is learned from, and from what was learned to `Rules`."""

from __future__ import annotations

from dataclasses import replace

from treec.api.data import Data
from treec.api.load import load
from treec.api.options import Options
from treec.api.rules import Rules
from treec.emit.render import Origin
from treec.errors import TreecError, counted
from treec.evaluate.fit import Fit
from treec.io.sheet import Sheet
from treec.progress import Progress
from treec.rules.ast import RuleSet, Type
from treec.rules.spelling import spell
from treec.syntax.decision_table import looks_like_tests
from treec.table.columns import Coded, Table
from treec.table.reading import read_table
from treec.training.lesson import Aims, require_classes
from treec.training.teacher import ColumnNote, Learned, Teacher, Training
from treec.training.variants import merge_classes

_TABLE_OF_TESTS = "cells such as `<18` and `18..65` were read as text; if each row is a rule, give --decision-table"


class Course:
    """What the options make of a sheet's columns."""

    def __init__(self, data: Data, options: Options, progress: Progress) -> None:
        self.data, self.options = data, options
        self.notices: list[str] = []
        names = [name for name in data.sheet.names if name]
        if not names:
            raise data.sheet.error("there are no columns here")
        self._kept = kept = self._load_kept(options)
        self._typed_by_hand = {self.data.sheet.own_name(name): kind for name, kind in options.type.items()}
        weight = self.data.sheet.own_name(options.weight) if options.weight else None
        ignored, only = (
            {self.data.sheet.own_name(name) for name in self._listed(given)} for given in (options.ignore, options.only)
        )

        target = self._choose_target(names, {*ignored, weight})
        self._left_out = {name: "--only does not name it" for name in names if only and name not in (*only, target)}
        self._left_out |= dict.fromkeys(ignored, "--ignore names it") | ({weight: "it is the weight"} if weight else {})
        # A kept rule's spelling of a name is the one that the rules will use.
        spelling = {self.data.sheet.own_name(name): name for name in kept.used_columns} if kept else {}
        inputs = [spelling.get(name, name) for name in names if name != target and name not in self._left_out]
        self.types = self._types_to_read(inputs, target) | ({weight: Type.NUMBER} if weight else {})
        self.teacher = Teacher(target, inputs, _aims(options, only), weight, kept, progress)

    def _choose_target(self, names: list[str], taken: set[str | None]) -> str:
        """The one that is named; or else the kept rules' output; or else the last that is free."""
        kept = self._kept
        output = kept.output.name if kept and kept.output and kept.output.name in names else None
        named = self.data.sheet.own_name(self.options.target) if self.options.target else output
        self._is_target_named = named is not None
        target = named or next((name for name in reversed(names) if name not in taken), names[-1])
        if target in taken or (kept and target in kept.columns):
            raise TreecError(f"`{target}` is the target, so it can have no other use", hint="choose another --target")
        return target

    def _types_to_read(self, inputs: list[str], target: str) -> dict[str, Type | None]:
        """None is inferred. Kept rules must mean what they did, so their types prevail."""
        types = {name: self._typed_by_hand.get(name) for name in (*inputs, target)}
        if kept := self._kept:
            types |= {name: c.type for name, c in kept.columns.items() if name in types or name in kept.used_columns}
            types[target] = kept.outcome_type if kept.outcomes else types[target]
        return types

    def _listed(self, given: tuple[str, ...]) -> list[str]:
        """`--ignore a,b` names two columns, unless there is one called `a,b`."""
        return [part for name in given for part in ([name] if name in self.data.sheet.names else name.split(","))]

    def _load_kept(self, options: Options) -> RuleSet | None:
        if options.keep is None:
            return None
        loaded = load(options.keep)
        loaded.require_exact("keep")
        kept = loaded.ast
        dropped = [*([kept.match_any] if kept.match_any else []), *(rule for rule in kept.rules if rule.test is None)]
        if kept.match_any:
            self.notices.append("the kept `match any` was dropped, since learned rules depend on their order")
        if kept.rules[-1].test is None:
            self.notices.append(
                "the kept `otherwise` was dropped, since the rows that reach it are those to learn from"
            )
        comments = (*kept.closing_comments, *(c for statement in dropped for c in statement.above))
        rules = tuple(rule for rule in kept.rules if rule.test is not None)
        return replace(kept, rules=rules, match_any=None, closing_comments=comments)

    def read(self, sheet: Sheet) -> Table:
        """The rows that have a target."""
        try:
            table = read_table(sheet, self.types, self.data.style, self.teacher.target)
        except TreecError as error:
            if any(map(looks_like_tests, zip(*sheet.text_rows(200)[0], strict=True))):
                error.hint = f"{error.hint}; if each row is a rule, give --decision-table"
            raise
        columns = {
            name: self._tidied(column) if isinstance(column, Coded) else column
            for name, column in table.columns.items()
        }
        table = replace(table, columns=columns)
        texts = (
            c.levels for c in columns.values() if isinstance(c, Coded) and c.type is Type.TEXT and len(c.levels) < 1000
        )
        if any(looks_like_tests(map(str, levels)) for levels in texts):
            self.notices.append(_TABLE_OF_TESTS)
        return self._labelled(table, sheet)

    def _tidied(self, column: Coded) -> Coded:
        declared = self._kept.columns.get(column.name) if self._kept else None
        is_padded = column.type is Type.TEXT and any(str(level).strip(" ") != level for level in column.levels)
        if column.name == self.teacher.target and column.name in self._typed_by_hand:
            return column
        if declared.trimmed if declared else is_padded:
            column = column.trim()
        if column.name != self.teacher.target:
            return column
        if self._kept and column.type is Type.TEXT:
            column = column.spelled_as(self._kept.outcomes)
        column, groups = merge_classes(column)
        self.notices += [
            f"the classes {', '.join(map(spell, group))} were taken as one; a --type for the target keeps them apart"
            for group in groups[:5]
        ]
        return column

    def _labelled(self, table: Table, sheet: Sheet) -> Table:
        target = self.teacher.classes_in(table)
        unlabelled = int(target.missing.sum())
        if unlabelled == len(table):
            hint = "choose another --target" if len(table) else None
            raise sheet.error(
                f"`{target.name}` is empty" if len(table) else "there are no rows to learn from", None, hint
            )
        if unlabelled:
            first = table.lines[target.missing.argmax()]
            self.notices.append(f"{counted(unlabelled, 'row')} without a target left out (the first is line {first})")
            table = table.take(~target.missing)
        require_classes(self.teacher.classes_in(table), is_declared=target.name in self._typed_by_hand)
        return table

    def conclude(self, learned: Learned, table: Table, fit: Fit, unseen: Fit | None = None) -> Rules:
        teacher, remote = self.teacher, self.data.remote
        left_out = self._left_out | learned.lesson.left_out
        notes = [
            ColumnNote(name, left_out=why) for name, why in left_out.items() if name not in learned.rules.used_columns
        ]
        for name, column in table.columns.items():
            if name != teacher.target and (name not in left_out or name in learned.rules.used_columns):
                kind = f"{column.type}, trimmed" if column.declaration.trimmed else column.type
                missing = None if remote else int(column.missing.sum())
                notes.append(ColumnNote(name, kind, missing, getattr(column, "converted", None)))
        training = Training(
            source=self.data.sheet.source,
            target=teacher.target,
            is_target_named=self._is_target_named,
            method=teacher.aims.method,
            columns=notes,
            fit=fit,
            exact_because=learned.lesson.exact_because,
            tree=learned.tree,
            classes=learned.lesson.examples.classes,
            folds=self.options.cv,
            unseen=unseen,
            scans=remote.scans if remote else None,
            is_reweighted=bool(teacher.aims.balance or teacher.aims.costs),
        )
        method = f"learned by {training.method} from {counted(fit.labelled, 'row')}"
        origin = Origin(method, tuple((note.name, note.converted) for note in notes if note.converted))
        notices = (*self.data.sheet.notices, *self.notices, *learned.lesson.notices)
        rules = Rules(teacher.annotated(learned.rules, fit), origin, training)
        return replace(rules, notices=tuple(dict.fromkeys((*notices, *_failed_assertions(rules)))))


def _aims(options: Options, only: set[str]) -> Aims:
    wants_tree = options.tree or options.trace
    method = options.method or ("id3" if wants_tree else "compact")
    if wants_tree and method != "id3":
        raise TreecError("--tree and --trace show the ID3 tree, so they cannot go with --method compact")
    if options.max_rules is not None and (method == "id3" or options.exact):
        raise TreecError(f"--max-rules cannot go with {'--exact' if options.exact else 'id3'}, which fits every row")
    return Aims(method, options.exact, options.max_rules, options.balance, options.cost, only)


def _failed_assertions(rules: Rules) -> list[str]:
    if not rules.ast.assertions:
        return []
    from treec.api.check import check

    return [f"kept line {finding.line}: {finding.message}" for finding in check(rules, select=["failed-assertion"])]
