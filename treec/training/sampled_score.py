"""Learn a score from rows that stay in an engine: count the classes, sample them, and total all rows by score."""

from dataclasses import replace

from treec.engines.scores import where_missing
from treec.errors import TreecError
from treec.evaluate.dataset import Classes, Dataset, Key, most_rows
from treec.evaluate.sampling import stratified_sample
from treec.learner.score.constants import FINAL_ROWS
from treec.options import ReadingOptions
from treec.progress import Progress
from treec.rules.ast import RuleSet
from treec.rules.definitions import with_answer
from treec.rules.statements import Input, Scorecard
from treec.rules.types import Type
from treec.training.annotating import with_declarations
from treec.training.counting import count_score
from treec.training.fitting import Pass
from treec.training.learning import learn_rows
from treec.training.methods import with_card
from treec.training.reading import read_rows, unlabelled
from treec.training.task import Task


def sampled_score(dataset: Dataset, reading: ReadingOptions, task: Task, progress: Progress) -> Pass:
    key: Key = where_missing(Input(task.target, Type.NUMBER)) if task.is_number else Classes(task.target)
    progress("counting", None)
    totals = dataset.aggregate([key])
    groups = {group: total for group, total in totals.items() if (group[0] if task.is_number else group[0] is not None)}
    if not groups:
        raise TreecError("no row has a target", hint="choose another --target")
    progress("sampling", None)
    size = min(most_rows(dataset.sheet) // 2, FINAL_ROWS)
    sample, stands_for = stratified_sample(dataset, [key], groups, list(task.wanted), size, only_these=task.is_number)
    table, told = read_rows(sample.rows.sheet, task, reading)
    notices = [notice for notice in (*sample.rows.sheet.notices, *told) if notice.kind != "unlabelled-rows"]
    task = task.having_seen(table, all_rows := sum(total.rows for total in totals.values()))
    fitted = learn_rows(table, task, progress, stands_for[table.lines - 1])

    while True:
        progress("counting", None)
        fit, rows, by_rule = count_score(dataset, fitted.rules, table.columns[task.target], task)
        if task.is_refit or (rules := _without_rare_rules(fitted.rules, by_rule, task)) is None:
            return Pass(task, table, fitted, fit, rows, notices + [unlabelled(all_rows - rows)] * (rows < all_rows))
        fitted = fitted._replace(rules=with_declarations(rules, table, task))


def _without_rare_rules(rules: RuleSet, rows: list[int], task: Task) -> RuleSet | None:
    """Without the learned rules that prove to be under --min-rows, which a sample only estimates; None if none is."""
    score, kept, least = rules.definitions[-1], task.kept.all_rules, task.options.min_rows or 0
    assert isinstance(score.expression, Scorecard)
    common = tuple(rule for rule, count in zip(score.rules, rows, strict=True) if count >= least or rule in kept)
    card = replace(score.expression, rules=common)
    return None if common == score.rules else with_answer(rules, (*rules.definitions[:-1], with_card(score, card)))
