"""Rules as a program holds them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import wraps
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec

from treec.emit.render import Origin, Program, render
from treec.emit.targets import TARGETS, target_named, targets_of
from treec.io.files import InputFile
from treec.io.outputs import Writer
from treec.io.reads import recording_reads
from treec.notices import Notice
from treec.options import BuildingOptions, EmittingOptions, ReadingOptions, names_in, refuse_others
from treec.rules.ast import Caveat, RuleSet
from treec.rules.conditions import Test
from treec.rules.definitions import answer_name
from treec.rules.fingerprint import fingerprint
from treec.rules.phrase import phrase
from treec.rules.runnable import is_runnable, runnable
from treec.rules.types import Outcome

if TYPE_CHECKING:
    from treec.emit.deployed import Deployed
    from treec.evaluate.evaluator import Coding
    from treec.evaluate.scoring import Scored
    from treec.training.result import Training

_Arguments = ParamSpec("_Arguments")


@dataclass(frozen=True, eq=False, repr=False)
class Rules:
    """Get them from `treec.learn`, `treec.load` or `treec.parse`."""

    ast: RuleSet
    origin: Origin = field(default_factory=Origin)
    # How they were learned, if they were.
    training: Training | None = None
    notices: tuple[Notice, ...] = ()
    # The engine that they were learned in or written for, which their SQL is for unless another is named.
    dialect: str | None = None
    # The files that they came from, which `save` never overwrites.
    inputs: frozenset[Path] = frozenset()
    # For SQL that was read beside other rules: how it compares with what those compile to.
    deployed: Deployed | None = None

    def __len__(self) -> int:
        """The number of rules, `otherwise` aside."""
        return self.ast.count

    def __str__(self) -> str:
        return self.emit("rules" if is_runnable(self.ast) else "sql")

    def __repr__(self) -> str:
        return f"<treec.Rules: {len(self)} rules, {self.conditions} conditions, fingerprint {self.fingerprint}>"

    def _repr_html_(self) -> str:
        program, fit = Program(self.ast, self.origin), self.training and self.training.fit
        return program.render("notebook.html.j2", definitions=program.definitions, fit=fit)

    @property
    def conditions(self) -> int:
        return self.ast.size

    @property
    def fingerprint(self) -> str:
        return fingerprint(runnable(self.ast, "sign") if is_runnable(self.ast) else self.ast)

    @property
    def caveats(self) -> list[Caveat]:
        """Where the SQL that they were read from takes NaN or empty text otherwise than the rule language does."""
        return list(self.ast.query.caveats) if self.ast.query else []

    @property
    def name(self) -> str:
        return self.ast.source.name if self.ast.source else "<rules>"

    def summary(self, dialect: str | None = None) -> str:
        """What `treec build` reports."""
        return render("summary.j2", rules=self.ast, training=self.training, notices=self.notices, dialect=dialect)

    def phrase(self, test: Test) -> str:
        return phrase(test, self.ast)

    def predict(self, table: Any, **options: Any) -> list[Outcome]:
        """The outcome for each row of a file, a pandas or polars frame, or a list of mappings; None for no answer."""
        return [outcome for (outcome,) in _for_each_row(self.ast, table, options, lambda scored: [scored.answers])]

    def explain(self, table: Any, **options: Any) -> list[tuple[Outcome, str | None]]:
        """For each row, the outcome and the rule that decided it."""
        return _for_each_row(self.ast, table, options, lambda scored: [scored.answers, scored.labels])

    def evaluate(self, table: Any, **options: Any) -> list[dict[str, Outcome]]:
        """For each row, the value of every definition by its name."""
        names = [definition.name for definition in self.ast.definitions]
        rows = _for_each_row(self.ast, table, options, lambda scored: [*map(scored.values, names), scored.answers])
        return [dict(zip([*names, answer_name(self.ast) or "prediction"], row, strict=True)) for row in rows]

    def reasons(self, table: Any, reasons: int = 4, **options: Any) -> list[list[str]]:
        """For each row, the first few reasons for its outcome."""
        from treec.evaluate.scoring import with_reasons

        rules, names = with_reasons(self.ast, EmittingOptions.of({"reasons": reasons}).reasons or 1)
        rows = _for_each_row(rules, table, options, lambda scored: [*map(scored.values, names)])
        return [list(filter(None, row)) for row in rows]

    def emit(self, target: str = "rules", **options: Any) -> str:
        """Text for `rules`, `python`, `javascript`, `sql` or `html`, or through a `template`."""
        settings = EmittingOptions.of(options)
        target = "template" if settings.template else target
        refuse_others(options, target_named(target).options, target)
        return self.render(target, settings)

    def save(self, *paths: str | PathLike[str], **options: Any) -> None:
        """Write each file, in the form that its extension names. Takes the options of `emit`, and `force`."""
        settings = EmittingOptions.of(options)
        targets = targets_of(tuple(map(Path, paths)), settings.template is not None)
        refuse_others(options, [*options_of(targets.values()), "force"], "these files")
        with recording_reads():
            renderer = Renderer(self, settings)
            texts = {path: renderer.render(target) for path, target in targets.items()}
            Writer(BuildingOptions.of(options).force, inputs=self.inputs).write(texts)

    def render(self, target: str, options: EmittingOptions) -> str:
        return Renderer(self, options).render(target)

    def with_caveats_told(self) -> Rules:
        told = (Notice("blank", render("caveat.j2", caveat=each).strip(), each.column) for each in self.caveats)
        return replace(self, notices=(*self.notices, *dict.fromkeys(told)))


class Renderer:
    """Writes rules for several targets, which share the work of lowering and signing them."""

    def __init__(self, rules: Rules, options: EmittingOptions, command: str | None = None) -> None:
        self.template = InputFile(options.template, takes_encoding=False) if options.template else None
        self._options = replace(options, dialect=options.dialect or rules.dialect)
        self._program = Program(rules.ast, rules.origin, rules.training, rules.notices, command, self.template)

    def render(self, target: str) -> str:
        rules = runnable(self._program.rules, "compile", in_sql=target == "sql")
        program = self._program if rules is self._program.rules else replace(self._program, rules=rules)
        return TARGETS[target].render(program, self._options)


def remembering_inputs(verb: Callable[_Arguments, Rules]) -> Callable[_Arguments, Rules]:
    """The rules that the verb gives know which files it read."""

    @wraps(verb)
    def remembering(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> Rules:
        with recording_reads() as reads:
            rules = verb(*arguments, **options)
        given = (each.inputs for each in (*arguments, *options.values()) if isinstance(each, Rules))
        return replace(rules, inputs=rules.inputs.union(reads, *given))

    return remembering


def _for_each_row(
    rules: RuleSet, table: Any, options: dict[str, Any], results: Callable[[Scored], list[Coding]]
) -> list[Any]:
    from treec.api.data import scored_rows

    refuse_others(options, set(names_in(ReadingOptions)) - {"db", "table"}, "predicting")
    rows: list[tuple[Outcome, ...]] = []
    for scored in scored_rows(rules, table, ReadingOptions.of(options)):
        rows += zip(*(map(values.__getitem__, codes.tolist()) for codes, values in results(scored)), strict=True)
    return rows


def options_of(targets: Iterable[str]) -> list[str]:
    return [option for target in targets for option in TARGETS[target].options]
