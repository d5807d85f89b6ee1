"""The later survey is made in a scenario, which the solver works out exactly and `compare` does not see."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support.netlists import check, messages
from support.runs import written

from plcdsl.core.errors import PlcError
from plcdsl.runner.executor import execute
from plcdsl.runner.synthetic import draw_measurements

HOUSE = """conductors L, N
sweep linear(start = 1 MHz, stop = 30 MHz, points = 80)
panel board, way
outlet a, b, c, d, e
ports : resistor(R = 50 ohm)
type wire = round(area = 2.5 mm2, permittivity = 3.4, loss_tangent = 0.03)
cable to_a from board to a : wire(length = 8 m)
series fuse from board to way on L : choke(L = 200 nH)
cable to_b from way to b : wire(length = 12 m)
cable to_c from b to c : wire(length = 5 m)
cable to_d from b to d : wire(length = 4 m)
cable to_e from d to e : wire(length = 6 m)
load supply at board : impedance(z = 60 ohm + s * 1 uH)
load lamp at c : impedance(z = 200 ohm + 1 / (s * 1 nF))
"""
DATA = "synthetic(noise = 0.03 dB, phase = true)"
HEATER = "load heater at {} : impedance(z = 40 ohm + s * 0.4 uH)"
TAP = "outlet f\ncable lead from near to f : wire(length = 5 m)"
CUT = """remove to_b
junction near, far
cable first from way to near : wire(length = 4.3 m)
cable second from far to b : wire(length = 7.7 m)
series joint from near to far on L : impedance(z = {} ohm)
"""


def surveyed(change, house=HOUSE, data=DATA):
    return f"""{house}scenario later {{
{change}
}}
measurement before of a -> c : {data}
measurement echo of a : {data}
measurement after of a -> c during later : {data}
measurement echo_after of a during later : {data}
compare since using before, echo against after, echo_after
"""


def compared(netlist):
    result = execute(check(netlist) if isinstance(netlist, str) else netlist, Path("results")).steps["since"]
    table = result.tables["changes"]
    return result, [dict(zip(table, cells, strict=True)) for cells in zip(*table.values(), strict=True)]


def amount(row, unit):
    return float(re.search(rf"([\d.]+) {unit}", row["description"].split("from")[-1])[1])


@pytest.mark.parametrize("socket", ["b", "d", "e"])
def test_a_load_on_a_dead_end_is_placed_at_its_own_socket_even_from_one_trace(socket):
    text = surveyed(HEATER.format(socket)).replace("before, echo against after, echo_after", "before against after")
    result, (row,) = compared(text)
    assert (row["kind"], row["node"], result.summary.entries()["changed"]) == ("load", socket, True)
    assert "plugged in at" in row["description"]
    assert amount(row, "Ω") == pytest.approx(abs(40 + 2j * np.pi * 15.5e6 * 0.4e-6), rel=0.15)


@pytest.mark.parametrize(
    ("change", "place", "metres", "size", "unit"),
    [
        ("remove lamp", ("load", "c", ""), np.nan, 200, "Ω was taken out"),
        ("outlet f\ncable lead from d to f : wire(length = 9 m)", ("branch", "d", ""), np.nan, 9, "m of cable"),
        (CUT.format(3), ("joint", "way", "to_b"), 4.3, 3, "Ω"),
        ("replace fuse : impedance(z = 5 ohm + s * 200 nH)", ("joint", "board", "fuse"), np.nan, 5, "Ω"),
        (CUT.format(0) + "load wet at near : impedance(z = 1 / (s * 30 pF))", ("cable", "way", "to_b"), 4.3, 30, "pF"),
        (CUT.format(0) + TAP, ("branch", "way", "to_b"), 4.3, None, ""),
        ("replace to_e : wire(length = 6 m, permittivity = 3.57)", ("cable", "d", "to_e"), np.nan, 5, "%"),
    ],
)
def test_each_kind_of_change_is_placed_and_measured(change, place, metres, size, unit):
    _, (row, *others) = compared(surveyed(change))
    assert (row["kind"], row["node"], row["element"]) == place
    assert row["distance_m"] == pytest.approx(metres, abs=0.2, nan_ok=True)
    assert size is None or amount(row, unit) == pytest.approx(size, rel=0.15)
    assert all(other["change"] == 1 for other in others)
    assert row["probability"] > 0.5


def test_two_changes_are_both_found_on_a_network_that_is_not_quite_right():
    netlist, _ = draw_measurements(check(surveyed(CUT.format(25) + HEATER.format("e")).replace("a -> c", "a -> c, d")))
    wrong = check(surveyed("", HOUSE.replace("3.4", "3.45").replace("60 ohm", "66 ohm")))
    _, rows = compared(replace(wrong, measurements=netlist.measurements))
    firsts = {row["change"]: row for row in reversed(rows)}
    assert {(row["kind"], row["element"] or row["node"]) for row in firsts.values()} == {
        ("load", "e"),
        ("joint", "to_b"),
    }


def altered(netlist, name, alter):
    (readings,) = netlist.measurements[name].data
    measurement = replace(netlist.measurements[name], data=(alter(readings),))
    return replace(netlist, measurements={**netlist.measurements, name: measurement})


def test_leads_that_drift_raise_no_alarm_and_the_joint_that_would_have_shown_does():
    def drifted(readings):
        phase = readings.phase_deg + 1 - 360 * readings.frequency * 0.2e-9
        return replace(readings, magnitude_db=readings.magnitude_db - 0.3, phase_deg=phase)

    netlist, _ = draw_measurements(check(surveyed(CUT.format(0))))
    result, rows = compared(altered(altered(netlist, "after", drifted), "echo_after", drifted))
    assert (rows, result.summary.changed) == ([], False)
    least = float(re.search(r"a joint of ([\d.]+) Ω", result.notes[1])[1])
    assert least < 3
    assert compared(surveyed(CUT.format(least)))[1][0]["element"] == "to_b"


def test_a_difference_that_nothing_in_the_wiring_could_make_is_a_change_without_a_place():
    def rippled(readings):
        return replace(readings, magnitude_db=readings.magnitude_db + 0.5 * np.sin(readings.frequency / 4e5))

    result, rows = compared(altered(draw_measurements(check(surveyed(CUT.format(0))))[0], "after", rippled))
    assert (rows, result.summary.changed) == ([], True)
    assert "no place explains" in result.notes[0]


def test_the_difference_first_echoes_from_the_distance_of_the_change():
    line = HOUSE.split("panel")[0] + "outlet a, c\nports : resistor(R = 80 ohm)\n"
    line += "cable w from a to c : round(area = 2.5 mm2, permittivity = 3, loss_tangent = 0.01, length = 40 m)\n"
    line += "junction spot along w at 23 m\nload end at c : impedance(z = 80 ohm)\n"
    echoes = compared(surveyed("load wet at spot : impedance(z = 400 ohm)", line))[0].tables["echoes"]
    assert set(echoes["quantity"]) == {"S11"}
    assert echoes["distance_m"][echoes["difference"].argmax()] == pytest.approx(23, abs=0.7)
    assert echoes["difference"].max() == pytest.approx(80 / (2 * 400 + 80), rel=0.35)  # less the cable's loss


def unveiled(text):
    """With its data drawn, so that its scenarios count as declared."""
    return draw_measurements(check(text))[0]


def test_a_survey_in_another_shift_shows_only_what_its_scenario_does_not_declare():
    declared = unveiled(surveyed("remove lamp"))
    assert compared(declared)[0].summary.changed is False
    loose = unveiled(surveyed("remove lamp\n" + CUT.format(3)))
    _, (row,) = compared(replace(declared, measurements=loose.measurements))
    assert (row["kind"], row["element"], row["distance_m"]) == ("joint", "to_b", pytest.approx(4.3, abs=0.2))


@pytest.mark.parametrize(("seconds", "degrees", "kinds"), [(2e-9, 0, ["leads"]), (0, 180, [])])
def test_a_longer_lead_or_a_plug_turned_round_is_no_change_in_the_wiring(seconds, degrees, kinds):
    def delayed(passes, turn):
        return lambda old: replace(old, phase_deg=old.phase_deg + turn - 360 * old.frequency * seconds * passes)

    netlist = altered(unveiled(surveyed("")), "after", delayed(1, degrees))
    result, rows = compared(altered(netlist, "echo_after", delayed(2, 0)))
    assert ([row["kind"] for row in rows], result.summary.changed) == (kinds, False)
    assert any(("at `a` has gained 2 ns" if kinds else "turned round") in note for note in result.notes)


PLANT = """conductors L1, L2, L3, N, PE
sweep linear(start = 2 MHz, stop = 28 MHz, points = 60)
panel main, sub
outlet a, b, c
type big = round(area = 16 mm2, permittivity = 3, loss_tangent = 0.01, mode_speed_ratio = 1.05)
type small = round(area = 2.5 mm2, permittivity = 3.4, loss_tangent = 0.03)
cable feeder from main to sub : big(length = 25 m)
junction spot along feeder at 9 m
cable to_a from main to a on L1, N, PE : small(length = 8 m)
cable to_b from sub to b on L2, N, PE : small(length = 11 m)
cable to_c from sub to c : big(length = 6 m)
load supply at main on L1, L2, L3, N : impedance(z = 30 ohm + s * 1 uH)
load motor at c on L1, L2, L3 : impedance(z = 100 ohm + s * 2 uH)
ports at a on L1, N : resistor(R = 50 ohm)
ports at b on L2, N : resistor(R = 50 ohm)
ports at c on L3, N : resistor(R = 50 ohm)
"""


@pytest.mark.parametrize(
    ("change", "place"),
    [
        ("insert loose before to_c on L3 : impedance(z = 4 ohm)", ("joint", "sub", "L3")),
        ("load wet at spot on L2, N : impedance(z = 1 / (s * 40 pF))", ("cable", "spot", "L2-N")),
        ("remove motor", ("load", "c", "")),
    ],
)
def test_on_three_phases_it_names_the_conductor_and_finds_a_machine_that_was_switched(change, place):
    _, (row, *_) = compared(surveyed(change, PLANT).replace("a -> c", "a -> b, c"))
    assert (row["kind"], row["node"], row["conductor"]) == place
    assert row["kind"] != "load" or "motor is off" in row["description"]


@pytest.mark.parametrize(("first", "places", "within"), [(8, [8, 21], 0.3), (19, [20], 1.3)])
def test_two_damages_are_both_placed_on_a_network_that_is_not_quite_right_unless_they_adjoin(first, places, within):
    line = HOUSE.split("panel")[0] + "outlet a, c\nports : resistor(R = 50 ohm)\n"
    line += "cable w from a to c : round(area = 1.5 mm2, permittivity = 3, loss_tangent = 0.05, length = 30 m)\n"
    spots = f"junction one along w at {first} m\njunction two along w at 21 m\n"
    wet = "load x at one : impedance(z = 1 / (s * 20 pF))\nload y at two : impedance(z = 1 / (s * 35 pF))"
    truth, wrong = unveiled(surveyed(wet, line + spots)), check(surveyed("", line.replace("0.05", "0.053")))
    _, rows = compared(replace(wrong, measurements=truth.measurements))
    assert sorted(row["distance_m"] for row in rows) == pytest.approx(places, abs=within)


def test_several_lines_and_slots():
    text = f"""conductors L1, L2, N
sweep linear(start = 1 MHz, stop = 20 MHz, points = 40)
mains ac(voltage = 230 V, frequency = 50 Hz, slots = 2)
outlet A, J, B
cable feed from A to J : round(radius = 1 mm, permittivity = 3, loss_tangent = 0.02, length = 10 m)
cable onward from J to B : like(feed, length = 7 m)
load dimmer at B on L1, N : impedance(z = if(t < 0.1, 25 ohm, 1 kohm))
transmitter T at A : delta(source = 50 ohm)
receiver X at B : star(line = 50 ohm, ground = 50 ohm)
scenario later {{ load new at J on L2, N : impedance(z = 90 ohm) }}
measurement before : {DATA}
measurement after during later : {DATA}
compare since using before against after
"""
    _, (row,) = compared(text)
    assert (row["node"], amount(row, "Ω")) == ("J", pytest.approx(90, rel=0.1))


UNSURE = HOUSE.replace("8 m", "8 m +- 1 m") + f"measurement before of a -> c : {DATA}\n"
FITTED = "calibrate fit using before\ncompare since using before against after"


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        (f"measurement after of a -> d : {DATA}\n{FITTED}", "`before` has no partner in the other survey"),
        (f"measurement after of a -> c : synthetic()\n{FITTED}", "`compare` needs phases, and `after` has none"),
        (f'measurement after of a -> c : file("other.csv")\n{FITTED}', "share only 1 of their frequencies"),
        (f"measurement after of a -> c : {DATA}\ncompare since using before against after", "none comes before it"),
    ],
)
def test_surveys_that_cannot_be_compared_are_refused_before_any_fit(rest, message, tmp_path):
    rows = "".join(f"{1e6 + 3e5 * k},-20,{k}\n" for k in range(50))
    written(tmp_path, "frequency_hz,magnitude_db,phase_deg\n" + rows, "other.csv")
    with pytest.raises(PlcError, match=message):
        execute(check(UNSURE + rest, tmp_path), tmp_path, progress=lambda *_: pytest.fail("a step has started"))


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("compare since using before", "`compare` takes two surveys, and nothing else"),
        ("compare since against before", "`compare` takes two surveys, and nothing else"),
        ("calibrate fit using before against before", "only `compare` takes two lists of measurements"),
    ],
)
def test_only_compare_takes_two_surveys(step, message):
    assert messages(UNSURE + step) == [message]


def test_a_network_with_a_shorted_outlet_is_compared_like_any_other():
    _, (row,) = compared(surveyed(HEATER.format("b"), f"{HOUSE}load fault at e : short\n"))
    assert (row["kind"], row["node"]) == ("load", "b")
