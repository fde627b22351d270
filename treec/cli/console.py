"""Results go to standard output; summaries, notices and progress go to standard error."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from threading import Lock, Timer
from typing import Any, TextIO

import click

from treec.errors import visible
from treec.progress import Progress, silent

_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan", "hint": "cyan"}
_LABEL = re.compile(rf"^(\S+: )?({'|'.join(_COLOURS)}):", re.MULTILINE)


def emit(text: str) -> None:
    """Generated text, as UTF-8 whatever the locale, so that `> file` gives what `-o file` would."""
    sys.stdout.buffer.write(text.encode())
    sys.stdout.buffer.flush()


def show(text: str, stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    if _takes_escapes(stream):
        text = _LABEL.sub(lambda at: (at[1] or "") + click.style(f"{at[2]}:", fg=_COLOURS[at[2]], bold=True), text)
    click.echo(text.encode(stream.encoding or "utf-8", "backslashreplace"), stream, nl=False)


def _takes_escapes(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR")


def tell(text: str) -> None:
    with suppress(OSError):  # there is nowhere else to say so
        show(text, sys.stderr)


def notify(notices: Iterable[str]) -> None:
    tell("".join(f"note: {visible(notice)}\n" for notice in notices))


def tell_written(paths: Iterable[object]) -> None:
    tell("".join(f"wrote {visible(str(path))}\n" for path in paths))


def show_json(value: Any) -> None:
    import json

    emit(json.dumps(value, indent=2) + "\n")


@contextmanager
def progress_bar(stage: str) -> Iterator[Progress]:
    """On a terminal, a bar appears once the work has taken a second."""
    if not _takes_escapes(sys.stderr):
        yield silent
        return
    bar = _LateBar(stage)
    timer = Timer(1, bar.start)
    timer.start()
    try:
        yield bar.update
    finally:
        timer.cancel()
        timer.join()
        bar.stop()


class _LateBar:
    def __init__(self, stage: str) -> None:
        self._state: tuple[str, float | None] = stage, None
        self._bar: Any = None
        self._lock = Lock()

    def start(self) -> None:
        from rich import progress
        from rich.console import Console

        columns = (progress.TextColumn("{task.description}"), progress.BarColumn(), progress.TimeElapsedColumn())
        bar = progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
        bar.add_task("")
        with self._lock:
            self._bar = bar
        self.update(*self._state)
        bar.start()

    def update(self, stage: str, done: float | None) -> None:
        with self._lock:
            self._state = stage, done
            for task in self._bar.tasks if self._bar else ():
                task.description, task.total, task.completed = stage, None if done is None else 1, done or 0

    def stop(self) -> None:
        if self._bar:
            self._bar.stop()
