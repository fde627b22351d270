"""Tests, formulas and values as HTML."""

from markupsafe import Markup

from treec.errors import visible
from treec.rules.ast import RuleSet
from treec.rules.conditions import Test
from treec.rules.expressions import Arithmetic, Column, Expression
from treec.rules.phrase import formula_phrase
from treec.rules.spelling import spell
from treec.rules.types import Outcome
from treec.rules.words import Wording


def column_html(name: str) -> Markup:
    return Markup('<span class="column">{}</span>').format(visible(name))


def value_html(value: Outcome) -> Markup:
    if isinstance(value, str):
        return Markup('<b class="text">{}</b>').format(visible(value))
    return Markup("<i>no value</i>") if value is None else Markup("<b>{}</b>").format(spell(value))


def words_html(test: Test, rules: RuleSet) -> Markup:
    """All that a user wrote passes through the three functions, which escape it."""
    return Markup(Wording(rules, column_html, value_html, Markup('<span class="joint">{}</span>').format)(test))


def formula_html(expression: Expression) -> Markup:
    if isinstance(expression, Arithmetic):
        return Markup(expression.written(formula_html))
    if isinstance(expression, Column):
        return column_html(expression.name)
    return Markup("<b>{}</b>").format(formula_phrase(expression))
