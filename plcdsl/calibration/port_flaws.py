"""A coupler that nobody declared may be a flaw of the wiring beside the port, such as a loose joint.

A reflection tells the two apart. Transmissions alone do not, so there each keeps its share of the draws.
"""

from dataclasses import replace

import numpy as np

from plcdsl.core.arrays import Flags
from plcdsl.core.curves import TRANSMISSION, Curves, channel_name
from plcdsl.core.decibels import DB_PER_NEPER
from plcdsl.inference.belief import Belief
from plcdsl.library.coupler import CIRCUIT
from plcdsl.network.experiments.fixtures import ASSUMED
from plcdsl.problem.free_curves import knots_for
from plcdsl.problem.problem import Problem

USUAL_FLAW_DB = 1.0  # rms: a flaw that does nothing is as likely as a coupler, and one of twice this is rare


def with_port_flaws(problem: Problem, belief: Belief, rng: np.random.Generator) -> Belief:
    """In some draws, what the assumed circuit does becomes the discrepancy of each measured channel.

    A channel that nobody measured takes that of one which was.
    """
    if not (switch := _in_doubt(problem, belief)).any():
        return belief
    data, x, bare = problem.data, belief.x, np.where(switch, 0, belief.types)
    effects = replace(data, measured=np.zeros(len(data)), censored=np.zeros(len(data), bool)).differences(
        problem.predict(x, bare, belief.curves) - problem.predict(x, belief.types, belief.curves)
    )
    odds = np.exp(-np.mean(effects[:, ~data.phase] ** 2, axis=1) / (2 * USUAL_FLAW_DB**2))
    if not (is_flaw := rng.random(len(x)) < odds / (1 + odds)).any():
        return belief
    knots = belief.curves.knots if belief.curves else knots_for(data.frequency)
    parts = {}
    for index, rows in data.by_series.items():
        series, rows = problem.series[index], rows[np.argsort(data.frequency[rows])]
        own = np.array([np.interp(knots, data.frequency[rows], each) for each in effects[:, rows]])
        parts[channel_name(series.transmitter, series.receiver or ""), series.phase] = own / DB_PER_NEPER
    flaws = {name: own + 1j * parts.get((name, True), 0) for (name, is_phase), own in parts.items() if not is_phase}
    flaws[TRANSMISSION] = np.array(list(flaws.values()))[rng.integers(len(flaws), size=len(x)), np.arange(len(x))]
    added = {name: is_flaw[:, None] * own for name, own in flaws.items()}
    curves = belief.curves.plus(added) if belief.curves else Curves.of(knots, added)
    types = np.where(is_flaw[:, None], bare, belief.types)
    return replace(belief, types=types, curves=curves)


def flaw_notes(problem: Problem, belief: Belief) -> tuple[str, ...]:
    if belief.types[:, _in_doubt(problem, belief)].all():
        return ()
    return (
        "The fit finds couplers that the netlist does not declare. A flaw of the wiring could pass for those, and the "
        "bands allow for it. To narrow them, say `fixture = coupler` or `fixture = none`.",
    )


def _in_doubt(problem: Problem, belief: Belief) -> Flags:
    """Among the choices, the switch of the assumed circuit, if the fit has set it and no reflection confirms that."""
    switch = np.array([choice.name == f"{ASSUMED}.{CIRCUIT.name}" for choice in problem.space.choices], bool)
    return np.asarray(switch & (belief.best_types > 0) & ~problem.reflections.any())
