"""The audit report of a check or a diff."""

from treec.api.check import Check, check
from treec.api.diff import Diff
from treec.emit.render import Program
from treec.emit.report import render_report


def report_on(result: Check | Diff, command: str) -> str:
    checked = result if isinstance(result, Check) else check(result.new)
    program = Program(checked.rules.ast, checked.rules.origin, notices=result.notices, command=command)
    return render_report(program, checked, result if isinstance(result, Diff) else None)
