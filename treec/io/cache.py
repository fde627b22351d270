"""Compiling the templates and the grammar is a third of a small job, so both are kept in a private temporary folder."""

from __future__ import annotations

import os
import stat
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jinja2 import BytecodeCache


@cache
def template_cache() -> BytecodeCache | None:
    from jinja2.bccache import Bucket, FileSystemBytecodeCache

    class TemplateCache(FileSystemBytecodeCache):
        def load_bytecode(self, bucket: Bucket) -> None:
            with suppress(Exception):  # a damaged file can fail in any way, and is then written anew
                super().load_bytecode(bucket)

        def dump_bytecode(self, bucket: Bucket) -> None:
            with suppress(OSError):  # a job must not fail for want of a cache
                super().dump_bytecode(bucket)

    folder = _private_folder()
    return TemplateCache(str(folder), "%s.cache") if folder else None


def grammar_cache(name: str) -> str | bool:
    """For Lark's `cache`, whose own folder would be open to other users."""
    folder = _private_folder()
    return str(folder / f"{name}.cache") if folder else False


def _private_folder() -> Path | None:
    """What is cached is run, so no one else may have made the folder, or be able to write in it."""
    with suppress(OSError):
        user = None if sys.platform == "win32" else os.getuid()  # there, each user has a temporary folder
        folder = Path(tempfile.gettempdir(), f"treec-cache-{user or 0}")
        folder.mkdir(stat.S_IRWXU, exist_ok=True)
        status = folder.lstat()
        is_own = stat.S_ISDIR(status.st_mode) and status.st_uid == user and not status.st_mode & 0o077
        return folder if is_own or user is None else None
    return None
