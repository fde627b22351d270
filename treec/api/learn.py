"""`learn`: rules from a table."""

from collections.abc import Mapping
from typing import Any

from treec.api.data import open_dataset
from treec.api.load import load
from treec.api.rules import Rules, remembering_inputs
from treec.api.spec import with_spec
from treec.emit.render import Origin
from treec.errors import counted
from treec.notices import Notice
from treec.options import LearningOptions, ReadingOptions, names_in, refuse_others
from treec.progress import Progress, silent
from treec.rules.ast import RuleSet
from treec.rules.runnable import runnable
from treec.training.train import train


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
    kept = RuleSet(())
    if learning.keep is not None:
        kept = runnable(load(learning.keep, dialect=options.get("dialect")).ast, "keep")
    with open_dataset(data, reading) as dataset:
        rules, training, notices = train(dataset, reading, learning, kept, progress)
    if kept.all_assertions or rules.monotone:
        from treec.api.check import check  # slow to load, and seldom needed

        notices += [
            Notice("failed-assertion", f"kept line {finding.line}: " * bool(finding.line) + finding.message)
            for finding in check(Rules(rules), select=["failed-assertion"])
        ]
    origin = Origin(f"learned by {training.method} from {counted(training.rows, 'row')}{training.weighing}")
    return Rules(rules, origin, training, notices=tuple(notices), dialect=dataset.dialect)
