"""Tables whose columns already have types: polars and pandas frames, and Parquet."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from treec.errors import TreecError
from treec.io.cells import declared_zones, opaque_kind, real_numbers, text_of
from treec.io.files import InputFile
from treec.io.sheet import Batch, Sheet
from treec.rules.spelling import LARGEST_EXACT_INTEGER
from treec.rules.statements import Input
from treec.rules.types import Type

_BATCH_ROWS = 2**18
# By the types of a column's values, None aside.
_DTYPES: dict[frozenset[type], type[pl.DataType]] = {
    frozenset(): pl.Null,
    frozenset({str}): pl.String,
    frozenset({bool}): pl.Boolean,
    frozenset({int}): pl.Int64,
    frozenset({float}): pl.Float64,
    frozenset({int, float}): pl.Float64,
}


def polars_sheet(frame: pl.DataFrame | pl.LazyFrame, source: str = "<frame>") -> Sheet:
    def batches() -> Iterator[Batch]:
        done = 0
        try:
            for part in frame.lazy().collect_batches(chunk_size=_BATCH_ROWS):
                cells = pl.DataFrame([as_cells(column).alias(str(at)) for at, column in enumerate(part)])
                yield Batch(cells, np.arange(done + 1, done + 1 + part.height))
                done += part.height
        except pl.exceptions.PolarsError as error:
            raise _unreadable(source, error) from None

    try:
        schema = frame.collect_schema()
    except pl.exceptions.PolarsError as error:
        raise _unreadable(source, error) from None
    kinds = {name.strip(): kind for name, kind in schema.items()}
    opaque = {name: noun for name, kind in kinds.items() if (noun := _opaque_dtype(kind))}
    return Sheet(source, schema.names(), batches, declared=_declared(kinds), opaque=opaque)


def _unreadable(source: str, error: Exception) -> TreecError:
    return TreecError(f"cannot be read: {str(error).partition(chr(10))[0]}", source=source)


def _opaque_dtype(kind: pl.DataType) -> str | None:
    return "objects" if kind == pl.Object else opaque_kind([kind.to_python()])


def _declared(kinds: Mapping[str, pl.DataType]) -> dict[str, Input]:
    """What a column's type says that its cells, as text, do not."""
    declared = {}
    for name, kind in kinds.items():
        if isinstance(kind, pl.Datetime) and kind.time_zone:
            declared[name] = Input(name, Type.DATE, zone=kind.time_zone)
        elif isinstance(kind, pl.Decimal) and kind.scale:
            declared[name] = Input(name, Type.NUMBER)
    return declared


def as_cells(column: pl.Series) -> pl.Series:
    """A typed column as a `Batch` holds it."""
    if column.dtype.is_float():
        column = column.cast(pl.Float64)
        return column.fill_nan(None) if math.isnan(column.sum()) else column
    if column.dtype.is_integer():
        return column
    if _opaque_dtype(column.dtype):
        return pl.Series([None if value is None else str(value) for value in column.to_list()], dtype=pl.String)
    texts = column.cast(pl.String)
    return texts.replace("", None) if (texts == "").any() else texts


def cells_of(values: Sequence[Any]) -> pl.Series:
    """A column of Python values."""
    if (series := series_of(values, set(map(type, values)))) is not None:
        return as_cells(series)
    return pl.Series([text_of(value) or None for value in values], dtype=pl.String)


def series_of(values: Sequence[Any], kinds: set[type]) -> pl.Series | None:
    """The values, which are of these `kinds`, if one type of polars holds them all exactly."""
    dtype = _DTYPES.get(frozenset(kinds - {type(None)}))
    # An integer may be too large, and a text may hold half of a surrogate pair.
    with suppress(OverflowError, TypeError, UnicodeEncodeError):
        series = None if dtype is None else pl.Series(values, dtype=dtype)
        is_rounded = series is not None and {int, float} <= kinds and (series.abs() >= LARGEST_EXACT_INTEGER).any()
        return None if is_rounded else series
    return None


class _Column(NamedTuple):
    cells: pl.Series
    # What the cells were made from: a type of polars, or else Python's values, without repeats where that is cheap.
    kind: pl.DataType = pl.Null()
    values: Sequence[Any] = ()


def columns_sheet(columns: Any) -> Sheet:
    """From a pandas frame, or from a mapping of names to lists, arrays or series."""
    named = list(columns.items())
    if any(isinstance(c, str) or not hasattr(c, "__len__") or len(c) != len(named[0][1]) for _, c in named):
        raise TreecError("a mapping must hold columns of one length", hint="put a single row in a list")
    headers, read = [str(name) for name, _ in named], [_column(column) for _, column in named]
    cells = pl.DataFrame([column.cells.alias(str(at)) for at, column in enumerate(read)])
    by_name = dict(zip(map(str.strip, headers), read, strict=True))
    nouns = {name: _opaque_dtype(c.kind) or opaque_kind(set(map(type, c.values))) for name, c in by_name.items()}
    return Sheet(
        "<frame>",
        headers,
        lambda: iter([Batch(cells, np.arange(1, cells.height + 1))]),
        declared=_declared({name: column.kind for name, column in by_name.items()})
        | declared_zones({name: column.values for name, column in by_name.items()}),
        opaque={name: noun for name, noun in nouns.items() if noun},
        real_numbers=lambda name: real_numbers(by_name[name].values),
    )


def _column(column: Any) -> _Column:
    if isinstance(column, pl.Series):
        return _Column(as_cells(column), column.dtype)
    if isinstance(getattr(column, "dtype", None), np.dtype) and column.dtype.kind in "iuf":
        kind = np.float64 if column.dtype.kind == "f" else column.dtype.name
        return _Column(as_cells(pl.Series(np.asarray(column, kind))))
    if hasattr(column, "factorize"):  # pandas, without the pyarrow that `polars.from_pandas` would need
        with suppress(TypeError, NotImplementedError):  # lists in cells cannot be hashed
            codes, distinct = column.factorize()
            values = [*distinct.tolist(), None]
            return _Column(cells_of(values).gather(codes), values=values)  # missing is -1, the last
    values = list(column)
    return _Column(cells_of(values), values=values)


def read_parquet(file: InputFile) -> Sheet:
    with file.binary() as stream:
        is_plain_file = file.path.is_file() and not file.is_gzipped
        return polars_sheet(pl.scan_parquet(file.path if is_plain_file else stream.read(), glob=False), file.name)
