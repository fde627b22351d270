"""Compiling the templates is a sixth of a small job, so Jinja2 keeps them compiled in a private temporary folder."""

from contextlib import suppress

from jinja2.bccache import Bucket, FileSystemBytecodeCache


class _Cache(FileSystemBytecodeCache):
    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(Exception):  # a damaged file can fail in any way, and is then written anew
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):  # a job must not fail for want of a cache
            super().dump_bytecode(bucket)


def template_cache() -> FileSystemBytecodeCache | None:
    with suppress(OSError, RuntimeError):
        return _Cache(pattern="treec-%s.cache")
    return None
