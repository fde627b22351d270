"""Choose the columns: what is to be learned, and from what."""

from collections.abc import Collection
from dataclasses import replace

from treec.errors import TreecError
from treec.io.sheet import Sheet
from treec.options import LearningOptions, matching
from treec.rules.ast import RuleSet
from treec.rules.definitions import needs
from treec.rules.statements import Definition, Input, names_in
from treec.rules.types import Type
from treec.training.derived import read_lets
from treec.training.methods import choose_method, kept_score
from treec.training.task import Task


def choose_columns(sheet: Sheet, options: LearningOptions, kept: RuleSet, held_out_by: Collection[str] = ()) -> Task:
    """Give each column its role. `held_out_by` are those that --holdout names.

    The target is the one named; or else the kept output, or the one that the source declares, or the last that is free.
    """
    names = [name for name in sheet.names if name]
    if not names:
        raise sheet.error("there are no columns here")
    types = {sheet.own_name(name): kind for name, kind in options.type.items()}
    weight = sheet.own_name(options.weight) if options.weight else sheet.weight
    defined, is_refit = {definition.name for definition in kept.definitions}, options.refit is not None
    method, lets = choose_method(options, kept), read_lets(options.let, sheet, kept, is_refit)

    named = sheet.own_name(options.target) if options.target else _kept_target(kept, method, names, is_refit)
    (chosen, fitting), (ignored, unwanted) = _listed(options.only, sheet), _listed(options.ignore, sheet)
    only = [*chosen, *fitting]
    # A pattern is for inputs, and yields to a column that is named in full.
    ignored += (name for name in unwanted if name not in (named or sheet.target, *chosen))
    taken = dict.fromkeys(ignored, "--ignore names it")
    taken |= {name: "--holdout names it" for name in held_out_by if name != named}
    taken |= {weight: "it is the weight"} if weight else {}
    for name in (name for name in chosen if name in held_out_by and name != named):
        raise TreecError(f"--only names `{name}`, which is no input, since --holdout names it")
    named = named or (sheet.target if sheet.target not in taken else None)
    unusable = {**sheet.ignored, **{name: f"it holds {what}" for name, what in sheet.opaque.items()}}
    target = named or next((name for name in reversed(names) if name not in taken | unusable), names[-1])
    operands = [name for let in lets for name in let.uses if name not in (*defined, *(let.name for let in lets))]
    if target in (*taken, *operands) or (target in kept.columns and target not in defined):
        raise TreecError(f"`{target}` is the target, so it can have no other use", hint="choose another --target")

    left_out = {name: "--only does not name it" for name in names if only and name not in (*only, target)}
    passed_over = [*left_out, *ignored]
    left_out |= {name: why for name, why in unusable.items() if name not in (*chosen, target)} | taken
    left_out |= {name: "the kept rules define its name" for name in names if name in defined and name != target}
    # Kept rules must mean what they did, so their spelling of a name prevails, and so do their declarations.
    spelling = {sheet.own_name(name): name for name in kept.used_columns}
    for name in (name for name in passed_over if is_refit and spelling.get(name) in names_in(kept.all_rules)):
        hint = "a refit starts from them as they are; take its tests out first, or learn afresh"
        raise TreecError(f"the old rules test `{name}`, so it cannot be left out", hint=hint)
    inputs = [spelling.get(name, name) for name in names if name != target and name not in left_out]
    wanted: dict[str, Input | Type | None] = {name: types.get(name) for name in (*inputs, target)}
    wanted |= {name: types.get(name) for name in operands}
    declared = {name: column for name, column in kept.columns.items() if name not in defined}
    wanted |= {name: column for name, column in declared.items() if name in wanted or name in kept.used_columns}
    if kept.outcomes and method != "score":
        wanted[target] = Input(target, kept.outcome_type, values=kept.outcomes)
    wanted |= {weight: Type.NUMBER} if weight and weight not in kept.used_columns else {}

    def input_named(option: str, name: str) -> str:
        if name in (*defined, *(let.name for let in lets)):
            raise TreecError(f"{option} takes an input, and `{name}` is computed")
        if (name := spelling.get(own := sheet.own_name(name), own)) not in inputs:
            raise TreecError(f"{option} names `{name}`, which is no input: {left_out.get(own, 'it is the target')}")
        return name

    orders = {input_named("--order", name): order for name, order in options.order.items()}
    for name in [name for name in orders if name in declared and declared[name].order]:
        if not is_refit or tuple(map(str.strip, orders.pop(name))) not in ((), declared[name].order):
            raise TreecError(f"--order names `{name}`, which has its order in the kept rules")
    directions = {input_named("--monotone", name): 1 if way == "up" else -1 for name, way in options.monotone.items()}
    return Task(
        options,
        method,
        target,
        bool(named),
        inputs,
        weight,
        wanted,
        left_out,
        kept,
        chosen,
        passed_over,
        is_target_typed=target in types,
        lets=lets,
        orders={**orders},
        directions=_with_kept_directions(directions, kept, lets, inputs) if method == "score" or directions else {},
    )


def _kept_target(kept: RuleSet, method: str, names: list[str], is_refit: bool) -> str | None:
    """The column that the kept output is named after; or, for a refit, the one that its score was learned for."""
    if kept.output and kept.output.name in names and method != "score":
        return kept.output.name
    score = kept_score(kept) if is_refit else None
    return next((name for name in names if score and score.name in (f"{name}_score", f"{name}_estimate")), None)


def _with_kept_directions(
    directions: dict[str, int], kept: RuleSet, lets: tuple[Definition, ...], inputs: list[str]
) -> dict[str, int]:
    """With the claims about a kept score, which the new rules must keep too."""
    score = kept_score(kept)
    claims = (claim for claim in kept.monotone if score and claim.target == score.name and claim.column in inputs)
    directions = {claim.column: 1 if claim.is_rising else -1 for claim in claims} | directions
    with_lets = replace(kept, definitions=(*kept.definitions, *lets))
    for let in lets:
        for name in sorted(needs(with_lets, [let.name]) & directions.keys()):
            message = f"the score is to be monotone in `{name}`, which rules on `{let.name}` could undo"
            raise TreecError(message, hint="leave out the --let or the --monotone")
    return directions


def _listed(given: tuple[str, ...], sheet: Sheet) -> tuple[list[str], list[str]]:
    """The columns that an option names, and those that fit its patterns. `a,b` is two, unless a column is so called."""
    parts = [part for name in given for part in ([name] if name in sheet.names else name.split(","))]
    found = {part: matching(part, sheet.names) for part in parts}
    named = [sheet.own_name(part) for part, names in found.items() if names is None]
    return named, [name for names in found.values() for name in names or ()]
