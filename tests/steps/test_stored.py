"""`stored`, on results that earlier formats wrote. They are in `version_*`, and must never be made anew."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from support.runs import SURVEY, WIRING, contents, rows_by, summary, table, written

import plcdsl

OPEN_TYPE = WIRING.replace("impedance(z = 300 ohm)", "constant | short | open")
RECALL = 'calibrate old : stored("old.results/fit")\n'


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(Path(__file__).with_name("version_1"), tmp_path / "old.results")
    return tmp_path


def parameters(directory):
    return rows_by(table(directory / "parameters.csv"), "name")


def test_a_stored_posterior_gives_its_own_figures_again(folder):
    results = plcdsl.run(written(folder, OPEN_TYPE + RECALL))
    old, new = parameters(folder / "old.results/fit"), parameters(results.directory / "old")
    for name in ("feed.length", "stub.length"):
        assert (new[name]["mean"], new[name]["sd"]) == pytest.approx((old[name]["mean"], old[name]["sd"]))
    assert list(table(results.directory / "old/types.csv")["probability"]) == list(
        table(folder / "old.results/fit/types.csv")["probability"]
    )
    assert summary(results.directory / "old")["fits"] is None


def test_unknowns_and_types_go_by_name_and_what_does_not_match_is_told(folder):
    text = "load heater at J : constant\n" + OPEN_TYPE.replace("constant | short | open", "open | short | constant")
    results = plcdsl.run(written(folder, text.replace("6 m +- 1 m", "6 m") + RECALL))
    old, new = parameters(folder / "old.results/fit"), parameters(results.directory / "old")
    assert new["feed.length"]["mean"] == pytest.approx(old["feed.length"]["mean"])
    assert new["heater.R"]["narrowing"] < 0.15
    before, after = (
        {kind: row["probability"] for kind, row in rows_by(table(step / "types.csv"), "type").items()}
        for step in (folder / "old.results/fit", results.directory / "old")
    )
    assert before == after
    assert "drawn from the prior: `heater.C_leak` and `heater.R`." in str(results)
    assert "Stored, but not matched here: `stub.length`." in str(results)


def test_a_stored_posterior_is_judged_on_new_data_with_its_old_noise(folder):
    again = SURVEY.replace("survey", "again").replace("seed = 4", "seed = 1")
    results = plcdsl.run(written(folder, OPEN_TYPE + again + RECALL))
    assert results.fits
    assert parameters(results.directory / "old")["again.noise"]["mean"] == pytest.approx(0.1, rel=0.3)
    with pytest.warns(UserWarning, match="`old` does not explain its data"):
        assert not plcdsl.run(written(folder, OPEN_TYPE + SURVEY + RECALL)).fits


@pytest.mark.parametrize(
    ("cable", "has_changed"),
    [
        ("thin_wire(", False),
        ("round(loss_tangent = 0.02 * (f / 1 MHz)^0, ", False),
        ("round(loss_tangent = 0.02, ", True),
    ],
)
def test_a_fit_of_version_1_vouches_for_no_cable_that_has_become_causal(folder, cable, has_changed):
    (folder / "old.results/fit/summary.json").write_text('{"fits": true}')
    results = plcdsl.run(written(folder, OPEN_TYPE.replace("thin_wire(", cable) + RECALL))
    assert ("calibrate again" in str(results)) == has_changed
    assert summary(results.directory / "old")["basis"]["verdict"] == (None if has_changed else "fits")


@pytest.mark.filterwarnings("ignore:.*does not explain its data")
def test_causal_cables_are_named_as_the_cause_where_a_fit_of_version_1_is_judged_anew(folder):
    text = OPEN_TYPE.replace("thin_wire(", "round(loss_tangent = 0.02, ") + SURVEY + RECALL
    assert "before these cables were causal" in str(plcdsl.run(written(folder, text)))


def test_a_run_replaces_results_of_version_1_but_keeps_the_posterior_that_it_reads(folder):
    before = contents(folder / "old.results")
    path = written(folder, OPEN_TYPE + RECALL, "old.plc")
    for _ in range(2):
        after = contents(plcdsl.run(path).directory)
        assert after["fit/posterior.nc"] == before["fit/posterior.nc"]
        assert "fit/parameters.csv" not in after


def test_a_missing_damaged_or_unrelated_posterior_is_refused(folder):
    with pytest.raises(plcdsl.PlcError, match=r"(?s)there is no `.*nowhere/fit/posterior.nc`.*plant.plc:10"):
        plcdsl.run(written(folder, WIRING + RECALL.replace("old.results", "nowhere")))
    with pytest.raises(plcdsl.PlcError, match="none of this netlist's unknowns"):
        plcdsl.run(written(folder, WIRING.replace("feed", "lead").replace("stub", "spur") + RECALL))
    posterior = folder / "old.results/fit/posterior.nc"
    posterior.write_bytes(posterior.read_bytes()[:3000])
    with pytest.raises(plcdsl.PlcError, match="as a posterior"):
        plcdsl.run(written(folder, WIRING + RECALL))
    assert not (folder / "plant.results").exists()


def test_a_calibrated_netlist_of_version_1_still_simulates_its_fit(tmp_path):
    old = shutil.copytree(Path(__file__).with_name("version_1_misfit"), tmp_path / "old") / "results/fit"
    results = plcdsl.run(old / "calibrated.plc", tmp_path / "again")
    before, after = (
        np.loadtxt(step / "1-T-X.s2p", comments=["!", "#"]) for step in (old, results.directory / "nominal")
    )
    assert after == pytest.approx(before, abs=1e-8)


def test_a_calibrated_netlist_of_version_1_is_not_simulated_with_cables_that_have_become_causal(folder):
    written(folder, WIRING.replace("thin_wire(", "round(loss_tangent = 0.02, "), "old.results/fit/calibrated.plc")
    with pytest.raises(plcdsl.PlcError, match="fitted before its cables were causal"):
        plcdsl.run(written(folder, 'include "old.results/fit/calibrated.plc"\nsimulate again\n'))


@pytest.mark.filterwarnings("ignore:.*does not explain its data")
def test_a_fit_of_version_2_with_an_appliance_and_a_correction_gives_its_own_curves(tmp_path):
    old = shutil.copytree(Path(__file__).with_name("version_2"), tmp_path / "old")
    text = (old / "plant.plc").read_text("utf-8").replace("calibrate fit", 'calibrate fit : stored("results/fit")')
    again = plcdsl.run(written(old, text, "again.plc")).directory
    before, after = (table(folder / "fit/transfer.csv") for folder in (old / "results", again))
    for column in ("magnitude_db", "phase_deg", "lower_db", "upper_db"):
        assert after[column] == pytest.approx(before[column], abs=1e-6)
