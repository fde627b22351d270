"""Put refitted rules back in their file, and tell what changed, and for how many rows."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from treec.evaluate.dataset import Dataset
from treec.evaluate.evaluator import Evaluator, with_definitions
from treec.evaluate.measure import moves, prepared
from treec.learner.refit.draft import Draft, edited
from treec.learner.refit.holders import Holders
from treec.notices import Notice
from treec.rules.ast import RuleSet
from treec.rules.definitions import answer_name, answering
from treec.rules.expressions import Points
from treec.rules.fingerprint import fingerprint
from treec.rules.lower import lower_rules
from treec.rules.statements import Definition, Rule, Scorecard, labels_of
from treec.rules.types import Outcome
from treec.table.columns import Array
from treec.training.fitting import Drafts
from treec.training.methods import with_card
from treec.training.result import Refit, Revision

# It stands for the rows that no rule decides, in a list that has no `otherwise`.
_GAP = Rule(None, None)


def draft_of(rules: RuleSet, score: str | None) -> Draft:
    """The rules of that score, and its base; or else those of the answer."""
    listed = rules.rules if rules.rules[-1].test is None else (*rules.rules, _GAP)
    if isinstance(definition := rules.columns.get(score or ""), Definition):
        assert isinstance(definition.expression, Scorecard)
        listed = (*definition.rules, Rule(None, Points(definition.expression.base)))
    return dict(enumerate(listed))


def with_draft(rules: RuleSet, score: str | None, draft: Draft) -> RuleSet:
    *tested, last = draft.values()
    if score:
        card = Scorecard(last.points, tuple(tested))
        return replace(
            rules, definitions=tuple(with_card(d, card) if d.name == score else d for d in rules.definitions)
        )
    rules = replace(rules, rules=(*tested, *[last] * (last is not _GAP)))
    if rules.output and rules.output.outcomes:
        outcomes = tuple(dict.fromkeys((*rules.output.outcomes, *rules.outcomes)))
        return replace(rules, output=replace(rules.output, outcomes=outcomes))
    return rules


def _with_orphaned_comments(rules: RuleSet, drafts: Drafts) -> RuleSet:
    """The comments of dropped rules go to the end, where they cannot be taken for another rule's."""
    comments = [
        f" from {label}, which a refit dropped:{comment}"
        for label, (at, rule) in zip(labels_of(drafts.old.values()), drafts.old.items(), strict=True)
        for comment in (*rule.above, rule.beside)
        if comment and at not in drafts.new
    ]
    return replace(rules, closing_comments=(*rules.closing_comments, *comments))


def revised(old: RuleSet, new: RuleSet, drafts: Drafts, dataset: Dataset) -> tuple[RuleSet, Refit, list[Notice]]:
    """The new rules with all of the old comments, and their changes, which are counted on all the dataset's rows."""

    @cache
    def counts(before: RuleSet, name: str | None) -> Counter[tuple[Outcome, Outcome]]:
        return moves(answering(before, name), answering(new, name), dataset)

    def moved(before: RuleSet, name: str | None) -> int:
        return sum(rows for (was, now), rows in counts(before, name).items() if was != now)

    name, changes = drafts.score or answer_name(old) or "prediction", list(_changes(drafts, new))
    if dataset.is_local:
        each_moves = _moved_in_memory(new, drafts, dataset, [at for at, *_ in changes])
    else:
        undoings = (edited(drafts.new, {at: drafts.old.get(at)}) for at, *_ in changes)
        each_moves = (moved(with_draft(new, drafts.score, draft), drafts.score) for draft in undoings)
    revisions = [Revision(name, *change[1:], rows) for change, rows in zip(changes, each_moves, strict=True)]
    by_name = {name: moved(old, drafts.score)}
    for output in _outputs_after(drafts.score, old):
        by_name[output] = moved(old, output)
        was, now = (answering(rules, output) for rules in (old, new))
        for at, (before, after) in enumerate(zip(was.rules, now.rules, strict=False)):
            if len(was.rules) == len(now.rules) and before.test != after.test:
                undone = replace(now, rules=(*now.rules[:at], before, *now.rules[at + 1 :]))
                revisions.append(Revision(output, was.labels[at], before, after, moved(undone, output)))
    source = old.source.name if old.source else "the old rules"
    rows = counts(old, drafts.score).total()
    refit = Refit(source, fingerprint(old), old, rows, by_name, revisions)
    return _with_orphaned_comments(new, drafts), refit, _stale_words(revisions)


def _moved_in_memory(new: RuleSet, drafts: Drafts, dataset: Dataset, positions: list[float]) -> Iterator[int]:
    """The rows whose answer would change if the old rule were back at each position, with no pass for each."""
    olds = {at: drafts.old[at] for at in positions if at in drafts.old}
    both = prepared(replace(new, rules=(*drafts.new.values(), *olds.values())), dataset)
    table = with_definitions(both, dataset.read(both.used_columns.values()))
    held = list(map(np.flatnonzero, map(Evaluator(table).rows, lower_rules(both))))
    held_now = dict(zip(drafts.new, held, strict=False))
    held_before = dict(zip(olds, held[len(drafts.new) :], strict=True))
    if drafts.score:
        for at in positions:
            now, was = _added(drafts.new, held_now, at, len(table)), _added(olds, held_before, at, len(table))
            yield int(np.count_nonzero(now != was))
        return
    holders = Holders(held_now, len(table))
    answers = np.array([*(rule.outcome for rule in drafts.new.values()), None, None], object)
    for at in positions:
        rows, deciding = holders.redecided({at: held_before.get(at, np.empty(0, np.intp))})
        answers[-1] = olds.get(at, _GAP).outcome
        yield int(np.count_nonzero(answers[holders.first[rows]] != answers[deciding]))


def _added(draft: Draft, held: dict[float, Array], at: float, size: int) -> Array:
    """What a score's rule, if there is one at that position, adds to each row."""
    return float(draft[at].points) * np.bincount(held[at], minlength=size) if at in draft else np.zeros(size)


def _changes(drafts: Drafts, new: RuleSet) -> Iterator[tuple[float, str, Rule | None, Rule | None]]:
    """An old rule goes by its old label, and a new rule by its new one."""
    new_labels = labels_of(drafts.new.values()) if drafts.score else new.labels
    labels = dict(zip(drafts.new, new_labels, strict=False)) | dict(
        zip(drafts.old, labels_of(drafts.old.values()), strict=True)
    )
    for at in sorted(labels):
        if (was := drafts.old.get(at)) != (now := drafts.new.get(at)):
            yield at, "base" if drafts.score and at == max(labels) else labels[at], None if was is _GAP else was, now


def _outputs_after(score: str | None, rules: RuleSet) -> list[str]:
    if score is None:
        return []
    later = rules.definitions[[each.name for each in rules.definitions].index(score) + 1 :]
    return [*(each.name for each in later if each.rules), *([rules.output.name] if rules.output else [])]


def _stale_words(revisions: list[Revision]) -> list[Notice]:
    labels = [r.label for r in revisions if r.old and r.new and (r.new.because or r.new.above or r.new.beside)]
    message = f"the reasons and comments of {', '.join(labels)} are as they were; see that they still fit"
    return [Notice("stale-words", message)] * bool(labels)
