"""Which columns of a decision table hold its tests, its outcomes, the names of its rules, and comments.

A header settles it where the manual or DMN gives that header a meaning, and sentences after the outcomes are comments.
But numbers that count the rows may be the size of a household, a `description` may be an input, and a sentence may be
the message to give. Where the cells leave that open, the table is refused.
"""

import re
from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from treec.notices import Notice
from treec.rules.spelling import fold
from treec.rules.types import Type
from treec.syntax.decision_table.cells import ANY_VALUE, READERS, is_quoted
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


def assign_roles(columns: Columns, target: str | None, declared: Container[str] = ()) -> tuple[Roles, list[Notice]]:
    """The roles, and notices that say what was taken for what. A doubtful column is an input if it is `declared`."""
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
    order = list(columns)
    for name in (name for name in order[: max(map(order.index, [*inputs, outcomes]))] if name in comments):
        if name in declared:
            comments.remove(name)
            inputs = {each: cells for each, cells in columns.items() if each in (*inputs, name)}
        elif _may_hold_tests(name, columns, inputs):
            hint = "for comments, move it to the end or give --ignore; for an input, declare it with --inputs"
            raise Mistake(f"`{name}` may hold comments or be an input", None, hint)
    names = names or _find_names(inputs, declared)
    roles = Roles([name for name in inputs if name != names], outcomes, names, comments)
    return roles, _notices(roles, columns, target)


def _find_outcomes(columns: Columns) -> str:
    """The last column, but for prose that follows what could be outcomes."""
    order = list(columns)
    last, at = order[-1], len(order) - 1
    if _are_bounds(columns[last]):
        raise Mistake(f"the last column, `{last}`, holds tests", None, "give --target for the column of outcomes")
    while at > 1 and _is_prose(columns[order[at]]):
        at -= 1
    outcomes = next((name for name in order[at:] if _are_values(columns[name])), last)
    if outcomes == last:
        return last
    inputs = order[: order.index(outcomes)]
    # No outcome is blank; and a row for all other cases would not test one input.
    if "" in columns[last] or _ends_in_otherwise([columns[name] for name in inputs]):
        return outcomes
    hint = f"give --target `{outcomes}` if `{last}` holds comments, or else --target `{last}`"
    raise Mistake(f"the outcomes may be in `{outcomes}` or in `{last}`", None, hint)


def _may_hold_tests(name: str, columns: Columns, inputs: Columns) -> bool:
    """Whether a column among the tests, though headed as comments, reads like them or tells rules apart."""
    order, cells = list(columns), columns[name]
    if _is_prose(cells):
        return False
    rows = [(cell, *tests) for cell, *tests in zip(cells, *inputs.values(), strict=True)]
    tells_apart = len({row[1:] for row in rows}) < len(set(rows))
    precedes_input = any(order.index(name) < order.index(other) for other in inputs)
    return tells_apart or (precedes_input and not _are_values([cell for cell in cells if cell]))


def _find_names(inputs: Columns, declared: Container[str]) -> str | None:
    """A column that numbers the rules. The only input of a table is never one."""
    if len(inputs) < 2:
        return None
    for header, cells in inputs.items():
        filled = [cell for cell in cells if cell]
        is_numbered = 2 * sum(bool(re.search(r"\d", cell)) for cell in filled) > len(filled)
        says_so = re.search(r"(?<![a-z])(?:rule|row)(?![a-z])", fold(header)) or fold(cells[0]).startswith("rule")
        if is_numbered and says_so and _tell_rows_apart(filled):
            return header
    header, cells = next(iter(inputs.items()))
    if header in declared or not _counts_rows(cells if cells[-1] else cells[:-1]):
        return None
    hint = f"for names, head it `rule` or give --ignore; for an input, make its first cell `in ({cells[0]})`"
    raise Mistake(f"`{header}` counts the rows, so it may name the rules or be an input", None, hint)


def _counts_rows(cells: Sequence[str]) -> bool:
    """As `0`, `1`, `2` do, or `R01`, `R02`, `R03`."""
    numbers = [READERS[Type.NUMBER](re.sub(r"^R?0*(?=\d)", "", cell)) for cell in cells]
    return len(cells) >= _FEWEST_ROWS and any(numbers == [*range(at, at + len(cells))] for at in (0, 1))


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
