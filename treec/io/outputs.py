"""Files to write, with nothing lost: all of them or none, never over an input, never over a person's work."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from treec.errors import TreecError
from treec.io.checksum import is_untouched

_GUARDED_SUFFIXES = (".py", ".sql", ".rules", ".html", ".htm")


def check_writable(paths: Sequence[Path], inputs: Iterable[Path], force: bool = False) -> None:
    """Refuse before any work is done."""
    existing_inputs = [path for path in inputs if path.is_file()]
    for path in paths:
        if path.is_dir():
            raise TreecError("this is a folder", source=str(path), hint="name a file to write")
        if not path.resolve().parent.is_dir():
            raise TreecError(f"there is no folder `{path.parent}`", source=str(path), hint="create it first")
        if not path.is_file():
            continue
        if any(path.samefile(source) for source in existing_inputs):
            raise TreecError(
                "this is an input, and treec never overwrites one", source=str(path), hint="choose another -o"
            )
        if not force and path.suffix.lower() in _GUARDED_SUFFIXES:
            text = path.read_bytes().decode("utf-8-sig", errors="replace")
            if text.strip() and not is_untouched(text):
                message = "treec did not write this file, or it has been edited since"
                raise TreecError(message, source=str(path), hint="choose another -o, or give --force to overwrite it")


def write_all(texts: Mapping[Path, str]) -> None:
    with ExitStack() as stack:
        for path, text in texts.items():
            stream = stack.enter_context(atomic(path))
            stream.write(text.encode())
            stream.flush()


@contextmanager
def atomic(path: Path) -> Iterator[IO[bytes]]:
    """The file appears, whole, when the block ends without an error."""
    try:
        if path.exists() and not path.is_file():  # a device or a pipe cannot be replaced
            with path.open("wb") as stream:
                yield stream
            return
        real = path.resolve()
        draft = real.with_name(f".treec-{os.urandom(6).hex()}.tmp")
        try:
            with draft.open("xb") as stream:
                if real.exists():
                    shutil.copymode(real, draft)
                yield stream
            draft.replace(real)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise TreecError(f"cannot be written: {error.strerror or error}", source=str(path)) from None
