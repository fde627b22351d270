"""Compare SQL that treec once wrote with what some rules compile to now."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

from sqlglot import exp

from treec.emit.dialect import Dialect
from treec.emit.edited import EditedRules, Unreadable, columns_of_query
from treec.emit.read_back import semantics_of
from treec.emit.render import Origin, Program
from treec.emit.sql import render_sql
from treec.options import EmittingOptions
from treec.rules.ast import RuleSet
from treec.rules.conditions import Pattern, Relation
from treec.rules.source import Source
from treec.syntax.mistakes import Mistake
from treec.syntax.sql.case import reading_sql
from treec.syntax.sql.likeness import Likeness
from treec.syntax.sql.parsing import Header, Parsed, type_name
from treec.syntax.sql.query import HARMLESS, find_case, plain_table

_MOST_EDITS, _LONGEST_EXCERPT = 10, 120
_HEADER = re.compile(r"\A(-- treec: [^\r\n]*\n)+")
_TABLE = "treec_table"
_FROM = f"\nFROM {_TABLE} AS "


class Deployed(NamedTuple):
    is_plain: bool
    # Where it is not what the rules compile to. With none, the two are equivalent.
    edits: tuple[str, ...] = ()
    # The rules that it now follows on rows without blanks and sentinels, if that can be told.
    rules: RuleSet | None = None
    # Likewise an edited `rule` column or reason: its name, and the rules that give it, before and after.
    explanations: tuple[str, RuleSet, RuleSet] | None = None


def compared(source: Source, rules: RuleSet, dialect: Dialect, header: Header | None) -> Deployed | None:
    """None if the SQL is better read on its own: it differs, and one plain CASE can hold these rules."""
    plains = [header.is_plain] if header else sorted({dialect.is_plain, True})
    is_chain = has_chain(source.text)
    if not (is_chain or rules.definitions or any(isinstance(c, Relation | Pattern) for c in rules.conditions)):
        return None
    is_one_case = not is_chain and not any(header or definition.rules for definition in rules.definitions)
    unreadable = () if header else (Mistake, RecursionError, ValueError, OverflowError)
    with reading_sql(source), suppress(*unreadable):
        deployed = _compared(Parsed(source.text, semantics_of(dialect)), source.name, rules, dialect, plains)
        return None if deployed.edits and is_one_case else deployed
    return None


def has_chain(text: str) -> bool:
    """Whether it is a query in which treec computes one definition after another."""
    return re.search(r"(?i)\bWITH\W+treec_1\b", text) is not None


def _compared(parsed: Parsed, name: str, rules: RuleSet, dialect: Dialect, plains: list[bool]) -> Deployed:
    actual, layout, extras, table = _layout(parsed)
    likeness, trials = Likeness(parsed.semantics), []
    for options, text in _compilations(rules, replace(layout, dialect=dialect.name), plains):
        # Most SQL is deployed as it was written, and then need not be parsed twice.
        is_same = _HEADER.sub("", text).replace(_FROM, f"\nFROM {table} AS ", 1) == _HEADER.sub("", parsed.text)
        expected = actual if is_same else Parsed(text, parsed.semantics).statements[0]
        pairs = [] if is_same else list(likeness.pairs(expected, actual))
        trials.append((sum(_size(old) + _size(new) for old, new, is_own in pairs if is_own), options, expected, pairs))
        if not pairs:
            break
    _, options, expected, pairs = min(trials, key=lambda trial: trial[0])
    edits = [f"only the SQL has `{extra[:_LONGEST_EXCERPT]}`, which can change the answers" for extra in extras]
    places = sorted({_edit(old, new, parsed) for old, new, is_own in pairs if is_own})
    edits += [f"{name}:{line}: {edit}" if line else f"{name}: {edit}" for line, edit in places]
    if edits[_MOST_EDITS:]:
        edits[_MOST_EDITS:] = ["the SQL differs in more places than these"]
    followed = explanations = None
    if pairs:
        with suppress(Unreadable):
            edited = EditedRules(rules, parsed, replace(dialect, is_plain=options.plain), options.fold_names, pairs)
            followed, explanations = edited.read(expected, actual), edited.explanations(expected, actual)
    return Deployed(options.plain, tuple(edits), followed, explanations)


def _layout(parsed: Parsed) -> tuple[Any, EmittingOptions, list[str], str]:
    """The expression or query, the options that give its shape, what else could change its answers, and its table."""
    statements = [each for each in parsed.statements if not isinstance(each, HARMLESS)]
    if not statements:
        raise Mistake("there is no SQL here", None)
    tree, written = statements[0], _TABLE
    if isinstance(tree, exp.Create) and isinstance(tree.this, exp.Table) and tree.expression:
        tree = tree.expression.unnest()
    names = [name.lower() for name in columns_of_query(tree)]
    if "rule" in names[1:]:
        first = (tree.ctes[0].this if tree.ctes else tree).unnest()
        if (table := plain_table(first)) is not None:  # any table will do
            written = ".".join(part.sql(parsed.parser) for part in table.parts)
            table.replace(exp.Table(this=exp.to_identifier(_TABLE), alias=table.args.get("alias")))
        _drop_qualifiers(tree)
        at = names.index("rule", 1)
        alias = list(columns_of_query(tree))[at - 1]
        as_name, reasons = None if alias.lower() == "prediction" else alias, len(names[at + 1 :]) or None
        layout = EmittingOptions(from_table=_TABLE, as_name=as_name, reasons=reasons)
        return tree, layout, [each.sql(parsed.parser) for each in statements[1:]], written
    with suppress(Mistake):
        found = find_case(parsed, may_be_larger=True)
        return found.case, EmittingOptions(), [clause.sql for clause in found.clauses], written
    return tree, EmittingOptions(), [each.sql(parsed.parser) for each in statements[1:]], written


def _drop_qualifiers(query: Any) -> None:
    """A formatter may write `t.x` for `x`."""
    for select in query.find_all(exp.Select):
        table = plain_table(select)
        items = (item for item in select.expressions if table and isinstance(item, exp.Alias))
        for column in (column for item in items for column in item.find_all(exp.Column)):
            if column.table.lower() == table.alias.lower() and not column.db:
                column.set("table", None)


def _compilations(rules: RuleSet, layout: EmittingOptions, plains: list[bool]) -> Iterator[tuple[EmittingOptions, str]]:
    """Under each choice of the options that SQL does not show."""
    seen = set()
    for nest, fold_names, plain in product([False, True], [False, True], plains):
        options = replace(layout, plain=plain, nest=nest, fold_names=fold_names)
        if (text := render_sql(Program(rules, Origin()), options)) not in seen:
            seen.add(text)
            yield options, text


def _size(node: Any) -> int:
    return 0 if node is None else sum(1 for _ in node.walk())


def _edit(old: Any, new: Any, parsed: Parsed) -> tuple[int, str]:
    """Its line, or 0 if it has none, and what it is."""
    if new is None:
        return 0, f"the SQL lacks `{_excerpt(old, parsed)}`"
    place = parsed.place(new) or (new.parent and parsed.place(new.parent))
    line = place.line if place else 0
    if old is None:
        return line, f"the SQL adds `{_excerpt(new, parsed)}`"
    if isinstance(old, exp.Literal) and isinstance(new, exp.Literal) and old.parent and new.parent:
        is_readable = all(not _excerpt(each.parent, parsed).endswith("…") for each in (old, new))
        old, new = (old.parent, new.parent) if is_readable else (old, new)
    return line, f"the SQL has `{_excerpt(new, parsed)}` where the rules compile to `{_excerpt(old, parsed)}`"


def _excerpt(node: Any, parsed: Parsed) -> str:
    text = type_name(node) if isinstance(node, exp.DataType) else node.sql(dialect=parsed.parser, comments=False)
    if isinstance(node, exp.If) and isinstance(node.parent, exp.Case):
        text = f"WHEN {_excerpt(node.this, parsed)} THEN {_excerpt(node.args['true'], parsed)}"
    return str(text if len(text) <= _LONGEST_EXCERPT else f"{text[:_LONGEST_EXCERPT]}…")
