"""Random cells of decision tables: each is understood as a plain oracle has it, or refused."""

import operator
import random
from datetime import date, timedelta

import pytest

from tests.support.running import python_module
from treec import Rules, TreecError
from treec.syntax.decision_table.reader import read_decision_table

SIGNS = {
    operator.lt: (["<{}", "< {}", "x < {}", "?<{}"], ["under {}", "Less Than {}", "before {}", "{} > x", "y < {}"]),
    operator.le: (["<={}", "≤ {}", "=<{}", "X<={}"], ["up to {}", "at most {}", "{} max", "..{}", "{} or less"]),
    operator.gt: ([">{}", "? > {}", "x>{}"], ["over {}", "Above {}", "after {}", "more than {}", "plus de {}"]),
    operator.ge: ([">= {}", "≥{}", "=>{}"], ["{}+", "{}..", "from {}", "{} and up", "at least {}", "≧{}"]),
    operator.eq: (["{}", "={}", "== {}", "x = {}"], ["is {}", "equals {}", "({})", "[{}]"]),
}
RANGES = {
    (operator.ge, operator.le): (
        ["{}..{}", "[{} .. {}]", "{}…{}", "between {} and {}", ">={} and <={}"],
        ["[{}, {}]", "[{};{}]", "{}-{}", "{} – {}", "{} to {}", "{} <= x <= {}", "{} bis {}", "{}...{}", "{}~{}"],
    ),
    (operator.ge, operator.lt): (["[{}..{})", "[{}..{}[", "x >= {} AND x < {}"], ["[{}, {})", ">={} <{}", "{}-<{}"]),
    (operator.gt, operator.le): (["({}..{}]", "]{}..{}]"], ["({},{}]", ">{} & <={}", ">{}, <={}"]),
    (operator.gt, operator.lt): (["({}..{})", ">{} and <{}"], ["({}, {})", "]{}, {}[", ">{} && <{}"]),
}
ORDERED = [[-20, -2.5, 0, 1, 7.25, 18, 65, 1000], [date(2024, 2, 27) + timedelta(days) for days in range(5)]]
TEXTS = ["far west", "A+", "R&D", "n/a", "Smith (Jr)", "O'Brien", "Tier 1", "B-52", "Zürich", "in progress", "007"]


def holds(cell, values):
    """Whether the cell takes each value, by the generated Python; None if the cell is refused."""
    try:
        rules, _ = read_decision_table("a.csv", ["x", "out"], [[cell, "true"], ["-", "false"]], [2, 3])
    except TreecError as error:
        assert error.line == 2 and error.hint, cell
        return None
    predict = python_module(Rules(rules).emit("python"))["predict"]
    return [predict({"x": value}) for value in values]


def spelled(rng, spellings, *constants):
    """Some text, and whether it must be understood."""
    sure, doubtful = spellings
    form = rng.choice(sure if rng.random() < 0.7 else doubtful)
    return form.format(*constants), form in sure


def random_alternative(rng, values):
    """Its text, whether it must be understood, and the values that it takes."""
    if values is TEXTS:
        value = rng.choice([text for text in TEXTS if text != "007"])
        return *spelled(rng, (["{}", '"{}"', "“{}”", "= {}"], ["'{}'", "is {}", "[{}]"]), value), {value}
    if rng.random() < 0.5:
        op, bound = rng.choice(list(SIGNS)), rng.choice(values)
        return *spelled(rng, SIGNS[op], bound), {value for value in values if op(value, bound)}
    (above, below), (low, high) = rng.choice(list(RANGES)), sorted(rng.sample(values, 2))
    return *spelled(rng, RANGES[above, below], low, high), {v for v in values if above(v, low) and below(v, high)}


@pytest.mark.parametrize("seed", range(4))
def test_a_cell_is_understood_or_refused(seed):
    rng = random.Random(seed)
    for _ in range(150):
        values = rng.choice([*ORDERED, TEXTS])
        cell, is_sure, taken = random_alternative(rng, values)
        if rng.random() < 0.4:
            other, is_other_sure, also = random_alternative(rng, values)
            cell, is_list = spelled(rng, (["{}, {}"], ["{} or {}", "{}; {}", "{} | {}", "{}\n{}"]), cell, other)
            # Bounds that leave nothing out are refused, as a range that was written with a comma.
            taken |= also
            is_sure = is_sure and is_other_sure and is_list and taken != set(values)
        if rng.random() < 0.25:
            cell, is_negation = spelled(rng, (["not({})", "NOT ({})"], ["except {}", "!({})", "all but {}"]), cell)
            is_sure, taken = is_sure and is_negation, set(values) - taken
        found = holds(cell, [*values, None])
        assert found == [*(value in taken for value in values), False] or (found is None and not is_sure), cell


def test_a_jumble_with_a_sign_in_it_is_never_text():
    rng = random.Random(0)
    signs = ["<", ">", "<=", "!=", "..", "[", "]", "*", "?", "|", ";", " or "]
    pieces = [*signs, "(", ")", "=", "-", "+", " ", "1", "25", "a", "x", "not", "in", " and ", "missing", "'"]
    for _ in range(2000):
        parts = [rng.choice(pieces) for _ in range(rng.randint(0, 4))]
        parts.insert(rng.randint(0, len(parts)), f"a{rng.choice(signs)}1"[rng.randint(0, 1) :])
        cell = "".join(["b", *parts] if parts[0].startswith(" ") else parts).strip()
        try:
            rules, _ = read_decision_table("a.csv", ["x", "out"], [[cell, "1"]], [2])
        except TreecError:
            continue
        texts = [value for condition in rules.conditions for value in condition.constants if isinstance(value, str)]
        assert not any(sign in text for text in texts for sign in signs), cell
