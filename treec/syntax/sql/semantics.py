"""What reading SQL must know of the engine that it was written for."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, NamedTuple

from treec.rules.conditions import Affix
from treec.rules.types import Type

_DOUBLES = "DOUBLE, DOUBLE PRECISION, FLOAT8"


class Form(NamedTuple):
    """A piece of treec's own SQL.

    Its holes are {c}, a column; {v}, a constant; {n} and {b}, its lengths; {z}, a zone; and {m}, a message.
    """

    role: Literal["column", "trimmed", "literal", "true", "false", "blank", "filled", "untyped", "stop"] | Affix
    type: Type
    text: str
    # The zone of a form that has no hole for one.
    zone: str | None = None


def _casts(numbers: str, texts: str, has_dates: bool = True) -> dict[str, Type]:
    names = {Type.NUMBER: numbers.split(", "), Type.TEXT: texts.split(", "), Type.DATE: ["DATE"] * has_dates}
    return {name: kind for kind, each in names.items() for name in each}


@dataclass(frozen=True)
class Semantics:
    """The defaults hold on every engine that has the construct, and so serve for SQL of unknown origin."""

    # sqlglot's name for the engine.
    parser: str | None = None
    # The only forms that may be taken for what treec means by them.
    forms: tuple[Form, ...] = ()
    # The case, `lower` or `upper`, that a name without quotes has; or "" if the case of all names is ignored.
    fold: str | None = None
    # The types, as they are written, that hold every double, every text or every date.
    exact_casts: Mapping[str, Type] = field(default_factory=lambda: _casts(_DOUBLES, "TEXT"))
    # Whether NUMERIC without a precision keeps all digits.
    has_exact_decimals: bool = False
    # How NaN compares. In SQLite, text among numbers plays its part.
    nan: Literal["highest", "unordered", "absent"] = "highest"
    casts_blank_to_zero: bool = False
    # Whether TRUE is just 1, while any number but 0 holds as a condition.
    lacks_booleans: bool = False
    is_null_not_nan: bool = False
    # Whether `=` ignores case or trailing spaces unless it is told otherwise.
    has_loose_collation: bool = False
    like_ignores_case: bool = False
    # Whether 0.1 is a double and not a decimal, whether 1 / 2 is a double, and whether 1 / 0 is NULL.
    has_only_doubles: bool = False
    divides_as_doubles: bool = False
    is_null_over_zero: bool = False
    # Whether a comment that opens with ! is code.
    runs_comments: bool = True
    # Whether it gives a view back with casts added, and with those taken off that change nothing.
    rewrites_views: bool = False


# Only MySQL runs comments.
_engine = partial(Semantics, runs_comments=False)
ENGINES = {
    "sqlite": _engine(
        exact_casts=_casts(f"{_DOUBLES}, REAL, FLOAT", "TEXT, VARCHAR", has_dates=False),
        has_exact_decimals=True,
        casts_blank_to_zero=True,
        lacks_booleans=True,
        like_ignores_case=True,
        has_only_doubles=True,
        is_null_over_zero=True,
    ),
    "duckdb": _engine(exact_casts=_casts(_DOUBLES, "TEXT, VARCHAR, STRING"), divides_as_doubles=True),
    "postgres": _engine(
        exact_casts=_casts(f"{_DOUBLES}, FLOAT", "TEXT, VARCHAR, CHARACTER VARYING"),
        has_exact_decimals=True,
        rewrites_views=True,
    ),
    "mysql": Semantics(
        exact_casts=_casts(_DOUBLES, "CHAR"), nan="absent", lacks_booleans=True, has_loose_collation=True
    ),
    "spark": _engine(exact_casts=_casts("DOUBLE", "STRING"), is_null_not_nan=True, divides_as_doubles=True),
    "sqlserver": _engine(exact_casts=_casts("FLOAT, DOUBLE PRECISION", ""), nan="absent", has_loose_collation=True),
    "bigquery": _engine(
        exact_casts=_casts("FLOAT64", "STRING"), nan="unordered", has_only_doubles=True, divides_as_doubles=True
    ),
    "snowflake": _engine(exact_casts=_casts(f"{_DOUBLES}, FLOAT, REAL", "TEXT, VARCHAR, STRING")),
}
