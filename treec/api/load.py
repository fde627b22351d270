"""Rules from a rule file, a SQL CASE expression or a decision table."""

import re
from dataclasses import replace
from os import PathLike
from typing import Any, TypeAlias

from treec.api.options import Options, with_spec
from treec.api.rules import Rules
from treec.emit.render import Origin
from treec.errors import TreecError
from treec.io.files import TABLE_SUFFIXES, InputFile
from treec.limits import MAX_RULE_FILE_CHARACTERS
from treec.rules.ast import Source, Type

RulesLike: TypeAlias = Rules | str | PathLike[str]


def load(path: RulesLike, **options: Any) -> Rules:
    """Read a .rules file, a .sql file (which may take `dialect`), or a decision table (which may take `target`)."""
    return load_like(path, None, options)


def parse(text: str) -> Rules:
    """Read the text of a rule file."""
    from treec.syntax.language.reader import read_rules

    return Rules(read_rules(text))


def load_like(path: RulesLike, other: Rules | None, options: dict[str, Any]) -> Rules:
    """SQL is vague about the case of names and about types, so it takes them from the `other` rules where it can."""
    if isinstance(path, Rules):
        return path
    file = InputFile(path)
    if file.suffix in TABLE_SUFFIXES:
        return load_decision_table(*with_spec(path, options))
    if file.suffix in (".py", ".html"):
        raise TreecError(f"treec does not read {file.suffix} files back", source=file.name, hint="give the .rules file")
    source = Source(file.name, file.read_text(MAX_RULE_FILE_CHARACTERS))
    if file.suffix == ".sql":
        return _read_sql(source, Options.of(options).dialect, other)
    from treec.syntax.language.reader import read_rules

    return Rules(read_rules(source.text, source.name))


def _read_sql(source: Source, dialect_name: str | None, other: Rules | None) -> Rules:
    from treec.emit.dialect import dialect_named, dialects
    from treec.syntax.sql.case import read_case
    from treec.syntax.sql.forms import Form
    from treec.syntax.sql.inputs import Counterpart

    header = re.search(rf"^-- treec: dialect (\w+), .* giving ({'|'.join(Type)})\b", source.text, re.MULTILINE)
    dialect = dialect_named(header[1] if header else dialect_name) if header or dialect_name else None
    forms = dict.fromkeys(Form(*form) for each in dialects().values() for form in each.recognisable())
    gives = Type(header[2]) if header else other.ast.outcome_type if other is not None else None
    counterpart = (
        Counterpart(other.ast.columns, other.case.tables if other.case else {}) if other is not None else Counterpart()
    )
    case = read_case(source, forms, dialect.parser if dialect else None, gives, counterpart)
    if dialect and dialect.forms[Type.NUMBER].blank is None:
        case = replace(case, blank_types=(Type.TEXT,))
    notices = tuple(f"in {source.name}, {assumption}" for assumption in case.assumptions)
    return Rules(case.rules, Origin("compiled from SQL"), case=case, notices=notices)


def load_decision_table(data: Any, options: Options) -> Rules:
    from treec.io.formats import open_sheet
    from treec.syntax.decision_table import read_decision_table

    sheet = open_sheet(data, options.sheet)
    rows, lines = sheet.text_rows()
    target = options.target and sheet.own_name(options.target)
    rules = read_decision_table(sheet.source, sheet.names, rows, lines, target)
    if rules.output and not target and options.decision_table:
        sheet.notices.append(f"the outcomes are in `{rules.output.name}`, the last column; --target names another")
    return Rules(rules, Origin("compiled from a decision table"), notices=tuple(sheet.notices))
