"""Writes a netlist anew with fitted values as its nominal ones. All else stays as the user wrote it."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator
from pathlib import Path

from plcdsl.core.arrays import Floats, Ints
from plcdsl.core.priors import Prior
from plcdsl.core.units import Unit
from plcdsl.network.editing import Edit, edited, relocations
from plcdsl.network.records import Netlist, Origins
from plcdsl.syntax import tree
from plcdsl.syntax.layout import comments_in


def calibrated_source(
    netlist: Netlist,
    x: Floats,
    types: Ints,
    directory: Path,
    verdict: str | None = None,
    circuits: Collection[str] = (),
) -> str:
    """The declarations, as text that is to lie in `directory`. Without steps, another netlist can include it.

    A value goes where its prior stands. If that place serves other unknowns too or lies in another file, the value
    goes in a `nominal` statement. Unknowns of the types that were not fitted keep their nominal values, and so
    do those of the `circuits` that curves have replaced. The last line names the posterior beside it, which has those curves.
    """
    origins, space = netlist.origins, netlist.space
    assert origins is not None
    text, edits, added = origins.source.text, _removals(origins), []
    edits += relocations(origins, directory)
    stated = {line.path.text for line in origins.file.statements if isinstance(line, tree.Nominal)}
    distances = set(_distances(origins.file.statements))
    for column, active in enumerate(space.active(types)):
        unknown, value, unit = space.unknowns[column], origins.values[column], origins.units[column]
        active &= unknown.name not in circuits or x[column] != unknown.nominal
        low, high = unknown.prior.support
        number = min(max(float(x[column]), low), high) if active else unknown.nominal
        if value and active and "#" not in value.written:
            edits += _restated(value, unit, number, unknown.prior, value.start not in distances)
        elif active or unknown.name in stated:
            added.append(f"nominal {unknown.name} = {unit.spell(number)}")
    edits.sort()
    for choice, calls, fitted in zip(space.choices, origins.candidates, types, strict=True):
        if choice.is_switch and fitted == choice.nominal == 0:
            continue
        if calls is None:
            added.append(f"nominal {choice.name} : {choice.types[fitted]}")
        elif fitted:
            _move_first(text, edits, calls, int(fitted))
    fitted_line = (
        f'fitted posterior("posterior.nc", verdict = {verdict})' if verdict else 'fitted posterior("posterior.nc")'
    )
    sections = [edited(text, edits, 0, len(text)).strip(), "\n".join(added), fitted_line]
    return "\n\n".join(filter(None, sections)) + "\n"


def _distances(statements: tuple[tree.Statement, ...]) -> Iterator[int]:
    """Where those of `along` start. They follow no name, so they take no `=`."""
    for statement in statements:
        if isinstance(statement, tree.Along):
            yield statement.distance.start
        elif isinstance(statement, tree.Block | tree.Definition):
            yield from _distances(statement.body)


def _removals(origins: Origins) -> list[Edit]:
    """Of steps, `nominal` and `fitted`. Comments in them or beside them stay."""
    text, comments, edits = origins.source.text, comments_in(origins.source), []
    starts = [comment.start for comment in comments]
    for statement in origins.file.statements:
        if isinstance(statement, tree.Step | tree.Nominal) or statement.keyword == "fitted":
            inner = comments[bisect_left(starts, statement.start) : bisect_left(starts, statement.end)]
            end = next(re.compile(r"[^\S\n]*\n?").finditer(text, statement.end)).end()
            edits.append((statement.start, end, "".join(f"{comment.text}\n" for comment in inner)))
    return edits


def _restated(value: tree.Value, unit: Unit, number: float, prior: Prior, is_named: bool) -> list[Edit]:
    nominal = unit.spell(number)
    if value.prior is None:
        low, high = map(unit.spell, prior.support)
        return [(value.start, value.end, f"{nominal} ~ uniform({low}, {high})")]
    if value.nominal is not None:
        return [(value.start, value.nominal.end, nominal)]
    return [(value.start, value.start, f"= {nominal} " if is_named else f"{nominal} ")]


def _move_first(text: str, edits: list[Edit], calls: tuple[tree.Node, ...], fitted: int) -> None:
    """The candidates change places, each with the edits inside it."""
    order = [calls[fitted], *calls[:fitted], *calls[fitted + 1 :]]
    texts = [edited(text, edits, call.start, call.end) for call in order]
    moved = [(call.start, call.end, new) for call, new in zip(calls, texts, strict=True)]
    edits[bisect_left(edits, (calls[0].start,)) : bisect_left(edits, (calls[-1].end,))] = moved
