"""The options, in groups. Each means the same as a flag, as a key of a YAML spec and as a keyword argument."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, fields
from fnmatch import fnmatchcase
from os import PathLike
from pathlib import Path
from typing import Any, Self

from treec.errors import TreecError, suggest
from treec.rules.spelling import cell_text, fold
from treec.rules.types import DateOrder, DecimalMark, Type

# Turns what was given into the option's value. Its ValueError says what the option takes.
_Reader = Callable[[Any], Any]
_ALIASES = {"types": "type", "costs": "cost", "o": "output", "outputs": "output", "from": "from_table", "as": "as_name"}


def _word(value: Any) -> str:
    if not isinstance(value, str | int):
        raise ValueError("one name")
    return str(value)


def _test(value: Any) -> str:
    """A flag that is repeated would otherwise lose all but its last test."""
    value = value[0] if isinstance(value, list | tuple) and len(value) == 1 else value
    if not isinstance(value, str):
        raise ValueError("one test, in which `and` and `or` join conditions")
    return value.strip()


def _one_word(value: Any) -> str:
    """Of a flag that may be repeated for another job."""
    return _word(value[0] if isinstance(value, list | tuple) and len(value) == 1 else value)


def _words(value: Any) -> tuple[str, ...]:
    items = list(value) if isinstance(value, Iterable) and not isinstance(value, str | Mapping) else [value]
    if not all(isinstance(item, str | int | float | PathLike) for item in items):
        raise ValueError("a name or a list of names")
    return tuple(map(str, items))


def _one_of(choices: Mapping[str, Any]) -> _Reader:
    def read(value: Any) -> Any:
        if str(value).lower() not in choices:
            raise ValueError(" or ".join(choices))
        return choices[str(value).lower()]

    return read


def _at_least(least: int) -> _Reader:
    def read(value: Any) -> int:
        if not str(value).isdecimal() or int(value) < least:
            raise ValueError(f"a whole number of at least {least}")
        return int(value)

    return read


def _pairs(value: Any) -> list[tuple[Any, Any]]:
    """From a mapping, or from `KEY=VALUE` texts."""
    if isinstance(value, Mapping):
        return list(value.items())
    return [item.rpartition("=")[::2] for item in _words(value)]


def _names(value: Any) -> tuple[str, ...]:
    return tuple(value.split(",")) if isinstance(value, str) else _words(value)


def _types(value: Any) -> dict[str, Type]:
    if not all(name and str(kind).lower() in list(Type) for name, kind in _pairs(value)):
        raise ValueError(f"COLUMN=TYPE, where TYPE is one of {', '.join(Type)}")
    return {str(name): Type(kind.lower()) for name, kind in _pairs(value)}


def _missing_values(value: Any) -> tuple[tuple[str | None, str], ...]:
    return tuple((str(name) or None, word) for name, values in _pairs(value) for word in _words(values))


def _costs(value: Any) -> dict[tuple[str, str], float]:
    costs = {}
    for classes, cost in _pairs(value):
        try:
            actual, predicted = classes.split(":", 1) if isinstance(classes, str) else map(cell_text, classes)
            costs[actual, predicted] = number = float(cost)
        except (TypeError, ValueError):
            number = math.nan
        if not 0 <= number < math.inf:
            raise ValueError("ACTUAL:PREDICTED=N, where N is a number that is not negative")
    return costs


def _classes(value: Any) -> tuple[str, ...]:
    return tuple(map(_class, value if isinstance(value, list | tuple | set) else [value]))


def _class(value: Any) -> str:
    if isinstance(value, Mapping | list | tuple | set):
        raise ValueError("a class")
    return cell_text(value)


def _share(value: Any) -> float:
    try:
        share = float(str(value).removesuffix("%")) / (100 if str(value).endswith("%") else 1)
    except ValueError:
        share = math.nan
    if not 0 < share < 1:
        raise ValueError("a share of the rows, such as 10%")
    return share


def _directions(value: Any) -> dict[str, str]:
    if not all(name and str(way).lower() in ("up", "down") for name, way in _pairs(value)):
        raise ValueError("COLUMN=up or COLUMN=down")
    return {str(name): way.lower() for name, way in _pairs(value)}


def _orders(value: Any) -> dict[str, tuple[str, ...]]:
    pairs = value.items() if isinstance(value, Mapping) else (item.partition("=")[::2] for item in _words(value))
    return {str(name): _names(order) if order else () for name, order in pairs}


def _lets(value: Any) -> tuple[str, ...]:
    return tuple(f"{name} = {body}" for name, body in value.items()) if isinstance(value, Mapping) else _words(value)


def _option(read: _Reader, default: Any = None) -> Any:
    return field(default_factory=lambda: default, metadata={"read": read})


def _switch() -> Any:
    return _option(_one_of({"true": True, "false": False, "yes": True, "no": False}), False)


@dataclass(frozen=True, eq=False, repr=False)
class Options:
    """A group of options."""

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """This group's share of the options. The others are for `refuse_others` to judge."""
        readers = {option.name: option.metadata["read"] for option in fields(cls)}
        values: dict[str, Any] = {}
        for name, value in named(given).items():
            try:
                values |= {name: readers[name](value)} if name in readers else {}
            except ValueError as error:
                shown = ", ".join(map(str, value)) if isinstance(value, list | tuple) else value
                raise TreecError(f"{flag_of(name)} takes {error}, not `{str(shown)[:80]}`") from None
        return cls(**values)


@dataclass(frozen=True, eq=False, repr=False)
class ReadingOptions(Options):
    """Where rows are, and how to read what could be read in two ways."""

    decimal: DecimalMark | None = _option(
        _one_of({"point": DecimalMark.POINT, "comma": DecimalMark.COMMA} | {mark: mark for mark in DecimalMark})
    )
    dates: DateOrder | None = _option(_one_of({order: order for order in DateOrder}))
    sheet: str | None = _option(_word)
    encoding: str | None = _option(_word)
    # The names of the columns of a file that has no header.
    columns: tuple[str, ...] = _option(_names, ())
    no_header: bool = _switch()
    db: str | None = _option(_word)
    table: str | None = _option(_word)


@dataclass(frozen=True, eq=False, repr=False)
class LearningOptions(Options):
    """What to learn, from which rows and columns, and how."""

    target: str | None = _option(_one_word)
    ignore: tuple[str, ...] = _option(_words, ())
    only: tuple[str, ...] = _option(_words, ())
    # Tests in the rule language: of the rows to use, and of those among them to report on and not learn from.
    where: str | None = _option(_test)
    holdout: str | None = _option(_test)
    type: Mapping[str, Type] = _option(_types, {})
    # A column, or None for every column, and a cell that counts as missing in it.
    missing: tuple[tuple[str | None, str], ...] = _option(_missing_values, ())
    method: str | None = _option(_one_of({method: method for method in ("compact", "id3", "score")}))
    tree: bool = _switch()
    trace: bool = _switch()
    exact: bool = _switch()
    max_rules: int | None = _option(_at_least(1))
    keep: Any = _option(lambda rules: rules)
    refit: Any = _option(lambda rules: rules)
    weight: str | None = _option(_word)
    balance: bool = _switch()
    cost: Mapping[tuple[str, str], float] = _option(_costs, {})
    # The classes that a score ranks against the rest.
    event: tuple[str, ...] = _option(_classes, ())
    bands: int | None = _option(_at_least(2))
    flag: float | None = _option(_share)
    # By column: `up` or `down`.
    monotone: Mapping[str, str] = _option(_directions, {})
    # By column: its texts from the lowest up, or none for their natural order.
    order: Mapping[str, tuple[str, ...]] = _option(_orders, {})
    let: tuple[str, ...] = _option(_lets, ())
    otherwise: str | None = _option(_class)
    min_rows: int | None = _option(_at_least(1))
    cv: int | None = _option(_at_least(2))

    @property
    def start_flag(self) -> str:
        """The one that names the rules that learning starts from."""
        return "--keep" if self.refit is None else "--refit"


@dataclass(frozen=True, eq=False, repr=False)
class DecisionTableOptions(Options):
    """The same names as for learning, but a decision table may have several columns of outcomes."""

    target: tuple[str, ...] = _option(_words, ())
    ignore: tuple[str, ...] = _option(_words, ())


@dataclass(frozen=True, eq=False, repr=False)
class EmittingOptions(Options):
    """How rules are written out."""

    dialect: str | None = _option(_word)
    plain: bool = _switch()
    nest: bool = _switch()
    # SQL for a table, such as `shop.loans` or dbt's `{{ ref('loans') }}`, which makes the output a whole SELECT.
    from_table: str | None = _option(_word)
    fold_names: bool = _switch()
    # What the answer's column is called, and how many columns of reasons follow it.
    as_name: str | None = _option(_word)
    reasons: int | None = _option(_at_least(1))
    template: Path | None = _option(lambda path: Path(str(path)))


@dataclass(frozen=True, eq=False, repr=False)
class BuildingOptions(Options):
    """How a source is taken, and which files are written."""

    # The definition that is taken for the answer.
    answer: str | None = _option(_word)
    # The rule file whose declarations a decision table or SQL takes.
    inputs: Any = _option(lambda rules: rules)
    decision_table: bool = _switch()
    output: tuple[Path, ...] = _option(lambda paths: tuple(map(Path, _words(paths))), ())
    force: bool = _switch()


GROUPS = (ReadingOptions, LearningOptions, EmittingOptions, BuildingOptions)


def names_in(*groups: type[Options]) -> list[str]:
    return [option.name for group in groups for option in fields(group)]


def name_of(key: str) -> str:
    """An option's name, from any of its spellings."""
    name = key.lstrip("-").replace("-", "_").lower()
    name = _ALIASES.get(name, name)
    if name not in (known := names_in(*GROUPS)):
        raise TreecError(f"there is no option `{key}`", hint=suggest(name, [*known, "rows", "data"]))
    return name


def flag_of(name: str) -> str:
    return "--" + {"from_table": "from", "as_name": "as"}.get(name, name).replace("_", "-")


def matching(pattern: str, names: Collection[str]) -> list[str] | None:
    """The names that fit a pattern, in which `*` is any text and `?` any character. None if it is a plain name."""
    if not {"*", "?"}.intersection(pattern) or fold(pattern) in map(fold, names):
        return None
    found = [name for name in names if name and fnmatchcase(fold(name), fold(pattern).replace("[", "[[]"))]
    if not found:
        raise TreecError(f"no column matches `{pattern}`", hint="`*` stands for any text, and `?` for one character")
    return found


def refuse_others(given: Mapping[str, Any], allowed: Iterable[str], job: str) -> None:
    """An option that cannot apply is never ignored."""
    allowed = set(allowed)
    for name, value in named(given).items():
        if name not in allowed and value is not False and not (isinstance(value, tuple | list | dict) and not value):
            raise TreecError(f"{flag_of(name)} does not apply to {job}")


def named(given: Mapping[str, Any]) -> dict[str, Any]:
    """The options that have a value, by their own names."""
    by_name = {name_of(key): value for key, value in given.items()}
    return {name: value for name, value in by_name.items() if value is not None}
