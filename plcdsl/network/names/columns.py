"""`columns(receiver = "Serial", ignore = ["Notes"])`: a table's own headings."""

from collections.abc import Collection

from plcdsl.core.errors import PlcError, refuse
from plcdsl.measurements.naming import Naming
from plcdsl.network.names.arguments import match
from plcdsl.network.names.scopes import Given
from plcdsl.syntax import tree


def read_columns(given: Given, roles: Collection[str]) -> Naming:
    call = (given := given.unwrapped()).value.bare
    if not isinstance(call, tree.Call) or call.name.text != "columns" or not all(each.name for each in call.arguments):
        hint = f'write `columns({next(iter(roles))} = "HEADING")`'
        raise refuse("this takes `columns`, with a heading for each role", given.value.span, hint)
    arguments, whole = match(given.scope.report, call, [*roles, "ignore"])
    if not whole:
        raise PlcError()
    values = {name: Given(argument.value, given.scope) for name, argument in arguments.items()}
    ignored = read_texts(values.pop("ignore")) if "ignore" in values else ()
    headings = {role: _text(value) for role, value in values.items()}
    naming = Naming(headings, ignored)
    for role in (role for role, heading in headings.items() if naming.role_of(heading) != role):
        raise refuse(f"`{headings[role]}` is named twice", arguments[role].span, "give each column one role")
    return naming


def read_texts(given: Given) -> tuple[str, ...]:
    """One text, or a list of them."""
    items = (given := given.unwrapped()).value.bare
    values = items.values if isinstance(items, tree.Items) else [given.value]
    return tuple(_text(Given(value, given.scope)) for value in values)


def _text(given: Given) -> str:
    if not isinstance(text := given.unwrapped().value.bare, tree.String):
        raise refuse("a heading is text", given.value.span, "put it in double quotes")
    return text.text
