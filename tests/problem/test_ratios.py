"""Many modems' reports in one plan: their values against `link`, their slopes, and what the plan grows with."""

from itertools import permutations

import numpy as np
import pytest
from support.netlists import check

from plcdsl.core import limits
from plcdsl.core.errors import PlcError
from plcdsl.problem.assembly import build_problem, free_problem
from plcdsl.runner.executor import execute

LEVELS = "psd = -20 dBm/Hz, noise = -95 dBm/Hz"


def street(houses):
    """It has shared and own unknowns, choices, sources of noise, and ports that are no modems."""
    return f"""include "plcdsl/cables.plc"
include "plcdsl/distribution.plc"
conductors L1, L2, L3, N
junction pole[0..{houses}]
load supply at pole[0] : distribution_transformer
modem hub at pole[0] : delta(source = 5 ohm)
transmitter probe at pole[1] on L2, N : resistor(R = 8 ohm +- 2 ohm)
receiver tap at pole[2] on L3, N : resistor(R = 20 ohm +- 5 ohm)
for k in 1..{houses} {{
  circuit house[k] {{
    outlet box
    choice phase = L1 | L2 | L3
    cable main from pole[k - 1] to pole[k] : nayy_50(length = k * 9 m +- 10 %)
    cable drop from pole[k] to box on phase, N : nayy_16(length = 12 m)
    load inside at box : household
    noise din at inside : household_noise
    modem meter at box : resistor(R = 50 ohm +- 10 ohm)
  }}
}}
"""


def reported(folder, text, pairs, arguments=f"plan = g3_cenelec_a, {LEVELS}", heading="snr_db", cells=("9",)):
    rows = (f"{a},{b},{cell}\n" for a, b in pairs for cell in cells)
    (folder / "r.csv").write_text(f"transmitter,receiver,{heading}\n" + "".join(rows), "utf-8")
    netlist = check(f'{text}measurement m : report("r.csv", {arguments})\n', folder)
    return netlist, [netlist.measurements["m"]]


def meters(count):
    return [f"house[{k}].meter" for k in range(1, count + 1)]


PAIRS = [*permutations(meters(3), 2), ("probe", "tap"), ("probe", "house[3].meter"), ("house[1].meter", "tap")]


def test_each_link_has_the_snr_that_link_finds_for_it_alone(tmp_path):
    """`link` borders the matrix for each channel and each source, and shares no solution."""
    steps = "".join(f"link l{k} of {a} -> {b} : g3_cenelec_a({LEVELS})\n" for k, (a, b) in enumerate(PAIRS[3:]))
    drawn = "measurement drawn of probe -> tap : synthetic(seed = 2)\n"
    drawn += "sweep linear(start = 9 kHz, stop = 99 kHz, points = 2)\n"
    run = execute(check(street(3) + drawn + steps), tmp_path)
    netlist, data = reported(tmp_path, street(3) + drawn, PAIRS[3:])
    truth = run.steps["l0"].truth
    true = dict(zip(run.netlist.space.names, truth.x, strict=True))
    x = np.array([true.get(unknown.name, unknown.nominal) for unknown in netlist.space.unknowns])
    found = build_problem(netlist, data, derivatives=False).predict(x[None], truth.types)[0]
    wanted = {step.step.pairs[0]: step.tables["carriers"]["truth_db"].mean() for step in run.steps.values()}
    assert found == pytest.approx([wanted[each.transmitter, each.receiver] for each in data[0].data], abs=1e-6)


@pytest.mark.parametrize(
    ("arguments", "heading", "cells"),
    [
        ("plan = g3_cenelec_a, psd = -20 dBm/Hz", "snr_db", ["9"]),
        ("plan = homeplug_av", "rate_bps", ["5e7"]),
        (f"plan = g3_cenelec_a, {LEVELS}", "frequency_hz,snr_db", ["4e4,9", "6e4,12", "9e4,7"]),
    ],
)
def test_the_slopes_are_those_of_finite_differences(tmp_path, arguments, heading, cells):
    text = street(3) + "load fridge at house[2].box : appliance\n"
    netlist, data = reported(tmp_path, text, [*PAIRS, ("house[2].meter", "hub")], arguments, heading, cells)
    problem, rng = free_problem(netlist, data), np.random.default_rng(1)
    (x,), (types,) = netlist.space.draw(rng, 1)
    curves = problem.free_curves and problem.free_curves.zeros
    columns = np.intersect1d(problem.fitted_columns(types), np.flatnonzero(netlist.space.smooth))
    sizes = 1e-6 * abs(x[columns])
    steps = np.eye(len(x))[columns] * sizes[:, None]
    wanted = (problem.predict(x + steps, types, curves) - problem.predict(x - steps, types, curves)) / 2
    for dtype in (float, np.float32):
        found = problem.jacobian(x, types, columns, dtype, curves=curves) * sizes[:, None]
        assert found == pytest.approx(wanted, rel=1e-3, abs=2e-9)
    if curves:
        slopes = problem.jacobian(x, types, np.array([len(x)]), curves=curves)
        curves.values[:, 0] = 1e-6
        above = problem.predict(x[None], types, curves)
        curves.values[:, 0] = -1e-6
        assert 2e-6 * slopes == pytest.approx(above - problem.predict(x[None], types, curves), rel=1e-3, abs=2e-9)


def test_further_links_among_the_same_modems_add_little_to_the_plan(tmp_path):
    def length(pairs):
        (observation,) = build_problem(*reported(tmp_path, street(12), pairs)).observations
        return len(observation.solver.plan.program.operands)

    ring = list(zip(meters(12), np.roll(meters(12), 1), strict=True))
    assert length(permutations(meters(12), 2)) < 1.2 * length(ring)  # for 11 times the links


def test_reports_that_need_too_many_solutions_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "VOLTAGES", 100)
    with pytest.raises(PlcError, match=r"need 6 solutions of \d+ voltages"):
        build_problem(*reported(tmp_path, street(3), permutations(meters(3), 2)))
