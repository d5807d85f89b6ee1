import numpy as np
import pandas as pd
import pytest
import xarray as xr
from support.runs import FITTED, written

import plcdsl
from plcdsl.api import sampling
from plcdsl.cli import main
from plcdsl.prediction.draws import MOST_DRAWS

MIXED = """conductors L1, L2, N
sweep linear(start = 1 MHz, stop = 20 MHz, points = 5)
mains ac(voltage = 230 V, frequency = 50 Hz, slots = 3)
outlet a, b
cable ab from a to b : thin_wire(area = 1.5 mm2, length = 9 m +- 1 m)
param R ~ loguniform(20 ohm, 200 ohm)
load it at b on L1, N : impedance(z = R * (1 + t))
transmitter T at a : delta(source = 50 ohm, ground = [50 ohm, 90 ohm], between = 100 ohm)
receiver X at b : star(line = 50 ohm, ground = 50 ohm)
receiver Y at b on L2, N : resistor(R = 50 ohm)
scenario quiet { remove it }
scenario late { load lamp at a on L2, N : impedance(z ~ uniform(50 ohm, 90 ohm)) }
scenario night : late { remove it }
"""
MATCHED = """conductors L, N
outlet a, b
cable ab from a to b : rlgc(R = 0 ohm/m, L = 250 nH/m, G = 0 S/m, C = 100 pF/m, length = 7 m)
transmitter T at a : resistor(R = 50 ohm)
receiver X at b : resistor(R = 50 ohm)
"""
SWEEP = "sweep linear(start = 1 MHz, stop = 20 MHz, points = 3)\n"


def sampled(out, *arguments):
    assert main(["sample", *map(str, arguments), "--out", str(out)]) == 0
    return xr.load_dataset(out)


@pytest.mark.parametrize("scenario", [None, "quiet", "night"])
def test_each_sample_is_the_models_h_at_its_values(scenario):
    model = plcdsl.loads(MIXED).during(scenario)
    samples, rows = model.sample(4), model.rows
    rows["channel"] = np.char.add("T -> ", rows["receiver"])
    places = {axis: xr.DataArray(rows[axis], dims="row") for axis in samples.H.dims[1:]}
    assert samples.H.sel(places).values == pytest.approx(model.transfer(samples.value.sel(parameter=model.parameters)))
    assert samples.H.sel(channel="T -> Y", output=2).isnull().all()


def test_types_are_drawn_too_and_only_their_own_values_count():
    text = MATCHED + SWEEP + "load it at b : impedance(z ~ uniform(10 ohm, 90 ohm)) | open\n"
    samples = plcdsl.loads(text).sample(200).squeeze()
    ohms, is_open = samples.value.values, samples.option.values == samples.options.item().split().index("open")
    assert 70 < is_open.sum() < 130
    assert np.array_equal(np.isnan(ohms), is_open)
    assert abs(samples.H[:, 0]).values == pytest.approx(np.where(is_open, 0.5, ohms / (2 * ohms + 50)))


@pytest.mark.parametrize("taps", [32, 33])
def test_a_matched_line_is_a_pure_delay_and_the_impulse_response_transforms_back(taps):
    """Its 35 ns are seven taps at 200 MHz, and half of the source's voltage arrives."""
    text = MATCHED + SWEEP.replace("1 MHz", "10 MHz").replace("20 MHz", "100 MHz")
    samples = plcdsl.loads(text).sample(1, taps=taps, rate=200e6).squeeze()
    assert samples.H.values == pytest.approx(0.5 * np.exp(-2j * np.pi * samples.frequency_hz.values * 35e-9))
    assert samples.impulse.idxmax() == pytest.approx(35e-9)
    spectrum, bins = np.fft.rfft(samples.impulse), np.fft.rfftfreq(taps, 1 / 200e6)
    within = (bins >= 10e6) & (bins < 99.9e6)
    assert samples.frequency_hz.values == pytest.approx(bins[within])
    assert spectrum[within] == pytest.approx(samples.H.values)
    assert spectrum[~within] == pytest.approx(0)
    with pytest.raises(plcdsl.PlcError, match="all miss the sweep"):
        plcdsl.loads(text).sample(1, taps=taps, rate=200)


def test_the_file_has_pythons_samples_however_they_are_split_and_a_larger_set_begins_with_them(tmp_path, monkeypatch):
    expected = plcdsl.loads(MIXED).sample(90, seed=3, taps=8, rate=50e6).isel(sample=slice(70))
    monkeypatch.setattr(sampling, "VALUES_IN_A_PART", 3000)
    arguments = written(tmp_path, MIXED), "--count", 70, "--seed", 3, "--taps", 8, "--rate", "50 mhz", "--jobs", 2
    found = sampled(tmp_path / "new/set.nc", *arguments)
    xr.testing.assert_equal(found, expected.assign(H_real=expected.H.real, H_imag=expected.H.imag).drop_vars("H"))
    assert not np.isin(plcdsl.loads(MIXED).sample(70, seed=4).value, found.value).any()


def test_new_networks_can_be_made_again_from_their_seeds(tmp_path):
    found = sampled(tmp_path / "set.nc", "industrial", "--rooms", 1, "--count", 3, "--jobs", 1)
    assert len(set(found.seed.values)) == 3
    assert found.value.isnull().any()
    for one in (found.isel(sample=index) for index in range(3)):
        model = plcdsl.loads(plcdsl.generate.industrial(one.seed.item(), rooms=1))
        assert one.value.count() == len(model.parameters)
        h = (one.H_real + 1j * one.H_imag).transpose("channel", "slot", "frequency_hz", ...)
        assert h.values.ravel() == pytest.approx(model.transfer(one.value.sel(parameter=model.parameters)))
        assert one.unit.sel(parameter="R1.w1.length") == "m"


def test_a_posteriors_samples_give_the_fits_own_curves_and_are_not_repeated(tmp_path, capsys):
    netlist, fit = written(tmp_path, FITTED), tmp_path / "plant.results/fit"
    assert main(["run", str(netlist)]) == 0
    draws = min(xr.load_dataset(fit / "posterior.nc", group="posterior").sizes["draw"], MOST_DRAWS)
    samples, curves = plcdsl.load(fit / "calibrated.plc").sample(draws), pd.read_csv(fit / "transfer.csv")
    assert (20 * np.log10(abs(samples.H))).mean("sample").values.ravel() == pytest.approx(curves.magnitude_db, abs=1e-4)
    found = sampled(tmp_path / "set.nc", netlist, "--posterior", fit, "--count", 5)
    assert found.value.values == pytest.approx(samples.value.values[:5])
    assert main(["sample", str(fit / "calibrated.plc"), "--count", "1001", "--out", str(tmp_path / "set.nc")]) == 1
    assert "would repeat" in capsys.readouterr().err
    assert xr.load_dataset(tmp_path / "set.nc").sizes["sample"] == 5
    assert not list(tmp_path.glob(".*partial"))


def test_only_an_earlier_data_set_is_replaced(tmp_path, capsys):
    netlist = written(tmp_path, MATCHED + SWEEP)
    for count in (2, 1):
        assert sampled(tmp_path / "set.nc", netlist, "--count", count).sizes["sample"] == count
    assert main(["sample", str(netlist), "--count", "1", "--out", str(netlist)]) == 1
    assert "is no data set" in capsys.readouterr().err
    assert netlist.read_text() == MATCHED + SWEEP


@pytest.mark.parametrize(
    "arguments",
    [
        ["house", "--taps", "8"],
        ["house", "--taps", "8", "--rate", "5 m"],
        ["house", "--taps", "8", "--rate", "0"],
        ["house", "--panels", "2"],
        ["house", "--wires", "4"],
        ["house", "--during", "night"],
        ["plant.plc", "--wide"],
    ],
    ids=" ".join,
)
def test_bad_usage_is_refused(arguments, tmp_path):
    with pytest.raises(SystemExit, match="2"):
        main(["sample", *arguments, "--count", "1", "--out", str(tmp_path / "set.nc")])
