"""The tokens for the commonest conditions and rules, against the same text with tabs for spaces, which they miss."""

from itertools import product
from random import Random

import pytest

import treec
from treec.rules.conditions import conditions_of

NAMES = ["x", "y", "x", "y", "s", "t", "s", "t", "android", "größe", "in"]
NUMBERS = ["1", "2.5", "-3", "−0", "1e3", "7", "1e999", "9007199254740993", "007", "2024-01-31"]
WORDS = ["a", "b", "island", "Öl", "notary", "add", "a", "b", "t", "x", "missing", "true", '"a and b"', "1"]
ENDINGS = [
    "then p",
    "then add",
    "then ADD 3",
    "then address",
    "then x",
    "then missing",
    "then p q",
    "then",
    "and then p",
]
ENDINGS += ['then p because "why"', "then p because", "then p # why", "then p.5", "thenp", "then p and x < 1", "then 1"]
DECLARED = "input x: number\ninput y: number\ninput größe: number\ninput s: text\ninput t: text\ninput android: text\n"


def term(random):
    name = random.choice(NAMES)
    if name in ("x", "y", "größe"):
        number = random.choice(NUMBERS[: random.choice([6, 6, 6, 10])])
        forms = [f"{random.choice(['<', '<=', '>', '>=', '≤', '≥'])} {number}"] * 4 + [f"between 0 and {number}"]
    else:
        words = random.sample(WORDS[: random.choice([6, 6, 6, 14])], random.randint(1, 3))
        forms = [f"is {words[0]}", f"in ({', '.join(words)})"] * 3 + [f"is not {words[0]}", "is t", "< 1"]
    return f"{'not ' * (random.random() < 0.15)}{name} {random.choice(forms)}"


def expression(random):
    text = term(random)
    for _ in range(random.randrange(4)):
        following = f"({expression(random)})" if random.random() < 0.1 else term(random)
        text += random.choice([" and "] * 5 + [" or ", " AND ", "\n and ", " # why\n and "]) + following
    return text


def with_tabs(text):
    return text.replace(" ", "\t").replace('a\tand\tb"', 'a and b"').replace("#\t", "# ")


def conditions(rule):
    return conditions_of(rule.test) if rule.test else ()


def reading(text):
    try:
        rules = treec.parse(text).ast.rules
    except treec.TreecError as error:
        return error.message, error.line, error.column, error.hint
    return [(rule, rule.place, [(c.place, getattr(c, "words", ())) for c in conditions(rule)]) for rule in rules]


def test_they_give_the_same_conditions_places_and_mistakes():
    readings = []
    for random in map(Random, range(1500)):
        text = DECLARED * (random.random() < 0.7) + f"if {expression(random)} then p\nif {term(random)} then q"
        readings.append(reading(text))
        assert readings[-1] == reading(with_tabs(text)), text
    assert 400 < sum(isinstance(each, list) for each in readings) < 1100


@pytest.mark.parametrize("start", ["if", "rule a: if", "assert if", "score s\nif", "let z = x\nif"])
def test_they_end_a_rule_alike(start):
    for test, ending, following in product(["x < 1", "x < 1 and thenx is a"], ENDINGS, ["", "\notherwise q"]):
        text = f"{start} {test} {ending}{following}"
        assert reading(text) == reading(with_tabs(text)), text


@pytest.mark.parametrize("end", ["", " ", "  ", " \n"])
def test_the_end_of_the_file_is_placed_at_the_last_word(end):
    with pytest.raises(treec.TreecError, match=":1:10: the file ends"):
        treec.parse("if a is b" + end)
