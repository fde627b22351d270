"""The files of a folder, and the dbt project that a file belongs to."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

from treec.errors import TreecError
from treec.io.formats import Format, format_of

_PROJECT_FILE = "dbt_project.yml"
# Where dbt puts what it writes and what it fetches.
_NOT_THE_PROJECTS_OWN = ("target", "dbt_packages")


def files_in(folder: Path, formats: Collection[Format]) -> Iterator[Path]:
    """At any depth, in order. Hidden folders are left out, and so are dbt's own."""
    for parent, folders, names in os.walk(folder, onerror=_refuse):
        left_out = _NOT_THE_PROJECTS_OWN if _PROJECT_FILE in names else ()
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in left_out)
        yield from (Path(parent, name) for name in sorted(names) if format_of(name) in formats)


def _refuse(error: OSError) -> None:
    raise TreecError(f"cannot be read: {error.strerror}", source=error.filename)


def project_of(path: Path) -> Path | None:
    path = path.absolute()
    return next((folder for folder in (path, *path.parents) if (folder / _PROJECT_FILE).is_file()), None)
