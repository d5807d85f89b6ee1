import numpy as np
import pytest
from support.netlists import check

from plcdsl import generate
from plcdsl.cli import main
from plcdsl.core.errors import Source
from plcdsl.generate import plants
from plcdsl.generate.houses import draw_plan
from plcdsl.syntax.formatter import format_source


@pytest.mark.parametrize(
    ("text", "cables", "loads", "choices"),
    [
        (generate.industrial(1), 30, 22, 0),
        (generate.industrial(1, unknown_types=True, wide=True), 30, 22, 22),
        (generate.home(1), 20, 14, 14),
        (generate.home(1, unknown_types=False), 20, 14, 0),
        (generate.site(1, unknown_types=True), 13, 9, 8),
        (generate.feeder(1), 40, 41, 0),
    ],
    ids=["industrial", "wide", "home", "known home", "site", "feeder"],
)
def test_a_generated_netlist_is_sound_and_formatted(text, cables, loads, choices):
    netlist = check(text)
    kinds = [element.kind for element in netlist.networks[None].elements]
    assert (kinds.count("cable"), kinds.count("load"), len(netlist.space.choices)) == (cables, loads, choices)
    assert format_source(Source("site.plc", text)) == text


def test_industrial_lengths_are_known_to_a_metre_within_the_papers_range():
    unknowns = check(generate.industrial(2)).space.unknowns
    low, high = np.array([unknown.prior.support for unknown in unknowns if unknown.name.endswith("length")]).T
    assert high - low == pytest.approx(np.full(30, 2))
    assert 1 <= low.min() < 5 < 17 < high.max() <= 21
    assert not any(unknown.name.endswith("radius") for unknown in unknowns)


def test_a_seed_fixes_the_cables_whether_or_not_the_types_are_known():
    def cables(text):
        return [line for line in text.splitlines() if "cable" in line]

    assert cables(generate.industrial(3)) == cables(generate.industrial(3, unknown_types=True))
    assert cables(generate.industrial(3)) != cables(generate.industrial(4))


def test_a_house_is_sound_and_formatted_and_its_seed_fixes_its_wiring():
    text = generate.house(1)
    kinds = [element.kind for element in check(text).networks[None].elements]
    assert (kinds.count("cable"), kinds.count("series"), kinds.count("load")) == (13, 3, 7)
    assert format_source(Source("house.plc", text)) == text == generate.house(1)
    assert generate.house(1, wires=2) == text.replace("L, N, PE", "L, N")
    assert len({tuple(cable.start for cable in draw_plan(seed).cables) for seed in range(20)}) > 5


@pytest.mark.parametrize("seed", range(5))
def test_a_house_asks_for_channels_that_its_survey_lacks(seed):
    plan = draw_plan(seed)
    measured = {plan.analyser, *plan.surveyed}
    assert len(measured) == 6
    assert [len(measured.intersection(channel)) for channel in plan.channels] == [2, 2, 2, 2, 1, 1, 0, 0]
    assert not any(plan.analyser in channel for channel in plan.channels[:4])


@pytest.mark.parametrize("kind", ["house", "feeder", "plant"])
def test_the_command_draws_wiring_but_no_load_types(kind, capsys):
    assert main(["generate", kind, "--seed", "2"]) == 0
    assert capsys.readouterr().out == getattr(generate, kind)(2)
    with pytest.raises(SystemExit, match="2"):
        main(["generate", kind, "--unknown-types"])


def test_a_plant_is_sound_and_formatted():
    text = generate.plant(1, panels=2)
    kinds = [element.kind for element in check(text).networks[None].elements]
    assert (kinds.count("cable"), kinds.count("series"), kinds.count("load")) == (26, 8, 13)
    assert format_source(Source("plant.plc", text)) == text


def test_a_plant_grows_by_whole_panels_and_asks_for_channels_that_its_survey_lacks(capsys):
    small, large = plants.draw_plan(4, 1), plants.draw_plan(4, 3)
    assert large.circuits[:4] == small.circuits
    assert (len(small.sweeps), len(large.sweeps)) == (5, 17)
    assert not {*map(frozenset, large.sweeps)} & {*map(frozenset, large.channels)}
    assert main(["generate", "plant", "--seed", "4", "--panels", "3"]) == 0
    assert capsys.readouterr().out == generate.plant(4, panels=3)
    for wrong in (["house", "--panels", "2"], ["plant", "--panels", "0"], ["plant", "--panels", "65"]):
        with pytest.raises(SystemExit, match="2"):
            main(["generate", *wrong])


@pytest.mark.parametrize(
    ("kind", "size", "cables"),
    [
        ("industrial", {"rooms": 1}, 5),
        ("home", {"rooms": 5}, 25),
        ("site", {"bays": 19}, 58),
        ("house", {"circuits": 2}, 8),
        ("feeder", {"meters": 3}, 6),
    ],
)
def test_each_generator_takes_a_size(kind, size, cables):
    elements = check(getattr(generate, kind)(1, **size)).networks[None].elements
    assert sum(element.kind == "cable" for element in elements) == cables
    with pytest.raises(ValueError, match="must be from"):
        getattr(generate, kind)(1, **dict.fromkeys(size, 0))
