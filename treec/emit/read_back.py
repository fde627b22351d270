"""A dialect's forms, as the reader of SQL needs them in order to recognise what treec wrote."""

from collections.abc import Iterator
from dataclasses import replace

from treec.emit.dialect import Dialect
from treec.rules.conditions import Affix
from treec.rules.types import Type
from treec.syntax.sql.semantics import ENGINES, Form, Semantics


def semantics_of(dialect: Dialect | None) -> Semantics:
    """SQL of unknown origin has no forms."""
    if dialect is None:
        return Semantics()
    engine, forms = ENGINES.get(dialect.name, Semantics()), dict.fromkeys(_forms(dialect))
    return replace(engine, parser=dialect.parser, forms=tuple(form for form in forms if form.text), fold=dialect.fold)


def _forms(dialect: Dialect) -> Iterator[Form]:
    for kind in map(Type, dialect.types):
        guarded = dialect.forms_of(kind, ["guarded"])
        for variants in ([], ["spelled"], ["zoned"], ["zoned", "utc"], ["marked"]):
            forms = dialect.forms_of(kind, ["guarded", *variants], ["{w}"])
            # SQLite compares a boolean as text, so its `column` form is no boolean.
            if forms.true and forms.false and not forms.true.endswith("TRUE"):
                is_own = forms.column != "{c}"
                yield from (Form("true", kind, forms.true), Form("false", kind, forms.false)) if is_own else ()
            else:
                yield Form(
                    "column",
                    kind,
                    forms.column,
                    "UTC" if "zoned" in variants and forms.column != guarded.column else None,
                )
            if kind is not Type.TEXT or forms.literal != "{v}":  # any other guard on text is a plain comparison
                yield from (Form("blank", kind, forms.blank), Form("filled", kind, forms.filled))
            yield from (Form("stop", kind, dialect.stop.replace("{t}", stray)) for stray in forms.strays)
    text = dialect.forms_of(Type.TEXT, ["guarded"])
    yield from (Form("trimmed", Type.TEXT, form.trimmed) for form in (text, dialect.forms_of(Type.TEXT)))
    yield from [Form("literal", Type.TEXT, text.literal)] if text.literal != "{v}" else ()
    is_loose = ENGINES.get(dialect.name, Semantics()).has_loose_collation
    for affix, form in (*text.patterns.items(), *dialect.forms_of(Type.TEXT).patterns.items()):
        # Only treec's own form of the column rules out a loose collation, or the `contains` of a list.
        column = text.column if is_loose or affix == Affix.SUBSTRING else "{c}"
        yield from [Form(Affix(affix), Type.TEXT, form.replace("{x}", column))] if "{p}" not in form else ()
    yield Form("untyped", Type.TEXT, dialect.types[Type.TEXT].get("untyped", {}).get("blank", ""))
    yield from (Form(role, Type(kind), form) for role, kind, form in dialect.also_read)
