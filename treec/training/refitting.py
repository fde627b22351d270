"""Refit a file's list, or its last score, to rows in memory, within what its assertions and the options allow."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from treec.checker.findings import Checker, Finding
from treec.checker.solver import Budget
from treec.errors import TreecError
from treec.evaluate.evaluator import with_definitions
from treec.evaluate.score_fit import POINTS_PER_LOG_ODDS, POINTS_TO_DOUBLE
from treec.learner.examples import Examples
from treec.learner.refit.constants import MOST_ROWS
from treec.learner.refit.draft import Draft, Edit, Rows, edited
from treec.learner.refit.lists import ListObjective, exceptions
from treec.learner.refit.objective import Objective
from treec.learner.refit.scores import ScoreObjective, additions
from treec.learner.refit.search import RefitSearch
from treec.learner.sampling import draw, shuffled
from treec.learner.score.learn import Goal
from treec.learner.score.losses import Logistic, Squared
from treec.notices import Notice
from treec.progress import Progress
from treec.rules.ast import RuleSet
from treec.rules.conditions import conditions_of
from treec.rules.definitions import with_answer
from treec.rules.expressions import Expression
from treec.rules.phrase import phrase
from treec.rules.source import located
from treec.rules.spelling import spell
from treec.rules.statements import Definition, Monotone, Rule
from treec.rules.statistics import amount
from treec.table.columns import Array, Table
from treec.training.annotating import with_declarations, with_distinct_labels
from treec.training.derived import with_lets, with_ranks
from treec.training.fitting import Drafts, Fitted, open_rows, prepared, written
from treec.training.methods import kept_score
from treec.training.preparing import weighted
from treec.training.revisions import draft_of, with_draft
from treec.training.task import Task

_Objective = TypeVar("_Objective", bound=Objective)
# A score of its own scale must move the log odds by this for a standard deviation, or that scale is mostly chance.
_LEAST_SLOPE = 0.1


class _Refitting:
    """One refit: its rows, and the judge of its edits."""

    def __init__(self, table: Table, task: Task, stands_for: Array | None, score: Definition | None) -> None:
        old, self._table, self._task, self._name = task.kept, table, task, score.name if score else None
        at = old.definitions.index(score) if score else len(old.definitions)
        claims = [Monotone(name, way > 0, score.name) for name, way in task.directions.items()] if score else []
        stated = {(claim.column, claim.is_rising, claim.target) for claim in old.monotone}
        self._file = replace(
            old,
            definitions=(*old.definitions[:at], *task.lets, *old.definitions[at:]),
            monotone=(*old.monotone, *(c for c in claims if (c.column, c.is_rising, c.target) not in stated)),
        )
        self.old, self.notices = draft_of(old, self._name), list[Notice]()
        if len(self.old) - 1 > (task.options.max_rules or math.inf):
            raise TreecError(f"there are {len(self.old) - 1} old rules, and --max-rules allows fewer")

        # New rules may test the old file's lets, too.
        lets = [d for d in old.definitions[:at] if isinstance(d.expression, Expression)]
        offered = replace(task, lets=(*(d for d in lets if set(d.uses) <= old.used_columns.keys()), *task.lets))
        numbered = replace(table, lines=np.arange(len(table)))
        self.screened, weights = prepared(numbered, offered, open_rows(table, task), stands_for)
        examples = weighted(self.screened.examples, weights, task.options.balance)
        self.examples: Examples = draw(examples, shuffled(examples), examples.labels, MOST_ROWS)
        for name in (name for name in old.used_columns if table.columns[name].missing.all()):
            self.notices.append(Notice("empty-input", f"`{name}`, which the old rules test, is empty", name))
        self.written = partial(written, screened=self.screened, task=task)

        rows = with_lets(with_definitions(old, table.take(self.examples.inputs.lines)), task.lets, old)
        columns = {name: column.declaration for name, column in table.columns.items()} | self._file.columns
        columns |= {name: replace(columns[name], order=order) for name, order in task.orders.items()}
        orders = {name: column.order for name, column in columns.items() if column.order}
        self.rows = Rows(rows, with_ranks(rows, orders), columns)

        # An edit may bring no kind of fault that the old rules are free of.
        self._codes = ["failed-assertion"] * bool(old.all_assertions or self._file.monotone)
        self._codes += [] if score else ["conflict"] * bool(old.match_any) + ["gap"] * all(r.test for r in old.rules)
        for fault in self._faults(self.old):
            if fault.code == "failed-assertion":
                hint = "a refit starts from rules whose assertions hold; `treec check` shows a row that breaks this one"
                raise located(fault.message, old.source, fault.place, hint)
            self._codes = [code for code in self._codes if code != fault.code]

    def file(self, draft: Draft) -> RuleSet:
        return with_declarations(with_draft(self._file, self._name, draft), self._table, self._task)

    def fitted(self, rules: RuleSet, draft: Draft) -> Fitted:
        screened = self.screened._replace(notices=[*self.screened.notices, *self.notices])
        return Fitted(rules, screened, None, Drafts(self._name, self.old, draft))

    def search(self, propose: Callable[[_Objective], Iterable[Rule]]) -> RefitSearch[_Objective]:
        claimed = [each for claim in self._file.all_assertions for each in conditions_of(claim.test)]
        return RefitSearch(self.old, propose if self.examples.inputs.columns else lambda _: (), self._allows, claimed)

    def _faults(self, draft: Draft) -> list[Finding]:
        return Checker(self.file(draft), Budget()).findings(self._codes) if self._codes else []

    def _allows(self, after: Objective, edit: Edit) -> bool:
        options, last, stands_for = self._task.options, self._task.otherwise, self.examples.stands_for
        if len(after.draft) - 1 > (options.max_rules or math.inf):
            return False
        for at, rule in edit.items():
            if rule is None or rule == self.old.get(at):
                continue
            if last is not None and (rule.result == last) != (rule.test is None):
                return False
            rows = after.rows_of(at)
            if rule.test and (rows if stands_for is None else stands_for[rows]).sum() < (options.min_rows or 0):
                return False
        faults = self._faults(after.draft)
        self.notices += (_held_back(fault, self._file) for fault in faults[:1])
        return not faults


def _held_back(fault: Finding, rules: RuleSet) -> Notice:
    claim, written_as = fault.about.claim if fault.about else None, ""
    if isinstance(claim, Monotone):
        way = "lowers" if claim.is_rising else "raises"
        written_as = f"more {spell(claim.column)} never {way} {spell(claim.target)}"
    elif claim:
        written_as = f"if {phrase(claim.test, rules)} then {'not ' * claim.negated}{spell(claim.outcome)}"
    why = {
        "failed-assertion": f"break the assertion `{written_as}`" if fault.line else "break --monotone",
        "conflict": "make rules conflict, under `match any`",
        "gap": "leave some rows with no answer",
    }
    return Notice("held-back", f"the rows call for a change that would {why[fault.code]}, so it was not made")


def refit_list(table: Table, task: Task, progress: Progress, stands_for: Array | None) -> Fitted:
    job = _Refitting(table, task, stands_for, None)
    start = ListObjective(job.rows, job.old, job.examples)
    draft = job.search(partial(exceptions, written=job.written, known={})).run([start], progress=progress).draft
    if draft != job.old:  # an edit may have left a later rule no possible row
        was_dead, positions = Checker(job.file(job.old), Budget()).dead, list(draft)
        dead = (positions[index] for index in Checker(job.file(draft), Budget()).dead)
        draft = edited(draft, {at: None for at in dead if at not in was_dead and draft[at].test})
    changed = (rule.outcome for at, rule in job.old.items() if draft.get(at) != rule and rule.outcome is not None)
    for outcome in (outcome for outcome in changed if outcome not in job.examples.classes):
        message = f"no row's `{task.target}` is {spell(outcome)}, so the rules that gave it counted as wrong"
        job.notices.append(Notice("absent-outcome", f"{message}; an `assert` keeps such a rule"))
    return job.fitted(with_distinct_labels(job.file(draft)), draft)


def refit_score(table: Table, task: Task, progress: Progress, stands_for: Array | None) -> Fitted:
    """The file up to its last score, which becomes the answer."""
    score = kept_score(task.kept)
    assert score
    job = _Refitting(table, task, stands_for, score)
    examples, is_event, options = job.examples, bool(task.events), task.options
    targets = task.targets_in(table)[examples.inputs.lines]
    if is_event:
        examples = replace(examples, classes=(False, True), labels=targets.astype(np.intp), costs=1 - np.eye(2))
    loss = (Logistic if is_event else Squared)(targets, examples.weights, np.zeros(len(targets)))
    goal = Goal(targets, is_event, np.zeros(0), (), task.directions, options.min_rows or 0)
    search = job.search(partial(additions, examples=examples, goal=goal, written=job.written))
    if not task.has_own_scale:
        fixed = ScoreObjective(job.rows, job.old, loss, 0, POINTS_PER_LOG_ODDS if is_event else 1)
        # Unless the level is free at first, a shift of all rows may be put down to whichever rule has most of them.
        found = search.run([fixed], [replace(fixed, center=None), fixed], progress=progress)
    else:
        _require_own_scale(free := ScoreObjective(job.rows, job.old, loss, None, None), score, task)
        found = search.run([free], progress=progress)
        points = found.scale.unit * POINTS_TO_DOUBLE / POINTS_PER_LOG_ODDS
        message = f"`{score.name}` keeps a scale of its own: on these rows, {amount(found.scale.center)} is even odds"
        message += f", and {amount(abs(points))} points {'more' if points > 0 else 'fewer'} double them"
        job.notices.append(Notice("own-scale", message))

    file = job.file(found.draft)
    definitions = file.definitions[: [each.name for each in file.definitions].index(score.name) + 1]
    claims = tuple(claim for claim in file.monotone if claim.target in (each.name for each in definitions))
    return job.fitted(replace(with_answer(file, definitions), monotone=claims), found.draft)


def _require_own_scale(start: ScoreObjective, score: Definition, task: Task) -> None:
    hint = f"if {POINTS_TO_DOUBLE} of its points are to double the odds, name it {spell(f'{task.target}_score')}"
    if start.points.std() <= _LEAST_SLOPE * abs(start.scale.unit):
        raise TreecError(f"`{score.name}` does not rank this event, so its points have no scale to keep", hint=hint)
    if task.options.bands or task.options.flag:
        raise TreecError(f"`{score.name}` has a scale of its own, so --bands and --flag cannot cut it", hint=hint)
