"""Learn from rows in memory, by the task's method. Each learner but the list's is loaded only where it is used."""

from treec.progress import Progress
from treec.table.columns import Array, Table
from treec.training.fitting import Fitted, fit_rules
from treec.training.task import Task


def learn_rows(table: Table, task: Task, progress: Progress, stands_for: Array | None = None) -> Fitted:
    """A sample comes with `stands_for`."""
    if task.is_refit:
        from treec.training.refitting import refit_list, refit_score

        return (refit_score if task.method == "score" else refit_list)(table, task, progress, stands_for)
    if task.method == "score":
        from treec.training.scoring import fit_score

        return fit_score(table, task, progress, stands_for)
    return fit_rules(table, task, progress, stands_for)
