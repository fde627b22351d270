"""SQL with Jinja in it, as Jinja's lexer sees it. Nothing is run."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from jinja2 import Environment, TemplateSyntaxError

# Tags whose body is kept for later, and not written where it stands.
_CAPTURING = ("set", "macro", "call")
_ASSIGNING = ("set", "do", "for", "endfor", "with", "endwith")


class TextSpan(NamedTuple):
    start: int
    end: int

    def holds(self, offset: int) -> bool:
        return self.start <= offset < self.end


@dataclass(eq=False)
class Block:
    """An `if`, a `for`, or a captured body. Each arm runs from its own tag to the next."""

    keyword: str
    tags: list[int]
    # The arms that it stands in.
    within: Choice = field(default_factory=dict)
    has_else: bool = False

    @property
    def arms(self) -> list[TextSpan]:
        return list(map(TextSpan, self.tags, self.tags[1:]))

    @property
    def options(self) -> list[int | None]:
        """The arms that it may write where it stands; None is none of them."""
        if self.keyword in _CAPTURING:
            return [None]
        return [*range(len(self.arms)), *([] if self.has_else else [None])]


# The arm that each block writes. A block that is not named writes its first.
Choice: TypeAlias = Mapping[Block, int | None]


class Template:
    def __init__(self, text: str) -> None:
        """Text that is not Jinja, as with the array '{{1,2},{3,4}}', is plain SQL."""
        self.text = self.masked = text
        self.blocks: list[Block] = []
        self.tags: list[TextSpan] = []
        # The contents of Jinja's own strings, which may be SQL for a macro. Those that `~` joins are together.
        self.strings: list[list[TextSpan]] = []
        # By each `{{ … }}`, the name that stands for it.
        self.names: dict[str, str] = {}
        # Where a variable may take another value.
        self.assignments: list[int] = []
        if re.search(r"\{[{%#]", text):
            with suppress(TemplateSyntaxError):
                self._read(list(_tags(text)))

    def written(self, span: TextSpan, choice: Choice) -> str:
        """That part of the SQL, in which the arms that are not chosen are blank."""
        text = self.masked[span.start : span.end]
        for block in (block for block in self.blocks if block.tags[0] < span.end and block.tags[-1] > span.start):
            for at, arm in enumerate(block.arms):
                start, end = max(arm.start, span.start) - span.start, min(arm.end, span.end) - span.start
                if at != choice.get(block, 0) and start < end:
                    text = text[:start] + blank(text[start:end]) + text[end:]
        return text

    def of_strings(self, strings: list[TextSpan]) -> Template:
        """Their text, in its place. Whatever is joined in between them stands as a tag."""
        pieces = [" " * strings[0].start, self.text[slice(*strings[0])]]
        for before, after in pairwise(strings):
            between = self.text[before.end : after.start]
            operand = between[2:-2].replace("~", " ")
            pieces += ["{{" + operand + "}}" if operand.strip() else blank(between), self.text[slice(*after)]]
        # The quotes of a SQL string are escaped there, and a blank outside it takes each backslash's place.
        text = re.sub(r"""(?s)\\(['"])(.*?)\\\1""", r" \1\2\1 ", "".join(pieces))
        return Template(re.sub(r"\\[nt]", "  ", text))

    def choices_that_show(self, pattern: re.Pattern[str]) -> Sequence[Choice]:
        """Few ways to write the file, such that each match of the pattern is in one."""
        choices: list[dict[Block, int | None]] = []
        for found in pattern.finditer(self.masked):
            needed = self.arms_at(found.start())
            fitting = next((c for c in choices if all(c.get(b, arm) == arm for b, arm in needed.items())), None)
            if fitting is None:
                choices.append(fitting := {})
            fitting.update(needed)
        return choices

    def arms_at(self, offset: int) -> dict[Block, int | None]:
        around = (block for block in self.blocks if block.tags[0] <= offset < block.tags[-1])
        return {block: bisect_right(block.tags, offset) - 1 for block in around}

    def jinja_in(self, span: TextSpan) -> str | None:
        """The text of the span on one line, with the whole of each tag that it touches. None if it touches none."""
        first = bisect_right(self.tags, span.start, key=lambda tag: tag.end)
        tags = self.tags[first : bisect_left(self.tags, span.end, key=lambda tag: tag.start)]
        if not tags:
            return None
        return re.sub(r"\s*\n\s*", " ", self.text[min(span.start, tags[0].start) : max(span.end, tags[-1].end)].strip())

    def settings_of(self, span: TextSpan) -> list[str]:
        """The earlier tags and captured bodies that may give a value to a name in the Jinja of that span."""
        ends = {block.tags[0]: block.tags[-1] for block in self.blocks if block.keyword in _CAPTURING}
        names = {name for tag in self.tags if span.holds(tag.start) for name in _names(self.text[slice(*tag)])}
        settings = []
        for tag in reversed(self.tags):
            if tag.start < span.end and (tag.start in ends or tag.start in self.assignments):
                words = self.text[tag.start : ends.get(tag.start, tag.end)]
                if names & _names(re.split(r"=|\bin\b|\(|%}", words)[0]):
                    names |= _names(words)
                    settings.append(" ".join(words.split()))
        return settings[::-1]

    def _read(self, tags: list[_Tag]) -> None:
        pieces, end, unclosed = [], 0, list[Block]()
        for tag in tags:
            words = self.text[tag.span.start : tag.span.end]
            mask = self._stand_in(words) if tag.kind == "variable" else blank(words)
            pieces += [self.text[end : tag.span.start], mask]
            end = tag.span.end
            self.tags.append(tag.span)
            self.strings += tag.strings
            if tag.kind == "block" and tag.words:
                self._nest(tag, unclosed)
        self.masked = "".join(pieces) + self.text[end:]
        for block in unclosed:
            block.tags.append(len(self.text))

    def _stand_in(self, words: str) -> str:
        """Each tag has a name of its own, as far as there is room for one."""
        name = self.names.setdefault(words, f"j{len(self.names)}".ljust(len(words.partition("\n")[0]), "j"))
        return as_name(words, name)

    def _nest(self, tag: _Tag, unclosed: list[Block]) -> None:
        keyword, start = tag.words[0], tag.span.start
        self.assignments += [start] * (keyword in _ASSIGNING)
        if keyword in ("if", "for", *_CAPTURING) and not (keyword == "set" and "=" in tag.words):
            unclosed.append(Block(keyword, [start], {block: len(block.tags) - 1 for block in unclosed}))
            self.blocks.append(unclosed[-1])
        elif unclosed and keyword in ("elif", "else"):
            unclosed[-1].tags.append(start)
            unclosed[-1].has_else = keyword == "else"
        elif unclosed and keyword == f"end{unclosed[-1].keyword}":
            unclosed.pop().tags.append(start)


def _names(jinja: str) -> set[str]:
    return set(re.findall(r"[^\W\d]\w*", jinja)) - {*_ASSIGNING, *_CAPTURING}


def blank(text: str) -> str:
    return "\n".join(" " * len(line) for line in text.split("\n"))


def as_name(text: str, name: str = "j") -> str:
    """A SQL name in place of the first line of the text, and blanks for the rest."""
    first, newline, rest = text.partition("\n")
    return name[: len(first)] + newline + blank(rest)


class _Tag(NamedTuple):
    kind: str
    span: TextSpan
    words: list[str]
    strings: list[list[TextSpan]]


def _tags(text: str) -> Iterator[_Tag]:
    start, end, words, strings = 0, 0, list[str](), list[list[TextSpan]]()
    # For each open bracket, the strings of the expression that is being read.
    joined: list[list[TextSpan]] = [[]]
    for _, kind, value in Environment(keep_trailing_newline=True).lex(text):
        # The lexer gives no offsets, and leaves out the blanks that a `-` strips.
        at = text.index(word := value.strip(), end)
        end = at + len(word)
        if kind.startswith("raw_"):
            yield _Tag("raw", TextSpan(at, end), [], [])
        elif kind.endswith("_begin"):
            start, words, strings, joined = at, [], [], [[]]
        elif kind.endswith("_end"):
            yield _Tag(kind.removesuffix("_end"), TextSpan(start, end), words, strings)
        elif kind == "string":
            if not joined[-1] or words[-1:] not in (["~"], ["+"]):
                joined[-1] = []
                strings.append(joined[-1])
            joined[-1].append(TextSpan(at + 1, end - 1))
            words.append(word)
        elif word:
            words.append(word)
            if kind == "operator" and word in "([{":
                joined.append([])
            elif kind == "operator" and word in ")]}":
                joined.pop()
            elif word in (",", "if", "else"):
                joined[-1] = []
