import math

import numpy as np
import pytest
from support.netlists import LINE, check, element, impedances, messages, unknowns

from plcdsl.core.expressions import evaluate

W = 2e6 * math.pi


def impedance(formula, rest=""):
    return impedances(check(f"{LINE}load l at A : impedance(z = {formula})\n{rest}"), "l")["L N"]


@pytest.mark.parametrize(
    ("written", "unit", "value"),
    [
        ("12m", "m", 12),
        ("40 ft", "m", 12.192),
        ("1 MΩ", "ohm", 1e6),
        ("1 M\u2126", "ohm", 1e6),
        ("5 mohm", "ohm", 5e-3),
        ("2.5 mm2", "m2", 2.5e-6),
        ("2.5 mm²", "m2", 2.5e-6),
        ("4.7 µF", "F", 4.7e-6),
        ("4.7 \u03bcF", "F", 4.7e-6),
        ("15 Mrad/s", "rad/s", 15e6),
        ("1.8 MHz", "Hz", 1.8e6),
        ("90 deg", "rad", math.pi / 2),
        ("-55 dBm/Hz", "dBm/Hz", -55),
        ("0.5 %", "", 0.005),
        ("58 MS/m", "S/m", 5.8e7),
        ("100 ohm/km", "ohm/m", 0.1),
        ("sqrt(1 uH / 1 uF)", "ohm", 1),
    ],
)
def test_units_come_out_in_si(written, unit, value):
    text = f"{LINE}param p = {written} +- 1 %\nload l at A : impedance(z = p / ({written}) * 1 ohm)"
    (unknown,) = check(text).space.unknowns
    assert (unknown.unit, unknown.nominal) == (unit, value)


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("1 ohm + 2 * 3 ohm - 8 ohm / 2 / 2", 5),
        ("1 ohm * 2^3^2", 512),
        ("1 ohm * (9 - 2^2) * 2^-1", 2.5),
        ("10 ohm || 10 ohm || 5 ohm", 2.5),
        ("1 ohm + (2 ohm || 2 * 1 ohm)", 2),
        ("s * 1 uH + 1 / (s * 1 nF)", 1j * (W * 1e-6 - 1e9 / W)),
        ("j * 2 * pi * f * 1 uH", 1j * W * 1e-6),
        ("if(f < 2 MHz and (1 > 2 or 1 <= 1), 1 ohm, 2 ohm)", 1),
        ("if(1 MHz < f <= 3 MHz, 1 ohm, 2 ohm)", 2),
        ("abs(-3 ohm + 4 * j * 1 ohm) * cos(60 deg) * exp(ln(2)) * sin(pi / 2)", 5),
        ("mod(7 ohm, 4 ohm)", 3),
        ("(2 V)^2 / 8 W * (f / 1 MHz)^0.3", 0.5),
        ("50 ohm || (s * 1 uH + 1 / (s * 0 F))", 50),
        (" + ".join(["s * 1 nH"] * 2000), 2e-6j * W),
    ],
    ids=lambda case: str(case)[:30],
)
def test_arithmetic(formula, value):
    assert impedance(formula) == pytest.approx(value)


def test_exact_opens_and_shorts_stay_exact():
    netlist = check(
        LINE + "load o at A : impedance(z = 1 ohm + 1 / (s * 0 F))\nload c at B : impedance(z = 0 ohm || s * 1 H)"
    )
    opened, shorted = (element(netlist, name).models[0] for name in "oc")
    assert (opened.branches, opened.ties, shorted.branches, shorted.ties) == ((), (), (), ((0, 1),))


def test_a_long_chain_of_params_in_any_order():
    chain = "".join(f"param p{n} = p{n + 1} + 1 ohm\n" for n in range(2000))
    assert impedance("p0", chain + "param p2000 ~ uniform(0 ohm, 2 ohm)") == pytest.approx(2001)


@pytest.mark.parametrize(
    ("written", "support", "nominal"),
    [
        ("~ uniform(2 ohm, 20 ohm)", (2, 20), 11),
        ("= 3 ohm ~ uniform(high = 20 ohm, low = 2 ohm)", (2, 20), 3),
        ("= 12 ohm +- 1 ohm", (11, 13), 12),
        ("= 20 ohm ± 10 %", (18, 22), 20),
        ("~ loguniform(1 ohm, 100 ohm)", (1, 100), 10),
        ("~ lognormal(5 ohm, 2)", (0, math.inf), 5),
        ("~ normal(0 ohm, 1 ohm)", (0, math.inf), 0.6744897501960817),
        ("~ histogram(edges = [0 ohm, 1 ohm, 5 ohm], weights = [1, 2])", (0, 5), 2),
    ],
)
@pytest.mark.parametrize("model", ["impedance(z {})", "constant(C_leak = 0 F, R {})"])
def test_priors(model, written, support, nominal):
    (unknown,) = check(f"{LINE}load l at A : {model.format(written)}").space.unknowns
    assert (*unknown.prior.support, unknown.nominal) == pytest.approx((*support, nominal))


def test_a_normal_prior_is_cut_to_what_its_users_allow():
    found = unknowns(
        check(
            LINE + "param eps ~ normal(2, 1)\nparam slack ~ normal(0 m, 2 m)\n"
            "cable v from A to B : thin_wire(length = 3 m + slack, radius = 1 mm, permittivity = eps,\n"
            "  spacing ~ normal(3 mm, 1 mm))"
        )
    )
    lows = [found[name].prior.support[0] for name in ("eps", "slack", "v.spacing")]
    assert lows == pytest.approx([1, -3, 2e-3])


def test_a_preset_s_spacing_leaves_room_for_wires_of_an_unknown_size():
    text = LINE + 'include "plcdsl/cables.plc"\ncable v from A to B : nym_1_5(length = 3 m, radius ~ uniform({}))'
    spacing = unknowns(check(text.format("0.6 mm, 0.9 mm")))["nym_1_5_spacing"]
    assert spacing.prior.support[0] == pytest.approx(2 * 0.9e-3)
    assert "touch or overlap" in messages(text.format("0.6 mm, 1.3 mm"))[0]


@pytest.mark.parametrize("prior", ["normal(0.89 mm, 0.03 mm)", "lognormal(0.89 mm, 1.05)"])
def test_normal_priors_that_reach_each_other_are_cut_where_they_meet(prior):
    cable = f"cable v from A to B : nym_2_5(length = 3 m, radius ~ {prior})"
    found = unknowns(check(LINE + 'include "plcdsl/cables.plc"\n' + cable))
    spacing, radius = found["nym_2_5_spacing"].prior, found["v.radius"].prior
    assert spacing.support[0] == pytest.approx(2 * radius.support[1])
    assert min(spacing.cut[1], radius.cut[1]) > 0.99


def test_the_space_holds_what_counts_in_the_order_of_declaration():
    netlist = check(
        LINE + "mains ac(voltage = 230 V, frequency = 50 Hz)\nparam idle ~ uniform(1, 2)\n"
        "load first at A : impedance(z = shared)\nparam shared ~ uniform(1 ohm, 2 ohm)\n"
        "type lamp = impedance(z ~ uniform(1 ohm, 2 ohm))\nload a at A : lamp\n"
        "load b at B : lamp | commuted(power = 1 W)\n"
        "load c at B : impedance(z = shared)"
    )
    commuted = [f"b.commuted.{name}" for name in ("f0", "Q", "duration", "position")]
    assert netlist.space.names == ("shared", "a.z", "b.lamp.z", *commuted)
    assert [unknown.smooth for unknown in netlist.space.unknowns] == [True] * 5 + [False] * 2
    assert [unknown.condition for unknown in netlist.space.unknowns] == [None, None, (0, 0), *[(0, 1)] * 4]
    assert netlist.networks[None].times == pytest.approx(np.arange(10) / 20)
    x = np.arange(1.0, 8)
    assert [1 / evaluate(element(netlist, n).models[0].branches[0].admittance, x) for n in "abc"] == [2, 3, 1]
