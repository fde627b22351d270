"""Plain text: what may stand in a cell without quotes, because it can be nothing but a value.

It is made of words, with the punctuation that names have (`R&D`, `A+`, `n/a`, `Smith (Jr)`). A number in it is part of
a code or a label (`B-52`, `Tier 1`, `36 months`). And it does not read as a phrase about values (`any`, `a or b`).
"""

import calendar
import re
import unicodedata
from collections.abc import Iterable

from treec.rules.spelling import MISSING_MARKERS, fold
from treec.syntax.decision_table.cells import Doubt

# In a shape, `a` is any letter and `9` any digit. A sign leads a word only before a letter, as in `+ve` and `.NET`.
_WORD = r"(?:[-+.#@_](?=a)|#)?[a9]+(?:(?:[-–_./&'’:@+·]|://|\.-|__)[a9]+)*(?:[-+#!]{1,3}|[.:'’_])?"
_WORDS = rf"{_WORD}(?: +(?:[-–&/+] +)?{_WORD})*"
_NAME = re.compile(rf"{_WORDS}(?: +\({_WORDS}\)(?: +{_WORDS})?)?|a+\(a\)")
# A word and then a number; or, in scripts that have no spaces, a number and then a word.
_NUMBERED = re.compile(r"\S+ \d+|\d+[^\0-\u2e7f]+")

# English makes tests with its function words, which are closed classes.
_QUANTIFIER = r"(?:any|every)(?:thing|one|body|where)?|all|else|otherwise|n?either|both|whatever|do(?:n.?t| not) care"
_ABSENCE = r"null|blank|empty|missing"
_PREDICATE = (
    r"(?:is|isn.t|equals?|contains?|includes?|match(?:es)?|like|between|except|excluding|unless|n?one of|other than"
    r"|does(?:n.t| not)|(?:start|begin|end)s? ?with) .+"
)
_COMPARISON = re.compile(
    r"(?<![a-z])(?:under|over|above|below|before|after|since|until|till|from|to|through|thru|up|upto|within|between"
    r"|than|least|most|less|more|fewer|greater|older|younger|(?:min|max)(?:imum)?|plus|and|or|not|[lg]te?)(?![a-z])"
)
_CALENDAR = (*calendar.day_name, *calendar.day_abbr, *calendar.month_name[1:], *calendar.month_abbr[1:])
_IN_ORDER = rf"(?:[a-z]\d*|{'|'.join(_CALENDAR)})"

_BOUND = "a bound as >=18, a range as 18..65, and a number with no unit"
_LIST = "a, b for any of several values"
# A phrase, its two readings, and the way to write the test.
_PHRASES = (
    (rf"(?:{_QUANTIFIER})(?: .*)?", "a value or any value", "- for any value, or not(a, b) for all but some"),
    (rf"(?:is )?(?:(?:not|non)[ -])?(?:{_ABSENCE})", "a value or a test for a missing value", "missing or not missing"),
    (r".+ (?:or|nor|and/or) .+", "a value or a list", _LIST),
    (rf"{_IN_ORDER}(?: ?[-–] ?| to | through | thru ){_IN_ORDER}", "a range or a text", "its values, as a, b, c"),
    (_PREDICATE, "a value or a test", f"{_LIST}, or not(a, b) for none of them"),
)


class PlainText:
    """The judge of one column's bare text, which knows that column's values and the names of the other inputs."""

    def __init__(self, values: Iterable[str], inputs: Iterable[str]) -> None:
        self._values, self._inputs = set(map(fold, values)), set(map(fold, inputs))
        # Labels share their word, as `Tier 1` and `Tier 2` do. Bounds differ in it, as `unter 18` and `ab 65` do.
        self._is_one_series = (
            len({re.sub(r"\d", "", value) for value in self._values if _NUMBERED.fullmatch(value)}) < 2
        )

    def require(self, text: str) -> None:
        """Raises `Doubt` unless the text is plain."""
        folded = fold(text)
        if folded in self._inputs:
            raise Doubt(
                text, "a value or the column of that name", "a constant, since a cell tests only its own column"
            )
        if not _NAME.fullmatch("".join(map(_shape, text))):
            how = "[60..100] or (60..100) for a range, and 60, 100 with no brackets for a list"
            is_bracketed = text[0] in "[](){" or text[-1] in "[])}"
            raise Doubt(text, "a value or a test", how if is_bracketed else f"{_BOUND}; {_LIST}; - for any value")
        if not _is_label(text) or (_NUMBERED.fullmatch(folded) and not self._is_one_series):
            raise Doubt(text, "a range or a text" if re.search(r"\d ?[-–] ?\d", text) else "a bound or a text", _BOUND)
        for phrase, readings, how in _PHRASES:
            if re.fullmatch(phrase, folded, re.IGNORECASE):
                raise Doubt(text, readings, how)

        # What follows is a name (`Not known`, `Trinidad and Tobago`), unless its case or its column says otherwise.
        negation = re.fullmatch(r"(?:not |-)(.+)", folded)
        if negation and (negation[1] in self._values or text.startswith(("not ", "NOT "))):
            raise Doubt(text, "a value or a negation", f"not({text[-len(negation[1]) :]}) for any other value")
        parts = re.split(r" (?:and|&|\+|to|[-–]) | ?/ ?|^in ", folded)
        joins_values = parts[1:] and folded not in MISSING_MARKERS and not self._values.isdisjoint(parts)
        if joins_values or " AND " in text or (" and " in text and text.islower()):
            raise Doubt(text, "a value or a list", _LIST)


def _shape(character: str) -> str:
    category = unicodedata.category(character)
    if category[0] in "LM" or category in ("So", "No", "Nl", "Cf"):
        return "a"
    return {"Nd": "9", "Zs": " "}.get(category, character)


def _is_label(text: str) -> bool:
    """Whether the digits in a text, if it has any, only name something."""
    if re.search(r"\d", text) and _COMPARISON.search(text.lower()):
        return False
    # A sign after a number, or a number at each side of one, as in `18+`, `18-65` and `5kg-10kg`.
    if re.search(r"\d[^\W\d]* ?\+|\d[-–]$|\d [-–] \d|(?:^| )\d[\d.:]*[^\W\d]* ?[-–/&] ?\d[\d.:]*[^\W\d]*(?: |$)", text):
        return False
    words = text.split()
    numbers = [word for word in words if word.lstrip("(")[:1].isdecimal()]
    # A longer phrase may be a bound in any language, as `moins de 18` is.
    return not numbers or (len(numbers) == 1 and (len(words) <= 2 or not any(map(str.islower, words))))
