"""The audit report: one page on some rules, a check or a diff."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from treec.emit.missing_routes import missing_routes
from treec.emit.render import Program
from treec.emit.scripts import render_javascript
from treec.io.files import STANDARD_INPUT, STANDARD_INPUT_NAME, InputFile
from treec.rules.ast import RuleSet
from treec.rules.runnable import is_runnable

_MOST_DRAWN = 120


class DrawnNode(NamedTuple):
    node: Any
    # The row of the drawing that its parent is on.
    parent: int
    is_cut: bool


def render_report(program: Program, check: Any = None, diff: Any = None) -> str:
    """`check` and `diff` are the commands' results. For a diff, the page is about the new rules."""
    training = program.training
    data = next((result.data_source for result in (check, diff) if result is not None and result.data_source), None)
    data = data or (training and training.source)
    fit = None if check is None else check.fit
    return program.render(
        "report.html.j2",
        findings=_findings(program) if check is None else check.findings,
        selected=() if check is None else check.selected,
        caveats=next((result.caveats for result in (diff, check) if result is not None), ()),
        diff=diff,
        both=diff is not None and _both_sides(diff),
        training=training,
        fit=fit or (training and training.fit),
        is_training_fit=fit is None,
        tree=training and training.tree and _top_of_tree(training.tree),
        routes=missing_routes(program),
        definitions=program.definitions,
        notices=program.notices,
        data=data,
        data_checksum=_checksum(data),
        command=program.command,
        script=render_javascript(program, is_traced=True) if is_runnable(program.rules) else None,
    )


def _both_sides(diff: Any) -> RuleSet:
    """The columns that a change may test: those of either file, and the second name of what both define."""
    old, new = diff.old.ast.columns, diff.new.ast.columns
    aliases = (replace(new[name], name=alias) for name, alias in diff.redefined.items())
    return RuleSet((), (*(old | new).values(), *aliases))


def _findings(program: Program) -> list[Any]:
    from treec.checker.findings import Checker
    from treec.checker.solver import Budget

    return Checker(program.rules, Budget()).findings()


def _checksum(source: str | None) -> str | None:
    """SHA-256 of a file, as `sha256sum` gives it. A frame or a database has none."""
    if source == STANDARD_INPUT_NAME:
        with InputFile(STANDARD_INPUT).binary() as stream:
            return hashlib.sha256(stream.read()).hexdigest()
    if not source or not Path(source).is_file():
        return None
    with Path(source).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _top_of_tree(nodes: Sequence[Any]) -> list[DrawnNode]:
    """As many whole levels as fit on a page or two. The nodes come parents first, each with its `depth`."""
    depths = sorted(node.depth for node in nodes)
    deepest = max(1, depths[_MOST_DRAWN] - 1) if len(nodes) > _MOST_DRAWN else depths[-1]
    drawn: list[DrawnNode] = []
    last_at_depth = {-1: 0}
    for node in (node for node in nodes if node.depth <= deepest):
        last_at_depth[node.depth] = len(drawn)
        drawn.append(DrawnNode(node, last_at_depth[node.depth - 1], node.depth == deepest and not node.is_leaf))
    return drawn[: 4 * _MOST_DRAWN]
