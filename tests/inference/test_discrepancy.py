"""What the parts miss is learnt inside the network, so it follows a change of scenario."""

import numpy as np
import pytest
from support.runs import summary, table, written

import plcdsl

NETWORK = """conductors L, N
sweep linear(start = 1 MHz, stop = 20 MHz, points = 96)
param R ~ loguniform(10 ohm, 1 kohm)
outlet A, J, B
cable near from A to J : thin_wire(radius = 1 mm, length = 7 m)
cable far from J to B : thin_wire(radius = 1 mm, length = 11 m)
load odd at J : impedance({odd})
transmitter T at A : resistor(R = 50 ohm)
receiver X at B : resistor(R = 50 ohm)
scenario heated {{
  load heater at J : impedance(z = 40 ohm)
}}
scenario bare {{
  remove odd
}}
{fit}
predict plain
predict warm during heated
predict empty during bare
"""
ODD = "z = 60 ohm + s * 1 uH"
FIT = 'measurement survey of T -> X : file("survey.csv")\ncalibrate fit'


def fitted(folder, model):
    """The results of the truth, and of a fit of this model to it with 0.05 dB of noise."""
    true = plcdsl.run(written(folder, NETWORK.format(odd=ODD, fit=""), "true.plc")).directory
    curve, noise = table(true / "plain/transfer.csv"), np.random.default_rng(0).normal(0, 0.05, (2, 96))
    rows = curve["frequency_hz"], curve["magnitude_db"] + noise[0], curve["phase_deg"] + 6.6 * noise[1]
    headings = "frequency_hz,magnitude_db,phase_deg"
    np.savetxt(folder / "survey.csv", np.transpose(rows), delimiter=",", header=headings, comments="")
    return true, plcdsl.run(written(folder, NETWORK.format(odd=model, fit=FIT))).directory


def errors(true, found, step):
    """The rms error, and the share of the true curve in the band."""
    truth, curve = table(true / step / "transfer.csv")["magnitude_db"], table(found / step / "transfer.csv")
    inside = (curve["lower_db"] <= truth) & (truth <= curve["upper_db"])
    return np.sqrt(np.mean((curve["magnitude_db"] - truth) ** 2)), inside.mean()


@pytest.mark.filterwarnings("ignore:.*does not explain its data")
def test_a_load_that_no_part_can_be_is_carried_into_other_scenarios_but_not_hidden(tmp_path):
    true, found = fitted(tmp_path, "z = R")
    verdict = summary(found / "fit")
    assert verdict["verdict"] == "misfit" and verdict["correction_db"] > 1
    assert errors(true, found, "plain")[0] < 0.1
    assert errors(true, found, "warm")[0] < verdict["correction_db"]
    # One sweep cannot tell the load's discrepancy from the channel's, so some of it stays when the load goes.
    assert errors(true, found, "warm")[1] > 0.85 and errors(true, found, "empty")[1] > 0.6


def test_the_right_parts_get_no_correction(tmp_path):
    true, found = fitted(tmp_path, "z = R + s * 1 uH")
    assert summary(found / "fit")["fits"] and not summary(found / "fit")["correction_db"]
    assert errors(true, found, "warm")[0] < 0.02
