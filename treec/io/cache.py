"""Compiling the templates and the grammar is a third of a small job, so both are kept in a private temporary folder."""

from contextlib import suppress
from functools import cache

from jinja2.bccache import Bucket, FileSystemBytecodeCache


class _TemplateCache(FileSystemBytecodeCache):
    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(Exception):  # a damaged file can fail in any way, and is then written anew
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):  # a job must not fail for want of a cache
            super().dump_bytecode(bucket)


@cache
def template_cache() -> FileSystemBytecodeCache | None:
    with suppress(OSError, RuntimeError):
        return _TemplateCache(pattern="treec-%s.cache")
    return None


def grammar_cache(name: str) -> str | bool:
    """For Lark's `cache`, whose own folder would be open to other users."""
    templates = template_cache()
    return f"{templates.directory}/treec-{name}.cache" if templates else False
