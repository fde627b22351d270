"""Files that 0.1.0 read or wrote keep their meaning and their fingerprints."""

import re
import shutil
from pathlib import Path

import pytest
import yaml

import treec
from tests.support.running import SPECS, csv_rows

RELEASED = SPECS / "conformance/0.1.0"
FINGERPRINTS = yaml.safe_load((RELEASED / "fingerprints.yaml").read_text())
MEANINGS = yaml.safe_load((RELEASED / "specs.yaml").read_text())


@pytest.mark.parametrize("name", FINGERPRINTS)
def test_fingerprints(name):
    rules = treec.load(SPECS / name)
    assert rules.fingerprint == treec.parse(str(rules)).fingerprint == FINGERPRINTS[name]


@pytest.mark.parametrize(
    "path", sorted([*RELEASED.glob("*.rules"), *RELEASED.glob("*.table.csv")]), ids=lambda path: path.name
)
def test_answers(path, cli):
    rows = csv_rows(cli(f"predict {path} {RELEASED / path.name.split('.')[0]}.csv").out)
    assert rows and [row for row in rows if row["prediction"] != row["expected"]] == []
    assert [row for row in rows if row["rule"] != row["expected_rule"]] == []


@pytest.mark.parametrize("path", sorted(RELEASED.glob("learned*.rules")), ids=lambda path: path.name)
def test_a_learned_file_keeps_its_counts_and_is_known_as_unedited(path, cli):
    shutil.copy(path, "a.rules")
    cli(f"build {path} -o a.rules")
    before, after = (re.sub("# treec:.*", "", file.read_text()) for file in (path, Path("a.rules")))
    assert after == before


@pytest.mark.parametrize("name", MEANINGS)
def test_a_spec_means_what_its_command_does(name, cli, monkeypatch):
    pinned, results = MEANINGS[name], []
    for folder, arguments in (("spec", name), ("command", pinned["command"])):
        home = shutil.copytree(SPECS, Path(folder).resolve()) / RELEASED.relative_to(SPECS) / "specs"
        with monkeypatch.context() as inside:
            inside.chdir(home)
            results.append((cli(f"build {arguments}"), {file.name: file.read_bytes() for file in home.iterdir()}))
    assert results[0] == results[1]
    if "rules" in pinned:
        spec = RELEASED / "specs" / name
        rules = treec.load(spec) if "--decision-table" in pinned["command"] else treec.learn(spec)
        assert re.findall(r"^((?:if|otherwise) .*?)(?: +#.*)?$", str(rules), re.MULTILINE) == pinned["rules"]
        assert pinned.get("fingerprint") in (None, rules.fingerprint)
