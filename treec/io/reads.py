"""Which files a job has read, so that none of them is overwritten by its outputs."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

_records: ContextVar[tuple[set[Path], ...]] = ContextVar("reads", default=())


def note_read(path: Path) -> None:
    """Whatever opens a user's file calls this, on the job's own thread."""
    for record in _records.get():
        record.add(path.absolute())


@contextmanager
def recording_reads() -> Iterator[set[Path]]:
    record: set[Path] = set()
    token = _records.set((*_records.get(), record))
    try:
        yield record
    finally:
        _records.reset(token)


def reads_so_far() -> set[Path]:
    return set().union(*_records.get())
