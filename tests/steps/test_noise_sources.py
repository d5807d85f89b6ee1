"""Modems and sources of noise, against the plain solver and against what must hold of any network."""

import numpy as np
import pytest
from support.netlists import check, messages
from support.plain_solver import Circuit, chain_matrix

from plcdsl.output.summary.closing import closing_lines, sentences_on
from plcdsl.runner.executor import execute

WIRES = "L", "N", "PE"
CABLES = {("A", "J"): 11, ("J", "B"): 17, ("J", "C"): 6, ("B", "D"): 9}
MODEMS = {"a": ("A", 100), "b": ("B", 60), "c": ("C", 25)}
SOURCES = {"hum": ("C", ("L", "N"), -85), "hiss": ("D", ("N", "PE"), -92)}
WIRING = "conductors L, N, PE\noutlet A, B, C, D\njunction J\nload lamp at D on L, PE : impedance(z = 300 ohm)\n"
WIRING += "".join(
    f"cable {a}{b} from {a} to {b} : thin_wire(radius = 1 mm, length = {length} m, loss_tangent = 0.02)\n"
    for (a, b), length in CABLES.items()
)
PLUGGED = "".join(f"modem {name} at {node} on L, N : resistor(R = {r} ohm)\n" for name, (node, r) in MODEMS.items())
NOISES = "".join(
    f"noise {name} at {node} on {', '.join(wires)} : level({psd} dBm/Hz)\n"
    for name, (node, wires, psd) in SOURCES.items()
)
HOUSE = WIRING + PLUGGED + NOISES + "ports on L, N : resistor(R = 50 ohm)\n"
CARRIERS = np.array([2e6, 9e6, 16e6, 23e6])
OFDM = ": ofdm(start = 2 MHz, stop = 23 MHz, spacing = 7 MHz, psd = -55 dBm/Hz, noise = -110 dBm/Hz)\n"
BENCH = """conductors L, N
outlet A
modem a at A : resistor(R = 100 ohm)
modem b at A : resistor(R = 100 ohm)
"""  # 50 ohm in all, so `b` takes half of a source's level


@pytest.fixture
def run(tmp_path):
    return lambda text: execute(check(text, tmp_path), tmp_path)


def column(result, table, name):
    return np.asarray(result.tables[table][name])


def voltages(frequency, loads, fed, read):
    """Across each pair of terminals in `read`, for one ampere between the two in `fed`."""
    circuit = Circuit()
    for (start, end), length in CABLES.items():
        near, far = ([(node, wire) for wire in WIRES] for node in (start, end))
        circuit.cable(near, far, chain_matrix(3, 1e-3, length, 0.02, frequency))
    for terminals, z in [((("D", "L"), ("D", "PE")), 300), *loads]:
        circuit.impedance(*terminals, z)
    circuit.equations.append(({circuit.current(fed[1], fed[0]): 1}, 1))
    found = circuit.potentials()
    return np.array([found[plus] - found[minus] for plus, minus in read])


def across(node, wires=("L", "N")):
    return tuple((node, wire) for wire in wires)


def plain_powers(frequency, transmitter, receiver):
    """In mW/Hz at the receiver: the signal, and then each source."""
    ports = MODEMS | {name: (name, 50) for name in (transmitter, receiver) if name not in MODEMS}
    loads = [(across(node), r) for node, r in ports.values()]
    (start, source), (end, sink) = ports[transmitter], ports[receiver]
    currents = [(across(start), 4 * 10**-5.5 / source)]
    currents += [(across(node, wires), 10 ** (psd / 10) / 50) for node, wires, psd in SOURCES.values()]
    return [abs(voltages(frequency, loads, fed, [across(end)])[0]) ** 2 * square / sink for fed, square in currents]


@pytest.mark.parametrize("pair", [("a", "b"), ("b", "a"), ("D", "a"), ("a", "D"), ("C", "B")])
def test_rates_shares_and_costs_match_the_plain_solver(run, pair):
    result = run(HOUSE + "link it of {} -> {} ".format(*pair) + OFDM).steps["it"]
    signal, *noises = np.array([plain_powers(frequency, *pair) for frequency in CARRIERS]).T
    total = sum(noises) + 1e-11

    def rate(noise):
        return 7e6 * np.log2(1 + signal / noise).sum()

    assert column(result, "carriers", "snr_db") == pytest.approx(10 * np.log10(signal / total), abs=1e-5)
    assert column(result, "link", "rate_bps") == pytest.approx(rate(total))
    shares = dict(zip(column(result, "noise", "source"), column(result, "noise", "share"), strict=True))
    heard = dict(zip([*SOURCES, "(background)"], [*noises, 1e-11], strict=True))
    assert shares == pytest.approx({name: np.mean(power / total) for name, power in heard.items()}, abs=1e-7)
    gains = {name: rate(total - heard[name]) - rate(total) for name in SOURCES}
    assert column(result, "link", "costliest") == [costliest := max(gains, key=gains.get)]
    assert column(result, "link", "cost_bps") == pytest.approx(gains[costliest], rel=1e-5)
    assert f"`{costliest}` is the largest source of noise on one link" in " ".join(sentences_on(result))


def test_a_link_among_all_pairs_is_as_it_is_alone(run):
    steps = run(HOUSE + "link all " + OFDM + "link one of D -> B " + OFDM).steps
    row = steps["all"].step.pairs.index(("D", "B"))
    assert len(steps["all"].step.pairs) == 7 * 6
    assert column(steps["all"], "link", "rate_bps")[row] == pytest.approx(column(steps["one"], "link", "rate_bps"))


def test_modems_with_several_lines_see_correlated_noise(run):
    modems = "modem a at A : delta(source = 80 ohm)\nmodem b at B : delta(source = 120 ohm)\n"
    result = run(WIRING + modems + NOISES + "link it of a -> b " + OFDM).steps["it"]
    sent, read = ([across(node, (wire, "PE")) for wire in ("L", "N")] for node in "AB")
    loads, expected = [(lines, 80) for lines in sent] + [(lines, 120) for lines in read], []
    for frequency in CARRIERS:
        s21 = 2 * np.array([voltages(frequency, loads, fed, read) for fed in sent]).T / np.sqrt(80 * 120)
        covariance = 1e-11 * np.eye(2)
        for node, wires, psd in SOURCES.values():
            wave = voltages(frequency, loads, across(node, wires), read) * np.sqrt(10 ** (psd / 10) / 50 / 120)
            covariance = covariance + np.outer(wave, wave.conj())
        expected += list(np.linalg.eigvalsh(10**-5.5 * s21.conj().T @ np.linalg.solve(covariance, s21))[::-1])
    assert column(result, "carriers", "snr_db") == pytest.approx(10 * np.log10(expected), abs=1e-5)


def test_a_modem_counts_once_in_curves_and_exports(run):
    sweep = "sweep linear(start = 2 MHz, stop = 20 MHz, points = 5)\nsimulate it of a -> b\n"
    apart = """transmitter a at A on L, N : resistor(R = 100 ohm)
    receiver b at B on L, N : resistor(R = 60 ohm)
    load c at C on L, N : impedance(z = 25 ohm)
    """
    modems, ports = (run(WIRING + plugged + sweep).steps["it"] for plugged in (PLUGGED, apart))
    for table, name in (("transfer", "magnitude_db"), ("transfer", "phase_deg"), ("access", "resistance_ohm")):
        assert column(modems, table, name) == pytest.approx(column(ports, table, name))


def test_a_modem_on_a_conductor_in_doubt_loads_only_the_one_that_it_is_on(run):
    modems = "modem a at A on L, N : resistor(R = 100 ohm)\nmodem b at B on {}, PE : resistor(R = 60 ohm)\n"
    links = [
        run(WIRING + NOISES + "choice wire = L | N\n" * (wire == "wire") + modems.format(wire) + "link it " + OFDM)
        for wire in ("L", "N", "wire")
    ]
    *apart, doubted = (finished.steps["it"].tables["link"] for finished in links)
    assert np.array([doubted["lower"], doubted["upper"]]) == pytest.approx(np.sort([t["rate_bps"] for t in apart], 0))


def test_a_source_that_varies_with_time_gives_slots_to_rates_alone(run):
    text = BENCH + "mains ac(voltage = 230 V, frequency = 50 Hz, slots = 2)\n"
    text += "noise dimmer at A : level(if(t < 0.2, -60 dBm/Hz, -400 dBm/Hz))\n"
    text += "sweep linear(start = 2 MHz, stop = 3 MHz, points = 2)\nsimulate curve of a -> b\nlink it of a -> b "
    steps = run(text + OFDM).steps
    assert column(steps["it"], "carriers", "snr_db") == pytest.approx([5 + 3.0103] * 4 + [55] * 4, abs=1e-3)
    assert len(column(steps["curve"], "transfer", "magnitude_db")) == 2


def test_an_unknown_level_widens_the_interval_and_a_slope_counts_from_1_mhz(run):
    source = "noise n at A : level(psd ~ uniform(-70 dBm/Hz, -60 dBm/Hz), slope = -10 dB)\nlink it of a -> b "
    result = run(BENCH + source + OFDM).steps["it"]
    middle = 10 + 3.0103 + 10 * np.log10(CARRIERS / 1e6)
    assert column(result, "carriers", "lower_db") == pytest.approx(middle - 4.75, abs=0.2)
    assert column(result, "carriers", "upper_db") == pytest.approx(middle + 4.75, abs=0.2)


@pytest.mark.parametrize(("heading", "level"), [("level_dbm", -30), ("Amplitude (dBµV)", -30 + 106.9897)])
def test_a_trace_is_spread_over_its_resolution_bandwidth(run, tmp_path, heading, level):
    (tmp_path / "trace.csv").write_text(f"frequency_mhz,{heading}\n1,{level}\n30,{level}\n", "utf-8")
    result = run(BENCH + 'noise n at A : file("trace.csv", rbw = 10 kHz)\nlink it of a -> b ' + OFDM).steps["it"]
    assert column(result, "carriers", "snr_db") == pytest.approx([15 + 3.0103] * 4, abs=2e-3)


def test_a_narrow_line_between_carriers_is_not_lost(run, tmp_path):
    rows = "".join(f"{khz},{-30 if khz == 10_500 else -200}\n" for khz in range(1000, 30_000, 10))
    (tmp_path / "trace.csv").write_text("frequency_khz,level_dbm\n" + rows)
    result = run(BENCH + 'noise n at A : file("trace.csv", rbw = 10 kHz)\nlink it of a -> b ' + OFDM).steps["it"]
    noisy = -55 - 10 * np.log10(1e-3 / 7e6 / 2 + 1e-11)
    assert column(result, "carriers", "snr_db") == pytest.approx([55, noisy, 55, 55], abs=1e-3)


def test_a_source_at_a_load_goes_behind_its_filter_and_leaves_with_it(run):
    text = BENCH + "load charger at A : impedance(z = 50 ohm)\nnoise buzz at charger : level(-60 dBm/Hz)\n"
    text += "scenario filtered {\n insert coil before charger : impedance(z = 900 ohm)\n}\n"
    text += "scenario off {\n remove loads in A\n}\n"
    text += "".join(f"link {name}_link of a -> b during {name} " + OFDM for name in ("filtered", "off"))
    finished = run(text)
    # 50 parts in 1,000 of the current pass the coil, and the modems see 950 ohm beside them.
    expected = -55 + 20 * np.log10(0.95) - 10 * np.log10(1e-6 * 0.05**2 / 2 + 1e-11)
    assert column(finished.steps["filtered_link"], "carriers", "snr_db") == pytest.approx([expected] * 4, abs=1e-4)
    assert column(finished.steps["off_link"], "carriers", "snr_db") == pytest.approx([55] * 4)
    assert [line.split() for line in closing_lines(finished)][-3:] == [
        ["link", "filtered_link", "off_link"],
        ["scenario", "filtered", "off"],
        ["a", "->", "b", "312", "Mbit/s", "512", "Mbit/s"],
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("noise n at A : resistor(R = 1 ohm)", "not a source of noise"),
        ("load n at A : level(-90 dBm/Hz)", "`level` is a model for a source of noise, not a load"),
        ("noise n at A : level(-90 dB)", "dBm/Hz"),
        ('noise n at A : file("trace.csv")', "rbw"),
        ('noise n at A : file("trace.csv", rbw = 9 kHz)\nlink it ' + OFDM, "covers 1 MHz to 10 MHz, but is needed at"),
        ('noise n at A : file("ratio.csv", rbw = 9 kHz)', "holds no level in dBm or dBµV"),
        ("noise n at A : level(-90 dBm/Hz)\nscenario s {\ninsert c before n : choke(L = 1 mH)\n}", "current passes"),
        ("modem m at A : star(line = 50 ohm, ground = 0 ohm)", "not a modem"),
    ],
)
def test_refusals(tmp_path, text, message):
    (tmp_path / "trace.csv").write_text("frequency_mhz,level_dbm\n1,-50\n10,-60\n")
    (tmp_path / "ratio.csv").write_text("frequency_mhz,s21_db\n1,-50\n30,-60\n")
    (found,) = messages(BENCH + text, tmp_path)
    assert message in found


def test_the_new_words_still_serve_as_names():
    text = "param noise = 3 ohm\ntype level = impedance(z = noise)\ntype file = level\nload modem at A : file\n"
    assert messages(BENCH + text) == []
