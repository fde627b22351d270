"""Tests, formulas and values as HTML, and the anchors of rules."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from markupsafe import Markup

from treec.errors import visible
from treec.rules.ast import RuleSet
from treec.rules.conditions import Test
from treec.rules.expressions import Arithmetic, Column, Expression
from treec.rules.phrase import formula_phrase
from treec.rules.spelling import spell
from treec.rules.statements import Rule, Scorecard, labels_of
from treec.rules.types import Outcome
from treec.rules.words import Wording


class Link(NamedTuple):
    """A rule, with the id of its row on the page."""

    anchor: str
    label: str
    rule: Rule
    # The definition that it is in, unless that is the answer.
    definition: str | None
    is_of_score: bool


def links_of(rules: RuleSet) -> dict[str | None, list[Link]]:
    """The rules of each definition by its name, and those of the answer under None."""

    def listed(prefix: str, own: Sequence[Rule], name: str | None = None, is_score: bool = False) -> list[Link]:
        labelled = enumerate(zip(labels_of(own), own, strict=True))
        return [Link(f"{prefix}-{at}", label, rule, name, is_score) for at, (label, rule) in labelled]

    links: dict[str | None, list[Link]] = {None: [] if rules.passed_on else listed("rule", rules.rules)}
    for at, each in enumerate(rules.definitions):
        links[each.name] = listed(f"rule-{at}", each.rules, each.name, isinstance(each.expression, Scorecard))
    return links


def column_html(name: str) -> Markup:
    return Markup('<span class="column">{}</span>').format(visible(name))


def value_html(value: Outcome) -> Markup:
    if isinstance(value, str):
        return Markup('<b class="text">{}</b>').format(visible(value)) if value else Markup("<i>empty text</i>")
    return Markup("<i>no value</i>") if value is None else Markup('<b class="value">{}</b>').format(spell(value))


def message_html(message: str) -> Markup:
    """A message for the terminal as a sentence, with what it has in backticks marked as names."""
    parts = enumerate(re.split("`([^`]+)`", message if message.endswith("?") else f"{message}."))
    return Markup().join(column_html(part) if at % 2 else visible(part) for at, part in parts)


def words_html(test: Test, rules: RuleSet) -> Markup:
    """All that a user wrote passes through the three functions, which escape it."""
    return Markup(Wording(rules, column_html, value_html, Markup('<span class="joint">{}</span>').format)(test))


def formula_html(expression: Expression) -> Markup:
    if isinstance(expression, Arithmetic):
        return Markup(expression.written(formula_html))
    if isinstance(expression, Column):
        return column_html(expression.name)
    return Markup("<b>{}</b>").format(formula_phrase(expression))
