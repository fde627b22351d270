"""From a file's statements to its definitions: which rules are whose, and in what order they are computed."""

from dataclasses import dataclass, field, replace
from typing import TypeVar

from treec.rules.ast import RuleSet
from treec.rules.conditions import columns_of
from treec.rules.definitions import as_definition, with_answer
from treec.rules.expressions import Expression, Points
from treec.rules.source import Place
from treec.rules.statements import (
    Assertion,
    DecisionList,
    Definition,
    Input,
    MatchAny,
    Monotone,
    Output,
    Rule,
    Scorecard,
    Statement,
)
from treec.rules.types import Type
from treec.syntax.mistakes import Mistake

_Kind = TypeVar("_Kind")


@dataclass
class _Section:
    """A `score` or an `output`, and the statements after it."""

    head: Definition | Output | None
    body: list[Statement] = field(default_factory=list)

    @property
    def end(self) -> Place:
        """It can be used from here on."""
        return max(s.place for s in (self.head, *_only(Rule, self.body)) if s and s.place)


def names_of(statements: list[Statement]) -> set[str]:
    """The names that a bare word on the right of a comparison stands for. A lone `output` is not yet defined there."""
    heads = _heads(statements)
    named = [*_only(Input, statements), *(heads if len(heads) > 1 else ())]
    return {statement.name for statement in named}


def assemble(statements: list[Statement]) -> RuleSet:
    *earlier, last = _sections(statements)
    inputs = tuple(s for s in _only(Input, statements) if not isinstance(s, Definition))
    lets = [let for let in _only(Definition, statements) if isinstance(let.expression, Expression)]
    # A `let` may stand among the rules that use it, since a score or an output is complete only at its last rule.
    ends = [(let.place, let) for let in lets] + [(section.end, _defined(section)) for section in earlier]
    definitions = tuple(definition for _, definition in sorted(ends, key=lambda pair: pair[0] or ()))
    rules = RuleSet((), inputs, monotone=tuple(_only(Monotone, statements)))
    if last.head is not None and _only(Rule, last.body):
        _reject_lets_after(last, lets)
    if last.head is not None:
        return with_answer(rules, (*definitions, _defined(last)))
    body = _decision_list(last)
    return replace(
        rules, rules=body.rules, match_any=body.match_any, assertions=body.assertions, definitions=definitions
    )


def _reject_lets_after(answer: _Section, lets: list[Definition]) -> None:
    tested = {
        name
        for statement in answer.body
        if isinstance(statement, Rule | Assertion)
        for name in columns_of(statement.test)
    }
    if (late := [let for let in lets if let.place and let.place > answer.end]) and not tested & {
        let.name for let in late
    }:
        hint = "a file's answer is its last `score` or `output`; test this in one, and choose it with --answer"
        raise Mistake(f"nothing uses `{late[-1].name}`", late[-1].place, hint)


def _heads(statements: list[Statement]) -> list[Definition | Output]:
    return [
        s
        for s in statements
        if isinstance(s, Output) or (isinstance(s, Definition) and isinstance(s.expression, Scorecard))
    ]


def _sections(statements: list[Statement]) -> list[_Section]:
    heads = _heads(statements)
    if len(heads) <= 1 and all(isinstance(head, Output) for head in heads):  # it may stand anywhere
        return [_Section(next(iter(heads), None), statements)]
    sections: list[_Section] = []
    for statement in statements:
        if heads and statement is heads[0]:
            sections.append(_Section(heads.pop(0)))
        elif isinstance(statement, Rule | MatchAny | Assertion):
            if not sections:
                hint = "put it after the `score` or `output` line that it is for"
                raise Mistake("this belongs to no `score` or `output`", statement.place, hint)
            sections[-1].body.append(statement)
    return sections


def _defined(section: _Section) -> Definition:
    head = section.head
    assert head is not None
    if not _only(Rule, section.body) and (section.body or isinstance(head, Output)):
        hint = "its rules come after this line, as in `if age < 18 then decline`"
        raise Mistake(f"there are no rules for `{head.name}`", head.place, hint)
    if isinstance(head, Output):
        return as_definition(head, _decision_list(section))
    for statement in section.body:
        if not (isinstance(statement, Rule) and statement.test and isinstance(statement.result, Points)):
            hint = "a score's rules read `if TEST then add 30`; begin a list of outcomes with `output NAME`"
            raise Mistake(f"this cannot stand among the rules of the score `{head.name}`", statement.place, hint)
    assert isinstance(head.expression, Scorecard)
    card = replace(head.expression, rules=tuple(_only(Rule, section.body)))
    return replace(head, type=Type.INTEGER if card.scale == 1 else Type.NUMBER, expression=card)


def _decision_list(section: _Section) -> DecisionList:
    rules = tuple(_only(Rule, section.body))
    for rule in (rule for rule in rules if isinstance(rule.result, Points)):
        hint = "put a line such as `score risk from 100` above the rules that add to it"
        raise Mistake("this rule adds points, but is not under a `score`", rule.place, hint)
    outcomes = section.head.outcomes if isinstance(section.head, Output) else ()
    match_any = next(iter(_only(MatchAny, section.body)), None)
    return DecisionList(rules, outcomes, match_any, tuple(_only(Assertion, section.body)))


def _only(kind: type[_Kind], statements: list[Statement]) -> list[_Kind]:
    return [statement for statement in statements if isinstance(statement, kind)]
