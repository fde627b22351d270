"""Random templates are rendered by Jinja in every way and run in SQLite, and no finding may be refuted."""

import random
import re
import sqlite3
from itertools import product

from jinja2 import Template

import treec

SETTINGS = [dict(zip("abL", each, strict=True)) for each in product([0, 1], [0, 1], [[], [1], [3, 1], [0, 2, 4]])]
ROWS = list(product([None, *(half / 2 for half in range(-1, 10))], [None, 0, 1, 2, 3, 4]))


def random_test(rng, values):
    def comparison():
        return f"{rng.choice('xxxy')} {rng.choice(['<', '>', '<=', '>=', '='])} {rng.choice(values)}"

    forms = [
        f"{comparison()} {rng.choice(['and', 'or'])} {comparison()}",
        f"{{% if a %}} {comparison()} {{% else %}} {comparison()} {{% endif %}}",
        f"{comparison()} {{% if b %}} or {comparison()} {{% endif %}}",
        f"{comparison()} {{% for w in L %}} or x = {{{{ w }}}} {{% endfor %}}",
    ]
    return rng.choice([comparison()] * 6 + forms)


def random_lines(rng, values, depth=0):
    for _ in range(rng.randint(1, 2) if depth else 3):
        kind = rng.random() if depth < 2 else 1
        if kind < 0.2:
            yield from [f"{{% if {rng.choice('ab')} %}}", *random_lines(rng, values, depth + 1)]
            yield from ["{% else %}", *random_lines(rng, values, depth + 1)] if kind < 0.1 else []
            yield "{% endif %}"
        elif kind < 0.3:
            yield from ["{% for v in L %}", *random_lines(rng, [*values, "{{ v }}"], depth + 1), "{% endfor %}"]
        else:
            yield f"when {random_test(rng, values)} then LINE"


def test_no_rendering_takes_a_dead_branch(write):
    rng, engine, dead = random.Random(1), sqlite3.connect(":memory:"), 0
    engine.execute("create table t (x, y)")
    engine.executemany("insert into t values (?, ?)", ROWS)
    for _ in range(60):
        lines = ["select case when x = 9 then 0", *random_lines(rng, "1234"), "end from t"]
        text = "\n".join(re.sub("LINE", str(number), line) for number, line in enumerate(lines, 1))
        (checked,) = treec.audit(write("a.sql", text), allow_empty=True)
        assert all("over 64 ways" in case.reason for case in checked.skipped), text
        template = Template(text)
        taken = {line for setting in SETTINGS for (line,) in engine.execute(template.render(setting))}
        errors = {finding.line for finding in checked.findings if finding.severity == "error"}
        assert not errors & taken, text
        dead += len(errors)
    engine.close()
    assert dead > 5
