"""Rules as a program holds them."""

from __future__ import annotations

from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from treec.api.options import Options
from treec.emit.render import Origin, Program, phrase, render
from treec.errors import TreecError, suggest
from treec.io.files import InputFile
from treec.io.outputs import check_writable, write_all
from treec.rules.ast import Outcome, RuleSet, Source, Test
from treec.rules.fingerprint import fingerprint

if TYPE_CHECKING:
    from treec.syntax.sql.case import Case
    from treec.training.teacher import Training

TARGETS = {".py": "python", ".sql": "sql", ".rules": "rules", ".html": "html", ".htm": "html"}


@dataclass(frozen=True, eq=False, repr=False)
class Rules:
    """Get them from `treec.learn`, `treec.load` or `treec.parse`."""

    ast: RuleSet
    origin: Origin = field(default_factory=Origin)
    # How they were learned, if they were.
    training: Training | None = None
    # What SQL said beyond the rules, if they were read from SQL.
    case: Case | None = None
    notices: tuple[str, ...] = ()

    def __len__(self) -> int:
        """The number of rules, `otherwise` aside."""
        return self.ast.count

    def __str__(self) -> str:
        return Program(self.ast, self.origin).render("rules.j2")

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

    def summary(self) -> str:
        """What `treec build` reports."""
        return render("summary.j2", rules=self.ast, training=self.training, notices=self.notices)

    def phrase(self, test: Test) -> str:
        return phrase(test, self.ast)

    def predict(self, table: Any, **reading: Any) -> list[Outcome]:
        """The outcome for each row of a file, a pandas or polars frame, or a list of mappings; None for no answer."""
        return self._for_each_row(table, reading, self.ast.answers)

    def explain(self, table: Any, **reading: Any) -> list[tuple[Outcome, str | None]]:
        """For each row, the outcome and the rule that decided it."""
        return self._for_each_row(table, reading, self.ast.explanations)

    def _for_each_row(self, table: Any, reading: dict[str, Any], by_rule: tuple[Any, ...]) -> list[Any]:
        from treec.api.data import deciding_rules_of

        self.require_exact("predict with")
        return [by_rule[rule] for rule in deciding_rules_of(self.ast, table, Options.of(reading)).tolist()]

    def emit(self, target: str = "rules", **options: Any) -> str:
        """Text for `python`, `sql`, `rules` or `html`. SQL takes `dialect`, `nest`, `from_table` and `fold_names`."""
        settings = Options.of(options)
        return self.render("template" if settings.template else target, settings)

    def save(self, *paths: str | PathLike[str], **options: Any) -> None:
        """Write each file, in the form that its extension names. Takes the options of `emit`, and `force`."""
        settings, files = Options.of(options), [Path(path) for path in paths]
        check_writable(files, [Path(self.name)], settings.force)
        write_all({path: self.render(target_of(path, settings), settings) for path in files})

    def render(self, target: str, options: Options, command: str | None = None) -> str:
        self.require_exact("compile")
        program = Program(self.ast, self.origin)
        if target == "sql":
            from treec.emit.dialect import dialect_named
            from treec.emit.sql import SqlOptions, render_sql

            dialect = dialect_named(options.dialect)
            return render_sql(program, SqlOptions(dialect, options.nest, options.from_table, options.fold_names))
        if target == "html":
            from treec.api.report import report_on

            return report_on(self, command)
        if options.template and target == "template":
            return program.render(Source(str(options.template), InputFile(options.template).read_text()))
        if target not in ("python", "rules"):
            hint = suggest(target, TARGETS.values()) or "the targets are python, sql, rules and html"
            raise TreecError(f"there is no target `{target}`", hint=hint)
        return program.render(f"{target}.j2")

    def require_exact(self, verb: str) -> None:
        """An expression that stands as an input is enough to check rules, but not to run them."""
        for expression, place in self.case.opaque.items() if self.case else ():
            from treec.syntax.mistakes import Mistake

            hint = "the rule language compares a column with a constant; compute this in a column of its own first"
            raise Mistake(f"treec cannot {verb} `{expression}`", place, hint).within(self.ast.source)


def target_of(path: Path, options: Options) -> str:
    """A user's template writes the files whose extension is not treec's own or, if all are, the only file."""
    known = TARGETS.get(path.suffix.lower())
    if options.template and (known is None or len(options.output) <= 1):
        return "template"
    if known is None:
        hint = "end the name with .py, .sql, .rules or .html, or give a --template"
        raise TreecError("the extension does not say what to write", source=str(path), hint=hint)
    return known
