"""Read the cells of a sheet into a checked AST."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from treec.errors import TreecError
from treec.notices import Notice
from treec.rules.ast import RuleSet
from treec.rules.conditions import all_of, always
from treec.rules.definitions import as_definition, with_answer
from treec.rules.source import Place, Source
from treec.rules.spelling import fold
from treec.rules.statements import DecisionList, Output, Rule
from treec.rules.types import Outcome, Type
from treec.syntax.decision_table.cells import (
    READERS,
    is_bare_text,
    type_of_values,
    type_of_words,
)
from treec.syntax.decision_table.column import read_column
from treec.syntax.decision_table.roles import Columns, assign_roles
from treec.syntax.lending import Declarations
from treec.syntax.mistakes import Mistake
from treec.syntax.typecheck import typecheck


def read_decision_table(
    source: str,
    names: Sequence[str],
    rows: Sequence[Sequence[str]],
    lines: Sequence[int],
    targets: Sequence[str] = (),
    ignore: Collection[str] = (),
    declarations: Declarations | None = None,
) -> tuple[RuleSet, list[Notice]]:
    """The rules, and notices that say what each column was taken for. `targets` and `ignore` are among `names`."""
    for target in targets:
        if target in ignore:
            raise TreecError(f"`{target}` is the target, so it cannot be ignored", source=source)
        if targets.count(target) > 1:
            raise TreecError(f"`{target}` is given twice as a target", source=source)
    if not rows:
        raise TreecError("there are no rules here", source=source, hint="write one rule a row, below the header")
    columns = {name: [row[at].strip() for row in rows] for at, name in enumerate(names) if name and name not in ignore}
    inputs, tests = [], []
    try:
        _reject_nameless(names, rows, lines)
        # The leftmost target is what parts the tests from the comments.
        leftmost = min(targets, key=names.index, default=None)
        rest = {name: cells for name, cells in columns.items() if name == leftmost or name not in targets}
        roles, notices = assign_roles(
            rest, leftmost, [name for name in rest if declarations and declarations.input_for(name)]
        )
        outputs = [
            Output(name, declarations.outcomes_of(name) if declarations else ()) for name in targets or [roles.outcomes]
        ]
        outcomes = [_outcomes(output, columns[output.name], lines, len(outputs) > 1) for output in outputs]
        notices += (each for output in outputs if not output.outcomes for each in _mixed(output.name, columns))
        for name in roles.inputs:
            places = [Place(line, names.index(name) + 1) for line in lines]
            others = [other for other in roles.inputs if other != name]
            declared = declarations.input_for(name) if declarations else None
            if declarations and declarations.inputs and not declared:
                message = f"{declarations.source} does not declare `{name}`, so its cells give its type"
                notices.append(Notice("undeclared-column", message, name))
            column, column_tests = read_column(name, columns[name], places, others, declared)
            notices += _respelled(name, columns[name]) if column.type is Type.TEXT else ()
            inputs.append(column)
            tests.append(column_tests)
    except Mistake as mistake:
        raise mistake.within(Source(source, "")) from None

    # A row that takes everything, yet is not the last, stays a rule so that `check` can tell what it hides.
    rules = []
    for at in range(len(rows)):
        parts = [test for column_tests in tests if (test := column_tests[at])]
        test = all_of(*parts) if parts else always(inputs[0].name) if inputs and at < len(rows) - 1 else None
        comment = "".join(f" {word}" for name in roles.comments for word in columns[name][at].split())
        label = (columns[roles.names][at] or None) if roles.names and test else None
        rules.append(Rule(test, None, label, beside=comment or None))
    definitions, match_any = [], declarations.match_any if declarations else None
    for output, results in zip(outputs, outcomes, strict=True):
        # Where a row is a rule of several outputs, each is at its own cell.
        places = [Place(line, names.index(output.name) + 1 if outputs[1:] else 1) for line in lines]
        listed = (replace(rule, result=r, place=p) for rule, r, p in zip(rules, results, places, strict=True))
        definitions.append(as_definition(output, DecisionList(tuple(listed), output.outcomes, match_any)))
    table = RuleSet((), tuple(inputs), source=Source(source, ""))
    return typecheck(with_answer(table, tuple(definitions))), notices


def _reject_nameless(names: Sequence[str], rows: Sequence[Sequence[str]], lines: Sequence[int]) -> None:
    """The margins may hold an index or remarks, but a column between others may hold tests."""
    for at in (at for at, name in enumerate(names) if not name and any(names[:at]) and any(names[at:])):
        for row, line in zip(rows, lines, strict=True):
            if row[at].strip():
                raise Mistake(f"`{row[at]}` is in a column with no name", Place(line, at + 1), "name it, or delete it")


def _mixed(name: str, columns: Columns) -> Iterator[Notice]:
    """One word among numbers may be a slip, and makes them all text."""
    words = [cell for cell in columns[name] if cell.lower() != "missing"]
    texts = list(filter(is_bare_text, words))
    if texts and len(texts) < len(words) and type_of_words([w for w in words if w not in texts]) is Type.NUMBER:
        yield Notice("text-outcomes", f"`{texts[0]}` is no number, so all outcomes in `{name}` are text", name)


def _respelled(name: str, cells: Sequence[str]) -> Iterator[Notice]:
    """Two cells that a person takes for one value are two."""
    first: dict[str, str] = {}
    for cell in dict.fromkeys(cells):
        if (other := first.setdefault(fold(cell), cell)) != cell and "missing" not in fold(cell):
            message = f"`{other}` and `{cell}` in `{name}` differ only in case, spacing or Unicode form"
            yield Notice("spellings", f"{message}, and are two values", name)


def _outcomes(output: Output, cells: Sequence[str], lines: Sequence[int], is_one_of_several: bool) -> list[Outcome]:
    if "" in cells:
        hint = "write `missing` if it is to give no answer; if the outcomes are in another column, give --target"
        raise Mistake(
            "this rule has no outcome" + f" in `{output.name}`" * is_one_of_several,
            Place(lines[cells.index("")], 1),
            hint,
        )
    words = [cell for cell in cells if cell.lower() != "missing"]
    is_text = output.outcomes and isinstance(output.outcomes[0], str)
    kind = Type.TEXT if is_text else (type_of_words if output.outcomes else type_of_values)(words)
    if kind is Type.TEXT and not is_text and all(re.fullmatch(r"[-+−]?[\d.,]*\d", word) for word in words):
        for word in (word for word in words if "," in word or not word.replace("−", "-").isascii()):
            hint = f'write a number as 20000.5, with no commas; or "{word}" for that text'
            raise Mistake(
                f"`{word}` in `{output.name}` may be a number or a text", Place(lines[cells.index(word)], 1), hint
            )
    read = int if kind is Type.NUMBER and all(re.fullmatch(r"-?\d+", word) for word in words) else READERS[kind]
    return [None if cell.lower() == "missing" else read(cell) for cell in cells]
