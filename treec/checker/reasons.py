"""The rows for which two files give different reasons. For what the reasons are, see `rules.reasons`."""

from collections.abc import Iterator, Mapping
from itertools import combinations, product
from typing import NamedTuple

from treec.checker.derived import Derivation, Sum
from treec.rules.ast import RuleSet
from treec.rules.lower import All, Formula, In, Some, complement
from treec.rules.reasons import contributions, grounds
from treec.rules.statements import Definition
from treec.rules.values import Choices


class Reason(NamedTuple):
    text: str
    is_given: Formula


def has_reasons(rules: RuleSet) -> bool:
    """Without any `because`, the reasons only repeat the tests, and may change as those do."""
    return any(rule.because for rule in rules.all_rules)


def reasons_of(
    rules: RuleSet, decider: str, names: Mapping[str, str], derived: Mapping[str, Derivation]
) -> list[Reason]:
    """In the order in which they are given. The column `decider` holds the label of the deciding rule."""
    plan = dict(zip(rules.labels, grounds(rules), strict=True))
    found: list[Reason] = []
    fails: list[Reason] = []
    for score, rule, text in contributions(rules):
        definition, total = rules.columns[score], derived[names[score]]
        assert isinstance(definition, Definition) and isinstance(total, Sum)
        if deciders := frozenset(label for label in plan if score in plan[label].scores):
            holds = All((In(decider, Choices(deciders)), total.terms[definition.rules.index(rule)][0]))
            found.append(Reason(text, All((holds, *(r.is_given for r in fails if r.text == text)))))
            fails.append(Reason(text, complement(holds)))
    none = All(tuple(reason.is_given for reason in fails))
    for label, (scores, own) in plan.items():
        if own:
            found.append(Reason(own, All((In(decider, Choices(frozenset({label}))), *[none] * bool(scores)))))
    return found


def given_by_one(old: list[Reason], new: list[Reason]) -> Iterator[Formula]:
    """For each text, the rows that lose it, and those that gain it."""
    for text in dict.fromkeys(reason.text for reason in (*old, *new)):
        was, now = (Some(tuple(r.is_given for r in side if r.text == text)) for side in (old, new))
        if was != now:
            yield from (All((was, complement(now))), All((now, complement(was))))


def in_another_order(old: list[Reason], new: list[Reason]) -> Iterator[Formula]:
    """For each two reasons that have changed places, the rows that get both."""
    places = {text: [at for at, reason in enumerate(new) if reason.text == text] for text, _ in old}
    for first, second in combinations(old, 2):
        for later, earlier in product(places[first.text], places[second.text]):
            if earlier < later and first.text != second.text:
                yield All(tuple(reason.is_given for reason in (first, second, new[earlier], new[later])))
