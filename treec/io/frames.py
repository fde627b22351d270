"""Tables whose columns already have types: polars and pandas frames, and Parquet."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from treec.errors import TreecError
from treec.io.files import InputFile
from treec.io.records import text_of
from treec.io.sheet import Batch, Sheet

_BATCH_ROWS = 2**18


def polars_sheet(frame: pl.DataFrame | pl.LazyFrame, source: str = "<frame>") -> Sheet:
    def batches() -> Iterator[Batch]:
        done = 0
        try:
            for part in frame.lazy().collect_batches(chunk_size=_BATCH_ROWS):
                cells = pl.DataFrame([_as_cells(column).alias(str(at)) for at, column in enumerate(part)])
                yield Batch(cells, np.arange(done + 1, done + 1 + part.height))
                done += part.height
        except pl.exceptions.PolarsError as error:
            raise _unreadable(source, error) from None

    try:
        return Sheet(source, frame.collect_schema().names(), batches)
    except pl.exceptions.PolarsError as error:
        raise _unreadable(source, error) from None


def _unreadable(source: str, error: Exception) -> TreecError:
    return TreecError(f"cannot be read: {str(error).partition(chr(10))[0]}", source=source)


def _as_cells(column: pl.Series) -> pl.Series:
    if column.dtype.is_float():
        return column.cast(pl.Float64).fill_nan(None)
    if column.dtype.is_integer():
        return column
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration):
        return pl.Series([None if value is None else str(value) for value in column.to_list()], dtype=pl.String)
    return column.cast(pl.String).replace("", None)


def cells_of(values: Sequence[Any]) -> pl.Series:
    """A column of Python values."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds in ({float}, {str}) or (kinds == {int} and max(map(abs, filter(None, values)), default=0) < 2**63):
        return _as_cells(pl.Series(values))
    texts = (str(value) if isinstance(value, list | dict | tuple | set) else text_of(value) for value in values)
    return pl.Series([text or None for text in texts], dtype=pl.String)


def columns_sheet(columns: Any) -> Sheet:
    """From a pandas frame, or from a mapping of names to lists, arrays or series."""
    named = list(columns.items())
    if any(isinstance(c, str) or not hasattr(c, "__len__") or len(c) != len(named[0][1]) for _, c in named):
        raise TreecError("a mapping must hold columns of one length", hint="put a single row in a list")
    cells = pl.DataFrame([_column_cells(column).alias(str(at)) for at, (_, column) in enumerate(named)])
    return Sheet.of_batch("<frame>", [str(name) for name, _ in named], Batch(cells, np.arange(1, cells.height + 1)))


def _column_cells(column: Any) -> pl.Series:
    if isinstance(column, pl.Series):
        return _as_cells(column)
    if isinstance(getattr(column, "dtype", None), np.dtype) and column.dtype.kind in "iuf":
        return _as_cells(pl.Series(np.asarray(column, np.float64 if column.dtype.kind == "f" else column.dtype.name)))
    if hasattr(column, "factorize"):  # pandas, without the pyarrow that `polars.from_pandas` would need
        with suppress(TypeError):  # lists in cells cannot be hashed
            codes, distinct = column.factorize()
            return cells_of([*distinct.tolist(), None]).gather(codes)  # missing is -1, the last
    return cells_of(list(column))


def read_parquet(file: InputFile) -> Sheet:
    with file.binary() as stream:
        is_plain_file = file.path.is_file() and file.path.suffix.lower() != ".gz"
        return polars_sheet(pl.scan_parquet(file.path if is_plain_file else stream.read(), glob=False), file.name)
