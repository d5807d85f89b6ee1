"""A run repeats just the steps whose inputs have changed, and its files never show the difference."""

import json
import shutil

import numpy as np
import pytest
from support.runs import SIMULATED, WIRING, contents, written

import plcdsl
from plcdsl.cli import main
from plcdsl.core.expressions import evaluate, unknown
from plcdsl.results.records import Coded
from plcdsl.runner import inputs
from plcdsl.runner.flattening import Flat, NotDataError, rebuilt
from plcdsl.storage.shelf import SHELF

pytestmark = pytest.mark.filterwarnings("ignore:.*does not explain its data")

DATA = "frequency_hz,magnitude_db\n1e6,-3\n2e6,-4\n3e6,-4\n"
DAILY = (
    WIRING
    + """load guest at J : open | impedance(z = 80 ohm)
measurement survey : synthetic(noise = 0.1 dB, seed = 4)
measurement later : file("later.csv")
scenario night {
  remove lamp
}
sensitivity rank : oat(keep = 2)
search types using survey
calibrate fit using survey
predict check against later
predict quiet during night
link rates : homeplug_av(noise = -90 dBm/Hz)
"""
)
ALL = "rank", "types", "fit", "check", "quiet", "rates"


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    written(folder, DATA, "later.csv")
    assert plcdsl.run(written(folder, DAILY)).reused == ()
    return folder


@pytest.fixture
def folder(first, tmp_path):
    return shutil.copytree(first, tmp_path / "moved")


def repeated(folder, text=DAILY, **options):
    """The steps that ran, once the files are known to be those of a fresh run."""
    results = plcdsl.run(written(folder, text), **options)
    fresh = plcdsl.run(folder / "plant.plc", folder / "fresh.results", fresh=True, **options)
    assert contents(results.directory) == contents(fresh.directory)
    return tuple(name for name in results if name not in results.reused)


@pytest.mark.parametrize(
    ("old", "new", "steps"),
    [
        ("conductors", "# a remark moves every line\nconductors", ()),
        ("-90 dBm/Hz", "-80 dBm/Hz", ("rates",)),
        ("remove lamp", "remove guest", ("quiet",)),
        ("link rates", "scenario dark {\n  remove lamp\n}\npredict more during dark\nlink rates", ("more",)),
        ("fit using survey", "fit using survey : auto(tolerance = 1 dB)", ALL[2:]),
        ("300 ohm", "301 ohm", ALL),
        ("6 m +- 1 m", "6 m +- 1.1 m", ALL),
    ],
)
def test_an_edit_repeats_only_the_steps_that_it_reaches(folder, old, new, steps):
    assert repeated(folder, DAILY.replace(old, new)) == steps


def test_new_data_repeat_the_steps_that_read_them(folder):
    written(folder, DATA.replace("-3", "-5"), "later.csv")
    assert repeated(folder) == ("check",)


def test_another_seed_or_other_code_or_fresh_repeats_all(folder, monkeypatch):
    assert plcdsl.run(folder / "plant.plc", fresh=True).reused == ()
    assert plcdsl.run(folder / "plant.plc", seed=1).reused == ()
    monkeypatch.setattr(inputs, "_code", lambda: "another release")
    assert plcdsl.run(folder / "plant.plc", seed=1).reused == ()


def test_a_stored_posterior_counts_by_its_content(folder):
    path = written(folder, DAILY.split("sensitivity")[0] + 'calibrate old : stored("plant.results/fit")\n', "use.plc")
    assert [plcdsl.run(path).reused for _ in range(2)] == [(), ("old",)]
    plcdsl.run(folder / "plant.plc", seed=1)
    assert plcdsl.run(path).reused == ()


@pytest.mark.parametrize("fault", [KeyboardInterrupt, RuntimeError])
def test_finished_steps_outlast_a_failure_and_an_interrupt(folder, first, monkeypatch, capsys, fault):
    def fail(*_):
        raise fault

    shutil.rmtree(folder / "plant.results")
    with monkeypatch.context() as patch:
        patch.setattr("plcdsl.steps.predict.predict", fail)
        assert main(["run", str(folder / "plant.plc")]) in (1, 130)
    assert contents(folder / "plant.results") == {}
    main(["run", str(folder / "plant.plc")])
    assert "Reused, as no input has changed: `rank`, `types` and `fit`." in capsys.readouterr().out
    assert contents(folder) == contents(first)


def marked_as_encrypted(data):
    place = data.index(b"PK\1\2") + 8
    return data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :]


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-999], lambda data: data.replace(b"fit", b"fat"), marked_as_encrypted],
)
def test_a_damaged_step_runs_again(folder, first, damage):
    kept = folder / "plant.results" / SHELF / "fit.npz"
    kept.write_bytes(damage(kept.read_bytes()))
    assert "fit" not in plcdsl.run(folder / "plant.plc").reused
    assert contents(folder) == contents(first)


def test_steps_that_are_gone_leave_the_shelf(folder):
    plcdsl.run(written(folder, SIMULATED))
    assert sorted(path.name for path in (folder / "plant.results" / SHELF).iterdir()) == [".gitignore", "nominal.npz"]


def test_nothing_is_written_or_removed_behind_a_link(tmp_path):
    mine = written(tmp_path, "mine", "elsewhere/mine.npz")
    (tmp_path / "plant.results").mkdir()
    (tmp_path / "plant.results" / SHELF).symlink_to(mine.parent)
    plcdsl.run(written(tmp_path, SIMULATED))
    assert contents(mine.parent) == {"mine.npz": b"mine"}


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ('calibrate old : stored("first/fit")', "none of this netlist's unknowns"),
        ('calibrate old : stored("damaged")', "as a posterior"),
        ("sensitivity rank during known", "no unknown acts"),
        ("link rates : homeplug_av(noise = -90 dBm/Hz)", "in the way"),
    ],
)
def test_what_can_be_refused_is_refused_before_the_first_fit(first, tmp_path, monkeypatch, ending, message):
    shutil.copytree(first / "plant.results", tmp_path / "first")
    written(tmp_path, "damaged", "damaged/posterior.nc")
    written(tmp_path, "mine", "plant.results/rates/link.csv")
    fit = """scenario known {
      set lead.length = 10 m
      set spur.length = 6 m
    }
    measurement m : synthetic
    calibrate fit
    """
    monkeypatch.setattr("plcdsl.steps.calibrate.calibrate", lambda *_: pytest.fail("a fit started"))
    with pytest.raises(plcdsl.PlcError, match=message):
        plcdsl.run(written(tmp_path, WIRING.replace("feed", "lead").replace("stub", "spur") + fit + ending))


def round_trip(value):
    flat = Flat(value, lambda _: None)
    return rebuilt(*json.loads(json.dumps([flat.root, flat.nodes])), flat.arrays, None)


def test_flat_values_come_back_with_their_types_and_their_sharing():
    plain = {None: (1, 1.0, True, 2j, -np.inf), (1, "a"): [range(3), frozenset({2}), np.float32(0.1), np.bool_(True)]}
    assert repr(round_trip(plain)) == repr(plain)
    column = Coded(np.array(["a", None], object), np.arange(12).reshape(3, 4).T[::2])
    one, other = round_trip([column, column])
    assert one is other and repr(one) == repr(column) and one.codes.flags.f_contiguous
    deep = unknown(0)
    for _ in range(5000):
        deep = deep + 1
    assert evaluate(round_trip(deep), [2]) == 5002


@pytest.mark.parametrize("name", ["os:getcwd", "plcdsl.cli:main", "plcdsl.storage.shelf:Path", "plcdsl.__main__:main"])
def test_nothing_but_our_records_is_rebuilt(name):
    with pytest.raises(NotDataError):
        rebuilt(["record", name], [], [], None)
