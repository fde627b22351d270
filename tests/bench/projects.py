"""Check whole SQL projects, beside `sqlfluff lint` on the same files."""

import json
import os
import shutil
from pathlib import Path

import click

from tests.bench.timing import heading, row, run, side_by_side, treec


def projects(folder):
    """Each folder in this one is a project. Its `models` are checked, or all of it if it has none."""
    sqlfluff = shutil.which("sqlfluff")
    if sqlfluff is None:
        raise click.UsageError("This suite needs sqlfluff on the PATH.")
    # Without dbt's filters, it gives up on a model's Jinja and never reads the SQL.
    Path("filters").mkdir()
    names = ["as_bool", "as_number", "as_text", "as_native"]
    Path("filters/__init__.py").write_text(f"SQLFLUFF_JINJA_FILTERS = dict.fromkeys({names}, str)")
    columns = ("files with a CASE", "wholly checked", "CASEs", "skipped", "errors", "warnings per 100")
    heading("project", *columns, "treec, s", "sqlfluff, s", "ratio")
    for project in sorted(path for path in folder.iterdir() if path.is_dir()):
        models = project / "models" if (project / "models").is_dir() else project
        (ours,) = side_by_side(treec("check", models, "--json"), repeats=3)
        files = [
            each for each in json.loads(Path("stdout.txt").read_text()) if each.get("cases") or each.get("skipped")
        ]
        cases, skipped = sum(each["cases"] for each in files), sum(len(each["skipped"]) for each in files)
        severities = [finding["severity"] for each in files for finding in each["findings"]]
        whole = f"{sum(not each['skipped'] for each in files) / len(files):.1%}"
        # It is given only the files with a CASE, and one cheap rule, so that it does little more than read them.
        options = ["--dialect", "ansi", "--rules", "LT12", "--ignore", "templating", "--ignore-local-config"]
        options += ["--library-path", str(Path("filters").absolute())]
        theirs = run([sqlfluff, "lint", *options, "-p", str(os.cpu_count()), *(each["file"] for each in files)])
        found = severities.count("error"), 100 * severities.count("warning") / cases
        times = ours.seconds, theirs.seconds, ours.seconds / theirs.seconds
        row(project.name, len(files), whole, cases, skipped, *found, *times)
