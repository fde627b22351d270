"""Installed outside the checkout, treec finds its grammar, dialects and templates."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.running import ROOT, SPECS


def run(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_the_main_job_runs_from_an_install(way):
    source, pip = Path("source").resolve(), [sys.executable, "-m", "pip"]
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__"))
    if way == "wheel":
        run(*pip, "wheel", "--no-deps", source)
        package = next(Path().glob("treec-*.whl"))
    else:
        for command in (
            ["init"],
            ["add", "."],
            ["-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "all"],
        ):
            run("git", *command, cwd=source)
        package = f"git+{source.as_uri()}"
    run(*pip, "install", "--no-deps", "--no-compile", "--target", "site", package)
    shutil.rmtree(source)

    installed = {"env": os.environ | {"PYTHONPATH": str(Path("site").resolve())}}
    homes = run(
        sys.executable, "-c", "import treec, treec_templates as t; print(treec.__file__, t.__file__)", **installed
    )
    assert homes.count(str(Path("site").resolve())) == 2
    run(
        "site/bin/treec",
        "build",
        SPECS / "loans.csv",
        *(f"-oa.{kind}" for kind in ("rules", "py", "sql", "html")),
        **installed,
    )
    assert run("site/bin/treec", "diff", "a.rules", "a.sql", **installed) == "equivalent\n"
