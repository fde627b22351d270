"""How one column is to be read, from the rules' declaration, the source's, and the options."""

from typing import NamedTuple

from treec.io.sheet import Sheet
from treec.options import ReadingOptions
from treec.rules.statements import Input
from treec.rules.types import DateOrder, DecimalMark, Type


class Request(NamedTuple):
    name: str
    # In the sheet.
    position: int
    # None is inferred.
    type: Type | None
    # What the rules declare. Without it, the cells decide.
    declared: Input | None
    is_target: bool
    # Text that is neither trimmed nor searched for markers of missing.
    is_verbatim: bool
    # The only ways in which cells may be read.
    decimal_mark: DecimalMark | None
    date_order: DateOrder | None
    zone: str | None
    # The ways to read cells that fit two.
    likely_mark: DecimalMark | None
    likely_order: DateOrder | None
    # Cells that `--missing` names for this column, and for every column.
    missing: tuple[str, ...] = ()
    missing_anywhere: tuple[str, ...] = ()

    @property
    def finds_zone(self) -> bool:
        return self.zone is None and self.declared is None

    @property
    def may_be_number(self) -> bool:
        return not self.is_target and (self.type is None or self.type.compared_as is Type.NUMBER)

    @property
    def has_decimal_point(self) -> bool:
        return (self.decimal_mark or self.likely_mark) is DecimalMark.POINT


def request_for(
    name: str,
    position: int,
    wanted: Input | Type | None,
    sheet: Sheet,
    options: ReadingOptions,
    likely_mark: DecimalMark | None,
    is_target: bool = False,
) -> Request:
    """What the source says of its own cells prevails over the options, and they prevail over the rules."""
    own_name = sheet.names[position]
    if own_name in sheet.opaque:
        message = f"`{name}` holds {sheet.opaque[own_name]}, which rules cannot test"
        raise sheet.error(message, None, "convert the column to numbers, text or dates")
    declared, source = wanted if isinstance(wanted, Input) else None, sheet.declared.get(own_name)
    kind = wanted.type if isinstance(wanted, Input) else wanted
    nothing = Input(name, Type.TEXT)
    by_rules, by_source = declared or nothing, source or nothing
    is_real = by_source.type.compared_as is Type.NUMBER
    return Request(
        name,
        position,
        kind or (source.type if source else None),
        declared,
        is_target,
        is_verbatim=is_target and wanted is not None,
        decimal_mark=DecimalMark.POINT if is_real else None if options.decimal else by_rules.decimal_mark,
        date_order=by_source.date_order or (None if options.dates else by_rules.date_order),
        zone=by_rules.zone or by_source.zone,
        likely_mark=likely_mark,
        likely_order=options.dates,
    )
