"""Whatever a reader is fed, it gives a result or a treec error, and nothing else."""

import contextlib
from random import Random

import pytest

import treec
from tests.io.test_files_as_saved import VARIANTS
from tests.support.running import SPECS
from treec import limits

SPLINTERS = [
    *(
        text.encode()
        for text in (
            '"',
            "'",
            "(",
            ")",
            "[",
            "{",
            ",",
            ";",
            ":",
            "\n",
            "\r",
            " ",
            "\\",
            "-",
            "#",
            "*",
            "&a ",
            "1e999",
            "\0",
            "é",
            "\ufeff",
            "not ",
            "NULL",
            "..",
        )
    ),
    b"\xff",
]
RULES = {
    "a.rules": (SPECS / "conformance/types.rules").read_bytes()
    + b'\nassert if flag in (true) or not age <= -1.5 then missing # "x"',
    "b.rules": (SPECS / "conformance/text.rules").read_bytes(),
    "a.sql": (SPECS / "audit/legacy.sql").read_bytes(),
    "b.sql": treec.load(SPECS / "conformance/types.rules").emit("sql").encode(),
    "a.csv": (SPECS / "shipping.csv").read_bytes(),
}
TABLES = [
    "all quoted.csv",
    "title.csv",
    "euros.csv",
    "dates 1.csv",
    "utf-16.txt",
    "rows.json",
    "lines.jsonl",
    "spec.yml",
    "book.xlsx",
    "zipped.CSV.gz",
    "weka.arff",
    "orange.tab",
    "spaces.txt",
]


def mangled(original, random):
    data = original if isinstance(original, bytes) else original.encode()
    for _ in range(random.randint(1, 3)):
        start = random.randrange(len(data) + 1)
        end = start + random.choice([0, 0, 1, 3, 12, 500])
        elsewhere = data[(at := random.randrange(len(data) + 1)) : at + 15]
        data = data[:start] + random.choice([b"", elsewhere, *random.sample(SPLINTERS, 4)]) + data[end:]
    return data


@pytest.mark.parametrize("name", RULES)
def test_rules(name, write):
    read = 0
    for seed in range(250):
        with contextlib.suppress(treec.TreecError):
            rules = treec.load(write(name, mangled(RULES[name], Random(seed))))
            repr(treec.check(rules))
            # A rule file cannot hold the parts of a query that choose its rows.
            has_clauses = bool(rules.ast.query and rules.ast.query.clauses)
            assert treec.diff(rules, treec.parse(rules.emit())).equivalent != has_clauses
            compile(rules.emit("python"), name, "exec")
            read += 1
    assert read


@pytest.mark.parametrize("name", TABLES)
def test_tables(name, write):
    rules, refused = treec.learn(write(name, VARIANTS[name])), 0
    for seed in range(50):
        write(name, mangled(VARIANTS[name], Random(seed)))
        for read in (lambda: treec.parse(treec.learn(name, method="id3").emit()), lambda: rules.predict(name)):
            try:
                read()
            except treec.TreecError as error:
                assert "<rules>" not in str(error) and "\x1b" not in str(error)
                refused += 1
    assert refused


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("a.csv", lambda: ",".join(f"c{at}" for at in range(limits.MAX_COLUMNS + 1)) + "\n"),
        ("a.csv", lambda: "x,y\n" + "".join(f"{at % 9},class {at}\n" for at in range(limits.MAX_CLASSES + 1))),
        ("a.csv", lambda: "x,y\n" + "a" * limits.MAX_LINE_CHARACTERS),
        ("a.rules", lambda: "# " + "a" * limits.MAX_RULE_FILE_CHARACTERS),
        ("a.yaml", lambda: "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))),
    ],
)
def test_input_past_a_limit_is_refused(name, make, cli, write):
    assert "limit" in cli(f"build {write(name, make())}", status=2).err


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.rules", "if " + "not " * 20_000 + "x > 1 then a"),
        ("a.rules", "if " + "(x > 1 and (x > 2 or " * 5000 + "x > 3" + "))" * 5000 + " then a"),
        ("a.sql", "CASE WHEN " + "(" * 20_000 + "x" + ")" * 20_000 + " THEN 1 END"),
        ("a.yaml", "[" * 20_000),
        ("a.json", "[" * 200_000),
    ],
    ids=["not", "brackets", "sql", "yaml", "json"],
)
def test_deep_nesting_is_refused(name, text, cli, write):
    assert "nested" in cli(f"build {write(name, text)}", status=2).err
