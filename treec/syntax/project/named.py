"""`FILE.sql:ALIAS`: one CASE of a file that has many."""

from dataclasses import replace

from treec.errors import TreecError, suggest
from treec.rules.ast import RuleSet
from treec.rules.expressions import Opaque
from treec.rules.source import Source
from treec.rules.types import Type
from treec.syntax.mistakes import Mistake
from treec.syntax.project.excerpt import excerpts
from treec.syntax.project.script import Script, Site
from treec.syntax.sql.case import UNREAD_QUERY, reading_sql, translated
from treec.syntax.sql.query import Found
from treec.syntax.sql.semantics import Semantics
from treec.syntax.typecheck import typecheck


def site_named(script: Script, name: str) -> Site:
    """By its alias, or by the line on which it begins. A CASE is meant before any that stand inside it."""
    sites = [s for s in script.sites if name.lower() in ((s.name or "").lower(), str(script.place(s.start).line))]
    sites = [site for site in sites if not any(other.holds(site) for other in sites)]
    file = script.source.name
    if len(sites) == 1:
        return sites[0]
    if sites:
        lines = [str(script.place(site.start).line) for site in sites]
        message = f"`{name}` names several CASEs, on lines {', '.join(lines)}"
        raise TreecError(message, source=file, hint=f"name one by its line, as in {file}:{lines[0]}")
    known = list(dict.fromkeys(site.name or str(script.place(site.start).line) for site in script.outermost))
    hint = suggest(name, known) or (f"its CASEs are {', '.join(known)}" if known else None)
    raise TreecError(f"there is no CASE called `{name}` here", source=file, hint=hint)


def read_named_case(source: Source, name: str, semantics: Semantics, gives: Type | None, other: RuleSet) -> RuleSet:
    script = Script(source, semantics.parser)
    site = site_named(script, name)
    with reading_sql(script.source):
        excerpt, *others = excerpts(script, site, semantics)
        if others or excerpt.is_partial:
            hint = "give the file that dbt compiles from it, under target/compiled"
            raise Mistake("Jinja decides which branches this CASE has", script.place(site.start), hint)
        rules = translated(Found(excerpt.case, site.name or ""), excerpt.parsed, gives, other).rules
        assert rules.query is not None
        settings = site.template.settings_of(site.outline.span) if site.outline else []
        clauses = tuple(Opaque(setting, "jinja") for setting in settings)
        query = replace(rules.query, clauses=clauses, assumptions=(*rules.query.assumptions, UNREAD_QUERY))
        return typecheck(replace(rules, source=script.source, query=query))
