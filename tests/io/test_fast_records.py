"""The fast paths for JSON lines and for mappings read every table as the plain ones do."""

import json
from datetime import date
from random import Random

import pytest

import treec
from treec.io import frames, json_blocks, json_rows, records
from treec.io.files import InputFile
from treec.io.sources import open_sheet
from treec.options import ReadingOptions
from treec.table.reading import read_table

NUMBERS = ["1", "-0", "1.10", "2e3", "1" * 30]
TEXTS = ["a", "", " é ", "a,b", 'a,"b":1', "}", "},{", "null", "1.5", "\\", "\n\0", "😀", '"', "x^"]
TEXTS += ["a,", "a, ", ":", '\\"', "\\\\", "x" * 70]
ODD = [
    "1,",
    "1}]",
    "1},{",
    "\f1",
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
    indent, variety = random.choice(["", "", " ", f"{end}\t"]), random.choice([0, 0.3])
    keys = random.sample(["k0", "k1", "é", "a:b", 'q"', " k0", "", "{"], random.randint(1, 4))
    is_escaped = random.random() < 0.5
    others = [*NUMBERS, "null", "NaN", "true", *(json.dumps(text, ensure_ascii=is_escaped) for text in TEXTS)]
    values = {key: random.choice([NUMBERS, others]) for key in keys}

    def line():
        held = random.sample(keys, random.randint(not oddness, len(keys))) if random.random() < variety else keys
        cells = (random.choice(ODD if random.random() < oddness else values[key]) for key in held)
        spelled = (json.dumps(key, ensure_ascii=is_escaped != (random.random() < variety)) for key in held)
        members = (f"{indent}{key}:{gap}{cell}" for key, cell in zip(spelled, cells, strict=True))
        return "{" + f",{gap}".join(members) + indent + "}" + end * (random.random() < variety)

    lines = [line() for _ in range(random.randint(1, 8))]
    if random.random() < 0.4:
        forms = ["[%s]", "[%s]", ' {"rows": [%s] }', '{"n": 1, "rows": [%s], "page": {"of": 2}}']
        forms += ["[%s,]", "[%s", "[%s]]", '{"a":[%s]', "%s"] * bool(oddness)
        return random.choice(forms) % f",{gap}{indent}".join(lines) + end
    return end.join(lines) + end * random.randint(0, 2)


def cells_in(name):
    try:
        sheet = open_sheet(name, ReadingOptions())
        rows = [row for batch in sheet.batches() for row in zip(batch.lines.tolist(), batch.cells.rows(), strict=True)]
    except treec.TreecError as error:
        return str(error)
    return sheet.headers, rows, [set(sheet.real_numbers(name)) for name in sheet.names if name]


def test_json_lines_give_the_same_cells_lines_and_errors(write, monkeypatch):
    regular, taken = json_rows.read_flat_rows, []

    def fast(*arguments):
        taken.append(regular(*arguments))
        return taken[-1]

    for seed in range(200):
        random = Random(seed)
        name = write("a.jsonl", random_lines(random).encode())
        monkeypatch.setattr(json_blocks, "_BLOCK_BYTES", random.choice([60, 1000]))
        monkeypatch.setattr(json_rows, "read_flat_rows", lambda *arguments: None)
        plainly = cells_in(name)
        monkeypatch.setattr(json_rows, "read_flat_rows", fast)
        assert cells_in(name) == plainly, seed
    assert sum(map(bool, taken)) > 100 and not all(taken)


BESIDE_THE_LIST = ['"count": 2', '"next": null', '"é": "a\\"[b"', '"page": {"of": {"size": 1.5}}']
ODD_BESIDE_THE_LIST = [
    *('"data": 1', '"a": []', '"a": [{"k0": 1}]', '"a": {"b": [{"k0": 1}]}', '"a": {"b": 1, "b": 2}', '"a": "]"'),
    *('"a": 01', '"a": "\udce9"', '"a": "', '"a": {"b": 1', '"a": 1}', '"a": 1} {"b": 1', ""),
]


@pytest.mark.parametrize("member", BESIDE_THE_LIST + ODD_BESIDE_THE_LIST, ids=ascii)
def test_keys_beside_the_list_give_the_same_cells_and_errors(member, write, monkeypatch):
    data = '"data": [' + ", ".join(f'{{"k0": {at}, "k1": "]"}}' for at in range(9)) + "]"
    monkeypatch.setattr(json_blocks, "_BLOCK_BYTES", 60)
    monkeypatch.setattr(InputFile, "_encoding", "utf-8")
    for members in ([member, data], [data, member], ['"z": 0', data, member], [member, data, member]):
        name = write("a.json", f"{{{', '.join(members)}}}\n".encode(errors="surrogateescape"))
        with monkeypatch.context() as plain:
            plain.setattr(json_rows, "read_flat_rows", lambda *arguments: None)
            plainly = cells_in(name)
        with monkeypatch.context() as fast:
            if member in BESIDE_THE_LIST and members.count(member) == 1:
                fast.setattr(json_rows, "_read_any", lambda *arguments: pytest.fail("read the slow way"))
            assert cells_in(name) == plainly, members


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
        [2**63, -1],
        [10**400, 0.5],
        [1, float("nan")],
        ["a", "\ud800"],
        [True, False],
        TEXTS,
        [date(2024, 1, 31)],
        [3, "NA", [1]],
    ]
    monkeypatch.setattr(records, "_CACHED_ROWS", 3)
    for seed in range(60):
        random = Random(seed)
        columns = {f"k{at}": [None, *random.choice(kinds)] for at in range(3)}
        share = random.choice([0.9, 1])
        rows = [{k: random.choice(v) for k, v in columns.items() if random.random() < share} for _ in range(8)]
        with monkeypatch.context() as plain:
            plain.setattr(records, "_DENSE", 0)
            plain.setattr(records, "_have_same_keys", lambda rows: False)
            plain.setattr(frames, "_DTYPES", {})
            plainly = table_in(rows)
        assert table_in(rows) == plainly, seed
