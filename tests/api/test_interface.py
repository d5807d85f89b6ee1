import numpy as np
import pytest
import xarray
from support.runs import FITTED, SIMULATED, SURVEY, WIRING, summary, table, written

import plcdsl

OTHERS = """load guest at J : constant | motor
scenario longer {
  set onward.length ~ uniform(4 m, 5 m)
}
"""


@pytest.fixture
def model(tmp_path):
    return plcdsl.load(str(written(tmp_path, WIRING + OTHERS + SURVEY)))


def test_parameters_are_the_base_networks_under_the_nominal_types(model):
    assert model.parameters == ["feed.length", "stub.length", "guest.constant.R", "guest.constant.C_leak"]
    x = model.sample_prior(2000, seed=1)
    assert np.array_equal(x, model.sample_prior(2000, seed=1))
    assert np.quantile(x[:, 0], [0, 0.5, 1]) == pytest.approx([9, 10, 11], abs=0.06)
    assert np.median(x[:, 2]) == pytest.approx((10 * 200) ** 0.5, rel=0.1)


def test_magnitudes_are_those_of_the_transfer_function_for_batches_and_points(model):
    x = model.sample_prior(3)
    assert model.magnitude_db(x) == pytest.approx(20 * np.log10(abs(model.transfer(x))))
    assert model.transfer(x[1].tolist()) == pytest.approx(model.transfer(x)[1])
    assert model.transfer(x[:0]).shape == (0, 40)
    assert model.rows["frequency_hz"] == pytest.approx(np.linspace(1e6, 20e6, 40))


def test_the_jacobian_equals_finite_differences(model):
    (x,) = model.sample_prior(1)
    steps = np.diag(1e-6 * x)
    slopes = (model.magnitude_db(x + steps) - model.magnitude_db(x - steps)).T / 2e-6
    assert model.jacobian(x) * x == pytest.approx(slopes, abs=1e-5)


def test_misuse_is_named(model, tmp_path):
    with pytest.raises(ValueError, match=r"\(samples, 4\) or \(4,\), but it has \(2, 3\)"):
        model.transfer(np.ones((2, 3)))
    with pytest.raises(ValueError, match="one point"):
        model.jacobian(model.sample_prior(2))
    with pytest.raises(plcdsl.PlcError, match="no transfer function"):
        plcdsl.load(written(tmp_path, WIRING.replace("sweep", "# sweep"))).transfer([10, 6])
    with pytest.raises(plcdsl.PlcError, match="cannot read"):
        plcdsl.load(tmp_path / "absent.plc")


def test_results_come_as_xarray_data_that_agree_with_the_files(tmp_path):
    results = plcdsl.run(written(tmp_path, FITTED + "link rates : homeplug_av(noise = -90 dBm/Hz)\n"))
    fit, folder = results["fit"], tmp_path / "plant.results/fit"
    curve = fit.transfer.magnitude_db.sel(transmitter="T", receiver="X", output=1, input=1, slot=0)
    assert curve.dims == ("frequency_hz",)
    assert curve.values == pytest.approx(table(folder / "transfer.csv")["magnitude_db"])
    assert fit.fit.measured_db.values == pytest.approx(table(folder / "fit.csv")["measured_db"])
    assert fit.parameters["mean"].sel(name="feed.length") == pytest.approx(float(fit.posterior["feed.length"].mean()))
    band, line = fit.plot().data
    assert line.y == pytest.approx(curve.values)
    assert (band.y[:40] < line.y).all()
    assert fit.plot("fit").data[1].y == pytest.approx(fit.fit.measured_db.values)
    assert fit.summary == summary(folder)
    assert all(len(dataset) for step in results.values() for dataset in step.values())
    assert "The fit explains its data." in repr(results)
    with pytest.raises(AttributeError, match="it has `transfer`"):
        _ = fit.sensitivity


def test_a_column_of_text_has_gaps_too(tmp_path):
    ports = "transmitter U at J : resistor(R = 50 ohm)\nreceiver Y at C : resistor(R = 50 ohm)\n"
    links = "channel T -> X\nchannel U -> Y\nlink rates : homeplug_av(noise = -140 dBm/Hz)\n"
    results = plcdsl.run(written(tmp_path, WIRING + ports + "noise charger at J : level(psd = -70 dBm/Hz)\n" + links))
    costliest = results["rates"].link.costliest.sel(transmitter="T")
    assert costliest.sel(receiver="X") == "charger"
    assert costliest.sel(receiver="Y").isnull()


def test_channels_that_were_not_asked_for_are_gaps(tmp_path):
    ports = "transmitter U at J : resistor(R = 50 ohm)\nreceiver Y at C : resistor(R = 50 ohm)\n"
    results = plcdsl.run(written(tmp_path, SIMULATED + ports + "channel T -> X\nchannel U -> Y\n"))
    known = results["nominal"].transfer.magnitude_db.notnull().all("frequency_hz").squeeze()
    assert known.values.tolist() == [[True, False], [False, True]]


def test_text_gives_the_model_that_its_file_gives(model, tmp_path):
    written(tmp_path, WIRING, "parts/wiring.plc")
    text = '\ufeffinclude "parts/wiring.plc"\n' + OTHERS
    other = plcdsl.loads(text.replace("\n", "\r\n"), tmp_path)
    assert np.array_equal(other.transfer(other.nominal), model.transfer(model.nominal))
    with pytest.raises(plcdsl.PlcError, match="<text>:5:"):
        plcdsl.loads(WIRING.replace("4 m", "4"))
    with pytest.raises(TypeError, match="load takes a path"):
        plcdsl.loads(tmp_path)


def test_a_scenarios_model_is_that_of_the_changed_netlist(model):
    longer, (x,) = model.during("longer"), model.sample_prior(1)
    assert longer.parameters == [*model.parameters, "longer.onward.length"]
    changed = plcdsl.loads(WIRING.replace("4 m", "4.5 m") + "load guest at J : constant | motor")
    assert longer.transfer([*x, 4.5]) == pytest.approx(changed.transfer(x))
    assert longer.jacobian([*x, 4.5])[:, :-1] == pytest.approx(changed.jacobian(x))
    with pytest.raises(plcdsl.PlcError, match="did you mean `longer`"):
        model.during("longr")


@pytest.mark.parametrize("choice", ["", "channel T -> X\nchannel T -> Y\n"])
def test_a_scenarios_rows_are_those_of_its_simulation(tmp_path, choice):
    ports = "".join(f"receiver {name} at C : resistor(R = 50 ohm)\n" for name in "YZ")
    moved = "scenario moved {\n  remove X\n  receiver W at J : resistor(R = 50 ohm)\n}\nsimulate s during moved\n"
    path = written(tmp_path, WIRING + ports + choice + moved)
    model, simulated = plcdsl.load(path).during("moved"), table(plcdsl.run(path).directory / "s/transfer.csv")
    assert list(model.rows["receiver"]) == list(simulated["receiver"])
    assert model.magnitude_db(model.nominal) == pytest.approx(simulated["magnitude_db"])


RANGED = """param shared ~ uniform(10 ohm, 20 ohm)
param offset ~ uniform(-1 m, 1 m)
outlet D
cable spur from J to D : round(
  radius = 1 mm +- 0.1 mm, spacing = 4 mm, permittivity ~ uniform(2, 4), loss_tangent = 0.01, length = 5 m + offset
)
load heater at D : impedance(z = shared)
load guest at J : double_rlc | motor
"""


@pytest.mark.parametrize(
    ("name", "allowed", "refused", "rule"),
    [
        ("feed.length", 100, -1, "at least 0 m"),
        ("feed.length", 0, np.nan, "finite"),
        ("spur.radius", 1e-4, 0, "more than 0 m"),
        ("spur.permittivity", 1, 0.5, "at least 1"),
        ("guest.double_rlc.R_s", 1, -1, "at least 0 ohm"),
        ("guest.double_rlc.delta_1", -0.5, -2, "at least -1"),
        ("shared", 1, -1, "at least 0 ohm"),
        ("offset", -2, np.inf, "finite"),
    ],
)
def test_values_may_leave_their_priors_but_not_their_physical_range(name, allowed, refused, rule):
    model = plcdsl.loads(WIRING + RANGED)
    x, column = model.sample_prior(3), model.parameters.index(name)
    x[2, column] = allowed
    assert np.isfinite(model.magnitude_db(x)).all()
    x[2, column] = refused
    for evaluate in (model.transfer, model.magnitude_db):
        with pytest.raises(ValueError, match=rf"`{name}` must be {rule}, but x\[2, {column}\] is {refused}"):
            evaluate(x)
    with pytest.raises(ValueError, match=f"`{name}` must be {rule}"):
        model.jacobian(x[2])


def test_xarray_opens_the_posteriors_file(tmp_path):
    results = plcdsl.run(written(tmp_path, FITTED))
    with xarray.open_dataset(results.directory / "fit/posterior.nc", group="posterior") as stored:
        assert np.array_equal(stored["feed.length"], results["fit"].posterior["feed.length"])


@pytest.mark.parametrize(
    ("name", "value", "rule"), [("pvc_permittivity", 0.5, "at least 1"), ("w.loss_scale", -1, "0")]
)
def test_a_range_holds_through_presets_and_params(name, value, rule):
    text = WIRING + 'include "plcdsl/cables.plc"\noutlet D\ncable w from C to D : nym_1_5(length = 3 m)\n'
    model = plcdsl.loads(text)
    x = model.sample_prior(1)
    x[0, model.parameters.index(name)] = value
    with pytest.raises(ValueError, match=f"`{name}` must be .*{rule}"):
        model.transfer(x)
