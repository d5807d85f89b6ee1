"""`shielded` and `wires` against closed forms, and against field solutions by other methods."""

import numpy as np
import pytest
from scipy.linalg import eigvalsh
from support.netlists import messages
from support.plain_lines import COPPER, EPSILON_0, MU_0, build, constants, eddy_impedance, loops, nodal, telegrapher
from support.solving import transfer

from plcdsl.library.signature import Site

MM = 1e-3
AIR = {"permittivity": 1.0, "loss_tangent": 0.0}


def worst(matrix, truth):
    return abs(eigvalsh(matrix, truth) - 1).max()


def line_charges(centres, radii, screened, count=120):
    """The loops' inductance, from line charges behind each surface that make it an equipotential."""
    ring = np.exp(2j * np.pi * np.arange(count) / count)
    depths = np.full(len(radii), 1 - 10 / count)
    depths[-1] **= -1 if screened else 1
    surface, charges = ((centres[:, None] + (radii * depth)[:, None] * ring).ravel() for depth in (1, depths))
    owner = np.repeat(np.eye(len(radii)), count, axis=0)
    capacitance = owner.T @ np.linalg.solve(-np.log(abs(surface[:, None] - charges)), owner)
    if screened:
        return MU_0 / (2 * np.pi) * np.linalg.inv(capacitance[:-1, :-1])
    return MU_0 / (2 * np.pi) * loops(len(radii)) @ np.linalg.inv(capacitance) @ loops(len(radii)).T


def per_metre(name, site, frequency, **given):
    wires, length = site.conductors, 1e4 / frequency
    matrix = nodal(build("cable", name, site, length=length, **given), frequency)
    near, far = matrix[: wires - 1, : wires - 1], matrix[: wires - 1, wires:-1]
    return np.linalg.inv(-far) / length, 2 * (near + far) / length


def assert_follows_the_field(z, y, centres, radii, screened, frequency):
    """The capacitance follows from the inductance, and the resistance from how that grows as the walls recede."""
    inductance, step = line_charges(centres, radii, screened), 1e-7
    assert worst(y.imag / (2 * np.pi * frequency), MU_0 * EPSILON_0 * np.linalg.inv(inductance)) < 1e-3
    receded = radii - step * np.where(screened & (radii == radii[-1]), -1, 1)
    growth = (line_charges(centres, receded, screened) - inductance) / step
    assert worst(z.real, np.sqrt(np.pi * frequency * MU_0 / COPPER) * growth / MU_0) < 0.01


@pytest.mark.parametrize(
    ("x", "y", "radii"),
    [([0, 2.4, 4.8], [0, 0, 0], [0.9, 0.5, 0.9]), ([0, 5, 1, 6, 3], [0, 0, 4, 5, -3], [1, 2, 1.5, 1, 0.6])],
)
def test_wires_follow_a_field_solution(x, y, radii):
    x, y, radii = (MM * np.array(each) for each in (x, y, radii))
    z, admittance = per_metre("wires", Site(len(x)), 1e9, x=list(x), y=list(y), radius=list(radii))
    assert_follows_the_field(z, admittance, x + 1j * y, radii, False, 1e9)


@pytest.mark.parametrize("cores", [2, 3, 4])
def test_a_shielded_cable_follows_a_field_solution(cores):
    circle = 3 * MM / (2 * np.sin(np.pi / cores))
    centres = np.append(circle * np.exp(2j * np.pi * np.arange(cores) / cores), 0)
    radii = np.array([MM] * cores + [circle + 1.5 * MM])
    z, y = per_metre("shielded", Site(cores + 1, reference=cores), 1e9, radius=MM, spacing=3 * MM, **AIR)
    assert_follows_the_field(z, y, centres, radii, True, 1e9)


@pytest.mark.parametrize(("frequency", "error"), [(50, 0.2), (1e4, 0.1), (1e5, 0.03), (1e7, 0.005)])
def test_equal_wires_have_the_impedance_of_their_eddy_currents(frequency, error):
    """The modes are those of a thin skin, so the resistance is less exact below that."""
    places = MM * np.array([0, 3, 1 + 3j, 5 + 4j])
    z, _ = constants("wires", 4, frequency, x=list(places.real), y=list(places.imag), radius=[MM])
    exact = eddy_impedance(places, MM, frequency)
    assert worst(z.real, exact.real) < error
    assert worst(z.imag, exact.imag) < 0.03


def test_one_core_in_a_screen_is_a_coax_wherever_the_reference_stands():
    sizes = {"length": 9, "permittivity": 2.25, "loss_tangent": 4e-4}
    coax = nodal(build("cable", "coax", 2, inner_radius=0.45 * MM, outer_radius=1.47 * MM, **sizes), 3e7)
    for place in (0, 1):
        cable = build("cable", "shielded", Site(2, reference=place), radius=0.45 * MM, screen_radius=1.47 * MM, **sizes)
        assert nodal(cable, 3e7) == pytest.approx(coax, rel=2e-3)


def test_the_screen_is_the_reference_and_floats_without_it():
    given = {"length": 7, "radius": MM, "spacing": 3 * MM, **AIR}
    last, middle = (nodal(build("cable", "shielded", Site(3, reference=k), **given), 5e6) for k in (2, 1))
    order = [0, 2, 1, 3, 5, 4]
    assert middle == pytest.approx(last[np.ix_(order, order)])
    z, y = per_metre("shielded", Site(3, reference=2), 5e6, radius=MM, spacing=3 * MM, **AIR)
    pair = np.array([[1], [-1]])
    alone = telegrapher(pair.T @ z @ pair, pair.T @ y @ pair / 4, 7)
    assert nodal(build("cable", "shielded", 2, **given), 5e6) == pytest.approx(alone, rel=1e-4)


def site(cable):
    return f"""conductors L, N, PE
sweep linear(start = 1 MHz, stop = 20 MHz, points = 5)
outlet A, B
cable it from A to B : {cable}
transmitter T at A on L, N : resistor(R = 50 ohm)
receiver X at B on L, PE : resistor(R = 50 ohm)
"""


def test_a_row_of_equal_wires_is_a_flat_cable_in_a_netlist():
    shared = "length = 30 m, radius = 1 mm, permittivity = 3, loss_tangent = 0.02"
    wires = transfer(site(f"wires(x = [0 mm, 3 mm, 6 mm], {shared})"))
    assert wires == pytest.approx(transfer(site(f"flat(spacing = 3 mm, {shared})")), rel=1e-3)


@pytest.mark.parametrize(
    ("cable", "message"),
    [
        ("wires(1 m, x = [0 m, 1 m], radius = 1 mm)", "has 2 values, but needs 3"),
        ("wires(1 m, x = [0 m, 1 mm, 1 m], radius = 1 mm)", "touch or overlap"),
        ("wires(1 m, x = [0 m, 1 m, 2 m +- 1 cm], radius = 1 mm)", "cannot be unknown"),
        ("shielded(1 m, radius = 1 mm, loss_tangent = 0, screen_radius = 2 mm)", "do not fit in its screen"),
    ],
)
def test_refusals(cable, message):
    assert message in messages(site(cable))[0]
