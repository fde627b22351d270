"""The checker as whole commands, beside an incremental Z3 script that must find the same; and how its time grows."""

import json
from pathlib import Path
from random import Random

from tests.bench.timing import heading, peer, row, run, side_by_side, treec
from tests.support.tables_of_rules import overlapping, partition, with_faults


def checker():
    _beside_z3()
    print()
    _growth()


def _beside_z3():
    heading("rules", "Z3", "dead rules and gaps", "ratio", "whole check", "ratio", "diff", "ratio")
    files = {
        f"{count:,} in a partition": with_faults(partition(count, Random(1)), Random(1))[0]
        for count in (100, 1000, 10_000)
    }
    for name, text in (files | {"1,000 overlapping": overlapping(1000, Random(1))}).items():
        Path("old.rules").write_text(text)
        Path("new.rules").write_text(_edited(text, Random(2)))
        selected = treec("check", "old.rules", "--select", "dead-rule", "--select", "gap", "--json")
        commands = [
            peer("z3_check", "old.rules"),
            selected,
            treec("check", "old.rules"),
            treec("diff", "old.rules", "new.rules"),
        ]
        z3, *ours = (cost.seconds for cost in side_by_side(*commands, repeats=3 if len(text) > 500_000 else 7))
        run(commands[0])
        expected = set(Path("stdout.txt").read_text().split())
        run(selected)
        findings = json.loads(Path("stdout.txt").read_text())["findings"]
        assert {"gap" if finding["code"] == "gap" else str(finding["line"]) for finding in findings} == expected
        row(name, z3, *(figure for seconds in ours for figure in (seconds, seconds / z3)))


def _growth():
    heading("command", "rules, or parts of a test", "fewer", "seconds", "more", "seconds", "ratio")
    for command, name, lines, sizes in [
        ("check", "`if t is v1 …`", _each(lambda at, _: f"t is v{at}"), (1500, 6000)),
        ("check", "`if x < 1 …`", _each(lambda at, _: f"x < {at}"), (1500, 6000)),
        ("simplify", "ID3 on noisy rows", _id3, (500, 2000)),
        ("simplify", "`if t is v1 …`", _each(lambda at, _: f"t is v{at}"), (600, 6000)),
        ("check", "`if a is v1 or b is w1 …`", _each(lambda at, _: f"a is v{at} or b is w{at}"), (200, 2000)),
        ("check", "`if s starts with …`", _each(_prefix), (100, 1000)),
        ("check", "one `or` of `a is v1 and b is w1 …`", _either(1, _pair), (200, 2000)),
        ("simplify", "two `or`s of ranges", _either(2, _range), (200, 2000)),
        ("check", "`if s contains …`", _each(_substring), (100, 1000)),
        ("check", "a `let` for each rule", _lets, (10, 100)),
        ("verify", "a `let` for each rule", _lets, (10, 100)),
        ("check", "overlapping, on a `let`", _on_a_let, (20, 200)),
        ("check", "a score, and a monotone claim for each input", _score, (20, 200)),
    ]:
        for size in sizes:
            Path(f"{size}.rules").write_text("\n".join(lines(size, Random(1))))
        few, many = side_by_side(*(treec(command, f"{size}.rules") for size in sizes), repeats=3)
        counts = [f"{Path(f'{size}.rules').read_text().count(' then ') if lines is _id3 else size:,}" for size in sizes]
        row(command, name, counts[0], few.seconds, counts[1], many.seconds, many.seconds / few.seconds)
    few, many = side_by_side(*(treec("check", _folder(files, Random(1))) for files in (30, 300)), repeats=3)
    row("check", "a folder of SQL, by its files", 30, few.seconds, 300, many.seconds, many.seconds / few.seconds)


def _each(test):
    return lambda count, random: [f"if {test(at, random)} then c{random.randrange(9)}" for at in range(count)]


def _either(rules, option):
    def lines(count, random):
        tests = (" or ".join(option(count, random) for _ in range(count)) for _ in range(rules))
        return [*(f"if {test} then c{at}" for at, test in enumerate(tests)), "otherwise p"]

    return lines


def _pair(count, random):
    return f"a is v{random.randrange(count)} and b is w{random.randrange(count)}"


def _range(count, random):
    return f"x between {(low := random.randrange(50 * count))} and {low + random.randrange(20)}"


def _substring(_, random):
    return f"s contains {''.join(random.choices('ABCDEFGHIJ', k=random.randint(4, 7)))}"


def _prefix(_, random):
    return f"s starts with {''.join(random.choices('ABCDEFGHIJ', k=4))}"


def _id3(count, random):
    """About that many rules: a third of the labels are flipped, and a leaf then has three or four rows."""
    lines = ["a,b,c,d,e,s,t,y"]
    for _ in range(count * 10 // 3):
        numbers, texts = random.choices(range(1000), k=5), random.choices("klmn", k=2)
        label = "pq"[(sum(numbers[:2]) > 1000) ^ (random.random() < 0.35)]
        lines.append(",".join([*map(str, numbers), *texts, label]))
    Path("noisy.csv").write_text("\n".join(lines))
    run(treec("build", "noisy.csv", "--method", "id3", "-o", f"id3-{count}.rules"))
    return Path(f"id3-{count}.rules").read_text().splitlines()


def _on_a_let(count, random):
    lines = overlapping(count, random, columns=12).splitlines()
    rules = (line.replace("x11 ", "share ") for line in lines[12:])
    return [*lines[:12], "let share = 100 * x1 / x2", *rules, "otherwise p"]


def _lets(count, random):
    forms, names = ["{} / {}", "{} - {}", "100 * {} / {}", "{} + 2 * {}"], [f"x{at}" for at in range(count)]
    lets = (f"let d{at} = {random.choice(forms).format(*random.sample(names, 2))}" for at in range(count))
    tests = _each(lambda at, _: f"d{at} > {random.randint(1, 50)} and {random.choice(names)} > {random.randint(1, 50)}")
    return [*lets, *tests(count, random), "otherwise p"]


def _folder(files, random):
    """Of dbt models, each with three CASEs."""

    def case(at):
        whens = (f"when amount < {bound} and region = 'r{at}' then {bound}" for bound in random.sample(range(999), 5))
        return f"case {' '.join(whens)} else 0 end as c{at}"

    (folder := Path(f"{files}-models")).mkdir()
    for at in range(files):
        (folder / f"{at}.sql").write_text(f"select {', '.join(map(case, range(3)))} from {{{{ ref('orders') }}}}")
    return folder


def _score(count, random):
    names = [f"x{at}" for at in range(count // 5)]
    rules = (f"if {name} >= {random.randrange(100)} then add {random.randint(1, 30)}" for name in names * 5)
    return ["score risk", *rules, *(f"assert more {name} never lowers risk" for name in names)]


def _edited(text, random):
    """With five rules given another outcome, and five others moved."""
    lines = text.splitlines()
    rules = [at for at, line in enumerate(lines) if line.startswith("if")]
    for at in random.sample(rules, 5):
        lines[at] += "2"
    for at in random.sample(rules, 5):
        lines.insert(random.choice(rules), lines.pop(at))
    return "\n".join(lines)
