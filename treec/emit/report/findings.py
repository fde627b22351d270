"""Where on the page each finding belongs: beside a rule, under a claim, or at the end of a list."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from treec.checker.findings import Finding
from treec.emit.markup import Link, links_of
from treec.rules.ast import RuleSet
from treec.rules.conditions import conditions_of
from treec.rules.source import Place
from treec.rules.statements import Assertion, Monotone


class Linked(NamedTuple):
    """A finding, with the rules that it names."""

    finding: Finding
    rules: list[Link]


class Findings:
    """The findings by kind, errors first, and by where they are shown. A look-up may give an empty list."""

    def __init__(self, rules: RuleSet, findings: Sequence[Finding]) -> None:
        self.links = links_of(rules)
        self.errors = sum(finding.severity == "error" for finding in findings)
        self.warnings = len(findings) - self.errors
        self.by_kind = defaultdict[str, list[Linked]](list)
        self.by_anchor = defaultdict[str, list[Linked]](list)
        self.by_claim = defaultdict[tuple[str | None, Assertion | Monotone], list[Linked]](list)
        self.gaps = defaultdict[str | None, list[Linked]](list)
        self._by_place = {place: link for links in self.links.values() for link in links for place in _places(link)}
        for finding in sorted(findings, key=lambda finding: finding.severity):
            linked, about = Linked(finding, self._named_in(finding)), finding.about
            self.by_kind[finding.code].append(linked)
            if about and about.claim:
                self.by_claim[about.definition, about.claim].append(linked)
            elif about and finding.code == "gap":
                self.gaps[about.definition].append(linked)
            elif linked.rules and not (about and about.is_overflow):
                self.by_anchor[linked.rules[0].anchor].append(linked)

    def _named_in(self, finding: Finding) -> list[Link]:
        """A finding that names no rule may still stand at the place of one, or of its condition."""
        if (about := finding.about) and (about.rules or about.claim or finding.code == "gap"):
            return [self.links[about.definition][at] for at in about.rules]
        return [self._by_place[finding.place]] if finding.place in self._by_place else []


def _places(link: Link) -> list[Place]:
    parts = (link.rule, *(conditions_of(link.rule.test) if link.rule.test else ()))
    return [part.place for part in parts if part.place]
