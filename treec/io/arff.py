"""Weka's ARFF: a declaration for each attribute, and then dense or sparse rows."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from treec.errors import TreecError, counted
from treec.io.files import InputFile
from treec.io.sheet import Batch, Sheet, check_width
from treec.rules.statements import Input
from treec.rules.types import DateOrder, Type

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED}|[^%]|(?<=[^\s,'\"}}])%)*+")
_CELL = re.compile(rf"(?:^|,)\s*+((?:\d+\s+)?(?:{_QUOTED})(?=\s*(?:,|$))|[^,]*)")
_WORD = re.compile(rf"{_QUOTED}|[^\s,]+")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_BATCH_CELLS = 2**20


class _Attribute(NamedTuple):
    name: str
    declared: Input | None
    # A nominal attribute's values, in order.
    values: dict[str, None] | None = None

    @property
    def zero(self) -> str | None:
        """What a sparse row means by leaving it out."""
        if self.values:
            return next(iter(self.values))
        return "0" if self.declared and self.declared.type is Type.NUMBER else None


def read_arff(file: InputFile, encoding: str | None) -> Sheet:
    """The target is the attribute called `class`, or else the last."""
    attributes = _header(_statements(file, encoding), file.name)

    def batches() -> Iterator[Batch]:
        statements = _statements(file, encoding)
        _header(statements, file.name)
        while numbered := list(islice(statements, _BATCH_CELLS // len(attributes))):
            rows = []
            for line, text in numbered:
                try:
                    rows.append(_row(text, attributes))
                except ValueError as error:
                    raise TreecError(str(error), source=file.name, line=line) from None
            yield Batch.of_rows(rows, [line for line, _ in numbered], len(attributes))

    names = [attribute.name for attribute in attributes]
    target = next((name for name in names if name.lower() == "class"), names[-1])
    declared = {each.name: each.declared for each in attributes if each.declared and each.name != target}
    return Sheet(file.name, names, batches, declared=declared, target=target)


def _statements(file: InputFile, encoding: str | None) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, without their comments."""
    with file.text(encoding) as stream:
        for line, text in enumerate(file.lines(stream), 1):
            if statement := (_BEFORE_COMMENT.findall(text)[0] if "%" in text else text).strip():
                yield line, statement


def _header(statements: Iterator[tuple[int, str]], source: str) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    for line, text in statements:
        if text.lower() == "@data" and attributes:
            return attributes
        if found := _ATTRIBUTE.fullmatch(text):
            name, kind = _unquoted(found[1]).strip(), found[2]
            # A long list of values may run on.
            while kind.startswith("{") and not kind.endswith("}") and (more := next(statements, None)):
                kind += f" {more[1]}"
            if not (attribute := _attribute(name, kind)):
                hint = "treec reads numeric, nominal, string and date attributes"
                raise TreecError(f"`{name}` has the type `{kind[:80]}`", source=source, line=line, hint=hint)
            attributes.append(attribute)
            check_width(len(attributes), source)
        elif not text.lower().startswith("@relation"):
            raise TreecError("this is not ARFF: an `@attribute` belongs here", source=source, line=line)
    raise TreecError("this is not ARFF: it has no `@data` line", source=source)


def _attribute(name: str, kind: str) -> _Attribute | None:
    if kind.startswith("{") and kind.endswith("}"):
        values = dict.fromkeys(map(_unquoted, _cells(kind[1:-1]) if "," in kind else _WORD.findall(kind[1:-1])))
        is_boolean = sorted(map(str.lower, values)) == ["false", "true"]
        return _Attribute(name, Input(name, Type.BOOLEAN if is_boolean else Type.TEXT), values)
    word, pattern = re.findall(r"(\w*)\s*(.*)", kind)[0]
    match word.lower():
        case "numeric" | "real" | "integer":
            return _Attribute(name, Input(name, Type.NUMBER))
        case "string":
            return _Attribute(name, Input(name, Type.TEXT))
        case "date":
            for start, order in (("d+.M+.y", DateOrder.DAY_FIRST), ("M+.d+.y", DateOrder.MONTH_FIRST)):
                if re.match(start, _unquoted(pattern)):
                    return _Attribute(name, Input(name, Type.DATE, date_order=order))
            return _Attribute(name, None)
    return None


def _row(text: str, attributes: Sequence[_Attribute]) -> list[str | None]:
    if re.search(r",\s*\{[\d.\s]+\}$", text):
        raise ValueError("this row has a weight in braces; make it an attribute, and name that with --weight")
    if text.startswith("{") and text.endswith("}"):
        return _sparse_row(text[1:-1], attributes)
    cells = _cells(text.removesuffix(","))
    if len(cells) != len(attributes) and len(words := _WORD.findall(text)) == len(attributes) and "," not in text:
        cells = words
    if len(cells) != len(attributes):
        raise ValueError(f"this row has {counted(len(cells), 'value')}, for {counted(len(attributes), 'attribute')}")
    return list(map(_value, cells, attributes))


def _sparse_row(text: str, attributes: Sequence[_Attribute]) -> list[str | None]:
    row = [attribute.zero for attribute in attributes]
    for pair in filter(None, _cells(text)):
        found = re.fullmatch(r"([0-9]{1,9})\s+(.+)", pair)
        if not found or int(found[1]) >= len(row):
            raise ValueError(f"`{pair[:80]}` is not an attribute's index and its value")
        row[int(found[1])] = _value(found[2], attributes[int(found[1])])
    return row


def _cells(text: str) -> list[str]:
    return [cell.strip() for cell in (_CELL.findall(text) if "'" in text or '"' in text else text.split(","))]


def _value(cell: str, attribute: _Attribute) -> str | None:
    if cell in ("?", ""):
        return None
    value = _unquoted(cell)
    if attribute.values is not None and value not in attribute.values:
        raise ValueError(f"`{value[:80]}` is not among the values declared for `{attribute.name}`")
    return value


def _unquoted(text: str) -> str:
    if len(text) < 2 or text[0] not in "'\"" or text[-1] != text[0]:
        return text
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), text[1:-1])
