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
