"""A bare word in a test is text. Where the data has a column of that name, its writer may have meant the column."""

from collections.abc import Iterable

from treec.rules.ast import RuleSet
from treec.rules.conditions import Compare, Member
from treec.rules.source import located
from treec.rules.spelling import fold, quote


def require_unambiguous(rules: RuleSet, names: Iterable[str]) -> None:
    """Stop at `country != billing_country` if both are columns of the data. Declarations say what the columns are."""
    if rules.inputs:
        return
    columns = set(map(fold, names))
    for condition in rules.conditions:
        for word in condition.words if isinstance(condition, Compare | Member) else ():
            if fold(word) in columns - {fold(condition.column)}:
                message = f"`{word}` is text here, and is also a column of the data"
                hint = f"for the text, write {quote(word)}; for the column, declare both, as `input {word}: text`"
                raise located(message, rules.source, condition.place, hint)
