"""Which columns of a decision table hold its tests, its outcomes, the names of its rules, and comments.

A header settles it where the manual or DMN gives that header a meaning. Otherwise the cells do: numbers that count the
rows are names, and sentences after the outcomes are comments. Either could also be real, as the size of a household or
a message to give, so it takes a second sign, and without one the table is refused.
"""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

from treec.notices import Notice
from treec.rules.spelling import fold
from treec.syntax.decision_table.cells import ANY_VALUE, is_quoted
from treec.syntax.mistakes import Mistake

Columns: TypeAlias = Mapping[str, Sequence[str]]

_NAME_HEADERS = ("rule", "rule name", "rule id", "id", "#")
_COMMENT_HEADER = r"(?:annotation|comment|description|note|remark)s?"
# Two different values say nothing: a column of 0 and 1 is usually a flag.
_FEWEST_ROWS = 3
# Outcomes run to two words, as `manual review` does.
_WORDS_IN_A_VALUE = 2


class Roles(NamedTuple):
    inputs: list[str]
    outcomes: str
    names: str | None
    comments: list[str]


def assign_roles(columns: Columns, target: str | None) -> tuple[Roles, list[Notice]]:
    """The roles, and notices that say what was taken for what."""
    free = [name for name, cells in columns.items() if name != target and not _are_bounds(cells)]
    comments = [name for name in free if re.fullmatch(_COMMENT_HEADER, name.lower())]
    names = next((name for name in free if name.lower() in _NAME_HEADERS), None)
    rest = {name: cells for name, cells in columns.items() if name != names and name not in comments}
    if not rest:
        raise Mistake("there is no column of outcomes", None)
    outcomes = target or _find_outcomes(rest)
    after = list(rest)[list(rest).index(outcomes) + 1 :]
    if not target or outcomes != next(iter(rest)):
        comments += [name for name in after if _is_prose(rest[name])]
    inputs = {name: cells for name, cells in rest.items() if name != outcomes and name not in comments}
    if names is None and _first_names_rules(inputs):
        names = next(iter(inputs))
        del inputs[names]
    roles = Roles(list(inputs), outcomes, names, comments)
    return roles, _notices(roles, columns, target)


def _find_outcomes(columns: Columns) -> str:
    """The last column, but for prose that follows what could be outcomes."""
    order = list(columns)
    while len(order) > 2 and _is_prose(columns[order[-1]]):
        order.pop()
    *inputs, outcomes = order
    last = list(columns)[-1]
    if outcomes == last or not _are_values(columns[outcomes]):
        return last
    # No outcome is blank; and a row for all other cases would not test one input.
    if "" in columns[last] or _ends_in_otherwise([columns[name] for name in inputs]):
        return outcomes
    hint = f"give --target `{outcomes}` if `{last}` holds comments, or else --target `{last}`"
    raise Mistake(f"the outcomes may be in `{outcomes}` or in `{last}`", None, hint)


def _first_names_rules(inputs: Columns) -> bool:
    if len(inputs) < 2:
        return False
    (header, cells), *others = inputs.items()
    filled = cells[:-1] if cells and not cells[-1] else cells
    if not _tell_rows_apart(filled):
        return False
    # Headers and labels in treec's own words: `Rule no.`, `row`, `R1`.
    words = re.findall(r"[^\W_]+", fold(header))
    are_numbers = all(cell.isdecimal() for cell in filled)
    if "rule" in words or ("row" in words and are_numbers):
        return True
    if len(filled) < _FEWEST_ROWS:
        return False
    if all(re.fullmatch(r"rule[ _-]?\d+", cell.lower()) for cell in filled):
        return True
    counts = [found[1] for cell in filled if (found := re.fullmatch(r"R?0*(\d+)\.?", cell))]
    if counts not in ([str(at + start) for at in range(len(filled))] for start in (0, 1)):
        return False
    if cells[-1] and _ends_in_otherwise([column for _, column in others]):
        return True
    hint = f"for names, head it `rule` or give --ignore; for an input, make its first cell `in ({cells[0]})`"
    raise Mistake(f"`{header}` counts the rows, so it may name the rules or be an input", None, hint)


def _has_bounds(cells: Sequence[str]) -> bool:
    return any(re.match(r"[<>=≤≥≠]|!=|not\s*\(|[\[(\]]?[-\d.]*\d\s*\.\.\s*-?\d", cell) for cell in cells)


def _are_bounds(cells: Sequence[str]) -> bool:
    """Whatever its header, a column of nothing but bounds and numbers holds tests."""
    return _has_bounds(cells) and not any(re.search(r"[^\W\d]", cell) for cell in cells)


def _are_values(cells: Sequence[str]) -> bool:
    return not _has_bounds(cells) and not any(cell in ANY_VALUE for cell in cells)


def _tell_rows_apart(cells: Sequence[str]) -> bool:
    return _are_values(cells) and len(set(cells)) == len(cells)


def _ends_in_otherwise(inputs: Sequence[Sequence[str]]) -> bool:
    """Whether the last row tests none of these columns, though an earlier row does."""
    tested = [any(cell not in ANY_VALUE for cell in row) for row in zip(*inputs, strict=True)]
    return any(tested) and not tested[-1]


def _is_prose(cells: Sequence[str]) -> bool:
    """Whether the cells, if any is filled, are longer than values are, and hardly repeat."""
    filled = [cell for cell in cells if cell not in ANY_VALUE]
    words = sum(max(len(part.split()) for part in cell.split(",")) for cell in filled)
    is_long = words > _WORDS_IN_A_VALUE * len(filled) and 2 * len(set(filled)) > len(filled)
    return not any(cells) or (is_long and not _has_bounds(cells) and not any(map(is_quoted, filled)))


def _notices(roles: Roles, columns: Columns, target: str | None) -> list[Notice]:
    taken = [(roles.names, "the names of the rules")] if roles.names else []
    taken += [(name, "comments") for name in roles.comments]
    notices = [Notice("column-role", f"`{name}` was taken for {role}, not for an input", name) for name, role in taken]
    if not target:
        message = f"the outcomes are in `{roles.outcomes}`; --target names another column"
        notices.insert(0, Notice("column-role", message, roles.outcomes))
    order = list(columns)
    for name in roles.inputs:
        cells = columns[name]
        if order.index(name) > order.index(roles.outcomes) > order.index(roles.inputs[0]):
            reason = "stands after the outcomes"
        elif roles.inputs[1:] and len(cells) >= _FEWEST_ROWS and _tell_rows_apart(cells):
            reason = "has another value in each row"
        else:
            continue
        message = f"`{name}` {reason}, and was taken for an input; if it is none, give --ignore"
        notices.append(Notice("column-role", message, name))
    return notices
