"""Files to read: a path or standard input, gzipped or not, as bytes or as text."""

import gzip
import io
import re
import signal
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache
from os import PathLike, fspath
from pathlib import Path
from typing import IO, Self, TextIO, cast

from treec.errors import TreecError, suggest
from treec.io.formats import format_of
from treec.io.reads import note_read

STANDARD_INPUT, STANDARD_INPUT_NAME = "-", "<stdin>"
YAML_SUFFIXES = (".yaml", ".yml")
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".json", ".jsonl", ".parquet", *YAML_SUFFIXES)
_ENCODING_SAMPLE = 2 * 2**20


class InputFile:
    """A file to read. It can be opened any number of times, even if it is a pipe."""

    def __init__(self, path: str | PathLike[str]) -> None:
        if re.match(r"[\w+]{2,}://", fspath(path)):  # not shown, as it may hold a password
            raise TreecError("a URL was given where a file belongs", hint="give a database as --db URL --table NAME")
        self.path = Path(path)
        self.is_standard_input = fspath(path) == STANDARD_INPUT
        self.name = STANDARD_INPUT_NAME if self.is_standard_input else fspath(path)
        self.suffix = Path(self.path.name.lower().removesuffix(".gz")).suffix
        self.format = format_of(path)
        if not self.is_standard_input:
            note_read(self.path)

    @classmethod
    def of(cls, source: object) -> Self | None:
        """The file that a source is or names, if any."""
        if isinstance(source, cls):
            return source
        return cls(source) if isinstance(source, str | PathLike) else None

    def __fspath__(self) -> str:
        return fspath(self.path)

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        try:
            with self.path.open("rb") if self._piped is None else io.BytesIO(self._piped) as stream:
                yield cast(IO[bytes], gzip.open(stream)) if self.path.suffix.lower() == ".gz" else stream  # noqa: SIM115
        except FileNotFoundError:
            neighbours = (str(path) for path in self.path.parent.glob("*"))
            raise TreecError("there is no such file", source=self.name, hint=suggest(self.name, neighbours)) from None
        except (OSError, EOFError, zlib.error) as error:
            raise TreecError(f"cannot be read: {getattr(error, 'strerror', None) or error}", source=self.name) from None

    @contextmanager
    def text(self) -> Iterator[TextIO]:
        """Line ends are left as they are."""
        try:
            with self.binary() as stream:
                yield io.TextIOWrapper(stream, self._encoding, newline="")
        except UnicodeError:
            hint = "if it is text, save it as UTF-8; if not, give it its usual extension, such as .xlsx or .parquet"
            raise TreecError("this is not text in any one encoding", source=self.name, hint=hint) from None

    def read_text(self, limit: int | None = None) -> str:
        with self.text() as stream:
            text = stream.read(-1 if limit is None else limit + 1)
        if limit is not None and len(text) > limit:
            raise TreecError(f"this file is over the limit of {limit:,} characters", source=self.name)
        return text

    @cached_property
    def _piped(self) -> bytes | None:
        if self.is_standard_input:
            return _everything_in(sys.stdin)
        return self.path.read_bytes() if self.path.is_fifo() else None

    @cached_property
    def _encoding(self) -> str:
        import chardet

        with self.binary() as stream:
            sample = stream.read(_ENCODING_SAMPLE + 1)
        found = chardet.detect(sample, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=_ENCODING_SAMPLE)
        # Only the start is sampled, so that large files stream; UTF-8 may follow a start that is all ASCII.
        return (found["encoding"] or "ascii").replace("ascii", "utf-8")


@lru_cache(maxsize=1)
def _everything_in(stream: TextIO) -> bytes:
    if sys.platform != "win32":
        # Polars sets reads to resume after Ctrl-C, which would leave this one waiting for ever.
        signal.siginterrupt(signal.SIGINT, True)
    return stream.buffer.read()
