"""Dead rules and a gap, by one incremental Z3 solver: z3_check.py FILE.rules

It has one Boolean for each bound and value, which is many times faster here than Z3's arithmetic, and gives Z3 one
script, which is faster than building terms in Python. It reads just the tests that tests/support/tables_of_rules.py
writes, and prints the lines of the dead rules, then `gap`.
"""

import re
import sys
from collections import defaultdict
from functools import cache
from itertools import combinations, pairwise
from pathlib import Path

import z3

script = ["(set-logic QF_FD)"]


@cache
def flag(name):
    script.append(f"(declare-const |{name}| Bool)")
    return f"|{name}|"


def named(term):
    """Only a literal can be assumed."""
    script.append(f"(assert (= {(name := flag(len(script)))} {term}))")
    return name


@cache
def condition(text):
    name, operator, value = text.split(" ", 2)
    if operator == "in":
        letters = (flag(f"{name} is {letter}") for letter in re.findall(r"\w", value))
        return named(f"(or {' '.join(letters)})")
    if operator == "is":  # `is not 0.5`, which no bound is near enough to matter to
        return flag(text)
    at_least = flag(f"{name} >= {value}")
    return at_least if operator == ">=" else f"(not {at_least})"


def literals(text):
    if bracketed := re.fullmatch(r"\((.*)\) and (.*)", text):
        choices = " ".join(f"(and {literals(part)})" for part in bracketed[1].split(" or "))
        return f"{named(f'(or {choices})')} {literals(bracketed[2])}"
    return " ".join(map(condition, text.split(" and ")))


source, bounds, asked = Path(sys.argv[1]).read_text(), defaultdict(set), []
for name, value in re.findall(r"(\w+) (?:<|>=) (\d+)", source):
    bounds[name].add(int(value))
for name, values in bounds.items():
    for low, high in pairwise(sorted(values)):
        script.append(f"(assert (=> {flag(f'{name} >= {high}')} {flag(f'{name} >= {low}')}))")
for name in re.findall(r"input (\w+): text", source):
    for first, second in combinations("abcdef", 2):
        script.append(f"(assert (not (and {flag(f'{name} is {first}')} {flag(f'{name} is {second}')})))")

for line, text in enumerate(source.splitlines(), 1):
    if rule := re.fullmatch(r"if (.*) then \w+", text):
        parts = literals(rule[1])
        script.append(f"(check-sat-assuming ({parts})) (assert (not (and {parts})))")
        asked.append(line)
*verdicts, last = z3.Z3_eval_smtlib2_string(z3.main_ctx().ref(), "\n".join([*script, "(check-sat)"])).split()
print(*(line for line, verdict in zip(asked, verdicts, strict=True) if verdict == "unsat"), "gap" * (last == "sat"))
