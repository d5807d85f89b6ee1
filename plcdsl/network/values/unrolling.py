"""Writes out a block's loops, ranges and indices, so that all later passes see plain statements and names."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from math import prod
from typing import Any, cast

from plcdsl.core import limits
from plcdsl.core.errors import PlcError, refuse
from plcdsl.network.names.arguments import plain
from plcdsl.network.names.error_report import Report
from plcdsl.network.names.scopes import Scope, is_pattern
from plcdsl.network.values.indices import Indices
from plcdsl.syntax import tree
from plcdsl.syntax.phrases import flat, spell
from plcdsl.syntax.substitution import Pass, parts_of

_BYTES_OF_A_PART = limits.EXPANDED_BYTES // limits.PARTS  # a longer statement counts as several
_ONCE = tree.Setting, tree.Seed, tree.Include, tree.Schedule, tree.Nominal, tree.Step
# The fields that are lists of names, in which one with a range stands for several.
_LISTS = {"names", "conductors", "transmitters", "receivers", "targets", "scenarios", "measurements", "later", "values"}


class Unroller:
    def __init__(self, report: Report) -> None:
        self._report, self._indices = report, Indices(report)
        self._room = limits.PARTS

    def __call__(self, scope: Scope, statement: tree.Statement) -> Iterator[tree.Statement]:
        if isinstance(statement, tree.Loop):
            self._check_room(self._foreseen(scope, statement, []), statement.values)
        return self._written_out(scope, statement)

    def _written_out(self, scope: Scope, statement: tree.Statement) -> Iterator[tree.Statement]:
        try:
            if isinstance(statement, tree.Loop):
                yield from self._passes(scope, statement)
            elif isinstance(statement, tree.Definition | tree.Broken) or not _may_have_indices(statement):
                yield statement
            else:
                yield from self._declarations(scope, statement)
        except PlcError as error:
            self._report.add(*error.diagnostics)
            scope.complete = False
            self._report.intact &= not scope.label.real

    def _passes(self, scope: Scope, loop: tree.Loop) -> Iterator[tree.Statement]:
        scope.repeats = True
        if scope.place == "model":
            raise refuse("`for` belongs outside models", loop.span, "a model holds `let`, `z` and `zg` lines")
        for statement in loop.body:
            if isinstance(statement, _ONCE):
                hint = "move it out of the loop"
                hint += "; a step takes `for PARAM in VALUES` after its name" * isinstance(statement, tree.Step)
                raise refuse(f"`{statement.keyword}` cannot stand in a loop", statement.span, hint)
        for value in _expressions(self._values(scope, loop.values), loop.values):
            self._take(max(1, _weight(loop.body)), loop.values)
            one = Pass(loop.variable.text, value, loop.passes)
            body = [one.copy(statement) for statement in loop.body]
            for use in (loop.variable, *one.uses):
                self._report.refer(use, loop.variable, lambda: flat(spell(loop)))
            for statement in body:
                yield from self._written_out(scope, statement)

    def _values(self, scope: Scope, values: tree.Expression | tree.Range) -> Sequence[Any]:
        if isinstance(values, tree.Range):
            return self._indices.span(self._plain(scope, values), scope)
        if not isinstance(values, tree.Items):
            raise refuse("a loop needs a range or a list", values.span, "write `1..3` or `[a, b, c]`")
        listed = [plain(value) for value in self._plain(scope, values).values]
        for path in (path for value in listed for path in tree.paths_in(value) if is_pattern(path.parts)):
            raise refuse("a loop cannot run over a pattern", path.span, "give a range, as in `socket[1..4]`")
        return listed

    def _foreseen(self, scope: Scope, loop: tree.Loop, outer: list[Pass]) -> int:
        """How many statements a loop will make at the least, without making any. It stops counting at the limit."""
        head = replace(loop, body=())
        values: Sequence[Any] = ()
        with suppress(PlcError):  # an error is reported in its turn
            for one in outer:
                head = one.copy(head)
            if isinstance(head.values, tree.Range):
                values = Indices(Report(), marks=False).span(head.values, scope)
            elif isinstance(head.values, tree.Items):
                values = [plain(value) for value in head.values.values]
        total, inner = len(values) * max(1, _weight(loop.body)), list(_loops_in(loop.body))
        for value in _expressions(values, head.values) if inner else ():
            if total > self._room:
                break
            passes = [Pass(loop.variable.text, value, ""), *outer]
            total += sum(self._foreseen(scope, nested, passes) for nested in inner)
        return total

    def _declarations(self, scope: Scope, statement: tree.Statement) -> Iterator[tree.Statement]:
        """One for each name, if the statement declares a range of them."""
        if not isinstance(name := getattr(statement, "name", None), tree.Indexed):
            yield self._plain(scope, statement)
            return
        bare: Any = statement
        rest = self._plain(scope, replace(bare, name=name.word(name.stem)))
        names = self._new_names(scope, name)
        self._take((len(names) - 1) * (_weight([statement]) - 1), name)
        yield from (replace(rest, name=word) for word in names)

    def _plain(self, scope: Scope, node: Any) -> Any:
        """The node with its indices worked out. A block's body waits for the block's own scope."""
        if isinstance(node, tuple):
            return tuple(self._plain(scope, item) for item in node)
        if isinstance(node, tree.Indexed):
            if any(isinstance(index, tree.Range) for index in node.indices):
                raise refuse("a range cannot stand here", node.span, "name one, or use a `for` loop")
            return self._words(scope, node)[0]
        if not isinstance(node, tree.Node) or not _may_have_indices(node):
            return node
        parts = {}
        for name in parts_of(cast(type, type(node))):
            old = getattr(node, name)
            if isinstance(node, tree.Names) and name == "names":
                parts[name] = tuple(new for word in old for new in self._new_names(scope, word))
            elif isinstance(old, tuple) and (
                name in _LISTS or (name == "nodes" and isinstance(node, tree.OutletPorts))
            ):
                parts[name] = tuple(new for item in old for new in self._several(scope, item))
            elif name != "body":
                parts[name] = self._plain(scope, old)
        return replace(node, **parts)

    def _several(self, scope: Scope, item: tree.Node) -> list[Any]:
        """What an item of a list stands for."""
        match item:
            case tree.Replaced():
                return [replace(item, path=path) for path in self._several(scope, item.path)]
            case tree.Value(bare=tree.Path() as path):
                return [replace(item, nominal=each) for each in self._several(scope, path)]
            case tree.Path():
                words = [self._several(scope, word) for word in item.parts]
                self._take(prod(map(len, words)) - max(map(len, words)), item)
                return [replace(item, parts=parts) for parts in product(*words)]
            case tree.Indexed():
                if found := self._words(scope, item):
                    return found
                raise refuse("this range is empty", item.span, "give its lower end first")
        return [self._plain(scope, item)]

    def _new_names(self, scope: Scope, name: tree.Word) -> list[tree.Word]:
        words = self._words(scope, name) if isinstance(name, tree.Indexed) else [name]
        if is_pattern(tuple(words)):
            raise refuse("a pattern declares nothing", name.span, "give a range, as in `socket[1..4]`")
        return words

    def _words(self, scope: Scope, name: tree.Indexed) -> list[tree.Word]:
        options: list[Sequence[object]] = []
        for index in name.indices:
            if isinstance(index, tree.Range):
                scope.repeats = True
                options.append(self._indices.span(self._plain(scope, index), scope))
            elif isinstance(index, tree.Word):
                options.append([index.text])
            else:
                options.append([self._indices.text(self._plain(scope, index), scope)])
        if not (count := prod(map(len, options))):
            return []
        self._take(count - 1, name)
        texts = [name.stem + "".join(f"[{index}]" for index in indices) for indices in product(*options)]
        if max(map(len, texts)) > limits.NAME_LENGTH:
            raise refuse(f"this name is longer than {limits.NAME_LENGTH} characters", name.span, "shorten it")
        return [name.word(text) for text in texts]

    def _take(self, count: int, where: tree.Node) -> None:
        self._check_room(count, where)
        self._room -= max(count, 0)

    def _check_room(self, count: int, where: tree.Node) -> None:
        if count > self._room:
            message = f"loops and ranges make more than {limits.PARTS:,} statements and names"
            raise self._report.stop(refuse(message, where.span, "model a smaller part of the site"))


def _expressions(values: Sequence[Any], place: tree.Node) -> Iterator[tree.Expression]:
    for value in values:
        yield tree.Number(place.source, place.start, place.end, str(value), "") if isinstance(value, int) else value


def _may_have_indices(node: tree.Node) -> bool:
    """The text tells, unless a loop has put values into it."""
    return bool(node.passes) or node.source.text.find("[", node.start, node.end) >= 0


def _weight(statements: Sequence[tree.Statement]) -> int:
    """The work of copying them, in statements. An inner loop counts again for its own passes."""
    return sum(1 + (statement.end - statement.start) // _BYTES_OF_A_PART for statement in statements)


def _loops_in(statements: Sequence[tree.Statement]) -> Iterator[tree.Loop]:
    """With those in blocks, unless a block's own `param` could change their ranges."""
    for statement in statements:
        if isinstance(statement, tree.Loop):
            yield statement
        elif isinstance(statement, tree.Block) and not any(isinstance(line, tree.Param) for line in statement.body):
            yield from _loops_in(statement.body)
