"""The audit report of a check or a diff."""

from treec.api.check import check
from treec.api.results import Check, Diff
from treec.emit.render import Program
from treec.emit.report import render_report
from treec.rules.runnable import is_runnable, runnable


def report_on(result: Check | Diff, command: str) -> str:
    checked = result if isinstance(result, Check) else check(result.new)
    rules = checked.rules.ast
    rules = runnable(rules, "report on") if is_runnable(rules) else rules
    program = Program(rules, checked.rules.origin, notices=result.notices, command=command)
    return render_report(program, checked, result if isinstance(result, Diff) else None)
