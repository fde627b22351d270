"""Run the stages: choose columns, read, screen, prepare, fit, validate, annotate.

Rows in memory are fitted once. Rows that stay in an engine are counted by deciding rule and class, and fitted on a
sample in which small groups are well represented. The rows that the new rules get wrong form small groups of their own,
so the next sample is rich in them.
"""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from treec.errors import TreecError
from treec.evaluate.dataset import Classes, Dataset, Group, Total, most_rows
from treec.evaluate.fit import Fit
from treec.evaluate.sampling import stratified_sample
from treec.evaluate.score_fit import ScoreFit
from treec.io.sheet import Sheet
from treec.notices import Notice
from treec.options import LearningOptions, ReadingOptions
from treec.progress import Progress
from treec.rules.ast import RuleSet
from treec.rules.statements import Input, Rule
from treec.rules.types import Type
from treec.training.annotating import column_summaries, declared, with_statistics
from treec.training.cautions import cautions, expiring
from treec.training.choosing import choose_columns
from treec.training.counting import classes_of, count_classes, fit_in_memory
from treec.training.fitting import Pass
from treec.training.identifiers import Identifier
from treec.training.learning import learn_rows
from treec.training.methods import choose_method
from treec.training.reading import read_rows, unlabelled
from treec.training.result import Training, Validation
from treec.training.targets import IsNumber, starts_continuous
from treec.training.task import Task, open_ended

# A second sample finds the rare rules, and a third seldom adds any. Each costs two scans.
_SAMPLES, MOST_EXACT_SCANS = 2, 41
# An exact fit keeps all its samples, so each is this many times smaller.
_EXACT_THINNING = 10


class Holdout(NamedTuple):
    rows: Dataset
    # Those that its test names.
    columns: tuple[str, ...]


def train(
    dataset: Dataset,
    reading: ReadingOptions,
    options: LearningOptions,
    kept: RuleSet,
    progress: Progress,
    holdout: Holdout | None = None,
) -> tuple[RuleSet, Training, list[Notice]]:
    """Learn the rules that follow those `kept`, of which there may be none; or, for a refit, change those."""
    stay_whole = choose_method(options, kept) == "score" or options.refit is not None
    kept, dropped = (kept, []) if stay_whole else open_ended(kept)
    task = choose_columns(dataset.sheet, options, kept, holdout.columns if holdout else ())
    types = {name: kind.type if isinstance(kind, Input) else kind for name, kind in task.wanted.items()}
    dataset.read_as_text([name for name, kind in types.items() if kind is Type.TEXT])
    task = task.as_number() if starts_continuous(dataset.sheet, task, reading) else task
    try:
        learned = _learn(dataset, reading, task, progress)
    except IsNumber:
        learned = _learn(dataset, reading, task.as_number(), progress)
    task, table, (rules, screened, tree, drafts), fit, rows, notices = learned
    told = [*dataset.sheet.notices, *dropped, *notices, *screened.notices, *cautions(screened.examples, task.is_number)]
    if not screened.examples.inputs.columns and not kept.rules:
        told.append(_no_input(task.target, dataset.sheet))
    counters = [name for name, kind in task.suspects.items() if kind in (Identifier.KEY, Identifier.COUNTER)]
    old = set(kept.conditions)
    told += expiring(
        (c for c in rules.conditions if c.column in table.columns and not (old and c in old)), table, counters
    )

    unseen, scoring, refit = [], None, None
    if holdout or options.cv:
        from treec.training.validating import validations

        unseen = validations(learned, holdout.rows if holdout else None, reading, progress)
    if isinstance(fit, ScoreFit):
        from treec.training.cutting import finished

        if task.has_own_scale and fit.auc < 0.5:  # the training rows settle the direction for all others
            fit, unseen = replace(fit, is_lower_riskier=True), list(map(_with_lower_riskier, unseen))
        first = next((each.fit for each in unseen if isinstance(each.fit, ScoreFit)), None)
        rules, scoring, more = finished(rules, fit, first, task, rows)
        told += more
    else:
        rules = with_statistics(rules, fit, task)
    if drafts:
        from treec.training.revisions import revised

        progress("counting the rows that move", None)
        rules, refit, more = revised(kept, rules, drafts, dataset)
        refit = refit._replace(held_back=tuple(dict.fromkeys(each for each in told if each.kind == "held-back")))
        told += more
    if options.cv and kept.all_rules:
        how = "every fold starts from the old rules" if drafts else "the kept rules are the same in every fold"
        told.append(Notice("kept-in-folds", f"{how}, so if they came from these rows, --cv flatters them too"))
    left_out = {
        name: why for name, why in (task.left_out | screened.left_out).items() if name not in rules.used_columns
    }
    training = Training(
        source=dataset.sheet.source,
        target=task.target,
        is_target_named=task.is_target_named,
        method=task.method,
        columns=column_summaries(table, task.target, left_out, dataset.is_local),
        fit=fit if isinstance(fit, Fit) else None,
        score=scoring,
        exact_because=screened.exact_because,
        tree=tree,
        classes=screened.examples.classes,
        rows=rows,
        folds=options.cv,
        has_kept_rules=bool(kept.all_rules),
        validations=unseen,
        scans=dataset.scans,
        is_reweighted=bool(options.balance or options.cost),
        weight=task.counted_by,
        where=options.where,
        holdout=options.holdout,
        refit=refit,
        missing_targets=(*table.columns[task.target].sentinels, *table.columns[task.target].markers),
    )
    return rules, training, list(dict.fromkeys(told))


def _with_lower_riskier(validation: Validation) -> Validation:
    fit, before = validation.fit, validation.before
    return validation._replace(
        fit=replace(fit, is_lower_riskier=True) if isinstance(fit, ScoreFit) else fit,
        before=replace(before, is_lower_riskier=True) if isinstance(before, ScoreFit) else before,
    )


def _learn(dataset: Dataset, reading: ReadingOptions, task: Task, progress: Progress) -> Pass:
    if dataset.is_local:
        return _whole(dataset, reading, task, progress)
    if task.options.cv or task.method == "id3":
        message = f"--cv and id3 need all rows in memory, and this table has over {most_rows(dataset.sheet):,}"
        raise dataset.sheet.error(message, None, "choose fewer with --where, or give --holdout in place of --cv")
    if task.method != "score":
        return _sampled(dataset, reading, task, progress)
    from treec.training.sampled_score import sampled_score  # only with an engine are the engines loaded

    return sampled_score(dataset, reading, task, progress)


def _no_input(target: str, sheet: Sheet) -> Notice:
    why = "no other column is left" if len(sheet.names) > 1 else "it is the only column; is the separator right?"
    return Notice("no-input", f"there is no input to learn `{target}` from, so all rows get one answer: {why}")


def _whole(dataset: Dataset, reading: ReadingOptions, task: Task, progress: Progress) -> Pass:
    table, notices = read_rows(dataset.sheet, task, reading)
    task = task.having_seen(table, len(table))
    fitted = learn_rows(table, task, progress)
    return Pass(task, table, fitted, fit_in_memory(table, fitted.rules, task), len(table), notices)


def _sampled(dataset: Dataset, reading: ReadingOptions, task: Task, progress: Progress) -> Pass:
    exact, kept, most = task.options.exact, task.kept, most_rows(dataset.sheet)
    rules, classes = (
        kept if task.is_refit else replace(kept, rules=(*kept.rules, Rule(None, None))),
        Classes(task.target),
    )
    progress("counting", None)
    totals = dataset.aggregate([rules, classes])
    groups = {group: total for group, total in totals.items() if group[1] is not None}
    if not groups:
        raise TreecError("no row has a target", hint="choose another --target")
    size, sheets = most // 2 // (_EXACT_THINNING if exact else 1), list[Sheet]()
    wrong: dict[Group, Total] = {}
    for round_ in range(MOST_EXACT_SCANS // 2 if exact else 1 if task.is_refit else _SAMPLES):
        progress("sampling", None)
        keys, adds = (rules, classes), exact and round_ > 0
        sample, stands_for = stratified_sample(
            dataset, keys, wrong if adds else groups, list(task.wanted), size, only_these=adds
        )
        sheets = [*(sheets if adds else ()), sample.rows.sheet]
        table, told = read_rows(_joined(sheets), task, reading)
        if not round_:  # how the first sample is read settles how the others are
            notices = [notice for notice in (*sample.rows.sheet.notices, *told) if notice.kind != "unlabelled-rows"]
            task = task.having_seen(table, sum(total.rows for total in totals.values()))
        inputs = {name: column.declaration for name, column in table.columns.items() if name != task.target}
        task, target = replace(task, wanted=task.wanted | inputs), task.classes_in(table)
        fitted = learn_rows(table, task, progress, None if exact else stands_for[table.lines - 1])

        progress("counting", round_ / _SAMPLES)
        rules, classes = fitted.rules, classes_of(target)
        groups, skipped = count_classes(dataset, rules, target, task)
        wrong = {g: total for g, total in groups.items() if g[0] >= len(kept.rules) and rules.answers[g[0]] != g[1]}
        if not wrong:
            break
    if not task.is_refit and (rare := _rare_rules(rules, groups, task)):
        rules = declared(
            replace(rules, rules=tuple(r for at, r in enumerate(rules.rules) if at not in rare)), table, task
        )
        fitted, (groups, skipped) = fitted._replace(rules=rules), count_classes(dataset, rules, target, task)
    if exact and wrong:
        rows = sum(total.rows for total in wrong.values())
        message = f"unfinished: {rows:,} rows are still wrong after the budget of {MOST_EXACT_SCANS} scans"
        raise dataset.sheet.error(message, None, "leave out --exact")
    if skipped:
        notices.append(unlabelled(skipped))
    return Pass(
        task, table, fitted, Fit.of_totals(rules, groups), sum(total.rows for total in groups.values()), notices
    )


def _rare_rules(rules: RuleSet, groups: dict[Group, Total], task: Task) -> list[int]:
    """The learned rules that prove to be under --min-rows, which a sample only estimates. Later ones get their rows."""
    rows = Counter[int]()
    for (rule, _), total in groups.items():
        rows[rule] += total.rows
    return [at for at in range(len(task.kept.rules), len(rules.rules) - 1) if rows[at] < (task.options.min_rows or 0)]


def _joined(sheets: list[Sheet]) -> Sheet:
    return replace(sheets[-1], batches=lambda: (batch for sheet in sheets for batch in sheet.batches()))
