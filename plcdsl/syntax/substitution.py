"""One pass of a loop: a copy of its statements, with a value wherever the loop's variable stands."""

from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any, TypeVar, cast

from plcdsl.core.errors import refuse
from plcdsl.syntax import tree
from plcdsl.syntax.phrases import spelled

N = TypeVar("N", bound=tree.Node)

# The fields that hold values. Elsewhere a name is that of a node or the like, and only a name can replace it.
_VALUED = {"nominal", "tolerance", "operands", "operand", "inner", "expression", "indices", "first", "last", "values"}
# The words that belong to the language, to a model or to a loop, and not to the netlist's names.
_FIXED = {(tree.Argument, "name"), (tree.Chain, "operators"), (tree.Loop, "variable"), (tree.Step, "relation")}


@cache
def parts_of(kind: type) -> tuple[str, ...]:
    """The fields that follow a node's place."""
    return tuple(each.name for each in fields(kind) if each.compare)


@dataclass(frozen=True)
class Pass:
    variable: str
    value: tree.Expression
    outer: str  # the passes of the loops around this one
    uses: list[tree.Word] = field(default_factory=list)  # of the variable, in what has been copied

    def copy(self, node: N) -> N:
        own = f"`{self.variable}` = {spelled(self.value)}"
        return cast(N, self._copy(node, f"{self.outer} and {own}" if self.outer else own, self.variable, False))

    def _copy(self, node: Any, passes: str, variable: str, valued: bool) -> Any:
        """`variable` is empty where an inner name hides the loop's."""
        if isinstance(node, tuple):
            return tuple(self._copy(item, passes, variable, valued) for item in node)
        if not isinstance(node, tree.Node):
            return node
        place, kind = (node.source, node.start, node.end), cast(type, type(node))
        if isinstance(node, tree.Path):
            return self._path(node, passes, variable, valued)
        if kind is tree.Word and isinstance(node, tree.Word):
            return self._word(node, passes) if node.text == variable else tree.Word(*place, node.text, passes=passes)
        if isinstance(node, tree.Definition) and variable in _parameters(node):
            variable = ""
        parts = []
        for name in parts_of(kind):
            is_hidden = name == "body" and isinstance(node, tree.Loop) and node.variable.text == variable
            sought = "" if is_hidden or (kind, name) in _FIXED else variable
            parts.append(self._copy(getattr(node, name), passes, sought, name in _VALUED))
        return kind(*place, *parts, passes=passes)

    def _path(self, path: tree.Path, passes: str, variable: str, valued: bool) -> tree.Expression:
        """Only the first part of a path can be the variable, but any part may have it in an index."""
        place = path.source, path.start, path.end
        parts = [
            self._copy(word, passes, variable if isinstance(word, tree.Indexed) else "", False) for word in path.parts
        ]
        if path.parts[0].text == variable:
            self.uses.append(path.parts[0])
        if path.parts[0].text == variable and isinstance(self.value, tree.Path):
            parts[:1] = [parts[0].word(word.text) for word in self.value.parts]
        elif path.text == variable and valued:
            value = self._copy(self.value, passes, "", True)
            if isinstance(value, tree.Chain | tree.Signed):
                return tree.Group(*place, value, passes=passes)
            return cast(tree.Expression, value)
        return tree.Path(*place, tuple(parts), passes=passes)

    def _word(self, word: tree.Word, passes: str) -> tree.Word:
        """A loop over numbers leaves a model or a conductor of its variable's name alone."""
        self.uses.append(word)
        text = self.value.text if isinstance(self.value, tree.Path) else word.text
        copy = tree.Word(word.source, word.start, word.end, text, passes=passes)
        if "." in text:
            raise refuse(f"`{text}` is a path, but a name is needed here", copy.span, "list names without dots")
        return copy


def _parameters(definition: tree.Definition) -> list[str]:
    return [(argument.name or argument.value).written for argument in definition.signature.arguments]
