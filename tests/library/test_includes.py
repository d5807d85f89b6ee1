import re
from importlib.resources import files

import numpy as np
import pytest
from support.netlists import check
from support.plain_lines import nodal

import plcdsl
from plcdsl.generate.feeders import feeder
from plcdsl.network.netlist import read_netlist
from plcdsl.plan.compiler import compile_plan
from plcdsl.plan.query import Query
from plcdsl.problem.channels import channel
from plcdsl.solver.solver import Solver

LIBRARY = files("plcdsl.library") / "include"


def declared(file, pattern):
    return re.findall(pattern, (LIBRARY / file).read_text(encoding="utf-8"), re.MULTILINE)


def element(tmp_path, statement, conductors="L, N, PE"):
    """The statement's equivalent circuit, and the netlist's unknowns."""
    includes = "".join(
        f'include "plcdsl/{name}.plc"\n' for name in ("cables", "appliances", "protection", "distribution", "industry")
    )
    path = tmp_path / "site.plc"
    path.write_text(f"""{includes}conductors {conductors}
mains ac(voltage = 230 V, frequency = 50 Hz)
outlet A, B, C
cable feed from C to A : thin_wire(awg = 12, length = 1 m)
{statement}
""")
    netlist = read_netlist(path)
    return next(e for e in netlist.networks[None].elements if e.path == "it").models[0], netlist.space


@pytest.mark.parametrize("name", declared("cables.plc", r"^type ((?:nayy|swa)_\d+) ="))
def test_feeders_have_the_low_impedance_of_thick_cores(tmp_path, name):
    cable, space = element(tmp_path, f"cable it from A to B : {name}(length = 50 km)", "L1, L2, L3, N")
    assert 20 < loop_impedance(cable, space.nominal) < 70


@pytest.mark.parametrize(
    ("conductors", "wires", "neutral"),
    [("L, N", "", 1), ("L, N, PE", "", 1), ("L1, L2, L3, N", "", 3), ("L1, L2, L3, N, PE", "on L1, L2, L3, N", 3)],
)
def test_a_transformer_has_its_short_circuit_voltage_from_phase_to_neutral(tmp_path, conductors, wires, neutral):
    transformer, space = element(tmp_path, f"load it at A {wires} : distribution_transformer", conductors)
    impedance = -1 / nodal(transformer, 50, space.nominal)[0, neutral]
    assert impedance.imag * 400e3 / 400**2 == pytest.approx(0.04, rel=0.03)


@pytest.mark.parametrize("name", declared("cables.plc", r"^type ((?!nayy|swa)\w+\d) ="))
def test_cables_have_the_impedance_of_building_wire(tmp_path, name):
    cable, space = element(tmp_path, f"cable it from A to B on L, PE, N : {name}(length = 50 km)")
    impedance = np.linalg.inv(nodal(cable, 1e7, space.nominal)[:2, :2])[0, 0]
    assert 50 < abs(impedance) < 170


def loop_impedance(cable, x, live=0, neutral=1):
    """Between two conductors of an endless cable, with the others floating."""
    matrix = nodal(cable, 1e7, x)
    wires = len(matrix) // 2
    pattern = np.eye(wires)[live] - np.eye(wires)[neutral]
    return abs(pattern @ np.linalg.pinv(matrix[:wires, :wires], rcond=1e-9) @ pattern)


@pytest.mark.parametrize(
    ("wires", "live", "neutral"), [("", 0, 1), ("on L, PE, N", 0, 2), ("on PE, N, L", 2, 1), ("on L, N", 0, 1)]
)
def test_twin_and_earth_has_its_earth_between_live_and_neutral(tmp_path, wires, live, neutral):
    cable, space = element(tmp_path, f"cable it from A to B {wires} : twin_earth_2_5(length = 50 km)")
    assert loop_impedance(cable, space.nominal, live, neutral) == pytest.approx(100, rel=0.01)


@pytest.mark.parametrize(
    "statement",
    [
        f"load it at A : {name}"
        for file in ("appliances.plc", "distribution.plc")
        for name in declared(file, r"^model (\w+)")
    ]
    + [f"series it from A to B : {name}" for name in declared("protection.plc", r"^type (\w+)")],
)
def test_appliances_and_protection_are_passive_throughout_their_priors(tmp_path, statement):
    equivalent, space = element(tmp_path, statement)
    for x in space.draw(np.random.default_rng(0), 5)[0]:
        for frequency in (1e4, 1e6, 1e8):
            matrix = nodal(equivalent, frequency, x)
            assert np.linalg.eigvalsh(matrix.real).min() > -1e-12 * abs(matrix).max()


def test_a_kettle_draws_its_rated_power(tmp_path):
    kettle, space = element(tmp_path, "load it at A : heating_element(power = 2 kW)")
    assert -nodal(kettle, 50, space.nominal)[0, 1].real * 230**2 == pytest.approx(2000, rel=1e-4)


@pytest.mark.parametrize("slope", [0, -0.3])
def test_the_presets_derivatives_equal_finite_differences(tmp_path, slope):
    (tmp_path / "site.plc").write_text("""include "plcdsl/cables.plc"
conductors L, N, PE
sweep linear(start = 1 MHz, stop = 30 MHz, points = 5)
outlet A, B, C
cable near from A to B : nym_2_5(length = 7 m)
cable far from B to C : nym_2_5(length = 11 m)
transmitter T at A on L, N : resistor(R = 50 ohm)
receiver X at C on L, N : resistor(R = 50 ohm)
""")
    model = plcdsl.load(tmp_path / "site.plc")
    own = [name for name in model.parameters if name.startswith("near.")]
    assert own == ["near.impedance_scale", "near.loss_scale"]
    x = model.nominal.copy()
    x[model.parameters.index("pvc_loss_slope")] = slope
    steps = np.where(x, 1e-6 * x, 1e-5)
    differences = (model.magnitude_db(x + np.diag(steps)) - model.magnitude_db(x - np.diag(steps))).T / (2 * steps)
    assert model.jacobian(x) == pytest.approx(differences, rel=1e-3, abs=1e-3)


@pytest.mark.parametrize(("name", "low", "high"), [("busbar", 50, 150), ("motor_cable", 50, 110)])
def test_a_plant_s_lines_have_the_impedance_of_close_conductors(tmp_path, name, low, high):
    cable, space = element(tmp_path, f"cable it from A to B : {name}(length = 500 km)", "L1, L2, L3, PE")
    assert low < loop_impedance(cable, space.nominal) < high


def test_a_capacitor_bank_has_its_reactive_power(tmp_path):
    bank, space = element(tmp_path, "load it at A on L1, L2, L3 : capacitor_bank", "L1, L2, L3, PE")
    assert 3 * 400**2 * -nodal(bank, 50, space.nominal)[0, 1].imag == pytest.approx(50e3, rel=0.01)


def test_a_street_has_about_the_measured_impedance_of_an_urban_grid():
    """Against the median that the project Met4EVCS gives, in smaslan/sim-met4evcs."""
    measured = {49e3: 2.2, 91e3: 3.5, 147e3: 5.3, 301e3: 6.6, 490e3: 11}
    netlist = check(feeder(10).split("measurement")[0].replace("receiver meter", "transmitter meter"))
    network = netlist.networks[None]
    channels = tuple(channel(network, port, None, "S11") for port in network.transmitters if port != "concentrator")
    solver = Solver(compile_plan(network, Query(channels, np.array(list(measured)))))
    reflections = solver.transfer(*netlist.space.draw(np.random.default_rng(0), 100)).reshape(-1, len(measured))
    medians = np.median(abs(50 * (1 + reflections) / (1 - reflections)), axis=0)
    assert medians == pytest.approx(list(measured.values()), rel=0.3)
