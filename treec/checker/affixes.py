"""Many prefixes of one column, or many suffixes, as cells of that column in place of an axis each.

An unlisted text is known by the longest of them that it has, since that implies the others. So each is one more cell,
nothing is tied, and a table of dialling codes costs what a lookup does.
"""

from collections import defaultdict
from collections.abc import Collection, Container, Iterable
from itertools import chain, count
from typing import Any

from treec.checker.axis import Axis
from treec.checker.subjects import Patterns
from treec.rules.conditions import Affix
from treec.rules.lower import All, Formula, In, Match, Pair, Some, Subject, join
from treec.rules.statements import Input
from treec.rules.values import Choices, ValueSet

# So few are quick as axes, and a box is then told in fewer words.
_FEW = 50


def affixes_in(subjects: Collection[Subject], derived: Container[str]) -> dict[str, list[Match]]:
    """The patterns of each input that has many, all at one end, and is compared with no other."""
    matches: defaultdict[str, list[Match]] = defaultdict(list)
    for match in (subject for subject in subjects if isinstance(subject, Match)):
        matches[match.column].append(match)
    compared = {name for subject in subjects if isinstance(subject, Pair) for name in subject}
    return {
        name: each
        for name, each in matches.items()
        if len(each) > _FEW and name not in compared and name not in derived and all(match.text for match in each)
        if {match.affix for match in each} in ({Affix.PREFIX}, {Affix.SUFFIX})
    }


class AffixAxis(Axis):
    def __init__(self, column: Input, sets: Iterable[ValueSet], keep_promises: bool, matches: list[Match]) -> None:
        self._patterns = Patterns({match: at for at, match in enumerate(matches)})
        # By pattern: the example of the unlisted texts in which it is the longest. Under None, of those with none.
        self._unlisted: dict[Match | None, str] = {}
        super().__init__(column, sets, keep_promises)
        self._holding = dict.fromkeys(matches, 0)
        for cell, text in enumerate(self.examples):
            for match in self._patterns.found_in(text or ""):
                self._holding[match] |= 1 << cell

    def _add_choices(self, column: Input, mentioned: set[Any]) -> None:
        super()._add_choices(column, mentioned)
        if not self.has_other:
            return
        other, used = self.examples.pop(), {sign for match in self._patterns.axes for sign in match.text}
        fresh = next(mark for mark in chain("-.~#", map(chr, count(0x4E00))) if mark not in used)
        taken = {"", *mentioned, *column.sentinels}
        for match in self._patterns.axes:
            text = match.text
            while text in taken or (text == match.text and not self.admits(text)):
                text = text + fresh if match.affix is Affix.PREFIX else fresh + text
            if self.admits(text):
                self._unlisted[match] = text
        while other in taken or self._patterns.found_in(other):
            other = fresh + other + fresh
        # In this order the texts that share a prefix are one run of cells.
        self.examples[self.first_value :] = sorted([*self.examples[self.first_value :], *self._unlisted.values()])
        self.examples.append(self._unlisted.setdefault(None, other))

    def mask_of(self, match: Match, truths: ValueSet) -> int:
        holding = self._holding[match]
        parts = (self.everything ^ self.present, None), (self.present ^ holding, False), (holding, True)
        return sum(mask for mask, truth in parts if truth in truths)

    def cell(self, value: Any) -> int:
        is_listed = value is None or value in self._cell_of
        return super().cell(value if is_listed else self._unlisted.get(self._longest_in(value)))

    def formula(self, mask: int) -> Formula:
        """An alternative for each pattern at which the mask starts to hold, less the longer ones at which it stops."""
        if not self.has_other:
            return In(self.name, self.values(mask))
        inside = {text for cell, text in enumerate(self.examples) if mask >> cell & 1}
        holds = {match: text in inside for match, text in self._unlisted.items()}
        # By pattern: the shortest from which on the mask is as it is there.
        heads: dict[Match | None, Match | None] = {None: None}
        stops: dict[Match | None, list[Match]] = {None: []} if holds[None] else {}
        for match in sorted(filter(None, holds), key=lambda match: len(match.text)):
            head = heads[self._longest_in(match.text[:-1] if match.affix is Affix.PREFIX else match.text[1:])]
            heads[match] = head if holds[match] == holds[head] else match
            if holds[match] and not holds[head]:
                stops[match] = []
            elif holds[head] and not holds[match]:
                stops[head].append(match)
        # The listed texts that go the other way than the unlisted ones like them.
        odd: defaultdict[Match | None, set[str]] = defaultdict(set)
        for text in set(self.examples[self.first_value :]).difference(self._unlisted.values()):
            if (text in inside) != holds[head := heads[self._longest_in(text)]]:
                odd[head].add(text)
        added = frozenset(text for head, texts in odd.items() if not holds[head] for text in texts)
        options: list[Formula] = []
        for head, longer in stops.items():
            missing = head is None and None in inside
            parts = [In(head, Choices(frozenset({True}), boolean=True))] if head else []
            longer.sort(key=self._patterns.axes.__getitem__)
            parts += [In(each, Choices(frozenset({False}), missing=missing, boolean=True)) for each in longer]
            if odd[head] or not parts:
                parts.append(In(self.name, Choices(frozenset(odd[head]), inverted=True, missing=missing)))
            options.append(join(All, parts))
        if (rest := Choices(added, missing=None in inside and not holds[None])) or not options:
            options.append(In(self.name, rest))
        return join(Some, options)

    def _longest_in(self, text: str) -> Match | None:
        found = (match for match in self._patterns.found_in(text) if match in self._unlisted)
        return max(found, key=lambda match: len(match.text), default=None)
