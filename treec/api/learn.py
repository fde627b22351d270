"""`learn`: rules from a table."""

from typing import Any

from treec.api.check import check
from treec.api.data import open_dataset
from treec.api.load import load
from treec.api.options import Options, with_spec
from treec.api.rules import Rules
from treec.emit.render import Origin
from treec.errors import counted
from treec.notices import Notice
from treec.progress import Progress, silent
from treec.rules.ast import RuleSet
from treec.training.train import train


def learn(data: Any = None, target: str | None = None, **options: Any) -> Rules:
    """Learn rules from a path, a pandas or polars frame, a list of mappings, or `db=` and `table=`.

    The options are those of `treec build`, such as `ignore=["id"]`, `method="id3"` and `max_rules=5`.
    """
    return learn_with(*with_spec(data, {"target": target, **options}), silent)


def learn_with(source: Any, options: Options, progress: Progress) -> Rules:
    progress("reading", None)
    kept = RuleSet(())
    if options.keep is not None:
        (loaded := load(options.keep)).require_exact("keep")
        kept = loaded.ast
    with open_dataset(source, options) as dataset:
        rules, training, notices = train(dataset, options, options, kept, progress)
    failed = check(Rules(rules), select=["failed-assertion"]) if rules.assertions else ()
    notices += [Notice("failed-assertion", f"kept line {finding.line}: {finding.message}") for finding in failed]
    method = f"learned by {training.method} from {counted(training.fit.labelled, 'row')}"
    origin = Origin(
        method, tuple((column.name, str(column.converted)) for column in training.columns if column.converted)
    )
    return Rules(rules, origin, training, notices=tuple(notices))
