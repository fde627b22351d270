"""The fast paths for JSON lines and for mappings read every table as the plain ones do."""

import json
from datetime import date
from random import Random

import treec
from treec.io import files, frames, json_rows, records
from treec.io.sources import open_sheet
from treec.options import ReadingOptions
from treec.table.reading import read_table

NUMBERS = ["1", "-0", "1.10", "2e3", "1" * 30]
TEXTS = ["a", "", " é ", "a,b", 'a,"b":1', "}", "},{", "null", "1.5", "\\", "\n\0", "😀", '"', "x^"]
ODD = [
    '"a,"',
    '"a, "',
    "[1]",
    "{}",
    '"\\ud800"',
    '"\\x"',
    '"\t"',
    "01",
    "1.",
    " 1",
    "Infinity",
    '1,"k0":2',
    "1}\n{",
    "1}\n",
]


def random_lines(random):
    gap, end, oddness = random.choice(["", " "]), random.choice(["\n", "\r\n"]), random.choice([0, 0, 0.03])
    keys = random.sample(["k0", "k1", "é", "a:b", 'q"', " k0", ""], random.randint(1, 4))
    is_escaped = random.random() < 0.5
    others = [*NUMBERS, "null", "NaN", "true", *(json.dumps(text, ensure_ascii=is_escaped) for text in TEXTS)]
    values = {key: random.choice([NUMBERS, others]) for key in keys}

    def line():
        held = random.sample(keys, random.randint(0, len(keys))) if random.random() < 2 * oddness else keys
        cells = (random.choice(ODD if random.random() < oddness else values[key]) for key in held)
        members = (f"{json.dumps(k, ensure_ascii=is_escaped)}:{gap}{v}" for k, v in zip(held, cells, strict=True))
        return "{" + f",{gap}".join(members) + "}" + end * (random.random() < oddness)

    if random.random() < 0.2:
        return "[" + f",{gap}".join(line() for _ in range(random.randint(1, 8))) + "]" + end
    return end.join(line() for _ in range(random.randint(1, 8))) + end * random.randint(0, 2)


def cells_in(name):
    try:
        sheet = open_sheet(name, ReadingOptions())
        rows = [row for batch in sheet.batches() for row in zip(batch.lines.tolist(), batch.cells.rows(), strict=True)]
    except treec.TreecError as error:
        return str(error)
    return sheet.headers, rows, [set(sheet.real_numbers(name)) for name in sheet.names if name]


def test_json_lines_give_the_same_cells_lines_and_errors(write, monkeypatch):
    regular, taken = json_rows._regular_lines, []

    def fast(*arguments):
        taken.append(regular(*arguments))
        return taken[-1]

    for seed in range(200):
        random = Random(seed)
        name = write("a.jsonl", random_lines(random).encode())
        monkeypatch.setattr(files, "_BLOCK_CHARACTERS", random.choice([60, 1000]))
        monkeypatch.setattr(json_rows, "_regular_lines", lambda *arguments: None)
        plainly = cells_in(name)
        monkeypatch.setattr(json_rows, "_regular_lines", fast)
        assert cells_in(name) == plainly, seed
    assert sum(map(bool, taken)) > 100 and not all(taken)


def table_in(rows):
    try:
        sheet = open_sheet(rows, ReadingOptions())
        table = read_table(sheet, dict.fromkeys(sheet.names), ReadingOptions())
    except treec.TreecError as error:
        return str(error)
    return [column.declaration for column in table.columns.values()], list(map(table.row, range(len(table))))


def test_mappings_give_the_same_table_as_their_text(monkeypatch):
    kinds = [
        [1, -7, 2**62],
        [0.5, 1e-7, float("nan")],
        [1, 2.5],
        [2**53 + 1, 0.5],
        [2**70, 1],
        ["a", "\ud800"],
        [True, False],
        TEXTS,
        [date(2024, 1, 31)],
        [3, "NA", [1]],
    ]
    monkeypatch.setattr(records, "_CACHED_ROWS", 3)
    for seed in range(40):
        random = Random(seed)
        columns = {f"k{at}": [None, *random.choice(kinds)] for at in range(3)}
        rows = [{k: random.choice(v) for k, v in columns.items() if random.random() < 0.9} for _ in range(8)]
        with monkeypatch.context() as plain:
            plain.setattr(records, "_DENSE", 0)
            plain.setattr(frames, "_DTYPES", {})
            plainly = table_in(rows)
        assert table_in(rows) == plainly, seed
