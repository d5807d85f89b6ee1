"""The benchmarks' truths obey the laws of circuits, and their scores are those of errors that were put in."""

from dataclasses import replace

import flaws
import houses
import numpy as np
import pandas as pd
import plant_parts
import plants
import predictions
import pytest
import real
import skrf
from folders import Cost
from house_parts import Cable, draw_coupler, draw_wiring
from plain_mains import Mains, through, write_two_port

import plcdsl
from plcdsl.cli import main
from plcdsl.generate.houses import draw_plan
from plcdsl.generate.plants import draw_plan as draw_plant

FREQUENCIES = np.linspace(1e6, 30e6, 7)


@pytest.mark.parametrize(("wires", "conductors"), [(2, "L, N"), (3, "L, N, PE")])
def test_the_plain_solver_agrees_with_the_product_on_wires_that_are_far_apart(tmp_path, wires, conductors):
    (tmp_path / "site.plc").write_text(f"""conductors {conductors}
sweep linear(start = 1 MHz, stop = 30 MHz, points = 7)
type wire = round(radius = 1 mm, spacing = 50 mm, permittivity = 3, loss_tangent = 0)
outlet a, b, c, d
cable ab from a to b : wire(length = 7 m)
series bc from b to c on L : impedance(z = s * 2 uH)
cable cd from c to d : wire(length = 12 m)
load it at c : impedance(z = 200 ohm{", zg = [30 ohm, 900 ohm]" if wires == 3 else ""})
transmitter T at a on L, N : resistor(R = 50 ohm)
receiver X at d on L, N : resistor(R = 50 ohm)
""")
    mains, cable = Mains(FREQUENCIES, wires), Cable(1e-3, np.full(3, 50e-3), 3, 0, 0)
    cable.lay(mains, "a", "b", 7)
    mains.series("b", "c", mains.s * 2e-6, 1e-6)
    cable.lay(mains, "c", "d", 12)
    mains.across("c", 200)
    mains.to_earth("c", 30, 900)
    model = plcdsl.load(tmp_path / "site.plc")
    assert mains.scattering("a", "d")[:, 1, 0] / 2 == pytest.approx(model.transfer(model.nominal), rel=0.002)


@pytest.mark.parametrize("wires", [2, 3])
def test_a_house_behind_couplers_is_passive_and_reciprocal_and_cascades_as_in_scikit_rf(tmp_path, wires):
    rng = np.random.default_rng(wires)
    mains, _ = houses.build(rng, draw_plan(0), houses.Variant(wires, couplers=True, hidden=1))
    parts = draw_coupler(rng, mains.s), mains.scattering("a1", "a3"), draw_coupler(rng, mains.s)
    first, house, second = (skrf.Network(f=mains.frequencies, f_unit="Hz", s=part) for part in parts)
    assert all(part.is_passive() and part.is_reciprocal(1e-9) for part in (first, house, second))
    write_two_port(tmp_path / "seen.s2p", mains.frequencies, through(*parts))
    assert skrf.Network(tmp_path / "seen.s2p").s == pytest.approx((first**house ** second.flipped()).s, abs=1e-8)


def test_the_plain_solver_agrees_with_the_product_on_five_wires_and_on_some_of_them():
    model = plcdsl.loads("""conductors L1, L2, L3, N, PE
sweep linear(start = 1 MHz, stop = 30 MHz, points = 7)
type wire = round(radius = 1 mm, spacing = 50 mm, permittivity = 3, loss_tangent = 0)
outlet a, b, c, d, e
cable ab from a to b : wire(length = 7 m)
series bc from b to c on L2 : impedance(z = s * 2 uH)
cable cd from c to d on L2, N, PE : wire(length = 12 m)
cable be from b to e on L1, L2, L3, PE : wire(length = 3 m)
load it at e on L1, L3 : impedance(z = 200 ohm, zg = [30 ohm, 900 ohm])
transmitter T at a on L1, N : resistor(R = 50 ohm)
receiver X at d on L2, N : resistor(R = 50 ohm)
""")

    def lay(mains, *run):
        cable = plant_parts.draw_multicore(np.random.default_rng(0), wire, mains.wires, (1e-3, 50e-3, 50e-3))
        replace(cable, slowing=0).lay(mains, *run)

    mains, wire = Mains(FREQUENCIES, 5), Cable(0, np.zeros(3), 3, 0, 0)
    lay(mains, "a", "b", 7)
    mains.on(1, 3).series("b", "c", mains.s * 2e-6, 1e-6)
    lay(mains.on(1, 3), "c", "d", 12)
    lay(mains.on(0, 1, 2), "b", "e", 3)
    mains.on(0, 2).across("e", 200)
    mains.on(0, 2).to_earth("e", 30, 900)
    assert mains.scattering("a", "d")[:, 1, 0] / 2 == pytest.approx(model.transfer(model.nominal), rel=0.01)


def test_one_pair_of_a_five_wire_cables_modes_is_slower_than_the_other():
    rng, mains = np.random.default_rng(0), Mains(FREQUENCIES, 5)
    cable = plant_parts.draw_multicore(rng, draw_wiring(rng), 5, plant_parts.FEEDER)
    cable.lay(mains, "a", "b", 1)
    z, y, _ = mains.lines["a", "b"]
    delays = np.sort(np.sqrt(-np.linalg.eigvals(y[-1] @ z[-1])).real)
    assert delays / delays[0] == pytest.approx(1 + cable.slowing * np.array([0, 0, 1, 1]), abs=0.006)


def test_a_plant_is_passive_and_reciprocal_and_only_a_sweeps_own_ports_load_it():
    plan = draw_plant(0, 2)
    mains, _ = plants.build(np.random.default_rng(0), plan, hidden=1)
    for block in mains.blocks:
        assert np.linalg.eigvalsh(block.admittances.real).min() > -1e-9
    two_ports = np.array(mains.two_ports(plan.sweeps))
    assert two_ports == pytest.approx(two_ports.swapaxes(2, 3), abs=1e-9)
    assert two_ports[-1] == pytest.approx(mains.scattering(*plan.sweeps[-1]), abs=1e-9)


@pytest.mark.parametrize(
    ("write", "cross", "unseen"),
    [
        (lambda out: houses.write_house(out, 0, houses.Variant(2, couplers=False, hidden=0)) / "house.plc", 4, 4),
        (lambda out: plants.write_plant(out, 0, panels=2) / "plant.plc", 7, 6),
    ],
    ids=["house", "plant"],
)
def test_predictions_are_scored_by_kind_of_channel(tmp_path, write, cross, unseen):
    netlist, rows = write(tmp_path), pd.read_csv(tmp_path / "truth.csv")
    found = rows.magnitude_db + np.repeat([0.3] * (cross + 1) + [-2] * (unseen - 1), len(rows) // (cross + unseen))
    (tmp_path / "fit").mkdir()
    (tmp_path / "fit/summary.json").write_text('{"fits": true}')
    rows.assign(magnitude_db=found, lower_db=found - 1, upper_db=found + 1)[::-1].to_csv(tmp_path / "fit/transfer.csv")
    scores = predictions.score(netlist, tmp_path, Cost(5, 6, 9))
    unseen_rms, held = np.sqrt((0.3**2 + 4 * (unseen - 1)) / unseen), (cross + 1) / (cross + unseen)
    assert list(scores.values()) == pytest.approx([1, 0.3, 0.3, unseen_rms, 2, held, 2, unseen - 1, unseen, 5, 9, 6])
    assert f"{unseen - 1} of {unseen} unseen" in predictions.report("case", {"one": scores})


@pytest.mark.parametrize("kind", ["appliances_missing_branch", "swapped_like_ports", "plant_missing_branch"])
def test_a_case_of_the_honesty_benchmark_writes_a_sound_netlist(tmp_path, kind):
    assert main(["check", str(flaws.write_case(tmp_path, kind, 0))]) == 0


def test_the_motor_is_scored_on_its_impedance(tmp_path):
    z = np.array([5 + 20j, 300 - 900j])
    columns = {"quantity": "S11", "lower_db": -1, "upper_db": 0}
    for name, ohms in (("measured", z), ("fitted", 2 * z)):
        reflection = (ohms - 50) / (ohms + 50)
        columns |= {f"{name}_db": 20 * np.log10(abs(reflection)), f"{name}_deg": np.angle(reflection, deg=True)}
    (tmp_path / "fit").mkdir()
    pd.DataFrame(columns).to_csv(tmp_path / "fit/fit.csv")
    assert [value for _, value in real.motor(tmp_path)] == ["6.02"]
