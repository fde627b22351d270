"""Run generated code on some rows. Each runner gives every row's outcome and deciding rule."""

import json
import shutil
import subprocess
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from treec.engines.engine import Engine
from treec.errors import TreecError
from treec.rules.statements import Input
from treec.rules.types import Outcome, Type

Explanation = tuple[Any, str | None]
_Rows = Sequence[Mapping[str, Outcome]]


def run_python(source: str, rows: _Rows) -> list[Explanation]:
    module: dict[str, Any] = {"__name__": "rules"}
    exec(compile(source, "<generated>", "exec"), module)
    return [module["explain"](row) for row in rows]


def run_javascript(source: str, rows: _Rows) -> list[Explanation] | None:
    """None if Node is not installed."""
    if (node := shutil.which("node")) is None:
        return None
    # Python's JSON, with its NaN and Infinity, is JavaScript. A date goes as its ISO text.
    names = list(rows[0]) if rows else []
    cells = json.dumps([[row[name] for name in names] for row in rows], default=str)
    answer = "row => explain(Object.fromEntries(names.map((name, at) => [name, row[at]])))"
    program = f"{source}\n(names => console.log(JSON.stringify({cells}.map({answer}))))({json.dumps(names)});"
    # V8's optimizer can take seconds and a gigabyte over a long `or`, and Node waits for it before it ends.
    result = subprocess.run(
        [node, "--no-opt", "--input-type=module"], input=program, capture_output=True, encoding="utf-8"
    )
    if result.returncode:
        raise TreecError(f"Node could not run the JavaScript: {result.stderr.strip()[-400:]}")
    return [(outcome, label) for outcome, label in json.loads(result.stdout)]


def run_sql(
    engine: Engine, select: Callable[[str], str], columns: Mapping[str, Input], rows: _Rows
) -> list[Explanation]:
    """`select` gives the query for a table's name."""
    types = {"treec row": Type.NUMBER} | {name: column.type.compared_as for name, column in columns.items()}
    engine.temporary_table("treec_verify", types, [[float(at), *row.values()] for at, row in enumerate(rows)])
    return [(row[-2], row[-1]) for row in sorted(engine.rows(select("treec_verify")), key=lambda row: row[0])]
