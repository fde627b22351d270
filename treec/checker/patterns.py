"""A formula in fewer words. Each pattern is a subject of its own, so `join` cannot see what those of a column share."""

from collections import defaultdict
from dataclasses import replace
from typing import cast

from treec.rules.conditions import Affix
from treec.rules.lower import All, Formula, In, Match, Some, join
from treec.rules.pattern_index import PatternIndex
from treec.rules.values import Choices


def concise(formula: Formula) -> Formula:
    """The same rows. A conjunction says once that a column may be missing, and has no pattern that another settles."""
    if isinstance(formula, In):
        return formula
    if isinstance(formula, Some):
        return Some(tuple(map(concise, formula.parts)))
    with_patterns = {p.column.column for p in formula.parts if isinstance(p, In) and isinstance(p.column, Match)}
    # By column, or by position for the parts that stay as they are.
    groups: defaultdict[str | int, list[Formula]] = defaultdict(list)
    for at, part in enumerate(formula.parts):
        subject = part.column if isinstance(part, In) else None
        column = subject.column if isinstance(subject, Match) else subject
        groups[column if isinstance(column, str) and column in with_patterns else at].append(part)
    told = (
        _of_column(str(key), cast(list[In], parts)) if len(parts) > 1 else concise(parts[0])
        for key, parts in groups.items()
    )
    return join(All, told)


def _of_column(column: str, tests: list[In]) -> Formula:
    truths = {
        test.column: True in test.values
        for test in tests
        if isinstance(test.column, Match) and (True in test.values) != (False in test.values)
    }
    settled = _settled(truths)
    present = [In(test.column, replace(test.values, missing=False)) for test in tests if test.column not in settled]
    # Any other test of the column says that it is not missing.
    rest = join(All, [test for test in present if replace(~test.values, missing=False)] or present[:1])
    if not all(test.values.missing for test in tests):
        return rest
    missing = In(column, Choices(frozenset(), missing=True))
    return Some((rest, missing)) if all(test.values for test in present) else missing


def _settled(truths: dict[Match, bool]) -> set[Match]:
    """The patterns whose truth follows from that of one that is not among them."""
    patterns = PatternIndex(truths)
    settled: set[Match] = set()
    for match, holds in truths.items():
        inside = [each for each in patterns.found_in(match.text) if each != match and _implies(match, each)]
        if holds:
            settled.update(each for each in inside if truths[each])
        elif not all(truths[each] for each in inside):
            settled.add(match)
    for affix in Affix.PREFIX, Affix.SUFFIX:
        longest = max((match.text for match in truths if truths[match] and match.affix is affix), key=len, default="")
        failing = (match for match in truths if not truths[match] and match.affix is affix)
        settled.update(m for m in failing if not (affix.is_in(longest, m.text) or affix.is_in(m.text, longest)))
    return settled


def _implies(match: Match, found: Match) -> bool:
    """Given a pattern that is found in the text of the first."""
    return found.affix in (match.affix, Affix.SUBSTRING)
