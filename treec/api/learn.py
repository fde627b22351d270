"""`learn`: rules from a table."""

from collections.abc import Mapping
from typing import Any

from treec.api.data import open_dataset
from treec.api.load import load
from treec.api.rules import Rules, remembering_inputs
from treec.api.spec import with_spec
from treec.emit.render import Origin
from treec.errors import TreecError, counted
from treec.evaluate.dataset import Dataset
from treec.evaluate.unmatched import unmatched_missing
from treec.notices import Notice
from treec.options import LearningOptions, ReadingOptions, names_in, refuse_others
from treec.progress import Progress, silent
from treec.rules.ast import RuleSet
from treec.rules.runnable import runnable
from treec.rules.source import located
from treec.rules.statements import Input
from treec.rules.types import Type
from treec.training.result import Training
from treec.training.train import Holdout, train


@remembering_inputs
def learn(table: Any = None, target: str | None = None, **options: Any) -> Rules:
    """Learn rules from a path, a pandas or polars frame, a list of mappings, or the table of that name in `db=`.

    The options are those of `treec build`, such as `ignore=["id"]`, `method="id3"` and `max_rules=5`.
    """
    refuse_others(options, names_in(ReadingOptions, LearningOptions), "learning")
    data, name = (None, table) if options.get("db") else (table, None)
    return learn_with(*with_spec(data, {"target": target, "table": name, **options}), silent)


def learn_with(data: Any, options: Mapping[str, Any], progress: Progress) -> Rules:
    progress("reading", None)
    reading, learning = ReadingOptions.of(options), LearningOptions.of(options)
    kept = _start(learning, options.get("dialect"))
    with open_dataset(data, reading) as dataset:
        rows, holdout = _parts(dataset, reading, learning, kept)
        rules, training, notices = train(rows, reading, learning, kept, progress, holdout)
        # Of the whole table, since --where or --holdout may take all the rows that have the value.
        notices += unmatched_missing(learning.missing, dataset, reading, training.target)
    if kept.all_assertions or rules.monotone:
        from treec.api.check import check  # slow to load, and seldom needed

        for finding in check(Rules(rules), select=["failed-assertion"]):
            if training.refit:
                raise located(f"after the refit, {finding.message}", kept.source, finding.place, "no file was written")
            notices.append(
                Notice("failed-assertion", f"kept line {finding.line}: " * bool(finding.line) + finding.message)
            )
    return Rules(rules, _origin(training), training, notices=tuple(notices), dialect=dataset.dialect)


def _start(learning: LearningOptions, dialect: str | None) -> RuleSet:
    """The rules to keep or to refit, if any."""
    if learning.keep is not None and learning.refit is not None:
        raise TreecError(
            "--keep cannot go with --refit", hint="an `assert` in the old rules keeps what must not change"
        )
    given = learning.keep if learning.refit is None else learning.refit
    if given is None:
        return RuleSet(())
    return runnable(load(given, dialect=dialect).ast, learning.start_flag.removeprefix("--"))


def _parts(
    dataset: Dataset, reading: ReadingOptions, learning: LearningOptions, kept: RuleSet
) -> tuple[Dataset, Holdout | None]:
    """The rows to learn from, and those that are held out."""
    if learning.where is None and learning.holdout is None:
        return dataset, None
    from treec.api.selection import read_selection

    types: dict[str, Input | Type] = {**learning.type, **kept.used_columns}
    types |= {
        name: Input(name, Type.TEXT, order=tuple(map(str.strip, order)))
        for name, order in learning.order.items()
        if order
    }
    where, holdout = (
        None if text is None else read_selection(text, flag, dataset, reading, types, learning.missing)
        for flag, text in (("--where", learning.where), ("--holdout", learning.holdout))
    )
    dataset = where.rows_of(dataset) if where else dataset
    return (
        (holdout.rest_of(dataset), Holdout(holdout.rows_of(dataset), holdout.columns)) if holdout else (dataset, None)
    )


def _origin(training: Training) -> Origin:
    how = f"refitted from {training.refit.fingerprint} to" if training.refit else f"learned by {training.method} from"
    # The tests themselves stay out of the header, since dbt would run a `{{` even in a comment.
    chosen = ", chosen by --where" * bool(training.where)
    held_out = "".join(f", with {each.rows:,} more held out" for each in training.validations if each.holdout)
    return Origin(f"{how} {counted(training.rows, 'row')}{training.weighing}{chosen}{held_out}")
