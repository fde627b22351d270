"""`audit`: check files and folders, and every CASE in them."""

from __future__ import annotations

import signal
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from treec.api.check import check, codes_in, require_means
from treec.api.load import declarations_of
from treec.api.results import Audit, Check, FileCheck
from treec.checker.solver import DEFAULT_BUDGET
from treec.errors import TreecError
from treec.io.files import InputFile
from treec.io.folders import files_in, project_of
from treec.io.formats import Format, format_of
from treec.limits import MAX_RULE_FILE_CHARACTERS
from treec.progress import Progress, silent
from treec.rules.source import Source

if TYPE_CHECKING:
    from treec.api.cases import AuditSettings
    from treec.syntax.project.schema import Schema

# With any other option, such as data, a SQL file is one list of rules.
_FOR_EVERY_CASE = {"dialect", "inputs"}
# Fewer are checked sooner than a process starts.
_FILES_FOR_A_PROCESS = 16


class _File(NamedTuple):
    path: str
    # The folder that it was found in, unless it was named.
    folder: Path | None = None


def audit(
    *paths: str | PathLike[str],
    select: Collection[str] = (),
    budget: int = DEFAULT_BUDGET,
    jobs: int = 1,
    allow_empty: bool = False,
    strict: bool = False,
    progress: Progress = silent,
    **options: Any,
) -> Audit:
    """Check each file, and the .sql and .rules files in each folder. SQL is spread over up to `jobs` processes."""
    selected, files = codes_in(select), list(dict.fromkeys(file for path in paths for file in _files(path)))
    given = {name for name, value in options.items() if value is not None}
    require_means(selected, bool(given & {"data", "db", "table"}), bool(given & {"baseline", "baseline_where"}))
    kinds = {format_of(file.path) for file in files}
    scripts = [file for file in files if format_of(file.path) is Format.SQL and given <= _FOR_EVERY_CASE]
    results: dict[_File, Check | FileCheck | TreecError] = {}
    notices: list[str] = []
    for done, pair in enumerate(_check_scripts(scripts, selected, budget, options, jobs, notices), 1):
        results.update([pair])
        progress("checking", done / len(files))
    for file in (file for file in files if file not in results):
        # An option that is for some of the files is not refused by the others.
        kind = format_of(file.path)
        unused = ["dialect"] * (Format.SQL in kinds and kind is not Format.SQL)
        unused += ["inputs"] * (kind is Format.RULES and len(kinds) > 1)
        try:
            results[file] = check(
                file.path, select=selected, budget=budget, strict=strict, **options | dict.fromkeys(unused)
            )
        except TreecError as error:
            results[file] = error
        progress("checking", len(results) / len(files))
    ordered = [results[file] for file in files]
    if not allow_empty and (nothing := _nothing_checked(paths, ordered)):
        ordered = [nothing]
    errors = [each for each in ordered if isinstance(each, TreecError)]
    return Audit([each for each in ordered if not isinstance(each, TreecError)], errors, tuple(notices), strict)


def _files(path: str | PathLike[str]) -> Iterator[_File]:
    if Path(path).is_dir():
        yield from (_File(str(file), Path(path)) for file in files_in(Path(path), (Format.SQL, Format.RULES)))
    else:
        yield _File(fspath(path))


def _nothing_checked(paths: Sequence[str | PathLike[str]], results: Sequence[object]) -> TreecError | None:
    """A check that passes because it found nothing to check is most likely a mistake."""
    scripts = [each for each in results if isinstance(each, FileCheck)]
    if len(paths) > 1 or len(scripts) < len(results) or any(each.cases for each in scripts):
        return None
    if len(scripts) == 1 and scripts[0].skipped:
        return scripts[0].skipped[0].error
    if any(each.skipped for each in scripts):
        return None
    hint = "give a .rules file, or SQL with a CASE … END; --allow-empty lets this pass"
    return TreecError("there is no CASE expression here", source=fspath(paths[0]) if paths else None, hint=hint)


def _check_scripts(
    files: Sequence[_File],
    selected: tuple[str, ...],
    budget: int,
    options: Mapping[str, Any],
    jobs: int,
    notices: list[str],
) -> Iterator[tuple[_File, Check | FileCheck | TreecError]]:
    if not files:
        return
    from concurrent.futures import ProcessPoolExecutor

    from treec.api.cases import AuditSettings

    search = AuditSettings(selected, budget, options.get("dialect"), declarations_of(options))
    notices += search.declarations.notices if search.declarations else ()
    roots = [project_of(Path(file.path)) or file.folder for file in files]
    schemas = {root: _schema_in(root, notices) if root else {} for root in dict.fromkeys(roots)}
    work = partial(_check_script, search), files, [schemas[root] for root in roots]
    if (processes := min(jobs, len(files) // _FILES_FOR_A_PROCESS)) < 2:
        yield from zip(files, map(*work), strict=True)
        return
    # Ctrl-C is for the parent to act on.
    pool = ProcessPoolExecutor(processes, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN))
    try:
        yield from zip(files, pool.map(*work, chunksize=_FILES_FOR_A_PROCESS // 2), strict=True)
    finally:
        pool.shutdown(cancel_futures=True)


def _check_script(search: AuditSettings, file: _File, schema: Schema) -> FileCheck | TreecError:
    from treec.api.cases import check_script

    try:
        opened = InputFile(file.path)
        source = Source(opened.name, opened.read_text(MAX_RULE_FILE_CHARACTERS))
        checked = check_script(source, schema, search, file.folder is None, opened.case)
        return replace(checked, notices=(*opened.notices, *checked.notices))
    except TreecError as error:
        return error


def _schema_in(folder: Path, notices: list[str]) -> Schema:
    from treec.io.spec import read_document
    from treec.syntax.project.schema import columns_in

    schema = defaultdict[str, dict[str, Any]](dict)
    for path in files_in(folder, [Format.YAML]):
        try:
            file = InputFile(path)
            if b"_type" in path.read_bytes():
                for table, name, kind in columns_in(read_document(file)):
                    schema[table][name] = kind if schema[table].get(name, kind) is kind else None
        except (TreecError, OSError) as error:
            notices.append(f"no types were taken from {path}: {getattr(error, 'message', None) or error}")
    return dict(schema)
