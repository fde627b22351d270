"""Run the chosen method on a lesson, and write what it finds as a rule set."""

from dataclasses import replace

import numpy as np

from treec.learner.compact.exact import learn_exact_list
from treec.learner.compact.windowing import learn_list
from treec.learner.id3 import TreeNode, learn_tree, leaves_as_rules
from treec.progress import Progress
from treec.rules.ast import Output, Rule, RuleSet
from treec.rules.describe import describe
from treec.table.columns import Table
from treec.training.lesson import Aims, Lesson
from treec.training.variants import spelled_out


def learn_rules(lesson: Lesson, aims: Aims, progress: Progress) -> tuple[list[Rule], list[TreeNode] | None]:
    """The rules, ending in `otherwise`, and the tree if the method is ID3."""
    examples, tree = lesson.examples, None
    if aims.method == "id3":
        progress("growing the tree", None)
        draft = leaves_as_rules(tree := learn_tree(examples))
    elif lesson.exact_because:
        draft = learn_exact_list(examples, progress)
    else:
        draft = learn_list(examples, np.inf if aims.max_rules is None else aims.max_rules, progress)
    found = (*lesson.exceptions, *draft.rules)
    rules = [Rule(describe(spelled_out(test, lesson.variants)), examples.classes[label]) for test, label in found]
    return [*rules, Rule(None, examples.classes[draft.otherwise])], tree


def declared(rules: RuleSet, table: Table, target: str, kept: RuleSet | None) -> RuleSet:
    """With the inputs that the rules test, in order of first use, and the outcomes that they give."""
    inputs = dict(kept.columns) if kept else {}
    for condition in rules.conditions:
        inputs.setdefault(condition.column, table.columns[condition.column].declaration)
    output = kept.output if kept and kept.output else Output(target)
    claimed = [claim.outcome for claim in rules.assertions if claim.outcome is not None]
    outcomes = dict.fromkeys([*output.outcomes, *sorted({*rules.outcomes, *claimed})])
    return replace(rules, inputs=tuple(inputs.values()), output=replace(output, outcomes=tuple(outcomes)))
