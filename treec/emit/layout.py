"""Filters that lay text out in lines and columns."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any

from treec.errors import visible
from treec.rules.ast import RuleSet
from treec.rules.statements import DecisionList, Statement


def paragraphs(rules: RuleSet) -> Iterator[list[Statement]]:
    """A rule file's statements in the order of writing, in groups that blank lines part."""
    head: list[Statement] = [*filter(None, [rules.output, rules.match_any])]
    if not rules.definitions:
        yield [*rules.inputs, *head]
        yield list(rules.rules)
    else:
        yield list(rules.inputs)
        for has_rules, definitions in groupby(rules.definitions, lambda definition: bool(definition.rules)):
            if not has_rules:
                yield list(definitions)
            for definition in definitions if has_rules else ():
                body = definition.expression if isinstance(definition.expression, DecisionList) else DecisionList(())
                yield [definition, *filter(None, [body.match_any]), *definition.rules, *body.assertions]
        yield [] if rules.passed_on else [*head, *rules.rules]
    yield [*rules.assertions, *rules.monotone]


def fitted(terms: Sequence[str], width: int, line_break: str) -> str:
    """On one line if they fit, or else one to a line."""
    return (" " if sum(map(len, terms)) + len(terms) - 1 <= width else line_break).join(terms)


def wrapped(terms: Sequence[str], width: int, line_break: str) -> str:
    """As many to a line as fit."""
    lines = [terms[0]]
    for term in terms[1:]:
        if len(lines[-1]) + len(term) < width:
            lines[-1] += f" {term}"
        else:
            lines.append(term)
    return line_break.join(lines)


def with_padding(items: Sequence[Any], write: Callable[[Any], str], widest: int) -> Iterator[tuple[Any, str, str]]:
    """Each item, its text, and the spaces that bring the ends of all texts up to `widest` into one column."""
    texts = [write(item) for item in items]
    widths = [len(text.rpartition("\n")[2]) for text in texts]
    column = max((width for width in widths if width <= widest), default=0)
    return zip(items, texts, (" " * (column - width) for width in widths), strict=True)


def aligned(rows: Sequence[Sequence[Any]], left: int = 1) -> list[str]:
    """Lines of a plain-text table, whose first `left` columns are flush left and the others flush right."""
    cells = [[f"{cell:,}" if isinstance(cell, int) else visible(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    padded = (
        (cell.ljust(widths[at]) if at < left else cell.rjust(widths[at]) for at, cell in enumerate(row))
        for row in cells
    )
    return ["  ".join(row).rstrip() for row in padded]


def tabulated(text: str, left: int = 1) -> list[str]:
    """The same, from lines whose cells are parted by tabs, as a template's loop writes them."""
    return aligned([line.split("\t") for line in text.split("\n") if line], left)
