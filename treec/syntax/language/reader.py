"""Read the rule language into a checked AST."""

import re
from collections.abc import Container
from dataclasses import replace
from functools import cache
from importlib.resources import files
from threading import Lock

from lark import Lark, Token, UnexpectedCharacters, UnexpectedToken

from treec.io.cache import grammar_cache
from treec.rules.ast import RuleSet
from treec.rules.conditions import Relation, Test
from treec.rules.definitions import with_each_rule
from treec.rules.fingerprint import fingerprint
from treec.rules.source import Place, Source
from treec.rules.statements import DecisionList, Definition, Input, MatchAny, Output, Rule, Statement
from treec.rules.statistics import read_statistics
from treec.syntax.language.assembly import assemble, names_of
from treec.syntax.language.builder import BareWords, Builder
from treec.syntax.language.comments import attach_comments
from treec.syntax.language.explain import explain_syntax
from treec.syntax.lending import Declarations
from treec.syntax.mistakes import Mistake
from treec.syntax.typecheck import typecheck


def read_rules(text: str, name: str = "<rules>") -> RuleSet:
    """Raises `TreecError`, with the place, at the first mistake of syntax or type."""
    source = Source(name, re.sub(r"\r\n?", "\n", text))
    try:
        statements, comments, bare_words = _parser().parse(source.text)
        # Only the whole file tells which bare words are columns, so one that has any is read again.
        if (names := names_of(statements)).intersection(word for word, _ in bare_words):
            statements, comments, bare_words = _parser().parse(source.text, names)
        statements, opening, closing = attach_comments(statements, comments, source.text)
        rules = replace(assemble(statements), opening_comments=opening, closing_comments=closing, source=source)
        _reject_columns_as_values(bare_words, rules)
    except Mistake as mistake:
        raise mistake.within(source) from None
    return _with_statistics(typecheck(rules))


def read_let(text: str, name: str) -> Definition:
    """`NAME = EXPR` on its own, with no place and not yet typed."""
    source = Source(name, f"let {text}")
    try:
        let, *others = _parser().parse(source.text)[0]
        if others:
            raise Mistake("this takes one NAME = EXPR", others[0].place)
    except Mistake as mistake:
        raise mistake.within(source) from None
    assert isinstance(let, Definition)
    return replace(let, place=None)


def read_test(source: Source, columns: Container[str]) -> Test:
    """The test of a source that is one rule, not yet typed. A bare word is a column if it is one of these."""
    try:
        rule, *others = _parser().parse(source.text, columns)[0]
        if others:
            raise Mistake("this takes one test", others[0].place)
    except Mistake as mistake:
        raise mistake.within(source) from None
    assert isinstance(rule, Rule) and rule.test is not None
    return rule.test


def read_declarations(text: str, name: str) -> Declarations:
    """Those of a rule file, which here need have no rules."""
    source = Source(name, re.sub(r"\r\n?", "\n", text))
    try:
        statements, _, _ = _parser().parse(source.text)
        if any(isinstance(statement, Rule) for statement in statements):
            return Declarations.of(read_rules(text, name))
        for statement in (s for s in statements if type(s) not in (Input, Output, MatchAny)):
            raise Mistake("only `input`, `output` and `match any` can be lent", statement.place, "delete this line")
    except Mistake as mistake:
        raise mistake.within(source) from None
    inputs = [statement for statement in statements if isinstance(statement, Input)]
    typecheck(RuleSet((Rule(None, None),), tuple(inputs), source=source))
    outputs = [statement for statement in statements if isinstance(statement, Output)]
    return Declarations(name, inputs, outputs, any(isinstance(statement, MatchAny) for statement in statements))


class _RulesParser:
    """Lark, set to build the AST as it goes: a parse tree would double the time."""

    def __init__(self) -> None:
        self._builder = Builder()
        self._comments: list[Token] = []
        self._in_use = Lock()
        self._lark = Lark(
            files(__package__).joinpath("rules.lark").read_text(encoding="utf-8"),
            parser="lalr",
            cache=grammar_cache("rules"),
            transformer=self._builder,
            lexer_callbacks={"COMMENT": self._keep_comment},
        )

    def _keep_comment(self, comment: Token) -> Token:
        self._comments.append(comment)
        return comment

    def parse(self, text: str, columns: Container[str] = ()) -> tuple[list[Statement], list[Token], BareWords]:
        """The statements, the comments, and the bare words that stand as values in tests."""
        with self._in_use:
            self._comments, self._builder.bare_words, self._builder.columns = [], {}, columns
            try:
                statements: list[Statement] = self._lark.parse(text)  # type: ignore[assignment]
            except (UnexpectedCharacters, UnexpectedToken) as error:
                raise explain_syntax(error, text) from None
            return statements, self._comments, self._builder.bare_words


_parser = cache(_RulesParser)


def _with_statistics(rules: RuleSet) -> RuleSet:
    """The learner's counts are data, and are dropped if the rules no longer have the header's fingerprint."""
    if not any(rule.beside and read_statistics(rule.beside) for rule in rules.all_rules):
        return rules
    header = re.search(r"^# treec: fingerprint (\w+)", rules.source.text if rules.source else "", re.MULTILINE)
    is_current = header is None or header[1] == fingerprint(rules)

    def counted(rule: Rule) -> Rule:
        statistics = read_statistics(rule.beside) if rule.beside else None
        return replace(rule, beside=None, statistics=statistics if is_current else None) if statistics else rule

    return with_each_rule(rules, counted)


def _reject_columns_as_values(bare_words: BareWords, rules: RuleSet) -> None:
    # A file that computes nothing has always been free to give a column's name as its outcome.
    computes = rules.definitions or any(isinstance(condition, Relation) for condition in rules.conditions)
    lists = (rules.output, *(definition.expression for definition in rules.definitions))
    listed = {outcome for each in lists if isinstance(each, Output | DecisionList) for outcome in each.outcomes}
    for (word, is_outcome), place in bare_words.items():
        if word in rules.columns and is_outcome and computes and word not in listed:
            hint = f'write "{word}" for the text; to give a computed value, make it a `let` and choose it with --answer'
            raise Mistake(f"`{word}` is a column, and an outcome is a constant", Place(*place), hint)
        if word in rules.columns and not is_outcome:
            hint = f'write "{word}" for the text; to compare two columns, write x is `{word}`, with the backticks'
            raise Mistake(f"`{word}` is an input, so it cannot be a value", Place(*place), hint)
