"""The report: one page on some rules, a check or a diff."""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import Any

from treec.checker.findings import Checker
from treec.checker.solver import Budget
from treec.emit.missing_routes import missing_routes
from treec.emit.render import Program
from treec.emit.report import plots
from treec.emit.report.findings import Findings
from treec.emit.report.form import form_for
from treec.emit.report.tree import top_of_tree
from treec.io.files import STANDARD_INPUT, STANDARD_INPUT_NAME, InputFile
from treec.rules.ast import RuleSet


def render_report(program: Program, check: Any = None, diff: Any = None) -> str:
    """`check` and `diff` are the commands' results. For a diff, the page is about the new rules."""
    rules, training = program.rules, program.training
    data = next((result.data_source for result in (check, diff) if result is not None and result.data_source), None)
    data = data or (training and training.source)
    return program.render(
        "report.html.j2",
        findings=Findings(rules, Checker(rules, Budget()).findings() if check is None else check.findings),
        selected=() if check is None else check.selected,
        caveats=next((result.caveats for result in (diff, check) if result is not None), ()),
        check=check,
        diff=diff,
        both=diff is not None and _both_sides(diff),
        training=training,
        fit=(training and training.fit) if check is None else check.fit,
        tree=training and training.tree and top_of_tree(training.tree),
        routes=missing_routes(program),
        summaries={each.name: each for each in training.columns} if training else {},
        definitions=program.definitions,
        notices=program.notices,
        data=data,
        where=next((each.where for each in (diff, check, training) if each is not None and each.where), None),
        plots=plots,
        checksum_of=_checksum,
        command=program.command,
        form=form_for(program, training.refit.old if training and training.refit else _old_rules(diff)),
    )


def _old_rules(diff: Any) -> RuleSet | None:
    """Those that a diff starts from, unless one side is edited SQL, which its rules may not wholly describe."""
    if diff is None or any(side.deployed and side.deployed.edits for side in (diff.old, diff.new)):
        return None
    rules: RuleSet = diff.old.ast
    return rules


def _both_sides(diff: Any) -> RuleSet:
    """The columns that a change may test: those of either file, and the second name of what both define."""
    old, new = diff.old.ast.columns, diff.new.ast.columns
    aliases = (replace(new[name], name=alias) for name, alias in diff.redefined.items())
    return RuleSet((), (*(old | new).values(), *aliases))


def _checksum(source: str | None) -> str | None:
    """SHA-256 of a file, as `sha256sum` gives it. A frame or a database has none."""
    if source == STANDARD_INPUT_NAME:
        with InputFile(STANDARD_INPUT).binary() as stream:
            return hashlib.sha256(stream.read()).hexdigest()
    if not source or not Path(source).is_file():
        return None
    with Path(source).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
