"""Modems' own reports: how they are read, how they count, and what a fit makes of them."""

import numpy as np
import pytest
from support.netlists import check, messages

from plcdsl.inference.belief import completed
from plcdsl.library.band_plans import BAND_PLANS
from plcdsl.problem.assembly import build_problem
from plcdsl.runner.executor import execute

STREET = """conductors L, N
outlet A, B, C
cable near from A to B : rlgc(length = 200 m, L = 250 nH/m, C = 100 pF/m, R ~ uniform(0.1 ohm/m, 2 ohm/m))
cable far from B to C : rlgc(length = 300 m, L = 250 nH/m, C = 100 pF/m, R = 1 ohm/m)
modem hub at A : resistor(R = 50 ohm)
modem one at B : resistor(R = 50 ohm)
modem two at C : resistor(R = 50 ohm)
"""
G3, AV = BAND_PLANS["g3_cenelec_a"].carriers, BAND_PLANS["homeplug_av"].carriers
# The SNRs that open-plc-utils lists for 1, 2, 3, 4, 6, 8 and 10 bits.
EDGES = np.array([2, 4, 7, 10, 16, 22, 28])


@pytest.fixture
def read(tmp_path):
    def netlist(content, ports="of hub -> one", arguments="plan = g3_cenelec_a", more=""):
        (tmp_path / "r.csv").write_text(content, "utf-8")
        return check(f'{STREET}measurement m {ports} : report("r.csv", {arguments})\n{more}', tmp_path)

    return netlist


def links(netlist):
    return {(r.transmitter, r.receiver): r for r in netlist.measurements["m"].data}


def plctone(*slots):
    rows = enumerate(zip(*slots, strict=True))
    return "".join(f"{k:04d},{','.join(f'{v:02d}' for v in row)},19 ###\n" for k, row in rows)


def test_a_tone_map_is_the_same_as_codes_as_bits_and_from_faifa(read):
    codes = np.resize([0, 1, 4, 5, 7], 917)
    names = np.array(["No", "BPSK", "QPSK", "QAM-8", "QAM-16", "QAM-64", "QAM-256", "QAM-1024"])[[*codes, *[0] * 239]]
    faifa = "Tone map slot: 02\n" + "".join(f"Modulation for carrier: {k // 2} : {n}\n" for k, n in enumerate(names))
    bits = np.array([0, 1, 2, 3, 4, 6, 8, 10])[codes]
    table = "carrier,bits\n" + "".join(f"{k},{b}\n" for k, b in enumerate(bits))
    for content in (plctone(codes, codes, 0 * codes), plctone(bits, bits), faifa, table):
        (found,) = links(read(content, arguments="plan = homeplug_av")).values()
        assert found.frequency == pytest.approx(AV)
        expected = [EDGES[0], EDGES[:2].mean(), EDGES[3:5].mean(), EDGES[4:6].mean(), EDGES[6]]
        assert found.magnitude_db == pytest.approx(np.resize(expected, 917))
        assert found.bounds[:5].tolist() == [-1, 0, 0, 0, 1]
        assert found.rounding[2] == pytest.approx((EDGES[4] - EDGES[3]) ** 2 / 12)


@pytest.mark.parametrize(
    "content",
    [
        "frequency_hz,snr_db\n37500,12.5\n50000,-3\n62500,\n75000,20\n",
        "Poll of Monday\n\nFrequency (kHz);SNR [dB];remark\n75;20;\n37,5;12,5;x\n50;−3;\n62,5;n/a;\nMean;9,8\n",
        "SNR\tTone\n12.5 dB\t1\n-3 dB\t9\n20 dB\t25\n-\t0\n".replace("\t0", "\t35"),
        "subcarrier index,snr\n24,12.5\n32,-3\n48,20\n",
        "freq,snr,slot,mode\nkHz,dB,,\n37.5,12,0,1\n37.5,13,1,1\n37.5,2,0,2\n50,-3,0,1\n75,20,0,1\n",
    ],
)
def test_tables_as_people_keep_them(read, content):
    (found,) = links(read(content)).values()
    assert (found.frequency.tolist(), found.magnitude_db.tolist()) == ([37500, 50000, 75000], [12.5, -3, 20])


def test_readings_that_pile_up_or_say_so_are_bounds(read):
    values = ["<2", 6, 10, 14, 20, 20, 20]
    (found,) = links(read("carrier,snr_db\n" + "".join(f"{k},{v}\n" for k, v in enumerate(values)))).values()
    assert found.bounds.tolist() == [-1, 0, 0, 0, 1, 1, 1]
    assert found.magnitude_db == pytest.approx([3, 6, 10, 14, 19, 19, 19])  # in steps of 2 dB


@pytest.mark.parametrize(("ports", "rows"), [("of hub", "TWO,no response\n"), ("of hub -> one, two", "")])
def test_a_silent_meter_is_out_of_reach_and_is_named(read, ports, rows):
    netlist = read(f"meter,snr_db\none,17\n{rows}", ports)
    silent = links(netlist)["hub", "two"]
    # The robust mode sends a quarter of a bit at a code rate of 1/2 · 239/255, with a gap of 8 dB.
    assert silent.magnitude_db == pytest.approx(8 + 10 * np.log10(2 ** (239 / 255 / 8) - 1))
    assert (silent.bounds == -1).all()
    assert "no reading of `hub -> two`" in netlist.notes[0].message


def test_meters_may_be_the_senders(read):
    assert list(links(read("meter,snr_db\none,17\ntwo,3\n", "of one, two -> hub"))) == [("one", "hub"), ("two", "hub")]


def test_a_bound_costs_nothing_beyond_it_and_rounding_is_noise(read):
    netlist = read("carrier,snr_db\n0,<3\n1,9\n2,>12\n", more="likelihood normal(sigma = 0.5 dB)")
    problem = build_problem(netlist, [netlist.measurements["m"]])
    residuals = problem.data.residuals(np.array([[-20.0, 9, 40], [4.5, 11, 10.5], [6.5, 9, 7.5]]))
    scores = problem.likelihood.score(residuals, np.tile(netlist.space.nominal, (3, 1)))
    assert scores - scores[0] == pytest.approx(np.array([0, -4, -4 - 9]) / 2 / (0.25 + 9 / 12), abs=1e-6)


@pytest.mark.parametrize("by_carrier", [True, False])
def test_the_prediction_is_the_snr_of_link_and_has_exact_slopes(read, tmp_path, by_carrier):
    levels = "psd = -40 dBm/Hz, noise = -90 dBm/Hz"
    more = "mains ac(voltage = 230 V, frequency = 50 Hz, slots = 2)\nparam loud ~ uniform(-90 dBm/Hz, -70 dBm/Hz)\n"
    more += f"noise n at C : level(loud + if(t < 0.2, 9 dB, 0 dB))\nlink it of hub -> one : g3_cenelec_a({levels})\n"
    rows = "carrier,snr_db\n" + "".join(f"{k},{k}\n" for k in range(36)) if by_carrier else "meter,snr_db\none,9\n"
    netlist = read(rows, arguments=f"plan = g3_cenelec_a, {levels}", more=more)
    problem, x, types = build_problem(netlist, [netlist.measurements["m"]]), netlist.space.nominal, np.zeros(0, int)
    known = STREET.replace("~ uniform(0.1 ohm/m, 2 ohm/m)", "= 1.05 ohm/m")
    known += more.replace("~ uniform(-90 dBm/Hz, -70 dBm/Hz)", "= -80 dBm/Hz")
    snr = execute(check(known), tmp_path).steps["it"].tables["carriers"]["snr_db"].reshape(2, 36).mean(axis=0)
    assert problem.predict(x[None], types)[0] == pytest.approx(snr if by_carrier else [snr.mean()])
    steps = 1e-5 * np.eye(len(x))[:2]
    slopes = (problem.predict(x + steps, types) - problem.predict(x - steps, types)) / 2e-5
    assert problem.jacobian(x, types, np.arange(2)) == pytest.approx(slopes, rel=1e-5)


def test_a_mean_over_the_band_has_measured_all_of_it(read):
    netlist = read("meter,snr_db\none,9\n")
    problem, space = build_problem(netlist, [netlist.measurements["m"]], derivatives=False), netlist.space
    x, types = space.draw(rng := np.random.default_rng(0), 2)
    assert completed(problem, x, types, x[0], types[0], rng).band_hz == (G3[0], G3[-1])


def test_a_link_takes_the_noise_that_a_fit_has_learnt(read, tmp_path):
    """12 dB on all carriers bears two bits, and no more: that is 34 kbit/s."""
    rows = "".join(f"{f},{12 + k % 3 / 4}\n" for k, f in enumerate(G3))
    steps = "calibrate fit\nlink it of hub : g3_cenelec_a(psd = -20 dBm/Hz, gap = 11 dB)\n"
    results = execute(read("frequency_hz,snr_db\n" + rows, more=steps), tmp_path).steps
    assert results["fit"].fits
    link, carriers = results["it"].tables["link"], results["it"].tables["carriers"]
    assert [link["lower"][0], link["upper"][0]] == pytest.approx([34.5e3] * 2, rel=0.05)
    assert carriers["snr_db"][:36] == pytest.approx(12.25, abs=0.3)
    widths = (carriers["upper_db"] - carriers["lower_db"]).reshape(2, 36).mean(axis=1)
    assert widths[0] < 1.5 and widths[1] > 30  # nobody knows the noise at the other meter


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        ("frequency_hz,s21_db\n40000,3\n", "", "no column `snr`, `lqi`, `bits` or `rate`"),
        ("frequency_hz,snr_db\n40,3\n", "", "40 Hz lies outside the band"),
        ("frequency,snr_db\n40000,3\n", "", "in which unit"),
        ("frequency_hz,snr_db\n40000,good\n", "", "`good` is not a number"),
        ("frequency_hz,snr_db\n40000,255\n", "", "no SNR that a modem reports"),
        ("frequency_hz,snr_db\n40000,3,5\n", "", "more cells than the header"),
        ("frequency_hz,snr_db\n,3\n", "", "no frequency"),
        ("frequency_hz,snr_db\n40000,\n", "", "has no reading"),
        ("carrier,snr_db\n25,3\n30,4\n", "", "in two ways"),
        ("carrier,bits\n0,4\n", "", "bears 4 bits"),
        ("meter,snr_db\nthree,4\n", "", "no receiver `three`"),
        ("carrier,snr_db\n0,4\n", ", noise = -80 dBm/Hz", "has no one `psd`"),
        (plctone([1] * 917), "", "has 917 carriers"),
        (plctone([6] * 36), "", "may hold codes or bits"),
        (plctone([1] * 36).replace("0007,01,19 ###\n", ""), "", "should be carrier 7"),
    ],
)
def test_refusals(tmp_path, content, arguments, message):
    (tmp_path / "r.csv").write_text(content)
    statement = f'measurement m of hub -> one : report("r.csv", plan = g3_cenelec_a{arguments})'
    (found,) = messages(STREET + statement, tmp_path)
    assert message in found
