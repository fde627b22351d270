import os
import platform
import tempfile
from inspect import signature
from pathlib import Path

import click

from tests.bench import checker, databases, growth, learner, projects, readers, refit, scores, scoring

SUITES = {
    "quality": learner.quality,
    "parity": scoring.parity,
    "small": learner.small_tables,
    "large": learner.large_tables,
    "exact": learner.exact_fits,
    "steadiness": learner.steadiness,
    "planted": learner.planted_lists,
    "more-rows": learner.more_rows,
    "planted-db": databases.planted_in_duckdb,
    "scores": scores.quality,
    "bands": scores.bands,
    "score-speed": scores.speed,
    "refit": refit.halves,
    "refit-shifts": refit.shifts,
    "refit-planted": refit.planted_changes,
    "checker": checker.checker,
    "projects": projects.projects,
    "predict": scoring.predict,
    "python": scoring.generated_python,
    "sql": scoring.nested_sql,
    "readers": readers.readers,
    "interfaces": scoring.interfaces,
    "databases": databases.databases,
    "growth": growth.growth,
}
SEEDED = [name for name, suite in SUITES.items() if "seed" in signature(suite).parameters]
NEED_DATA = [name for name, suite in SUITES.items() if "folder" in signature(suite).parameters]


@click.command()
@click.argument("suites", nargs=-1, required=True, type=click.Choice(list(SUITES)))
@click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help=f"A folder of CSV files, each with its target last and a peers.csv. For {', '.join(NEED_DATA)}; "
    "for projects, a folder of SQL projects.",
)
@click.option("--seed", type=int, default=1, help=f"For {', '.join(SEEDED)}.")
def bench(suites, data, seed):
    """Run benchmarks, and print their tables as Markdown. docs/benchmarks.md describes each."""
    if data is None and set(suites) & set(NEED_DATA):
        raise click.UsageError("These suites need --data.")
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    for suite in suites:
        print(f"\n## {suite}\n", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            SUITES[suite](*[data] * (suite in NEED_DATA), **({"seed": seed} if suite in SEEDED else {}))


bench()
