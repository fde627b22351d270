"""Orange's headers: a line of types and a line of roles under the names, or letters before them, as in `cD#ripe`."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from treec.io.header import Grid
from treec.io.sheet import Batch, Sheet
from treec.rules.ast import Input, Type

_TYPE = re.compile(r"|[cdst]|continuous|discrete|string|text|time|basket")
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
    """The header that the rows start with. Single letters could be data, so they count only in a .tab file."""
    names = rows[0]
    types, roles = ([*map(str.strip, row), *[""] * (len(names) - len(row))] for row in [*rows[1:3], (), ()][:2])
    has_types = all(_TYPE.fullmatch(cell) or " " in cell for cell in types)
    has_roles = all(map(_ROLES.fullmatch, roles))
    is_spelled_out = "continuous" in types or "discrete" in types
    if has_types and has_roles:
        has_letters = any(roles) or any(map(_TYPE.fullmatch, filter(None, types)))
        if (
            (is_spelled_out and (is_tab_file or "" in roles))
            or ("class" in roles and "" in roles)
            or (is_tab_file and has_letters)
        ):
            initials = [
                "".join(word[0] for word in re.split(r"(?<!\\) +", cell) if word and "=" not in word) for cell in roles
            ]
            return OrangeHeader(3, names, list(map(_initial, types)), initials)
    if not is_tab_file:
        return None
    if is_spelled_out and all(map(_TYPE.fullmatch, types)):
        return OrangeHeader(2, names, list(map(_initial, types)), [""] * len(names))
    letters, names = zip(*(_PREFIXED.findall(name)[0] for name in names), strict=True)
    if not any(letters):
        return None
    return OrangeHeader(1, names, [re.sub("[a-z]", "", each).lower() for each in letters], letters)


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
