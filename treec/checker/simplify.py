"""`simplify`: fewer rules and conditions. Each step is proved to change no answer before it is taken."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple, TypeGuard, cast

from treec.checker.derived import view_of
from treec.checker.joining import Joiner
from treec.checker.model import Model
from treec.checker.reasons import has_reasons
from treec.checker.shortening import Drops, Shortener
from treec.checker.solver import Budget
from treec.checker.space import Region, union
from treec.rules.ast import RuleSet
from treec.rules.conditions import Compare, Member, Op, Test, size_of
from treec.rules.describe import describe
from treec.rules.lower import lower
from treec.rules.reasons import grounds
from treec.rules.statements import DecisionList, Definition, Rule, names_in
from treec.rules.types import Value

_JOIN_REACH = 20


def prune(rules: RuleSet, budget: Budget, kept: int = 0) -> RuleSet:
    """Without the rules and conditions that `check` would call needless. The first `kept` rules stay as they are."""
    return (
        _Editor(rules, False, budget, _limits(rules, rules.rules)._replace(keeps_reasons=False), kept)
        .repeat(_Editor.drop_rules, _Editor.drop_conditions)
        .result()
    )


def simplify(rules: RuleSet, keep_promises: bool, budget: Budget) -> RuleSet:
    """Every definition keeps its value, and if the file says `because`, every row its reasons."""
    for at in range(len(rules.definitions)):
        if (definition := rules.definitions[at]).rules:
            shorten = _shortest if isinstance(definition.expression, DecisionList) else _without_idle_rules
            view = view_of(rules, definition)
            shorter = shorten(view, keep_promises, budget, _limits(rules, definition.rules))
            definition = replace(definition, expression=replace(definition.expression, rules=shorter.rules))  # type: ignore[type-var]
            definitions = (*rules.definitions[:at], definition, *rules.definitions[at + 1 :])
            rules = _typed_as(replace(rules, definitions=definitions, closing_comments=shorter.closing_comments), rules)
    return rules if rules.passed_on else _shortest(rules, keep_promises, budget, _limits(rules, rules.rules))


class _Limits(NamedTuple):
    """What the rest of a file asks of one list of rules."""

    keeps_reasons: bool = False
    # Names that only these rules use. A `let` that nothing uses is a mistake.
    lets: frozenset[str] = frozenset()


def _limits(rules: RuleSet, own: tuple[Rule, ...]) -> _Limits:
    others = [d.uses for d in rules.definitions if d.rules is not own] + [names_in(rules.rules)] * (
        rules.rules is not own
    )
    lets = frozenset(d.name for d in rules.definitions if not d.rules).difference(*others)
    return _Limits(has_reasons(rules), lets.intersection(names_in(own)))


def _shortest(rules: RuleSet, keep_promises: bool, budget: Budget, limits: _Limits) -> RuleSet:
    """The shortest that a few orders of work give. A rule that goes early cannot shelter a later one's conditions."""
    tidy, rules_, conditions, join = _Editor.tidy, _Editor.drop_rules, _Editor.drop_conditions, _Editor.join_rules
    attempts = [
        _Editor(rules, keep_promises, budget, limits).repeat(tidy, *steps).repeat(join, tidy, *steps).result()
        for steps in ((rules_, conditions), (conditions, rules_))
    ]
    return min(rules, *attempts, key=lambda attempt: (attempt.size, len(attempt.rules)))


def _without_idle_rules(score: RuleSet, keep_promises: bool, budget: Budget, limits: _Limits) -> RuleSet:
    return _Editor(score, keep_promises, budget, limits).repeat(_Editor.tidy, _Editor.shorten_score).result()


class _Editor:
    def __init__(self, rules: RuleSet, keep_promises: bool, budget: Budget, limits: _Limits, kept: int = 0) -> None:
        self._original, self._kept = rules, rules.rules[:kept]
        self._model = Model(rules, keep_promises, budget)
        self._rules = dict(enumerate(rules.rules[kept:], kept))
        self._edits, self._limits = 0, limits
        # What need not be tried again while the tests stay as they are.
        self._tidied: dict[int, Test] = {}
        self._either = Joiner(rules).either
        # By rule: values to add to its list. To write the list anew for each would take the square of its length.
        self._taken_in: dict[int, list[Value]] = {}
        if limits.keeps_reasons:
            self._model.tell_apart(map(self._grounds, rules.rules))

    def _grounds(self, rule: Rule) -> Hashable:
        scores, own = grounds(replace(self._original, rules=(rule,), inputs=tuple(self._original.columns.values())))[0]
        return (frozenset(scores), own) if scores or own else None

    def _may(self, changes: Mapping[int, Test | None], dropped: int | None = None) -> bool:
        """Whether some rules may get these tests, and one go, within the limits."""
        changed = {at: replace(self._rules[at], test=test) for at, test in changes.items()}
        if self._limits.keeps_reasons and any(
            self._grounds(r) != self._grounds(self._rules[at]) for at, r in changed.items()
        ):
            return False
        if not self._limits.lets:
            return True
        was = [self._rules[at] for at in (*changed, dropped) if at is not None]
        lost = self._limits.lets.intersection(names_in(was)).difference(names_in(list(changed.values())))
        others = (
            [*self._kept, *(rule for at, rule in self._rules.items() if at != dropped and at not in changed)]
            if lost
            else []
        )
        return all(any(name in names_in([rule]) for rule in others) for name in lost)

    def _drops(self, at: int) -> Drops:
        return lambda _, shorter: self._may({at: shorter})

    def repeat(self, *steps: Callable[[_Editor], None]) -> _Editor:
        edits = -1
        while edits != self._edits:
            edits = self._edits
            for step in steps:
                step(self)
        return self

    def tidy(self) -> None:
        """`x > 1 and x > 5` becomes `x > 5`, and `c is a or c is b` a list."""
        for at, test in self._tests():
            if self._tidied.get(at) is test:
                continue
            plain, self._tidied[at] = describe(lower(test, self._original.columns)), test
            if size_of(plain) < size_of(test) and self._may({at: plain}):
                self._set(at, plain)

    def drop_rules(self) -> None:
        for at in reversed(list(self._rules)):
            if len(self._rules) > 1 and self._may({}, at) and self._model.is_redundant(at):
                self._drop(at)

    def drop_conditions(self) -> None:
        for at, test in self._tests():
            while (shorter := self._model.shortened(at, test, self._drops(at))) is not test:
                self._set(at, test := shorter)
        at, last = next(reversed(self._rules.items()))
        is_plain = last.test is not None and last.name is None and self._original.match_any is None
        if is_plain and self._may({at: None}) and self._model.may_always_hold(at):
            self._set(at, None)

    def shorten_score(self) -> None:
        """Drop the rules that add nothing, and the conditions that make no difference to their own rule."""
        model = self._model

        def is_empty(region: Region) -> bool:
            return model.list.any_point(region) is None

        shortener = Shortener(model.space, model.region, is_empty, is_empty)
        for at, test in self._tests():
            if not self._rules[at].points or is_empty(model.list.regions[at]):
                if len(self._rules) > 1 and self._may({}, at):
                    self._drop(at)
                continue
            if (shorter := shortener.shortened(test, Region({}), self._drops(at))) is not test:
                self._set(at, shorter)

    def join_rules(self) -> None:
        """`a and b` and `a and c`, with one outcome, become `a and (b or c)`. A named rule keeps to itself."""
        earlier: dict[object, list[int]] = {}
        for at, test in self._tests():
            if self._rules[at].name is None:
                alike = earlier.setdefault(
                    (self._rules[at].result, self._limits.keeps_reasons and self._grounds(self._rules[at])), []
                )
                if not any(self._join(other, at, test) for other in reversed(alike[-_JOIN_REACH:])):
                    alike.append(at)
        for at in list(self._taken_in):
            self._test_of(at)

    def _join(self, first: int, second: int, second_test: Test) -> bool:
        model, first_test = self._model, self._rules[first].test
        # Without a `because`, the words of the test are its reason.
        may_grow = not self._limits.keeps_reasons or self._rules[first].because
        if may_grow and _is_list(first_test) and _is_list(second_test) and first_test.column == second_test.column:
            if not model.may_take_in(first, second):
                return False
            self._taken_in.setdefault(first, []).extend(second_test.constants)
            model.list.replace(first, Region(union([model.list.regions[at] for at in (first, second)]).box))
        else:
            joined = self._either(self._test_of(first), second_test)
            if joined is None or not (self._may({first: joined}, second) and model.may_take_in(first, second)):
                return False
            self._set(first, joined)
        self._drop(second)
        return True

    def _test_of(self, at: int) -> Test:
        """With the values that its list has taken in."""
        if (values := self._taken_in.pop(at, None)) and _is_list(test := self._rules[at].test):
            longer = describe(lower(Member(test.column, (*test.constants, *values)), self._original.columns))
            self._rules[at] = replace(self._rules[at], test=longer)
        return cast(Test, self._rules[at].test)

    def _tests(self) -> Iterator[tuple[int, Test]]:
        return iter([(at, rule.test) for at, rule in self._rules.items() if rule.test is not None])

    def _set(self, at: int, test: Test | None) -> None:
        self._rules[at] = replace(self._rules[at], test=test)
        self._model.list.replace(at, self._model.region(test))
        self._edits += 1

    def _drop(self, at: int) -> None:
        del self._rules[at]
        self._model.list.drop(at)
        self._edits += 1

    def result(self) -> RuleSet:
        original = self._original
        if not self._edits:
            return original
        orphaned = [
            f" from {original.labels[at]}, which was not needed:{comment}"
            for at, rule in enumerate(map(_without_counts, original.rules))
            if at not in self._rules and at >= len(self._kept)
            for comment in (*rule.above, rule.beside)
            if comment
        ]
        left = (*self._kept, *map(_without_counts, self._rules.values()))
        shorter = replace(original, rules=left, closing_comments=(*original.closing_comments, *orphaned))
        return _with_distinct_labels(_typed_as(shorter, original))


def _typed_as(shorter: RuleSet, original: RuleSet) -> RuleSet:
    """Without declarations, a type is taken from use, and the use that gave it may be gone."""
    inputs = {name: column for name, column in original.columns.items() if not isinstance(column, Definition)}
    is_retyped = any(column != inputs.get(name, column) for name, column in shorter.columns.items())
    return replace(shorter, inputs=tuple(inputs.values())) if is_retyped else shorter


def _without_counts(rule: Rule) -> Rule:
    """Rows move between rules of one outcome, so the counts that the learner wrote no longer hold."""
    return replace(rule, statistics=None)


def _with_distinct_labels(rules: RuleSet) -> RuleSet:
    """A nameless rule may have moved up to the position that another is named after, such as R2."""
    names = {rule.name for rule in rules.rules}
    labelled = zip(rules.labels, rules.rules, strict=True)
    return replace(
        rules,
        rules=tuple(replace(r, name=f"{label}_") if not r.name and label in names else r for label, r in labelled),
    )


def _is_list(test: Test | None) -> TypeGuard[Compare | Member]:
    return (isinstance(test, Compare) and test.op is Op.EQ) or (isinstance(test, Member) and not test.negated)
