"""Give each comment to a statement, so that it survives when rules are printed again."""

from bisect import bisect_right
from collections import defaultdict
from dataclasses import replace

from lark import Token

from treec.rules.statements import Statement
from treec.syntax.mistakes import place_of

# treec's own header, which is written anew each time.
_HEADER = "# treec:"


def attach_comments(
    statements: list[Statement], comments: list[Token], text: str
) -> tuple[list[Statement], tuple[str, ...], tuple[str, ...]]:
    """The statements with their comments, then the comments that open the file and those that close it.

    A comment after code belongs to that code's statement, and one on a line of its own to the next statement. Those at
    the top of the file that a blank line sets apart are about the whole file.
    """
    lines = text.split("\n")
    starts = [statement.place for statement in statements if statement.place]
    opening_end = starts[0].line - 1 if starts else len(lines)
    while opening_end and lines[opening_end - 1].strip():
        opening_end -= 1

    opening: list[str] = []
    above: defaultdict[int, list[str]] = defaultdict(list)
    beside: dict[int, str] = {}
    for comment in comments:
        place, words = place_of(comment), comment[1:].rstrip()
        following = bisect_right(starts, place)
        if following == 0 and comment.startswith(_HEADER):
            continue
        if place.line <= opening_end:
            opening.append(words)
        elif not lines[place.line - 1][: place.column - 1].strip():
            above[following].append(words)
        else:
            if following - 1 in beside:
                above[following - 1].append(beside[following - 1])
            beside[following - 1] = words

    commented = [
        replace(statement, above=tuple(above[index]), beside=beside.get(index))
        if index in above or index in beside
        else statement
        for index, statement in enumerate(statements)
    ]
    return commented, tuple(opening), tuple(above[len(statements)])
