"""What one reading of a CASE finds out for the next."""

from dataclasses import dataclass, field

from treec.rules.types import Type


@dataclass
class Lessons:
    """What earlier readings of a CASE found out about its columns."""

    # Their casts are not the columns themselves, which are also compared without them.
    kept_casts: set[str] = field(default_factory=set)
    # They are compared with two types, between which engines convert in different ways.
    mixed: set[str] = field(default_factory=set)
    # The types of the columns that meet other columns, which only a whole reading can settle.
    types: dict[str, Type] | None = None
    tested_blanks: frozenset[str] = frozenset()


class ReadAgain(Exception):
    """The `Lessons` have grown."""


def spread_types(known: dict[str, Type], groups: list[tuple[list[str], Type]]) -> dict[str, Type]:
    """Each column of a group takes the type of another in it; or else the group's usual type, text as a last resort."""
    types, pending = dict(known), sorted(groups, key=lambda group: group[1] is Type.TEXT)
    while pending := [group for group in pending if not types.keys() >= set(group[0])]:
        names, usual = next((group for group in pending if types.keys() & group[0]), pending[0])
        kind = next((types[name] for name in names if name in types), usual)
        types = dict.fromkeys(names, kind) | types
    return types
