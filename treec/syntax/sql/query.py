"""Find the CASE in some statements, and all else in them that bears on which rows get which answer."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from sqlglot import exp

from treec.rules.expressions import Opaque
from treec.syntax.mistakes import Mistake
from treec.syntax.sql.expressions import is_volatile, opaque
from treec.syntax.sql.parsing import Parsed, bare

# Statements that a script may have around a view, and which touch no row.
HARMLESS = (exp.Drop, exp.Grant, exp.Comment, exp.Transaction, exp.Commit, exp.Semicolon)


class Found(NamedTuple):
    case: Any
    alias: str
    # The `rule` column, with which treec's own SELECT names the deciding rule.
    labels: Any = None
    table: Opaque | None = None
    clauses: tuple[Opaque, ...] = ()


def find_case(parsed: Parsed, may_be_larger: bool = False) -> Found:
    """With `may_be_larger`, the whole expression around the CASE stands for it."""
    selects = [select for statement in parsed.statements for select in statement.find_all(exp.Select)]
    selected = [item for select in selects for item in select.expressions if not item.find_ancestor(exp.Case)]
    items = [item for item in selected or parsed.statements if item.find(exp.Case)]
    if not items:
        raise Mistake("there is no CASE expression here", None, "give a CASE … END, alone or in a SELECT")
    item, select = items[0], items[0].parent
    beside = select.expressions if select and item.alias.lower() == "prediction" else []
    labels = next((other for other in beside if other.alias.lower() == "rule"), None)
    for second in (other for other in items[1:] if other is not labels):
        raise Mistake("there is a second CASE expression here", parsed.place(second), "name one, as in FILE.sql:ALIAS")
    case = bare(item.unalias())
    if not isinstance(case, exp.Case) and not may_be_larger:
        message = "the CASE is part of a larger expression, which would change its answer"
        raise Mistake(message, parsed.place(case), "name the CASE alone, as in FILE.sql:ALIAS")
    others = [each for each in parsed.statements if each is not item.root() and not isinstance(each, HARMLESS)]
    if select is None:
        return Found(case, item.alias, clauses=tuple(opaque(each, parsed) for each in others))
    table = plain_table(select)
    if table and not select.args.get("joins"):
        _drop_qualifier(table.alias_or_name, select)
    clauses = [opaque(each, parsed) for each in (*_clauses(select, [item, labels], table), *others)]
    name = table and opaque(exp.Table(**{part: table.args[part].copy() for part in _parts(table) - {"alias"}}), parsed)
    return Found(case, item.alias, labels and bare(labels.unalias()), name, tuple(clauses))


def _parts(node: Any) -> set[str]:
    return {key for key, value in node.args.items() if value}


def plain_table(select: Any) -> Any:
    source: Any = next((part.this for part in select.iter_expressions() if isinstance(part, exp.From)), None)
    is_named = isinstance(source, exp.Table) and isinstance(source.this, exp.Identifier)
    is_plain = is_named and _parts(source) <= {"this", "db", "catalog", "alias"} and not source.alias_column_names
    return source if is_plain else None


def _drop_qualifier(name: str, select: Any) -> None:
    """With one table, `t.x` is `x`."""
    for column in select.find_all(exp.Column):
        if column.table.lower() == name.lower() and not column.db and column.find_ancestor(exp.Select) is select:
            column.set("table", None)


def _clauses(select: Any, own: list[Any], table: Any) -> Iterator[Any]:
    """Whatever is not known to leave each row of one table with its answer."""
    passed = [item for item in select.expressions if not any(item is each for each in own)]
    source, outer = table and table.parent, select.parent
    parts = [part for part in select.iter_expressions() if part.arg_key != "expressions" and part is not source]
    used = {column.name.lower() for each in own if each for column in each.find_all(exp.Column)}
    used |= {each.alias.lower() for each in own if each}
    is_whole = outer is None or (isinstance(outer, exp.Create) and isinstance(outer.this, exp.Table))
    if is_whole and all(isinstance(part, exp.Order) for part in parts):
        yield from (item for item in passed if _changes_rows(item) or (item.alias and item.alias.lower() in used))
        return
    yield from parts
    # The other clauses, and an outer query, can refer to the columns by their names or their positions.
    outline = [
        item.copy() if any(item is each for each in passed) else exp.var(f"CASE … END {item.alias}".strip())
        for item in select.expressions
    ]
    stand_in = exp.Select(expressions=outline)
    if is_whole:
        yield stand_in
    else:
        select.replace(stand_in)
        yield stand_in.root().copy()
        stand_in.replace(select)


def _changes_rows(item: Any) -> bool:
    """An aggregate makes one row of many, and some functions make many of one."""
    aggregates = (call for call in item.find_all(exp.AggFunc) if not call.find_ancestor(exp.Window))
    return any(aggregates) or is_volatile(item) or bool(item.find(exp.UDTF, exp.GenerateSeries, exp.Explode))
