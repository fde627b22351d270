"""Scores that are learned in an engine, and learned scores that run in one."""

import polars as pl
import pytest
from sklearn.metrics import mean_absolute_error, r2_score, roc_auc_score

import treec
from tests.engines.test_databases import stored
from tests.support import planted
from tests.support.running import ENGINES, url_of


@pytest.mark.parametrize("name", ENGINES)
@pytest.mark.parametrize("is_event", [True, False])
def test_an_engine_counts_the_whole_table(monkeypatch, name, is_event):
    monkeypatch.setattr("treec.evaluate.dataset.FETCH_CELLS", 48_000)
    table = planted.scored(8000, is_event, numbers=6, texts=4).with_columns(
        w=pl.col("x3") % 3, y=pl.when(pl.col("x0") % 50 > 0).then("y")
    )
    options = {"event": ["yes"] * is_event, "weight": "w", "let": "gap = x1 - x2", "min_rows": 500}
    with stored(name, table) as source:
        rules = treec.learn(target="y", **source, **options)
    known, fit = table.drop_nulls("y"), rules.training.score.fit
    scores = rules.predict(known)
    if is_event:
        assert fit.auc == pytest.approx(roc_auc_score(known["y"] == "yes", scores, sample_weight=known["w"]))
    else:
        assert fit.r_squared == pytest.approx(r2_score(known["y"], scores, sample_weight=known["w"]))
        assert fit.mean_error == pytest.approx(mean_absolute_error(known["y"], scores, sample_weight=known["w"]))
    for rule, part in zip(rules.ast.passed_on.rules, fit.by_rule, strict=True):
        alone = treec.parse("let gap = x1 - x2\n" * ("gap" in (test := rules.phrase(rule.test))) + f"if {test} then 1")
        holds = known.filter(pl.Series(alone.predict(known)).is_not_null())
        assert part.rows == holds["w"].sum() and len(holds) >= 500
    assert rules.training.scans and f"{len(table) - len(known)} rows without a target left out" in rules.notices


@pytest.mark.parametrize("name", ["sqlite", "duckdb"])
@pytest.mark.parametrize("options", ["--event yes --bands 3 --flag 5%", ""])
def test_a_learned_score_agrees_in_every_target(cli, name, options):
    table = planted.scored(1500, bool(options), numbers=6, texts=4)
    table.with_columns(x1=pl.when(pl.col("x3") % 9 > 0).then("x1")).write_csv("t.csv")
    cli(f"build t.csv --order c3 --let 'gap = x1 - x2' {options} -o s.rules")
    cli(f"verify s.rules --db '{url_of(name)}'")
