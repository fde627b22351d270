"""Seeded random files that draw from the whole language. They are written as text, so they try the reader too."""

import math
from datetime import date

import treec
from treec.rules.spelling import quote, spell

DECLARATIONS = {
    "a": "number",
    "b": "number, missing in (-999)",
    "n": "integer",
    "s": "text",
    "t": "text, trimmed, missing in (NA)",
    "g": "text ordered (lo, mid, hi)",
    "h": "text ordered (lo, mid, hi)",
    "d": "date",
    "e": "date",
    "p": "boolean",
    "q": "boolean",
}
DAYS = [date(2023, 12, 31), date(2024, 2, 28), date(2024, 3, 1)]
PATTERNS = ["a", "ab", "b", "A", "%", "_", "a%b", "!", "\\", "[", "é", "😀", "'", "."]
TEXTS = [*PATTERNS, "ba", "aab", "abab", "aXb", "a_b", "Ab", "ab ", " ab", "éa", "a😀", "a\\", "[a]", "NA", "", " "]
VALUES = {
    "number": [0.0, 1.0, 2.0, 7.0, -3.0, 0.1, 0.3, -999.0, 1e6, math.nan],
    "integer": [0.0, 1.0, 2.0, 7.0, -3.0],
    "text": TEXTS,
    "grade": ["lo", "mid", "hi", "unlisted", "LO", ""],
    "date": DAYS,
    "boolean": [True, False],
}
ORDERS = ["<", "<=", ">", ">="]


def kind_of(declaration):
    return "grade" if "ordered" in declaration else declaration.split()[0].rstrip(",")


class Author:
    """`kinds` has the type of each input and definition so far, and `constants` what tests compare them with."""

    def __init__(self, random, inputs, patterns=PATTERNS, lets=True):
        self.random, self.patterns, self.lets = random, patterns, lets
        self.lines = [f"input {name}: {declaration}" for name, declaration in inputs.items()]
        self.kinds = {name: kind_of(declaration).replace("integer", "number") for name, declaration in inputs.items()}
        self.constants = {
            "number": [0, 1, 2, 0.3, 3.5],
            "text": patterns,
            "grade": ["lo", "mid", "hi"],
            "date": DAYS,
            "boolean": [True, False],
        }

    def named(self, kind):
        return [name for name in self.kinds if self.kinds[name] == kind]

    def expression(self, kind, depth):
        choose, roll = self.random.choice, self.random.random()
        if not depth or roll < 0.2:
            constant = choose([0, 2, 7, 0.1, -3] if kind == "number" else DAYS)
            return choose(self.named(kind)) if self.named(kind) and self.random.random() < 0.75 else spell(constant)
        first, second = (self.expression(kind, depth - 1) for _ in range(2))
        if kind == "date" or roll < 0.4:
            return f"{choose(['min', 'max', 'coalesce'])}({first}, {second})"
        if roll < 0.5:
            return f"({self.expression('date', depth - 1)} - {self.expression('date', 0)})"
        return choose([f"abs({first})", f"-({first})", *(f"({first} {sign} {second})" for sign in "+-*//")])

    def condition(self, name):
        choose, roll, kind = self.random.choice, self.random.random(), self.kinds[name]
        constants = self.constants.get(name) or self.constants[kind]
        first, second = (quote(v) if isinstance(v, str) else spell(v) for v in (choose(constants), choose(constants)))
        signs = ["is", "is not", *ORDERS * (kind in ("number", "date", "grade", "output"))]
        if roll < 0.1:
            return f"{name} is {choose(['', 'not '])}missing"
        if roll < 0.4 and kind != "output" and (others := [other for other in self.named(kind) if other != name]):
            return f"{name} {choose(signs)} {choose(others)}"
        if roll < 0.8 and kind == "text":
            return f"{name} {choose(['starts with', 'ends with', 'contains'])} {first}"
        if roll < 0.5 and "<" in signs:
            return f"{name} between {first} and {second}"
        return f"{name} in ({first}, {second})" if roll > 0.9 else f"{name} {choose(signs)} {first}"

    def test(self, depth=1, name=None):
        """It tests the column of that name, if one is given."""
        roll = self.random.random()
        if depth and roll < 0.4:
            return f"({self.test(depth - 1, name)} {self.random.choice(['and', 'or'])} {self.test(depth - 1)})"
        if depth and roll < 0.55:
            return f"not ({self.test(depth - 1, name)})"
        return self.condition(name or self.random.choice(list(self.kinds)))

    def tests(self, name):
        """Those of one definition, the first of which uses the definition before it, perhaps through a `let`."""
        latest = list(self.kinds)[-1]
        if self.lets and self.random.random() < 0.6:
            kind = "date" if self.random.random() < 0.15 else "number"
            self.lines.append(f"let {name}_let = {self.expression(kind, self.random.randint(1, 2))}")
            self.kinds[latest := f"{name}_let"] = kind
        return [self.test(name=latest), *(self.test() for _ in range(self.random.randint(0, 3)))]

    def because(self):
        return f' because "{self.random.choice(["why", "Why", "5% it", "this", "that"])}"'

    def score(self, name):
        tests, points = self.tests(name), self.random.choice([[1, 2, 3, -2], [0.1, 0.2, 0.3, -0.25]])
        self.lines.append(f"score {name} from {self.random.choice([0, 1])}")
        self.lines += [f"if {test} then add {self.random.choice(points)}{self.because()}" for test in tests]
        self.kinds[name], self.constants[name] = "number", [0, 1, 2, 3, 0.3, 1.3, 0.6]

    def output(self, name):
        tests = self.tests(name)
        kind, outcomes = self.random.choice(
            [*[("output", ["x", "X", "z"])] * 3, ("number", [1, 2, 7]), ("boolean", [False, True]), ("date", DAYS)]
        )
        results = [*map(spell, outcomes * 2), "missing"]
        self.lines.append(f"output {name}: {', '.join(map(spell, outcomes))}")
        self.lines.append(f"if {tests[0]} then {spell(self.random.choice(outcomes))}{self.because()}")
        self.lines += [f"if {test} then {self.random.choice(results)}{self.because()}" for test in tests[1:]]
        self.lines += [f"otherwise {self.random.choice(results)}"] * (self.random.random() < 0.7)
        self.kinds[name], self.constants[name] = kind, outcomes


def random_policy(random, inputs=DECLARATIONS, **style):
    author = Author(random, inputs, **style)
    for at in range(random.randint(1, 3)):
        random.choice([author.score, author.output, author.output])(f"v{at}")
    return treec.parse("\n".join(author.lines))


def random_rows(random, rules, count=40, infinite=True):
    extremes = {"number": [math.inf, -math.inf] * infinite}
    kinds = {name: kind_of(DECLARATIONS[name]) for name in rules.used_columns}
    pools = {name: [None, *VALUES[kind], *extremes.get(kind, ())] for name, kind in kinds.items()}
    return [{name: random.choice(pool) for name, pool in pools.items()} for _ in range(count)]
