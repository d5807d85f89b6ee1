"""The band of a scenario that nobody measured grows by what the change uncovers, and by no more."""

import numpy as np
import pytest
from support.runs import SURVEY, WIRING, table, written

import plcdsl
from plcdsl.analysis.channels import uncovered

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
STEPS = "calibrate fit\npredict same\npredict slight during quiet\npredict great during cold\n"


def widths(folder):
    results = plcdsl.run(written(folder, HIDING + SURVEY.replace(" :", " of T -> X :") + STEPS)).directory
    tables = {step: table(results / step / "transfer.csv") for step in ("same", "slight", "great")}
    return {step: columns["upper_db"] - columns["lower_db"] for step, columns in tables.items()}


@pytest.fixture(scope="module")
def factors(tmp_path_factory):
    """On the band of the draws alone, in the median over the sweep."""
    widened = widths(tmp_path_factory.mktemp("widened"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(uncovered, "MARGIN", 1)
        plain = widths(tmp_path_factory.mktemp("plain"))
    return {step: np.median(widened[step] / plain[step]) for step in plain}


def test_a_measured_scenario_keeps_its_band(factors):
    assert factors["same"] == 1


def test_a_slight_change_adds_next_to_nothing(factors):
    assert 1 <= factors["slight"] < 1.02


def test_a_band_that_the_change_alone_makes_gets_nearly_the_whole_margin(factors):
    assert 0.9 * uncovered.MARGIN < factors["great"] <= uncovered.MARGIN


def band(results, step, receiver="X"):
    columns = table(results.directory / step / "transfer.csv")
    return (columns["upper_db"] - columns["lower_db"])[columns["receiver"] == receiver]


def test_the_measurements_say_which_scenario_was_measured_also_through_a_stored_fit(tmp_path):
    steps = "predict unseen\npredict seen during cold\n"
    survey = SURVEY.replace(" :", " of T -> X during cold :")
    first = plcdsl.run(written(tmp_path, f"{HIDING}{survey}calibrate fit\n{steps}"))
    again = plcdsl.run(written(tmp_path, f'include "plant.results/fit/calibrated.plc"\n{steps}', "again.plc"))
    assert np.median(band(first, "unseen") / band(first, "fit")) > 1.2  # the fit's own table has the draws alone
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
    assert band(results, "later") == pytest.approx(uncovered.MARGIN * band(results, "fit"), rel=1e-3)
