"""Flags that several commands share."""

from collections.abc import Callable
from typing import Any

import click

Decorator = Callable[[Any], Any]


class Command(click.Command):
    """Refuses a repeat of an option that takes one value, of which click would keep only the last."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        *_, met = self.make_parser(ctx).parse_args(list(args))
        for option in met:
            if isinstance(option, click.Option) and not (option.multiple or option.is_flag) and met.count(option) > 1:
                raise click.UsageError(f"{option.opts[-1]} takes one value, and was given {met.count(option)}.", ctx)
        return super().parse_args(ctx, args)


def together(*decorators: Decorator) -> Decorator:
    def apply(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def target(meaning: str = "A decision table's column of outcomes. Repeatable.") -> Decorator:
    return click.option("--target", multiple=True, metavar="COL", help=meaning)


def given(flags: dict[str, Any]) -> dict[str, Any]:
    """Those that are on the command line, so that the rest can come from a spec."""
    return {name: value for name, value in flags.items() if value is not None and value is not False and value != ()}


def command_line() -> str:
    """For the report; without a database's password."""
    import shlex

    from treec.engines.url import Url

    words = (
        part
        for word in click.get_current_context().obj
        for part in (word.split("=", 1) if word.startswith("--db=") else [word])
    )
    return shlex.join(["treec", *(Url(word).shown if "://" in word else word for word in words if word != "--force")])


reading = together(
    click.option("--decimal", metavar="point|comma", help="The decimal mark, where a number could be read both ways."),
    click.option("--dates", metavar="day-first|month-first", help="How to read 01/02/2024, where both would fit."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook. Default: the largest."),
    click.option("--encoding", metavar="NAME", help="The encoding of a text file, such as cp1250. Default: detected."),
    click.option("--columns", metavar="A,B,C", help="The file has no header, and these are its columns."),
    click.option("--no-header", is_flag=True, help="The file has no header; call its columns column1, column2, …"),
)
database = together(
    click.option("--db", metavar="URL", help="Take the data from a database, such as postgresql://user@host/name."),
    click.option("--table", metavar="NAME", help="The table or view in --db; for DuckDB, also a Parquet or CSV file."),
)
dialect = click.option(
    "--dialect",
    metavar="NAME",
    help="sqlite, duckdb, postgres, mysql, spark, sqlserver, bigquery or snowflake.",
)
outputs = click.option(
    "-o", "--output", multiple=True, metavar="FILE", help="A .rules, .py, .js, .sql or .html file. Repeatable."
)
answer = click.option("--answer", metavar="NAME", help="Take this definition for the answer. Default: the last.")
added_columns = together(
    click.option("--as", "as_name", metavar="NAME", help="The name of the answer's column. Default: prediction."),
    click.option("--reasons", metavar="N", help="Add a column for each of the first N reasons."),
)
inputs = click.option("--inputs", metavar="FILE.rules", help="Lend its declarations to a decision table or to SQL.")
# How rules are read.
loading = together(
    answer,
    inputs,
    dialect,
    click.option("--ignore", multiple=True, metavar="COL", help="Leave out a column of a decision table."),
)
plain = click.option("--plain", is_flag=True, help="SQL without guards, as a person would write it.")
nest = click.option("--nest", is_flag=True, help="Nest shared tests in the SQL, which is faster for a large tree.")
force = click.option("--force", is_flag=True, help="Overwrite a file that treec did not write, or that was edited.")
data = click.option("--data", metavar="FILE", help="Real rows to try the rules on.")
outcomes = together(
    click.option("--where", metavar="TEST", help='Use only the rows that pass this test, such as "age >= 18".'),
    click.option("--event", multiple=True, metavar="CLASS", help="Give the rate of this known outcome. Repeatable."),
    click.option(
        "--missing", multiple=True, metavar="[COL=]VALUE", help="A value of the target that is no known outcome."
    ),
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
report = together(
    click.option("-o", "--output", metavar="FILE.html", help="Also write a report to read and sign."), force
)
assume_declared = click.option("--assume-declared", is_flag=True, help="Cover only the values that the inputs promise.")
budget = click.option(
    "--budget", type=click.IntRange(min=0), metavar="N", help="Give up after N solver conflicts. Default: 5,000,000."
)
