import subprocess
import sys
from decimal import Decimal
from itertools import product
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd
import pytest

import treec
from tests.support.random_rules import awkward_rules
from tests.support.running import SPECS, python_module

RULES = treec.parse(
    "if n <= 0.1 then number if s is a then text if b is true then flag if d is 2024-01-31 then day otherwise none"
)
EMPTY = dict.fromkeys("nsbd")


@pytest.fixture(scope="module")
def predict():
    return python_module(RULES.emit("python"))["predict"]


def test_generated_code_is_clean_under_ruff_and_mypy():
    for seed in range(25):
        Path(f"rules_{seed}.py").write_text(treec.Rules(awkward_rules(Random(seed))).emit("python"), encoding="utf-8")
    Path("constant.py").write_text(treec.parse("otherwise 1").emit("python"))
    for tool in (["ruff", "check", "--isolated", "--no-cache"], ["mypy", "--strict", "--cache-dir=/dev/null"]):
        result = subprocess.run([sys.executable, "-m", *tool, "."], capture_output=True, text=True)
        assert result.returncode == 0, result.stdout


def test_every_spelling_of_missing(predict):
    for missing in (None, "", float("nan"), np.float32("nan"), pd.NA, pd.NaT, Decimal("NaN")):
        assert predict(dict.fromkeys("nsbd", missing)) == "none"


@pytest.mark.parametrize(
    ("row", "answer"),
    [
        ({"n": np.float32(0.1)}, "none"),
        ({"n": Decimal("0.1")}, "number"),
        ({"n": np.int64(0)}, "number"),
        ({"n": 10**400}, "none"),
        ({"n": " -1e3 "}, "number"),
        ({"s": np.str_("a")}, "text"),
        ({"b": np.True_}, "flag"),
        ({"b": "False"}, "none"),
        ({"b": 1}, "flag"),
        ({"d": pd.Timestamp("2024-01-31 23:00")}, "day"),
        ({"d": np.datetime64("2024-01-31T10:00")}, "day"),
    ],
)
def test_values_as_libraries_hold_them(row, answer, predict):
    assert [predict(EMPTY | row)] == RULES.predict([EMPTY | row]) == [answer]


@pytest.mark.parametrize(
    "row",
    [
        {"n": "1_0"},
        {"n": "1,5"},
        {"n": "१"},
        {"n": True},
        {"s": 501},
        {"b": "yes"},
        {"d": "31/01/2024"},
        {"d": "2024-02-30"},
    ],
)
def test_any_other_spelling_raises_and_names_the_column(row, predict):
    with pytest.raises(ValueError, match=f"column '{next(iter(row))}'"):
        predict(EMPTY | row)


def test_learned_rules_and_their_saved_file_give_the_same_code():
    learned = treec.learn(SPECS / "loans.csv")
    first, second = (rules.emit("python").split("\n", 2)[2] for rules in (learned, treec.parse(str(learned))))
    assert first == second


def test_the_quick_reading_of_numbers_agrees_with_the_careful_one():
    module = python_module(treec.parse("if a > 1 and b > 1 then yes").emit("python"))
    module["_decide"] = lambda *values: values
    cells = ["1.5", " -2 ", "", "NA", "nan", "inf", "1_0", "१", "x", 0, 0.0, 10**400, True, None, b"1", np.float32(0.1)]

    def outcome(read, *arguments):
        try:
            return repr(list(read(*arguments)))
        except ValueError as error:
            return str(error)

    for pair in product(cells, cells):
        careful = outcome(map, module["_number"], pair, "ab")
        assert outcome(module["explain"], dict(zip("ab", pair, strict=True))) == careful, pair


def test_an_absent_key_raises_even_if_an_earlier_rule_holds(predict):
    with pytest.raises(KeyError, match="d"):
        predict({"n": 0, "s": "a", "b": True})
