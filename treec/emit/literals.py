"""Values as source code."""

import json
from datetime import date

from treec.errors import visible
from treec.rules.spelling import quote
from treec.rules.types import Outcome


def python_literal(value: Outcome) -> str:
    if isinstance(value, str):
        return '"' + visible(value.replace("\\", "\\\\").replace('"', '\\"')) + '"'
    return f"date({value.year}, {value.month}, {value.day})" if isinstance(value, date) else repr(value)


def javascript_literal(value: Outcome) -> str:
    """Safe inside a page's `<script>` too. A date is its ISO text."""
    if isinstance(value, str | date):
        return quote(str(value)).replace("<", "\\u003c")
    return json.dumps(value).removesuffix(".0")
