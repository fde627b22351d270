"""No input and no person's work is overwritten, and what treec writes is true and inert."""

import os
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

import treec
from tests.support.running import SPECS, csv_rows

DATA = "x,y\n1,a\n2,a\n8,b\n9,b\n"


def test_a_database_that_was_read_is_never_overwritten(cli, write):
    with sqlite3.connect("b.db") as database:
        database.executescript("CREATE TABLE t (x, y); INSERT INTO t VALUES (1, 'a'), (9, 'b')")
    before = Path("b.db").read_bytes()
    line = f"build --db sqlite:///b.db --table t --template {write('t.j2', 'hello')} -o b.db --force"
    assert "never overwrites" in cli(line, status=2).err
    assert Path("b.db").read_bytes() == before


def test_the_data_behind_a_spec_is_never_overwritten(cli, write):
    write("d.csv", DATA), write("s.yaml", "data: d.csv"), write("r.rules", "if x < 5 then a"), write("t.j2", "hello")
    for line in ("predict r.rules s.yaml -o d.csv", "build s.yaml --template t.j2 -o d.csv"):
        assert "never overwrites" in cli(f"{line} --force", status=2).err
    assert Path("d.csv").read_text() == DATA


def test_saving_never_overwrites_what_the_rules_came_from(write):
    write("d.csv", DATA), write("t.j2", "hello"), write("kept.rules", "if x < 2 then a")
    rules = treec.simplify(treec.learn("d.csv", keep="kept.rules"))
    for path in ("d.csv", "t.j2", "kept.rules"):
        with pytest.raises(treec.TreecError, match="never overwrites"):
            rules.save(path, template="t.j2", force=True)


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("predict r.rules d.csv", "other.csv"),
        ("predict r.rules d.csv", "notes"),
        ("verify r.rules", "other.csv"),
        ("build r.rules --template t.j2", "notes.md"),
    ],
)
def test_another_file_needs_force_and_the_commands_own_does_not(line, name, cli, write):
    write("d.csv", DATA), write("r.rules", "if x < 5 then a"), write("t.j2", "{{ fingerprint }} {{ checksum }}")
    write(name, "my,work\n1,2\n")
    assert "--force" in cli(f"{line} -o {name}", status=2).err
    assert Path(name).read_text() == "my,work\n1,2\n"
    cli(f"{line} -o {name} --force")
    first = Path(name).read_text()
    write("r.rules", "if x < 2 then a")
    cli(f"{line} -o {name}")
    assert Path(name).read_text() != first


def test_one_commands_output_is_not_anothers(cli, write):
    write("d.csv", DATA)
    cli("build d.csv -o r.rules")
    cli("verify r.rules -o cases.csv")
    cli("predict r.rules d.csv -o cases.csv", status=2)


def test_a_template_without_a_checksum_may_write_the_same_text_again(cli, write):
    write("r.rules", "otherwise a"), write("t.j2", "{{ fingerprint }}")
    for _ in range(2):
        cli("build r.rules --template t.j2 -o r.md")
    write("r.md", "edited")
    cli("build r.rules --template t.j2 -o r.md", status=2)


def test_a_templates_edited_output_is_guarded(cli, write):
    write("r.rules", "otherwise a"), write("t.j2", "<!-- {{ checksum }} -->\nrules")
    cli("build r.rules --template t.j2 -o r.md")
    edited = Path("r.md").read_text() + " and my remarks"
    write("r.md", edited)
    cli("build r.rules --template t.j2 -o r.md", status=2)
    assert Path("r.md").read_text() == edited


def test_an_edit_saved_while_a_build_runs_is_kept(write):
    treec.parse("otherwise a").save("out.rules")
    os.mkfifo("d.csv")
    with subprocess.Popen([sys.executable, "-m", "treec", "build", "d.csv", "-o", "out.rules", "-o", "b.py"]) as build:
        with open("d.csv", "w") as pipe:  # opens once the build has begun to read
            write("out.rules", "otherwise mine")
            pipe.write(DATA)
        assert build.wait() == 2
    assert Path("out.rules").read_text() == "otherwise mine" and sorted(os.listdir()) == ["d.csv", "out.rules"]


def test_save_gives_a_template_only_the_files_that_are_not_treecs_own():
    treec.parse("if x < 5 then a").save("s.py", "s.md", template=SPECS / "markdown.j2")
    assert "def predict" in Path("s.py").read_text() and "| R1 |" in Path("s.md").read_text()


def test_row_counts_go_once_a_threshold_is_edited(cli, write):
    cli(f"build {write('d.csv', DATA)} -o a.rules")
    learned = Path("a.rules").read_text()
    assert "2 rows, 100% right" in cli("build a.rules").out
    write("a.rules", learned.replace(" 5 then", " 1.5 then"))
    rebuilt = cli("build a.rules").out
    assert "1.5 then" in rebuilt and "right" not in rebuilt


def scored_by_the_generated_python(rules, data):
    treec.load(rules).save("generated.py")
    with open(data, "rb") as source:
        return subprocess.run([sys.executable, "generated.py"], stdin=source, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("outcome", "written"),
    [
        *((text, f"'{text}") for text in ("=1+1", "@SUM(A1)", "-2+3", "+cmd|' /C calc'!A0")),
        *((text, text) for text in ("+", "-", "-5", "+ve", "-1e-5")),
    ],
)
def test_no_outcome_or_label_is_a_formula_in_a_csv(outcome, written, cli, write):
    write("a.rules", f'rule "{outcome}": if x is "{outcome}" then "{outcome}" rule "=R": if x is b then b')
    write("a.csv", f"x\n{outcome}\nb\n")
    cli("verify a.rules -o cases.csv")
    assert {"x": written, "expected": written, "expected_rule": written} in csv_rows(Path("cases.csv").read_text())
    for text in (cli("predict a.rules a.csv").out, scored_by_the_generated_python("a.rules", "a.csv").stdout):
        assert [(row["prediction"], row["rule"]) for row in csv_rows(text)] == [(written, written), ("b", "'=R")]


def test_an_added_column_never_takes_the_name_of_one_that_is_there(cli, write):
    write("a.rules", "if prediction > 1 then a otherwise b"), write("a.csv", "prediction,rule,rule_\n2,x,y\n")
    expected = "prediction,rule,rule_,prediction_,rule__\n2,x,y,a,R1\n"
    assert cli("predict a.rules a.csv").out == scored_by_the_generated_python("a.rules", "a.csv").stdout == expected


@pytest.mark.parametrize(
    "text",
    [
        DATA.replace(",", ";"),
        DATA.replace(",", "\t"),
        DATA.replace("\n", ",\n"),
        DATA.replace("a\n", "a,\n"),
        "x;y\n1,5;a\n2,5;a\n1.000,5;b\n1.500;b\n",
    ],
)
def test_the_generated_python_scores_the_file_that_it_was_learned_from(text, cli, write):
    cli(f"build {write('d.csv', text)} -o a.rules")
    assert [row["prediction"] for row in csv_rows(scored_by_the_generated_python("a.rules", "d.csv").stdout)] == [
        *"aabb"
    ]


def test_the_generated_python_says_what_it_took_for_the_header(write):
    result = scored_by_the_generated_python(write("a.rules", "if x < 5 then a"), write("d.csv", f"Loans\n\n{DATA}"))
    assert result.returncode == 1 and "no column 'x' among ['Loans']" in result.stderr


def test_a_file_behind_standard_input_is_never_overwritten(write):
    write("d.csv", DATA), write("t.j2", "hello")
    line = f"{sys.executable} -m treec build - --template t.j2 -o d.csv --force < d.csv"
    assert "never overwrites" in subprocess.run(line, shell=True, capture_output=True, text=True).stderr
    assert Path("d.csv").read_text() == DATA
