"""What differs between two folders of results: verdicts, unknowns, types, rates and curves, in plain words."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import takewhile, zip_longest
from pathlib import Path
from typing import Any

from plcdsl.core.spelling import chance, listed, prefixed
from plcdsl.storage.manifest import same_but_for_line_endings
from plcdsl.storage.reading import Folder, readable
from plcdsl.storage.version_1 import VERDICT_OF_FITS

NOTABLE_SDS = 2.0  # of the two posteriors together: a smaller move lies within the doubt
NOTABLE_WIDENING = 2.0
NOTABLE_PROBABILITY = 0.1
MOST_LINES = 20  # for each table
_PLACE = "frequency_hz", "transmitter", "receiver", "output", "input", "slot"
_SOURCES = {"known": "known values", "nominal": "nominal values", "prior": "the priors", "fit": "a fit"}
_VERDICTS = {
    "fits": "explains its data",
    "misfit": "does not explain its data",
    "undecided": "is undecided",
    None: "is not checked against data",
}

Row = Mapping[str, str]
Rows = Iterable[Row]


def differences(old_directory: Path, new_directory: Path) -> list[str]:
    old, new = Folder(old_directory), Folder(new_directory)
    lines = [
        f"The {key} was {old.facts[key]}, and is {now}." for key, now in new.facts.items() if old.facts[key] != now
    ]
    if inputs := [name for name in old.inputs | new.inputs if old.inputs.get(name) != new.inputs.get(name)]:
        lines.append(f"Inputs that differ: {listed(inputs, 'and')}.")
    found, same = [], []
    for step, kind in (old.steps | new.steps).items():
        if step not in old.steps or step not in new.steps:
            found.append(f"{kind} {step}: {'new' if step in new.steps else 'gone'}.")
        elif within := list(_step(old, new, step)):
            found += [f"{kind} {step}:", *(f"  {line}" for line in within)]
        else:
            same.append(step)
    if not found:
        return [*lines, "No step's results differ."]
    return [*lines, *found, *([f"The same: {listed(same, 'and')}."] if same else [])]


def _step(old: Folder, new: Folder, step: str) -> Iterator[str]:
    before, after = ({name for name in each.files if name.startswith(f"{step}/")} for each in (old, new))
    with readable(old.directory / step, new.directory / step):
        changed = {
            name for name in before & after if not same_but_for_line_endings(old.directory / name, new.directory / name)
        }
    for file in "summary.json", *_TABLES:
        if (name := f"{step}/{file}") in changed:
            with readable(old.directory / name, new.directory / name):
                if file in _TABLES:
                    lines = list(_TABLES[file](old.rows(name), new.rows(name)))
                else:
                    lines = list(_verdicts(old.summary(name), new.summary(name)))
            yield from lines[:MOST_LINES]
            if len(lines) > MOST_LINES:
                yield f"{file} has {len(lines) - MOST_LINES:,} more differences."
            if lines:
                changed.remove(name)
    for remark, names in (("New files", after - before), ("Files gone", before - after), ("Also differing", changed)):
        if names:
            yield f"{remark}: {listed(sorted(name.removeprefix(f'{step}/') for name in names), 'and')}."


def _verdicts(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[str]:
    def verdict(summary: Mapping[str, Any]) -> str:
        return _VERDICTS[summary.get("verdict") or VERDICT_OF_FITS[summary.get("fits")]]

    if verdict(old) != verdict(new):
        yield f"The verdict CHANGED, from “{verdict(old)}” to “{verdict(new)}”."
    elif "fits" in new:
        yield f"It still {verdict(new)}."
    if "basis" in old and "basis" in new and _basis(old["basis"]) != _basis(new["basis"]) and "method" not in new:
        yield f"It rested on {_basis(old['basis'])}, and now rests on {_basis(new['basis'])}."
    residuals = [f"{each['residual_rms_db']:.3g}" for each in (old, new) if each.get("residual_rms_db") is not None]
    if len(set(residuals)) == 2:
        yield f"The residual went from {residuals[0]} to {residuals[1]} dB rms."


def _basis(basis: Mapping[str, Any]) -> str:
    if basis["verdict"]:
        return f"a fit that {_VERDICTS[basis['verdict']]}"
    return _SOURCES[basis["source"]]


def _paired(old: Mapping[str, Row], new: Mapping[str, Row], noun: str) -> tuple[dict[str, tuple[Row, Row]], list[str]]:
    """The rows that both have, and lines on the others."""
    lone = {
        f"New {noun}": [key for key in new if key not in old],
        f"{noun.capitalize()} gone": [k for k in old if k not in new],
    }
    lines = [f"{remark}: {listed(keys, 'and')}." for remark, keys in lone.items() if keys]
    return {key: (old[key], row) for key, row in new.items() if key in old}, lines


def _unknowns(old: Rows, new: Rows) -> Iterator[str]:
    """Those that moved most for their doubt come first."""
    before, after = ({row["name"]: row for row in rows} for rows in (old, new))
    pairs, lone = _paired(before, after, "unknowns")
    notable = []
    for name, (was, now) in pairs.items():
        move, sds = abs(float(now["mean"]) - float(was["mean"])), (float(was["sd"]), float(now["sd"]))
        doubt, change = math.hypot(*sds), f"`{name}`: {_estimate(was)} -> {_estimate(now)}"
        if move > NOTABLE_SDS * doubt:
            notable.append(
                (move / doubt, f"{change}, a move of {move / doubt:.1f} sd.") if doubt else (math.inf, f"{change}.")
            )
        elif max(sds) > NOTABLE_WIDENING * min(sds):
            notable.append((0.0, f"{change}, {'surer' if sds[1] < sds[0] else 'less sure'}."))
    yield from lone
    if pairs:
        yield f"{len(pairs) - len(notable):,} of {len(pairs):,} unknowns agree within their doubt."
    yield from (line for _, line in sorted(notable, key=lambda each: -each[0]))


def _estimate(row: Row) -> str:
    """The mean has the digits that its doubt makes worth showing."""
    mean, sd = float(row["mean"]), float(row["sd"])
    if not sd:
        return f"{mean:.6g} {row['unit']}".rstrip()
    digits = 2 + math.floor(math.log10(max(abs(mean), sd))) - math.floor(math.log10(sd))
    return f"{mean:.{digits}g} ± {sd:.2g} {row['unit']}".rstrip()


def _options(subject: str, option: str) -> Callable[[Rows, Rows], Iterator[str]]:
    """For a table of probabilities, with these two headings."""

    def compare(old: Rows, new: Rows) -> Iterator[str]:
        # Each subject keeps its last row, which is the likeliest.
        before, after = ({row[subject]: row for row in sorted(rows, key=_probability)} for rows in (old, new))
        pairs, lone = _paired(before, after, f"{subject}s")
        yield from lone
        for name, (was, now) in sorted(pairs.items()):
            if was[option] != now[option] or abs(_probability(was) - _probability(now)) >= NOTABLE_PROBABILITY:
                ends = (f"{row[option]} ({_sureness(row)})" for row in (was, now))
                yield f"`{name}`: {' -> '.join(ends)}."

    return compare


def _probability(row: Row) -> float:
    """A best guess has none, and counts as 1."""
    return float(row["probability"] or (1 if row["in_use"] == "true" else 0))


def _sureness(row: Row) -> str:
    return chance(_probability(row)) if row["probability"] else "a best guess"


def _rates(*ends: str) -> Callable[[Rows, Rows], Iterator[str]]:
    """For a table of rates, whose rows these headings name. The largest changes come first."""

    def compare(old: Rows, new: Rows) -> Iterator[str]:
        before, after = (
            {" -> ".join(row[end] for end in ends) + _study(row, ends[0]): row for row in rows} for rows in (old, new)
        )
        pairs, lone = _paired(before, after, "channels")
        yield from lone
        rates = {name: [float(row["rate_bps"] or 0) for row in rows] for name, rows in pairs.items()}
        for name, (was, now) in sorted(rates.items(), key=lambda each: -abs(each[1][1] - each[1][0])):
            if prefixed(was, "bit/s") != prefixed(now, "bit/s"):
                share = f" ({100 * (now / was - 1):+.1f} %)" if was else ""
                yield f"{name} went from {prefixed(was, 'bit/s')} to {prefixed(now, 'bit/s')}{share}."

    return compare


def _place(row: Row) -> list[str]:
    return [_study(row, "frequency_hz"), *(row[heading] for heading in _PLACE)]


def _study(row: Row, first: str) -> str:
    """A row's scenario and swept value, which stand before the table's usual first column."""
    return "".join(f", {heading} {row[heading]}" for heading in takewhile(first.__ne__, row))


def _curves(old: Rows, new: Rows) -> Iterator[str]:
    """A row at a time, since there may be millions."""
    squares, count, largest, where = 0.0, 0, 0.0, None
    for was, now in zip_longest(old, new):
        if was is None or now is None or _place(was) != _place(now):
            yield "The transfer functions have other channels or frequencies."
            return
        if was["magnitude_db"] and now["magnitude_db"]:
            change = float(now["magnitude_db"]) - float(was["magnitude_db"])
            squares, count = squares + change**2, count + 1
            if abs(change) > abs(largest):
                largest, where = change, now
    if where:
        place = f"{where['transmitter']} -> {where['receiver']} at {prefixed(float(where['frequency_hz']), 'Hz')}"
        place += _study(where, "frequency_hz")
        rms = math.sqrt(squares / count)
        yield f"The transfer functions moved by {rms:.3g} dB rms; most, {largest:+.3g} dB, on {place}."


_TABLES: dict[str, Callable[[Rows, Rows], Iterator[str]]] = {
    "types.csv": _options("load", "type"),
    "choices.csv": _options("choice", "option"),
    "parameters.csv": _unknowns,
    "link.csv": _rates("transmitter", "receiver"),
    "routes.csv": _rates("modem"),
    "transfer.csv": _curves,
}
