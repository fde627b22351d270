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
from treec.notices import Notice
from treec.options import BuildingOptions, EmittingOptions, ReadingOptions, names_in, refuse_others
from treec.rules.ast import Caveat, Outcome, RuleSet, Test
from treec.rules.fingerprint import fingerprint
from treec.rules.phrase import phrase
from treec.rules.runnable import is_runnable, runnable

if TYPE_CHECKING:
    from treec.training.result import Training


@dataclass(frozen=True, eq=False, repr=False)
class Rules:
    """Get them from `treec.learn`, `treec.load` or `treec.parse`."""

    ast: RuleSet
    origin: Origin = field(default_factory=Origin)
    # How they were learned, if they were.
    training: Training | None = None
    notices: tuple[Any, ...] = ()
    # The engine that they were learned in or written for, which their SQL is for unless another is named.
    dialect: str | None = None
    # The files that they came from, which `save` never overwrites.
    inputs: frozenset[Path] = frozenset()

    def __len__(self) -> int:
        """The number of rules, `otherwise` aside."""
        return self.ast.count

    def __str__(self) -> str:
        return self.emit("rules" if is_runnable(self.ast) else "sql")

    def __repr__(self) -> str:
        return f"<treec.Rules: {len(self)} rules, {self.conditions} conditions, fingerprint {self.fingerprint}>"

    def _repr_html_(self) -> str:
        return Program(self.ast, self.origin).render("notebook.html.j2", fit=self.training and self.training.fit)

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
        return [outcome for outcome, _ in self.explain(table, **options)]

    def explain(self, table: Any, **options: Any) -> list[tuple[Outcome, str | None]]:
        """For each row, the outcome and the rule that decided it."""
        from treec.api.data import deciding_rules_of
        from treec.api.options import Options

        refuse_others(options, set(names_in(ReadingOptions)) - {"db", "table"}, "predicting")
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
        rules = runnable(self.ast, "compile", in_sql=target == "sql")
        program = Program(rules, self.origin, self.training, self.notices, command)
        return TARGETS[target].render(program, replace(options, dialect=options.dialect or self.dialect))

    def with_caveats_told(self) -> Rules:
        told = (Notice("blank", render("caveat.j2", caveat=each).strip(), each.column) for each in self.caveats)
        return replace(self, notices=(*self.notices, *told))


def options_of(targets: Iterable[str]) -> list[str]:
    return [option for target in targets for option in TARGETS[target].options]
