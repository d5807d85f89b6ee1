"""What may be typed next. All that is offered comes from the compiler's own tables and scopes."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress

from lsprotocol.types import CompletionItem
from lsprotocol.types import CompletionItemKind as Kind

from plcdsl.core.errors import PlcError, Source
from plcdsl.core.units import spellings
from plcdsl.library.methods.records import Option
from plcdsl.library.methods.table import METHODS
from plcdsl.library.models import MODELS
from plcdsl.library.signature import Parameter
from plcdsl.lsp.cursor import DIGITS, Cursor, read_cursor
from plcdsl.lsp.document import Document
from plcdsl.network.elements.building import kinds_of
from plcdsl.network.elements.presets import ABSENT, CODED, SPECIAL, Recipe, Recipes
from plcdsl.network.names.error_report import Stop
from plcdsl.network.names.scopes import DECLARED, ELEMENTS, NODES, PORTS, VALUES, WITH_SIGNALS, Scope, Symbol
from plcdsl.network.step_kinds import STEP_KINDS
from plcdsl.network.values.arithmetic import FUNCTIONS, PRIORS
from plcdsl.network.values.evaluation import BUILT_IN
from plcdsl.network.values.hover import describe_argument
from plcdsl.syntax import tree
from plcdsl.syntax.layout import KEYWORDS

Items = Iterator[CompletionItem]

_SETTINGS = ("sweep", "mains", "likelihood", "fitted")
_WITH_MODELS = (*ELEMENTS, "type", "choice", "replace")
_BUILDS = {
    "insert": "series",
    "ports": "transmitter",
    "schedule": "circuit",
}  # statements that take the models of another
_CLAUSES = {
    "insert": ("before", "on"),
    "ports": ("at", "on"),
    "for": ("in",),
    **dict.fromkeys(NODES, ("along", "at")),
    **dict.fromkeys(("cable", "series"), ("from", "to", "on")),
    **dict.fromkeys(("load", *WITH_SIGNALS), ("at", "on")),
    "measurement": ("of", "during"),
    "survey": ("during",),
    **{keyword: traits.clauses for keyword, traits in STEP_KINDS.items()},
    "compare": ("using", "against"),
}
# The kinds of name that follow each word.
_FOLLOWERS = {
    **dict.fromkeys(("from", "to", "at"), (*NODES, "argument", "choice")),
    "along": ("cable",),
    **dict.fromkeys(("of", "channel"), ("transmitter", "modem", "outlet")),
    **dict.fromkeys(("->", "→"), ("receiver", "modem", "outlet")),
    **dict.fromkeys(("using", "against"), ("measurement", "survey")),
    **dict.fromkeys(("remove", "replace", "set"), (*ELEMENTS, "param")),
    "nominal": (*ELEMENTS, "param", "choice"),
    "before": ELEMENTS,
    "during": ("scenario",),
    "in": ("circuit",),
    "for": ("param",),
}


def complete(document: Document, offset: int) -> list[CompletionItem]:
    found: dict[str, CompletionItem] = {}
    with suppress(PlcError, Stop):  # past a limit, or in a model that has errors of its own
        root, cursor = document.analysis.root, read_cursor(document.source, offset)
        if root and cursor:
            for item in _offers(cursor, _scope_at(root, document.source, offset)):
                found.setdefault(item.label, item)
    return list(found.values())


def _scope_at(scope: Scope, source: Source, offset: int) -> Scope:
    for symbol in scope.declared:
        node = symbol.node
        if isinstance(node, tree.Block | tree.Definition) and node.source is source and symbol.inner:
            closed = node.written.count("{") <= node.written.count("}")
            if node.name.end < offset < (node.end if closed else node.end + 1):
                return _scope_at(symbol.inner, source, offset)
    return scope


def _offers(cursor: Cursor, scope: Scope) -> Items:
    before = cursor.before.rstrip()
    valued = cursor.arguments is not None or (cursor.keyword not in ("type", "choice") and "=" in before)
    if not before:
        yield from _words(("let", "z", "zg") if scope.place == "model" else KEYWORDS)
    elif before.endswith("~"):
        yield from _signatures(PRIORS)
    elif valued and DIGITS.fullmatch(re.split(r"[^\w.]", before)[-1]):
        yield from _words(filter(None, spellings()), Kind.Unit)
    elif valued:
        yield from _in_value(cursor, scope)
    elif cursor.keyword == "choice" and "=" in before:
        yield from _names(cursor, scope, (*NODES, "argument"))
        if not cursor.circuits:
            yield from _conductors(scope)
            yield from _models("choice", scope)
    elif cursor.keyword == "nominal" and before.endswith(":"):
        yield from _words(_options(before.removeprefix("nominal").rstrip(":").strip(), scope), Kind.EnumMember)
    elif cursor.keyword == "scenario" and before.endswith(":"):
        yield from _names(cursor, scope, ("scenario",))
    elif before[-1] in ":|=" or before in _SETTINGS:
        yield from _models(_BUILDS.get(cursor.keyword, cursor.keyword), scope)
    elif ":" not in before:
        yield from _in_clause(cursor, scope)


def _in_clause(cursor: Cursor, scope: Scope) -> Items:
    words = re.findall(r"[\w.]+|->|→|,", cursor.before.replace("[]", ""))
    while words[-1:] == [","]:  # back to the word that leads this list
        del words[-2:]
    leader = "".join(words[-1:])
    if leader == "on":
        yield from _conductors(scope)
        yield from _names(cursor, scope, ("argument", "choice"))
    elif (leader == "at" and cursor.keyword in NODES) or ("for" in words and "in" in words):
        yield from _names(cursor, scope, VALUES)
    elif leader in _FOLLOWERS and words != ["for"]:
        kinds = _FOLLOWERS[leader]
        if leader == "during":
            yield from _words([DECLARED], Kind.EnumMember)
        if kinds[0] in PORTS and not _has_ports(scope):
            kinds = tuple(kind for kind in kinds if kind != "outlet")
        yield from _names(cursor, scope, kinds)
    elif len(words) > 1 or leader == "ports":
        yield from _words(clause for clause in _CLAUSES.get(cursor.keyword, ()) if clause not in words)


def _conductors(scope: Scope) -> Items:
    lists = [line for outer in scope.outwards() for line in outer.statements if isinstance(line, tree.Names)]
    return _words((name.text for line in lists for name in line.names), Kind.EnumMember)


def _options(path: str, root: Scope) -> list[str]:
    """Of a choice or an element, as they are written."""
    match next((symbol.node for symbol in root.contents() if symbol.path == path), None):
        case tree.Choice(options=options):
            return [option.text if isinstance(option, tree.Path) else option.name.text for option in options]
        case tree.Element(models=models):
            return [call.name.text for call in models]
    return []


def _has_ports(root: Scope) -> bool:
    blocks = [root, *(symbol.inner for symbol in root.contents() if symbol.kind == "circuit" and symbol.inner)]
    return any(isinstance(statement, tree.OutletPorts) for block in blocks for statement in block.statements)


def _in_value(cursor: Cursor, scope: Scope) -> Items:
    *earlier, current = (cursor.arguments or "").split(",")
    declared = _arguments(cursor, scope) if cursor.callee else {}
    if declared and not current.strip() and not cursor.circuits:
        given = {re.split(r"\W", argument.strip())[0] for argument in earlier}
        for name, about in declared.items():
            if name not in given:
                detail = about.describe() if isinstance(about, Symbol) else describe_argument(about)
                yield CompletionItem(name, kind=Kind.Property, detail=detail)
        return
    option = declared.get(current.partition("=")[0].strip())
    if isinstance(option, Option) and option.words:
        yield from _words(option.words, Kind.EnumMember)
        if option.form == "word":
            return
    yield from _names(cursor, scope, (*VALUES, *NODES, "choice") if cursor.keyword == "circuit" else VALUES)
    if not cursor.circuits:
        yield from (CompletionItem(name, kind=Kind.Constant, detail=about) for name, about in BUILT_IN.items())
        yield from _signatures(FUNCTIONS)


def _arguments(cursor: Cursor, scope: Scope) -> Mapping[str, Parameter | Option | Symbol]:
    """Those of the model, method or template whose brackets are open."""
    if not cursor.outermost:
        return {}
    if method := METHODS.get((cursor.keyword, cursor.callee)):
        return {option.name: option for option in method.options}
    word = tree.Word(Source("", cursor.callee), 0, len(cursor.callee), cursor.callee)
    keyword = _BUILDS.get(cursor.keyword, cursor.keyword)
    model: str | Symbol
    if keyword == "circuit":
        model = scope.find((word,), ("template",), "template")
    elif keyword in _WITH_MODELS:
        model = Recipes(scope.report).read((tree.Call(word.source, 0, word.end, word, ()),), scope)[0].model
    else:
        return {}
    if isinstance(model, str):
        kind = next((found for key, found in MODELS.items() if key == (keyword, model)), None)
        return {parameter.name: parameter for parameter in kind.parameters} if kind else CODED[model]
    return {name: model.inner.symbols[name] for name in model.parameters} if model.inner else {}


def _models(keyword: str, scope: Scope) -> Items:
    def suits(recipe: Recipe) -> bool:
        return keyword not in ELEMENTS or keyword in kinds_of(recipe)

    recipes = Recipes(scope.report)
    for symbol in (symbol for outer in scope.outwards() for symbol in outer.declared):
        if symbol.kind == "template" and keyword == "circuit":
            yield _item(symbol)
        elif symbol.kind in ("model", "type", "choice") and keyword in _WITH_MODELS:
            with suppress(PlcError):
                if suits(recipes.of(symbol)[0] if symbol.kind != "model" else Recipe(symbol.name, symbol, {})):
                    yield _item(symbol)
    summaries = {key: entry.summary for table in (MODELS, METHODS) for key, entry in table.items()}
    for (kind, name), summary in summaries.items():
        if kind == keyword or (keyword in ("type", "choice", "replace") and kind in ELEMENTS):
            yield CompletionItem(name, kind=Kind.Class, detail=summary)
    if keyword in _WITH_MODELS and keyword not in WITH_SIGNALS:
        names = [ABSENT] if keyword in ("load", "series") else list(SPECIAL)
        yield from (CompletionItem(name, kind=Kind.Class, detail=SPECIAL[name]) for name in names)


def _names(cursor: Cursor, scope: Scope, kinds: Collection[str]) -> Items:
    """Those of these kinds that can be seen from here, and the circuits that hold any."""
    scopes = list(scope.outwards())
    yield from _words(() if cursor.circuits else cursor.variables, Kind.Variable)
    for part in cursor.circuits:
        named = [outer.symbols[part] for outer in scopes if part in outer.symbols]
        if "[" in part:  # any index will match, since it may be a loop's variable
            named += [s for outer in scopes for s in outer.declared if s.name.text.startswith(part.split("[")[0] + "[")]
        scopes = [symbol.inner for symbol in named[:1] if symbol.kind == "circuit" and symbol.inner]
    for symbol in (symbol for outer in scopes for symbol in outer.declared):
        inside = symbol.inner.contents() if symbol.kind == "circuit" and symbol.inner else ()
        if symbol.kind in kinds or any(member.kind in kinds and member.kind != "argument" for member in inside):
            yield _item(symbol)


def _item(symbol: Symbol) -> CompletionItem:
    kinds = {"circuit": Kind.Module, "type": Kind.Class, "model": Kind.Class, "template": Kind.Class}
    return CompletionItem(symbol.name.text, kind=kinds.get(symbol.kind, Kind.Variable), detail=symbol.describe())


def _words(words: Iterable[str], kind: Kind = Kind.Keyword) -> Items:
    return (CompletionItem(word, kind=kind) for word in words)


def _signatures(table: Mapping[str, Iterable[str]]) -> Items:
    return (CompletionItem(name, kind=Kind.Function, detail=f"{name}({', '.join(table[name])})") for name in table)
