"""The Jinja2 environment, and the variables that every template gets."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from treec.emit import layout
from treec.emit.literals import javascript_literal, python_literal
from treec.errors import TreecError, counted, underline, visible
from treec.io.checksum import BLANK_CHECKSUM, with_checksum
from treec.io.files import InputFile
from treec.options import EmittingOptions
from treec.rules import spelling
from treec.rules.ast import RuleSet
from treec.rules.conditions import Pattern, Relation
from treec.rules.describe import bounds_of, describe
from treec.rules.expressions import Expression
from treec.rules.fingerprint import fingerprint
from treec.rules.lower import Formula, lower_rules
from treec.rules.phrase import formula_phrase, phrase, terms_in
from treec.rules.spelling import cell_text, quote, spell
from treec.rules.statements import GAP, DecisionList, Definition, Rule, Scorecard, labels_of
from treec.rules.statistics import amount, percent, whole_rows, written
from treec.rules.types import Outcome

if TYPE_CHECKING:
    from jinja2 import Environment


class Origin(NamedTuple):
    """Where rules came from, for the header of each output."""

    method: str = "compiled from written rules"


class Decision(NamedTuple):
    label: str
    rule: Rule
    formula: Formula

    @property
    def outcome(self) -> Outcome:
        return self.rule.outcome


class Defined(NamedTuple):
    """A definition as a template sees it."""

    name: str
    kind: Literal["let", "score", "output"]
    definition: Definition
    expression: Expression | Scorecard | DecisionList
    decisions: list[Decision]
    otherwise: Rule | None


@dataclass(frozen=True)
class Program:
    """Rules as a template sees them."""

    rules: RuleSet
    origin: Origin
    # For the report: how the rules were learned, what was noticed, and the command line.
    training: Any = None
    notices: Sequence[str] = ()
    command: str | None = None
    # A user's own.
    template: InputFile | None = None

    @cached_property
    def formulas(self) -> list[Formula]:
        return lower_rules(self.rules)

    @cached_property
    def decisions(self) -> list[Decision]:
        """The rules that have a test."""
        return _decisions(self.rules.rules, self.formulas)

    @cached_property
    def definitions(self) -> list[Defined]:
        defined = []
        for each in self.rules.definitions:
            body = each.expression
            kind: Any = "let" if isinstance(body, Expression) else "score" if isinstance(body, Scorecard) else "output"
            decisions = _decisions(each.rules, lower_rules(self.rules, each.rules))
            defined.append(Defined(each.name, kind, each, body, decisions, _otherwise(each.rules)))
        return defined

    @property
    def otherwise(self) -> Rule | None:
        return None if self.rules.passed_on else _otherwise(self.rules.rules)

    def render(self, template: str, **extra: Any) -> str:
        """Fill one of treec's templates."""
        return with_checksum(render(template, **self.variables, **extra))

    @cached_property
    def variables(self) -> dict[str, Any]:
        return {
            "rules": self.rules,
            "otherwise": self.otherwise,
            "columns": list(self.rules.used_columns.values()),
            "origin": self.origin,
            "fingerprint": fingerprint(self.rules),
            "checksum": BLANK_CHECKSUM,
            "phrase": lambda test: phrase(test, self.rules),
        }


def render_rules(program: Program) -> str:
    return program.render("rules.j2", terms_of=terms_in(program.rules))


def render_own(program: Program, _: EmittingOptions) -> str:
    """Fill a user's own template, in Jinja2's sandbox."""
    from jinja2 import TemplateSyntaxError, meta

    if (file := program.template) is None:
        raise TreecError("there is no template to fill", hint="give --template FILE")
    text, path, environment = file.read_text(), file.path, _environment(sandboxed=True)
    variables = program.variables | {"decisions": program.decisions, "definitions": program.definitions}
    try:
        if _is_basic(program.rules) or "definitions" in meta.find_undeclared_variables(environment.parse(text)):
            return with_checksum(environment.from_string(text).render(variables))
    except TemplateSyntaxError as error:
        raise TreecError(f"{error.message}", source=str(path), line=error.lineno) from None
    except Exception as error:  # a template is a program, and can fail in any way
        hint = f"a template's variables are {', '.join(variables)}"
        raise TreecError(f"the template failed: {error}", source=str(path), hint=hint) from None
    message = "the rules have definitions, patterns, orders or tests of two columns, which this template may miswrite"
    hint = "a template that provides for them uses the variable `definitions`"
    raise TreecError(message, source=str(path), hint=hint)


def _decisions(rules: Sequence[Rule], formulas: Sequence[Formula]) -> list[Decision]:
    return [decision for decision in map(Decision, labels_of(rules), rules, formulas) if decision.rule.test is not None]


def _otherwise(rules: Sequence[Rule]) -> Rule | None:
    return rules[-1] if rules and rules[-1].test is None else None


def _is_basic(rules: RuleSet) -> bool:
    """Whether it is one list of rules, which compare inputs with constants in their natural order."""
    has_order = any(column.order for column in rules.used_columns.values())
    return not (rules.definitions or has_order or any(isinstance(c, Relation | Pattern) for c in rules.conditions))


def render(template: str, **variables: Any) -> str:
    return _environment().get_template(template).render(variables)


def _shown(value: Any) -> str:
    """A value of an example row, which may be one that no rule can spell."""
    return "NaN" if value != value else spell(value)


def _assignments(row: Mapping[str, Any]) -> list[str]:
    return [f"{spell(name)} = {_shown(value)}" for name, value in row.items()]


@cache
def _environment(sandboxed: bool = False) -> Environment:
    from jinja2 import Environment, PackageLoader, StrictUndefined
    from jinja2.sandbox import SandboxedEnvironment

    from treec.emit import markup
    from treec.io.cache import template_cache

    environment = (SandboxedEnvironment if sandboxed else Environment)(
        loader=PackageLoader("treec_templates", ""),
        bytecode_cache=None if sandboxed else template_cache(),
        auto_reload=False,
        # Folding constants would bake the filters' results into the cache.
        optimized=False,
        undefined=StrictUndefined,
        autoescape=lambda name: bool(name and name.endswith(".html.j2")),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        extensions=["jinja2.ext.do"] * sandboxed,
    )
    environment.filters.update(
        spell=spell,
        quote=quote,
        cell=cell_text,
        visible=visible,
        underline=underline,
        counted=counted,
        percent=percent,
        amount=amount,
        whole_rows=whole_rows,
        counts=written,
        shown=_shown,
        assignments=_assignments,
        flat=chain.from_iterable,
        described=describe,
        aligned=layout.aligned,
        tabulated=layout.tabulated,
        paragraphs=layout.paragraphs,
        formula=formula_phrase,
        fitted=layout.fitted,
        wrapped=layout.wrapped,
        with_padding=layout.with_padding,
        kind=lambda node: type(node).__name__,
        python=python_literal,
        javascript=javascript_literal,
    )
    environment.tests.update(computed=lambda result: isinstance(result, Expression), gap=lambda result: result is GAP)
    environment.policies["json.dumps_kwargs"] = {"default": cell_text}
    environment.globals.update(
        bounds_of=bounds_of, labels_of=labels_of, markup=markup, phrase_of=phrase, cells=spelling
    )
    return environment
