"""Compare two trees of SQL, apart from what a formatter may change: layout, brackets, quotes and synonyms."""

from collections.abc import Hashable, Iterator
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Any

from sqlglot import exp

from treec.syntax.sql.parsing import bare, chained, type_name
from treec.syntax.sql.semantics import Semantics


class Likeness:
    def __init__(self, semantics: Semantics) -> None:
        self._semantics = semantics
        self._numbers: dict[Hashable, int] = {}
        # By `id`. The node is kept, so that no other gets its `id`.
        self._keys: dict[int, tuple[Any, int]] = {}

    def key(self, node: Any) -> int:
        """The same for just the trees that are alike. A tree must not be changed once it has a key."""
        if id(node) not in self._keys:
            label, parts = self._opened(node)
            number = self._numbers.setdefault((label, *map(self.key, parts)), len(self._numbers))
            self._keys[id(node)] = node, number
        return self._keys[id(node)][1]

    def pairs(self, old: Any, new: Any) -> Iterator[tuple[Any, Any, bool]]:
        """The unlike nodes that stand in the same place, and whether they differ in themselves. One may be None."""
        if old is not None and new is not None and self.key(old) == self.key(new):
            return
        (label, parts), (new_label, new_parts) = self._opened(old), self._opened(new)
        yield bare(old), bare(new), label != new_label
        if label == new_label:
            matcher = SequenceMatcher(None, [*map(self.key, parts)], [*map(self.key, new_parts)], autojunk=False)
            for _, start, end, new_start, new_end in matcher.get_opcodes():
                for pair in zip_longest(parts[start:end], new_parts[new_start:new_end]):
                    yield from self.pairs(*pair)

    def _opened(self, node: Any) -> tuple[Hashable, list[Any]]:
        """What a node says of itself, and its parts in order."""
        node = bare(node)
        if node is None:
            return None, []
        if isinstance(node, exp.Identifier):
            return ("name", self._name(node)), []
        if isinstance(node, exp.And | exp.Or):
            return node.key, list(chained(node, type(node)))
        if isinstance(node, exp.Add):  # rounding lets only the brackets on the left go
            terms: list[Any] = []
            while isinstance(node, exp.Add):
                node, terms = bare(node.this), [node.expression, *terms]
            return "add", [node, *terms]
        if isinstance(node, exp.Is | exp.Like) and node.args.get("negate"):
            positive = node.copy()
            positive.set("negate", None)
            node = exp.Not(this=positive)
        arguments = {name: value for name, value in node.args.items() if value not in (None, False, [])}
        if isinstance(node, exp.Case) and isinstance(bare(arguments.get("default")), exp.Null):
            del arguments["default"]
        if isinstance(node, exp.DataType):
            arguments["exact"] = self._semantics.exact_casts.get(type_name(node))
        if isinstance(node, exp.Anonymous | exp.Var) or (node.is_number and isinstance(node, exp.Literal)):
            arguments["this"] = node.name.upper()
        is_date = isinstance(node, exp.Cast) and node.this.is_string and node.to.is_type("date")
        label, parts = ["date" if is_date else node.key], []  # Spark's two spellings of a date give two kinds of cast
        for name, value in sorted(arguments.items()):
            values = value if isinstance(value, list) else [value]
            parts += [each for each in values if isinstance(each, exp.Expr)]
            label += [name, *(each for each in values if not isinstance(each, exp.Expr))]
        return tuple(label), parts

    def _name(self, identifier: Any) -> str:
        name: str = identifier.name
        if self._semantics.fold == "":
            return name.encode().lower().decode()
        return name if identifier.quoted else name.upper() if self._semantics.fold == "upper" else name.lower()
