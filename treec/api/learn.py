"""`learn`: choose the columns, read them, and hand them to the learner."""

from __future__ import annotations

from typing import Any

from treec.api.data import opened
from treec.api.options import Options, with_spec
from treec.api.rules import Rules
from treec.evaluate.evaluator import deciding_rules
from treec.evaluate.fit import Fit
from treec.progress import Progress, silent
from treec.training.course import Course


def learn(data: Any = None, target: str | None = None, **options: Any) -> Rules:
    """Learn rules from a path, a pandas or polars frame, a list of mappings, or `db=` and `table=`.

    The options are those of `treec build`, such as `ignore=["id"]`, `method="id3"` and `max_rules=5`.
    """
    return learn_with(*with_spec(data, {"target": target, **options}), silent)


def learn_with(source: Any, options: Options, progress: Progress) -> Rules:
    progress("reading", None)
    with opened(source, options) as data:
        course = Course(data, options, progress)
        if data.remote:
            from treec.training.windowing import learn_remotely

            return learn_remotely(course, data.remote)
        table = course.read(data.sheet)
    learned = course.teacher.teach(table)
    fit = Fit.of(learned.rules, deciding_rules(learned.rules, table), course.teacher.classes_in(table))
    is_exact = learned.lesson.exact_because is not None
    unseen = course.teacher.cross_validate(table, options.cv, is_exact) if options.cv else None
    return course.conclude(learned, table, fit, unseen=unseen)
