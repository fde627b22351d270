"""Compiling the templates and the grammar is a third of a small job, so both are kept in the user's cache."""

from __future__ import annotations

from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_cache_path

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

    folder = _folder()
    return TemplateCache(str(folder), "%s.cache") if folder else None


def grammar_cache(name: str) -> str | bool:
    """For Lark's `cache`, whose own folder would be open to other users."""
    folder = _folder()
    return str(folder / f"{name}.cache") if folder else False


def _folder() -> Path | None:
    with suppress(OSError, RuntimeError):  # there may be no home, or none to write in
        return user_cache_path("treec", appauthor=False, ensure_exists=True)
    return None
