"""An element's branches and taps, as tape values and combinations of the nodal variables."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from plcdsl.core.space import Guard
from plcdsl.library.equivalent import Tap, Weights
from plcdsl.library.lumped import across
from plcdsl.network.records import Case, Element, Terminal
from plcdsl.plan.coordinates import Combination, Coordinates, Weighted, snap
from plcdsl.plan.lowering import Lowering
from plcdsl.plan.tape import ZERO, Op, Tape

# A branch of more siemens than this would round its neighbours away, so a short between two variables is 0.1 µΩ.
MOST_ADMITTANCE = 1e7

Signal = list[tuple[int, Combination]]  # taps: a gain and a voltage
Guarded = dict[tuple[Guard, ...], int]  # a value for each of some cases


@dataclass(frozen=True, slots=True)
class Stamp:
    """Adds Σ admittance · v vᵀ to the nodal matrix."""

    voltages: dict[int, list[Combination]]  # by admittance
    signals: list[Signal]

    @property
    def variables(self) -> set[int]:
        taps = (voltage for signal in self.signals for _, voltage in signal)
        return set().union(*taps, *(voltage for voltages in self.voltages.values() for voltage in voltages))


def pattern(voltages: list[Combination]) -> dict[int, Combination]:
    """The rows of Σ v vᵀ."""
    rows: dict[int, Combination] = defaultdict(dict)
    for voltage in voltages:
        for i, left in voltage.items():
            row = rows[i]
            for j, right in voltage.items():
                row[j] = row.get(j, 0.0) + left * right
    return {i: {j: snap(factor) for j, factor in row.items()} for i, row in rows.items()}


def stamp(element: Element, coordinates: Coordinates, lower: Lowering) -> Stamp:
    """Each branch and tap of any of the element's cases, which is 0 unless a case that has it holds."""
    tape, voltages = lower.tape, defaultdict(list)
    for pairs, values in _admittances(element, lower).items():
        if voltage := coordinates.voltage(pairs):
            admittance = _chosen(tape, element.choices, values)
            # A port's branches and taps must stay in proportion, and a cable's are finite as they stand.
            if len(voltage) > 1 and element.kind in ("load", "series"):
                admittance = tape.emit(Op.LIMIT, (admittance,), (tape.number(MOST_ADMITTANCE),))
            voltages[admittance].append(voltage)
    signals: list[Signal] = [[] for _ in element.models[0].signals]
    for case in element.cases:
        for own, taps in zip(signals, element.models[case.model].signals, strict=True):
            own += signal(element, case, taps, coordinates, lower)
    return Stamp(voltages, signals)


def signal(element: Element, case: Case, taps: Iterable[Tap], coordinates: Coordinates, lower: Lowering) -> Signal:
    """It is 0 unless the case holds."""
    return [
        (
            _chosen(lower.tape, element.choices, {case.guards: lower(tap.gain)}),
            coordinates.voltage(_weighted(case.terminals, tap.weights)),
        )
        for tap in taps
    ]


def _weighted(terminals: tuple[Terminal, ...], weights: Weights) -> Weighted:
    return tuple((terminal, weight) for terminal, weight in zip(terminals, weights, strict=True) if weight)


def _admittances(element: Element, lower: Lowering) -> dict[Weighted, Guarded]:
    tape = lower.tape
    found: dict[Weighted, Guarded] = defaultdict(dict)
    for case in element.cases:
        model = element.models[case.model]
        branches = [(branch.weights, lower(branch.admittance)) for branch in model.branches]
        if case.guards and model.ties:
            short = tape.constant(MOST_ADMITTANCE) if element.kind == "cable" else tape.invert(ZERO)
            branches += [(across(len(case.terminals), *tie), short) for tie in model.ties]
        for weights, admittance in branches:
            values = found[_weighted(case.terminals, weights)]
            earlier = values.get(case.guards)
            values[case.guards] = tape.sum([(1.0, earlier), (1.0, admittance)]) if earlier else admittance
    return found


def _chosen(tape: Tape, options: Mapping[int, int], values: Guarded) -> int:
    """The value whose guards hold, or 0 if none do. `options` has their number for each choice."""
    if not values or () in values:
        return values.get((), ZERO)
    choice, _ = next(iter(values))[0]
    under: list[Guarded] = [{} for _ in range(options[choice])]
    for guards, value in values.items():
        others = dict(guards)
        for option in [others.pop(choice)] if choice in others else range(len(under)):
            under[option][tuple(others.items())] = value
    return tape.choose(choice, [_chosen(tape, options, each) for each in under])
