"""Files to read: a path or standard input, gzipped or not, as bytes or as text."""

import codecs
import gzip
import io
import re
import signal
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, cached_property, lru_cache
from os import PathLike, fspath
from pathlib import Path
from typing import IO, Self, TextIO, cast

from treec.errors import TreecError, suggest
from treec.io.formats import case_named_in, format_of
from treec.io.reads import note_read
from treec.limits import MAX_EXPANSION, MAX_LINE_CHARACTERS
from treec.notices import Notice

STANDARD_INPUT, STANDARD_INPUT_NAME = "-", "<stdin>"
_ENCODING_SAMPLE = 2 * 2**20
_BLOCK_CHARACTERS = 2**22
_LARGEST_REUSED_BYTES = 31 * 2**20
# Half of a surrogate pair, which no text holds, marks the bytes that cannot be decoded.
_BAD_BYTES = "\udfff"
codecs.register_error("treec.mark", lambda error: (_BAD_BYTES, cast(UnicodeDecodeError, error).end))


class InputFile:
    """A file to read. It can be opened any number of times, even if it is a pipe."""

    def __init__(self, path: str | PathLike[str], takes_encoding: bool = True) -> None:
        if re.match(r"[\w+]{2,}://", fspath(path)):  # not shown, as it may hold a password
            raise TreecError("a URL was given where a file belongs", hint="give a database as --db URL --table NAME")
        # The alias, or the line, of one CASE of a SQL file.
        path, self.case = case_named_in(path)
        self.path = Path(path)
        self.is_standard_input = fspath(path) == STANDARD_INPUT
        self.name = STANDARD_INPUT_NAME if self.is_standard_input else fspath(path)
        self.format = format_of(path)
        # Whether --encoding is for this file.
        self._takes_encoding = takes_encoding and (self.format is None or self.format.is_table)
        self.is_gzipped = self.path.suffix.lower() == ".gz"
        # What was guessed in reading it as text.
        self.notices: list[Notice] = []
        note_read(Path("/dev/stdin") if self.is_standard_input else self.path)

    @classmethod
    def of(cls, source: object) -> Self | None:
        """The file that a source is or names, if any."""
        if isinstance(source, cls):
            return source
        return cls(source) if isinstance(source, str | PathLike) else None

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        try:
            with self.path.open("rb") if self._piped is None else io.BytesIO(self._piped) as stream:
                yield cast(IO[bytes], gzip.open(stream)) if self.is_gzipped else stream  # noqa: SIM115
        except FileNotFoundError:
            neighbours = (str(path) for path in self.path.parent.glob("*"))
            raise TreecError("there is no such file", source=self.name, hint=suggest(self.name, neighbours)) from None
        except (OSError, EOFError, zlib.error) as error:
            raise TreecError(f"cannot be read: {getattr(error, 'strerror', None) or error}", source=self.name) from None

    @contextmanager
    def text(self, encoding: str | None = None) -> Iterator[TextIO]:
        """The file as text, in the given encoding or else a detected one. Line ends are left as they are."""
        codec = _codec(encoding) if encoding else self._encoding
        try:
            with self.binary() as stream:
                yield io.TextIOWrapper(stream, codec, newline="")
        except UnicodeError:
            line, column = self._first_bad_byte(codec)
            remedy = "name its --encoding" if self._takes_encoding else "save it as UTF-8"
            remedy = f"mend this character or {remedy}" if line else remedy
            hint = f"if it is text, {remedy}; if not, give it its usual extension, such as .xlsx or .parquet"
            message = f"this is not text in {encoding or 'any one encoding'}"
            raise TreecError(message, source=self.name, line=line, column=column, hint=hint) from None

    def lines(self, stream: TextIO) -> Iterator[str]:
        while line := stream.readline(MAX_LINE_CHARACTERS):
            if len(line) == MAX_LINE_CHARACTERS:
                raise self._long_line()
            yield line

    @contextmanager
    def utf8(self, encoding: str | None, size: int) -> Iterator[Iterator[bytes]]:
        """The text in chunks of UTF-8, not yet validated. Only the last is shorter than `size`."""
        _have_memory_reused()
        with self.text(encoding) as stream:
            if (codec := codecs.lookup(stream.encoding).name) not in ("utf-8", "utf-8-sig"):
                yield iter(lambda: stream.read(size).encode(), b"")
                return
            if codec == "utf-8-sig" and stream.buffer.read(3) != codecs.BOM_UTF8:
                stream.buffer.seek(0)
            yield iter(lambda: stream.buffer.read(size), b"")

    def whole_lines(self, chunks: Iterator[bytes], size: int, prefix: bytes) -> Iterator[bytes]:
        """Those chunks, cut at the ends of lines, each after the prefix."""
        rest = b""
        for chunk in chunks:
            # A return at the very end may be half of a line's end.
            end = len(chunk) if len(chunk) < size else chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1
            if end:
                yield prefix + rest + memoryview(chunk)[:end]
            rest = chunk[end:] if end else rest + chunk
            if len(rest) >= MAX_LINE_CHARACTERS and len(rest.decode(errors="ignore")) >= MAX_LINE_CHARACTERS:
                raise self._long_line()
        if rest:
            yield prefix + rest

    @property
    def size(self) -> int:
        """In bytes, as it is stored."""
        return self.path.stat().st_size if self._piped is None else len(self._piped)

    @property
    def most_text(self) -> int:
        """How much of it may be held at once."""
        return max(MAX_LINE_CHARACTERS, MAX_EXPANSION * self.size)

    def read_text(self, limit: int | None = None, encoding: str | None = None) -> str:
        if limit is None:
            return "".join(self._blocks(encoding))
        with self.text(encoding) as stream:
            text = stream.read(limit + 1)
        if len(text) > limit:
            raise TreecError(f"this file is over the limit of {limit:,} characters", source=self.name)
        return text

    def _blocks(self, encoding: str | None = None) -> Iterator[str]:
        """The text, in blocks of whole lines. A small gzipped file can hold more of it than memory can."""
        with self.text(encoding) as stream:
            room = self.most_text
            lines = self.lines(stream) if self.is_gzipped else stream
            while block := stream.read(_BLOCK_CHARACTERS) + next(lines, ""):
                if self.is_gzipped and (room := room - len(block)) < 0:
                    message = f"unzipped, this is over the limit of {MAX_EXPANSION} times its size"
                    raise TreecError(message, source=self.name, hint="unzip it first")
                yield block

    def _first_bad_byte(self, codec: str) -> tuple[int, int] | tuple[None, None]:
        """Its line and column. A decoder knows only its place in one chunk, so the file is read again."""
        line = column = 1
        # A codec may refuse the file as a whole, as UTF-16 does one with no byte order mark.
        with self.binary() as stream, suppress(UnicodeError):
            text = io.TextIOWrapper(stream, codec, "treec.mark")
            while block := text.read(io.DEFAULT_BUFFER_SIZE):
                before, found, _ = block.partition(_BAD_BYTES)
                line += before.count("\n")
                column = len(before) - before.rfind("\n") if "\n" in before else column + len(before)
                if found:
                    return line, column
        return None, None

    def _long_line(self) -> TreecError:
        return TreecError(f"a line is over the limit of {MAX_LINE_CHARACTERS:,} characters", source=self.name)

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
        era = chardet.EncodingEra.MODERN_WEB
        guesses = chardet.detect_all(sample, ignore_threshold=True, encoding_era=era, max_bytes=_ENCODING_SAMPLE)
        best = max(guesses, key=lambda guess: _likelihood(guess["encoding"], guess["confidence"]))
        # Only the start is sampled, so that large files stream; UTF-8 may follow a start that is all ASCII.
        encoding = (best["encoding"] or "ascii").replace("ascii", "utf-8")
        if not encoding.lower().startswith("utf"):
            word = re.search(r"\w{0,20}[^\0-\x7f][\w\x80-\U0010ffff]{0,20}", sample.decode(encoding, "ignore"))
            message = f"the encoding was guessed to be {encoding}, which reads `{word[0] if word else ''}`"
            remedy = "give --encoding" if self._takes_encoding else f"save {self.name} as UTF-8"
            self.notices.append(Notice("encoding", f"{message}; if that is wrong, {remedy}"))
        return encoding


def _likelihood(encoding: str | None, confidence: float) -> float:
    """A few accents fit several code pages. Western is the commonest, and Baltic outscores it on a Nordic word."""
    return {"Windows-1252": 1.5 * confidence, "Windows-1257": confidence - 0.015}.get(encoding or "", confidence)


def _codec(encoding: str) -> str:
    try:
        return "utf-8-sig" if "é".encode(encoding, "replace") == "é".encode() else encoding
    except (LookupError, ValueError):
        raise TreecError(f"there is no encoding `{encoding}`", hint="give one such as utf-8 or windows-1250") from None


@cache
def _have_memory_reused() -> None:
    """Until it has once freed a piece this large, glibc gives each chunk's memory back, and every page faults anew."""
    bytes(_LARGEST_REUSED_BYTES)


@lru_cache(maxsize=1)
def _everything_in(stream: TextIO | None) -> bytes:
    if stream is None:
        raise OSError("standard input is closed")
    if sys.platform != "win32":
        # Polars sets reads to resume after Ctrl-C, which would leave this one waiting for ever.
        signal.siginterrupt(signal.SIGINT, True)
    return stream.buffer.read()
