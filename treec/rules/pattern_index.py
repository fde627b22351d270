"""Which of some patterns a text has. Its parts are looked up, since there may be thousands of patterns."""

from collections.abc import Iterable
from typing import Generic, TypeVar

from treec.rules.conditions import Affix, Pattern
from treec.rules.lower import Match

_Pattern = TypeVar("_Pattern", Pattern, Match)


class PatternIndex(Generic[_Pattern]):
    def __init__(self, patterns: Iterable[_Pattern], folds_case: bool = False) -> None:
        self._spelled = str.casefold if folds_case else str
        self._by_text: dict[tuple[Affix, str], list[_Pattern]] = {}
        for pattern in patterns:
            self._by_text.setdefault((pattern.affix, self._spelled(pattern.text)), []).append(pattern)
        self._shapes = list(dict.fromkeys((affix, len(text)) for affix, text in self._by_text))

    def found_in(self, text: str) -> list[_Pattern]:
        parts, text = [], self._spelled(text)
        for affix, size in self._shapes:
            starts = range(len(text) - size + 1)
            starts = starts[:1] if affix is Affix.PREFIX else starts[-1:] if affix is Affix.SUFFIX else starts
            parts += [(affix, text[start : start + size]) for start in starts]
        return [pattern for part in dict.fromkeys(parts) for pattern in self._by_text.get(part, ())]
