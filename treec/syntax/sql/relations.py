"""A comparison of two things, neither of which is a constant that the rule language could compare with."""

from typing import Any

from sqlglot import exp

from treec.rules.blanks import NAN
from treec.rules.conditions import Compare, IsMissing, Not, Op, Relation, Test, all_of, any_of
from treec.rules.expressions import Opaque
from treec.rules.source import Place
from treec.rules.types import Type
from treec.syntax.sql.inputs import Inputs
from treec.syntax.sql.parsing import bare

_OPPOSITES = {Op.LT: Op.GE, Op.LE: Op.GT, Op.GT: Op.LE, Op.GE: Op.LT, Op.EQ: Op.NE, Op.NE: Op.EQ}


def related(left: Any, op: Op, right: Any, inputs: Inputs, place: Place | None, truth: bool) -> Test | None:
    """A test that is `truth` on just the rows where the comparison is. None unless the sides are totally ordered."""
    sides = [bare(left), bare(right)]
    if not all(_is_one_value(inputs.operand(side).node) for side in sides):
        return None
    kind = inputs.shared_type(sides, Type.NUMBER if op.is_order else Type.TEXT)
    if kind and (kind.is_ordered or not op.is_order) and (kind is not Type.TEXT or _are_read_alike(sides, inputs)):
        casts = [inputs.operand(side).type is not None for side in sides]
        is_loose = kind is Type.TEXT and inputs.semantics.has_loose_collation
        converted = [inputs.has_form(side) if is_loose else None for side in sides]
        do_casts_matter = kind is Type.DATE or (kind is Type.NUMBER and inputs.semantics.casts_blank_to_zero)
        first, second = map(inputs.use, sides, [kind] * 2, casts if do_casts_matter else converted)
        if first != second:
            relation = Relation(first, op, second, place=place)
            return _with_nan(relation, casts, inputs, truth) if kind is Type.NUMBER else relation
    if inputs.semantics.nan == "unordered" and op.is_order and not any(side.is_string for side in sides):
        return None
    # Whatever the type or the collation, one side is less, or the two are equal, or it is greater.
    ordered = sorted(sides, key=lambda side: (isinstance(side, exp.Literal), inputs.opaque(side).sql))
    one, other = map(inputs.opaque, ordered)
    sign = inputs.define_as(Opaque(f"compare({one}, {other})", (one, other)), Type.NUMBER, place)
    return Compare(sign, op if ordered[0] is sides[0] else op.mirrored, 0.0, place=place)


def _is_one_value(node: Any) -> bool:
    is_quantifier = isinstance(node, exp.Anonymous) and node.name.upper() in ("ALL", "ANY", "SOME")
    is_many = isinstance(node, exp.Any | exp.All | exp.Tuple | exp.Array | exp.Struct)
    return not (is_quantifier or is_many or node.find(exp.Collate))


def _are_read_alike(sides: list[Any], inputs: Inputs) -> bool:
    """A plain cast to text may turn equal numbers into unequal texts."""
    has_cast = any(isinstance(side, exp.Cast) and not inputs.has_form(side) for side in sides)
    return not has_cast and inputs.has_form(sides[0]) == inputs.has_form(sides[1])


def _with_nan(relation: Relation, casts: list[bool], inputs: Inputs, truth: bool) -> Test:
    """A relation takes NaN to lie above every number. This puts it where the engine has it."""
    is_zero = inputs.semantics.casts_blank_to_zero and any(casts)
    if not is_zero and inputs.semantics.nan != "unordered":
        return relation
    names, place = (relation.column, relation.other), relation.place
    op = relation.op if truth else _OPPOSITES[relation.op]
    blank, filled = ([Compare(name, sign, NAN, place=place) for name in names] for sign in (Op.EQ, Op.NE))
    cases = [all_of(Relation(names[0], op, names[1], place=place), *filled)]
    if is_zero:
        first, second = (0.0 if is_cast else NAN for is_cast in casts)
        cases.append(all_of(blank[0], filled[1], Compare(names[1], op.mirrored, first, place=place)))
        cases.append(all_of(blank[1], filled[0], Compare(names[0], op, second, place=place)))
        passing = (Op.LT, Op.LE, Op.NE) if casts[0] else (Op.GT, Op.GE, Op.NE)
        cases += [all_of(*blank)] * (op in ((Op.LE, Op.GE, Op.EQ) if all(casts) else passing))
    elif (relation.op is Op.NE) == truth:
        cases.append(all_of(any_of(*blank), *(IsMissing(name, negated=True, place=place) for name in names)))
    return any_of(*cases) if truth else Not(any_of(*cases))
