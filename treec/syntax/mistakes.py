"""A mistake in written rules, and where it is."""

from __future__ import annotations

from typing import TYPE_CHECKING

from treec.errors import TreecError
from treec.rules.source import Place, Source, located

if TYPE_CHECKING:
    from lark import Token


class Mistake(Exception):
    """A fault at a place in some text; `within` turns it into an error that shows the line."""

    def __init__(self, message: str, place: Place | None, hint: str | None = None) -> None:
        super().__init__(message)
        self.message, self.place, self.hint = message, place, hint

    @classmethod
    def at(cls, token: Token, message: str, hint: str | None = None) -> Mistake:
        return cls(message, place_of(token), hint)

    def within(self, source: Source | None) -> TreecError:
        return located(self.message, source, self.place, self.hint)


def place_of(token: Token) -> Place:
    return Place(token.line or 1, token.column or 1)
