"""Files that are read as they were meant, or refused with their cause, in memory that follows their size."""

import gzip
import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path
from random import Random

import openpyxl
import pytest

import treec


def types_of(rules):
    return {note.name: note.type for note in rules.training.columns if not note.left_out}


@pytest.mark.parametrize("word", ["£531", "Forlì", "Cantù", "Tromsø", "m²"])
def test_western_text_is_read_as_western_and_the_guess_is_shown(word, write):
    rules = treec.learn(write("a.csv", ("item,y\n" + f"{word},a\nplain,b\n" * 6).encode("cp1252")))
    assert rules.predict([{"item": word}, {"item": "plain"}]) == ["a", "b"]
    assert "Windows-1252" in rules.summary() and f"`{word}`" in rules.summary()


def test_an_encoding_can_be_named(cli, write):
    write("a.csv", "x,y\n1,Ł531\n2,ě\n".encode("cp1250"))
    assert "Ł531" in cli("build a.csv --encoding windows-1250").out
    assert "no encoding `klingon`" in cli("build a.csv --encoding klingon", status=2).err
    assert "not text in utf-8" in cli("build a.csv --encoding utf-8", status=2).err
    assert "--sheet does not apply" in cli("build a.csv --sheet first", status=2).err


def test_a_file_without_a_header_stops_until_its_columns_are_named(cli, write):
    write("a.csv", "23, clerk, 22, low\n43, clerk, 43, high\n31, cook, 20, low\n52, nurse, 50, high\n")
    assert re.search("(?s)a.csv:1:.*--columns.*--no-header", cli("build a.csv", status=2).err)
    named = treec.learn("a.csv", columns="age,job,hours,pay")
    assert (named.training.fit.labelled, named.ast.output.name) == (4, "pay")
    assert named.predict("a.csv", columns="age,job,hours,pay") == ["low", "high"] * 2
    assert "output column4: " in cli("build a.csv --no-header").out
    assert "4 cells, but --columns names 2" in cli("build a.csv --columns a,b", status=2).err


def test_columns_parted_by_spaces_are_read(write):
    rules = treec.learn(write("a.txt", "colour shape ripe\nred round yes\ngreen  round no\nred long yes\n"))
    assert rules.predict([{"colour": "red"}, {"colour": "green"}]) == ["yes", "no"]


def test_arff_is_read_with_its_types_and_class(write):
    head = "@relation r\n@attribute class {no, 'o\\'k'}\n@attribute ward {1,2,3}\n@attribute 'the age' numeric\n@data\n"
    rules = treec.learn(write("a.arff", head + "no,1,30\n'o\\'k',2,?\n% a comment\n{1 3, 2 40}\n{0 'o\\'k', 1 2}\n"))
    assert (rules.ast.output.name, types_of(rules)) == ("class", {"ward": "text", "the age": "number"})
    assert rules.predict("a.arff") == ["no", "o'k", "no", "o'k"]


@pytest.mark.parametrize(
    "head",
    [
        "ripe\tname\tward\tsize\nyes no\tstring\td\tc\nclass\tmeta\n",
        "ripe\tname\tward\tsize\n\nd\ts\tdiscrete\tc\n\t\t\t\nclass\ti\t\t\n",
        "cD#ripe\tmS#name\tD#ward\tC#size\n",
    ],
)
def test_orange_headers_give_types_and_roles(head, write):
    rules = treec.learn(write("a.tab", head + "yes\tp\t1\t5\nno\tq\t2\t?\nyes\tp\t3\t5\nno\tq\t2\t5\n"))
    assert (rules.ast.output.name, rules.training.fit.labelled) == ("ripe", 4)
    assert types_of(rules) == {"ward": "text", "size": "number"}


@pytest.mark.parametrize("first", [{"a": 1, "y": "p"}, {"y": "p"}, {"b": 1, "y": "p"}])
def test_the_target_stays_last_when_the_first_row_lacks_a_key(first, write):
    rows = [first, {"a": 2, "b": 1, "y": "q"}, {"a": 3, "c": 2, "y": "r"}]
    assert treec.learn(write("a.json", json.dumps(rows))).ast.output.name == "y"


@pytest.mark.parametrize("classes", [["1.1", "1.10"], ["1.10", "1.2"], ["1000", "1e3"]])
def test_classes_that_look_like_numbers_stay_as_written(classes, write):
    assert treec.learn(write("a.csv", "x,y\n1,{}\n2,{}\n".format(*classes))).predict("a.csv") == classes


def workbook(rows, formats=None, merged=()):
    """Merged ranges are written into the archive, since the library would make an object for each of their cells."""
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cell, number_format in (formats or {}).items():
        book.active[cell].number_format = number_format
    book.save("plain.xlsx")
    ranges = "".join(f'<mergeCell ref="{cells}"/>' for cells in merged)
    with zipfile.ZipFile("plain.xlsx") as plain, zipfile.ZipFile("a.xlsx", "w") as archive:
        for name in plain.namelist():
            after = f"</sheetData><mergeCells>{ranges}</mergeCells>" if merged else "</sheetData>"
            archive.writestr(name, plain.read(name).replace(b"</sheetData>", after.encode()))
    return "a.xlsx"


def test_a_formula_without_a_saved_value_is_refused():
    with pytest.raises(treec.TreecError, match="formula in B3 has no saved value"):
        treec.learn(workbook([["x", "twice", "y"], [1, 2, "a"], [2, "=A3*2", "b"]]))


def test_only_a_percent_sign_that_is_shown_scales_a_cell():
    name = workbook([["x"], [5], [5], [5], [0.05]], {"A2": "0_%", "A3": '0"%"', "A4": "0*%", "A5": "0%_)"})
    assert treec.parse("if x is 5 then 1 otherwise 0").predict(name) == [1, 1, 1, 1]


@pytest.mark.parametrize("words", [["pending"] * 7, ["pending", "lost", "void", "none yet", "open", "held", "due"]])
@pytest.mark.parametrize("rows", [400, 20, 10])
def test_a_column_of_a_third_words_is_text_in_any_sample(words, rows, write):
    cells = [words[at % 7] if at % 20 in (1, 4, 7, 10, 13, 16, 19) else at * 3 for at in range(rows)]
    rules = treec.learn(write("a.csv", "x,z,y\n" + "".join(f"{x},{at % 2},c{at % 2}\n" for at, x in enumerate(cells))))
    assert rules.predict([{"z": 0, "x": ""}, {"z": 1, "x": ""}]) == ["c0", "c1"]
    assert "so it was read as text" in rules.summary()


def test_cells_that_start_like_compressed_data_are_read(write):
    assert treec.learn(write("a.csv", "term,y\nx^n,a\nx,b\n")).predict("a.csv") == ["a", "b"]


def build_apart(name):
    """What `treec build` says in a process of its own, and the most megabytes that the process held."""
    if sys.platform != "linux":
        pytest.skip("the peak is read from /proc")
    script = "import sys; from treec.cli.main import run; run(sys.argv[1:]); print(open('/proc/self/status').read())"
    done = subprocess.run([sys.executable, "-c", script, "build", name], capture_output=True, text=True, check=True)
    return done.stdout + done.stderr, int(re.search(r"VmHWM:\s*(\d+)", done.stdout)[1]) // 1024


def test_merged_cells_cost_only_the_cells_in_use():
    said, megabytes = build_apart(workbook([["x", "y"], [1, "low"], [2, "high"]], merged=["D1:G500000"]))
    assert "then low" in said or "then high" in said
    assert megabytes < 300


def test_many_small_merges_cost_work_in_step_with_their_number():
    def steps(pairs):
        rows = [row for at in range(pairs) for row in ([at % 2, at], [None, at])]
        name = workbook([["x", "n"], *rows], merged=[f"A{2 * at + 2}:A{2 * at + 3}" for at in range(pairs)])
        rules, events = treec.parse("if x is 1 then 1 otherwise 0"), []
        rules.predict(name)

        def count(*_):
            events.append(None)
            return count

        before = sys.gettrace()
        sys.settrace(count)
        try:
            assert rules.predict(name) == [0, 0, 1, 1] * (pairs // 2)
        finally:
            sys.settrace(before)
        return len(events)

    assert steps(400) < 4.1 * steps(100)


@pytest.mark.parametrize("filler", [b"a", b" \n"])
def test_a_small_archive_of_a_vast_json_is_refused(filler):
    megabyte = gzip.compress(filler * (2**20 // len(filler)))
    Path("a.json.gz").write_bytes(gzip.compress(b'[{"x": "') + megabyte * 1024)
    said, megabytes = build_apart("a.json.gz")
    assert "over the limit" in said and megabytes < 500


def test_sparse_records_cost_what_their_values_do(write):
    random = Random(0)
    rows = [{f"k{key}": at % 7 for key in random.sample(range(5000), 3)} for at in range(8000)]
    lines = (json.dumps({**row, "x": at % 2, "y": "ab"[at % 2]}) for at, row in enumerate(rows))
    said, megabytes = build_apart(write("a.jsonl", "\n".join(lines)))
    assert "if x " in said and "output y" in said and megabytes < 500


def test_a_whole_number_is_one_class_with_or_without_its_point(write):
    rules = treec.learn(write("a.csv", "x,y\n1,0\n2,0.0\n3,0\n7,1\n8,1.0\n9,1\n"))
    assert rules.predict("a.csv") == [0, 0, 0, 1, 1, 1]


def test_one_of_two_classes_is_never_taken_for_missing(write):
    rules = treec.learn(write("a.csv", "age,result\n20,+\n-,+\n30,+\n60,-\n70,-\n"))
    assert rules.predict("a.csv") == [*"+++--"]


def test_a_header_that_is_like_its_cells_can_be_vouched_for(cli, write):
    write("a.rules", 'if smoker is "smoker" then a otherwise b')
    write("a.csv", "smoker,male\nsmoker,female\nnon-smoker,male\n")
    assert "these same names" in cli("predict a.rules a.csv", status=2).err
    assert cli("predict a.rules a.csv --columns smoker,male").out.splitlines()[1:] == [
        "smoker,female,a,R1",
        "non-smoker,male,b,otherwise",
    ]


def test_two_columns_of_no_known_type_must_be_declared(cli, write):
    assert "declare the inputs" in cli(f"build {write('a.rules', 'if a != `b` then x')}", status=2).err
    assert treec.parse("if a < `b` and `c` is `b` then x").predict([{"a": 9, "b": 10, "c": "10.0"}]) == ["x"]
