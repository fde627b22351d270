"""The engines that run inside this process, on files: SQLite and DuckDB."""

import re
from glob import glob
from os.path import expanduser, isfile
from pathlib import Path
from typing import Any, ClassVar
from urllib.parse import unquote

from treec.engines.engine import Engine, EngineColumn, Storage
from treec.engines.url import Url
from treec.errors import TreecError
from treec.io.reads import note_read
from treec.rules.types import Type

_DELIMITED = r"(?i)\.(csv|tsv|txt)(\.gz)?$"


def files_matching(pattern: str) -> list[Path]:
    """The files on this machine that a path or a glob names."""
    found = glob(expanduser(pattern), recursive=True, include_hidden=True) or [pattern]
    return [path for path in map(Path, sorted(found)) if isfile(path)]


def _file(url: Url) -> Path | None:
    """sqlite:///relative.db and sqlite:////absolute.db; None is a database in memory."""
    path = unquote(url.rest.partition("?")[0]).removeprefix("/")
    if path in ("", ":memory:"):
        return None
    if not Path(path).is_file():
        hint = f"write {url.scheme}:///relative/path or {url.scheme}:////absolute/path"
        raise TreecError(f"there is no file `{path}`", source=url.shown, hint=hint)
    note_read(Path(path))
    return Path(path)


_SQLITE_TYPES = {Storage.INTEGER: "integer", Storage.REAL: "real", Storage.STRING: "text", Storage.OPAQUE: "blob"}


class Sqlite(Engine):
    name, driver, has_nan = "sqlite", "sqlite3", False
    totals_fence = " LIMIT -1 OFFSET 0"
    # It has no regular expressions, but a comparison with a cast holds only for a plain number.
    from_text: ClassVar = {
        Type.NUMBER: "CASE WHEN CAST({c} AS NUMERIC) = {c} THEN CAST({c} AS REAL) END",
        Type.DATE: "CASE WHEN date(substr(trim({c}), 1, 10), '+0 days') = substr(trim({c}), 1, 10)"
        " AND substr(trim({c}), 11, 1) IN ('', ' ', 'T') THEN substr(trim({c}), 1, 10) END",
    }
    double, long_integers = from_text[Type.NUMBER], "integer"

    def columns(self, relation: str) -> list[EngineColumn]:
        """A declared type binds no cell here, so each column goes by the most demanding of all its cells."""
        ranks = [Storage.INTEGER, Storage.STRING, Storage.REAL, Storage.STRING, Storage.OPAQUE]
        # Text that is a number or a marker ranks below a real number, whose text would lose digits.
        rank = (
            "max(CASE typeof({c}) WHEN 'real' THEN 2 WHEN 'blob' THEN 4 WHEN 'text' THEN CASE"
            " WHEN CAST({c} AS NUMERIC) = {c} OR lower(trim({c})) IN ({markers}) THEN 1 ELSE 3 END ELSE 0 END)"
        )
        names = self.query(f"SELECT * FROM {relation} LIMIT 0")[0]
        selected = ", ".join(rank.format(c=self.dialect.identifier(n), markers=self.dialect.markers) for n in names)
        storages = [ranks[found or 0] for found in self.rows(f"SELECT {selected} FROM {relation}")[0]]
        return [EngineColumn(name, _SQLITE_TYPES[each], each) for name, each in zip(names, storages, strict=True)]

    def _connect(self, module: Any, read_only: bool) -> Any:
        path = _file(self.url)
        return module.connect(f"{path.resolve().as_uri()}?mode=ro" if path else ":memory:", uri=True)

    def _bound(self, value: Any) -> Any:
        return value.isoformat() if hasattr(value, "isoformat") else value


class Duckdb(Engine):
    name = driver = "duckdb"
    sample_fence = " OFFSET 0"
    storages: ClassVar = {
        r"u?(tiny|small|big|huge)int|u?integer|decimal\(\d+,0\)": Storage.INTEGER,
        r"float|double|decimal\(\d+,\d+\)": Storage.REAL,
        r"boolean": Storage.BOOLEAN,
        r"date|timestamp(_[mn]?s)?": Storage.DATE,
        r"timestamp with time zone": Storage.INSTANT,
        r"varchar": Storage.STRING,
        r"enum\(.*\)|json": Storage.OTHER,
        r"(?s).*": Storage.OPAQUE,
    }
    from_text: ClassVar = {
        # The cast takes nothing else but 1_000, and is several times faster than the pattern.
        Type.NUMBER: "CASE WHEN NOT contains({c}, '_') THEN TRY_CAST({c} AS DOUBLE) END",
        Type.DATE: "CASE WHEN regexp_matches({c}, {pattern}) THEN TRY_CAST(substr(trim({c}), 1, 10) AS DATE) END",
    }
    day_in_zone = "CAST(timezone({z}, TRY_CAST({c} AS TIMESTAMPTZ)) AS DATE)"
    without_nan = "CASE WHEN NOT isnan({c}) THEN {c} END"
    long_integers = None  # its dialect takes no number for text

    def _connect(self, module: Any, read_only: bool) -> Any:
        # DuckDB runs inside this process, and would take most of the machine's memory for its cache.
        path, config = _file(self.url), {"memory_limit": "400MB", **self.url.options}
        connection = module.connect(str(path or ":memory:"), read_only=path is not None, config=config)
        connection.execute("SET enable_progress_bar = false")
        return connection

    def _cursor(self) -> Any:
        return self._connection  # a cursor would be a new session, without the temporary table

    def relation(self, table: str) -> str:
        # DuckDB takes any name of a file for a table, and so may a view.
        views = "\n".join(sql for (sql,) in self.rows("SELECT sql FROM duckdb_views() WHERE NOT internal"))
        for pattern in (table, *re.findall(r"""['"]([^'"]+\.\w+)['"]""", f"{table}\n{views}")):
            for path in files_matching(pattern):
                note_read(path)
        if re.search(r"(?i)\.(parquet|pq)$", table):
            return f"read_parquet({self.dialect.string(table)})"
        if re.search(_DELIMITED, table):
            # As text, to be typed as treec types any CSV: DuckDB would make booleans of yes and no.
            return f"read_csv({self.dialect.string(table)}, all_varchar = true, header = true)"
        return super().relation(table)

    def text_files(self, table: str) -> list[Path]:
        return files_matching(table) if re.search(_DELIMITED, table) else []
