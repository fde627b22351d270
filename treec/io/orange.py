"""Orange's headers: a line of types and a line of roles under the names, or letters before them, as in `cD#ripe`."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from treec.io.header import Grid
from treec.io.sheet import Batch, Sheet
from treec.rules.statements import Input
from treec.rules.types import Type

_TYPE = re.compile(r"|[cdst]|continuous|discrete|string|text|time|basket")
_SPELLED_TYPES = {"continuous", "discrete"}
_ROLES = re.compile(r"(?:(?:[cmiw]|class|meta|ignore|weight|(?:\\.|[^\s\\=])+=(?:\\.|[^\s\\])*)(?: +|$))*")
_PREFIXED = re.compile(r"(?:([cimwCDST]{1,3})#)?(.*)", re.DOTALL)
# A time may be a date or a count of seconds, so its cells decide.
_TYPES = {"c": Type.NUMBER, "d": Type.TEXT, "s": Type.TEXT}


class OrangeHeader(NamedTuple):
    rows: int
    names: Sequence[str]
    # For each column, the initial of its type and those of its roles.
    types: Sequence[str]
    roles: Sequence[str]


def orange_header(rows: Grid, is_tab_file: bool) -> OrangeHeader | None:
    """The header that the rows start with, if it is one of Orange's."""
    return _lines_of_types_and_roles(rows, is_tab_file) or (_prefixes(rows[0]) if is_tab_file else None)


def _lines_of_types_and_roles(rows: Grid, is_tab_file: bool) -> OrangeHeader | None:
    """Single letters could be data, so they count only in a .tab file. Either line may be blank."""
    names = rows[0]
    padded = [[*map(str.strip, row), *[""] * (len(names) - len(row))] for row in [*rows, (), ()]]
    filled = [at for at, row in enumerate(padded) if any(row)][1:]
    # A stray blank row may come before a line that is plain to see.
    types_at = filled[0] if filled and _SPELLED_TYPES.intersection(padded[filled[0]]) else 1
    after = next((at for at in filled if at > types_at), 0)
    roles_at = after if after and "class" in padded[after] else types_at + 1
    types, roles = padded[types_at], padded[roles_at]
    if not all(_TYPE.fullmatch(cell) or " " in cell for cell in types):
        return None
    is_spelled_out = bool(_SPELLED_TYPES.intersection(types))
    if not all(map(_ROLES.fullmatch, roles)):
        is_header = is_tab_file and is_spelled_out and all(map(_TYPE.fullmatch, types))
        return OrangeHeader(roles_at, names, list(map(_initial, types)), [""] * len(names)) if is_header else None
    has_letters = any(roles) or any(map(_TYPE.fullmatch, filter(None, types)))
    if not (has_letters if is_tab_file else "" in roles and (is_spelled_out or "class" in roles)):
        return None
    words = (re.split(r"(?<!\\) +", cell) for cell in roles)
    initials = ["".join(word[:1] for word in each if "=" not in word) for each in words]
    return OrangeHeader(roles_at + 1, names, list(map(_initial, types)), initials)


def _prefixes(headers: Sequence[str]) -> OrangeHeader | None:
    letters, names = zip(*(_PREFIXED.findall(header)[0] for header in headers), strict=True)
    types = [re.sub("[a-z]", "", each).lower() for each in letters]
    return OrangeHeader(1, names, types, letters) if any(letters) else None


def _initial(kind: str) -> str:
    """A list of values is discrete."""
    return "d" if " " in kind else "s" if kind == "text" else kind[:1]


def as_declared(sheet: Sheet, header: OrangeHeader) -> Sheet:
    """The sheet with the header's types and roles, and with `?` and `~` as missing."""
    types, roles = (dict(zip(sheet.names, each, strict=False)) for each in (header.types, header.roles))
    classes, weights = ([name for name in roles if initial in roles[name]] for initial in "cw")
    target = classes[-1] if classes else None
    ignored = dict.fromkeys(classes[:-1], "the file marks it as another class")
    ignored |= {name: "the file marks it as meta" for name in roles if "m" in roles[name]}
    ignored |= {name: "the file marks it to be ignored" for name in roles if "i" in roles[name]}
    as_missing = pl.all().replace(["?", "~"], None)
    return replace(
        sheet,
        batches=lambda: (Batch(batch.cells.select(as_missing), batch.lines) for batch in sheet.batches()),
        declared={name: Input(name, _TYPES[kind]) for name, kind in types.items() if kind in _TYPES and name != target},
        target=target,
        weight=weights[0] if weights else None,
        ignored=ignored,
        opaque={name: "baskets" for name, kind in types.items() if kind == "b"},
    )
