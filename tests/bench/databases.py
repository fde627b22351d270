"""Learning from tables that stay in their engine. PostgreSQL and Spark join in if .ci/servers has started them."""

import os
import re
from pathlib import Path

import polars as pl

import treec
from tests.bench import timing
from tests.bench.timing import heading, peer, row, run
from tests.support import planted
from tests.support.running import SERVERS, execute, url_of
from treec.engines.connection import connect

# The rare class is one row in 10,000.
TRUTH = "if x6 < 1400 and x9 > 95000 and c2 is v1 then rare\n" + planted.FIVE_RULES
MILLIONS = {"duckdb": 20, "postgres": 5, "spark": 5}


def load_into(engine, table, frames):
    name = table.split()[-1]
    for at, frame in enumerate(frames):
        if not at:
            columns = (f"{column} {'TEXT' if kind == pl.String else 'FLOAT8'}" for column, kind in frame.schema.items())
            execute(engine, f"CREATE {table} ({', '.join(columns)})")
        if engine.name == "postgres":
            with engine._cursor().copy(f"COPY {name} FROM STDIN (FORMAT csv)") as copy:
                copy.write(frame.write_csv(include_header=False))
        elif engine.name == "duckdb":
            frame.write_parquet("part.parquet")
            execute(engine, f"INSERT INTO {name} FROM 'part.parquet'")
        else:
            engine._cursor().executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * frame.width)})", frame.rows())


def databases():
    heading(
        "engine",
        "rows",
        "treec",
        "scans",
        "conditions",
        "agreement",
        "rare class: precision, recall",
        "MLlib",
        "time ratio",
    )
    parts = [Path(f"{part:02}.parquet").resolve() for part in range(max(MILLIONS.values()))]
    for seed, path in enumerate(parts):
        planted.labelled(1_000_000, TRUTH, noise=0.05, seed=100 + 2 * seed).write_parquet(path)
    fresh = planted.inputs(4_000_000, seed=1)
    expected = pl.Series(treec.parse(TRUTH).predict(fresh))
    for name, millions in MILLIONS.items():
        if name in SERVERS and SERVERS[name] not in os.environ:
            continue
        folder = Path(name).resolve()
        folder.mkdir()
        for path in parts[:millions]:
            os.link(path, folder / path.name)
        table = {"duckdb": f"{folder}/*.parquet", "postgres": "treec_bench", "spark": f"parquet.{folder}"}[name]
        if name == "postgres":
            with connect(url_of(name), read_only=False) as engine:
                execute(engine, "DROP TABLE IF EXISTS treec_bench")
                load_into(engine, "TABLE treec_bench", map(pl.read_parquet, parts[:millions]))
                execute(engine, "ANALYZE treec_bench", "COMMIT")
        ours = run(timing.treec("build", "--db", url_of(name), "--table", table))
        rules, scans = (
            treec.parse(Path("stdout.txt").read_text()),
            re.search(r"(\d+) scans", Path("stderr.txt").read_text())[1],
        )
        predicted = pl.Series(rules.predict(fresh))
        right = predicted == expected
        rare = ", ".join(f"{right.filter(side == 'rare').mean() or 0:.1%}" for side in (predicted, expected))
        theirs = run(peer("mllib_tree", url_of(name), folder)).seconds if name == "spark" else None
        comparison = [theirs, ours.seconds / theirs] if theirs else ["", ""]
        row(name, f"{millions}M", ours, scans, rules.conditions, f"{right.mean():.3%}", rare, *comparison)


def planted_in_duckdb(seed=1, lists=6, millions=20):
    """Random lists with 5% noise, of which the last has 50 classes, each on a table that stays in the engine."""
    heading("list", "classes", "treec", "conditions", "planted", "agreement")
    for at in range(1000 * seed, 1000 * seed + lists):
        classes = 50 if at == 1000 * seed + lists - 1 else 2 + at % 3
        rules = planted.random_rules(at, 49, 50, 0.001) if classes == 50 else planted.random_rules(at, classes=classes)
        for part in range(millions):
            table = planted.labelled(1_000_000, rules, noise=0.05, seed=100 * at + 2 * part)
            table.write_parquet(f"{part:02}.parquet", compression="lz4")
        ours = run(timing.treec("build", "--db", url_of("duckdb"), "--table", f"{Path.cwd()}/*.parquet"))
        learned = treec.parse(Path("stdout.txt").read_text())
        sizes = learned.conditions, treec.parse(rules).conditions
        row(at, classes, ours, *sizes, f"{planted.agreement(learned, rules):.3%}")
