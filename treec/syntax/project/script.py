"""Find every CASE in a file, and cut it out in each way that its Jinja can write it."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from treec.rules.source import Place, Source
from treec.syntax.mistakes import Mistake
from treec.syntax.project.outline import CaseOutline, Token, named_items, outline_at, tokens_of
from treec.syntax.project.template import Block, Choice, Template, TextSpan

MOST_EXPANSIONS = 64
_CASE = re.compile(r"(?i)\bcase\b")
_SEEMS_A_CASE = re.compile(r"(?is)\bcase\b(?=.*\bwhen\b)")
# For SQL of unknown origin: they differ on backslashes in strings, and on what opens a comment.
_TOKENIZERS = ("postgres", "mysql", "bigquery", "snowflake")


class Site(NamedTuple):
    """A CASE keyword. It has no outline if its end cannot be found."""

    start: int
    name: str | None
    outline: CaseOutline | None
    template: Template

    def holds(self, other: Site) -> bool:
        return other is not self and self.outline is not None and self.outline.span.holds(other.start)


class Expansion(NamedTuple):
    """One way in which a CASE is written out."""

    text: str
    outline: CaseOutline
    # The parts that loops write, a piece each time round.
    looped: list[TextSpan]
    # Whether more branches may stand among these.
    is_partial: bool


class Script:
    def __init__(self, source: Source, parser: str | None) -> None:
        self.source = Source(source.name, re.sub(r"\r\n?", "\n", source.text))
        self._parsers = [parser] if parser else _TOKENIZERS
        self._line_starts = [0, *(found.end() for found in re.finditer("\n", self.source.text))]
        # By each name that the file gives, in lower case: where it is given, and the SQL that it is given to.
        self.aliases = defaultdict[str, dict[int, str]](dict)
        found = self._sites(Template(self.source.text)) if _CASE.search(source.text) else ()
        self.sites = sorted({site.start: site for site in found}.values(), key=lambda site: site.start)

    def place(self, offset: int) -> Place:
        line = bisect_right(self._line_starts, offset)
        return Place(line, offset - self._line_starts[line - 1] + 1)

    def line(self, number: int) -> str:
        return self.source.text[self._line_starts[number - 1] :].partition("\n")[0]

    @property
    def outermost(self) -> list[Site]:
        """The CASEs that are not just a result of another."""
        inner = {start for site in self.sites if site.outline for start in site.outline.starts[1:]}
        return [site for site in self.sites if site.start not in inner]

    def expansions(self, site: Site) -> list[Expansion]:
        """What is found in all of these that have the place is so however the Jinja runs.

        Each `if` goes each way. Branches that are added can only hide more of the others, so a loop that writes whole
        branches is tried alone and once. So is each such `if`, where there are too many to combine.
        """
        if site.outline is None:
            raise Mistake("the END of this CASE cannot be found", self.place(site.start))
        template, span = site.template, site.outline.span
        fixed = template.arms_at(site.start)
        blocks = [block for block in template.blocks if span.holds(block.tags[0])]
        adding = [b for b in blocks if None in b.options and self._writes_branches(template, b)]
        loops = [block for block in blocks if block.keyword == "for" and block not in adding]
        varied = [block for block in blocks if not any(loop is block or loop in block.within for loop in loops)]
        for singly in ([block for block in adding if block.keyword == "for"], adding):
            choices = list(islice(_choices(varied, singly), MOST_EXPANSIONS * (1 + len(singly)) + 1))
            if len(choices) <= MOST_EXPANSIONS * (1 + len(singly)):
                break
        else:
            raise Mistake(f"Jinja can write this CASE in over {MOST_EXPANSIONS} ways", self.place(site.start))
        reach = TextSpan(span.start, max([span.end, *(block.tags[-1] for block in blocks)]))
        # A loop that began before the CASE, and ends within it, may go on to add branches.
        is_partial = bool(singly) or any(block.keyword == "for" and span.holds(block.tags[-1]) for block in fixed)
        expansions = []
        for choice in choices:
            text = template.written(reach, {**fixed, **choice})
            outline = outline_at(tokens_of(text, span.start, self._parsers) or [], 0) if blocks else site.outline
            if outline is None:
                raise Mistake("Jinja can write this CASE without its END", self.place(site.start))
            looped = self._looped(outline, [loop for loop in loops if _is_written(loop, choice)])
            text = text[: outline.span.end - span.start]
            expansions.append(Expansion(text, outline, looped, is_partial))
        return expansions

    def _looped(self, outline: CaseOutline, loops: Sequence[Block]) -> list[TextSpan]:
        parts = [next((p.span for p in outline.parts if p.span.holds(loop.tags[0])), None) for loop in loops]
        for loop, part in zip(loops, parts, strict=True):
            if part is None or not part.holds(loop.tags[-1]):
                raise Mistake("a loop writes parts of several branches", self.place(loop.tags[0]))
        return list(filter(None, parts))

    def _writes_branches(self, template: Template, block: Block) -> bool:
        bodies = (template.written(arm, {**block.within, block: at}) for at, arm in enumerate(block.arms))
        return all(_are_branches(tokens_of(body, 0, self._parsers) or []) for body in bodies)

    def _sites(self, template: Template) -> Iterator[Site]:
        whole = TextSpan(0, len(template.text))
        for choice in template.choices_that_show(_CASE):
            yield from self._sites_in(template, whole, choice)
        for strings in template.strings:
            span = TextSpan(strings[0].start, strings[-1].end)
            if _SEEMS_A_CASE.search(template.text, *span):
                yield from self._sites_in(template.of_strings(strings), span, {})

    def _sites_in(self, template: Template, span: TextSpan, choice: Choice) -> Iterator[Site]:
        text = template.written(span, choice)
        tokens = tokens_of(text, span.start, self._parsers)
        if tokens is None:
            yield from (Site(span.start + at.start(), None, None, template) for at in _SEEMS_A_CASE.finditer(text))
            return
        items = list(named_items(tokens))
        for alias, (start, end) in items:
            self.aliases[alias.text.lower()][alias.start] = text[start - span.start : end - span.start]
        for at, token in enumerate(tokens):
            if token.kind == "CASE":
                own = next((item.name for item in items if item.span.holds(token.start)), None)
                name = own and (template.jinja_in(TextSpan(own.start, own.end)) or own.text)
                yield Site(token.start, name, outline_at(tokens, at), template)
            elif token.kind == "HEREDOC_STRING" and _SEEMS_A_CASE.search(token.text):  # the body of a function
                start = template.masked.find(token.text, token.start)
                yield from self._sites_in(template, TextSpan(start, start + len(token.text)), choice)


def _are_branches(tokens: Sequence[Token]) -> bool:
    kinds = [token.kind for token in tokens]
    is_whole = kinds.count("WHEN") == kinds.count("THEN") and kinds.count("CASE") == kinds.count("END")
    return kinds[:1] == ["WHEN"] and is_whole


def _is_written(block: Block, choice: Choice) -> bool:
    return all(choice.get(outer, arm) == arm for outer, arm in block.within.items())


def _choices(blocks: Sequence[Block], singly: Sequence[Block]) -> Iterator[Choice]:
    """Every way in which the blocks can go, with at most one of those that are tried `singly`."""
    tried = [{}, *({**block.within, block: arm} for block in singly for arm in range(len(block.arms)))]
    for forced in tried:
        yield from _completed({**dict.fromkeys(singly), **forced}, blocks)


def _completed(choice: Choice, blocks: Sequence[Block]) -> Iterator[Choice]:
    free = next((block for block in blocks if block not in choice and _is_written(block, choice)), None)
    if free is None:
        yield choice
        return
    for arm in free.options:
        yield from _completed({**choice, free: arm}, blocks)
