import numpy as np
import pytest
from scipy.linalg import eigvalsh
from support.plain_lines import (
    COPPER,
    EPSILON_0,
    MU_0,
    arguments_of,
    build,
    centres,
    constants,
    eddy_impedance,
    loops,
    nodal,
    simulated_inductance,
    telegrapher,
)
from support.solving import transfer

from plcdsl.core.errors import PlcError
from plcdsl.core.expressions import FREQUENCY, evaluate, sqrt, unknown
from plcdsl.library.models import MODELS
from plcdsl.library.signature import Site

MM = 1e-3
PVC = {"radius": MM, "spacing": 2.8 * MM, "permittivity": 3.0, "loss_tangent": 0.02}
REAL = [(name, wires) for name in ("round", "flat") for wires in (2, 3, 4, 5)]
EVERY = [*REAL, ("thin_wire", 2), ("thin_wire", 5)]


def worst(matrix, truth):
    """The largest relative error over all patterns of currents."""
    return abs(eigvalsh(matrix, truth) - 1).max()


def assert_same(matrix, truth, tolerance=1e-9):
    assert abs(matrix - truth).max() < tolerance * abs(truth).max()


@pytest.mark.parametrize("wires", [2, 3, 4, 5])
@pytest.mark.parametrize("frequency", [5e3, 2e4, 11e6])
def test_thin_wire_follows_the_papers_equations(wires, frequency):
    places = centres("round", wires, 0.4 * MM + 3.02 * MM)
    apart = abs(places[:, None] - places) + MM * np.eye(wires)
    inductance = -MU_0 / (2 * np.pi) * loops(wires) @ np.log(apart) @ loops(wires).T
    depth = (np.pi * MU_0 * COPPER * frequency) ** -0.5
    r = 1 / (COPPER * np.pi * MM**2) if 2 * depth >= MM else np.sqrt(MU_0 * frequency / (np.pi * COPPER)) / (2 * MM)
    omega = 2 * np.pi * frequency
    z = r * (1 + np.eye(wires - 1)) + 1j * omega * inductance
    y = omega * (1j + 0.01) * MU_0 * 3.19e-11 * np.linalg.inv(inductance)
    cable = build("cable", "thin_wire", wires, length=17.0, radius=MM, loss_tangent=0.01)
    assert_same(nodal(cable, frequency), telegrapher(z, y, 17.0))


def test_gauge_and_area_give_the_radius():
    by_radius = nodal(build("cable", "thin_wire", 2, length=5, radius=2.0525 * MM / 2), 1e6)
    assert_same(nodal(build("cable", "thin_wire", 2, length=5, awg=12), 1e6), by_radius, 1e-4)
    assert_same(nodal(build("cable", "thin_wire", 2, length=5, area=3.3088e-6), 1e6), by_radius, 1e-4)


def test_coax_is_the_textbook_line():
    s, inner, outer = 2j * np.pi * 3e7, 0.45 * MM, 1.47 * MM
    z = (np.sqrt(s * MU_0 / COPPER) * (1 / inner + 1 / outer) + s * MU_0 * np.log(outer / inner)) / (2 * np.pi)
    y = s * 2 * np.pi * EPSILON_0 * 2.25 * (1 - 4e-4j) * 30 ** (-8e-4 / np.pi) / np.log(outer / inner)
    cable = build(
        "cable", "coax", 2, length=9, inner_radius=inner, outer_radius=outer, permittivity=2.25, loss_tangent=4e-4
    )
    assert_same(nodal(cable, 3e7), telegrapher(np.array([[z]]), np.array([[y]]), 9))


def test_rlgc_takes_constants_that_vary_with_frequency():
    cable = build("cable", "rlgc", 2, length=40, R=1e-4 * sqrt(FREQUENCY), L=5e-7, G=1e-5, C=6e-11)
    s = 2j * np.pi * 4e6
    assert_same(nodal(cable, 4e6), telegrapher(np.array([[0.2 + s * 5e-7]]), np.array([[1e-5 + s * 6e-11]]), 40))


@pytest.mark.parametrize(("length", "impedance"), [(10, 30), (5, 100**2 / 30)])
def test_lossless_half_and_quarter_waves_transform_a_load(length, impedance):
    matrix = nodal(build("cable", "rlgc", 2, length=length, L=5e-7, C=5e-11), 1e7)[::2, ::2] + np.diag([0, 1 / 30])
    assert np.linalg.inv(matrix)[0, 0] == pytest.approx(impedance, rel=1e-5)


@pytest.mark.parametrize("ratio", [2.02, 2.2, 3, 10, 1e4])
def test_two_close_wires_follow_the_acosh_formula(ratio):
    z, y = constants("round", 2, 1e10, **PVC | {"spacing": ratio * MM, "loss_tangent": 0})
    expected = np.sqrt(MU_0 / (3 * EPSILON_0)) / np.pi * np.arccosh(ratio / 2)
    assert abs(np.sqrt(z / y)[0, 0]) == pytest.approx(expected, rel=0.02 if ratio < 2.2 else 0.002)
    assert y[0, 0].imag / (2e10 * np.pi) == pytest.approx(3 * EPSILON_0 * np.pi / np.arccosh(ratio / 2), rel=1e-5)


@pytest.mark.parametrize(("name", "wires"), REAL)
@pytest.mark.parametrize("ratio", [2.1, 3.3, 50])
def test_capacitance_equals_a_charge_simulation(name, wires, ratio):
    _, y = constants(name, wires, 1e6, **PVC | {"spacing": ratio * MM})
    capacitance = MU_0 * EPSILON_0 * 3 * np.linalg.inv(simulated_inductance(centres(name, wires, ratio * MM), MM))
    assert worst(y.imag, 2e6 * np.pi * capacitance) < 2e-5
    assert worst(y.real, 0.02 * y.imag) < 1e-3


@pytest.mark.parametrize(("name", "wires"), REAL)
@pytest.mark.parametrize(
    ("ratio", "resistance", "reactance"),
    [(2.2, 0.08, 0.04), (2.5, 0.025, 0.012), (3.4, 0.006, 0.002), (100, 0.007, 0.001)],
)
def test_impedance_is_close_to_the_exact_eddy_currents(name, wires, ratio, resistance, reactance):
    for frequency in np.logspace(2, 8, 13):
        z, _ = constants(name, wires, frequency, **PVC | {"spacing": ratio * MM})
        exact = eddy_impedance(centres(name, wires, ratio * MM), MM, frequency, orders=10)
        assert worst(z.real, exact.real) < resistance
        assert worst(z.imag, exact.imag) < reactance


@pytest.mark.parametrize(("name", "wires"), REAL)
@pytest.mark.parametrize("frequency", [3e4, 2e7])
def test_modes_solve_the_telegraphers_equations(name, wires, frequency):
    z, y = constants(name, wires, frequency, **PVC)
    length = 1e9 / frequency / 7
    assert_same(nodal(build("cable", name, wires, length=length, **PVC), frequency), telegrapher(z, y, length), 1e-5)


@pytest.mark.parametrize(("name", "wires"), EVERY)
def test_two_parts_equal_the_whole(name, wires):
    live = np.r_[: wires - 1, wires : 2 * wires - 1]
    first, second, whole = (
        nodal(build("cable", name, wires, length=length, **PVC), 7e6)[np.ix_(live, live)] for length in (9, 22, 31)
    )
    n = wires - 1
    chain = np.pad(first, (0, n)) + np.pad(second, (n, 0))
    ends = np.r_[:n, 2 * n : 3 * n]
    assert_same(np.linalg.inv(np.linalg.inv(chain)[np.ix_(ends, ends)]), whole)


@pytest.mark.parametrize(("name", "wires"), EVERY)
@pytest.mark.parametrize("ratio", [2.0001, 2.02, 3, 1e5])
def test_cables_are_finite_and_passive(name, wires, ratio):
    for length, conductivity in [(0.1, COPPER), (30, 1e30), (1e5, COPPER)]:
        given = PVC | {"spacing": ratio * MM, "loss_tangent": 0, "conductivity": conductivity}
        cable = build("cable", name, wires, length=length, **given)
        for frequency in np.logspace(1, 9, 9):
            matrix = nodal(cable, frequency)
            assert np.linalg.eigvalsh(matrix.real).min() > -1e-11 * abs(matrix).max()


def permittivity(frequency, **material):
    """The relative permittivity that a pair's admittance shows."""
    _, y = constants("round", 2, frequency, **PVC | material)
    return y[0, 0] * np.arccosh(1.4) / (2j * np.pi**2 * frequency * EPSILON_0)


def loss_tangent(frequency, **material):
    return -np.tan(np.angle(permittivity(frequency, **material)))


@pytest.mark.parametrize("slope", [-1, -0.26, -1e-9, 0, 0.2, 1])
def test_a_dielectric_has_its_stated_values_at_one_megahertz(slope):
    assert permittivity(1e6, loss_tangent=0.3, loss_slope=slope) == pytest.approx(3 - 0.9j, rel=1e-4)


@pytest.mark.parametrize(("slope", "tolerance"), [(0, 1e-4), (-1, 1e-4), (1, 1e-4), (-0.26, 0.04), (0.2, 0.04)])
def test_the_loss_tangent_follows_its_slope(slope, tolerance):
    for megahertz in (0.3, 3, 30):
        found = loss_tangent(megahertz * 1e6, loss_tangent=0.06, loss_slope=slope)
        assert found == pytest.approx(0.06 * megahertz**slope, rel=tolerance)


@pytest.mark.parametrize("material", [{}, {"loss_slope": -0.4}, {"loss_slope": 0.2, "loss_scale": 1.3}])
def test_a_dielectric_obeys_bodes_relation_between_gain_and_phase(material):
    step = 0.1
    u = np.arange(-12, 12 + step / 2, step)
    gain = np.log([abs(permittivity(5e6 * np.exp(x), loss_tangent=0.1, **material)) for x in u])
    middles = (u[1:] + u[:-1]) / 2
    phase = step * np.sum((gain[1:] + gain[:-1]) / 2 / np.sinh(middles)) / np.pi
    assert phase == pytest.approx(np.angle(permittivity(5e6, loss_tangent=0.1, **material)), rel=0.01)


@pytest.mark.parametrize("slope", [-1, -0.5, 0, 0.5, 1])
@pytest.mark.parametrize("scale", [0, 0.7, 2])
def test_any_dielectric_is_finite_and_passive(slope, scale):
    for tangent in (0, 0.1, 30):
        given = PVC | {"loss_tangent": tangent, "loss_slope": slope, "loss_scale": scale, "impedance_scale": 1.1}
        cable = build("cable", "flat", 4, length=3, **given)
        for frequency in np.logspace(0, 10, 6):
            matrix = nodal(cable, frequency)
            assert np.linalg.eigvalsh(matrix.real).min() > -1e-9 * abs(matrix).max()


def test_formulas_of_frequency_are_taken_as_they_stand():
    assert permittivity(1e7, loss_tangent=0.02 * (FREQUENCY / 1e6) ** 0) == pytest.approx(3 - 0.06j, rel=1e-4)
    rising = 2e-9 * FREQUENCY
    assert permittivity(1e7, loss_tangent=rising, loss_slope=-0.3) == pytest.approx(3 - 0.06j, rel=1e-4)
    assert permittivity(1e7, permittivity=3 - rising, loss_slope=-1) == pytest.approx(2.98 * (1 - 0.002j), rel=1e-4)


def test_a_netlists_formula_stays_one_where_its_power_of_frequency_is_zero():
    def response(tangent):
        return transfer(
            "conductors L, N\nsweep linear(start = 19 MHz, stop = 20 MHz, points = 2)\noutlet A, B\n"
            f"cable c from A to B : round(radius = 1 mm, length = 30 m, loss_tangent = {tangent})\n"
            "transmitter T at A : resistor(50 ohm)\nreceiver X at B : resistor(50 ohm)"
        )

    literal = response("0.02 * (f / 1 MHz)^0")
    assert literal == pytest.approx(response("0.02 * (f / 1 MHz)^1e-9"), rel=1e-6)
    assert literal != pytest.approx(response("0.02"), rel=0.1)


@pytest.mark.parametrize(("name", "wires"), REAL)
def test_a_cable_departs_from_its_kind_in_impedance_and_loss(name, wires):
    z, y = constants(name, wires, 1e7, **PVC | {"loss_tangent": 0.024})
    own_z, own_y = constants(name, wires, 1e7, **PVC, impedance_scale=1.05, loss_scale=1.2)
    assert_same(own_z, 1.05 * z, 1e-6)
    assert_same(own_y, y / 1.05, 2e-4)


def test_only_the_second_kind_of_modes_takes_the_factors_on_impedance_and_speed():
    z, y = constants("round", 5, 1e7, **PVC)
    factors = {"mode_impedance_ratio": 0.8, "mode_impedance_scale": 1.1, "mode_speed_ratio": 0.95}
    own_z, own_y = constants("round", 5, 1e7, **PVC, **factors)
    series, shunt = (np.sort(np.linalg.eigvals(np.linalg.solve(*pair)).real) for pair in ((z, own_z), (y, own_y)))
    assert series == pytest.approx([0.88 / 0.95] * 2 + [1, 1])
    assert shunt == pytest.approx([1, 1] + [1 / 0.88 / 0.95] * 2)


def test_an_endless_line_shows_its_characteristic_admittance():
    z, y = constants("flat", 5, 3e7, **PVC)
    matrix = nodal(build("cable", "flat", 5, length=1e6, **PVC), 3e7)
    assert not matrix[:5, 5:].any()
    assert_same(matrix[:4, :4] @ z @ matrix[:4, :4], y, 1e-6)


@pytest.mark.parametrize("name", ["thin_wire", "round", "flat"])
def test_unknown_geometry_gives_what_known_geometry_does(name):
    free = build("cable", name, 5, length=unknown(0), **PVC | {"radius": unknown(1), "spacing": unknown(2)})
    known = build("cable", name, 5, length=12, **PVC)
    assert_same(nodal(free, 2e6, [12, MM, 2.8 * MM]), nodal(known, 2e6))


def test_a_cable_of_no_length_only_ties_its_ends():
    cable = build("cable", "flat", 3, length=0, **PVC)
    assert (cable.branches, cable.ties) == ((), ((0, 3), (1, 4), (2, 5)))


@pytest.mark.parametrize(
    ("name", "given", "possible"),
    [
        ("round", {"radius": MM, "spacing": 2 * MM}, False),
        ("thin_wire", {"awg": 12, "spacing": 2 * MM}, False),
        ("flat", {"area": 2.5e-6, "spacing": 2 * MM}, True),
        ("coax", {"inner_radius": MM, "outer_radius": MM}, False),
        ("coax", {"inner_radius": MM, "outer_radius": 2 * MM}, True),
    ],
)
def test_rules_tell_impossible_geometry(name, given, possible):
    model = MODELS["cable", name]
    (rule,) = model.rules(arguments_of(model, given), Site(2))
    assert (evaluate(rule.margin, ()).real > 0) == possible


@pytest.mark.parametrize(
    ("name", "given", "message"),
    [
        ("thin_wire", {}, "needs the size of its wires"),
        ("thin_wire", {"awg": 12, "radius": MM}, "`radius` and `awg` both give"),
        ("rlgc", {"L": 1e-6, "C": 1e-10}, "has two conductors, but this cable carries 3"),
    ],
)
def test_cables_that_cannot_be_built_say_why(name, given, message):
    with pytest.raises(PlcError, match=message):
        build("cable", name, 3, length=1, **given)
