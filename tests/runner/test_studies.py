"""Several scenarios, a swept `param`, `--set`, and what a fit writes."""

import json

import numpy as np
import pytest
from support.netlists import check, messages
from support.runs import contents, table, written

import plcdsl
from plcdsl.cli import main
from plcdsl.plan.compiler import compile_plan
from plcdsl.prediction.channels import swept
from plcdsl.runner.executor import execute

SITE = """conductors L, N
sweep linear(start = 1 MHz, stop = 20 MHz, points = 8)
param drop = 6 m
param level = -90 dBm/Hz
outlet A, J, B, C
cable feed from A to J : thin_wire(radius = 1 mm, length = 2 * drop)
cable onward from J to B : thin_wire(radius = 1 mm, length = 4 m +- 1 m)
cable stub from J to C : thin_wire(radius = 1 mm, length = drop +- 20 %)
load lamp at C : impedance(z = 300 ohm)
ports : resistor(R = 50 ohm)
scenario off { remove lamp }
scenario far : off { set drop = drop + 1 m }
"""
PLAN = " : ofdm(start = 2 MHz, stop = 20 MHz, spacing = 2 MHz, psd = -55 dBm/Hz, noise = level)"
STEPS = [("simulate", "", "transfer"), ("predict", "", "transfer"), ("link", PLAN, "link")]


def columns(text, name, folder):
    found = execute(check(text), folder).steps["it"].tables[name]
    return {heading: np.asarray(column) for heading, column in found.items()}


def assert_same(whole, rows, alone):
    for heading, column in alone.items():
        expected = pytest.approx(column, rel=1e-9) if column.dtype.kind == "f" else column.tolist()
        assert whole[heading][rows].tolist() == expected


@pytest.mark.parametrize(("kind", "method", "name"), STEPS)
def test_several_scenarios_give_what_each_gives_alone(kind, method, name, tmp_path):
    whole = columns(f"{SITE}{kind} it of A -> B during declared, far{method}", name, tmp_path)
    for scenario in ("declared", "far"):
        alone = columns(f"{SITE}{kind} it of A -> B during {scenario}{method}", name, tmp_path)
        assert_same(whole, whole["scenario"] == scenario, alone)


@pytest.mark.parametrize(("kind", "method", "name"), STEPS)
def test_each_swept_value_gives_what_the_netlist_gives_with_it(kind, method, name, tmp_path):
    whole = columns(f"{SITE}{kind} it of A -> B during off for drop in [3 m, 30 ft]{method}", name, tmp_path)
    for metres in (3, 9.144):
        alone = columns(f"{SITE.replace('6 m', f'{metres} m')}{kind} it of A -> B during off{method}", name, tmp_path)
        assert_same(whole, whole["drop"] == metres, alone)


def test_a_scenario_sets_from_the_swept_value_and_a_method_sees_it(tmp_path):
    both = columns(f"{SITE}simulate it of A -> B during off, far for drop in linear(1 m, 2 m, 2)", "transfer", tmp_path)
    off, far = both["magnitude_db"].reshape(2, 2, -1)
    assert far[0] == pytest.approx(off[1])
    rates = columns(f"{SITE}link it of A -> B for level in [-100 dBm/Hz]{PLAN}", "link", tmp_path)
    alone = columns(f"{SITE.replace('-90', '-100')}link it of A -> B{PLAN}", "link", tmp_path)
    assert_same(rates, [0], alone)


def test_fifty_values_go_through_one_plan_into_one_table_and_add_no_unknown(tmp_path, monkeypatch):
    plans = []
    monkeypatch.setattr(swept, "compile_plan", lambda *asked: plans.append(asked) or compile_plan(*asked))
    text = f"{SITE}simulate it of A -> B for drop in log(1 m, 50 m, 50)"
    results = plcdsl.run(written(tmp_path, text))
    assert len(plans) == 1
    assert sorted(path.name for path in (results.directory / "it").iterdir()) == ["summary.json", "transfer.csv"]
    assert results["it"].transfer["drop"].values == pytest.approx(np.geomspace(1, 50, 50))
    assert "`drop` takes 50 values, from 1 m to 50 m." in repr(results)
    assert check(text).space.unknowns == check(SITE).space.unknowns


def test_a_study_is_reused_and_compared_row_by_row(tmp_path, capsys):
    path = written(tmp_path, f"{SITE}link it of A -> B during off, far for drop in [1 m, 2 m]{PLAN}")
    before = contents(plcdsl.run(path).directory)
    again = plcdsl.run(path)
    assert (again.reused, contents(again.directory)) == (("it",), before)
    other = plcdsl.run(path, tmp_path / "other", set={"level": "-80 dBm/Hz"})
    main(["diff", str(again.directory), str(other.directory)])
    assert "A -> B, scenario far, drop 2 went from" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("simulate it for drop in [1 m, -1 m]", "when `it` sweeps `drop`"),
        ("simulate it for drop in [1, 2]", "a length needs a unit"),
        ("simulate it for drop in linear(1 m, 2 m, 1e9)", "cannot take 1e+09 values"),
        ("simulate it for drop in log(0 m, 2 m, 3)", "above zero"),
        ("simulate it for lamp in [1 m]", "a load, not a param"),
        ("param slot = 1\nsimulate it for slot in 1..3", "has a column `slot` already"),
        ("param n = 1\njunction j[n]\nsimulate it for n in 1..3", "a range or an index rests on it"),
        ("param n = 1\nlink it for n in 1..2 : prime(channel = n, psd = level, noise = level)", "move the carriers"),
        ("sensitivity it for drop in [1 m]", "sweeps no `param`"),
        ("sensitivity it during off, far", "takes one scenario"),
    ],
)
def test_refusals(text, message):
    assert message in messages(SITE + text)[0]


def test_set_gives_what_an_edit_gives_and_is_recorded(tmp_path):
    written(tmp_path, SITE, "site.plc")
    path = written(tmp_path, 'include "site.plc"\nsimulate it of A -> B')
    assert main(["run", str(path), "--set", "drop=20 m"]) == 0
    edited = plcdsl.run(written(tmp_path, SITE.replace("6 m", "20 m") + "simulate it of A -> B", "edited.plc"))
    assert contents(tmp_path / "plant.results" / "it") == contents(edited.directory / "it")
    assert json.loads((tmp_path / "plant.results" / "run.json").read_text())["set"] == {"drop": "20 m"}


@pytest.mark.parametrize(
    ("setting", "message"),
    [("drp=1 m", "did you mean `drop`?"), ("drop=20", "a length"), ("drop=1 m\nseed 2", "not one name with one value")],
)
def test_a_bad_setting_is_refused(setting, message, tmp_path, capsys):
    assert main(["run", str(written(tmp_path, SITE)), "--set", setting]) == 1
    assert message in capsys.readouterr().err


def test_a_fit_writes_the_measured_channels_and_the_value_that_was_set_and_serves_a_sweep(tmp_path):
    text = SITE.replace("= 8", "= 30") + "measurement m of B -> A : synthetic(noise = 0.1 dB)\ncalibrate fit\n"
    later = "predict plain of A -> B\npredict swept of A -> B for drop in [5 m, 9 m]\n"
    results = plcdsl.run(written(tmp_path, text + later), set={"drop": "5 m"})
    plain, swept = (results[name].transfer.upper_db.values.reshape(-1, 30) for name in ("plain", "swept"))
    assert swept[0] == pytest.approx(plain[0])
    assert swept[1] != pytest.approx(plain[0], abs=0.1)
    transfer = table(results.directory / "fit" / "transfer.csv")
    assert set(zip(transfer["transmitter"], transfer["receiver"], strict=True)) == {("B", "A")}
    assert "For the 11 others, add a `predict` step" in repr(results)
    assert "param drop = 5 m" in (results.directory / "fit" / "calibrated.plc").read_text()
    asked = check(text + "predict all\ncalibrate more of A").steps
    assert [len(step.pairs) for step in asked] == [1, 12, 3]
    assert len(check(text + "channel A -> C, J").steps[0].pairs) == 2
