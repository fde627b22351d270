"""The token for the commonest conditions, against the same text with tabs for spaces, which it does not match."""

from random import Random

import treec
from treec.rules.conditions import conditions_of

NAMES = ["x", "y", "x", "y", "s", "t", "s", "t", "android", "größe", "in"]
NUMBERS = ["1", "2.5", "-3", "−0", "1e3", "7", "1e999", "9007199254740993", "007", "2024-01-31"]
WORDS = ["a", "b", "island", "Öl", "notary", "add", "a", "b", "t", "x", "missing", "true", '"a and b"', "1"]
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


def reading(text):
    try:
        rules = treec.parse(text).ast.rules
    except treec.TreecError as error:
        return error.message, error.line, error.column, error.hint
    return [(rule.test, [(c.place, getattr(c, "words", ())) for c in conditions_of(rule.test)]) for rule in rules]


def test_it_gives_the_same_conditions_places_and_mistakes():
    readings = []
    for random in map(Random, range(1500)):
        text = DECLARED * (random.random() < 0.7) + f"if {expression(random)} then p\nif {term(random)} then q"
        readings.append(reading(text))
        assert readings[-1] == reading(text.replace(" ", "\t").replace('a\tand\tb"', 'a and b"')), text
    assert 400 < sum(isinstance(each, list) for each in readings) < 1100
