"""Any netlist takes the trials of a scan, and is the same network while they are absent."""

import numpy as np
import pytest
from support.netlists import check

from plcdsl.inference.auto.landscape import Point
from plcdsl.inference.auto.tuning import Tuning
from plcdsl.inference.linearisation import values
from plcdsl.localisation.discovery.course import Course
from plcdsl.localisation.discovery.findings import findings_at
from plcdsl.localisation.discovery.wirings import Wiring
from plcdsl.problem.assembly import build_problem
from plcdsl.runner.synthetic import draw_measurements

HEAD = """include "plcdsl/cables.plc"
sweep linear(start = 1 MHz, stop = 20 MHz, points = 4)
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


@pytest.mark.parametrize("name", NETLISTS)
def test_absent_trials_change_nothing(name):
    netlist, _ = draw_measurements(check(HEAD + PORTS + NETLISTS[name]))
    plan = Wiring(netlist, tuple(netlist.measurements), build_problem(netlist, list(netlist.measurements.values())))
    course = Course(plan, Tuning())
    trials = course.wiring((each for site in course.sites for each in findings_at(site)), optional=True)
    z = np.random.default_rng(0).standard_normal(len(netlist.space.unknowns))
    point = trials.carried(Point(z, netlist.space.nominal_types, 0.0, np.empty(0)), plan)
    before = plan.problem.predict(values(plan.problem, z[None]), netlist.space.nominal_types)
    after, present = (
        trials.problem.predict(values(trials.problem, point.z[None]), trials.only(findings, point.types))
        for findings in ((), trials.findings[:1])
    )
    assert after == pytest.approx(before, abs=1e-6) and present != pytest.approx(before, abs=1e-3)
