"""Files to write, with nothing lost: all of them or none, never over an input, never over a person's work."""

import filecmp
import os
import re
import shutil
import stat
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from treec.errors import TreecError
from treec.io.checksum import is_untouched
from treec.io.reads import reads_so_far
from treec.limits import MAX_LINE_CHARACTERS


def has_intact_checksum(file: IO[bytes]) -> bool:
    return is_untouched(file.read().decode("utf-8-sig", errors="replace"))


def ends_with_columns(pattern: str) -> Callable[[IO[bytes]], bool]:
    """CSV has no place for a checksum, so a command knows its own by the columns that it adds."""
    ending = re.compile(rf"(?:^|,){pattern}\r?\n".encode())
    return lambda file: ending.search(file.readline(MAX_LINE_CHARACTERS)) is not None


@dataclass(frozen=True)
class Writer:
    """Writes files whole or not at all, and over nothing that would be lost."""

    force: bool = False
    # Whether a file is this command's own earlier output, which may be replaced.
    is_own: Callable[[IO[bytes]], bool] = has_intact_checksum
    # Files that were read before this job began.
    inputs: Collection[Path] = ()

    def check(self, path: Path, draft: Path | None = None) -> None:
        """Refuse a path that must not be written. It is called before the work, and again before the renaming."""
        with _errors(path):
            if not Path(os.path.realpath(path)).parent.is_dir():
                raise TreecError(f"there is no folder `{path.parent}`", source=str(path), hint="create it first")
            if path.is_dir():
                raise TreecError("this is a folder", source=str(path), hint="name a file to write")
            if not _is_file(path):
                return
            if any(source.exists() and path.samefile(source) for source in (*self.inputs, *reads_so_far())):
                message = "this is an input, and treec never overwrites one"
                raise TreecError(message, source=str(path), hint="choose another -o")
            if self.force or (draft and filecmp.cmp(path, draft, shallow=False)):
                return
            with path.open("rb") as file:
                is_blank = not any(chunk.strip() for chunk in iter(lambda: file.read(2**16), b""))
                file.seek(0)
                if not is_blank and not self.is_own(file):
                    message = "treec did not write this file, or another command did, or it has been edited since"
                    hint = "choose another -o, or give --force to overwrite it"
                    raise TreecError(message, source=str(path), hint=hint)

    def write(self, texts: Mapping[Path, str]) -> None:
        with self._streams(texts) as streams:
            for path, text in texts.items():
                with _errors(path):
                    streams[path].write(text.encode())

    @contextmanager
    def stream(self, path: Path) -> Iterator[IO[bytes]]:
        with _errors(path), self._streams([path]) as streams:
            yield streams[path]

    @contextmanager
    def _streams(self, paths: Collection[Path]) -> Iterator[dict[Path, IO[bytes]]]:
        """The files appear, whole, when the block ends without an error."""
        streams: dict[Path, IO[bytes]] = {}
        drafts: dict[Path, Path] = {}
        with ExitStack() as cleanup:
            for path in paths:
                with _errors(path):
                    if path.exists() and not _is_file(path):  # a device or a pipe cannot be replaced
                        streams[path] = cleanup.enter_context(path.open("wb"))
                        continue
                    drafts[path] = Path(os.path.realpath(path)).with_name(f".treec-{os.urandom(6).hex()}.tmp")
                    cleanup.callback(drafts[path].unlink, missing_ok=True)
                    streams[path] = cleanup.enter_context(drafts[path].open("xb"))
                    if _is_file(path):
                        shutil.copymode(path, drafts[path])
            yield streams
            for path, draft in drafts.items():
                with _errors(path):
                    streams[path].close()
                self.check(path, draft)
            for path, draft in drafts.items():
                with _errors(path):
                    draft.replace(os.path.realpath(path))


def _is_file(path: Path) -> bool:
    """Unlike `Path.is_file`, it does not pass over a loop of links."""
    try:
        return stat.S_ISREG(path.stat().st_mode)
    except FileNotFoundError:
        return False


@contextmanager
def _errors(path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise TreecError(f"cannot be written: {error.strerror or error}", source=str(path)) from None
