"""Open the engine that a URL names."""

from contextlib import closing

from treec.engines.embedded import Duckdb, Sqlite
from treec.engines.engine import Engine
from treec.engines.servers import Mysql, Postgres, Spark
from treec.engines.url import Url
from treec.errors import TreecError

_ENGINES: dict[str, type[Engine]] = {
    "sqlite": Sqlite,
    "duckdb": Duckdb,
    "postgresql": Postgres,
    "postgres": Postgres,
    "mysql": Mysql,
    "mariadb": Mysql,
    "sc": Spark,
}


def connect(text: str, read_only: bool = True) -> closing[Engine]:
    url = Url(text)
    if url.scheme not in _ENGINES:
        hint = "a URL starts with sqlite:///, duckdb:///, postgresql://, mysql://, mariadb:// or sc://"
        raise TreecError("this is not the URL of a database that treec reads", source=url.shown, hint=hint)
    return closing(_ENGINES[url.scheme](url, read_only))
