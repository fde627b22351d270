"""Work once on each part that rules share. The rules of a tree hold a few condition objects many times over."""

from collections.abc import Callable
from typing import TypeVar

_Part = TypeVar("_Part")
_Result = TypeVar("_Result")


def once_per_object(function: Callable[[_Part], _Result]) -> Callable[[_Part], _Result]:
    """Like `functools.cache`, but by identity: equal conditions may be spelled differently, as 0 and -0 are."""
    # A part is kept, so that no other can get its id.
    known: dict[int, tuple[_Part, _Result]] = {}

    def cached(part: _Part) -> _Result:
        if (found := known.get(id(part))) is None:
            found = known[id(part)] = part, function(part)
        return found[1]

    return cached
