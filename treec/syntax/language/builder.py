"""One method for each production of rules.lark, which builds its AST node."""

from collections.abc import Container
from decimal import Decimal
from typing import Any, TypeAlias, cast

from lark import Token, Transformer, v_args

from treec.errors import suggest
from treec.rules.conditions import (
    Affix,
    Between,
    Compare,
    IsMissing,
    Member,
    Not,
    Op,
    Pattern,
    Relation,
    Test,
    all_of,
    any_of,
)
from treec.rules.expressions import Arithmetic, Column, Constant, Expression, Points
from treec.rules.source import Place
from treec.rules.spelling import could_be_marker
from treec.rules.statements import Assertion, Definition, Input, MatchAny, Monotone, Output, Rule, Scorecard, Statement
from treec.rules.types import DateOrder, DecimalMark, Outcome, Type, Value
from treec.syntax.language import literals
from treec.syntax.mistakes import Mistake, place_of
from treec.syntax.signs import ORDERS

_SIGNS = {"−": "-", "–": "-", "×": "*"}
FUNCTIONS = ("abs", "min", "max", "coalesce")
# Each bare word that stood as a value, and whether as an outcome, with the line and column where it first did.
BareWords: TypeAlias = dict[tuple[str, bool], tuple[int, int]]


@v_args(inline=True)
class Builder(Transformer[Token, Any]):
    bare_words: BareWords
    # The names that a bare word is to be taken for.
    columns: Container[str] = ()

    def start(self, *statements: Statement) -> list[Statement]:
        return list(statements)

    def input(
        self,
        keyword: Token,
        name: Token,
        kind: Token,
        order: tuple[Token, ...] | None,
        low: Token | None,
        high: Token | None,
        values: tuple[Token, ...] | None,
        *modifiers: tuple[str, Any],
    ) -> Input:
        given = dict(modifiers)
        if any(given[field] != value for field, value in modifiers):
            raise Mistake.at(keyword, "this declaration says one thing in two ways", "keep one, or join the two lists")
        if Type(kind.lower()) is not Type.TEXT and (listed := given.get("sentinels")):
            given["markers"] = tuple(filter(could_be_marker, listed))
            given["sentinels"] = tuple(value for value in listed if not could_be_marker(value))
        return Input(
            literals.text(name),
            Type(kind.lower()),
            low=literals.constant(low) if low else None,
            high=literals.constant(high) if high else None,
            values=tuple(map(literals.constant, values)) if values else None,
            order=tuple(map(literals.constant, order or ())),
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

    def let(self, keyword: Token, name: Token, sign: Token, expression: Expression) -> Definition:
        return Definition(literals.text(name), Type.NUMBER, expression=expression, place=place_of(keyword))

    def score(self, keyword: Token, name: Token, base: Token | None) -> Definition:
        """Its rules, and so its type, are filled in once the whole file is read."""
        card = Scorecard(literals.points(base) if base else Decimal(0), ())
        return Definition(literals.text(name), Type.NUMBER, expression=card, place=place_of(keyword))

    def points(self, number: Token) -> Points:
        return Points(literals.points(number))

    def monotone(self, keyword: Token, column: Token, direction: Token, target: Token) -> Monotone:
        is_rising = direction.lower() == "lowers"
        return Monotone(literals.text(column), is_rising, literals.text(target), place=place_of(keyword))

    def operation(self, left: Expression, sign: Token, right: Expression) -> Expression:
        return Arithmetic(_SIGNS.get(sign, str(sign)), (left, right))

    def negative(self, _minus: Token, operand: Expression) -> Expression:
        if isinstance(operand, Constant) and isinstance(operand.value, float):
            return Constant(0.0 - operand.value)
        return Arithmetic("-", (operand,))

    def call(self, name: Token, *operands: Expression) -> Expression:
        function = name.lower()
        if function not in FUNCTIONS:
            hint = suggest(function, FUNCTIONS) or f"the functions are {', '.join(FUNCTIONS)}"
            raise Mistake.at(name, f"there is no function `{name}`", hint)
        if (len(operands) == 1) != (function == "abs"):
            raise Mistake.at(name, f"`{function}` takes {'one value' if function == 'abs' else 'two values or more'}")
        return Arithmetic(function, operands)

    def column(self, name: Token) -> Expression:
        return Column(literals.text(name))

    def constant(self, token: Token) -> Expression:
        return Constant(cast(float, literals.constant(token)))

    def match_any(self, keyword: Token) -> MatchAny:
        return MatchAny(place=place_of(keyword))

    def rule(
        self, keyword: Token | None, name: Token | None, if_: Token, test: Test, result: Any, because: Token | None
    ) -> Rule:
        label, reason = literals.text(name) if name else None, literals.text(because) if because else None
        return Rule(test, self._result(result), label, because=reason, place=place_of(keyword or if_))

    def plain_rule(
        self, keyword: Token | None, name: Token | None, if_: Token, rest: Token, because: Token | None
    ) -> Rule:
        test, _, word = rest.rpartition(" then ")
        line, column = place_of(rest)
        result = Token("WORD", word, line=line, column=column + len(rest) - len(word))
        return self.rule(keyword, name, if_, self._plain_terms(test, line, column), result, because)

    def otherwise(self, keyword: Token, result: Any, because: Token | None) -> Rule:
        reason = literals.text(because) if because else None
        return Rule(None, self._result(result), because=reason, place=place_of(keyword))

    def assertion(self, keyword: Token, _if: Token, test: Test, negated: Token | None, outcome: Token) -> Assertion:
        return Assertion(test, _outcome(outcome), bool(negated), place=place_of(keyword))

    def test(self, *parts: Test) -> Test:
        return any_of(*parts)

    def conjunction(self, *parts: Test) -> Test:
        return all_of(*parts)

    def negation(self, _not: Token, part: Test) -> Test:
        return Not(part)

    def order(self, name: Token, sign: Token, value: Token) -> Test:
        return self._comparison(name, ORDERS[sign], value)

    def plain(self, token: Token) -> Test:
        return self._plain_terms(token.rstrip(), *place_of(token))

    def _plain_terms(self, terms: str, line: int, column: int) -> Test:
        parts = []
        for text in terms.split(" and "):
            parts.append(self._plain_term(text, line, column))
            column += len(text) + len(" and ")
        return all_of(*parts)

    def _plain_term(self, text: str, line: int, column: int) -> Test:
        name, sign, rest = text.split(" ", 2)
        place, start = Place(line, column), column + len(text) - len(rest)
        if sign in ORDERS:
            return Compare(name, ORDERS[sign], literals.number(rest, line, start), place=place)
        if sign == "is" and rest in self.columns:
            return Relation(name, Op.EQ, rest, place=place)
        words = tuple(rest.strip("()").split(", "))
        start += sign == "in"
        for word in words:
            self.bare_words.setdefault((word, False), (line, start))
            start += len(word) + len(", ")
        if sign == "is":
            return Compare(name, Op.EQ, rest, words=words, place=place)
        return Member(name, words, words=words, place=place)

    def equality(self, name: Token, sign: Token, value: Token) -> Test:
        return self._equality(name, value, negated=sign.type == "UNEQUAL")

    def inequality(self, name: Token, _is: Token, _not: Token, value: Token) -> Test:
        return self._equality(name, value, negated=True)

    def member(self, name: Token, negated: Token | None, values: tuple[Token, ...]) -> Test:
        constants = tuple(map(self._constant, values))
        return Member(literals.text(name), constants, bool(negated), words=_words(*values), place=place_of(name))

    def between(self, name: Token, negated: Token | None, low: Token, high: Token) -> Test:
        if self._is_column(low) or self._is_column(high):
            test = all_of(self._comparison(name, Op.GE, low), self._comparison(name, Op.LE, high))
        else:
            test = Between(literals.text(name), self._constant(low), self._constant(high), place=place_of(name))
        return Not(test) if negated else test

    def pattern(self, name: Token, affix: Token, value: Token) -> Test:
        if not isinstance(text := self._constant(value), str):
            raise Mistake.at(value, "a pattern is text", f'write "{value}"')
        return Pattern(literals.text(name), Affix(" ".join(affix.lower().split())), text, place=place_of(name))

    def values(self, *values: Token) -> tuple[Token, ...]:
        return values

    def _equality(self, name: Token, value: Token, negated: bool) -> Test:
        if value.type == "MISSING":
            return IsMissing(literals.text(name), negated, place=place_of(name))
        return self._comparison(name, Op.NE if negated else Op.EQ, value)

    def _comparison(self, name: Token, op: Op, value: Token) -> Test:
        if self._is_column(value):
            return Relation(literals.text(name), op, literals.text(value), place=place_of(name))
        return Compare(literals.text(name), op, self._constant(value), words=_words(value), place=place_of(name))

    def _result(self, result: Token | Points) -> Outcome | Points:
        if isinstance(result, Points):
            return result
        if result.type == "WORD":
            self.bare_words.setdefault((word := str(result), True), place_of(result))
            return word
        return _outcome(result)

    def _is_column(self, token: Token) -> bool:
        return token.type == "BACKTICKED" or (token.type == "WORD" and token in self.columns)

    def _constant(self, token: Token) -> Value:
        if token.type == "WORD":
            self.bare_words.setdefault((str(token), False), place_of(token))
        return literals.constant(token)


def _words(*tokens: Token) -> tuple[str, ...]:
    return tuple(str(token) for token in tokens if token.type == "WORD")


def _outcome(token: Token) -> Outcome:
    return None if token.type == "MISSING" else literals.outcome(token)
