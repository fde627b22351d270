"""Parse one CASE that was cut out of a file. What Jinja writes in it stands as an expression of its own."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from sqlglot import exp

from treec.rules.source import Place
from treec.syntax.mistakes import Mistake
from treec.syntax.project.script import Expansion, Script, Site
from treec.syntax.project.template import TextSpan, as_name, blank
from treec.syntax.sql.arithmetic import is_whole
from treec.syntax.sql.parsing import Parsed
from treec.syntax.sql.semantics import Semantics

# Tried on SQL of unknown origin that none of the usual parsers reads.
_MORE_PARSERS = ("snowflake", "bigquery", "duckdb", "spark", "oracle")


class Excerpt(NamedTuple):
    case: Any
    parsed: Parsed
    # Whether more branches may stand among its own.
    is_partial: bool
    # Of each CASE, WHEN, THEN and ELSE.
    keywords: list[Place]

    def keyword_before(self, place: Place) -> Place:
        return max((keyword for keyword in self.keywords if keyword < place), default=self.keywords[0])

    def has(self, place: Place) -> bool:
        """Whether anything is written there."""
        line = "".join(self.parsed.text.split("\n")[place.line - 1 : place.line])
        return bool(line[place.column - 1 : place.column].strip())


def excerpts(script: Script, site: Site, semantics: Semantics) -> list[Excerpt]:
    """The CASE in each way that it can be written. Raises `Mistake` if one of them cannot be read."""
    expansions = script.expansions(site)
    with_branches = [each for each in expansions if any(part.keyword.kind == "WHEN" for part in each.outline.parts)]
    if not with_branches:
        raise Mistake("no WHEN of this CASE is written here", script.place(site.start))
    return [_excerpt(script, site, expansion, semantics) for expansion in with_branches]


def is_made_whole(script: Script, site: Site, semantics: Semantics, column: str) -> bool:
    """Whether the file defines a column of that name above the CASE, and each time as a whole number."""
    definitions = [sql for at, sql in script.aliases.get(column.lower(), {}).items() if at < site.start]
    try:
        return bool(definitions) and all(is_whole(_parsed(sql, semantics).statements[0]) for sql in definitions)
    except Mistake:
        return False


def _excerpt(script: Script, site: Site, expansion: Expansion, semantics: Semantics) -> Excerpt:
    line, column = script.place(site.start)
    margin = "\n" * (line - 1) + " " * (column - 1)
    hidden, is_partial = expansion.looped, expansion.is_partial
    try:
        parsed = _parsed(margin + _hiding(hidden, expansion), semantics)
    except Mistake:
        # A macro may write any piece of SQL, such as `AND x > 1`, or further branches.
        broken = list(_broken_by_jinja(site, expansion, semantics))
        if not broken:
            raise
        hidden, is_partial = [*hidden, *broken], True
        parsed = _parsed(margin + _hiding(hidden, expansion), semantics)
    case = parsed.statements[0]
    if not isinstance(case, exp.Case):
        raise Mistake("this SQL cannot be read", script.place(site.start))
    if site.template.jinja_in(expansion.outline.span):
        _restore_jinja(case, expansion.text, site, site.start - len(margin), hidden)
    return Excerpt(case, parsed, is_partial, [script.place(part.keyword.start) for part in expansion.outline.parts])


def _parsed(text: str, semantics: Semantics) -> Parsed:
    mistakes = []
    for parser in [semantics.parser, *(() if semantics.parser else _MORE_PARSERS)]:
        try:
            return Parsed(text, replace(semantics, parser=parser))
        except Mistake as mistake:
            mistakes.append(mistake)
    raise mistakes[0]


def _within(span: TextSpan, expansion: Expansion) -> slice:
    return slice(span.start - expansion.outline.span.start, span.end - expansion.outline.span.start)


def _hiding(spans: Iterable[TextSpan], expansion: Expansion) -> str:
    """The text, with one name for all that stands in each span."""
    text = expansion.text
    for within in (_within(span, expansion) for span in spans):
        part = text[within]
        start = max(1, len(part) - len(part.lstrip())) if part.strip() else len(part) - len(part.lstrip("\n")) + 1
        name = as_name(part[start : start + 1])
        text = text[: within.start] + blank(part[:start]) + name + blank(part[start + 1 :]) + text[within.stop :]
    return text


def _broken_by_jinja(site: Site, expansion: Expansion, semantics: Semantics) -> Iterator[TextSpan]:
    for _, span in expansion.outline.parts:
        text = expansion.text[_within(span, expansion)]
        if text.strip() and site.template.jinja_in(span):
            try:
                _parsed(f"CASE WHEN {text}\nTHEN 1 END", semantics)
            except Mistake:
                yield span


def _restore_jinja(case: Any, parsed_text: str, site: Site, shift: int, hidden: list[TextSpan]) -> None:
    """Put the Jinja, in place, where a name or a string stood for it."""
    template, scopes = site.template, dict[str, list[int]]()
    for node in [node for node in case.walk() if "start" in node.meta]:
        span = TextSpan(node.meta["start"] + shift, node.meta["end"] + 1 + shift)
        text = template.jinja_in(next((part for part in hidden if part.holds(span.start)), span))
        if text is None:
            continue
        # The same words may mean something else once a variable has been set.
        scope, seen = sum(at < span.start for at in template.assignments), scopes.setdefault(text, [])
        seen += [scope] * (scope not in seen)
        text += "′" * seen.index(scope)
        if isinstance(node, exp.Anonymous | exp.Identifier):
            node.set("this", text)
            node.set("quoted", None) if isinstance(node, exp.Identifier) else None
        is_column = isinstance(node.parent, exp.Column) and node.arg_key == "this"
        if is_column or not isinstance(node, exp.Func | exp.Identifier):
            whole = node.parent if is_column else node
            stand_in = exp.Var(this=whole.sql(comments=False) if is_column else text)
            stand_in.meta.update(node.meta)
            whole.replace(stand_in)
    for member in list(case.find_all(exp.In)):
        # One tag may write any number of values.
        if any(isinstance(value, exp.Var) for value in member.expressions):
            values = ", ".join(value.sql(comments=False) for value in member.expressions)
            member.set("expressions", None)
            member.set("field", exp.Var(this=f"({values})"))
    # Types and units have no position in the tree.
    tags = {name: " ".join(words.split()) for words, name in template.names.items() if name in parsed_text}
    for node in case.find_all(exp.Var, exp.DataType, exp.Identifier):
        key = "kind" if isinstance(node, exp.DataType) else "this"
        if "start" not in node.meta and (words := tags.get(str(node.args.get(key)).lower())):
            node.set(key, words)
