"""`build` and `predict`."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

from treec.cli import console, flags


@click.command(cls=flags.Command)
@click.argument("source", required=False)
@flags.outputs
@flags.target("The column to predict. Default: the last. A decision table may have several.")
@click.option("--ignore", multiple=True, metavar="COL", help="Leave a column out; * and ? are wildcards. Repeatable.")
@click.option("--only", multiple=True, metavar="COL", help="Use just these columns, or patterns. Repeatable.")
@click.option("--where", multiple=True, metavar="TEST", help='Use only these rows, as in "age >= 18".')
@click.option("--holdout", multiple=True, metavar="TEST", help="Learn without these rows, and report on them.")
@click.option("--type", multiple=True, metavar="COL=TYPE", help="Read a column as number, text, date or boolean.")
@click.option("--missing", multiple=True, metavar="[COL=]VALUE", help="A value that counts as missing, such as -999.")
@click.option(
    "--method", metavar="compact|id3|score", help="A short list (the default), the textbook tree, or a score."
)
@click.option("--tree", is_flag=True, help="Print the ID3 tree.")
@click.option("--trace", is_flag=True, help="Print each ID3 node's entropy and gains.")
@click.option("--exact", is_flag=True, help="Reproduce every row.")
@click.option("--max-rules", metavar="N", help="Learn at most N rules, besides `otherwise`.")
@click.option("--keep", metavar="RULES", help="Put these rules first, and learn from the rows that they leave.")
@click.option(
    "--refit", metavar="RULES", help="Start from these rules, and change only what the rows clearly call for."
)
@click.option("--weight", metavar="COL", help="How much each row counts.")
@click.option("--balance", is_flag=True, help="Give every class the same weight.")
@click.option(
    "--cost", multiple=True, metavar="ACTUAL:PREDICTED=N", help="What one kind of mistake costs; others cost 1."
)
@click.option("--event", multiple=True, metavar="CLASS", help="Learn a score that ranks this class against the rest.")
@click.option("--bands", metavar="N", help="Add N bands to a score, A being the lowest.")
@click.option("--flag", metavar="10%", help="Add a decision that flags at most this share of the rows, by score.")
@click.option("--monotone", multiple=True, metavar="COL=up|down", help="The score never falls, or rises, with COL.")
@click.option("--order", multiple=True, metavar="COL[=A,B,C]", help="A text column has this order, or its natural one.")
@click.option("--let", multiple=True, metavar='"NAME = EXPR"', help="A derived column that the learner may use.")
@click.option("--otherwise", metavar="CLASS", help="Give this class by `otherwise` alone.")
@click.option("--min-rows", metavar="N", help="No rule decides, or adds to, fewer training rows.")
@click.option("--cv", metavar="K", help="Estimate accuracy on unseen rows by K-fold cross-validation.")
@click.option("--decision-table", is_flag=True, help="Each row of SOURCE is a rule, with cells such as <18 and 18..65.")
@flags.answer
@flags.inputs
@flags.dialect
@flags.plain
@flags.nest
@click.option("--from", "from_table", metavar="TABLE", help="Write a whole SELECT over this table, for a view or dbt.")
@flags.added_columns
@click.option("--fold-names", is_flag=True, help="The SQL is for a table created without quotes around its names.")
@click.option("--template", metavar="FILE", help="Write through a Jinja2 template of your own.")
@flags.force
@flags.reading
@flags.database
def build(source: str | None, **options: Any) -> None:
    """Learn rules from data, or compile written ones.

    SOURCE is a table (CSV, TSV, YAML, JSON, Parquet, xlsx, or - for standard input), a .rules file or a .sql file.
    With no -o, the rules go to standard output.

    \b
    Examples:
      treec build loans.csv --target decision -o policy.rules -o policy.py -o report.html
      treec build new.csv --target decision --refit policy.rules -o next.rules
      treec build policy.rules -o view.sql --dialect postgres --from loans
      treec build weather.csv --tree --trace
      treec build --db postgresql://me@host/bank --table loans -o policy.rules
    """
    from treec.api.build import build

    if source is None and options["db"] is None:
        raise click.UsageError("Give a SOURCE, or --db and --table.")
    with console.progress_bar("building") as progress:
        result = build(source, flags.given(options), flags.command_line(), progress)
    console.emit(result.text)
    console.tell("\n" * (bool(result.text) and sys.stdout.isatty()) + result.summary)
    console.tell_written(result.written)


@click.command(cls=flags.Command)
@click.argument("rules")
@click.argument("data")
@click.option("-o", "--output", metavar="FILE", help="Write the CSV here. Default: standard output.")
@flags.force
@flags.added_columns
@flags.target()
@flags.loading
@flags.reading
def predict(rules: str, data: str, output: str | None, force: bool, **options: Any) -> None:
    """Score a table: its columns, then `prediction` and `rule`, as CSV.

    \b
    Examples:
      treec predict policy.rules applicants.csv -o scored.csv
      cat applicants.csv | treec predict policy.rules -
    """
    from treec.api.predict import predict

    with console.progress_bar("predicting") if output else nullcontext():
        notices = predict(rules, data, Path(output) if output else sys.stdout.buffer, force, flags.given(options))
    sys.stdout.buffer.flush()
    console.notify(notices)
