"""Text to tree, with every syntax error reported in one go."""

import re
import unicodedata
from contextlib import suppress
from functools import cache
from importlib.resources import files
from pathlib import Path

from lark import Lark, Token, UnexpectedInput, UnexpectedToken
from lark.parsers.lalr_interactive_parser import InteractiveParser

from plcdsl.core import limits
from plcdsl.core.errors import Diagnostic, PlcError, Source, refuse
from plcdsl.core.limits import too_deep
from plcdsl.syntax.builder import Builder
from plcdsl.syntax.counts import check_counts
from plcdsl.syntax.layout import STRING_OR_COMMENT, join_lines
from plcdsl.syntax.mistakes import describe
from plcdsl.syntax.tree import File, Word

_ASCII = str.maketrans({"−": "-", "–": "-", "×": "*", "·": "*", "≤": "<=", "≥": ">=", "≠": "!="})
_REST_OF_STATEMENT = re.compile(rf"(?:{STRING_OR_COMMENT.pattern}|[^\n{{}}])*+")
_BOUNDARIES = ("_NEWLINE", "_OPEN_BLOCK")
_DEEPEST_STACK = 16 * limits.NESTING  # only a long run of signs or powers gets here


def parse(source: Source) -> File:
    """Raises a `PlcError` with all syntax errors."""
    file, diagnostics = recover(source)
    if diagnostics:
        raise PlcError(*diagnostics)
    return file


def recover(source: Source) -> tuple[File, list[Diagnostic]]:
    """All that can be read, and the syntax errors. It raises only beyond a limit."""
    text = join_lines(source)
    check_counts(source, text)
    parser = _lark().parse_interactive(text + "\n")
    diagnostics: list[Diagnostic] = []
    blocks: list[tuple[int, int]] = []  # where each open block's statement and its brace are
    start = 0  # of the statement in hand
    while len(diagnostics) < limits.ERRORS:
        try:
            for token in parser.lexer_thread.lex(parser.parser_state):  # type: ignore[no-untyped-call]
                if (
                    token.type == "CLOSE_BLOCK" and not blocks
                ):  # the parser would otherwise first reduce all that it has read
                    raise UnexpectedToken(token, set())  # type: ignore[no-untyped-call]
                _feed(parser, source, token)
                if token.type == "_OPEN_BLOCK":
                    blocks.append((start, token.start_pos))
                if token.type in _BOUNDARIES:
                    start = token.end_pos
                elif token.type == "CLOSE_BLOCK":
                    start, _ = blocks.pop()
        except UnexpectedInput as error:
            position = min(error.pos_in_stream or 0, len(text))
            start += len(text[start:position]) - len(text[start:position].lstrip())
            diagnostics.append(describe(source, text, start, position, _acceptable(parser)))
            _skip_statement(parser, source, text, start, position, len(blocks))
        else:
            for _, offset in reversed(blocks):
                diagnostics.append(Diagnostic("this block is never closed", source.span(offset, 0), "add `}`"))
                _feed(parser, source, Token("CLOSE_BLOCK", "}", len(text), end_pos=len(text)))
            return File(parser.feed_eof()), diagnostics  # type: ignore[no-untyped-call]
    raise PlcError(*diagnostics)


@cache
def _lark() -> Lark:
    """Lark caches its tables beside this module's bytecode, which is equally trusted, or else builds them anew."""
    grammar = files("plcdsl.grammar").joinpath("plc.lark").read_text(encoding="utf-8")
    tables = Path(__file__).with_name("__pycache__") / "plc.lark.tables"
    with suppress(OSError):
        tables.parent.mkdir(exist_ok=True)
    return Lark(grammar, parser="lalr", transformer=Builder(), cache=str(tables))


def _feed(parser: InteractiveParser, source: Source, token: Token) -> None:
    if token.type[0] != "_":
        if len(token) > limits.NAME_LENGTH and token.type != "STRING":
            span = source.span(token.start_pos or 0, token.end_pos or 0)
            raise refuse(f"this is longer than {limits.NAME_LENGTH} characters", span, "shorten it")
        text = str(token) if token.isascii() else unicodedata.normalize("NFC", token).translate(_ASCII)
        token.value = Word(source, token.start_pos or 0, token.end_pos or 0, text)
    parser.parser_state.feed_token(token)
    if len(parser.parser_state.state_stack) > _DEEPEST_STACK:
        raise too_deep(source.span(token.start_pos or 0, 0))


def _acceptable(parser: InteractiveParser) -> set[str]:
    """The terminals that could come next, found on the states alone: the tables merge those of other contexts."""
    table = parser.parser_state.parse_conf.states
    acceptable = set()
    for terminal in filter(str.isupper, table[parser.parser_state.position]):
        stack = list(parser.parser_state.state_stack)
        while (entry := table[stack[-1]].get(terminal)) and not isinstance(rule := entry[1], int):
            del stack[len(stack) - len(rule.expansion) :]
            stack.append(table[stack[-1]][rule.origin.name][1])
        if entry:
            acceptable.add(terminal)
    return acceptable


def _skip_statement(
    parser: InteractiveParser, source: Source, text: str, start: int, position: int, depth: int
) -> None:
    """Drops what was read of the statement, and goes on at its end or at its block."""
    state = parser.parser_state

    def braces() -> int:
        return sum(getattr(value, "type", None) == "_OPEN_BLOCK" for value in state.value_stack)

    while braces() > depth or "BROKEN" not in _acceptable(parser):
        del state.state_stack[-1], state.value_stack[-1]
    end = next(_REST_OF_STATEMENT.finditer(text, position)).end()
    while text.startswith("}", end) and not depth:
        end = next(_REST_OF_STATEMENT.finditer(text, end + 1)).end()
    parser.lexer_thread.state.line_ctr.char_pos = end  # type: ignore[union-attr]
    _feed(parser, source, Token("BROKEN", "", start, end_pos=end))
