"""`check`, `diff`, `simplify` and `verify`."""

from pathlib import Path
from typing import Any

import click

import treec
from treec.cli import console, flags
from treec.errors import TreecError, counted


def _writable(output: str | None, suffix: str, force: bool, *inputs: str | None) -> Path | None:
    from treec.io.outputs import check_writable

    if output is None:
        return None
    if Path(output).suffix.lower() != suffix:
        raise TreecError(f"this command writes a {suffix} file", source=output, hint=f"end the name with {suffix}")
    check_writable([Path(output)], [Path(name) for name in inputs if name], force)
    return Path(output)


def _write_report(path: Path | None, result: Any) -> None:
    if path:
        from treec.api.report import report_on
        from treec.io.outputs import write_all

        write_all({path: report_on(result, flags.command_line())})


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="RULES...")
@flags.data
@click.option("--target", metavar="COL", help="The data's column of known outcomes. Default: the one `output` names.")
@click.option("--select", multiple=True, metavar="CODE", help="Look only for this finding, such as gap. Repeatable.")
@flags.as_json
@flags.report
@flags.budget
@flags.dialect
@flags.reading
@flags.database
def check(files: tuple[str, ...], as_json: bool, output: str | None, force: bool, **options: Any) -> int:
    """Find gaps, dead rules, conflicts and failed assertions, over all possible rows.

    RULES are .rules files, .sql files that hold a CASE, or decision tables. Exit 1 if any has an error.

    \b
    Examples:
      treec check policy.rules
      treec check policy.rules --data loans.csv -o report.html
      treec check legacy/*.sql --select gap --select dead-rule
    """
    report = _writable(output, ".html", force, *files, options["data"])
    if report and len(files) > 1:
        raise click.UsageError("A report is of one file of rules.")
    status, results = 0, []
    for file in files:
        try:
            with console.progress_bar("checking"):
                result = treec.check(file, **flags.given(options))
        except TreecError as error:
            console.tell(f"error: {error}\n")
            status = 2
            continue
        console.notify(result.notices)
        _write_report(report, result)
        if as_json:
            results.append(result.as_json())
        else:
            console.show(repr(result))
        status = max(status, not result.ok)
    if results:
        console.show_json(results if len(files) > 1 else results[0])
    return status


@click.command()
@click.argument("old")
@click.argument("new")
@flags.data
@flags.as_json
@flags.report
@flags.assume_declared
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="List at most N changes. Default: 100.")
@flags.budget
@flags.dialect
@flags.reading
@flags.database
def diff(old: str, new: str, as_json: bool, output: str | None, force: bool, **options: Any) -> int:
    """Show the inputs for which the answer changes. Exit 1 if there are any.

    \b
    Examples:
      treec diff before.rules after.rules --data loans.csv
      treec diff policy.rules deployed.sql
    """
    report = _writable(output, ".html", force, old, new, options["data"])
    with console.progress_bar("comparing"):
        result = treec.diff(old, new, **flags.given(options))
    console.notify(result.notices)
    _write_report(report, result)
    if as_json:
        console.show_json(result.as_json())
    else:
        console.show(repr(result))
    return int(not result.equivalent)


@click.command()
@click.argument("rules")
@click.option("-o", "--output", multiple=True, metavar="FILE", help="A .rules, .sql, .py or .html file. Repeatable.")
@flags.assume_declared
@flags.budget
@flags.dialect
@flags.force
def simplify(rules: str, output: tuple[str, ...], dialect: str | None, force: bool, **options: Any) -> None:
    """Write shorter rules that are proved to give the same answers.

    \b
    Examples:
      treec simplify legacy.sql -o policy.rules
    """
    loaded = treec.load(rules, dialect=dialect)
    with console.progress_bar("simplifying"):
        shorter = treec.simplify(loaded, **flags.given(options))
    if output:
        shorter.save(*output, dialect=dialect, force=force)
    else:
        console.emit(shorter.emit())
    sizes = (f"{counted(len(each), 'rule')} and {counted(each.conditions, 'condition')}" for each in (loaded, shorter))
    console.tell(f"{' became '.join(sizes)}, proved equivalent\n")
    console.notify(shorter.notices)
    console.tell_written(output)


@click.command()
@click.argument("rules")
@click.option("--db", metavar="URL", help="Run the SQL in this database. Default: SQLite, in memory.")
@click.option("-o", "--output", metavar="FILE.csv", help="Save the rows, with the expected answers.")
@flags.dialect
@flags.nest
@flags.assume_declared
@flags.budget
def verify(rules: str, output: str | None, **options: Any) -> int:
    """Run the generated Python and SQL on boundary rows. Exit 1 if either disagrees with the rules.

    \b
    Examples:
      treec verify policy.rules
      treec verify policy.rules --db postgresql://me@host/bank -o cases.csv
    """
    from treec.io.outputs import write_all

    path = _writable(output, ".csv", False, rules)
    with console.progress_bar("verifying"):
        result = treec.verify(rules, **flags.given(options))
    if path:
        write_all({path: result.as_csv()})
    console.show(repr(result))
    return int(not result.ok)
