"""Where a part of the rules was written, for messages."""

from dataclasses import dataclass, field
from typing import NamedTuple

from treec.errors import TreecError


class Place(NamedTuple):
    line: int
    column: int


@dataclass(frozen=True, slots=True)
class Placed:
    """A part of a file, which may know where it was written."""

    place: Place | None = field(default=None, compare=False, repr=False, kw_only=True)


class Source(NamedTuple):
    """The text that rules were read from, for messages."""

    name: str
    text: str


def located(message: str, source: Source | None, place: Place | None, hint: str | None) -> TreecError:
    """An error that shows its line of the source."""
    if source is None or place is None:
        return TreecError(message, hint=hint, source=source.name if source else None)
    excerpt = "".join(source.text.split("\n")[place.line - 1 : place.line]) or None
    return TreecError(message, hint=hint, source=source.name, line=place.line, column=place.column, excerpt=excerpt)
