"""Where a CASE and its parts begin and end, and what it is called, from tokens alone."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import sqlglot

from treec.syntax.project.template import TextSpan

_OPENING, _CLOSING = ("L_PAREN", "L_BRACKET"), ("R_PAREN", "R_BRACKET")
# What ends an item of a SELECT, or a clause that may hold a CASE.
_ITEM_ENDS = frozenset(
    ("COMMA", "FROM", "INTO", "WHERE", "JOIN", "GROUP_BY", "HAVING", "QUALIFY", "WINDOW", "ORDER_BY", "LIMIT")
) | {"UNION", "EXCEPT", "INTERSECT", "SELECT", "SEMICOLON"}
# After the first of a pair, the second begins or ends nothing: `t.end`, `AS end`, `IS DISTINCT FROM`.
_NO_KEYWORDS = {("DOT", "CASE"), ("DOT", "END"), ("ALIAS", "END"), ("DISTINCT", "FROM")}


class Token(NamedTuple):
    kind: str
    text: str
    start: int
    end: int


class Item(NamedTuple):
    """`expression AS name`."""

    name: Token
    span: TextSpan


class CasePart(NamedTuple):
    """What follows CASE, WHEN, THEN or ELSE."""

    keyword: Token
    span: TextSpan


class CaseOutline(NamedTuple):
    span: TextSpan
    # Where a result is itself a CASE, its parts stand in the place of that result.
    parts: list[CasePart]

    @property
    def starts(self) -> list[int]:
        """Of the CASE, and of each that is one of its results."""
        return [part.keyword.start for part in self.parts if part.keyword.kind == "CASE"]


def tokens_of(text: str, offset: int, parsers: Sequence[str]) -> list[Token] | None:
    """None if a quote or a comment never closes. A dialect that misreads a quote shows it by strings of many lines."""
    readings = []
    for parser in parsers:
        with suppress(sqlglot.errors.TokenError):
            found = _tokenizer(parser).tokenize(text)
            readings.append((sum(each.token_type.name == "STRING" and "\n" in each.text for each in found), found))
            if readings[-1][0] == 0:
                break
    if not readings:
        return None
    tokens: list[Token] = []
    found = min(readings, key=lambda reading: reading[0])[1]
    for at, each in enumerate(found):
        kind = each.token_type.name
        pair = tokens[-1].kind if tokens else "", kind
        is_name = pair in _NO_KEYWORDS or (pair == ("END", "CASE") and _ends_statement(found[at + 1 : at + 3]))
        tokens.append(Token("VAR" if is_name else kind, each.text, offset + each.start, offset + each.end + 1))
    return tokens


def _ends_statement(following: Sequence[Any]) -> bool:
    """As a procedure's `END CASE [label];` does. Jinja may also put one CASE straight after another."""
    return len(following) < 2 or any(each.token_type.name == "SEMICOLON" for each in following)


@cache
def _tokenizer(parser: str) -> Any:
    """sqlglot's own would take a statement that it cannot parse, such as EXPLAIN, for one string."""
    dialect = sqlglot.Dialect.get_or_raise(parser)
    return type("Tokenizer", (dialect.tokenizer_class,), {"COMMANDS": set()})(dialect=dialect)


def outline_at(tokens: Sequence[Token], first: int) -> CaseOutline | None:
    """Of the CASE that begins at that token. None if it never ends."""
    keywords, depth = [first], 0
    for at in range(first + 1, len(tokens)):
        kind = tokens[at].kind
        if depth == 0 and kind in ("WHEN", "THEN", "ELSE", "END"):
            keywords.append(at)
        depth += (kind in (*_OPENING, "CASE")) - (kind in (*_CLOSING, "END"))
        if depth < 0:
            break
    if len(keywords) == 1 or tokens[keywords[-1]].kind != "END":
        return None
    parts = [part for ends in pairwise(keywords) for part in _parts(tokens, *ends)]
    return CaseOutline(TextSpan(tokens[first].start, tokens[keywords[-1]].end), parts)


def _parts(tokens: Sequence[Token], keyword: int, following: int) -> list[CasePart]:
    first, last = keyword + 1, following - 1
    while (tokens[first].kind, tokens[last].kind) == ("L_PAREN", "R_PAREN"):
        first, last = first + 1, last - 1
    if tokens[keyword].kind in ("THEN", "ELSE") and tokens[first].kind == "CASE":
        inner = outline_at(tokens, first)
        if inner and inner.span.end == tokens[last].end:
            return inner.parts
    return [CasePart(tokens[keyword], TextSpan(tokens[keyword].end, tokens[following].start))]


def named_items(tokens: Sequence[Token]) -> Iterator[Item]:
    """The items of each SELECT that are given a name, inner ones first."""
    # For each open bracket: where its present item begins, if it holds a query.
    starts: list[int | None] = [0]
    for at, token in enumerate([*tokens, Token("SEMICOLON", "", 0, 0)]):
        start = starts[-1]
        if start is not None and at - start > 1 and (token.kind in _ITEM_ENDS or token.kind in _CLOSING):
            before, name = tokens[at - 2], tokens[at - 1]
            if before.kind == "ALIAS":
                yield Item(name, TextSpan(tokens[start].start, before.start))
            elif before.kind in ("END", "R_PAREN") and name.kind in ("VAR", "IDENTIFIER"):
                yield Item(name, TextSpan(tokens[start].start, before.end))
        if token.kind == "SELECT" or (token.kind in _ITEM_ENDS and start is not None):
            starts[-1] = at + 1
        elif token.kind in _OPENING:
            starts.append(None)
        elif token.kind in _CLOSING and len(starts) > 1:
            starts.pop()
