"""The band of a scenario that nobody measured is that of the draws, so it holds what the change uncovers."""

import numpy as np
import pytest
from support.runs import SURVEY, WIRING, table, written

import plcdsl

# The heater all but shorts the stub's end, which hides the tail beyond it.
HIDING = (
    WIRING
    + """outlet D
cable tail from C to D : thin_wire(radius = 1 mm, length = 5 m +- 1 m)
load heater at C : impedance(z = 0.5 ohm)
load clock at B : impedance(z = 1 Mohm)
scenario cold {
  remove heater
}
scenario quiet {
  remove clock
}
"""
)


def band(results, step, receiver="X"):
    columns = table(results.directory / step / "transfer.csv")
    return (columns["upper_db"] - columns["lower_db"])[columns["receiver"] == receiver]


def test_a_change_that_uncovers_a_cable_has_a_band_that_holds_the_truth(tmp_path):
    steps = "calibrate fit\npredict slight during quiet\npredict great during cold\n"
    results = plcdsl.run(written(tmp_path, HIDING + SURVEY.replace(" :", " of T -> X :") + steps))
    great = table(results.directory / "great/transfer.csv")
    assert np.mean((great["lower_db"] <= great["truth_db"]) & (great["truth_db"] <= great["upper_db"])) > 0.9
    assert np.median(band(results, "great") / band(results, "fit")) > 10
    assert band(results, "slight") == pytest.approx(band(results, "fit"), rel=0.02)


def test_predict_and_link_give_one_band_for_one_channel(tmp_path):
    plan = "ofdm(start = 1 MHz, stop = 20 MHz, spacing = 500 kHz, psd = -50 dBm/Hz, noise = -80 dBm/Hz)"
    steps = f"calibrate fit\npredict gain during cold\nlink rate during cold : {plan}\n"
    text = HIDING.replace("points = 40", "points = 39") + SURVEY.replace(" :", " of T -> X :") + steps
    results = plcdsl.run(written(tmp_path, text))
    carriers = table(results.directory / "rate/carriers.csv")
    assert carriers["upper_db"] - carriers["lower_db"] == pytest.approx(band(results, "gain"), abs=1e-3)


def test_a_stored_fit_gives_the_same_bands(tmp_path):
    steps = "predict unseen\npredict seen during cold\n"
    survey = SURVEY.replace(" :", " of T -> X during cold :")
    first = plcdsl.run(written(tmp_path, f"{HIDING}{survey}calibrate fit\n{steps}"))
    again = plcdsl.run(written(tmp_path, f'include "plant.results/fit/calibrated.plc"\n{steps}', "again.plc"))
    assert band(first, "unseen") == pytest.approx(band(first, "fit"), rel=1e-6)
    for step in "unseen", "seen":
        assert band(again, step) == pytest.approx(band(first, step), rel=1e-6)


def test_a_further_port_or_more_slots_uncover_nothing_of_a_channel(tmp_path):
    changes = """mains ac(voltage = 230 V, frequency = 50 Hz, slots = 3)
scenario port { receiver Y at C : resistor(R = 50 ohm) }
scenario slots { load charger at B : impedance(z = 1 Mohm * (2 + sin(2*pi*t))) }
calibrate fit
predict port during port
predict slots during slots
"""
    results = plcdsl.run(written(tmp_path, WIRING + SURVEY + changes))
    assert band(results, "port") == pytest.approx(band(results, "fit"), rel=1e-6)
    assert band(results, "slots") == pytest.approx(np.tile(band(results, "fit"), 3), rel=0.02)


def test_the_measured_scenario_may_have_a_table_that_is_shorter_than_the_sweep(tmp_path):
    written(tmp_path, "frequency_hz,real,imag\n1e6,1e6,0\n1e7,1e6,0\n", "z.csv")
    plcdsl.run(written(tmp_path, WIRING + SURVEY + "simulate true\n", "true.plc"))
    more = """load probe at J : table("z.csv", trace = "Z")
measurement low : file("true.results/synthetic-data/survey.csv", stop = 10 MHz)
scenario bare { remove probe }
calibrate fit during bare
predict later during bare
"""
    results = plcdsl.run(written(tmp_path, WIRING + more))
    assert band(results, "later") == pytest.approx(band(results, "fit"), rel=1e-3)
