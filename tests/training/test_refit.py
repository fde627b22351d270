"""A refit changes what the rows clearly call for, and nothing else."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import treec
from tests.engines.test_databases import stored
from tests.support import planted
from treec.learner.refit.edits import Editor

SHAPE = {"numbers": 4, "texts": 2}
LIST = """
# Who gets what

output y: low, middle, high

# Set by the board.
rule rich: if x1 > 70 and c0 is v0 then high because "much x1"
rule poor: if x0 < 20000 and x2 < 60 then low  # since last spring
if c1 in (v1, v4) and x2 > 50 then high
otherwise middle
"""
SCORE = """
score y_score from -60
rule few: if x0 < 30000 then add 50 because "little x0"
if x1 > 60 then add 40
if x2 < 50 and c0 is v0 then add 60

output band: A, B, C
if y_score >= 20 then C because "high"
if y_score >= -30 then B
otherwise A
"""


def labelled(rules=LIST, noise=0.04, rows=1200):
    return planted.labelled(rows, rules, noise, **SHAPE)


def scored(rules, is_event=True):
    return planted.scored(3000, is_event, score=rules.partition("output")[0], **SHAPE)


def refitted(text, table, **options):
    return treec.learn(table, refit=treec.parse(text), **options)


def changes(rules):
    """Each as its label, and its new test."""
    return {c.label: c.new and c.new.test and rules.phrase(c.new.test) for c in rules.training.refit.revisions}


def moved(old, new, table):
    return sum(was != now for was, now in zip(old.predict(table), new.predict(table), strict=True))


def test_rules_that_are_still_right_keep_their_fingerprint_and_their_words():
    rules = refitted(LIST, labelled())
    assert rules.fingerprint == treec.parse(LIST).fingerprint and not changes(rules)
    assert all(words in str(rules) for words in ("Who gets what", "Set by the board", "since last spring", "much x1"))


@pytest.mark.parametrize(
    ("was", "now", "expected"),
    [
        ("x0 < 20000", "x0 < 35000", {"poor": "x0 < 35000 and x2 < 60"}),
        ("(v1, v4)", "(v1, v4, v2)", {"R3": "c1 in (v1, v4, v2) and x2 > 50"}),
        ("(v1, v4)", "(v1)", {"R3": "c1 is v1 and x2 > 50"}),
        ("50 then high", "50 then low", {"R3": "c1 in (v1, v4) and x2 > 50"}),
        (" and c0 is v0", "", {"rich": "x1 > 70"}),
        ("x2 < 60", "x2 < 60 and c0 is v1", {"poor": "x0 < 20000 and x2 < 60 and c0 is v1"}),
        ("if c1 in (v1, v4) and x2 > 50 then high\n", "", {"R3": None}),
        ("otherwise", "if c0 is v2 and c1 is v0 then low\notherwise", {"R4": "c0 is v2 and c1 is v0"}),
    ],
)
def test_one_change_in_the_world_is_one_change_in_the_list(was, now, expected):
    table = labelled(LIST.replace(was, now))
    rules = refitted(LIST, table)
    assert {label: test and sorted(test.split(" and ")) for label, test in changes(rules).items()} == {
        label: test and sorted(test.split(" and ")) for label, test in expected.items()
    }
    assert moved(rules, treec.parse(LIST.replace(was, now)), table) == 0
    (change,), rows = rules.training.refit.revisions, moved(treec.parse(LIST), rules, table)
    assert change.rows == rules.training.refit.moved["y"] == rows
    assert f"y changes for {rows} of 1,200 rows" in rules.summary()


def test_a_dropped_rule_leaves_its_comments_at_the_end():
    rules = refitted(LIST, labelled(LIST.replace("x0 < 20000", "x0 < 0")))
    assert str(rules).endswith("# from poor, which a refit dropped: since last spring\n")


def test_a_shared_threshold_moves_in_all_its_rules_and_keeps_their_operators():
    text = (
        "match any\nif age between 0 and 17 then child\nif not (age < 18) and age <= 64 then adult\nif age > 64 then x"
    )
    ages = np.arange(900) % 90
    rules = refitted(text, pl.DataFrame({"age": ages, "y": np.select([ages < 21, ages < 65], ["child", "adult"], "x")}))
    assert changes(rules) == {"R1": "age between 0 and 20", "R2": "not (age < 21) and age <= 64"}


def test_thresholds_on_dates_ordered_text_and_lets_move():
    text = """
    input day: date\ninput grade: text ordered (A, B, C, D, E)\ninput x1: number\ninput x2: number
    let gap = x1 - x2
    if day < 2024-03-01 then early\nif grade >= D then weak\nif gap > 10 then wide\notherwise other
    """
    table = planted.inputs(1500, **SHAPE).select(
        "x1",
        "x2",
        day=pl.Series([date(2024, 1, 1) + timedelta(at % 365) for at in range(1500)]),
        grade=pl.col("c1").replace_strict([f"v{at}" for at in range(5)], [*"ABCDE"]),
    )
    new = text.replace("03-01", "04-01").replace(">= D", ">= E").replace("> 10", "> 0")
    table = table.with_columns(y=pl.Series(treec.parse(new).predict(table)))
    # The options of the first build may be given again.
    rules = refitted(text, table, let="gap = x1 - x2", order="grade=A,B,C,D,E")
    assert changes(rules) == {"R1": "day < 2024-04-01", "R2": "grade >= E", "R3": "gap > 0"}


def test_rows_that_no_rule_decides_get_an_otherwise():
    rules = refitted(LIST.replace("otherwise middle", ""), labelled())
    assert changes(rules) == {"otherwise": None} and rules.fingerprint == treec.parse(LIST).fingerprint


def test_a_threshold_stops_at_an_assertion():
    text = "if x0 < 40000 then low\notherwise high\nassert if x0 < 25000 then low"
    rules = refitted(text, labelled("if x0 < 10000 then low\notherwise high"))
    assert changes(rules) == {"R1": "x0 < 25000"} and treec.check(rules).ok and rules.ast.assertions
    assert any("break the assertion `if x0 < 25000 then low`" in notice for notice in rules.notices)


def test_rules_whose_assertion_fails_are_not_refitted(cli, write):
    labelled().write_csv("t.csv")
    write("old.rules", LIST + "assert if x0 < 100 then low\n")
    assert "the assertion fails" in cli("build t.csv --refit old.rules -o new.rules", status=2).err


def test_the_options_bind_what_a_refit_adds():
    table = labelled(LIST.replace("otherwise", "if c0 is v2 and c1 is v0 then low\notherwise"))
    assert len(refitted(LIST, table, max_rules=3)) == len(refitted(LIST, table, min_rows=200)) == 3


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (LIST, {"exact": True}, "--exact does not apply to --refit"),
        (LIST, {"method": "id3"}, "does not apply to --refit"),
        (LIST, {"keep": treec.parse(LIST)}, "cannot go with --refit"),
        (LIST, {"event": "low"}, "--refit names a list"),
        (LIST, {"ignore": "x0"}, "the old rules test `x0`"),
        (LIST, {"max_rules": 2}, "there are 3 old rules"),
        (LIST, {"otherwise": "low"}, "--otherwise names low"),
        (SCORE, {}, "to refit their score, give --event"),
    ],
)
def test_what_cannot_apply_is_refused(text, options, message):
    with pytest.raises(treec.TreecError, match=message):
        refitted(text, labelled(rows=200), **options)


@pytest.mark.parametrize("options", [{"event": "yes", "bands": 3}, {}])
def test_a_score_changes_in_one_threshold_and_keeps_its_bands(options):
    table = scored(SCORE.replace("x0 < 30000", "x0 < 50000"), bool(options))
    rules, old = refitted(SCORE, table, **options), treec.parse(SCORE)
    (change,) = rules.training.refit.revisions
    assert change.new.test.value == pytest.approx(50000, abs=1000)
    assert rules.fingerprint == treec.parse(SCORE.replace("30000", str(change.new.test.value))).fingerprint
    assert rules.training.refit.moved == {"y_score": change.rows, "band": moved(old, rules, table)}
    assert change.rows == table["x0"].is_between(30000, change.new.test.value, "left").sum()


@pytest.mark.parametrize(
    ("was", "now", "label", "points"),
    [
        ("add 40", "add 80", "R2", 80),
        ("from -60", "from -90", "base", -90),
        ("if x1 > 60 then add 40\n", "", "R2", None),
        ("add 60\n", "add 60\nif c1 is v3 then add -50\n", "R4", -50),
    ],
)
def test_one_change_in_the_world_is_one_change_in_the_score(was, now, label, points):
    (change,) = refitted(SCORE, scored(SCORE.replace(was, now)), event="yes").training.refit.revisions
    assert change.label == label and (change.new and float(change.new.points)) == pytest.approx(points, abs=10)


def test_a_written_score_keeps_its_own_scale():
    text = (
        "score merit from 700\nif x0 < 30000 then add -5\nif x1 > 60 then add -4\nif x2 < 50 and c0 is v0 then add -6"
    )
    rules = refitted(text, scored(SCORE.replace("add 40", "add 90")), event="yes")
    (change,) = rules.training.refit.revisions
    assert change.label == "R2" and -10 <= change.new.points <= -8
    assert any("points fewer double them" in notice for notice in rules.notices)


def test_a_monotone_claim_holds_against_the_rows():
    text = SCORE + "assert more x1 never lowers y_score"
    rules = refitted(text, scored(SCORE.replace("x1 > 60 then add 40", "x1 > 60 then add -40")), event="yes")
    assert changes(rules)["R2"] is None and len(rules.ast.monotone) == 1 and treec.check(rules).ok


def test_a_flag_is_cut_again_only_if_its_share_is_clearly_another():
    table, text = (
        scored(SCORE),
        SCORE + 'output decision: pass, flag\nif y_score >= 25 then flag because "risk"\notherwise pass',
    )
    share = treec.parse(text).predict(table).count("flag") / len(table)
    assert not changes(refitted(text, table, event="yes", flag=share - 0.005))
    rules = refitted(text, table, event="yes", flag=share / 2)
    assert list(changes(rules)) == ["R1"] and rules.predict(table).count("flag") <= len(table) * share / 2
    assert 'because "risk"' in str(rules)


@pytest.mark.parametrize("name", ["sqlite", "duckdb"])
@pytest.mark.parametrize("text", [LIST, SCORE], ids=["list", "score"])
def test_an_engine_counts_the_rows_that_move(monkeypatch, name, text):
    monkeypatch.setattr("treec.evaluate.dataset.FETCH_CELLS", 20_000)
    new = text.replace("x0 < 20000", "x0 < 50000").replace("x0 < 30000", "x0 < 60000")
    table, options = (labelled(new, rows=3000), {}) if text is LIST else (scored(new), {"event": "yes"})
    with stored(name, table) as source:
        rules = treec.learn(**source, refit=treec.parse(text), **options)
    refit = rules.training.refit
    assert rules.training.scans and list(changes(rules)) == ["poor" if text is LIST else "few"]
    assert (refit.rows, [*refit.moved.values()][-1]) == (len(table), moved(treec.parse(text), rules, table))


def test_a_spec_names_the_old_rules_from_its_own_folder(cli, write, tmp_path):
    (tmp_path / "in").mkdir()
    labelled(rows=300).write_csv("in/t.csv")
    write("in/old.rules", LIST)
    spec = write("in/spec.yaml", "data: t.csv\nrefit: old.rules\nwhere: x3 > 1000\nholdout: x3 > 80000\n")
    told = cli(f"build {spec}").err
    assert "call for no change" in told and "the old rules get" in told


def test_each_revision_of_a_score_counts_the_rows_whose_points_it_changes():
    table = scored("score y_score from -20 if x0 < 60000 then add 60 if x1 > 60 then add -50")
    old = "score y_score from -70 if x0 < 30000 then add 60 if x3 > 50000 then add 70"
    rules = refitted(old, table, event="yes")

    def added(rule):
        if rule is None or rule.test is None:
            return np.full(len(table), float(rule.points) if rule else 0)
        return np.array(
            treec.parse(f"score s from 0 if {rules.phrase(rule.test)} then add {rule.points}").predict(table)
        )

    revisions = rules.training.refit.revisions
    assert {(bool(each.old), bool(each.new)) for each in revisions} == {(True, True), (True, False), (False, True)}
    assert [each.rows for each in revisions] == [(added(each.old) != added(each.new)).sum() for each in revisions]


def test_a_threshold_moves_far_among_many_distinct_values():
    x = np.random.default_rng(0).uniform(0, 100, 12_000)
    table = pl.DataFrame({"x": x, "y": np.where(x > 70, "high", "low")})
    assert changes(refitted("if x > 20 then high otherwise low", table)) == {"R1": "x > 70"}


def test_the_edits_of_rules_that_fit_are_judged_once_in_a_pass(monkeypatch):
    sources, candidates = [], Editor.candidates
    monkeypatch.setattr(Editor, "candidates", lambda self, own: sources.append({*own}) or candidates(self, own))
    assert list(changes(refitted(LIST, labelled(LIST.replace("x0 < 20000", "x0 < 50000"))))) == ["poor"]
    # The second pass finds that nothing is left to do.
    assert sum(2 in each for each in sources) == 2 < len(sources)
