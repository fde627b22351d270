"""Learning a score: its options, its outputs and its figures."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import mean_absolute_error, r2_score, roc_auc_score
from sklearn.utils.estimator_checks import check_estimator

import treec
from tests.support import planted
from treec.sklearn import ScoreClassifier, ScoreRegressor


def table_of(is_event, rows=3000):
    return planted.scored(rows, is_event, numbers=6, texts=4)


@pytest.fixture(scope="module")
def risks():
    return table_of(True)


@pytest.fixture(scope="module")
def amounts():
    return table_of(False)


def test_an_event_s_figures_are_those_of_its_scores(risks):
    weights, is_event = np.random.default_rng(0).uniform(0, 3, len(risks)), (risks["y"] == "yes").to_numpy()
    rules = treec.learn(risks.with_columns(w=weights), "y", event="yes", weight="w")
    scores, fit = np.array(rules.predict(risks)), rules.training.score.fit
    assert fit.auc == pytest.approx(roc_auc_score(is_event, scores, sample_weight=weights))
    top = scores >= np.quantile(scores, 0.9)
    captured = weights[top & is_event].sum() / weights[is_event].sum()
    assert fit.capture(weights[top].sum() / weights.sum()) == pytest.approx(captured)
    assert np.average(1 / (1 + 2 ** (-scores / 20)), weights=weights) == pytest.approx(fit.mean, rel=0.02)
    assert f"AUC {fit.auc:.3f}" in rules.summary() and "wrong" not in rules.summary()


def test_a_number_s_figures_are_those_of_its_scores(amounts):
    rules = treec.learn(amounts, cv=3)
    scores, score = rules.predict(amounts), rules.training.score
    assert score.fit.r_squared == pytest.approx(r2_score(amounts["y"], scores))
    assert score.fit.mean_error == pytest.approx(mean_absolute_error(amounts["y"], scores))
    assert 0 < score.fit.r_squared - score.unseen.r_squared < 0.05 and score.unseen.rows == len(amounts)
    assert f"3-fold cross-validation: R² {score.unseen.r_squared:.3f}" in rules.summary()


def test_bands_and_the_flag_have_the_rows_that_are_printed(risks):
    rules = treec.learn(risks, event="yes", bands=4, flag="10%")
    answers = pl.DataFrame(rules.evaluate(risks)).with_columns(event=risks["y"] == "yes")
    bands = answers.group_by("band").agg(pl.len(), pl.mean("event")).sort("band")
    assert bands["band"].to_list() == [*"ABCD"] and bands["event"].is_sorted()
    for band, rows, rate in bands.rows():
        printed = re.search(rf"(?:then|otherwise) {band} +# {rows:,} rows, rate (.*)%", str(rules))
        assert float(printed[1]) == pytest.approx(100 * rate, abs=0.05)
        assert re.search(rf"\n +{band} +\S+ +{rows:,} ", rules.summary())
    flagged, passed = (answers.filter(decision=each)["y_score"] for each in ("flag", "pass"))
    assert len(flagged) <= 300 < len(flagged) + (passed == passed.max()).sum() and flagged.min() > passed.max()
    assert str(treec.parse(str(rules))).split("\n\n", 1)[1] == str(rules).split("\n\n", 1)[1] and not treec.check(rules)


def test_too_coarse_a_score_has_fewer_bands_and_flags_nothing():
    rows = [{"x": at % 2, "y": "yes" if at % 2 and at % 3 else "no"} for at in range(300)]
    rules = treec.learn(rows, event="yes", bands=5, flag=0.1)
    assert {notice.kind for notice in rules.notices} == {"fewer-bands", "none-flagged"}
    assert set(rules.predict(rows)) == {"pass"}


def test_a_table_without_signal_gets_its_base_alone():
    rules = treec.learn([{"x": at % 2, "y": int(at % 10 < 2)} for at in range(200)], event=1)
    assert rules.predict([{"x": 0}]) == [-40] and "no rule does better than chance" in rules.summary()
    assert treec.parse(str(rules)).fingerprint == rules.fingerprint


def test_a_score_without_rules_still_has_its_column(cli, write):
    write("s.rules", "score s from -40\noutput band: A\notherwise A\n"), write("t.csv", "x\n1\n")
    assert cli("predict s.rules t.csv").out.split() == ["x,s,prediction,rule", "1,-40,A,otherwise"]


def test_several_classes_can_be_the_event(risks):
    split = risks.with_columns(y=pl.when(y="yes").then(pl.format("bad{}", pl.col("x0") % 2)).otherwise("y"))
    assert treec.learn(split, event=["bad0", "bad1"]).predict(risks) == treec.learn(risks, event="yes").predict(risks)


def test_a_kept_score_keeps_its_points_and_its_outputs(risks):
    kept = treec.parse(
        'score risk from 0\nif x0 < 30000 then add 30 because "low"\n'
        "output action: go, stop\nif risk > -20 then stop\notherwise go"
    )
    rules = treec.learn(risks, event="yes", keep=kept)
    first, *learned = rules.ast.definitions[0].rules
    assert (first.points, first.because) == (30, "low") and rules.training.score.fit.auc > 0.7
    assert not any(rules.phrase(rule.test).startswith("x0") for rule in learned)
    assert set(rules.predict(risks)) == {"go", "stop"}


@pytest.mark.parametrize("test", ["a > 20", "a <= 20", "c is yes", "c is not yes"])
@pytest.mark.parametrize("gaps", [0, 0.1])
def test_no_learned_rule_undoes_kept_points(test, gaps):
    random = np.random.default_rng(0)
    a, b, c = random.integers(0, 40, (3, 2000))
    is_missing, sign = random.random(2000) < gaps, -1 if "<=" in test or "not" in test else 1
    table = pl.DataFrame({"a": np.where(is_missing, np.nan, a), "b": b + a // 4, "c": np.where(c > 20, "yes", "other")})
    holds = np.array(treec.parse(f"score s from 0\nif {test} then add 1").predict(table))
    table = table.with_columns(y=sign * 50 * holds + 30 * (table["b"].to_numpy() > 25) + random.normal(0, 5, 2000))
    rules = treec.learn(table, keep=treec.parse(f"score s from 0\nif {test} then add -5"))
    assert [rules.phrase(rule.test) for rule in rules.ast.definitions[0].rules] == [test, "b > 25"]


def test_the_base_is_as_fine_as_the_kept_points():
    rows = [{"x": at % 2, "y": 55 + 17 * (at % 2) + (at // 2 - 99.5)} for at in range(400)]
    rules = treec.learn(rows, keep=treec.parse("score s from 0\nif x > 0 then add 17"))
    assert rules.predict([{"x": 0}, {"x": 1}]) == [55, 72]


@pytest.mark.parametrize(
    ("kept", "options"), [("score s from 0\nif x0 < 9 then add 3", {"event": "yes"}), ("if x0 < 9 then yes", {})]
)
def test_rows_that_kept_rules_may_have_seen_are_not_called_unseen(kept, options):
    rules = treec.learn(table_of(True, 300), keep=treec.parse(kept), cv=2, **options)
    assert "kept-in-folds" in {notice.kind for notice in rules.notices}
    for text in (rules.summary(), rules.emit("html")):
        assert "on rows that the kept rules may have seen" in text and "unseen rows" not in text


BANDED = "score s from 0\nif x0 < 30000 then add 3\noutput band: A, B\nif s > 1 then B\notherwise A"


@pytest.mark.parametrize(("kept", "hint"), [(BANDED, "--event"), ("if x0 < 9 then B", "--target")])
def test_kept_outcomes_that_the_target_never_has_are_refused(risks, kept, hint):
    with pytest.raises(treec.TreecError, match=r"give .*B.*, and `y` has none of those: it has no, yes") as raised:
        treec.learn(risks, "y", keep=treec.parse(kept))
    assert hint in raised.value.hint


def test_check_says_when_the_labels_match_no_outcome(cli, write, risks):
    write("s.rules", BANDED), write("l.rules", "if x0 < 9 then B\notherwise no"), risks.write_csv("t.csv")
    assert "the labels in `y` (no, yes) match none" in cli("check s.rules --data t.csv --target y").err
    assert "match none" not in cli("check l.rules --data t.csv --target y").err


def test_weights_are_not_called_rows_and_are_rounded_alike():
    rows = [{"x": at % 2, "w": 2.501, "y": "yes" if at % 2 and at % 3 else "no"} for at in range(400)]
    rules = treec.learn(rows, event="yes", weight="w", bands=2)
    assert "from 400 rows weighing 1,000" in str(rules) and "from 400 training rows weighing 1,000" in rules.summary()
    assert re.search("otherwise A +# 500 rows", str(rules)) and re.search(r"\n +A +- +500 ", rules.summary())


@pytest.mark.parametrize("weight", [2, 10])
def test_equal_sample_weights_change_nothing(risks, weight):
    X, y = risks.drop("y"), risks["y"]
    plain, weighted = (ScoreClassifier().fit(X, y, each) for each in (None, np.full(len(y), weight)))
    assert weighted.decision_function(X) == pytest.approx(plain.decision_function(X), abs=0.5)
    assert weighted.rules_.training.rows == len(y)


def test_a_list_is_learned_without_loading_the_score_learner_or_the_findings():
    program = "import sys, treec; treec.learn({'x': [1, 2], 'y': ['a', 'b']}); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert "treec.training.train" in loaded and not loaded & {"treec.learner.score", "treec.api.check"}


def test_an_odd_cell_does_not_make_classes_of_a_continuous_target(write):
    rows = "x,y\n" + "".join(f"{at // 6},{at * 1.25}\n" for at in range(300))
    assert treec.learn(write("code.csv", f"{rows}4,030\n"), "y").training.score.fit.r_squared > 0.9
    with pytest.raises(treec.TreecError, match="302: `oops` in `y` is not a number"):
        treec.learn(write("word.csv", f"{rows}4,oops\n"), "y")


def test_a_target_that_turns_continuous_late_is_a_number():
    y = np.append(np.zeros(2500), np.random.default_rng(0).uniform(50, 60, 500))
    assert treec.learn(pl.DataFrame({"x": y > 0, "y": y})).training.score.fit.r_squared > 0.99


@pytest.mark.parametrize(
    ("is_event", "options", "message"),
    [
        (True, {"event": "yse"}, "`yse`, which is not a class"),
        (True, {"event": ["yes", "no"]}, "every row is an event"),
        (True, {"method": "score"}, "needs an event"),
        (True, {"bands": 3}, "--bands does not apply to a list"),
        (True, {"monotone": "x0=up"}, "--monotone does not apply to a list"),
        (True, {"event": "yes", "balance": True}, "--balance does not apply to a score"),
        (True, {"event": "yes", "otherwise": "no"}, "--otherwise does not apply to a score"),
        (True, {"event": "yes", "method": "id3"}, "cannot go with --method id3"),
        (True, {"event": "yes", "bands": 27}, "at most 26"),
        (True, {"event": "yes", "monotone": "c0=up"}, "which is text"),
        (True, {"event": "yes", "monotone": "x0=up", "ignore": "x0"}, "no input"),
        (True, {"event": "yes", "monotone": "x0=up", "let": "r = x1 / x0"}, "could undo"),
        (True, {"event": "yes", "keep": treec.parse("if x0 > 1 then yes")}, "can keep only a score"),
        (False, {"event": "1"}, "--event needs classes"),
        (False, {"exact": True}, "--exact needs classes"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(is_event, options, message):
    with pytest.raises(treec.TreecError, match=message):
        treec.learn(table_of(is_event, 200), **options)


@pytest.mark.parametrize(
    "last", [pl.format("C{}", pl.int_range(pl.len())), pl.int_range(pl.len()), pl.col("x0").cast(pl.Date)]
)
def test_a_last_column_that_is_no_target_gets_the_likely_ones_listed(risks, last):
    with pytest.raises(treec.TreecError) as raised:
        treec.learn(risks.with_columns(last=last))
    assert "likely ones are `y` (2 values), `c0` (3 values)" in raised.value.hint


def test_a_list_that_misses_a_rare_class_points_to_the_event_first(risks):
    assert re.search(r"for yes; --event yes .* --balance", treec.learn(risks).summary())


def test_the_summary_is_of_the_score_whichever_definition_answers(cli, risks):
    risks.write_csv("t.csv")
    assert "AUC" in cli("build t.csv --event yes --let 'up = x1 + 1' --ignore x1 --answer up").err


def test_a_column_that_gives_the_number_away_is_named(amounts):
    assert "`cents` alone tells how large" in treec.learn(amounts.with_columns(cents=pl.col("y") * 100), "y").summary()


def test_the_report_draws_gains_and_calibration(cli, risks):
    risks.write_csv("t.csv")
    summary = cli("build t.csv --event yes --bands 3 -o r.html -o r.rules").err
    page = Path("r.html").read_text()
    assert "Gains curve" in page and "Calibration plot" in page and re.search(r"AUC (\S+);", summary)[1] in page


@pytest.mark.parametrize("estimator", [ScoreClassifier(), ScoreRegressor()])
def test_the_estimators_pass_scikit_learn_s_checks(estimator):
    results = check_estimator(estimator, on_skip=None)
    assert "check_sample_weight_equivalence_on_dense_data" in {each["check_name"] for each in results}


def test_the_classifier_s_probabilities_come_from_its_points(risks):
    X = risks.drop("y")
    model = ScoreClassifier().fit(X, risks["y"])
    odds = 2 ** (np.array(model.rules_.predict(X)) / 20)
    assert model.predict_proba(X)[:, 1] == pytest.approx(odds / (1 + odds))


def test_some_dozens_of_whole_numbers_are_a_measure_unless_they_are_codes_or_a_tariff():
    random = np.random.default_rng(0)
    a, b = random.integers(0, 5, (2, 1000))
    targets = {
        "measure": (10 * a + random.normal(0, 6, 1000)).round().astype(int),
        "codes": random.permutation(25)[np.where(random.random(1000) < 0.4, 5 * a + b, random.integers(0, 25, 1000))],
        "tariff": 10 * a + b,
    }
    methods = [treec.learn(pl.DataFrame({"a": a, "b": b, "y": y})).training.method for y in targets.values()]
    assert methods == ["score", "compact", "compact"]
