"""The one exception that a user's slip, a bad file or an unreachable engine raises."""

from collections.abc import Iterable


class TreecError(Exception):
    """What went wrong, where, and the way out."""

    def __init__(
        self,
        message: str,
        *,
        hint: str | None = None,
        source: str | None = None,
        line: int | None = None,
        column: int | None = None,
        excerpt: str | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.source = source
        self.line = line
        self.column = column
        self.excerpt = excerpt

    def __str__(self) -> str:
        where = ":".join(str(part) for part in (self.source, self.line, self.column) if part is not None)
        lines = [visible(f"{where}: {self.message}" if where else self.message)]
        if self.excerpt is not None and self.column is not None:
            lines += underline(self.excerpt, self.column)
        if self.hint:
            lines.append(f"hint: {visible(self.hint)}")
        return "\n".join(lines)


def underline(excerpt: str, column: int, reach: int = 100) -> list[str]:
    start = max(0, column - 1 - reach)
    excerpt = excerpt.replace("\t", " ")
    indent = len(visible(excerpt[start : column - 1]))
    return [f"    {visible(excerpt[start : column + reach])}", f"    {' ' * indent}^"]


def visible(text: str) -> str:
    """Escape control characters, so that users' text cannot break a line or drive a terminal."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def suggest(word: str, known: Iterable[str]) -> str | None:
    """A hint that names the known word nearest to a mistyped one, if any is near."""
    from difflib import get_close_matches

    by_folded = {name.casefold(): name for name in known}
    nearest = get_close_matches(word.casefold(), by_folded, n=1)
    return f"did you mean `{by_folded[nearest[0]]}`?" if nearest else None


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """`1 row`, `2,500 rows`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
