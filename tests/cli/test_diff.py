import re
import shutil
from pathlib import Path

import pytest
from support.runs import SURVEY, WIRING, contents, table, written

from plcdsl.cli import main

STEPS = """load guest at J : open | impedance(z = 100 ohm)
measurement m : file("true.results/synthetic-data/survey.csv")
calibrate fit
link rates : homeplug_av(noise = -80 dBm/Hz)
simulate nominal
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """One netlist on three surveys: as it was, with a longer stub and a guest, and with a stub beyond its prior."""
    folder = tmp_path_factory.mktemp("diff")
    guest = "load guest at J : impedance(z = 100 ohm)\n"
    for name, stub, more in (("old", "5.5 m", ""), ("new", "6.5 m", guest), ("wrong", "15 m", "")):
        truth = WIRING.replace("10 m +- 1 m", "10 m").replace("6 m +- 1 m", stub) + more + SURVEY
        plant = WIRING + STEPS
        main(["run", str(written(folder, truth, "true.plc"))])
        main(["run", str(written(folder, plant)), "--out", str(folder / name)])
    return folder


@pytest.fixture
def diff(folder, capsys):
    def diff(old, new, status=0):
        capsys.readouterr()
        assert main(["diff", str(folder / old), str(folder / new)]) == status
        return "".join(capsys.readouterr())

    return diff


def test_it_tells_what_changed_and_not_what_stayed(folder, diff):
    told = diff("old", "new")
    lengths = re.search(r"`stub.length`: (\S+) ± \S+ m -> (\S+) ± \S+ m, a move of", told).groups()
    assert list(map(float, lengths)) == pytest.approx([5.5, 6.5], abs=0.05)
    assert not re.search(r"`feed.length`.*a move of", told)
    assert "`guest`: open (over 99 %) -> impedance (over 99 %)." in told
    was, now = (table(folder / name / "rates/link.csv")["rate_bps"][0] for name in ("old", "new"))
    assert (
        f"T -> X went from {was / 1e6:.4g} Mbit/s to {now / 1e6:.4g} Mbit/s ({100 * (now / was - 1):+.1f} %)." in told
    )
    curves = [table(folder / name / "fit/transfer.csv")["magnitude_db"] for name in ("old", "new")]
    assert f"moved by {((curves[1] - curves[0]) ** 2).mean() ** 0.5:.3g} dB rms" in told
    assert "Inputs that differ: `true.results/synthetic-data/survey.csv`." in told
    assert "It still explains its data." in told and told.endswith("The same: `nominal`.\n")


def test_it_tells_a_change_of_verdict(diff):
    assert "The verdict CHANGED, from “explains its data” to “does not explain its data”." in diff("old", "wrong")


def test_line_endings_are_no_difference(folder, diff, tmp_path):
    clone = shutil.copytree(folder / "old", tmp_path / "clone")
    for name, content in contents(clone).items():
        if not name.endswith(".nc"):
            (clone / name).write_bytes(content.replace(b"\n", b"\r\n"))
    assert diff("old", clone) == "No step's results differ.\n"


def test_it_opens_results_of_version_1(diff):
    told = diff(Path(__file__).parents[1] / "steps/version_1", "old")
    assert "link rates: new." in told and "Loads gone: `lamp`." in told and "`stub.length`: " in told


@pytest.mark.parametrize("name", ["run.json", "fit/parameters.csv", "fit/summary.json", "rates/link.csv"])
@pytest.mark.parametrize("content", [b"[1]\n2\n", b"\xff\0"])
def test_a_damaged_file_is_named(folder, diff, tmp_path, name, content):
    (shutil.copytree(folder / "new", tmp_path / "bad") / name).write_bytes(content)
    assert f"bad/{name}`" in diff("old", tmp_path / "bad", status=1)


def test_what_is_no_folder_of_results_is_refused(diff):
    assert "holds no `run.json`" in diff("old", "plant.plc", status=1)
