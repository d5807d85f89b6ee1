"""Reports as tools print them: tone maps, neighbour tables and rates."""

import numpy as np
import pytest
from support.netlists import check, messages

from plcdsl.library.band_plans import BAND_PLANS
from plcdsl.library.rate_curve import RateCurve
from plcdsl.measurements.inspection import describe
from plcdsl.network.calibrated import calibrated_source
from plcdsl.prediction.communication.modems import Standard
from plcdsl.problem.assembly import build_problem
from plcdsl.runner.executor import execute

HOUSE = """conductors L, N
outlet A, B, C
cable near from A to B : rlgc(length = 20 m, L = 250 nH/m, C = 100 pF/m, R ~ uniform(1 ohm/m, 9 ohm/m))
cable far from B to C : rlgc(length = 30 m, L = 250 nH/m, C = 100 pF/m, R = 1 ohm/m)
modem hub at A : resistor(R = 50 ohm, id = "00:B0:52:00:00:01")
modem one at B : resistor(R = 50 ohm, id = "00-b0-52-00-00-02")
modem two at C : resistor(R = 50 ohm, id = "004711")
"""
STREET = """conductors L1, L2, L3, N
junction joint
panel station
template house(phase, serial) {
  outlet box
  cable service from joint to box on phase, N : thin_wire(length = 9 m, area = 16 mm2)
  modem meter at box : resistor(R = 50 ohm, id = serial)
}
cable main from station to joint : thin_wire(length = 90 m +- 9 m, area = 50 mm2)
modem hub at station : delta(source = 5 ohm)
choice p = L1 | L2 | L3
choice q = L1 | L2 | L3
circuit a : house(p, "A1")
circuit b : house(q, "B2")
"""
AV, HUB, ONE = BAND_PLANS["homeplug_av"], "00:B0:52:00:00:01", "00:B0:52:00:00:02"
TONES = np.rint(AV.carriers * 40.96e-6).astype(int) - 74


@pytest.fixture
def read(tmp_path):
    def netlist(content, arguments="plan = homeplug_av", ports="of hub -> one", wiring=HOUSE, more="", how=check):
        (tmp_path / "r.txt").write_text(content, "utf-8")
        return how(f'{wiring}measurement m {ports} : report("r.txt", {arguments})\n{more}', tmp_path)

    return netlist


def levels(netlist):
    return {(r.transmitter, r.receiver): r.magnitude_db.tolist() for r in netlist.measurements["m"].data}


def rows(bits, form="{:04d},{} 019 \n", between=","):
    return "".join(form.format(k, between.join(f"{b:02d}" for b in row)) for k, row in enumerate(bits))


SIX = [[8, 8, 8, 8, 8, 2]] * 917
SUMMARY = " SNR,  22.000,     inf \n BPC,   8.000,     nan \n AGC,03,03 \n"
FORMS = {
    "plctone": rows(SIX),
    "plctone -h": rows(SIX, "{:04d},{} 030 ######\n"),
    "plctone -s": rows(SIX + [[0] * 6] * 238, "{:04d},{}\n") + SUMMARY,
    "plctone -s -h": rows(SIX, "{:04d},{} 184 ######\n") + SUMMARY,
    "int6ktone": rows(SIX, "{: 04d} {}\n", " "),
    "int6ktone -h": rows(SIX, "{: 04d} {} 030 ###\n", " "),
    "the manual": rows(SIX, "{:04d},{},30\n"),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_a_tone_map_has_all_six_slots(read, tmp_path, form):
    (found,) = read(FORMS[form]).measurements["m"].data
    assert found.frequency == pytest.approx(AV.carriers)
    assert found.magnitude_db == pytest.approx((5 * (22 + 28) / 2 + (4 + 7) / 2) / 6)
    assert describe(tmp_path / "r.txt")["traces"][0]["slots"] == 6


def test_a_long_map_has_its_notches_in_place_and_twelve_bits(read):
    bits = np.zeros((2690, 1), int)
    bits[TONES], bits[1155:], bits[2000:2010] = 6, 12, 0
    head, tail = np.split(np.array(rows(bits, "{:04d},{}\n").splitlines(keepends=True)), [1155])
    netlist = read("".join([*head, SUMMARY, *tail]), "plan = homeplug_av2")
    (found,) = netlist.measurements["m"].data
    assert found.frequency == pytest.approx((np.flatnonzero(bits) + 74) / 40.96e-6)
    assert found.bounds.tolist() == [0] * 917 + [1] * 1525
    assert "notches" in netlist.notes[0].message
    assert "above the band" in read(rows(bits), how=messages)[0]


def test_a_notch_that_reads_zero_is_no_snr_of_zero(read):
    table = "".join(f"{(k + 74) / 40.96e-6},{(20 + k % 3) * (k in TONES)}\n" for k in range(1155))
    (found,) = read("frequency_hz,snr_db\n" + table).measurements["m"].data
    assert found.frequency == pytest.approx(AV.carriers)


def test_lqi_counts_quarters_of_a_decibel_from_minus_ten(read):
    table = f"node,neighbour,LQI\n{HUB},00b052000002,120\nhub,4711,255\ntwo,one,0\n"
    netlist = read(table, "plan = g3_fcc", "")
    assert np.ravel(list(levels(netlist).values())) == pytest.approx([20, 53.75, -10], abs=0.13)
    assert list(levels(netlist)) == [("hub", "one"), ("hub", "two"), ("two", "one")]
    assert [r.bounds.item() for r in netlist.measurements["m"].data] == [0, 1, -1]


def test_primes_index_counts_steps_of_three_decibels(read):
    table = "meter,snr\none,3\ntwo,7\n"
    netlist = read(table, "plan = prime(channel = 2), snr = index", "of hub")
    assert levels(netlist) == {("hub", "one"): [7.5], ("hub", "two"): [18]}
    assert netlist.measurements["m"].data[0].levels.band[0] == pytest.approx(96.68e3, rel=1e-4)
    assert "or PRIME's index" in read(table, "plan = prime", "of hub", how=messages)[0]
    assert levels(read(table.replace("snr", "snr_db"), "plan = prime", "of hub"))["hub", "two"] == [7]


@pytest.mark.parametrize(
    ("table", "arguments"),
    [
        ("meter,snr_db,quality\none,21,good\ntwo,10,average\n", ""),
        ("quality,meter,snr_db\ngood,one,21\naverage,two,10\nTotal,,31\n", ""),
        ("meter,mode,snr_db\none,1,21\ntwo,0,10\n", ""),
        ("meter,time,snr_db\none,9:00,20\none,9:15,22\ntwo,9:00,10\n", ""),
        ("meter,poll,snr_db\none,1,20\none,2,22\ntwo,1,10\n", ', ignore = ["Poll"]'),
        ("Device,Avg,snr_db\none,21,3\ntwo,10,1\n", ', columns = columns(receiver = "device", snr = "Avg")'),
    ],
)
def test_no_row_is_dropped_or_merged(read, table, arguments):
    assert levels(read(table, f"plan = g3_fcc{arguments}", "of hub")) == {("hub", "one"): [21], ("hub", "two"): [10]}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("Who,frequency_hz,snr_db\nx,37500,30\ny,37500,2\n", "`Who` is not read, but nothing else tells row 2 from"),
        ("Who,frequency_hz,snr_db\none,37500,30\ntwo,50000,2\n", "it names modems of the netlist"),
        ("Serial,frequency_hz,snr_db\nx,37500,30\ny,50000,2\n", "it may give the `meter`"),
        ("meter,Bin centre (Hz),snr_db\none,37500,30\n", "it may give the `frequency`"),
        ("meter,snr_db\none,30\ntwo;2\n", "another separator"),
        ("two,2\nmeter,snr_db\none,30\n", "stands above its header"),
        ("meter,phase,snr_db\none,L2,30\n", "each of its modems has one line"),
        ("meter,lqi\none,256\n", "256 is no LQI"),
        ("meter,lqi,phase_diff\none,25,120\n", "120 is no `phase_diff`"),
        ("meter,rate_bps\none,20000\n", "only name a mode"),
    ],
)
def test_what_could_change_the_result_is_refused(read, table, message):
    (found,) = read(table, "plan = g3_cenelec_a", how=messages)
    assert message in found


def test_other_columns_get_one_note(read):
    (note,) = read("meter,lqi,tone map,gain\none,99,3F,2\n", "plan = g3_fcc").notes
    assert note.message == "r.txt is read without the columns `tone map` and `gain`"


@pytest.mark.parametrize(
    ("known", "differentials", "phases"),
    [
        ("", "hub,A1,2\nA1,B2,2\n", ["L2", "L3"]),
        ("", "hub,A1,5\nB2,A1,3\n", ["L2", "L2"]),  # a meter whose wires are swapped
        ("", "hub,A1,0\nA1,hub,0\nhub,B2,4\nA1,B2,4\nB2,A1,2\nB2,hub,4\n", ["L1", "L3"]),  # one row is wrong
        ('circuit c : house(L3, "C3")\n', "hub,C3,2\nhub,A1,2\nhub,B2,4\n", ["L3", "L2"]),  # the other rotation
    ],
)
def test_phase_differentials_settle_the_meters_phases(read, tmp_path, known, differentials, phases):
    table = "from,to,phase_diff,lqi\n" + differentials.replace("\n", ",99\n")
    netlist = read(table, "plan = g3_fcc", "", STREET + known)
    assert [choice.types for choice in netlist.space.choices] == [(phase,) for phase in phases]
    assert [netlist.networks[None].receivers[path].terminals[0][1] for path in ("a.meter", "b.meter")] == phases
    assert any("is taken to count" in note.message for note in netlist.notes) == (not known)
    again = check(calibrated_source(netlist, netlist.space.nominal, netlist.space.nominal_types, tmp_path), tmp_path)
    assert again.networks[None].receivers["b.meter"].terminals[0][1] == phases[1]


def predictions(netlist):
    """At the nominal values. Their slopes in the first unknown equal finite differences."""
    problem, x = build_problem(netlist, [netlist.measurements["m"]]), netlist.space.nominal
    types, step = netlist.space.nominal_types, 1e-5 * np.eye(len(x))[:1]
    slopes = (problem.predict(x + step, types) - problem.predict(x - step, types)) / 2e-5
    assert problem.jacobian(x, types, np.arange(1)) == pytest.approx(slopes, rel=1e-4)
    return problem.predict(x[None], types)[0]


@pytest.mark.parametrize("ends", ["hub,A1", "A1,hub"])
def test_a_concentrator_reports_its_best_line_unless_a_phase_is_named(read, ends):
    street, arguments = STREET.replace("L1 | L2", "L2 | L1"), "plan = g3_fcc, psd = -40 dBm/Hz, noise = -70 dBm/Hz"
    table = "from,to,phase,snr_db\n" + "".join(f"{ends},{phase},9\n" for phase in ("L1", "2", "l3", ""))
    *lines, best = predictions(read(table, arguments, "", street))
    assert best == lines[1] > max(lines[0], lines[2])
    alone = "modem hub at station on L2, N : resistor(R = 5 ohm)\n"
    alone += "".join(f"load on_{wire} at station on {wire}, N : impedance(z = 5 ohm)\n" for wire in ("L1", "L3"))
    street = street.replace("modem hub at station : delta(source = 5 ohm)\n", alone)
    assert predictions(read(f"from,to,snr_db\n{ends},9\n", arguments, "", street)) == pytest.approx([best])


@pytest.mark.parametrize(
    ("content", "arguments"),
    [
        (f"eth2 {HUB} {ONE} TX 080 mbps Primary\neth2 {HUB} {ONE} RX 032 mbps Primary\n", ""),
        (
            " P/L NET TEI ------ MAC ------ ------ BDA ------  TX  RX CHIPSET FIRMWARE\n"
            f" LOC CCO 001 {HUB} 00:11:22:33:44:55 n/a n/a AR7420 1.0\n"
            f" REM STA 002 {ONE} FF:FF:FF:FF:FF:FF 080 032 AR7420 1.0\n",
            "",
        ),
        ("from;to;Rate (Mbit/s)\nhub;one;80,0\none;hub;32\n", ""),
        ("transmitter,receiver,rate_bps\nhub,one,8e7\none,hub,32 Mbps\n", ""),
        ("from,to,tx_rate,rx_rate\n,,Mbps,Mbps\nhub,one,105,42\n", ", rates = raw"),
    ],
)
def test_rates_go_both_ways(read, content, arguments):
    expected = RateCurve.of(AV, AV.gap_db).snr_db(np.array([80e6, 32e6]))
    found = levels(read(content, f"plan = homeplug_av{arguments}", ""))
    assert [*found["hub", "one"], *found["one", "hub"]] == pytest.approx(expected)


def test_the_effective_snr_gives_the_modems_rate():
    curve, modem = RateCurve.of(AV, AV.gap_db), Standard(AV, AV.gap_db, 10)
    snr_db = np.arange(5, 30.0)[:, None] + np.random.default_rng(0).normal(0, 8, 917)
    rates = modem.rates(modem.tally(snr_db[:, None, None]))[0]
    assert curve.effective_db(snr_db) == pytest.approx(curve.snr_db(rates), abs=0.5)
    assert curve.effective_db(np.full((3, 5), [[-40], [13], [70]])) == pytest.approx([-40, 13, 70], abs=1e-3)


def test_rates_at_the_ends_of_the_scale_are_bounds_and_higher_ones_are_refused(read):
    netlist = read("meter,rate_mbps\none,149\ntwo,9\n", ports="of hub")
    assert [r.bounds.item() for r in netlist.measurements["m"].data] == [1, -1]
    assert "no rate of 190 Mbit/s" in read("meter,rate_mbps\none,190\n", how=messages)[0]


def test_a_fit_to_rates_alone_finds_the_loss(read, tmp_path):
    noise, truth = "noise = -85 dBm/Hz", HOUSE.replace("~ uniform(1 ohm/m, 9 ohm/m)", "= 7.5 ohm/m")
    link = execute(check(f"{truth}link it : homeplug_av({noise})"), tmp_path).steps["it"].tables["link"]
    table = zip(*(np.asarray(link[name]) for name in ("transmitter", "receiver", "rate_bps")), strict=True)
    content = "from,to,rate_bps\n" + "".join(f"{a},{b},{rate}\n" for a, b, rate in table)
    netlist = read(content, f"plan = homeplug_av, {noise}", "", more="calibrate fit")
    predictions(netlist)
    found = execute(netlist, tmp_path).steps["fit"].tables["parameters"]
    assert 5 < found["lower"][0] < 7.5 < found["upper"][0]
