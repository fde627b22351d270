"""Make the edits that pay, best first, and undo those that have ceased to."""

from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import replace
from typing import Generic, TypeAlias, TypeVar

from treec.learner.refit import constants
from treec.learner.refit.draft import Draft, Edit
from treec.learner.refit.edits import Candidate, Editor, Source
from treec.learner.refit.objective import Objective
from treec.progress import Progress
from treec.rules.conditions import Condition
from treec.rules.statements import Rule

_Objective = TypeVar("_Objective", bound=Objective)
# Edits, each with the evidence that it has to spare.
_Judged: TypeAlias = list[tuple[float, Candidate]]


class RefitSearch(Generic[_Objective]):
    _objective: _Objective

    def __init__(
        self,
        old: Draft,
        propose: Callable[[_Objective], Iterable[Rule]],
        allows: Callable[[_Objective, Edit], bool],
        claimed: Sequence[Condition],
    ) -> None:
        """`allows` is asked about the state after each edit that pays. `claimed` are the conditions of assertions."""
        self._old, self._propose, self._allows, self._claimed = old, propose, allows, claimed
        # What it cost to change the rules at some positions.
        self._paid: dict[tuple[float, ...], float] = {}
        # The proposals, and the positions where some edit has paid.
        self._active: set[Source] = set()
        self._proposals: dict[tuple[Rule, ...], list[Rule]] = {}

    def run(self, *routes: Sequence[_Objective], progress: Progress) -> _Objective:
        """Search under each objective of a route in turn, and return the best end. All end in the same objective."""
        ends = []
        for route in routes:
            draft, self._paid, self._active = self._old, {}, set()
            for objective in route:
                self._objective = replace(objective, draft=draft)
                self._climb(progress)
                draft = self._objective.draft
            evidence = route[-1].evidence({at: draft.get(at) for at in (*self._old, *draft)})
            ends.append((evidence - sum(self._paid.values()), self._objective))
        return max(ends, key=lambda end: end[0])[1]

    def _climb(self, progress: Progress) -> None:
        for pass_ in range(constants.MOST_PASSES):
            progress("refitting", pass_ / constants.MOST_PASSES)
            if (before := tuple(self._objective.draft.values())) not in self._proposals:
                self._proposals[before] = list(self._propose(self._objective))
            self._pass(self._proposals[before])
            if tuple(self._objective.draft.values()) == before:
                break

    def _pass(self, proposals: list[Rule]) -> None:
        """Judge all edits once. After that, look only where one has just paid, or failing that, where one ever has."""
        self._active.update(proposals)
        sources: set[Source] = {*self._objective.draft, *proposals}
        is_narrow, after_undoing = False, list[Draft]()
        for _ in range(constants.MOST_ROUNDS):
            paying = self._paying(proposals, sources)
            sources = {source for _, candidate in paying for source in candidate.sources}
            self._active |= sources
            if self._improve(paying):
                is_narrow = True
                continue
            if not is_narrow:
                # Edits that are made and undone in a circle stay undone.
                if not self._undo() or self._objective.draft in after_undoing:
                    break
                after_undoing.append(self._objective.draft)
            sources, is_narrow = self._active, False

    def _surplus(self, candidate: Candidate) -> float:
        """Positive for an edit that pays. One that was made round must have half of the evidence itself."""
        edit, cost, exact, _ = candidate
        if (evidence := self._objective.evidence(exact or edit, cost)) <= cost:
            return 0
        if exact and exact != edit and self._objective.evidence(edit, cost / 2) < cost / 2:
            return 0
        return evidence - self._cost(candidate)

    def _cost(self, candidate: Candidate) -> float:
        """Up to twice as much for an edit that moves many rows, since a false alarm then does more harm."""
        share = self._objective.count_moved(candidate.edit) / len(self._objective.rows.table)
        return candidate.cost + max(candidate.cost, 0) * min(share / constants.MANY_ROWS, 1) ** 2

    def _paying(self, proposals: list[Rule], sources: Set[Source]) -> _Judged:
        """The edits whose evidence exceeds their cost, best first."""
        draft = self._objective.draft
        candidates = Editor(self._objective, self._old, proposals, self._claimed).candidates(sources)
        judged = ((self._surplus(c), c) for c in candidates if any(draft.get(at) != new for at, new in c.edit.items()))
        return sorted((each for each in judged if each[0] > 0), key=lambda each: -each[0])

    def _improve(self, paying: _Judged) -> bool:
        """Make the best edit, and those that it leaves as good as they were. Returns whether there was any."""
        touched = set[float]()
        for surplus, candidate in paying:
            if not (touched.isdisjoint(candidate.edit) and self._surplus(candidate) >= constants.STILL_GOOD * surplus):
                continue
            paid = min(self._cost(candidate), constants.STILL_GOOD * self._objective.evidence(candidate.edit))
            if self._make(candidate.edit):
                touched.update(positions := tuple(candidate.edit))
                self._paid[positions] = max(self._paid.get(positions, 0), paid)
        return bool(touched)

    def _undo(self) -> bool:
        """Put back the old rules at each place where the new no longer pay. Returns whether there was one."""
        places = len(self._paid)
        for positions, cost in list(self._paid.items()):
            edit = {at: self._old.get(at) for at in positions}
            if -self._objective.evidence(edit) < cost and self._make(edit):
                del self._paid[positions]
        return len(self._paid) < places

    def _make(self, edit: Edit) -> bool:
        after = self._objective.after(edit)
        if is_allowed := self._allows(after, edit):
            self._objective = after
        return is_allowed
