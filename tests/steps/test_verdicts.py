"""`fits` only where the answer can be relied on, and bands that hold where it cannot."""

import numpy as np
import pytest
from flaws import write_case
from support.runs import FITTED, rows_by, summary, table, written

from plcdsl.cli import main

NETWORK = """conductors L, N
sweep linear(start = 1 MHz, stop = 20 MHz, points = 80)
type pair = rlgc(R = 0.5 ohm/m, L = 600 nH/m, G = 100 uS/m, C = 60 pF/m)
outlet A, J, B, C
cable feed from A to J : pair(length = 10 m +- 2 m)
cable onward from J to B : pair(length = 4 m)
cable stub from J to C : pair(length = 30 m +- 10 m)
load lamp at C : impedance(z = 300 ohm ~ loguniform(30 ohm, 3 kohm))
transmitter T at A : resistor(R = 50 ohm)
receiver X at B : resistor(R = 50 ohm)
"""
SURVEY = 'measurement survey : file("survey.csv")\n'
FIT = SURVEY + "calibrate fit\n"
S21_OVER_H_DB = 20 * np.log10(2)


def run(folder, text, name="plant"):
    """The exit status, and the results."""
    return main(["run", str(written(folder, text, f"{name}.plc"))]), folder / f"{name}.results"


def true_curve(folder, text=NETWORK):
    return table(run(folder, text, "true")[1] / "nominal/transfer.csv")


@pytest.fixture(scope="module")
def true(tmp_path_factory):
    return true_curve(tmp_path_factory.mktemp("true"), NETWORK.replace("30 m +- 10 m", "36 m"))


def measure(folder, true, levels, heading="magnitude_db", rows=slice(None), noise=0.1, name="survey"):
    noisy = levels + noise * np.random.default_rng(1).standard_normal(len(levels))
    columns = np.column_stack([true["frequency_hz"], noisy])[rows]
    np.savetxt(folder / f"{name}.csv", columns, delimiter=",", header=f"frequency_hz,{heading}", comments="")


def held(step, true):
    curve = table(step / "transfer.csv")
    return np.mean((curve["lower_db"] <= true["magnitude_db"]) & (true["magnitude_db"] <= curve["upper_db"]))


def test_too_few_data_are_undecided_and_leave_wide_bands(tmp_path, true):
    measure(tmp_path, true, true["magnitude_db"], rows=slice(5, None, 30))
    status, results = run(tmp_path, NETWORK + FIT)
    verdict = summary(results / "fit")
    assert (status, verdict["fits"], verdict["verdict"], verdict["doubt"]) == (3, False, "undecided", "few data")
    assert rows_by(table(results / "fit/parameters.csv"), "name")["survey.noise"]["lower"] >= 0.3
    assert held(results / "fit", true) > 0.9


def test_an_analyser_that_is_connected_to_nothing_never_fits(tmp_path, true):
    """Even though the netlist can make the channel as weak as the noise."""
    parts = np.random.default_rng(0).standard_normal((2, 80))
    measure(tmp_path, true, 20 * np.log10(np.hypot(*parts)) - 90)
    text = NETWORK.replace("from J to B", "from K to B") + "outlet K\n"
    text += "series gap from J to K on L : impedance(z ~ loguniform(10 ohm, 10 Mohm))\n"
    status, results = run(tmp_path, text + FIT)
    assert (status, summary(results / "fit")["doubt"]) == (3, "no signal")


def test_two_ports_of_noise_alone_never_fit(tmp_path):
    """Couplers can make all four parameters as weak as that. Here the fit leaves no error across any reading."""
    status = main(["run", str(write_case(tmp_path, "pure_noise", 3043))])
    assert (status, summary(tmp_path / "site.results/fit")["doubt"]) == (3, "no signal")


def test_a_network_without_unknowns_is_judged_too(tmp_path):
    known = FITTED.replace(" +- 1 m", "").replace("points = 40", "points = 200")
    status = main(["run", str(written(tmp_path, known))])
    assert (status, summary(tmp_path / "plant.results/fit")["verdict"]) == (0, "fits")


def test_the_band_holds_a_truth_behind_an_unstated_loss(tmp_path, true):
    measure(tmp_path, true, true["magnitude_db"] + S21_OVER_H_DB - 3, "s21_db")
    status, results = run(tmp_path, NETWORK + FIT)
    assert status == 0 and held(results / "fit", true) > 0.9


def test_a_flaw_that_passes_for_a_coupler_stays_in_the_band(tmp_path, capsys):
    """A choke in front of the receiver's socket is just what a coupler's leakage would be."""
    choked = NETWORK.replace("from J to B", "from J to K") + "outlet K\nseries coil from K to B on L : choke(0.3 uH)\n"
    true = true_curve(tmp_path, choked)
    measure(tmp_path, true, true["magnitude_db"] + S21_OVER_H_DB, "s21_db", noise=0.2)
    assert held(run(tmp_path, NETWORK + FIT)[1] / "fit", true) > 0.8
    assert "couplers that the netlist does not declare" in capsys.readouterr().out


def test_a_prediction_whose_band_misses_its_data_does_not_explain_them(tmp_path, true):
    """The change is smaller than the tolerance."""
    measure(tmp_path, true, true["magnitude_db"], noise=0.02)
    measure(tmp_path, true, true["magnitude_db"] - 0.3, noise=0.02, name="later")
    steps = 'measurement later : file("later.csv")\ncalibrate fit using survey\npredict drift against later\n'
    status, results = run(tmp_path, NETWORK + SURVEY + steps)
    assert (status, summary(results / "fit")["verdict"], summary(results / "drift")["verdict"]) == (0, "fits", "misfit")


def test_an_interval_reaches_the_edge_that_the_data_press_on_and_no_other_is_named(tmp_path, true):
    measure(tmp_path, true, true["magnitude_db"])
    text = NETWORK.replace("= 300 ohm ~ loguniform(30 ohm, 3 kohm)", "~ uniform(315 ohm, 600 ohm)")
    text += "load faint at A : impedance(z = 1 Gohm ~ uniform(1 Gohm, 2 Gohm))\n"
    results = run(tmp_path, text + FIT)[1]
    lamp = rows_by(table(results / "fit/parameters.csv"), "name")["lamp.z"]
    assert 315 <= lamp["lower"] < 315.2 and lamp["upper"] < 320
    assert summary(results / "fit")["at_edge"] == ["lamp.z"]
