"""`discover` finds what was left out of a netlist, says where it cannot tell, and invents nothing."""

import difflib

import numpy as np
import pytest
from support.runs import contents, summary, table, written

import plcdsl

PLAN = """conductors L, N
sweep linear(start = 1 MHz, stop = 20 MHz, points = 36)
type wire = thin_wire(radius = 1 mm)
outlet A, J, B, C
cable feed from A to J : wire(length = 10 m +- 1 m)
cable onward from J to B : wire(length = 4 m)
cable stub from J to C : wire(length = 6 m +- 1 m)
load lamp at C : impedance(z = 300 ohm)
ports : resistor(R = 50 ohm)
"""
SURVEY = 'measurement survey : file("true.results/synthetic-data/survey.csv")\n'
SPUR = "junction D\ncable spur from {} to D : wire(length = 5 m)\n"
TEE = "junction tee along feed at 7 m\n"


def surveyed(folder, true, of="A -> B, C"):
    """The true curve of a channel that the survey lacks."""
    data = f"measurement survey of {of} : synthetic(truth = 0.5, noise = 0.05 dB, phase = true)\n"
    results = plcdsl.run(written(folder, f"{true}{data}simulate true of B -> C\n", "true.plc"))
    return table(results.directory / "true/transfer.csv")["magnitude_db"]


def findings(folder, true, plan=PLAN, of="A -> B, C"):
    surveyed(folder, true, of)
    return table(plcdsl.run(written(folder, f"{plan}{SURVEY}discover fit of B -> C\n")).directory / "fit/findings.csv")


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    folder = tmp_path_factory.mktemp("found")
    true = surveyed(folder, PLAN + TEE + SPUR.format("tee"))
    text = f"{PLAN}{SURVEY}sensitivity rank of A -> B\ndiscover fit of A -> B\npredict later of B -> C\n"
    return plcdsl.run(path := written(folder, text)), path, true


def test_a_branch_along_a_cable_is_found_with_its_place_and_length(found):
    results, _, _ = found
    row = {heading: column[0] for heading, column in table(results.directory / "fit/findings.csv").items()}
    assert (row["kind"], row["node"], row["element"], row["end"]) == ("branch", "J", "feed", "open")
    assert (row["distance_m"], row["length_m"]) == pytest.approx((7, 5), abs=0.05)
    assert row["probability"] > 0.9 and results.fits
    assert "an open branch of 5.0 m that starts 7.0 m along `feed`" in str(results)


def test_later_steps_have_what_was_found(found):
    results, _, true = found
    assert np.sqrt(np.mean((table(results.directory / "later/transfer.csv")["magnitude_db"] - true) ** 2)) < 0.1


def test_the_written_netlist_only_gains_lines_and_needs_no_more(found):
    results, path, _ = found
    discovered = results.directory / "fit/discovered.plc"
    changes = difflib.ndiff(path.read_text().splitlines(), discovered.read_text().replace("../../", "").splitlines())
    assert [line.split()[:2] for line in changes if line[0] != " " and line.strip("+ ")] == [
        ["+", word] for word in ("#", "junction", "junction", "cable")
    ]
    again = plcdsl.run(discovered, path.parent / "again")
    assert again.fits and "found no branch or load" in str(again)


def test_a_discovery_is_reused_and_handed_on(found):
    results, path, _ = found
    before = contents(results.directory / "fit"), contents(results.directory / "later")
    path.write_text(path.read_text().replace("predict later", "predict other"))
    assert plcdsl.run(path).reused == ("rank", "fit")
    assert contents(results.directory / "other") == before[1]
    assert contents(results.directory / "fit")["posterior.nc"] == before[0]["posterior.nc"]


def test_a_reused_discovery_names_its_findings_as_a_fresh_one_would(found):
    _, path, _ = found
    path.write_text(path.read_text() + "# Is found_1 the old cooker's?\n")
    assert "fit" in plcdsl.run(path).reused
    path.write_text(path.read_text() + "scenario other {\n  load found_1 at B : impedance(z = 90 ohm)\n}\n")
    assert list(table(plcdsl.run(path).directory / "fit/findings.csv")["name"]) == ["found_2"]


def test_places_that_no_datum_tells_apart_share_the_probability(tmp_path):
    twins = PLAN.replace("6 m +- 1 m", "6 m") + "outlet E\ncable twin from J to E : wire(length = 6 m)\n"
    twins += "load other at E : impedance(z = 300 ohm)\n"
    rows = findings(tmp_path, twins + SPUR.format("C"), twins, "A -> B, J")
    assert sorted(rows["node"]) == ["C", "E"] and rows["probability"] == pytest.approx(0.5, abs=0.1)


def test_a_load_is_found(tmp_path):
    rows = findings(tmp_path, PLAN + "load heater at J : impedance(z = 30 ohm + s * 1 uH)\n")
    assert (rows["kind"][0], rows["node"][0]) == ("load", "J") and np.isnan(rows["length_m"][0])


def test_a_branch_is_found_at_a_socket_whose_appliance_could_stand_in_for_it(tmp_path):
    beyond = "junction D\ncable spur from C to D : wire(length = 20 m)\nload far at D : impedance(z = 40 ohm)\n"
    plan = PLAN.replace("points = 36", "points = 100")
    rows = findings(tmp_path, plan + beyond, plan.replace("impedance(z = 300 ohm)", "appliance"), "A -> B, C, J")
    assert (rows["node"][0], rows["end"][0]) == ("C", "appliance")
    assert rows["length_m"][0] == pytest.approx(20, rel=0.15)


def test_nothing_is_invented_for_cables_that_differ_from_their_model(tmp_path):
    lossy = PLAN.replace("radius = 1 mm", "radius = 1 mm, loss_tangent = 0.004")
    assert not len(findings(tmp_path, lossy)["kind"])
    assert summary(tmp_path / "plant.results/fit")["correction_db"] > 0.05


def test_a_netlist_without_unknowns_may_lack_a_branch_too(tmp_path):
    known = PLAN.replace(" +- 1 m", "")
    assert findings(tmp_path, known + SPUR.format("B"), known)["node"][0] == "B"


def test_a_branch_of_five_wires_is_found(tmp_path):
    plan = PLAN.replace("L, N\n", "L1, L2, L3, N, PE\n").replace("ports :", "ports on L1, N :")
    plan = plan.replace("lamp at C", "lamp at C on L1, N")
    rows = findings(tmp_path, plan + SPUR.format("J"), plan)
    assert (rows["node"][0], rows["end"][0]) == ("J", "open") and rows["length_m"][0] == pytest.approx(5, abs=0.1)
