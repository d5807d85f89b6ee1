"""The one layout of a netlist: indentation, blank lines, comments and the breaking of long statements."""

from collections import deque

from plcdsl.core.errors import Source, refuse
from plcdsl.core.limits import too_deep
from plcdsl.syntax import tree
from plcdsl.syntax.layout import comments_in
from plcdsl.syntax.parser import parse, recover
from plcdsl.syntax.phrases import Brackets, Phrase, flat, spell

WIDTH = 120
INDENT = "  "


def format_source(source: Source) -> str:
    """Raises a `PlcError` for syntax errors, and if the new text would not say just what the old one does."""
    file, comments = parse(source), comments_in(source)
    try:
        page = _Page(source.text, comments)
        page.statements(file.statements, len(source.text), 0)
        text = "".join("".join(line) + "\n" for line in page.lines)
        anew = Source(source.name, text)
        faithful = text == source.text or (recover(anew) == (file, []) and comments_in(anew) == comments)
    except RecursionError:  # hundreds of signs or powers in a row
        raise too_deep(max(file.statements, key=lambda statement: statement.end - statement.start).span) from None
    if not faithful:
        raise refuse(f"{source.name} was left as it is: formatting would change its meaning", hint="this is a bug")
    return text


class _Page:
    """The lines so far. Comments are queued until the text before them has been written."""

    def __init__(self, text: str, comments: tuple[tree.Word, ...]) -> None:
        self.text, self.comments = text, deque(comments)
        self.lines: list[list[str]] = []
        self.column = 0
        self.commented = True  # the last line cannot take a further comment
        self.opening = True  # nothing has been written in this block yet

    def statements(self, statements: tuple[tree.Statement, ...], end: int, depth: int) -> None:
        for statement in statements:
            self.start_line(statement.start, depth, spaced=True)
            self.phrase(spell(statement), depth)
            if isinstance(statement, tree.WithBody):
                self.write(" {")
                self.opening = True
                self.statements(statement.body, statement.end, depth + 1)
                self.new_line(depth)
                self.write("}")
        self.comments_before(end, depth, spaced=True)

    def phrase(self, phrase: Phrase, depth: int, reserve: int = 0) -> None:
        rest = len(flat(phrase)) + reserve
        for part in phrase:
            text = flat([part])
            if isinstance(part, Brackets) and self.holds_comment(part.node):
                self.broken(part, depth, filled=False)
            elif isinstance(part, Brackets) and part.wraps and part.items and self.column + rest > WIDTH:
                numbers = all(isinstance(getattr(node, "nominal", None), tree.Number) for node, _ in part.items)
                self.broken(part, depth, filled=numbers and all(len(item) == 1 for _, item in part.items))
            else:
                self.write(text)
            rest -= len(text)

    def broken(self, brackets: Brackets, depth: int, filled: bool) -> None:
        """One item a line, or if `filled` as many as fit."""
        comma = "" if isinstance(brackets.node, tree.Group) else ","
        self.write(brackets.marks[0])
        for index, (node, phrase) in enumerate(brackets.items):
            if filled and index and self.column + len(f" {flat(phrase)},") <= WIDTH:
                self.write(" ")
            else:
                self.start_line(node.start, depth + 1)
            self.phrase(phrase, depth + 1, len(comma))
            self.write(comma)
        self.comments_before(brackets.node.end, depth + 1)
        self.new_line(depth)
        self.write(brackets.marks[1])

    def holds_comment(self, node: tree.Node) -> bool:
        return bool(self.comments) and self.comments[0].start < node.end

    def comments_before(self, offset: int, depth: int, spaced: bool = False) -> None:
        while self.comments and self.comments[0].start < offset:
            comment = self.comments.popleft()
            breaks = self.breaks_before(comment.start)
            if breaks or self.commented:
                self.new_line(depth, blank=spaced and breaks > 1)
            else:
                self.write("  ")
            self.write(comment.text)
            self.commented = True

    def start_line(self, offset: int, depth: int, spaced: bool = False) -> None:
        """Starts the line for the text at this offset. If `spaced`, one blank line before it is kept."""
        self.comments_before(offset, depth, spaced)
        self.new_line(depth, blank=spaced and self.breaks_before(offset) > 1)

    def breaks_before(self, offset: int) -> int:
        start = offset
        while start and self.text[start - 1].isspace():
            start -= 1
        return self.text.count("\n", start, offset)

    def new_line(self, depth: int, blank: bool = False) -> None:
        if blank and not self.opening:
            self.lines.append([])
        self.lines.append([])
        self.column, self.commented, self.opening = 0, False, False
        self.write(INDENT * depth)

    def write(self, text: str) -> None:
        self.lines[-1].append(text)
        self.column += len(text)
