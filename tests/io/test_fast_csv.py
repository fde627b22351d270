"""The fast path through polars reads every file as the plain one through the `csv` module does."""

from random import Random

import treec
from treec.io import delimited
from treec.io.sources import open_sheet
from treec.options import ReadingOptions

ORDINARY = ["a", "1.5", "", "é", " b ", '"q"', '""', '"a,b;c"', '"5"" disk"', "x^", "NA", "#", "\\"]
ODD = [
    '"',
    '5" disk',
    '"a"b',
    ' "a"',
    '"two\nlines"',
    "\r",
    "\n",
    "\r\n",
    ",",
    ";",
    "\t",
    "\ufeff",
    "\0",
    "\x1a",
    "x\x01",
]


def random_file(random):
    separator, end, width = random.choice(",;\t|"), random.choice(["\n", "\r\n"]), random.randint(2, 4)
    oddness = random.choice([0, 0.02, 0.1])
    rows = [
        [random.choice(ODD if random.random() < oddness else ORDINARY) for _ in range(width)]
        for _ in range(random.randint(1, 12))
    ]
    lines = [f"sep={separator}", *map(separator.join, [[f"name{at}" for at in range(width)], *rows])]
    return end.join(lines) + random.choice(["", end])


def read(name):
    try:
        batches = open_sheet(name, ReadingOptions()).batches()
        return [row for batch in batches for row in zip(batch.lines.tolist(), batch.cells.rows(), strict=True)]
    except treec.TreecError as error:
        return str(error)


def test_both_paths_give_the_same_cells_lines_and_errors(write, monkeypatch):
    regular, taken = delimited._Layout._regular, []

    def fast(layout, block):
        cells = regular(layout, block)
        taken.append(cells is not None)
        return cells

    for seed in range(400):
        random = Random(seed)
        name = write("a.csv", random_file(random))
        monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", random.choice([30, 1000]))
        monkeypatch.setattr(delimited._Layout, "_regular", lambda layout, block: None)
        plainly = read(name)
        monkeypatch.setattr(delimited._Layout, "_regular", fast)
        assert read(name) == plainly, seed
    assert sum(taken) > 200 and not all(taken)
