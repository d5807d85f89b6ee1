"""`choice`, `absent`, `along` and `like` in the front end."""

import numpy as np
import pytest
from support.netlists import LINE, PORTS, check, element, messages, unknowns
from support.solving import transfer

from plcdsl.core.errors import Source
from plcdsl.network.calibrated import calibrated_source
from plcdsl.plan.compiler import compile_plan
from plcdsl.plan.query import Query
from plcdsl.prediction.channels.gains import distinct_pairs
from plcdsl.problem.channels import channel
from plcdsl.solver.solver import Solver
from plcdsl.syntax.formatter import format_source

DOUBTS = (
    LINE
    + PORTS
    + """type thin = thin_wire(radius = 0.7 mm +- 5 %)
choice wire = thin | thin_wire(radius = 2 mm +- 5 %) | absent
template room(feed) {
  outlet desk, door
  cable a from feed to door : wire(length = 2 m +- 1 m)
  cable b from door to desk : thin(length = 3 m) | absent
  choice spot = desk | door | feed
  load lamp at spot : impedance(z = 40 ohm +- 5 ohm) | open
}
choice tee = A | B
circuit office : room(tee)
circuit lab : room(B)
choice socket = office.desk | lab.desk
junction joint along w at ~ uniform(1 m, 4 m)
load pc at socket : impedance(z = 90 ohm +- 9 ohm) | absent
series fuse from joint to lab.door : impedance(z = 1 ohm) | choke(L = 1 uH)
"""
)


def choices(netlist):
    return {choice.name: choice.types for choice in netlist.space.choices}


def during(text, scenario):
    netlist = check(text)
    network, space = netlist.networks[scenario], netlist.space
    solver = Solver(compile_plan(network, Query((channel(network, "T", "X"),), netlist.sweep)))
    return solver.transfer(space.nominal[None], space.nominal_types)[0]


def test_a_choice_is_one_for_all_its_users_and_one_in_each_circuit():
    netlist = check(DOUBTS + "choice idle = A | B\nnominal idle : B")
    found = choices(netlist)
    assert found["wire"] == ("thin", "thin_wire", "absent")
    assert found["office.spot"] == ("office.desk", "office.door", "tee")
    assert found["lab.spot"] == ("lab.desk", "lab.door", "B")
    assert "idle" not in found
    assert {choice.name for choice in netlist.space.choices if not choice.is_wiring} == {"office.lamp", "lab.lamp"}
    assert element(netlist, "office.lamp").places == (("office.desk",), ("office.door",), ("A",), ("B",))


def test_an_element_has_one_set_of_unknowns_for_all_its_places():
    netlist = check(DOUBTS)
    found, names = unknowns(netlist), list(choices(netlist))
    assert [name for name in found if name.startswith(("pc", "office.lamp"))] == ["office.lamp.impedance.z", "pc.z"]
    assert found["pc.z"].condition == (names.index("pc"), 0)
    assert found["lab.a.thin_wire.length"].condition == (names.index("wire"), 1)


def test_the_nominal_option_is_the_wiring_that_is_shown():
    netlist = check(DOUBTS + "nominal tee : B\nnominal socket : lab.desk")
    assert element(netlist, "pc").nodes == ("lab.desk",)
    assert "office.door" in netlist.networks[None].graph["B"]
    assert "office.door" not in netlist.networks[None].graph["A"]


@pytest.mark.parametrize("seed", range(6))
def test_a_calibrated_netlist_has_the_fitted_options_as_its_nominal_ones(tmp_path, seed):
    netlist = check(DOUBTS, tmp_path)
    for _ in range(2):
        space, network = netlist.space, netlist.networks[None]
        x, (types,) = space.draw(np.random.default_rng(seed := seed + 10), 1)
        text = calibrated_source(netlist, x[0], types, tmp_path)
        fitted = Solver(compile_plan(network, Query((channel(network, "T", "X"),), netlist.sweep))).transfer(x, types)
        np.testing.assert_allclose(transfer(text), fitted[0], 1e-6)
        netlist = check(text, tmp_path)
        taken = {choice.name: choice.types[index] for choice, index in zip(space.choices, types, strict=True)}
        assert {name: options[0] for name, options in choices(netlist).items()} == taken


def test_the_formatter_spells_the_statements():
    text = "choice a = x.y | m(R = 1 ohm) | absent\njunction j along c.w at ~ uniform(0 m, 1 m)\nnominal a : x.y\n"
    assert format_source(Source("", text.replace(" | ", "|").replace(" = ", "="))) == text


@pytest.mark.parametrize("node", ["A", "B"])
@pytest.mark.parametrize(
    "change",
    ["insert s before l : impedance(z = 30 ohm)", "set l.z = 5 ohm", "replace l : impedance(z = 7 ohm)", "remove l"],
)
def test_a_scenario_changes_an_element_wherever_it_stands(node, change):
    text = LINE + PORTS.replace("50", "20", 1) + "load l at {} : impedance(z = 9 ohm){}\nscenario night {{ {} }}\n"
    doubted = text.format("x", " | absent", change) + f"choice x = A | B\nnominal x : {node}"
    np.testing.assert_allclose(during(doubted, "night"), during(text.format(node, "", change), "night"), 1e-6)


def test_an_insert_that_is_absent_leaves_the_wires_whole():
    text = LINE + PORTS + "scenario loose { insert s before w : absent | impedance(z = 30 ohm) }"
    np.testing.assert_allclose(during(text, "loose"), during(text, None), 1e-6)


def test_a_scenario_acts_on_all_pieces_of_a_cable():
    night = "scenario night { set w.length = 9 m }\n"
    cut = LINE + PORTS + night + "junction J along w at 2 m"
    np.testing.assert_allclose(during(cut, "night"), during(LINE + PORTS + night, "night"), 1e-9)


def test_a_choice_of_outlets_may_stand_for_their_ports():
    text = LINE + "outlet C\ncable v from B to C : like(w)\nports : resistor(R = 50 ohm)\nchoice x = B | C\n"
    assert "x" not in check(text).networks[None].receivers
    np.testing.assert_allclose(transfer(text + "channel A -> x\nnominal x : C"), transfer(text + "channel A -> C"))


def test_ports_that_only_may_coincide_make_distinct_links():
    netlist = check(LINE + PORTS + "choice x = B | A\nreceiver Y at x : resistor(R = 50 ohm)")
    assert distinct_pairs(netlist.networks[None], netlist.pairs) == [("T", "X"), ("T", "Y")]


def test_a_path_under_any_option_will_do():
    text = LINE + "outlet C, D\ntransmitter T at A : resistor(R = 1 ohm)\nreceiver X at C : resistor(R = 1 ohm)\n"
    assert messages(text + "cable v from D to C : like(w)") == ["`X` has no path to `T`"]
    assert messages(text + "choice x = D | B\ncable v from x to C : like(w)") == []


def test_a_schedule_may_name_choices(tmp_path):
    (tmp_path / "cables.csv").write_text("name,from,to,type,length\nv,Tee,shed,Wire,3 m\n")
    doubts = "choice tee = A | B\ntype a = thin_wire(radius = 1 mm)\nchoice wire = a | absent\n"
    cable = element(check(LINE + doubts + 'schedule "cables.csv"', tmp_path), "v")
    assert (cable.places, cable.model_names) == ((("A", "shed"), ("B", "shed")), ("a", "absent"))


def test_a_name_of_ones_own_hides_the_new_words():
    netlist = check(LINE + "type absent = short\ntype like = open\nload choice at A : like | absent")
    assert element(netlist, "choice").models[1].ties
    assert not netlist.space.choices[0].is_wiring


def test_search_takes_a_netlist_whose_only_doubt_is_a_choice():
    assert not messages(LINE + PORTS + "choice x = A | B\nload l at x : open\nmeasurement m : synthetic\nsearch s")


def test_too_many_options_and_cases_are_refused():
    def nodes(name, count):
        names = [f"{name}{k}" for k in range(count)]
        return f"junction {', '.join(names)}\nchoice {name} = {' | '.join(names)}\n"

    assert messages(LINE + nodes("x", 101)) == ["this has more than 100 options"]
    both = LINE + nodes("x", 40) + nodes("y", 40) + "cable v from x to y : like(w)"
    assert messages(both) == ["the choices that bear on this element make more than 1,000 cases"]
    doubling = "".join(f"choice {n}{k} = a{k + 1} | b{k + 1}\n" for k in range(60) for n in "ab")
    assert set(messages(LINE + "junction a60, b60\n" + doubling)) == {"this has more than 100 options"}


@pytest.mark.parametrize(("conductors", "count"), [("L, N", 1000), ("L, N, PE", 800)])
def test_the_defaults_of_models_count_towards_the_limit(conductors, count):
    loads = "".join(f"load l{k} at A : appliance\n" for k in range(count))
    assert messages(LINE.replace("L, N", conductors) + loads) == ["this netlist has more than 20,000 unknowns"]
