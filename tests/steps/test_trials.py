"""Any netlist takes the trials of `discover`, which start with the admittances that they stand in for."""

import numpy as np
import pytest
from support.netlists import check

from plcdsl.core.curves import Curves
from plcdsl.inference.auto.refitting import Mode
from plcdsl.localisation.discovery.echoes import Socket
from plcdsl.localisation.discovery.findings import Finding
from plcdsl.localisation.discovery.proposals import Proposals
from plcdsl.localisation.discovery.rivals import Rival
from plcdsl.localisation.discovery.sites import sites_of
from plcdsl.localisation.discovery.suspects import Residual
from plcdsl.localisation.discovery.wirings import Wiring
from plcdsl.problem.assembly import free_problem
from plcdsl.runner.synthetic import draw_measurements

HEAD = """include "plcdsl/cables.plc"
sweep linear(start = 1 MHz, stop = 20 MHz, points = 50)
measurement m of T -> X : synthetic(noise = 0.1 dB)
"""
PORTS = "transmitter T at A on L, N : resistor(R = 50 ohm)\nreceiver X at B on L, N : resistor(R = 50 ohm)\n"
MAIN = "outlet A, B\ncable main from A to B : nym_2_5(length = 9 m +- 1 m)\n"
NETLISTS = {
    "no cable": "conductors L, N\noutlet A, B\nseries s1 from A to B : impedance(z = 5 ohm)\n",
    "five wires": "conductors L, L2, L3, N, PE\noutlet A, B\npanel P\nseries s1 from A to P : impedance(z = 1 ohm)\n"
    "cable main from P to B : nym_2_5(length = 9 m)\n",
    "a circuit": f"conductors L, N, PE\n{MAIN}template room(feed) {{\n  outlet desk\n"
    "  cable run from feed to desk on N, L : nym_1_5(length = 4 m +- 1 m)\n}\ncircuit office : room(B)\n",
    "a tee and choices": f"conductors L, N\n{MAIN}junction tee along main at 3 m\noutlet C\nchoice feed = tee | B\n"
    "cable spur from feed to C : nym_1_5(length = 4 m) | absent\nload found_1 at C : open | short\n",
    "a scenario": f"conductors L, N\n{MAIN}outlet C\ncable spur from B to C : like(main, length = 4 m)\n"
    "load lamp at B : impedance(z = 90 ohm)\nscenario other {\n  remove spur, loads in B\n  set main.length = 7 m\n"
    "  insert filter before main : impedance(z = 3 ohm)\n}\n"
    "measurement n of T -> X during other : synthetic(noise = 0.1 dB)\n",
    "an own appliance": f"conductors L, N\n{MAIN}type appliance = impedance(z ~ uniform(9 ohm, 90 ohm))\n",
}


def plan_of(text):
    netlist, _ = draw_measurements(check(HEAD + PORTS + text))
    return Wiring(netlist, tuple(netlist.measurements), free_problem(netlist, list(netlist.measurements.values())), {})


def placed(wiring, loads=()):
    """The wiring at its nominal values, with these admittances of free loads; and what it then predicts."""
    problem, x, curves = wiring.problem, wiring.netlist.space.nominal, None
    if free := problem.free_curves:
        means = {each.name: np.full(len(free.knots), each.mean + 0j) for each in free.curves}
        curves = Curves.of(free.knots, {k: v[None] for k, v in (means | wiring.curves_for(dict(loads), x)).items()})
    mode = Mode(problem, x, problem.space.nominal_types, curves, 0, 0, 1, None)
    return Rival(wiring, mode), problem.predict(x[None], mode.types, curves)


@pytest.mark.parametrize("name", NETLISTS)
def test_spares_are_open_at_first_and_any_site_takes_a_finding(name):
    plan = plan_of(NETLISTS[name])
    sites, (plain, before) = sites_of(plan.declared, plan.plain.structure), placed(plan)
    spares = {f"new_{index}": Finding(site, "spare", distance=1) for index, site in enumerate(sites)}
    wide, after = placed(plan.having(spares))
    assert after == pytest.approx(before, abs=1e-6) and all(map(Proposals(wide).is_idle, sites))
    found = {name: Finding(spare.site, "loaded" if spare.site.like else "load", 3, 1) for name, spare in spares.items()}
    assert placed(plan.having(found))[1] != pytest.approx(before, abs=1e-3)
    stubs = Residual(plan.netlist, plan.problem, plain.point_in(plan)).anywhere(sites)
    assert all(np.isfinite(stub.explained) for stub in stubs) and bool(stubs) == (name != "no cable")


@pytest.mark.parametrize("wires", ["L, N", "L, N, PE", "L, L2, N, PE"])
def test_an_appliance_stands_in_for_a_branch_whose_echo_then_shows_in_it(wires):
    plan = plan_of(f"conductors {wires}\n{MAIN}load own at B : appliance\n")
    (site,) = (site for site in sites_of(plan.declared, plan.plain.structure) if site.name == "B")
    rival, predicted = placed(plan.having({"new": Finding(site, "open", 8)}))
    standing_in, folded = placed(plan, Proposals(rival).standing_in(site))
    assert folded == pytest.approx(predicted, abs=1e-6)
    proposal = Proposals(standing_in).of_echo(site)
    assert proposal.finding.kind == "open" and proposal.finding.length == pytest.approx(8, abs=0.1)


@pytest.mark.parametrize(("metres", "end", "kind"), [(3, None, "open"), (9, 400, "loaded"), (0, None, None)])
def test_an_echo_beside_a_filter_gives_the_length(metres, end, kind):
    f = np.linspace(1e6, 30e6, 100)
    s, gamma = 2j * np.pi * f, (0.02 + 1j) * 2 * np.pi * f / 1.7e8
    echo = np.exp(-2 * gamma * metres) * (1 if end is None else (end - 85) / (end + 85))
    y = 85 / (1 + s * 1e-6 + 1 / (s * 100e-9)) + (1 - echo) / (1 + echo)
    found = Socket(f, ((1 - y) / (1 + y))[:, None], gamma[:, None], np.zeros((100, 1)), True).echo(30)
    if kind:
        assert found.kind == kind and found.metres == pytest.approx(metres, rel=0.15) and found.gain > 20
    else:
        assert found.metres < 1
