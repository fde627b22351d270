"""What had to be done to a column's cells, where they were not plain numbers or ISO dates."""

from typing import NamedTuple

from treec.rules.types import DateOrder


class Conversion(NamedTuple):
    unit: str | None = None
    decimal_comma: bool = False
    thousands: bool = False
    is_date: bool = False
    date_order: DateOrder | None = None

    def __str__(self) -> str:
        """What the column has, in words."""
        if self.is_date:
            return f"{self.date_order} dates" if self.date_order else "dates that are not ISO"
        features = {
            f"the sign {self.unit}": self.unit,
            "decimal commas": self.decimal_comma,
            "thousands separators": self.thousands,
        }
        return " and ".join(feature for feature, is_there in features.items() if is_there) or "unusual signs"
