"""`simplify`: shorter rules, with a proof."""

from dataclasses import replace
from typing import Any

from treec.api.load import RulesLike, load
from treec.api.rules import Rules, remembering_inputs
from treec.checker import simplify as shortening
from treec.checker.diff import Comparison
from treec.checker.solver import DEFAULT_BUDGET, Budget
from treec.emit.render import Origin
from treec.errors import TreecError
from treec.rules.runnable import runnable


@remembering_inputs
def simplify(rules: RulesLike, *, assume_declared: bool = False, budget: int = DEFAULT_BUDGET, **options: Any) -> Rules:
    """Rules with fewer conditions that are proved to give the same answer on every row. SQL keeps SQL's meaning."""
    loaded, allowance = load(rules, **options), Budget(budget)
    longer = runnable(loaded.ast, "simplify", in_sql=True)
    longer = replace(longer, query=longer.query and replace(longer.query, labels=(), clauses=(), table=None))
    shorter = shortening.simplify(longer, assume_declared, allowance)
    # Each step was proved, but the whole is proved again, by other means, before anyone relies on it.
    if change := next(Comparison(longer, shorter, assume_declared, allowance).changes(), None):
        if change.possible:
            message = "a shorter form was found but not proved the same, as arithmetic is not followed exactly"
            raise TreecError(message, hint="`treec check` lists the rules and conditions that can go")
        raise AssertionError(f"simplifying changed the answer for {change.example}")
    notices = loaded.with_caveats_told().notices if loaded.ast.query else ()
    return replace(loaded, ast=shorter, origin=Origin("simplified"), training=None, notices=notices)
