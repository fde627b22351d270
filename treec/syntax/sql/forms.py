"""Recognise treec's own casts, guards and stops in parsed SQL, from the same forms that write them."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any

import sqlglot
from sqlglot import exp

from treec.rules.spelling import could_be_marker
from treec.rules.types import Type
from treec.syntax.sql.constants import text_of
from treec.syntax.sql.parsing import bare, trees_of, type_name
from treec.syntax.sql.semantics import Form, Semantics

_HOLES = {f"treec_hole_{letter}": letter for letter in "cvzmnbw"}
Fillings = dict[str, Any]


class Recogniser:
    def __init__(self, semantics: Semantics) -> None:
        self.semantics = semantics
        self.has_literals = any(form.role == "literal" for form in semantics.forms)
        self._patterns: defaultdict[type, list[tuple[Form, Any]]] = defaultdict(list)
        for form in semantics.forms:
            pattern = _pattern(form, semantics.parser)
            if not _hole(pattern):
                self._patterns[type(pattern)].append((form, pattern))

    def matches(self, node: Any, *roles: str) -> Iterator[tuple[Form, Fillings]]:
        """The forms of these roles that the node has, each with what fills its holes."""
        for form, pattern in self._patterns.get(type(node), ()):
            fillings: Fillings = {}
            # Without their casts, the forms of numbers and booleans would also fit text.
            may_lack_casts = self.semantics.rewrites_views and (form.type in (Type.TEXT, Type.DATE))
            is_match = form.role in roles and self._unify(pattern, node, fillings, may_lack_casts)
            if is_match and fillings.get("c") is not node:  # a form that lacks its only cast is no form
                yield form, fillings

    def _unify(self, pattern: Any, node: Any, fillings: Fillings, may_lack_casts: bool) -> bool:
        pattern, node = bare(pattern), bare(node)
        if hole := _hole(pattern):
            return node is not None and bool(fillings.setdefault(hole, node) == node)
        is_untyped = isinstance(pattern, exp.Null) or (isinstance(pattern, exp.Literal) and pattern.is_string)
        if self.semantics.rewrites_views and isinstance(node, exp.Cast) and (is_untyped or pattern is None):
            node = bare(node.this)
        if pattern is None and isinstance(node, exp.Null) and node.find_ancestor(exp.Case):
            return self.semantics.rewrites_views  # the ELSE that a view gains
        is_cast = isinstance(pattern, exp.Cast)
        if is_cast and may_lack_casts and not (isinstance(node, exp.Cast) and node.to == pattern.to):
            return self._unify(pattern.this, node, fillings, may_lack_casts)
        if isinstance(pattern, list):
            if isinstance(node, list) and pattern and _hole(pattern[-1]) == "w":  # a column's own words for missing
                if not all(could_be_marker(text_of(word, self.semantics)) for word in node[len(pattern) - 1 :]):
                    return False
                pattern, node = pattern[:-1], node[: len(pattern) - 1]
            if not isinstance(node, list) or len(node) != len(pattern):
                return False
            return all(self._unify(*pair, fillings, may_lack_casts) for pair in zip(pattern, node, strict=True))
        if not isinstance(pattern, exp.Expression):
            return bool(pattern == node)
        if type(node) is not type(pattern):
            return False
        exact = self.semantics.exact_casts
        if isinstance(pattern, exp.DataType) and exact.get(type_name(pattern)) is not exact.get(type_name(node)):
            return False
        if isinstance(pattern, exp.Anonymous):
            is_alike = pattern.name.lower() == node.name.lower()
            return is_alike and self._unify(pattern.expressions, node.expressions, fillings, may_lack_casts)
        return all(
            self._unify(pattern.args.get(key) or None, node.args.get(key) or None, fillings, may_lack_casts)
            for key in pattern.args.keys() | node.args.keys()
        )


@cache
def _pattern(form: Form, parser: str) -> Any:
    text = form.text.format(**{letter: hole for hole, letter in _HOLES.items()})
    text = f"CASE {text} END" if form.role == "stop" else text
    (tree,) = trees_of(text, sqlglot.tokenize(text, read=parser), parser)
    return tree.args["ifs"][0] if form.role == "stop" else bare(tree)


def _hole(pattern: Any) -> str | None:
    return _HOLES.get(pattern.name) if isinstance(pattern, exp.Column) else None
