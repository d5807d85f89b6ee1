"""Surveys in folders, and a joint that is followed through them."""

import shutil

import numpy as np
import pytest
from support.netlists import check
from support.runs import summary, table, written

from plcdsl.cli import main
from plcdsl.core.errors import PlcError
from plcdsl.plan.compiler import compile_plan
from plcdsl.plan.query import Query
from plcdsl.prediction.draws import Draws
from plcdsl.problem.channels import channel
from plcdsl.solver.solver import Solver

FREQUENCIES = np.linspace(1e6, 30e6, 60)
HOUSE = """conductors L, N
panel board
outlet a, b, b_2
ports : resistor(R = 50 ohm)
type wire = round(area = 2.5 mm2, permittivity = 3.4, loss_tangent = 0.03)
cable to_a from board to a : wire(length = 8 m)
cable to_2 from b to b_2 : wire(length = 5 m)
load supply at board : impedance(z = 60 ohm + s * 1 uH)
"""
WHOLE = "cable to_b from board to b : wire(length = {})\n"
CUT = """junction near, far
cable first from board to near : wire(length = 4 m)
series joint from near to far on L : impedance(z = {} ohm)
cable second from far to b : wire(length = 8 m)
"""


def survey(folder, ohms, rng, more="", names=("a_b.s2p", "a-b_2.S2P")):
    netlist = check(HOUSE + CUT.format(ohms) + more)
    network, point = netlist.networks[None], Draws.at(netlist.space.nominal, netlist.space.nominal_types)
    for name, end in zip(names, ("b", "b_2"), strict=False):
        channels = tuple(channel(network, "a", end, quantity) for quantity in ("S11", "S21", "S12", "S22"))
        exact = point.transfer(Solver(compile_plan(network, Query(channels, FREQUENCIES)), planar=True)).reshape(4, -1)
        read = exact * (1 + 0.005 * (rng.standard_normal(exact.shape) + 1j * rng.standard_normal(exact.shape)))
        rows = np.column_stack([FREQUENCIES, np.ascontiguousarray(read.T).view(float)])
        folder.mkdir(exist_ok=True)
        np.savetxt(folder / name, rows, header="Hz S RI R 50")


def year(folder, ohms, steps, length="12 m", more=lambda month: ""):
    rng, lines = np.random.default_rng(1), []
    for month, each in enumerate(ohms, 1):
        survey(folder / f"m{month}", each, rng, more(month))
        lines.append(f'survey m{month} : folder("m{month}", date = "2027-{month:02}-01", fixture = none)\n')
    return written(folder, HOUSE + WHOLE.format(length) + "".join(lines[::-1]) + steps)


def test_a_growing_joint_is_followed_beside_a_load_that_comes_and_goes(tmp_path):
    def heater(month):
        return "load heater at b_2 : impedance(z = 40 ohm)" * (month in (2, 5))

    ohms = np.array([0, 0, 0, 1, 2, 3])
    netlist = year(tmp_path, ohms, "calibrate fit using m1\ntrack year", "12 m +- 1 m", heater)
    (tmp_path / "m4/a_b.s2p").unlink()
    assert main(["run", str(netlist), "--out", str(tmp_path / "out")]) == 0
    trend, notes = table(tmp_path / "out/year/trend.csv"), " ".join(summary(tmp_path / "out/year")["notes"])
    joint = {heading: column[trend["kind"] == "joint"] for heading, column in trend.items()}
    assert list(joint["survey"]) == [f"m{month}" for month in range(1, 7)]
    assert (joint["element"][0], joint["distance_m"][0], joint["unit"][0]) == ("to_b", pytest.approx(4, abs=0.2), "ohm")
    assert joint["value"] == pytest.approx(ohms, abs=0.2)
    assert np.sum((joint["lower"] <= ohms) & (ohms <= joint["upper"])) >= 5
    assert trend["value"][trend["kind"] == "load"] == pytest.approx(np.array([0, 1, 0, 0, 1, 0]) / 40, rel=0.1)
    assert "began between `m3` (2027-03-01) and `m4`" in notes
    assert "by 1 Ω a month" in notes or "by 0.9" in notes
    assert "It was so in `m2` and `m5`." in notes
    assert main(["check", str(tmp_path / "out/fit/calibrated.plc")]) == 0


@pytest.mark.parametrize(("last", "changed"), [(0.24, True), (0, False)])
def test_a_drift_shows_in_all_surveys_that_the_first_and_the_last_do_not_show(last, changed, tmp_path):
    netlist = year(tmp_path, np.repeat([0, last], 6), "track year\ncompare ends using m1 against m12")
    assert main(["run", str(netlist), "--out", str(tmp_path / "out")]) == 0
    assert [summary(tmp_path / "out" / step)["changed"] for step in ("year", "ends")] == [changed, False]


def test_a_survey_is_a_measurement_for_each_sweep_and_its_files_are_inputs(tmp_path):
    survey(tmp_path / "march", 0, np.random.default_rng(0), names=("A_B.s2p", "a-b_2.S2P"))
    written(tmp_path / "march", "It rained.", "notes.txt")
    written(tmp_path / "march", "# Hz S RI R 50\n1e6 0.1 0.2\n2e6 0.2 0.1\n", "b_2.s1p")
    netlist = check(
        HOUSE + WHOLE.format("12 m") + 'survey march : folder("march")\ncalibrate fit using march', tmp_path
    )
    assert set(netlist.steps[0].measurements) == {"march.a_b", "march.a_b_2", "march.b_2"}
    assert {(each.transmitter, each.receiver) for each in netlist.measurements["march.a_b_2"].data} == {("a", "b_2")}
    assert {path.name for path in netlist.inputs} >= {"A_B.s2p", "a-b_2.S2P", "b_2.s1p"}


TWO = 'survey m : folder("m", date = "2027-03-01")\nsurvey n : folder("m")\n'


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a_z.s2p", 'survey m : folder("m")', "has no ports of this netlist"),
        ("a-b.s2p", 'survey m : folder("m")', "would both be `m.a_b`"),
        ("a_b_b.s2p", 'outlet a_b, b_b\nsurvey m : folder("m")', "could be of `a -> b_b` or `a_b -> b`"),
        ("", 'survey m : folder("gone")', "cannot read the folder"),
        ("", 'survey m : folder(".")', "holds no sweep"),
        ("", 'survey m : folder("m", date = "1.3.2027")', "this is not a date"),
        ("", TWO + "track year", "`n` has no date"),
        ("", TWO + "track year using m", "needs at least two surveys"),
        ("", TWO + "track year of a -> b", "takes surveys, and nothing else"),
    ],
)
def test_a_survey_in_doubt_is_refused(name, text, message, tmp_path):
    survey(tmp_path / "m", 0, np.random.default_rng(0), names=("a_b.s2p",))
    if name:
        shutil.copy(tmp_path / "m/a_b.s2p", tmp_path / "m" / name)
    more = "cable x from a to a_b : wire(length = 1 m)\ncable y from b to b_b : wire(length = 1 m)\n" * ("b_b" in text)
    with pytest.raises(PlcError, match=message):
        check(HOUSE + WHOLE.format("12 m") + more + text, tmp_path)
