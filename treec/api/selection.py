"""Some of a dataset's rows, chosen by a test in the rule language, as `--where` gives one."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from treec.errors import TreecError
from treec.evaluate.dataset import Dataset
from treec.evaluate.near_misses import absent_values
from treec.notices import Notice
from treec.options import ReadingOptions
from treec.rules.ast import RuleSet
from treec.rules.conditions import conditions_of
from treec.rules.definitions import as_definition, needs
from treec.rules.source import Place, Source
from treec.rules.spelling import fold, quote
from treec.rules.statements import DecisionList, Definition, Input, Rule
from treec.rules.types import Type
from treec.syntax.language.reader import read_test
from treec.syntax.typecheck import typecheck
from treec.table.reading import read_table


@dataclass(frozen=True)
class Selection:
    flag: str
    text: str
    # One rule, with the columns that it tests.
    test: RuleSet
    # Those columns, as the data spells them.
    columns: tuple[str, ...]
    # Of each text that it names and that no row has.
    absent: tuple[str, ...] = ()

    def rows_of(self, dataset: Dataset) -> Dataset:
        """The rows on which the test holds. It is an error if there are none."""
        return self._not_empty(dataset.where(self.test), "no row")

    def rest_of(self, dataset: Dataset) -> Dataset:
        """All other rows, with those on which a missing value leaves the test unknown."""
        return self._not_empty(dataset.where(self.test, holds=False), "every row")

    def _not_empty(self, dataset: Dataset, which: str) -> Dataset:
        if next(dataset.sheet.batches(), None) is None:
            raise dataset.sheet.error(f"{which} passes {self.flag} `{self.text}`", None, "; ".join(self.absent) or None)
        return dataset


def read_selection(
    text: str,
    flag: str,
    dataset: Dataset,
    options: ReadingOptions,
    types: Mapping[str, Input | Type] | None = None,
    missing: Sequence[tuple[str | None, str]] = (),
    rules: RuleSet | None = None,
) -> Selection:
    """A column is read as `types` says; or else as the type that it is compared with; or else as its cells suggest.

    A name that is no column of the data may be one that the `rules` define.
    """
    if not text.strip():
        raise TreecError(f"{flag} takes a test", hint=f'write it as in a rule: {flag} "age >= 18"')
    if re.fullmatch(r"[\d.]+ *%?", text.strip()):
        hint = f'choose the rows by a column, as in {flag} "applied >= 2024-10-01"'
        hint += "; --cv 5 holds out each random fifth in turn" * (flag == "--holdout")
        raise TreecError(f"{flag} takes a test, not a share or a number of rows", hint=hint)
    sheet, source = dataset.sheet, Source(flag, f"if {text} then true")
    defined = _with_answer_defined(rules) if rules else RuleSet(())
    names = {d.name for d in defined.definitions if fold(d.name) not in map(fold, sheet.names)}
    used = RuleSet((Rule(read_test(source, {*sheet.names, *names}), True),), source=source)
    needed = needs(defined, names.intersection(used.columns))
    own = {name: sheet.own_name(name) for name in used.columns if name not in names}
    given = {name.casefold(): kind for name, kind in (types or {}).items()}
    wanted: dict[str, Input | Type | None] = {}
    for name, column in ((name, used.columns[name]) for name in own):
        is_compared = any(each.column == name and each.constants for each in used.conditions)
        kind = given.get(own[name].casefold()) or (column.type if is_compared else _text_if_searched(name, used))
        wanted[name] = replace(kind, name=name) if isinstance(kind, Input) else kind
    dataset.read_as_text([name for name, kind in wanted.items() if getattr(kind, "type", kind) is Type.TEXT])
    unheard = replace(sheet, notices=[])
    table = read_table(unheard, wanted, options, missing=missing)
    sheet.notices.extend(notice for notice in unheard.notices if notice.kind != "unused-missing")
    behind = [column for name, column in defined.columns.items() if name in needed]
    for name in (column.name for column in behind if isinstance(column, Definition) and column.name in own):
        raise TreecError(f"in {flag}, `{name}` is both a column of the data and a definition that the test needs")
    inputs = [column for column in behind if not isinstance(column, Definition) and column.name not in own]
    inputs += (kind if isinstance(kind, Input) else table.columns[name].declaration for name, kind in wanted.items())
    declared = tuple(replace(column, place=Place(1, 1)) for column in inputs)
    definitions = tuple(column for column in behind if isinstance(column, Definition))
    test = typecheck(replace(used, inputs=declared, definitions=definitions))
    absent = tuple(_absent_texts(test, own, flag, dataset))
    sheet.notices.extend(absent)
    return Selection(flag, text, test, (*own.values(),), absent)


def _absent_texts(test: RuleSet, own: Container[str], flag: str, dataset: Dataset) -> Iterator[Notice]:
    """A month may lack a rare value. One that the data spells otherwise is a slip, which would choose other rows."""
    named = set(conditions_of(test.rules[0].test)) if test.rules[0].test else set()
    for condition, value, nearest in absent_values(test, dataset):
        name = condition.column
        if name in own and condition in named and value not in test.columns[name].sentinels:
            message = f"{flag} names `{value}`, which no row has in `{name}`"
            if fold(value) == fold(nearest):
                raise TreecError(message, hint=f"did you mean {quote(nearest)}? Text is compared exactly")
            yield Notice("unseen-value", f"{message}; the nearest is {quote(nearest)}", name)


def _with_answer_defined(rules: RuleSet) -> RuleSet:
    answer = [as_definition(rules.output, DecisionList(rules.rules, rules.output.outcomes))] if rules.output else []
    return RuleSet((), tuple(rules.used_columns.values()), definitions=(*rules.definitions, *answer))


def _text_if_searched(name: str, rules: RuleSet) -> Type | None:
    return Type.TEXT if rules.has_type_by_use(name) and rules.columns[name].type is Type.TEXT else None
