"""Findings in the formats that CI systems show beside the code."""

from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from treec.api.results import Audit, FileCheck
from treec.emit.render import render
from treec.rules.source import Place


class _Annotation(NamedTuple):
    file: str
    place: Place
    level: str
    code: str
    text: str


def as_github(audit: Audit) -> str:
    """GitHub Actions' workflow commands."""
    lines = []
    for file, place, level, code, text in _annotations(audit):
        where = f"file={_escaped(file, ':,')},line={place.line},col={place.column},title=treec {code}"
        lines.append(f"::{'notice' if level == 'note' else level} {where}::{_escaped(text)}\n")
    return "".join(lines)


def _escaped(text: str, more: str = "") -> str:
    return text.translate({ord(char): f"%{ord(char):02X}" for char in f"%\r\n{more}"})


def as_sarif(audit: Audit) -> dict[str, Any]:
    """A SARIF 2.1.0 log."""
    annotations = list(_annotations(audit))
    rules = [{"id": code} for code in sorted({each.code for each in annotations})]
    run = {
        "tool": {"driver": {"name": "treec", "version": version("treec"), "rules": rules}},
        "invocations": [{"executionSuccessful": not audit.errors}],
        "columnKind": "unicodeCodePoints",
        "results": list(map(_sarif_result, annotations)),
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _sarif_result(each: _Annotation) -> dict[str, Any]:
    path = Path(each.file)
    location = {
        "artifactLocation": {"uri": path.as_uri() if path.is_absolute() else quote(path.as_posix())},
        "region": {"startLine": each.place.line, "startColumn": each.place.column},
    }
    result = {"ruleId": each.code, "level": each.level, "message": {"text": each.text}}
    return result | {"locations": [{"physicalLocation": location}]}


def _annotations(audit: Audit) -> Iterator[_Annotation]:
    for error in (error for error in audit.errors if error.source):
        place = Place(error.line or 1, error.column or 1)
        yield _Annotation(str(error.source), place, "error", "unreadable", error.message)
    for checked in audit:
        for finding in checked.findings:
            text = render("annotation.j2", finding=finding).rstrip("\n")
            yield _Annotation(checked.file, finding.place or Place(1, 1), finding.severity, finding.code, text)
        for case in checked.skipped if isinstance(checked, FileCheck) else ():
            yield _Annotation(checked.file, case.place, "note", "skipped", f"this CASE was not checked: {case.reason}")
