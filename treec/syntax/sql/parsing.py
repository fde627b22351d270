"""From SQL text to sqlglot's trees, with what sqlglot would drop either noted or refused."""

import logging
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import sqlglot
from sqlglot import exp

from treec.rules.source import Place, Source
from treec.rules.types import Type
from treec.syntax.mistakes import Mistake
from treec.syntax.sql.semantics import Semantics

# Tried in turn on SQL of unknown origin: for "names", `names` and [names].
_PARSERS = ("postgres", "mysql", "sqlite", "tsql")
_HEADER = re.compile(rf"^-- treec: dialect (\w+), .* giving ({'|'.join(Type)})\b", re.MULTILINE)
_COMMENT = re.compile(r"(?:--|#|//)[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TABLE_TEMPLATE = re.compile(r"(?i)(?<=FROM )\{\{[^\n{}]*\}\}")
# How pg_get_viewdef indents a CASE and its FROM.
POSTGRES_VIEW = re.compile(r"^ {8}CASE\r?\n {12}WHEN .*::.*^ {8}END AS .*^ {3}FROM ", re.MULTILINE | re.DOTALL)


class Header(NamedTuple):
    dialect: str
    gives: Type
    is_plain: bool


def header_of(source: Source) -> Header | None:
    """What treec's own SQL says of itself."""
    found = _HEADER.search(source.text)
    if found and found[1] == "portable":
        raise _portable(None).within(source)
    return Header(found[1], Type(found[2]), ", plain, " in found[0]) if found else None


class Parsed:
    def __init__(self, text: str, semantics: Semantics) -> None:
        self._line_starts = [0, *(found.end() for found in re.finditer("\n", text))]
        self.text, self.semantics = text, semantics
        logging.getLogger("sqlglot").setLevel(logging.ERROR)
        is_bracketed = re.search(r"(?i)\b(when|and|or|case)\s+\(*\[", text)
        mistakes = []
        for parser in [semantics.parser] if semantics.parser else _PARSERS[:: -1 if is_bracketed else 1]:
            try:
                self.parser, self.statements = parser, self._parse(parser)
                return
            except sqlglot.errors.ParseError as error:
                if isinstance(error.__cause__, RecursionError):
                    raise error.__cause__ from None
                mistakes.append(_syntax_mistake(error.errors[0] if error.errors else {}))
            except sqlglot.errors.SqlglotError:
                hint = "look for a quote or a comment that never closes"
                mistakes.append(Mistake("this SQL cannot be read", None, hint))
            except (AttributeError, IndexError, KeyError, TypeError):  # the parser trips over some broken input
                mistakes.append(Mistake("this SQL cannot be read", None))
        raise max(mistakes, key=lambda mistake: mistake.place or Place(0, 0))

    def place(self, node: Any) -> Place | None:
        start = min((each.meta["start"] for each in node.walk() if "start" in each.meta), default=None)
        return None if start is None else self._place_at(start)

    def written(self, node: Any) -> str:
        """The word that a name or a function was written as."""
        return self.text[node.meta["start"] : node.meta["end"] + 1] if "start" in node.meta else ""

    def _place_at(self, offset: int) -> Place:
        line = bisect_right(self._line_starts, offset)
        return Place(line, offset - self._line_starts[line - 1] + 1)

    def _parse(self, parser: str) -> list[Any]:
        # A dbt model names its table with a template.
        text = _TABLE_TEMPLATE.sub(lambda found: "t" * len(found[0]), self.text)
        tokens = sqlglot.tokenize(text, read=parser)
        self._refuse_code_in_comments(tokens)
        statements = trees_of(text, tokens, parser)
        for table in (table for statement in statements for table in statement.find_all(exp.Table)):
            if table.this and (written := self.written(table.this)).startswith("{{"):
                table.this.set("this", "".join(written.split()))
        return statements

    def _refuse_code_in_comments(self, tokens: Sequence[Any]) -> None:
        ends = [-1, *(end for token in tokens for end in (token.start, token.end)), len(self.text)]
        for after, before in zip(ends[::2], ends[1::2], strict=True):
            for comment in _COMMENT.finditer(self.text, after + 1, before):
                place, words = self._place_at(comment.start()), comment[0]
                if words.startswith("/* /* */"):
                    raise _portable(place)
                is_run = self.semantics.runs_comments and re.match(r"/\*M?!", words)
                if is_run or (self.semantics.parser == "mysql" and re.match(r"--\S", words)):
                    hint = "write it outside the comment, or remove it; --dialect names another engine"
                    raise Mistake("MySQL and MariaDB run what stands in this comment", place, hint)
                if words.startswith("/*") and "/*" in words[2:-1]:
                    raise Mistake("engines disagree on where this comment ends", place, "take the inner /* out of it")


def trees_of(text: str, tokens: list[Any], parser: str) -> list[Any]:
    statements = [tree for tree in sqlglot.Dialect.get_or_raise(parser).parser().parse(tokens, text) if tree]
    type_names = [after for before, after in pairwise(tokens) if before.token_type.name in ("ALIAS", "DCOLON")]
    for statement in statements:
        for cast in reversed(list(statement.find_all(exp.Cast))):
            _note_type_name(cast, tokens, type_names)
        _undo_view_rewriting(statement)
    return statements


def type_name(data_type: Any) -> str:
    """As it was written. sqlglot has one type for FLOAT and DOUBLE, or STRING and TEXT, where engines have two."""
    return str(data_type.meta.get("written") or data_type.this.name)


def _note_type_name(cast: Any, tokens: list[Any], type_names: list[Any]) -> None:
    """A type has no position in the tree, but it is the first after its operand, or else stands just before it."""
    end = max((each.meta.get("end", -1) for each in cast.this.walk()), default=-1)
    after = bisect_right(type_names, end, key=lambda token: token.start)
    operand = bisect_left(tokens, end, key=lambda token: token.end)
    before = tokens[operand - 1 : operand] if cast.this.is_string else []
    for token in (*before, *type_names[after : after + 1]) if end >= 0 else ():
        if token.token_type.name == cast.to.this.name:
            cast.to.meta.update(written=token.text.upper(), end=token.end)
            return


def _undo_view_rewriting(statement: Any) -> None:
    """Undo, in place, how PostgreSQL rewrites a view when it stores it."""
    for trim in statement.find_all(exp.Trim):
        if trim.args.get("position") == "BOTH":
            trim.set("position", None)
    for node in reversed(list(statement.find_all(exp.EQ, exp.NEQ))):
        if listed := _array_of(node):
            member = exp.In(this=node.this, expressions=listed)
            node.replace(member if isinstance(node, exp.EQ) else exp.Not(this=member))


def _array_of(node: Any) -> list[Any]:
    """The values of `= ANY (ARRAY[…])` or `<> ALL (ARRAY[…])`."""
    quantifier = node.args.get("expression")
    is_listing = (type(node), type(quantifier)) in ((exp.EQ, exp.Any), (exp.NEQ, exp.All))
    array = bare(quantifier.this) if is_listing else None
    if isinstance(node, exp.NEQ) and isinstance(quantifier, exp.Anonymous) and quantifier.name.upper() == "ALL":
        array = bare(quantifier.expressions[0])
    if isinstance(array, exp.Cast) and array.to.sql() == "ARRAY<TEXT>":
        array = bare(array.this)
    return array.expressions if isinstance(array, exp.Array) else []


def bare(node: Any) -> Any:
    while isinstance(node, exp.Paren):
        node = node.this
    return node


def chained(node: Any, kind: type[exp.Binary]) -> Iterator[Any]:
    """The operands of a chain of one binary operator, however it is bracketed."""
    pending = [node]
    while pending:
        if isinstance(node := bare(pending.pop()), kind):
            pending += [node.expression, node.this]
        else:
            yield node


def _portable(place: Place | None) -> Mistake:
    hint = "treec build RULES -o FILE.sql --dialect NAME writes SQL for one engine"
    return Mistake("this SQL is in the portable form, which treec no longer reads; build it again", place, hint)


def _syntax_mistake(fault: dict[str, Any]) -> Mistake:
    word = fault.get("highlight") or ""
    place = Place(fault["line"], max(1, fault["col"] - len(word) + 1)) if fault.get("line") else None
    hint = "a CASE reads `CASE WHEN test THEN value … ELSE value END`; --dialect names the engine"
    return Mistake(f"this SQL cannot be read, at or just before `{word[:40]}`", place, hint)
