"""`check`, `diff`, `simplify` and `verify`."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import treec
from treec.cli import console, flags
from treec.errors import TreecError, counted


def _writable(output: str | None, suffix: str, force: bool, **kind: Any) -> Callable[[str], None] | None:
    """A function that writes the file, once it is known that it may be written."""
    if output is None:
        return None
    from treec.io.outputs import Writer

    if Path(output).suffix.lower() != suffix:
        raise TreecError(f"this command writes a {suffix} file", source=output, hint=f"end the name with {suffix}")
    (writer := Writer(force, **kind)).check(Path(output))
    return lambda text: writer.write({Path(output): text})


def _write_report(write: Callable[[str], None] | None, result: Any) -> None:
    if write:
        from treec.api.report import report_on

        write(report_on(result, flags.command_line()))


@click.command(cls=flags.Command)
@click.argument("files", nargs=-1, required=True, metavar="PATH...")
@flags.data
@flags.target("The data's known outcomes (default: what `output` names); or a decision table's, repeatable.")
@flags.outcomes
@click.option("--by", metavar="COL", help="Give the answers and outcomes of each group; of a date, by month.")
@click.option("--baseline", metavar="DATA", help="Warn of drift from these rows: a file, or a table in --db.")
@click.option("--baseline-where", metavar="TEST", help="The baseline's rows. Without --baseline, they are the data's.")
@click.option("--strict", is_flag=True, help="Exit 1 for a warning too.")
@click.option("--select", multiple=True, metavar="CODE", help="Look only for this finding, such as gap. Repeatable.")
@flags.as_json
@click.option("--format", "style", type=click.Choice(["text", "json", "github", "sarif"]), help="Default: text.")
@click.option("--jobs", type=click.IntRange(min=1), metavar="N", help="Use up to N processes. Default: one a core.")
@click.option("--allow-empty", is_flag=True, help="Pass even if there is no CASE that can be checked.")
@flags.report
@flags.budget
@flags.loading
@flags.reading
@flags.database
def check(
    files: tuple[str, ...],
    as_json: bool,
    style: str | None,
    jobs: int | None,
    allow_empty: bool,
    output: str | None,
    force: bool,
    **options: Any,
) -> int:
    """Find gaps, dead rules, conflicts and failed assertions, over all possible rows.

    A PATH is a .rules file, a decision table, a .sql file, FILE.sql:ALIAS for one of its CASEs, or a folder.
    Exit 1 if any has an error.

    \b
    Examples:
      treec check policy.rules
      treec check policy.rules --data loans.csv -o report.html
      treec check policy.rules --data june.csv --event bad --by region --baseline loans.csv --strict
      treec check models/ --format github
      treec check legacy/*.sql --select gap --select dead-rule
    """
    report = _writable(output, ".html", force)
    is_single = len(files) == 1 and not Path(files[0]).is_dir()
    if report and not is_single:
        raise click.UsageError("A report is of one file of rules.")
    if as_json and style not in (None, "json"):
        raise click.UsageError("--json is --format json; give one format.")
    with console.progress_bar("checking") as progress:
        if report:
            from treec.api.results import Audit

            audit = Audit([treec.check(files[0], **flags.given(options))], [], strict=options["strict"])
        else:
            spread: dict[str, Any] = {"jobs": jobs or os.cpu_count() or 1, "progress": progress}
            audit = treec.audit(*files, allow_empty=allow_empty, **spread, **flags.given(options))
    console.tell("".join(f"error: {error}\n" for error in audit.errors))
    console.notify([*audit.notices, *(notice for each in audit for notice in each.notices)])
    _write_report(report, audit.files[0] if report else None)
    _show_audit(audit, "json" if as_json else style, is_single)
    return 2 if audit.errors else int(not audit.ok)


def _show_audit(audit: Any, style: str | None, is_single: bool) -> None:
    if style in ("github", "sarif"):
        from treec.api.annotations import as_github, as_sarif

        console.emit(as_github(audit)) if style == "github" else console.show_json(as_sarif(audit))
    elif style != "json":
        console.show(repr(audit))
    elif audit.files or not audit.errors:
        console.show_json(audit.as_json()[0] if is_single else audit.as_json())


@click.command(cls=flags.Command)
@click.argument("old")
@click.argument("new")
@flags.data
@flags.as_json
@flags.report
@flags.assume_declared
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="List at most N changes. Default: 100.")
@flags.budget
@flags.target("The data's known outcomes; or a decision table's, repeatable.")
@flags.outcomes
@flags.loading
@flags.reading
@flags.database
def diff(old: str, new: str, as_json: bool, output: str | None, force: bool, **options: Any) -> int:
    """Show the inputs for which the answer changes. Exit 1 if there are any.

    \b
    Examples:
      treec diff before.rules after.rules --data loans.csv --target outcome
      treec diff policy.rules deployed.sql
    """
    report = _writable(output, ".html", force)
    with console.progress_bar("comparing"):
        result = treec.diff(old, new, **flags.given(options))
    console.notify(result.notices)
    _write_report(report, result)
    if as_json:
        console.show_json(result.as_json())
    else:
        console.show(repr(result))
    return int(not result.equivalent)


@click.command(cls=flags.Command)
@click.argument("rules")
@flags.outputs
@flags.assume_declared
@flags.budget
@flags.target()
@flags.loading
@flags.plain
@flags.force
def simplify(rules: str, output: tuple[str, ...], plain: bool, force: bool, **options: Any) -> None:
    """Write shorter rules that are proved to give the same answers.

    \b
    Examples:
      treec simplify legacy.sql -o policy.rules
    """
    proving = {name: options.pop(name) for name in ("assume_declared", "budget")}
    loaded, dialect = treec.load(rules, **flags.given(options)), options["dialect"]
    with console.progress_bar("simplifying"):
        shorter = treec.simplify(loaded, **flags.given(proving))
    if output:
        from dataclasses import replace

        replace(shorter, dialect=dialect or shorter.dialect).save(*output, plain=plain, force=force)
    else:
        console.emit(shorter.emit("sql", dialect=dialect, plain=True) if plain else str(shorter))
    sizes = (f"{counted(len(each), 'rule')} and {counted(each.conditions, 'condition')}" for each in (loaded, shorter))
    console.tell(f"{' became '.join(sizes)}, proved equivalent\n")
    console.notify(shorter.notices)
    console.tell_written(output)


@click.command(cls=flags.Command)
@click.argument("rules")
@click.option("--db", metavar="URL", help="Run the SQL in this database. Default: SQLite or DuckDB, in memory.")
@click.option("--table", metavar="NAME", help="With --plain: count the rows of this table that plain SQL misreads.")
@click.option("-o", "--output", metavar="FILE.csv", help="Save the rows, with the expected answers.")
@flags.target()
@flags.loading
@flags.plain
@flags.nest
@flags.force
@flags.assume_declared
@flags.budget
def verify(rules: str, output: str | None, force: bool, **options: Any) -> int:
    """Run the generated Python, JavaScript and SQL on boundary rows. Exit 1 if any disagrees with the rules.

    \b
    Examples:
      treec verify policy.rules
      treec verify policy.rules --db postgresql://me@host/bank -o cases.csv
      treec verify policy.rules --plain --db postgresql://me@host/bank --table loans
    """
    from treec.io.outputs import ends_with_columns

    if output and options["table"]:
        raise click.UsageError("-o saves boundary rows, and --table tries real ones.")
    write = _writable(output, ".csv", force, is_own=ends_with_columns("expected,expected_rule"))
    with console.progress_bar("verifying"):
        result = treec.verify(rules, **flags.given(options))
    if write:
        write(result.as_csv())
    console.notify(result.notices)
    console.show(repr(result))
    return int(not result.ok)
