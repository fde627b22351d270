"""YAML: a list of rows, or a spec that also holds the options of `build`.

Every scalar stays the text that was written, to be typed like a cell of CSV: `No` is not false, nor `0123` 83. No
object is ever constructed from a tag, so a spec cannot run code.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import yaml

from treec.errors import TreecError
from treec.io.files import InputFile
from treec.io.formats import Format
from treec.io.records import records_sheet
from treec.io.sheet import Sheet
from treec.limits import MAX_NESTING, MAX_VALUES_FROM_ALIASES

_NULLS = ("", "~", "null", "Null", "NULL", ".nan", ".NaN", ".NAN")
_HARMLESS_TAGS = {
    f"tag:yaml.org,2002:{tag}" for tag in ("str", "int", "float", "bool", "null", "timestamp", "seq", "map")
}


@dataclass(frozen=True)
class Spec:
    data: Sheet | InputFile
    options: dict[str, Any]
    # The line of each option.
    lines: dict[str, int]


class _List(list[Any]):
    lines: list[int]


class _Mapping(dict[str, Any]):
    lines: dict[str, int]


def read_spec(file: InputFile, encoding: str | None = None) -> Spec:
    """The rows, or the file that holds them, and the options."""
    document = _Loader(file, encoding).document()
    if isinstance(document, _List):
        return Spec(_sheet(file, document), {}, {})
    if not isinstance(document, _Mapping) or ("rows" in document) == ("data" in document):
        hint = "write a list of rows, or a mapping with either `rows:` or `data: file.csv`"
        raise TreecError("this is neither a list of rows nor a spec", source=file.name, hint=hint)

    def expect(key: str, kind: type, what: str) -> Any:
        if not isinstance(document[key], kind):
            raise TreecError(f"`{key}` must be {what}", source=file.name, line=document.lines[key])
        return document.pop(key)

    if "data" in document:
        data = InputFile(file.path.parent / expect("data", str, "a file's name"))
        if data.format is not Format.YAML:
            return Spec(data, document, document.lines)
        rows = _Loader(data, encoding).document()
        if not isinstance(rows, _List):
            raise TreecError("a spec's `data` must be a list of rows, not another spec", source=data.name)
        return Spec(_sheet(data, rows), document, document.lines)
    names = expect("columns", list, "a list of names") if "columns" in document else None
    if names is not None and not all(isinstance(name, str) for name in names):
        raise TreecError("`columns` must be a list of names", source=file.name, line=document.lines["columns"])
    return Spec(_sheet(file, expect("rows", list, "a list"), names), document, document.lines)


def read_document(file: InputFile) -> Any:
    """Lists, mappings and text."""
    return _Loader(file, None).document()


def _sheet(file: InputFile, rows: _List, names: list[str] | None = None) -> Sheet:
    sheet = records_sheet(file.name, rows, rows.lines, names)
    sheet.notices.extend(file.notices)
    return sheet


class _Loader:
    """Builds lists, mappings and text from the parser's events, keeping each item's line."""

    def __init__(self, file: InputFile, encoding: str | None) -> None:
        self._source = file.name
        self._text = file.read_text(encoding=encoding)
        self._events: Iterator[Any] = yaml.parse(self._text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._values = self._values_from_aliases = 0

    def document(self) -> Any:
        try:
            documents = [
                self._node(next(self._events), 0) for e in self._events if isinstance(e, yaml.DocumentStartEvent)
            ]
        except yaml.MarkedYAMLError as error:
            if "depth" in str(error.problem):
                raise self._error(f"this is nested more than {MAX_NESTING} deep", error.problem_mark) from None
            raise self._error(
                f"this is not YAML: {error.problem}", error.problem_mark, _hint(self._text, error)
            ) from None
        except yaml.YAMLError:
            raise TreecError("this is not YAML: it holds control characters", source=self._source) from None
        documents = [document for document in documents if document is not None]
        if len(documents) != 1:
            message = "this file holds several YAML documents, not one" if documents else "this file is empty"
            raise TreecError(message, source=self._source)
        return documents[0]

    def _node(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event)
        if event.tag not in (None, "!") and event.tag not in _HARMLESS_TAGS:
            raise self._error(f"the tag `{event.tag}` is not allowed", event.start_mark, "a spec holds plain data only")
        if depth > MAX_NESTING:
            raise self._error(f"this is nested more than {MAX_NESTING} deep", event.start_mark)
        node: Any
        before, self._values = self._values, self._values + 1
        if isinstance(event, yaml.ScalarEvent):
            is_null = not event.style and event.value in _NULLS and event.tag != "tag:yaml.org,2002:str"
            node = None if is_null else event.value
        else:
            node = self._list(depth) if isinstance(event, yaml.SequenceStartEvent) else self._mapping(depth)
        if event.anchor:
            self._anchors[event.anchor] = node, self._values - before
        return node

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise self._error(f"there is no anchor `&{event.anchor}` before this", event.start_mark)
        node, size = self._anchors[event.anchor]
        self._values += size
        self._values_from_aliases += size
        if self._values_from_aliases > MAX_VALUES_FROM_ALIASES:
            message = f"aliases stand for more than the limit of {MAX_VALUES_FROM_ALIASES:,} values"
            raise self._error(message, event.start_mark)
        return node

    def _list(self, depth: int) -> _List:
        items = _List()
        items.lines = []
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            items.lines.append(event.start_mark.line + 1)
            items.append(self._node(event, depth + 1))
        return items

    def _mapping(self, depth: int) -> _Mapping:
        mapping, own = _Mapping(), set()
        mapping.lines = {}
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            key, value = self._node(event, depth + 1), self._node(next(self._events), depth + 1)
            key = event.value if isinstance(event, yaml.ScalarEvent) else key
            if not isinstance(key, str):
                raise self._error("a key must be a name", event.start_mark)
            if key in own:
                raise self._error(f"the key `{key}` is given twice", event.start_mark, "keep one of them")
            own.add(key)
            merged = value if isinstance(value, list) else [value]
            if key == "<<" and all(isinstance(other, dict) for other in merged):
                added = {k: v for other in reversed(merged) for k, v in other.items() if k not in mapping}
            else:
                added = {key: value}
            mapping.update(added)
            mapping.lines.update(dict.fromkeys(added, event.start_mark.line + 1))
        return mapping

    def _error(self, message: str, mark: Any, hint: str | None = None) -> TreecError:
        line, column = mark.line + 1, mark.column + 1
        excerpt = "".join(self._text.splitlines()[mark.line : line]) or None
        return TreecError(message, source=self._source, line=line, column=column, excerpt=excerpt, hint=hint)


def _hint(text: str, error: yaml.MarkedYAMLError) -> str:
    line = error.problem_mark.line if error.problem_mark else 0
    if "\t" in "".join(text.splitlines()[line : line + 1]):
        return "YAML is indented with spaces, never tabs"
    return "check the indentation, and put quotes around a value that holds punctuation"
