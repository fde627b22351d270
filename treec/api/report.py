"""The audit report: one page on some rules, a check or a diff."""

import hashlib
from pathlib import Path
from typing import Any

from treec.api.check import Check, check
from treec.api.diff import Diff
from treec.api.rules import Rules
from treec.emit.render import Program
from treec.emit.report import missing_routes, top_of_tree
from treec.io.files import STANDARD_INPUT_NAME, InputFile


def report_on(subject: Rules | Check | Diff, command: str | None = None) -> str:
    """For a diff, the page is about the new rules, and opens with what changed."""
    diff = subject if isinstance(subject, Diff) else None
    checked = subject if isinstance(subject, Check) else check(subject.new if isinstance(subject, Diff) else subject)
    rules, training = checked.rules, checked.rules.training
    data = checked.data_source or (diff is not None and diff.data_source) or (training and training.source) or None
    program = Program(rules.ast, rules.origin)
    return program.render(
        "report.html.j2",
        check=checked,
        diff=diff,
        training=training,
        fit=checked.fit or (training and training.fit),
        is_training_fit=checked.fit is None,
        tree=training and training.tree and top_of_tree(training.tree),
        routes=missing_routes(program),
        notices=rules.notices if training else checked.notices,
        data=data,
        data_checksum=_checksum(data),
        command=command,
    )


def _checksum(source: Any) -> str | None:
    """SHA-256 of a file, as `sha256sum` gives it. A frame or a database has none."""
    if source == STANDARD_INPUT_NAME:
        with InputFile("-").binary() as stream:
            return hashlib.sha256(stream.read()).hexdigest()
    if not source or not Path(source).is_file():
        return None
    with Path(source).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
