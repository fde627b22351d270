"""Rules as a program holds them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from treec.emit.render import Origin, Program, render
from treec.emit.targets import TARGETS, target_named, targets_of
from treec.io.outputs import Writer
from treec.io.reads import recording_reads
from treec.options import BuildingOptions, EmittingOptions, ReadingOptions, names_in, refuse_others
from treec.rules.ast import Outcome, RuleSet, Test
from treec.rules.fingerprint import fingerprint
from treec.rules.phrase import phrase

if TYPE_CHECKING:
    from treec.training.result import Training


@dataclass(frozen=True, eq=False, repr=False)
class Rules:
    """Get them from `treec.learn`, `treec.load` or `treec.parse`."""

    ast: RuleSet
    origin: Origin = field(default_factory=Origin)
    # How they were learned, if they were.
    training: Training | None = None
    case: Any = None
    notices: tuple[Any, ...] = ()
    # The engine that they were learned in or written for, which their SQL is for unless another is named.
    dialect: str | None = None
    # The files that they came from, which `save` never overwrites.
    inputs: frozenset[Path] = frozenset()

    def __len__(self) -> int:
        """The number of rules, `otherwise` aside."""
        return self.ast.count

    def __str__(self) -> str:
        return self.emit()

    def __repr__(self) -> str:
        return f"<treec.Rules: {len(self)} rules, {self.conditions} conditions, fingerprint {self.fingerprint}>"

    def _repr_html_(self) -> str:
        return Program(self.ast, self.origin).render("notebook.html.j2", fit=self.training and self.training.fit)

    @property
    def conditions(self) -> int:
        return self.ast.size

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.ast)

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
        return [outcome for outcome, _ in self.explain(table, **options)]

    def explain(self, table: Any, **options: Any) -> list[tuple[Outcome, str | None]]:
        """For each row, the outcome and the rule that decided it."""
        from treec.api.data import deciding_rules_of
        from treec.api.options import Options

        refuse_others(options, set(names_in(ReadingOptions)) - {"db", "table"}, "predicting")
        self.require_exact("predict with")
        deciding = deciding_rules_of(self.ast, table, Options.of(options))
        return list(map(self.ast.explanations.__getitem__, deciding.tolist()))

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
            texts = {path: self.render(target, settings) for path, target in targets.items()}
            Writer(BuildingOptions.of(options).force, inputs=self.inputs).write(texts)

    def render(self, target: str, options: EmittingOptions, command: str | None = None) -> str:
        self.require_exact("compile")
        program = Program(self.ast, self.origin, self.training, self.notices, command)
        return TARGETS[target].render(program, replace(options, dialect=options.dialect or self.dialect))

    def require_exact(self, verb: str) -> None:
        """An expression that stands as an input is enough to check rules, but not to run them."""
        for expression, place in self.case.opaque.items() if self.case else ():
            from treec.syntax.mistakes import Mistake

            hint = "the rule language compares a column with a constant; compute this in a column of its own first"
            raise Mistake(f"treec cannot {verb} `{expression}`", place, hint).within(self.ast.source)


def options_of(targets: Iterable[str]) -> list[str]:
    return [option for target in targets for option in TARGETS[target].options]
