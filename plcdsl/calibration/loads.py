"""The table `loads`: the impedance of each free load, with its band."""

import numpy as np

from plcdsl.library.free_load import impedance
from plcdsl.network.records import Network
from plcdsl.plan.compiler import compile_plan
from plcdsl.plan.query import Channel, Query
from plcdsl.prediction.channels.bands import band
from plcdsl.prediction.draws import Draws
from plcdsl.problem.curves import fitted_loads
from plcdsl.results.records import Coded, Table
from plcdsl.solver.solver import Solver


def load_tables(networks: list[Network], draws: Draws) -> dict[str, Table]:
    """At the plug. The impedance has the median of the draws' magnitudes, and the circular mean of their phases."""
    loads = fitted_loads(networks, draws.curves)
    if not (loads and draws.curves):
        return {}
    ports = (port for network in networks for port in network.transmitters.values())
    port, knots = next(ports), draws.curves.knots
    query = Query(tuple(Channel.of_formula(impedance(load), port) for load in loads), knots)
    ohms = draws.transfer(Solver(compile_plan(Network({}, (), {}, {}), query), planar=True))
    typical = np.median(np.abs(ohms), axis=0) * np.exp(1j * np.angle(np.exp(1j * np.angle(ohms)).sum(axis=0)))
    (load, knot), (lower, upper) = np.indices((len(loads), len(knots))).reshape(2, -1), band(np.abs(ohms))
    places = {"load": Coded([each.name for each in loads], load), "frequency_hz": Coded(knots, knot)}
    # A draw that lies on the edge of passivity may be rounded across it.
    parts = {"resistance_ohm": np.maximum(typical.real, 0), "reactance_ohm": typical.imag}
    return {"loads": {**places, **parts, "lower_ohm": lower, "upper_ohm": upper}}
