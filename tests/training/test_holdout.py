"""The rows and the columns that are learned from, and the figures on those that are held out."""

from collections import Counter

import polars as pl
import pytest
from sklearn.metrics import r2_score, roc_auc_score

import treec
from tests.engines.test_databases import stored
from tests.support import planted

RULES = "if x1 > 60 then high\nif x0 < 20000 then low\notherwise middle"
SCORE = "score s from -40\nif x1 > 60 then add 60\nif x0 < 20000 then add 40"
SHAPE = {"numbers": 4, "texts": 1}
ROWS = {"target": "y", "where": "c0 is not v1", "holdout": "x3 >= 55000"}


def raw(kind, rows=2400):
    """Some rows lack their target, and some the column that holds rows out."""
    if kind == "list":
        table = planted.labelled(rows, RULES, 0.05, **SHAPE)
    else:
        table = planted.scored(rows, kind == "event", score=SCORE, **SHAPE)
    return table.with_columns(y=pl.when(pl.col("x0") % 20 > 0).then("y"), x3=pl.when(pl.col("x0") % 7 > 0).then("x3"))


def parts(table):
    chosen, is_late = table.filter(pl.col("c0") != "v1"), (pl.col("x3") >= 55000).fill_null(False)
    return chosen.filter(~is_late).drop_nulls("y"), chosen.filter(is_late).drop_nulls("y")


@pytest.mark.parametrize("place", ["file", "sqlite", "duckdb"])
@pytest.mark.parametrize("kind", ["list", "event", "number"])
def test_the_figures_are_those_of_the_rows_held_out(monkeypatch, kind, place):
    monkeypatch.setattr("treec.evaluate.dataset.FETCH_CELLS", 4000)
    table, options = raw(kind), {"event": ["yes"] * (kind == "event")}
    seen, unseen = parts(table)
    if place == "file":
        rules = treec.learn(table, **ROWS, **options)
        assert rules.fingerprint == treec.learn(seen, ignore="x3", **options).fingerprint
    else:
        with stored(place, table) as source:
            rules = treec.learn(**source, **ROWS, **options)
    (validation,), answers = rules.training.validations, rules.predict(unseen)
    assert (rules.training.rows, validation.rows) == (len(seen), len(unseen)) and "x3" not in rules.ast.columns
    if kind == "list":
        assert validation.fit.confusion == Counter(zip(unseen["y"], answers, strict=True))
        assert validation.baseline == pytest.approx((unseen["y"] == seen["y"].mode()[0]).mean())
    elif kind == "event":
        assert validation.fit.auc == pytest.approx(roc_auc_score(unseen["y"] == "yes", answers))
    else:
        assert validation.fit.r_squared == pytest.approx(r2_score(unseen["y"], answers))
    assert all(words in rules.summary() for words in ("c0 is not v1", "x3 >= 55000", "on the holdout"))


def test_a_holdout_leads_and_is_in_no_fold():
    table = raw("list", 600)
    training = treec.learn(table, cv=2, **ROWS).training
    assert [each.fit.labelled for each in training.validations] == list(map(len, parts(table)))[::-1]
    assert training.unseen is training.validations[0].fit


def test_a_holdout_has_the_missing_values_and_the_spellings_of_the_training_rows():
    table = raw("list", 600).with_columns(
        y=pl.col("y").fill_null("open"), x1=pl.when(pl.col("x2") > 70).then(999).otherwise("x1")
    )
    shouted = table.with_columns(y=pl.when(pl.col("x3") > 90000, y="high").then(pl.lit("HIGH")).otherwise("y"))
    rules, unseen = (
        treec.learn(shouted, missing=["999", "y=open"], **ROWS),
        parts(table)[1].filter(pl.col("y") != "open"),
    )
    assert "counted as missing: 999 in x1\ncounted as missing: open in y" in rules.summary()
    assert "Rows left out" in rules.emit("html")
    assert rules.training.unseen.confusion == Counter(zip(unseen["y"], rules.predict(unseen), strict=True))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"holdout": "x0 < 0"}, "no row passes --holdout"),
        ({"holdout": "x0 >= 0"}, "every row passes --holdout"),
        ({"holdout": "y is missing"}, "no row of the holdout has a target"),
        ({"holdout": "y is high and x0 < 9000", "event": "low"}, "no row of the holdout is an event"),
        ({"holdout": "x0 < 9000", "only": "x0,x1"}, "since --holdout names it"),
        ({"where": ["x0 > 1", "x1 > 1"]}, "takes one test"),
        ({"where": "x9 > 1"}, "there is no column `x9`"),
        ({"ignore": "z*"}, "no column matches"),
    ],
)
def test_what_cannot_apply_is_refused(options, message):
    with pytest.raises(treec.TreecError, match=message):
        treec.learn(raw("list", 200), "y", **options)


@pytest.mark.parametrize(
    ("options", "inputs"),
    [
        ({"ignore": "PAY_*"}, ["a*", "ab", "b[1]"]),
        ({"ignore": "a*"}, ["ab", "b[1]", "pay_1", "pay_22"]),
        ({"only": "pay_?,b[*"}, ["b[1]", "pay_1"]),
        ({"only": "pay_*", "ignore": "*2"}, ["pay_1"]),
    ],
)
def test_wildcards_yield_to_real_names_and_spare_the_target(options, inputs):
    table = pl.DataFrame({name: [1, 2, 1, 2] for name in ("pay_ok", "a*", "ab", "b[1]", "pay_1", "pay_22")})
    assert [c.name for c in treec.learn(table, "pay_ok", **options).training.columns if not c.left_out] == inputs


def test_a_decision_table_takes_wildcards(write):
    rules = treec.load(write("t.csv", "age,note a,note b,fee\n<18,x,y,0\n>=18,z,w,5\n"), ignore="note *")
    assert list(rules.ast.columns) == ["age"]
