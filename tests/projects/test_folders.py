"""`check` on folders: its formats, the types that a project declares, and CASEs by name."""

import json
import re
from pathlib import Path

import pytest
import yaml

import treec
from tests.support.running import ROOT

DEAD = "select case when x > 1 then 1 when x > 2 then 2 end as a"
HOLE = "select case when n <= 1 then 1 when n >= 2 then 2 end as b from {{ ref('t') }}"


@pytest.fixture
def project(write):
    for folder in ("p/models/deep", "p/target", "p/dbt_packages", "p/.venv"):
        Path(folder).mkdir(parents=True)
        write(f"{folder}/dead, 100%.sql", DEAD)
    write("p/dbt_project.yml", "name: p")
    write("p/models/hole.sql", f"{HOLE};\nselect case when then end")
    write("p/models/none.sql", "select 1")
    write("p/models/policy.rules", "if x > 1 then 1 otherwise 2")


def test_json_has_an_entry_for_each_file(project, cli):
    entries = json.loads(cli("check p --json", status=1).out)
    assert [(Path(e["file"]).name, e.get("cases"), [f["name"] for f in e["findings"]]) for e in entries] == [
        ("hole.sql", 1, ["b"]),
        ("none.sql", 0, []),
        ("policy.rules", None, []),
        ("dead, 100%.sql", 1, ["a"]),
    ]
    assert [(each["line"], sorted(each)) for each in entries[0]["skipped"]] == [(2, ["line", "reason"])]
    assert entries[0].keys() > entries[2].keys()
    assert cli("check p", status=1).out.endswith("3 SQL files, 2 CASEs checked and 1 not: 1 error, 1 warning\n")
    assert len(treec.audit("p/target").files) == 1


def test_github_annotations(project, cli):
    lines = cli("check p --format github", status=1).out.splitlines()
    assert [line.split()[0] for line in lines] == ["::warning", "::notice", "::error"]
    assert lines[2].startswith(
        "::error file=p/models/deep/dead%2C 100%25.sql,line=1,col=36,title=treec dead-rule::in `a`"
    )
    assert lines[2].endswith("%0Aexample: x = 3")


def test_sarif(project, cli):
    (run,) = json.loads(cli("check p --format sarif", status=1).out)["runs"]
    assert [(r["ruleId"], r["level"]) for r in run["results"]] == [
        ("gap", "warning"),
        ("skipped", "note"),
        ("dead-rule", "error"),
    ]
    assert run["results"][2]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "p/models/deep/dead%2C%20100%25.sql"},
        "region": {"startLine": 1, "startColumn": 36},
    }


def test_processes_give_what_one_does(write):
    for number in range(40):
        write(f"{number}.sql", [DEAD, HOLE, "case when", b"\xff\0\xfe"][number % 4])
    assert treec.audit(".", jobs=2).as_json() == treec.audit(".").as_json()


def test_a_file_that_cannot_be_read_stops_no_other(cli, write):
    result = cli(f"check lost.sql {write('a.sql', DEAD)}", status=2)
    assert "no such file" in result.err and "[dead-rule]" in result.out


def test_nothing_to_check_is_an_error_but_not_to_the_hook(cli, write):
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    assert "no CASE" in cli("check .", status=2).err
    assert "no CASE" in cli(f"check {write('a.sql', 'select 1')}", status=2).err
    assert "b.sql:1:15" in cli(f"check {write('b.sql', 'CASE WHEN a > THEN 1 END')}", status=2).err
    assert re.search(hook["files"], "a.sql")
    cli(f"{hook['entry'].removeprefix('treec ')} a.sql")


@pytest.mark.parametrize(
    ("schema", "sql", "holes"),
    [
        ("models: [{name: t, columns: [{name: N, data_type: bigint}]}]", HOLE, 0),
        ("models: [{name: hole, columns: [{name: n, data_type: 'number(38,0)'}]}]", HOLE, 0),
        ("sources: [{name: s, tables: [{name: t, columns: [{name: n, data_type: int64}]}]}]", HOLE, 0),
        ("seeds: [{name: t, config: {column_types: {n: integer}}}]", HOLE, 0),
        ("models: [{name: t, columns: [{name: n, data_type: number}]}]", HOLE, 1),
        ("models: [{name: other, columns: [{name: n, data_type: int}]}]", HOLE, 1),
        ("models: [{name: t, columns: [{name: n, data_type: int}]}]", f"with u as (select n / 2.0 as n) {HOLE}", 1),
        ("models: [{name: t, columns: [{name: n, data_type: '{{ int() }}'}]}, 3]", HOLE, 1),
        ("data_type: {{ not yaml", HOLE, 1),
    ],
)
def test_types_come_from_the_projects_yaml(schema, sql, holes, project, write):
    write("p/models/schema.yml", schema)
    assert len(treec.audit(write("p/models/hole.sql", sql)).files[0].findings) == holes


def test_types_come_from_inputs(project, cli, write):
    write("i.rules", "input n: integer\ninput x: number to 2")
    out = cli("check p --inputs i.rules", status=1).out
    assert "[gap]" not in out and "given the declarations" in out


def test_a_named_case_is_measured_on_data(cli, write):
    write("a.sql", f"{DEAD}, case when y > 1 then 'p' else 'q' end as b")
    write("rows.csv", "y,b\n2,p\n0,p\n")
    assert json.loads(cli("check a.sql:b --data rows.csv --json").out)["fit"]["accuracy"] == 0.5


def test_a_case_is_named_by_its_alias_or_its_line(cli, write):
    write(
        "a.sql",
        f"{DEAD},\nsum(case when y > 1 then 'p' else 'q' end) as B from t;\n{DEAD};\n{HOLE.replace(' b ', ' c ')}",
    )
    assert treec.diff("a.sql:b", treec.parse("if y > 1 then p otherwise q")).equivalent
    assert "if y > 1 then p" in cli("build a.sql:2").out
    assert json.loads(cli("check a.sql:c --json").out)["cases"] == 1
    assert "lines 1, 3" in cli("build a.sql:a", status=2).err
    assert "no CASE called `z`" in cli("check a.sql:z", status=2).err


def test_a_case_whose_branches_jinja_decides_is_no_list_of_rules(cli, write):
    write("a.sql", "case when x then 1 {% if a %} when y then 2 {% endif %} end as a")
    assert "Jinja decides" in cli("diff a.sql:a a.sql:a", status=2).err
