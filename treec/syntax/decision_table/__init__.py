"""A policy kept in a spreadsheet: a row for each rule, in order, with cells such as `<18`, `18..65` and `a, b`.

`roles` tells the columns apart, `cells` is the grammar of a cell, `plain_text` says which bare words can be nothing but
a value, `column` makes tests of one input's cells, and `reader` makes rules of it all. A cell that is neither in the
grammar nor plain text is refused.
"""

import re
from collections.abc import Iterable


def looks_like_tests(cells: Iterable[str]) -> bool:
    """Whether a column reads better as tests than as values. One `>60` beside `30-60` is just a value."""
    distinct = {cell.strip() for cell in cells}
    comparisons = sum(bool(re.fullmatch(r"[<>≤≥]=?\s*-?[\d.-]+", cell)) for cell in distinct)
    has_range = any(re.search(r"\d\s*(?:\.\.|…)\s*\S*\d\s*[\])\[]?$", cell) for cell in distinct)
    return has_range or comparisons + bool(distinct & {"", "-"}) > 1
