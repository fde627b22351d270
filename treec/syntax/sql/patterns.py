"""LIKE and its kin as patterns, and the texts that `lower` and `upper` never give."""

import re
from typing import Any, NamedTuple

from sqlglot import exp

from treec.rules.conditions import Affix
from treec.syntax.sql.constants import text_of
from treec.syntax.sql.inputs import Inputs
from treec.syntax.sql.parsing import bare
from treec.syntax.sql.semantics import Semantics

# By whether a % stands before the text, and after it.
_AFFIXES = {(False, True): Affix.PREFIX, (True, False): Affix.SUFFIX, (True, True): Affix.SUBSTRING}


class TextSearch(NamedTuple):
    """Some text that is looked for in a subject. With no affix, it is the whole subject."""

    subject: Any
    affix: Affix | None
    text: str


def search_of(node: Any, inputs: Inputs) -> TextSearch | None:
    """None unless the condition holds just where the subject has the text, character for character."""
    for form, fillings in inputs.forms.matches(node, *Affix):
        text = text_of(fillings["v"], inputs.semantics)
        lengths = {"n": len(text), "b": len(text.encode())} if text else {}
        if text and all(fillings[hole] == exp.Literal.number(lengths[hole]) for hole in lengths.keys() & fillings):
            return TextSearch(fillings["c"], Affix(form.role), text)
    like, escape = (node.this, node.expression) if isinstance(node, exp.Escape) else (node, None)
    if isinstance(like, exp.Like | exp.ILike) and not inputs.semantics.has_loose_collation:
        return _like(like, escape, inputs.semantics)
    return None


def _like(like: Any, escape: Any, semantics: Semantics) -> TextSearch | None:
    pattern, mark = text_of(like.expression, semantics), text_of(escape, semantics) if escape else ""
    if pattern is None or mark is None or len(mark) != bool(escape) or mark in ("%", "_"):
        return None
    # Engines differ on a backslash, on a bracket, and on an escape before an ordinary character.
    special = "%_[\\"
    escaped = f"|{re.escape(mark)}[{re.escape('%_' + mark)}]" if mark else ""
    found = re.fullmatch(f"(%*)((?:[^{re.escape(special + mark)}]{escaped})+)(%*)", pattern)
    if not found:
        return None
    text = re.sub(f"(?s){re.escape(mark)}(.)", r"\1", found[2]) if mark else found[2]
    subject, affix = bare(like.this), _AFFIXES.get((bool(found[1]), bool(found[3])))
    if not isinstance(like, exp.ILike) and not semantics.like_ignores_case:
        return TextSearch(subject, affix, text)
    if not text.isascii() or mark.isalpha():
        return None
    if text.lower() != text.upper() and not isinstance(subject, exp.Lower):
        subject = exp.Lower(this=subject.copy())
    return TextSearch(subject, affix, text.lower())


def why_never(subject: Any, text: object, semantics: Semantics) -> str | None:
    """Why the subject cannot have this text in it, if its case rules that out. Every engine converts A to Z."""
    subject = bare(subject)
    if isinstance(subject, exp.Trim):
        return why_never(subject.this, text, semantics)
    if not isinstance(subject, exp.Lower | exp.Upper) or not isinstance(text, str) or semantics.has_loose_collation:
        return None
    letters, noun = ("[A-Z]", "capital") if isinstance(subject, exp.Lower) else ("[a-z]", "small")
    if not re.search(letters, text):
        return None
    return f"{subject.key}() gives no {noun} letters, so it never matches {exp.Literal.string(text).sql()}"
