"""Rules from a rule file, a SQL CASE expression or a decision table."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeAlias

from treec.api.rules import Rules, remembering_inputs
from treec.api.spec import with_spec
from treec.emit.render import Origin
from treec.errors import TreecError
from treec.io.checksum import is_untouched
from treec.io.files import InputFile
from treec.io.formats import Format
from treec.limits import MAX_RULE_FILE_CHARACTERS
from treec.notices import Notice
from treec.options import (
    BuildingOptions,
    DecisionTableOptions,
    EmittingOptions,
    ReadingOptions,
    flag_of,
    matching,
    named,
    names_in,
    refuse_others,
)
from treec.rules.ast import RuleSet
from treec.rules.definitions import answering
from treec.rules.source import Source
from treec.syntax.lending import Declarations, lent_to_sql

if TYPE_CHECKING:
    from treec.emit.dialect import Dialect

RulesLike: TypeAlias = Rules | InputFile | str | PathLike[str]

_LEARNED = re.compile(r"# treec: .* conditions?, (learned by|refitted from|compiled from learned) ")
_FOR_DECISION_TABLES = ("target", "ignore", "sheet", "encoding", "columns", "no_header")


@remembering_inputs
def load(path: RulesLike, **options: Any) -> Rules:
    """Read a .rules file, a .sql file (which may take `dialect`), or a decision table (`target`, `ignore`, …)."""
    return _load_all([path], options)[0]


def parse(text: str) -> Rules:
    """Read the text of a rule file."""
    from treec.syntax.language.reader import read_rules

    return Rules(read_rules(text))


def load_for(
    paths: Sequence[RulesLike], table: Any, options: Mapping[str, Any], for_data: Collection[str] = ()
) -> tuple[list[Rules], tuple[Any, ReadingOptions] | None]:
    """The rules that a verb judges, and its data if it has any. The options of reading are then the data's."""
    given = dict(options)
    data = given.pop("data", None)  # the commands' name for a file, beside which `table` is a name in `db`
    data, given["table"] = (data, table) if data is not None or given.get("db") else (table, None)
    has_data = data is not None or bool(given.get("db"))
    if not has_data and "target" in for_data and given.get("target") and not any(map(_is_table, paths)):
        raise TreecError("--target needs rows", hint="give --data FILE, or --db and --table")
    others = (*names_in(ReadingOptions), *for_data) if has_data else ()
    loaded = _load_all(paths, {name: value for name, value in named(given).items() if name not in others})
    if not any(rules.ast.query or rules.deployed for rules in loaded):
        refuse_others({"dialect": given.get("dialect")}, (), "rules that are not SQL")
    return loaded, (data, ReadingOptions.of(given)) if has_data else None


def require_rows(data: object, texts: Mapping[str, Any], **others: Any) -> None:
    """Refuse the options that are about real rows, if there are none; and any of `texts` that is not one text."""
    for name, value in {**texts, **others}.items():
        if value is not None and data is None:
            raise TreecError(f"{flag_of(name)} needs rows", hint="give --data FILE, or --db and --table")
        if name in texts and not isinstance(value, str | None):
            raise TreecError(f"{flag_of(name)} takes one text, not `{str(value)[:80]}`")


def _is_table(rules: RulesLike) -> bool:
    file = InputFile.of(rules)
    return bool(file and file.format and file.format.is_table)


def declarations_of(options: Mapping[str, Any]) -> Declarations | None:
    """Those that `inputs` lends."""
    lender = BuildingOptions.of(options).inputs
    if lender is None or isinstance(lender, Rules):
        return None if lender is None else Declarations.of(lender.ast)
    if not isinstance(lender, str | PathLike) or (file := InputFile(lender, takes_encoding=False)).format not in (
        None,
        Format.RULES,
    ):
        raise TreecError(f"--inputs takes a .rules file, not `{lender}`")
    from treec.syntax.language.reader import read_declarations

    declarations = read_declarations(file.read_text(MAX_RULE_FILE_CHARACTERS), file.name)
    declarations.notices = tuple(file.notices)
    return declarations


def _load_all(paths: Sequence[RulesLike], options: Mapping[str, Any]) -> list[Rules]:
    """SQL is vague about the case of names and about types, so it takes them from the other rules where it can."""
    files = [path if isinstance(path, Rules | InputFile) else InputFile(path) for path in paths]
    has_table = any(map(_is_table, files))
    borrows = has_table or any(isinstance(file, InputFile) and file.format is Format.SQL for file in files)
    applicable = ["answer", "dialect", *["inputs"] * borrows, *_FOR_DECISION_TABLES * has_table]
    refuse_others(options, applicable, "these rules")
    read = [_read(file, options) for file in files]
    if answer := BuildingOptions.of(options).answer:
        read = [replace(each, ast=answering(each.ast, answer)) if isinstance(each, Rules) else each for each in read]
    if len(read) == 1 or isinstance(read[1], Rules):
        other = read[-1].ast if isinstance(read[-1], Rules) else RuleSet(())
        return [_as_rules(each, options, other) for each in read]
    second = _as_rules(read[1], options, _as_rules(read[0], options, RuleSet(())).ast)
    return [_as_rules(read[0], options, second.ast), second]


def _as_rules(read: Rules | InputFile, options: Mapping[str, Any], other: RuleSet) -> Rules:
    return read if isinstance(read, Rules) else _read_sql(read, options, other)


def _read(file: Rules | InputFile, options: Mapping[str, Any]) -> Rules | InputFile:
    """SQL stays a file for now."""
    if isinstance(file, Rules) or file.format is Format.SQL:
        return file
    if file.format is not None and file.format.is_table:
        return load_decision_table(*with_spec(file, options))
    if file.format is Format.CODE:
        raise TreecError("treec does not read this kind of file back", source=file.name, hint="give the .rules file")
    from treec.syntax.language.reader import read_rules

    text = file.read_text(MAX_RULE_FILE_CHARACTERS)
    origin = Origin("compiled from learned rules") if _LEARNED.match(text) and is_untouched(text) else Origin()
    return Rules(read_rules(text, file.name), origin, notices=tuple(file.notices))


def dialect_of(source: Source, given: str | None) -> "Dialect | None":
    """The one that some SQL says it is in, or else the given one."""
    from treec.emit.dialect import STANDARD, dialect_named
    from treec.syntax.sql.parsing import POSTGRES_VIEW, header_of

    header = header_of(source)
    name = header.dialect if header else given or ("postgres" if POSTGRES_VIEW.search(source.text) else None)
    return dialect_named(name, plain=name == STANDARD) if name else None


def _read_sql(sql: InputFile, options: Mapping[str, Any], other: RuleSet) -> Rules:
    from treec.checker.caveats import with_caveats
    from treec.emit.deployed import compared, has_chain
    from treec.emit.dialect import STANDARD, dialect_named
    from treec.emit.read_back import semantics_of
    from treec.syntax.project.named import read_named_case
    from treec.syntax.sql.case import read_case
    from treec.syntax.sql.parsing import header_of

    source = Source(sql.name, sql.read_text(MAX_RULE_FILE_CHARACTERS))
    header, dialect = header_of(source), dialect_of(source, EmittingOptions.of(options).dialect)
    if other.rules and other.query is None and sql.case is None:
        written_for = dialect or dialect_named(STANDARD, plain=True)
        if deployed := compared(source, other, written_for, header):
            taken = f"{source.name} takes for granted real types, no NaN, no empty text, and an exact collation"
            told = (*sql.notices, *[Notice("plain-sql", taken)] * deployed.is_plain)
            return Rules(replace(deployed.rules or other, source=source), notices=told, deployed=deployed)
    if has_chain(source.text) and header:
        hint = f"`treec diff RULES {source.name}` compares it with the rules; other commands take the rules themselves"
        message = "this query of several definitions is read only beside its rules"
        raise TreecError(message, source=source.name, hint=hint)
    gives = header.gives if header else other.outcome_type if other.rules and other.query is None else None
    declarations = declarations_of(options)
    context = semantics_of(dialect), gives, declarations.beside(other) if declarations else other
    rules = read_named_case(source, sql.case, *context) if sql.case else read_case(source, *context)
    rules, unlent = lent_to_sql(rules, declarations) if declarations else (rules, [])
    rules = with_caveats(rules)
    assumptions = rules.query.assumptions if rules.query else ()
    notices = tuple(Notice(each.kind, f"in {source.name}, {each}", each.column) for each in (*assumptions, *unlent))
    engine = dialect.name if dialect and dialect.name != STANDARD else None
    return Rules(
        rules,
        Origin("compiled from SQL"),
        notices=(*sql.notices, *(declarations.notices if declarations else ()), *notices),
        dialect=engine,
    )


def load_decision_table(data: Any, options: Mapping[str, Any]) -> Rules:
    from treec.io.sources import open_sheet
    from treec.syntax.decision_table.reader import read_decision_table

    sheet, roles = open_sheet(data, ReadingOptions.of(options)), DecisionTableOptions.of(options)
    rows, lines = sheet.text_rows()
    targets, ignored = list(map(sheet.own_name, roles.target)), list[str]()
    for given in roles.ignore:
        fitting = matching(given, sheet.names)
        ignored += [name for name in fitting if name not in targets] if fitting else [sheet.own_name(given)]
    declarations = declarations_of(options)
    rules, notices = read_decision_table(sheet.source, sheet.names, rows, lines, targets, ignored, declarations)
    told = (*sheet.notices, *(declarations.notices if declarations else ()), *notices)
    return Rules(rules, Origin("compiled from a decision table"), notices=told)
