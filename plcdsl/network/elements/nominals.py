"""`nominal` statements, which set the nominal value of an unknown or a choice that is declared elsewhere."""

from collections.abc import Collection, Iterable, Sequence

from plcdsl.core.errors import PlcError, Source
from plcdsl.core.space import Choice
from plcdsl.core.spelling import did_you_mean, listed
from plcdsl.network.names.error_report import repeated
from plcdsl.network.names.scopes import Scope
from plcdsl.network.values.evaluation import Values
from plcdsl.network.values.priors import read_nominal
from plcdsl.network.values.unknowns import Draft
from plcdsl.syntax import tree


class Nominals:
    def __init__(self, root: Scope, own: Source) -> None:
        """One in the netlist's own file overrides one that it includes."""
        self._root = root
        self.stated: dict[str, tree.Nominal] = {}
        for statement in sorted(root.statements, key=lambda statement: statement.source is own):
            if isinstance(statement, tree.Nominal):
                path, first = statement.path, self.stated.get(statement.path.text)
                if first and first.source is statement.source:
                    word = tree.Word(path.source, path.start, path.end, f"nominal {path.text}")
                    root.report.add(*repeated(word, first, "keep").diagnostics)
                self.stated[path.text] = statement

    def option(self, choice: str, options: Sequence[str]) -> int:
        """The nominal one."""
        if not isinstance(word := getattr(self.stated.get(choice), "value", None), tree.Word):
            return 0
        if word.text not in options:
            self._root.report.error(f"`{word.text}` is no option of `{choice}`", word, f"choose {listed(options)}")
            return 0
        return options.index(word.text)

    def apply(self, values: Values, drafts: Iterable[Draft], choices: Iterable[Choice], *, complete: bool) -> None:
        """Unless the netlist is `complete`, an unknown may be missing for an error elsewhere."""
        named, loads = {draft.label.name: draft for draft in drafts}, dict.fromkeys(choice.name for choice in choices)
        for name, statement in self.stated.items():
            with self._root.report:
                if isinstance(statement.value, tree.Word):
                    self._check(name, loads, "choice or element of unknown type", complete)
                else:
                    self._check(name, named, "unknown", complete)
                    draft, arithmetic = named[name], values.arithmetic(self._root)
                    draft.stated = read_nominal(arithmetic, statement.value, draft.prior, draft.unit)
                    draft.origin = None

    def _check(self, name: str, known: Collection[str], noun: str, complete: bool) -> None:
        if name not in known:
            if complete:
                hint = did_you_mean(name, known) or "`plcdsl explain` lists the unknowns"
                self._root.report.error(f"there is no {noun} `{name}`", self.stated[name].path, hint)
            raise PlcError()
