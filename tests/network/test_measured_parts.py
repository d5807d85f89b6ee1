"""`touchstone` parts against scikit-rf."""

import numpy as np
import pytest
import skrf
from support.netlists import check, messages
from support.runs import written
from support.solving import solver_of

import plcdsl

BAND = skrf.Frequency(1, 21, 11, "MHz")
SWEEP = "sweep linear(start = 1 MHz, stop = 21 MHz, points = 11)\noutlet A, B, C\n"
LINE = "rlgc(length = 12 m, L = 400 nH/m, C = 60 pF/m, R = 0.3 ohm/m)"
PORTS = "transmitter T at A : resistor(R = 50 ohm)\nreceiver X at C : resistor(R = 50 ohm)\n"
TWO_WIRES = f"conductors L, N\n{SWEEP}{PORTS}cable lead from A to B : {LINE}\n"


def saved(folder, s, resistance=50):
    part = skrf.Network(frequency=BAND, s=s, z0=resistance)
    part.write_touchstone("part", folder)
    return part


def passive(ports, seed=0):
    s = np.random.default_rng(seed).normal(size=(11, ports, ports, 2)).view(complex)[..., 0]
    s = s + s.swapaxes(1, 2)
    return 0.95 * s / np.linalg.norm(s, 2, axis=(1, 2))[:, None, None]


def line():
    return skrf.media.DistributedCircuit(BAND, z0_port=50, L=400e-9, C=60e-12, R=0.3, G=0).line(12, "m")


def solved(text, folder, quantity="S21"):
    netlist = check(text, folder)
    return solver_of(netlist, quantity).transfer(netlist.space.nominal[None], netlist.space.nominal_types)[0]


@pytest.mark.parametrize(("s", "resistance"), [(passive(2), 50), (passive(2, 1), 75), ([[[0, 1], [1, 0]]] * 11, 50)])
@pytest.mark.parametrize("turned", [False, True])
def test_a_two_port_in_line_is_scikit_rf_s_cascade(s, resistance, turned, tmp_path):
    part = saved(tmp_path, np.array(s, complex), resistance)
    part.renormalize(50)
    expected = line() ** (part.flipped() if turned else part)
    text = TWO_WIRES + f'series it from B to C : touchstone("part.s2p"{", near = [2]" * turned})'
    assert solved(text, tmp_path) == pytest.approx(expected.s[:, 1, 0], abs=1e-5)
    assert solved(text, tmp_path, "S11") == pytest.approx(expected.s[:, 0, 0], abs=1e-5)


def test_a_four_port_takes_its_ports_in_the_order_of_on(tmp_path):
    part = saved(tmp_path, passive(4))
    text = f"""conductors L, N, PE\n{SWEEP}
series it from A to B on N, L : touchstone("part.s4p", near = [1, 3], far = [2, 4])
transmitter T at A on L, PE : resistor(R = 50 ohm)
receiver X at B on N, PE : resistor(R = 50 ohm)
load idle at A on N, PE : impedance(z = 50 ohm)
load short at B on L, PE : short
"""
    shorted = skrf.network.connect(part, 3, skrf.Network(frequency=BAND, s=-np.ones(11), z0=50), 0)
    assert solved(text, tmp_path) == pytest.approx(shorted.s[:, 1, 2], abs=1e-5)


def test_a_one_port_is_the_load_that_a_table_is_and_its_run_is_reused(tmp_path):
    saved(tmp_path, passive(1))
    text = TWO_WIRES + f"cable on from B to C : {LINE}\nload it at B : "
    expected = solved(text + 'table("part.s1p")', tmp_path)
    assert solved(text + 'touchstone("part.s1p")', tmp_path) == pytest.approx(expected, abs=1e-6)
    path = written(tmp_path, text + 'touchstone("part.s1p")')
    assert [plcdsl.run(path).reused for _ in range(2)] == [(), ("nominal",)]
    saved(tmp_path, passive(1, seed=1))
    assert plcdsl.run(path).reused == ()


@pytest.mark.parametrize(
    ("s", "more", "message"),
    [
        (1.3 * passive(2), "", "is not passive"),
        (passive(2) * [[1, 0], [1, 1]], "", "is not reciprocal: S12 and S21 differ"),
        (passive(4), "", "not clear which lie at which end"),
        (passive(4), ", near = [1, 3], far = [2, 4]", "ports for 2 live conductors"),
        (passive(2), ", near = [1], far = [3]", "has the ports 1 to 2"),
    ],
)
def test_refusals(s, more, message, tmp_path):
    saved(tmp_path, s)
    (found,) = messages(TWO_WIRES + f'series it from B to C : touchstone("part.s{len(s[0])}p"{more})', tmp_path)
    assert message in found


def test_a_part_must_cover_the_sweep(tmp_path):
    saved(tmp_path, passive(2))
    text = TWO_WIRES.replace("21 MHz", "30 MHz") + 'series it from B to C : touchstone("part.s2p")'
    assert "but is needed at 30 MHz" in messages(text, tmp_path)[0]
