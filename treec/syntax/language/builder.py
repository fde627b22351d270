"""One method for each production of rules.lark, which builds its AST node."""

from typing import Any

from lark import Token, Transformer, v_args

from treec.rules.ast import (
    Assertion,
    Between,
    Compare,
    DateOrder,
    DecimalMark,
    Input,
    IsMissing,
    MatchAny,
    Member,
    Not,
    Op,
    Outcome,
    Output,
    Rule,
    Statement,
    Test,
    Type,
    Value,
    all_of,
    any_of,
)
from treec.syntax.language import literals
from treec.syntax.mistakes import Mistake, place_of
from treec.syntax.signs import ORDERS


@v_args(inline=True)
class Builder(Transformer[Token, Any]):
    bare_values: list[Token]

    def start(self, *statements: Statement) -> list[Statement]:
        return list(statements)

    def input(
        self,
        keyword: Token,
        name: Token,
        kind: Token,
        low: Token | None,
        high: Token | None,
        values: tuple[Token, ...] | None,
        *modifiers: tuple[str, Any],
    ) -> Input:
        given = dict(modifiers)
        if any(given[field] != value for field, value in modifiers):
            raise Mistake.at(keyword, "this declaration says one thing in two ways", "keep one, or join the two lists")
        return Input(
            literals.text(name),
            Type(kind.lower()),
            low=literals.constant(low) if low else None,
            high=literals.constant(high) if high else None,
            values=tuple(map(literals.constant, values)) if values else None,
            place=place_of(keyword),
            **given,
        )

    def flag(self, word: Token) -> tuple[str, Any]:
        return word.lower(), True

    def sentinels(self, _missing: Token, values: tuple[Token, ...]) -> tuple[str, Any]:
        return "sentinels", tuple(map(literals.constant, values))

    def decimal_mark(self, word: Token) -> tuple[str, Any]:
        return "decimal_mark", DecimalMark[word.upper()]

    def date_order(self, word: Token) -> tuple[str, Any]:
        return "date_order", DateOrder(f"{word.lower()}-first")

    def zone(self, name: Token) -> tuple[str, Any]:
        return "zone", literals.zone(name)

    def output(self, keyword: Token, name: Token, *outcomes: Token) -> Output:
        return Output(literals.text(name), tuple(map(literals.outcome, outcomes)), place=place_of(keyword))

    def match_any(self, keyword: Token) -> MatchAny:
        return MatchAny(place=place_of(keyword))

    def rule(self, keyword: Token | None, name: Token | None, if_: Token, test: Test, outcome: Token) -> Rule:
        return Rule(test, _outcome(outcome), literals.text(name) if name else None, place=place_of(keyword or if_))

    def otherwise(self, keyword: Token, outcome: Token) -> Rule:
        return Rule(None, _outcome(outcome), place=place_of(keyword))

    def assertion(self, keyword: Token, _if: Token, test: Test, negated: Token | None, outcome: Token) -> Assertion:
        return Assertion(test, _outcome(outcome), bool(negated), place=place_of(keyword))

    def test(self, *parts: Test) -> Test:
        return any_of(*parts)

    def conjunction(self, *parts: Test) -> Test:
        return all_of(*parts)

    def negation(self, _not: Token, part: Test) -> Test:
        return Not(part)

    def order(self, name: Token, sign: Token, value: Token) -> Test:
        return Compare(literals.text(name), ORDERS[sign], self._constant(value), place=place_of(name))

    def bound(self, token: Token) -> Test:
        name, sign, digits = token.split()
        place = place_of(token)
        value = literals.number(digits, place.line, place.column + len(name) + len(sign) + 2)
        return Compare(name, ORDERS[sign], value, place=place)

    def equality(self, name: Token, sign: Token, value: Token) -> Test:
        return self._equality(name, value, negated=sign.type == "UNEQUAL")

    def inequality(self, name: Token, _is: Token, _not: Token, value: Token) -> Test:
        return self._equality(name, value, negated=True)

    def member(self, name: Token, negated: Token | None, values: tuple[Token, ...]) -> Test:
        constants = tuple(map(self._constant, values))
        return Member(literals.text(name), constants, bool(negated), words=_words(*values), place=place_of(name))

    def between(self, name: Token, negated: Token | None, low: Token, high: Token) -> Test:
        test = Between(literals.text(name), self._constant(low), self._constant(high), place=place_of(name))
        return Not(test) if negated else test

    def values(self, *values: Token) -> tuple[Token, ...]:
        return values

    def _equality(self, name: Token, value: Token, negated: bool) -> Test:
        if value.type == "MISSING":
            return IsMissing(literals.text(name), negated, place=place_of(name))
        op = Op.NE if negated else Op.EQ
        return Compare(literals.text(name), op, self._constant(value), words=_words(value), place=place_of(name))

    def _constant(self, token: Token) -> Value:
        if token.type == "WORD":
            self.bare_values.append(token)
        return literals.constant(token)


def _words(*tokens: Token) -> tuple[str, ...]:
    return tuple(str(token) for token in tokens if token.type == "WORD")


def _outcome(token: Token) -> Outcome:
    return None if token.type == "MISSING" else literals.outcome(token)
