"""The examples in the manual are run, page by page. In a command's output, `...` stands for anything.

The README's commands all run in a shell. Elsewhere, what needs nothing of a shell runs in this process.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import treec
from tests.support.running import ROOT, SPECS
from treec.checker.findings import SEVERITIES
from treec.cli.main import run, treec_command

PAGES = [ROOT / "README.md", SPECS / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
NEEDS_NO_SHELL = re.compile(r'treec (?:[\w ./:%=,-]|"[^"$`\\]*")*')


def in_shell(command):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    result = subprocess.run(command, shell=True, capture_output=True, text=True, env=environment)
    return result.returncode, result.stdout, result.stderr


def in_this_process(command, capture):
    capture.readouterr()
    return run(shlex.split(command)[1:]), *(stream.decode() for stream in capture.readouterr())


def run_session(text, is_readme, capture):
    for command, expected in re.findall(r"^\$ (.*)\n((?:[^$\n].*\n|\n)*)", text, re.MULTILINE):
        if command.startswith("cd "):
            os.chdir(command[3:])
            continue
        is_apart = is_readme or not NEEDS_NO_SHELL.fullmatch(command)
        status, out, err = in_shell(command) if is_apart else in_this_process(command, capture)
        assert status < 2 and "Traceback" not in err, err
        pattern = ".*".join(map(re.escape, re.split(r"\.\.\.\n?", expected)))
        assert re.fullmatch(pattern, out, re.DOTALL), f"$ {command}\n{out}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_examples_and_links(page, cli, write, capsysbinary, monkeypatch):
    shutil.copytree(SPECS, "specs")
    monkeypatch.syspath_prepend(Path.cwd())
    text, is_readme = page.read_text(encoding="utf-8"), page == ROOT / "README.md"
    for language, body in BLOCK.findall(text):
        if language == "console":
            run_session(body, is_readme, capsysbinary)
        elif language == "python":
            exec(body, {"__name__": "__main__"})
        elif language == "rules":
            assert treec.check(treec.parse(body)).ok
        elif language == "yaml":
            cli(f"build {write('spec.yaml', body)}")
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.is_file()
        headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [
            re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
        ]


def test_every_flag_and_finding_is_documented():
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    flags = {option.opts[0] for command in treec_command.commands.values() for option in command.params}
    assert [word for word in flags if word.startswith("-") and word not in manual] == []
    assert [code for code in SEVERITIES if f"`{code}`" not in manual] == []


def test_ci_runs_the_readmes_test_command():
    (command,) = [
        body for _, body in BLOCK.findall((ROOT / "README.md").read_text(encoding="utf-8")) if "pytest" in body
    ]
    assert command in (ROOT / ".ci/run").read_text()
