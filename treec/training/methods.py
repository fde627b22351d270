"""Choose the method, and refuse the options that do not go with it."""

from collections.abc import Iterable
from dataclasses import replace

from treec.errors import TreecError
from treec.options import LearningOptions, flag_of
from treec.rules.ast import RuleSet
from treec.rules.statements import Definition, Scorecard
from treec.rules.types import Type

_FOR_CLASSES = ("tree", "trace", "exact", "balance", "cost", "otherwise")
_FOR_SCORES = ("event", "bands", "flag", "monotone")
MOST_BANDS = 26  # one for each letter


def choose_method(options: LearningOptions, kept: RuleSet) -> str:
    """As the options have it. A continuous target may yet turn `compact` into `score`."""
    wants_tree = options.tree or options.trace
    is_score = bool(options.event or kept.passed_on) or options.method == "score"
    method = options.method or ("score" if is_score else "id3" if wants_tree else "compact")
    if options.refit is not None:
        _refuse(options, ("tree", "trace", "exact"), "--refit", "leave out --refit, to learn afresh")
        if method == "id3":
            raise TreecError("--method id3 does not apply to --refit", hint="leave out --refit, to learn afresh")
    if options.bands and options.bands > MOST_BANDS:
        raise TreecError(f"--bands takes at most {MOST_BANDS}, since they are named A to Z")
    if method == "score":
        _refuse(options, _FOR_CLASSES, "a score", "--flag sets where a score decides, and --weight what a row counts")
        if kept.rules and kept_score(kept) is None:
            cause = "--event" if options.event else "--method score"
            message = f"{options.start_flag} names a list of rules, and a score can keep only a score's"
            hint = f"leave out {cause} to start from the list, whose outcomes the target must then hold"
            raise TreecError(message, hint=f"{hint}; or leave out {options.start_flag} to learn a score afresh")
        return method
    if is_score:
        raise TreecError(f"{'--event' if options.event else 'a kept score'} cannot go with --method {method}")
    if wants_tree and method != "id3":
        raise TreecError("--tree and --trace show the ID3 tree, so they cannot go with --method compact")
    for flag in _given(options, ("max_rules", "min_rows")) if method == "id3" or options.exact else ():
        raise TreecError(f"{flag} cannot go with {'--exact' if options.exact else 'id3'}, which fits every row")
    if method == "id3":
        _refuse(options, ["otherwise"], "id3, whose rules are the leaves of its tree")
    return method


def needs_classes(options: LearningOptions, kept: RuleSet) -> str | None:
    """What was given, if anything, that keeps a continuous target from being learned as a number."""
    given = [*_given(options, _FOR_CLASSES), *[f"--method {options.method}"] * bool(options.method)]
    return next(iter(given), options.start_flag if kept.rules and kept_score(kept) is None else None)


def refuse_for_list(options: LearningOptions) -> None:
    _refuse(
        options,
        _FOR_SCORES,
        "a list of rules",
        "--event CLASS learns a score for a class, and --method score one for a number",
    )


def kept_score(kept: RuleSet) -> Definition | None:
    """The one that learning adds rules to."""
    return next((each for each in reversed(kept.definitions) if isinstance(each.expression, Scorecard)), None)


def with_card(score: Definition, card: Scorecard) -> Definition:
    return replace(score, type=Type.INTEGER if card.scale == 1 else Type.NUMBER, expression=card)


def _given(options: LearningOptions, names: Iterable[str]) -> list[str]:
    return [flag_of(name) for name in names if getattr(options, name)]


def _refuse(options: LearningOptions, names: Iterable[str], what: str, hint: str | None = None) -> None:
    for flag in _given(options, names):
        raise TreecError(f"{flag} does not apply to {what}", hint=hint)
