"""What a command tells beside its result."""

from typing import Self


class Notice(str):
    """A remark for the user. It prints as its message; code tells notices apart by `kind` and `column` alone."""

    kind: str
    column: str | None

    def __new__(cls, kind: str, message: str, column: str | None = None) -> Self:
        notice = super().__new__(cls, message)
        notice.kind, notice.column = kind, column
        return notice

    def __reduce__(self) -> tuple[type[Self], tuple[str, str, str | None]]:
        return type(self), (self.kind, str(self), self.column)
