"""Applying rules: `predict`, the generated Python, the generated SQL, and the other ways in."""

import os
from itertools import cycle, islice, product
from pathlib import Path

import m2cgen
import numpy as np
import pandas as pd
import polars as pl
from sklearn.tree import DecisionTreeClassifier

import treec
from tests.bench import timing
from tests.bench.databases import load_into
from tests.bench.learner import tables_in
from tests.bench.timing import heading, peer, row, seconds_of, side_by_side
from tests.support import planted
from tests.support.running import SERVERS, csv_rows, python_module, url_of
from treec.engines.connection import connect
from treec.rules.types import Type
from treec.sklearn import RuleClassifier


def parity(folder):
    """Rows on which a target differs from `treec predict` on the rule file, each reading the CSV in its usual way."""
    heading("data set", "method", "rows", "Python", "SQLite", "DuckDB")
    for path in tables_in(folder):
        rows = csv_rows(path.read_text())
        for method in ("compact", "id3"):
            timing.run(timing.treec("build", path, "--method", method, "-o", "a.rules", "-o", "a.py"))
            timing.run(timing.treec("predict", "a.rules", path))
            expected = [scored["prediction"] for scored in csv_rows(Path("stdout.txt").read_text())]
            answers = [list(map(python_module(Path("a.py").read_text())["predict"], rows))]
            rules = treec.load("a.rules")
            # DuckDB would take yes and no for booleans, at which the SQL stops.
            texts = {each.name: "VARCHAR" for each in rules.ast.inputs if each.type is Type.TEXT}
            file = f"read_csv('{path}', types={texts})" if texts else f"'{path}'"
            with connect("sqlite://") as sqlite, connect("duckdb://") as duckdb:
                sqlite.temporary_table("t", dict.fromkeys(rows[0], Type.TEXT), [list(cells.values()) for cells in rows])
                for engine, dialect, table in ((sqlite, "sqlite", "t"), (duckdb, "duckdb", file)):
                    select = f"SELECT {rules.emit('sql', dialect=dialect)} AS decision FROM {table}"
                    answers.append([answer for (answer,) in engine.rows(select)])
            differing = (sum(str(a) != b for a, b in zip(given, expected, strict=True)) for given in answers)
            row(path.stem, method, len(rows), *differing)


def predict():
    heading("rows", "treec predict", "polars, read and write", "time ratio")
    Path("a.rules").write_text(planted.FIVE_RULES)
    for rows in (1000, 1_000_000, 10_000_000):
        planted.inputs(rows).write_csv("in.csv")
        commands = (
            timing.treec("predict", "a.rules", "in.csv", "-o", "out.csv", "--force"),
            peer("polars_copy", "in.csv", "out.csv"),
        )
        ours, theirs = side_by_side(*commands, repeats=7 if rows <= 1_000_000 else 1)
        row(f"{rows:,}", ours, theirs, ours.seconds / theirs.seconds)


def generated_python(folder):
    """Microseconds a row, against the smallest scikit-learn tree that fits the table as well."""
    kinds = (f"{kind}, {count:,} rows" for kind in ("typed", "text") for count in (5000, 100))
    heading("data set", "conditions", "leaves", *(cell for kind in kinds for cell in (kind, "m2cgen", "ratio")))
    ratios = []
    for path in tables_in(folder):
        rules, table = treec.learn(path), pd.read_csv(path, keep_default_na=False, na_values=[""])
        ours = python_module(rules.emit("python"))["predict"]
        theirs, leaves = _m2cgen_scorer(table, rules.training.fit.accuracy)
        figures = []
        # So few as 100 stay in the processor's cache, as a row does that has just been read.
        for rows, count in product((table.to_dict("records"), csv_rows(path.read_text())), (5000, 100)):
            rows = list(islice(cycle(rows[:count]), 5000))
            calls = (lambda score=score, rows=rows: list(map(score, rows)) for score in (ours, theirs))
            mine, other = seconds_of(*calls, repeats=25)
            figures += [mine * 1e6 / len(rows), other * 1e6 / len(rows), mine / other]
        row(path.stem, rules.conditions, leaves, *figures)
        ratios.append(figures[2::3])
    next_worst, worst = np.sort(ratios, axis=0)[-2:]
    summaries = {"geometric mean": np.exp(np.log(ratios).mean(axis=0)), "worst": worst, "next worst": next_worst}
    for name, summary in summaries.items():
        row(name, "", "", *(cell for ratio in summary for cell in ("", "", ratio)))


def _m2cgen_scorer(table, accuracy):
    """From a mapping to a class. Only the columns that the tree uses are prepared, and nothing is validated."""
    inputs, target = pd.get_dummies(table.iloc[:, :-1], prefix_sep="=").fillna(-1.0), table.iloc[:, -1]
    for leaves in (2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128):
        tree = DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=leaves, random_state=0).fit(inputs, target)
        if tree.score(inputs, target) >= accuracy:
            break
    used = inputs.loc[:, tree.feature_importances_ > 0]
    tree.fit(used, target)
    cells = [
        f"float(row[{name!r}] or -1)" if name in table else "row[{!r}] == {!r}".format(*name.split("=", 1))
        for name in used
    ]
    wrapper = f"""
CLASSES = {list(tree.classes_)!r}
def predict(row):
    shares = score([{", ".join(cells)}])
    return CLASSES[shares.index(max(shares))]
"""
    return python_module(m2cgen.export_to_python(tree) + wrapper)["predict"], leaves


def nested_sql():
    """A tree of 200 leaves on 1M rows, against the same tree as a plain nested CASE."""
    heading("engine", "by hand", "--nest", "ratio", "--nest --plain", "ratio")
    random, table = np.random.default_rng(0), planted.inputs(1_000_000, texts=0).cast(pl.Float64)
    tests = []

    def grown(rows, leaves, path):
        if leaves == 1:
            tests.append(" and ".join(path))
            return str(len(tests))
        name, share = random.choice(rows.columns), random.uniform(0.35, 0.65)
        cut, left = round(rows[name].quantile(share), 1), min(max(round(leaves * share), 1), leaves - 1)
        below = grown(rows.filter(pl.col(name) <= cut), left, [*path, f"{name} <= {cut}"])
        above = grown(rows.filter(pl.col(name) > cut), leaves - left, [*path, f"{name} > {cut}"])
        return f"CASE WHEN {name} <= {cut} THEN {below} ELSE {above} END"

    by_hand = grown(table.head(50_000), 200, [])
    rules = treec.parse("".join(f"if {test} then {leaf}\n" for leaf, test in enumerate(tests, 1)) + "otherwise 0")
    for name in ["sqlite", "duckdb", *["postgres"] * (SERVERS["postgres"] in os.environ)]:
        with connect(url_of(name), read_only=False) as engine:
            load_into(engine, "TEMPORARY TABLE t", [table])
            cases = [rules.emit("sql", dialect=name, nest=True, plain=plain) for plain in (False, True)]
            queries = [f"SELECT sum({case}) FROM t" for case in (*cases, by_hand)]
            assert len({engine.rows(query)[0][0] for query in queries}) == 1
            guarded, plain, theirs = seconds_of(*(lambda query=query: engine.rows(query) for query in queries))
            row(name, theirs, guarded, guarded / theirs, plain, plain / theirs)


def interfaces():
    """Seconds for each remaining feature, on a small and a large table, with a peer where there is one."""
    heading("what", "2,000 rows", "peer", "200,000 rows", "peer")
    results = {}
    for rows in (2000, 200_000):
        table = planted.labelled(rows, noise=0.05)
        for name, calls in _calls_on(table).items():
            ours, *theirs = seconds_of(*calls, repeats=3 if rows < 10_000 else 1)
            results.setdefault(name, []).extend([ours, *(theirs or [""])])
    for name, figures in results.items():
        row(name, *figures)


def _calls_on(table):
    table.write_csv("a.csv")
    table.write_parquet("a.parquet")
    table.write_csv("european.csv", separator=";", decimal_comma=True)
    frame, records = pd.read_csv("a.csv"), table.to_dicts()
    inputs, target = frame.iloc[:, :-1], frame["y"]
    rules, model, tree = (
        treec.learn(table),
        RuleClassifier().fit(inputs, target),
        DecisionTreeClassifier(max_leaf_nodes=20),
    )
    rules.save("a.rules")
    Path("b.rules").write_text(planted.FIVE_RULES)

    def command(*arguments):
        return lambda: timing.run(timing.treec(*arguments))

    def script(*arguments):
        return lambda: timing.run(peer(*arguments))

    return {
        "`treec.learn`, polars": [lambda: treec.learn(table)],
        "`RuleClassifier.fit`, pandas": [
            lambda: model.fit(inputs, target),
            lambda: tree.fit(pd.get_dummies(inputs), target),
        ],
        "`RuleClassifier.predict`": [lambda: model.predict(inputs), lambda: tree.predict(pd.get_dummies(inputs))],
        "`Rules.predict`, mappings": [lambda: rules.predict(records)],
        **{f"`build {name}`": [command("build", name)] for name in ("a.csv", "a.parquet", "european.csv")},
        "`build --method id3`": [command("build", "a.csv", "--method", "id3"), script("sklearn_tree", "a.csv")],
        "`build --cv 5`": [command("build", "a.csv", "--cv", 5)],
        "`build --event`": [command("build", "a.csv", "--event", "high")],
        "`build --holdout`": [command("build", "a.csv", "--holdout", "c7 is v0")],
        "`build --refit`": [command("build", "a.csv", "--refit", "b.rules")],
        "`build -o report.html`": [command("build", "a.csv", "-o", "report.html")],
        "`check --data`": [command("check", "a.rules", "--data", "a.csv")],
        "`check --event --by`": [command("check", "a.rules", "--data", "a.csv", "--event", "high", "--by", "c7")],
        "`check --baseline`": [command("check", "a.rules", "--data", "a.csv", "--baseline", "a.parquet")],
        "`diff --data`": [command("diff", "a.rules", "b.rules", "--data", "a.csv")],
        "`simplify`": [command("simplify", "a.rules")],
        "`verify`": [command("verify", "a.rules")],
    }
