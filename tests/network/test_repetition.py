"""Loops, indices, patterns, scenarios that build on others, and `ports at`."""

import numpy as np
import pytest
from support.netlists import LINE, PORTS, check, element, impedances, messages, unknowns
from support.runs import table, written

import plcdsl
from plcdsl.network.calibrated import calibrated_source
from plcdsl.runner.executor import execute

HEAD = """conductors L1, L2, N
sweep linear(start = 2 MHz, stop = 20 MHz, points = 12)
type wire = thin_wire(radius = 1 mm)
panel main
"""
LOOPED = (
    HEAD
    + """template bay(feed, phase, count = 2) {
  outlet socket[1..count]
  ports on phase, N : resistor(R = 50 ohm)
  cable lead from feed to socket[1] on phase, N : wire(length = drop +- 20 %)
  for k in 2..count {
    cable run[k] from socket[k - 1] to socket[k] on phase, N : wire(length = k * 2 m +- 1 m)
  }
  load machine at socket[count] : impedance(z = 30 ohm)
}
for phase in [L1, L2] {
  circuit hall[phase] : bay(main, phase, sockets)
}
load supply at main : impedance(z = 20 ohm, zg = 70 ohm)
param drop = 6 m
param sockets = 3
scenario late { remove hall[L1].machine }
scenario night : late { remove hall[*].machine }
"""
)


def spelt_out(phase):
    return f"""circuit {phase}_hall {{
  outlet a, b, c
  ports on {phase}, N : resistor(R = 50 ohm)
  cable lead from main to a on {phase}, N : wire(length = 6 m +- 20 %)
  cable ab from a to b on {phase}, N : wire(length = 4 m +- 1 m)
  cable bc from b to c on {phase}, N : wire(length = 6 m +- 1 m)
  load machine at c : impedance(z = 30 ohm)
}}
"""


def paths(netlist, scenario=None, kind="load"):
    return [each.path for each in netlist.networks[scenario].elements if each.kind == kind]


@pytest.mark.parametrize("step", ["simulate it", "predict it during late", "simulate it during night"])
def test_loops_give_the_numbers_of_the_netlist_spelt_out(step, tmp_path):
    plain = HEAD + spelt_out("L1") + spelt_out("L2") + "load supply at main : impedance(z = 20 ohm, zg = 70 ohm)\n"
    plain += "scenario late { remove L1_hall.machine }\nscenario night { remove L1_hall.machine, L2_hall.machine }\n"
    texts = (
        f"{LOOPED}channel hall[L1].socket[1] -> hall[*].socket[2..3]\n{step}",
        f"{plain}channel L1_hall.a -> L1_hall.b, L2_hall.b, L1_hall.c, L2_hall.c\n{step}",
    )
    first, second = (execute(check(text), tmp_path).steps["it"].tables["transfer"] for text in texts)
    assert len(first["phase_deg"]) == 48
    for column in ("magnitude_db", "phase_deg"):
        assert np.array_equal(first[column], second[column])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("for k in 1..0 { outlet o[k] }", []),
        ("for i in 1..2 { for j in i..2 { outlet o[i][j] } }", ["o[1][1]", "o[1][2]", "o[2][2]"]),
        ("for k in [1 + 1] { outlet o[2 * k], p[-k] }", ["o[4]", "p[-2]"]),
        ("for k in 1..2 { for k in k + 4..5 { outlet o[k] } }", ["o[5]"]),
        ("for room in [hall, den] { circuit room { outlet o } }", ["hall.o", "den.o"]),
        ("circuit c[1..2] { outlet o }", ["c[1].o", "c[2].o"]),
        ("outlet o[min(4, 2, 3)..max(1, log10(1000))]", ["o[2]", "o[3]"]),
        ("template t(n, end = o[n]) { outlet o[n] }\ncircuit c : t(7)", ["c.o[7]"]),
        ("template t(n) { outlet o[1..n] }\ntemplate u(n) { circuit d : t(n - 1) }\ncircuit c : u(2)", ["c.d.o[1]"]),
    ],
)
def test_the_names_that_are_declared(text, expected):
    assert list(check(text).networks[None].nodes) == expected


def test_a_loop_over_values_and_types():
    text = "type big = impedance(z = 9 ohm)\nfor z in [2 ohm + 1 ohm] { load a at A : impedance(z = 2 * z) }\n"
    netlist = check(LINE + text + "for kind in [big] { load b[kind] at B : kind }")
    assert impedances(netlist, "a") == {"L N": pytest.approx(6)}
    assert impedances(netlist, "b[big]") == {"L N": pytest.approx(9)}


def test_a_scenario_has_the_changes_and_the_unknowns_of_the_one_that_it_builds_on(tmp_path):
    text = LINE + PORTS + "param r = 10 ohm\nparam q = 1 ohm\nload a at A : impedance(z = r +- 10 %)\n"
    text += "scenario late {\n set r = 2 * r\n load b at B : impedance(z ~ uniform(1 ohm, 3 ohm))\n}\n"
    text += "scenario night : late {\n set q = 5 ohm\n load c at B : impedance(z = r + q)\n}\n"
    netlist = check(text + "scenario dawn : night { remove b }")
    assert list(unknowns(netlist)) == ["a.z", "late.a.z", "late.b.z"]
    assert [impedances(netlist, name, "night")["L N"] for name in "abc"] == pytest.approx([20, 2, 25])
    assert paths(netlist, "dawn") == ["a", "c"]
    assert "late.b.z" in plcdsl.load(written(tmp_path, text)).during("night").parameters


def test_an_appliance_that_a_scenario_changes_is_the_same_free_load_in_those_built_on_it():
    text = LINE + "param p = 1 m\nparam q = 1\nload it at B : appliance(cord = p)\n"
    netlist = check(text + "scenario late { set p = 2 m }\nscenario night : late { set q = 2 }")
    names = [element(netlist, "it", scenario).models[0].free.name for scenario in (None, "late", "night")]
    assert names == ["it", "late.it", "late.it"]


def test_set_takes_a_pattern():
    netlist = check(LOOPED + "scenario idle : late { set hall[*].machine.z = 7 ohm }")
    assert paths(netlist, "idle") == ["hall[L2].machine", "supply"]
    assert impedances(netlist, "hall[L2].machine", "idle") == {"L2 N": pytest.approx(7)}


def test_ports_stand_at_any_node_and_take_the_place_of_an_outlets_own():
    netlist = check(LOOPED + "ports at main, hall[L1].socket[2] on L1, N : resistor(R = 75 ohm)")
    ports = netlist.networks[None].receivers
    resistances = {name: port.models[0].resistance.value for name, port in ports.items()}
    assert [name for name, ohms in resistances.items() if ohms == 75] == ["hall[L1].socket[2]", "main"]
    assert len(netlist.pairs) == 7 * 6


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("for k in 1..4 { load l[k] at hall[L1].socket[k] : open }", "no node `socket[4]`, in the pass with `k` = 4"),
        ("for p in [L1] { for k in 0..1 { param x[k] = 1 / k * 0 m + 1 s } }", "with `p` = L1 and `k` = 0"),
        ("for k in 1..9 { junction j }", "declared twice, in the pass with `k` = 2"),
        ("scenario dawn : night { remove hall[*].machine }", "matches no element that is still there"),
        ("channel room[*] -> hall[L1]", "`room[*]` matches no transmitter"),
        ("load l at hall[*].socket[1] : open", "a pattern cannot stand here"),
        ("load l at hall[L1].socket[1..2] : open", "a range cannot stand here"),
        ("junction j[*]", "a pattern declares nothing"),
        ("junction j[2.5]", "a whole number"),
        ("junction j[drop]", "a length"),
        ("param n ~ uniform(1, 3)\njunction j[1..n]", "`n` is unknown"),
        ("param n = n + 1\njunction j[n]", "`n` depends on itself"),
        ("scenario more { set sockets = 4 }", "a range or an index rests on it"),
        ("scenario more { set hall[L1].count = 4 }", "a range or an index rests on it"),
        ("scenario a : b { }\nscenario b : a { }", "builds on itself"),
        ("for k in 1..2 { simulate s }", "cannot stand in a loop"),
        ("for k in 3 { }", "needs a range or a list"),
        ("template t(n) { for k in 1..n { circuit c[k] : t(n) } }\ncircuit c : t(1)", "`t` depends on itself"),
        ("ports at main, main on L1, N : resistor(R = 50 ohm)", "has ports twice"),
        ("for k in 1..1e12 { junction j[k] }", "more than 100,000"),
        ("for i in 1..999 { circuit c[i] { for k in 1..999 { junction j[k] } } }", "more than 100,000"),
        ("junction j[1..1e5][1..1e5]", "more than 100,000"),
        ("template t(n) { junction j[1..n] }\ncircuit c[1..999] : t(999)", "more than 100,000"),
    ],
)
def test_refusals(text, message):
    assert message in messages(LOOPED + text)[0]


def test_a_calibrated_netlist_keeps_its_loops_and_has_each_pass_s_value(tmp_path):
    netlist = check(LOOPED)
    x = netlist.space.nominal + np.linspace(0.1, 0.6, 6)
    again = check(calibrated_source(netlist, x, netlist.space.nominal_types, tmp_path))
    assert "hall[L2].run[3].length" in again.space.names
    assert again.space.nominal == pytest.approx(x)
    assert [u.prior for u in again.space.unknowns] == [u.prior for u in netlist.space.unknowns]


def test_indexed_names_survive_a_fit_and_its_files(tmp_path):
    text = LINE.replace("cable w ", "cable w[a] ").replace("5 m", "5 m +- 0.5 m").replace("= 3", "= 30")
    text += "transmitter T[1] at A : resistor(R = 50 ohm)\nreceiver X[1] at B : resistor(R = 50 ohm)\n"
    fitted = plcdsl.run(
        written(tmp_path, text + "measurement m[1] : synthetic(noise = 0.01 dB)\ncalibrate fit using m[*]")
    )
    assert fitted.fits
    folder = tmp_path / "plant.results"
    assert (folder / "fit" / "1-T[1]-X[1].s2p").is_file()
    assert "/fit/1-T[[]1]-X[[]1].s2p -text" in (folder / ".gitattributes").read_text()
    plcdsl.run(written(tmp_path, 'include "plant.results/fit/calibrated.plc"\npredict again', "later.plc"))
    before, after = (table(path / "transfer.csv") for path in (folder / "fit", tmp_path / "later.results" / "again"))
    assert set(after["receiver"]) == {"X[1]"}
    assert after["magnitude_db"] == pytest.approx(before["magnitude_db"], abs=1e-3)
