"""Check every CASE of one SQL file."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from treec.api.load import dialect_of
from treec.api.results import FileCheck, Skipped
from treec.checker.findings import SEVERITIES, Finding
from treec.checker.solver import Budget
from treec.checker.sql_findings import SqlChecker, SqlFinding
from treec.emit.read_back import semantics_of
from treec.errors import TreecError
from treec.notices import Notice
from treec.rules.ast import RuleSet
from treec.rules.source import Place, Source
from treec.rules.statements import Input
from treec.syntax.lending import Declarations, lent_to_sql
from treec.syntax.project.excerpt import Excerpt, excerpts, is_made_whole
from treec.syntax.project.ignoring import ignored_codes
from treec.syntax.project.named import site_named
from treec.syntax.project.schema import Schema, inputs_of
from treec.syntax.project.script import Script, Site
from treec.syntax.project.slips import self_comparisons
from treec.syntax.sql.case import reading_sql, translate_case
from treec.syntax.sql.parsing import header_of
from treec.syntax.sql.semantics import Semantics


class AuditSettings(NamedTuple):
    """What is looked for in each CASE."""

    selected: tuple[str, ...]
    budget: int
    dialect: str | None
    # What `--inputs` declares.
    declarations: Declarations | None


class _Subject(NamedTuple):
    """What a finding is about."""

    code: str
    place: Place | None
    detail: str | None


def check_script(source: Source, schema: Schema, search: AuditSettings, is_named: bool, case: str | None) -> FileCheck:
    """A file that `is_named`, and holds one CASE, is reported as a list of rules is. So is a named `case`."""
    semantics = semantics_of(dialect_of(source, search.dialect))
    script = Script(source, semantics.parser)
    inputs = inputs_of(schema, Path(source.name).stem, source.text, script.aliases) if script.sites else ()
    if declared := search.declarations:
        inputs = (*declared.inputs, *(column for column in inputs if not declared.input_for(column.name)))
    sites = script.sites if case is None else [site_named(script, case)]
    if header_of(source) and case is None:  # its `rule` column repeats the tests of its answer
        sites = [site for site in sites if site.name != "rule"]
    is_one = is_named and bool(sites) and all(sites[0].holds(site) for site in sites[1:])
    ignored, covered = ignored_codes(script), set[int]()
    findings, skipped, checked = list[Finding](), list[Skipped](), list[RuleSet]()
    notices = list(_unknown(script, ignored))
    for site in (site for site in sites if site.start not in covered):
        try:
            with reading_sql(source):
                rules, found = _check_case(script, site, semantics, inputs, search, is_one)
        except Exception as fault:  # sqlglot's trees take every shape, and one CASE must not stop a whole project
            failure = TreecError(f"treec failed on it: {fault!r}", source=source.name)
            skipped.append(Skipped(script.place(site.start), fault if isinstance(fault, TreecError) else failure))
            continue
        covered.update(site.outline.starts if site.outline else ())
        checked += [] if is_one and checked else [rules]
        for finding in (finding for finding in found if finding.code not in ignored.get(site.start, ())):
            place = finding.place or script.place(site.start)
            findings.append(SqlFinding.of(finding, place=place, name=site.name, excerpt=script.line(place.line)))
        if rules.query and (is_one or found):
            notices += [Notice(n.kind, f"in {script.source.name}, {n}", n.column) for n in rules.query.assumptions]
    return FileCheck(
        file=script.source.name,
        findings=sorted(findings, key=lambda finding: finding.place or Place(0, 0)),
        cases=len(covered),
        skipped=skipped,
        rules=sum(rules.count for rules in checked),
        conditions=sum(rules.size for rules in checked),
        selected=search.selected,
        promises=sorted({column.name for rules in checked for column in rules.inputs if column.has_promise}),
        notices=tuple(dict.fromkeys(notices)),
        is_one=is_one and not skipped,
    )


def _check_case(
    script: Script, site: Site, semantics: Semantics, inputs: Sequence[Input], search: AuditSettings, is_alone: bool
) -> tuple[RuleSet, list[Finding]]:
    """Its rules, and the findings that every expansion has, of those in which their place is written."""
    results: list[tuple[RuleSet, Excerpt, dict[_Subject, Finding]]] = []
    for excerpt in excerpts(script, site, semantics):
        rules, impossible = translate_case(excerpt.case, excerpt.parsed, inputs)
        if search.declarations:
            rules, _ = lent_to_sql(rules, search.declarations)
        is_whole = partial(is_made_whole, script, site, semantics)
        checker = SqlChecker(rules, Budget(search.budget), impossible, is_alone, is_whole)
        findings = checker.worth_reading(search.selected, excerpt.is_partial, list(self_comparisons(excerpt)))
        results.append((rules, excerpt, {_subject(finding, excerpt): finding for finding in findings}))
    agreed = {
        subject: finding
        for _, _, findings in reversed(results)
        for subject, finding in findings.items()
        if all(subject in others for _, excerpt, others in results if not subject.place or excerpt.has(subject.place))
    }
    return results[0][0], list(agreed.values())


def _subject(finding: Finding, excerpt: Excerpt) -> _Subject:
    """A branch is known by its WHEN, since what follows that may differ from one expansion to the next."""
    if finding.code == "gap" or finding.place is None:
        return _Subject(finding.code, None, finding.when)
    if finding.code == "redundant-condition":
        return _Subject(finding.code, finding.place, None)
    detail = finding.message if finding.code == "conflict" else None
    return _Subject(finding.code, excerpt.keyword_before(finding.place), detail)


def _unknown(script: Script, ignored: dict[int, set[str]]) -> Iterator[Notice]:
    for start, codes in ignored.items():
        for code in sorted(codes - SEVERITIES.keys()):
            fault = f"there is no finding `{code}`" if code else "no code is given"
            line = script.place(start).line
            message = f"in {script.source.name}, the `treec: ignore` for line {line} does nothing: {fault}"
            yield Notice("idle-ignore", message)
