"""The comments `-- treec: ignore CODE`, each of which silences one CASE."""

import re
from collections import defaultdict

from treec.rules.ast import RuleSet
from treec.syntax.project.script import Script

_COMMENT = re.compile(r"(?:--|/\*|\{#-?)[ \t]*treec:[ \t]*ignore\b[ \t]*((?:[a-z][\w-]*(?:[ \t]*,[ \t]*)?)*)")


def ignored_for(rules: RuleSet) -> set[str]:
    """The codes that are silenced for the CASE from which the rules were read."""
    place = rules.rules[0].place
    if rules.source is None or place is None or not _COMMENT.search(rules.source.text):
        return set()
    script = Script(rules.source, None)
    starts = [site.start for site in script.outermost if script.place(site.start) < place]
    return ignored_codes(script).get(max(starts, default=-1), set())


def ignored_codes(script: Script) -> dict[int, set[str]]:
    """By the start of a CASE. A comment is for the CASE that it stands in or beside, or else for the next."""
    codes = defaultdict[int, set[str]](set)
    for comment in _COMMENT.finditer(script.source.text):
        line, sites = script.place(comment.start()).line, script.outermost
        ends = {site.start: site.outline.span.end if site.outline else site.start for site in sites}
        around = [start for start, end in ends.items() if start < comment.start() < end]
        beside = [start for start, end in ends.items() if end <= comment.start() and script.place(end).line == line]
        later = [start for start in ends if start > comment.start()]
        for start in (around[-1:] or beside or later)[:1]:
            codes[start].update(re.findall(r"[\w-]+", comment[1]) or [""])
    return codes
