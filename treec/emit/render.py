"""The Jinja2 environment, and the variables that every template gets."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from itertools import chain
from typing import TYPE_CHECKING, Any

from treec.emit import python_literals
from treec.errors import TreecError, counted, visible
from treec.io.checksum import BLANK_CHECKSUM, with_checksum
from treec.rules.ast import Outcome, Rule, RuleSet, Source, Test
from treec.rules.describe import bounds_of, describe
from treec.rules.fingerprint import fingerprint
from treec.rules.lower import Formula, lower_rules
from treec.rules.spelling import (
    BOOLEANS,
    ISO_DATE,
    MISSING_MARKERS,
    PLAIN_NUMBER,
    THOUSANDS_POINTS,
    cell_text,
    quote,
    spell,
)
from treec.rules.statistics import percent, written

if TYPE_CHECKING:
    from jinja2 import Environment, Template


@dataclass(frozen=True)
class Origin:
    """Where rules came from, for the header of each output."""

    method: str = "compiled from written rules"
    # By column: how its cells were spelled in the data, where generated code will not read that spelling.
    converted: tuple[tuple[str, str], ...] = ()

    @property
    def with_thousands_points(self) -> list[str]:
        return [name for name, spelling in self.converted if THOUSANDS_POINTS in spelling]


@dataclass(frozen=True)
class Decision:
    label: str
    rule: Rule
    formula: Formula

    @property
    def outcome(self) -> Outcome:
        return self.rule.outcome


@dataclass(frozen=True)
class Program:
    """Rules as a template sees them."""

    rules: RuleSet
    origin: Origin

    @cached_property
    def decisions(self) -> list[Decision]:
        """The rules that have a test."""
        everything = map(Decision, self.rules.labels, self.rules.rules, lower_rules(self.rules))
        return [decision for decision in everything if decision.rule.test is not None]

    @property
    def otherwise(self) -> Rule | None:
        return self.rules.rules[-1] if self.rules.rules[-1].test is None else None

    def render(self, template: str | Source, **extra: Any) -> str:
        """Fill one of treec's templates, by name, or a user's own."""
        variables = {
            "rules": self.rules,
            "decisions": self.decisions,
            "otherwise": self.otherwise,
            "columns": list(self.rules.used_columns.values()),
            "origin": self.origin,
            "fingerprint": fingerprint(self.rules),
            "checksum": BLANK_CHECKSUM,
            "phrase": lambda test: phrase(test, self.rules),
            **extra,
        }
        text = render(template, **variables) if isinstance(template, str) else _render_users(template, variables)
        return with_checksum(text)


def render(template: str, **variables: Any) -> str:
    return _template(template).render(variables)


def phrase(test: Test, rules: RuleSet) -> str:
    """A test in the rule language."""
    return str(_template("language.j2").module.test(test, rules.columns))  # type: ignore[attr-defined]


def _template(name: str) -> Template:
    return _environment().get_template(name)


def _render_users(template: Source, variables: dict[str, Any]) -> str:
    from jinja2 import TemplateSyntaxError

    try:
        return _environment(sandboxed=True).from_string(template.text).render(variables)
    except TemplateSyntaxError as error:
        raise TreecError(f"{error.message}", source=template.name, line=error.lineno) from None
    except Exception as error:  # a template is a program, and can fail in any way
        hint = f"a template's variables are {', '.join(variables)}"
        raise TreecError(f"the template failed: {error}", source=template.name, hint=hint) from None


def _shown(value: Any) -> str:
    """A value of an example row, which may be one that no rule can spell."""
    return "NaN" if value != value else spell(value)


def _aligned(rows: list[list[Any]], left: int = 1) -> list[str]:
    """Lines of a plain-text table, whose first `left` columns are flush left and the others flush right."""
    cells = [[f"{cell:,}" if isinstance(cell, int) else visible(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    padded = (
        (cell.ljust(widths[at]) if at < left else cell.rjust(widths[at]) for at, cell in enumerate(row))
        for row in cells
    )
    return ["  ".join(row).rstrip() for row in padded]


@cache
def _environment(sandboxed: bool = False) -> Environment:
    from jinja2 import Environment, FunctionLoader, StrictUndefined
    from jinja2.sandbox import SandboxedEnvironment

    from treec.emit.template_cache import template_cache

    environment = (SandboxedEnvironment if sandboxed else Environment)(
        loader=FunctionLoader(lambda name: files("treec_templates").joinpath(name).read_text(encoding="utf-8")),
        bytecode_cache=None if sandboxed else template_cache(),
        # Folding constants would bake the filters' results into the cache.
        optimized=False,
        undefined=StrictUndefined,
        autoescape=lambda name: bool(name and name.endswith(".html.j2")),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        extensions=["jinja2.ext.do"],
    )
    environment.filters.update(
        spell=spell,
        quote=quote,
        cell=cell_text,
        visible=visible,
        counted=counted,
        percent=percent,
        counts=written,
        shown=_shown,
        item_of=lambda index, items: items[index],
        flat=chain.from_iterable,
        described=describe,
        aligned=_aligned,
        kind=lambda node: type(node).__name__,
        python=python_literals.literal,
        python_operand=python_literals.operand,
        python_names=python_literals.variable_names,
    )
    environment.policies["json.dumps_kwargs"] = {"default": cell_text}
    environment.globals.update(
        bounds_of=bounds_of,
        cells={"markers": MISSING_MARKERS, "number": PLAIN_NUMBER, "date": ISO_DATE, "booleans": BOOLEANS},
    )
    return environment
