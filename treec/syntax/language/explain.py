"""A syntax error, told in the author's terms and never in the parser's."""

import re
from collections.abc import Set

from lark import UnexpectedCharacters, UnexpectedToken

from treec.errors import suggest
from treec.rules.source import Place
from treec.rules.spelling import RESERVED, quote
from treec.syntax.mistakes import Mistake

# By the terminals that the parser would have taken, first match first: what was expected, and a hint.
_EXPECTATIONS = (
    ("AMOUNT", "a name or a number", "a `let` reads `let ratio = debt / income`; a name with spaces needs backticks"),
    ("WORD+NUMBER", "a value", "a value is a word, a text in quotes, a number, a date, `true` or `false`"),
    ("NUMBER", "a number", "a score reads `score risk from 100`, and its rules `if TEST then add 30`"),
    ("WORD", "a name", "a name is one word, or any text in double quotes"),
    ("ORDER", "a comparison", "compare with <, <=, >, >=, `is`, `in` or `between`; a name with spaces needs quotes"),
    ("SUM_SIGN+OTHERWISE", "+, -, *, / or another statement", "a name with spaces needs quotes; a test goes in a rule"),
    ("_THEN", "`then`, `and` or `or`", "a rule reads `if TEST then OUTCOME`; a value with spaces needs quotes"),
    ("STRING", "a reason in quotes", 'write `because "the income is low"`'),
    ("_NEVER", "`never`", "write `assert more income never raises risk`, or `never lowers`"),
    ("DIRECTION", "`raises` or `lowers`", "write `assert more income never raises risk`, or `never lowers`"),
    ("TYPE", "a type", "the types are number, integer, text, boolean and date"),
    ("MODIFIER", "`required`, `trimmed` or the like", "a list of values is written `text in (north, south)`"),
    ("DECIMAL_MARK", "`point` or `comma`", "write `decimal comma` for numbers such as 1.250,5"),
    ("_FIRST", "`first`", "write `day first` for dates such as 31/01/2024"),
    ("_ANY", "`any`", "the line is `match any`; without it, the first rule that holds decides"),
    ("OTHERWISE", "`if`, `otherwise` or another statement", "an outcome with spaces needs double quotes"),
    ("_COLON", "`:`", "a name with spaces needs double quotes"),
    ("_CLOSE", "`)`", "close each bracket; the values of a list are parted by commas"),
    ("_OPEN", "`(`", "a list is written `in (north, south)`"),
    ("_BETWEEN", "`in` or `between`", "write `is not`, `not in (…)` or `not between … and …`"),
    ("_AND", "`and`", "a range is written `between 1 and 5`"),
    ("EQUAL", "`=`", "a `let` reads `let ratio = debt / income`"),
    ("_IN", "`in`", "values that count as missing are written `missing in (-999)`"),
    ("_MORE", "`if` or `more`", "write `assert if TEST then OUTCOME`, or `assert more income never raises risk`"),
    ("IF", "`if`", "write `rule NAME: if TEST then OUTCOME`, or `assert if TEST then OUTCOME`"),
)
_KEYWORDS = {"TYPE": ("number", "integer", "text", "boolean", "date"), "MODIFIER": ("required", "trimmed")}

_PATTERNS = 'text is tested with `starts with "BT"`, `ends with` and `contains`, or as in `not code contains "x"`'
_POINTS = "points are a number alone, as in `then add 30` or `then add -10`"

# By the text found there: habits from other languages, and values that cannot be read.
_SLIPS = (
    (r"(?i)null\b", "write `missing`, as in `income is missing`"),
    (r"(?i)(else|default)\b", "write `otherwise OUTCOME` last; rules are tried in order, so each starts with `if`"),
    (r"(?i)(elif|elseif|when)\b", "rules are tried in order, so each starts with `if`"),
    (r"(?i)(i?like|matches|begins|starts|ends|contain|does)\b", _PATTERNS),
    (r"&|\|", "write `and` or `or`"),
    (r"=[<>]|[<>]\s+=", "write <= or >="),
    (r"#", "a comment needs a space before its `#`"),
    (r"//|--\s|/\*", "a comment starts with `#`"),
    (r"[*/+]\s|-\s", "arithmetic goes in a `let`, as in `let ratio = debt / income`; then test `ratio`"),
    (r"[\[\]{}]", "use round brackets"),
    (r"/[0-9]+/|[0-9]+[/.-][0-9]+[/.-][0-9]+", "write a date as 2024-01-31, without a time"),
    (r"-?0[0-9]", "a number has no leading zeros; a code such as 00501 is text, so put it in quotes"),
    (r",[0-9]", "write a number without thousands separators and with a decimal point, as in 20000.5"),
    (r"[%^]\s*[\d(]|\*\*", "a `let` has + - * /, abs, min, max and coalesce; a power is written x * x"),
    (r"%|[$€£]", "write the number alone, without its unit"),
    (r"[+.]?[0-9]|-[.0-9]", "a number is written as in -0.5 or 1e6; any other value needs quotes"),
)


def explain_syntax(error: UnexpectedCharacters | UnexpectedToken, text: str) -> Mistake:
    choices: Set[str] = error.interactive_parser.accepts()  # type: ignore[no-untyped-call]
    expected, hint = next(
        ((words, hint) for terminal, words, hint in _EXPECTATIONS if choices >= {*terminal.split("+")}),
        ("something else", None),
    )
    if isinstance(error, UnexpectedToken) and error.token.type == "$END":
        # A `PLAIN` token takes in the space after it.
        end = Place(
            error.token.end_line or 1, (error.token.end_column or 1) - text.endswith(" ", 0, error.token.end_pos or 0)
        )
        return Mistake(f"the file ends where {expected} should follow", end, hint)

    place, start = Place(error.line, error.column), error.pos_in_stream or 0
    rest = text[start:].partition("\n")[0]
    token = getattr(error, "token", None)
    if rest[0] in "\"'“”„‘’‚" and token is None:
        return Mistake("this text has no closing quote", place, "a text ends on the line where it starts")
    found = token if token is not None and token.type == "STRING" else re.findall(r"[\w.-]+|\S", rest[:40])[0]
    if re.search(r"(?i)\bthen\s+(add(\s+\S+)?|subtract|deduct)\s+$", text[max(0, start - 80) : start]):
        return Mistake(f"`{found}` cannot stand here", place, _POINTS)
    return Mistake(f"expected {expected}, but found `{found}`", place, _hint_for(rest, found, choices) or hint)


def _hint_for(rest: str, found: str, choices: Set[str]) -> str | None:
    if slip := next((hint for pattern, hint in _SLIPS if re.match(pattern, rest)), None):
        return slip
    word = found.lower()
    if word == "contains" and "_BETWEEN" in choices:
        return _PATTERNS
    if word not in RESERVED:
        keywords = [k for terminal in choices for k in _KEYWORDS.get(terminal, [terminal.strip("_").lower()])]
        known = [k for k in keywords if k in RESERVED or k in _KEYWORDS["TYPE"] or k in _KEYWORDS["MODIFIER"]]
        return suggest(word, known) if "WORD" not in choices and word.isalpha() else None
    if "_THEN" in choices and word in ("if", "rule", "otherwise", "assert"):
        return "the rule before this lacks its `then OUTCOME`"
    if word == "missing" and "NUMBER" in choices:
        return 'test for it apart, as in `region is north or region is missing`; the text is written "missing"'
    if "WORD" in choices:
        return f"`{word}` is a keyword; if you mean a name or a text, write {quote(found)}"
    return None
