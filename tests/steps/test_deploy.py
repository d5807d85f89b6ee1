import json
import math
from itertools import combinations, islice, pairwise, permutations

import numpy as np
import pytest
from support.netlists import check, messages
from support.runs import written

import plcdsl
from plcdsl.core.decibels import power_decibels
from plcdsl.output.files import files_of
from plcdsl.output.summary.closing import closing_lines
from plcdsl.prediction.channels.gains import link_batches
from plcdsl.prediction.communication.relaying import promising
from plcdsl.prediction.design.placement_scenario import Placement, Scenario
from plcdsl.prediction.draws import Draws
from plcdsl.prediction.state import State
from plcdsl.runner.executor import execute
from plcdsl.solver.solver import Solver

MODEM = "modem {} at {} : resistor(R = 50 ohm)\n"
PLAN = "ofdm(start = 2 MHz, stop = 20 MHz, spacing = 2 MHz, psd = -55 dBm/Hz, noise = -85 dBm/Hz, max_bits = 10{})\n"
# Each span of a matched line loses 0.2 neper for each of its ohms in a metre.
SPAN = "cable w{1} from n{0} to n{1} : rlgc(length = 20 m, L = 250 nH/m, C = 100 pF/m, R = {2} ohm/m)\n"


@pytest.fixture
def run(tmp_path):
    return lambda text: execute(check(text, tmp_path), tmp_path)


def column(result, table, name):
    return np.asarray(result.tables[table][name]).tolist()


def chain(spans, loss):
    text = f"conductors L, N\noutlet {', '.join(f'n{k}' for k in range(spans + 1))}\n" + MODEM.format("hub", "n0")
    return text + "".join(SPAN.format(k, k + 1, loss) for k in range(spans)) + MODEM.format("far", f"n{spans}")


def random_site(seed):
    rng = np.random.default_rng(seed)
    text = f"conductors L, N\noutlet {', '.join(f'n{k}' for k in range(8))}\n"
    text += "".join(SPAN.format(rng.integers(max(0, k - 2), k), k, f"{rng.uniform(2, 9):.2f}") for k in range(1, 8))
    text += f"noise buzz at n{rng.integers(8)} : level(-75 dBm/Hz)\n"
    return text + MODEM.format("hub", "n0") + MODEM.format("s1", "n6") + MODEM.format("s2", "n7")


def exhaustive(run, site, repeaters):
    """The least airtime for 1 Mbit/s, over every route, from a `link` with these repeaters written in."""
    result = run(site + "".join(MODEM.format(f"at_{n}", n) for n in repeaters) + "link it : " + PLAN.format(""))
    link = result.steps["it"]
    rates = dict(zip(link.step.pairs, column(link, "link", "rate_bps"), strict=True))
    found, used = 0, set()
    for sender in ("s1", "s2"):
        relays = {"s1", "s2", *(f"at_{n}" for n in repeaters)} - {sender}
        routes = [(sender, *via, "hub") for count in range(4) for via in permutations(relays, count)]
        airtime, route = min((sum(1e6 / rates[hop] for hop in pairwise(route)), route) for route in routes)
        found, used = found + airtime, used | set(route)
    return found if all(f"at_{n}" in used for n in repeaters) else math.inf


@pytest.mark.parametrize("seed", range(4))
def test_the_repeaters_match_an_exhaustive_search(run, seed):
    """The demand is out of reach, so the airtime is made least."""
    site = random_site(seed)
    result = run(site + "deploy it of s1, s2 -> hub : " + PLAN.format(", demand = 1 Gbit/s, repeaters = 2")).steps["it"]
    places = [f"n{k}" for k in range(1, 6)]
    airtime, best = min((exhaustive(run, site, own), own) for count in range(3) for own in combinations(places, count))
    assert best
    assert tuple(column(result, "repeaters", "node")) == best
    assert result.summary.entries()["airtime"] == pytest.approx(1000 * airtime)
    assert sum(1e6 / rate for rate in column(result, "routes", "rate_bps")) == pytest.approx(airtime)


def test_the_search_finds_a_chain_of_which_no_part_helps_alone():
    """Of 70 stations, only 10, 20, 30 and 40 together lead from station 1 to the gateway."""
    times = np.full((70, 70), np.inf)
    for start, end in pairwise([1, 40, 30, 20, 10, 0]):
        times[start, end] = 1e-6
    *_, of_four = islice(promising(times[None], np.arange(70)[None] == 1, placed=2, count=1), 4)
    assert of_four == [(10, 20, 30, 40)]


def test_a_modem_out_of_reach_has_no_route_and_no_airtime(run):
    text = chain(2, 40) + "scenario near {\n remove far\n" + MODEM.format("far", "n0") + "}\n"
    step = "deploy {} of far -> hub {} : homeplug_av(noise = -90 dBm/Hz, demand = 2 Mbit/s)\n"
    finished = run(text + step.format("it", "") + step.format("moved", "during near"))
    files = {name: b"".join(content).decode() for name, content in files_of(finished)}
    assert files["it/routes.csv"].splitlines() == ["modem,route,rate_bps,lower,upper,reached", "far,,0,0,0,0"]
    assert files["it/repeaters.csv"].splitlines() == ["node"]
    summary = json.loads(files["it/summary.json"])
    assert (summary["airtime"], summary["probability"]) == (None, 0)
    lines = list(closing_lines(finished))
    assert "is NOT met: not all are reached" in lines[0]
    assert lines[1] == "  NOT reached, even through other modems: `far`."
    assert ["reached", "0", "of", "1", "1", "of", "1"] in [line.split() for line in lines]


def test_the_probability_is_that_of_an_airtime_under_one(run):
    """The SNR is uniform from 10 to 30 dB, and the demand is the rate at 25 dB."""
    text = "conductors L, N\noutlet A\n" + MODEM.format("hub", "A") + MODEM.format("far", "A")
    text += f"noise n at A : level(psd ~ uniform({-85 + 6.0206} dBm/Hz, {-65 + 6.0206} dBm/Hz))\n"
    plan = PLAN.replace("-85", "-300").format(f", demand = {20 * math.log2(1 + 10**2.5)} Mbps")
    entries = run(text + "deploy it of far -> hub : " + plan).steps["it"].summary.entries()
    assert entries["probability"] == pytest.approx(0.25, abs=0.04)
    assert entries["airtime"] == pytest.approx(math.log2(1 + 10**2.5) / math.log2(101), rel=0.04)


def test_no_repeater_is_placed_where_none_helps(run):
    finished = run(chain(3, 0.1) + "deploy it of far -> hub : " + PLAN.format(", demand = 5 Gbit/s, repeaters = 2"))
    assert column(finished.steps["it"], "routes", "route") == ["far -> hub"]
    assert "  No repeater would help." in closing_lines(finished)


def test_the_searchs_few_carriers_give_nearly_the_rates_of_all(tmp_path):
    stub = "outlet end\ncable stub from n1 to end : thin_wire(radius = 1 mm, length = 30 m)\n"  # which makes notches
    netlist = check(f"{chain(2, 2)}{stub}deploy it of far -> hub : homeplug_av(noise = -85 dBm/Hz, demand = 1 Mbit/s)")
    scenario = Scenario.of(netlist.steps[0], State(netlist, tmp_path, {}, np.zeros(0, bool)))
    whole, rough = (1 / scenario.mesh(Placement(), draws).totals for draws in (None, 1))
    assert 5e6 < whole.min() < 140e6
    np.testing.assert_allclose(rough, whole, rtol=0.02)


def test_ports_that_are_plugged_in_after_the_solution_give_the_levels_of_their_own_equations():
    """Only the noise during a transmission from such a port differs, since its load is left out there."""
    text = chain(3, 0.3) + "ports at n1, n2 : resistor(R = 20 ohm)\n"
    text += "noise a at n1 : level(-75 dBm/Hz)\nnoise b at n3 : level(-72 dBm/Hz)\n"
    network, pairs = check(text).networks[None], list(permutations(["hub", "far", "n1", "n2"], 2))
    point, found = Draws(np.empty((1, 0)), np.empty((1, 0), int)), []
    for exact in (True, False):
        (batch,) = link_batches(network, pairs, np.linspace(2e6, 20e6, 7), exact=exact, by_source=exact)
        heard = batch.receive(Solver(batch.plan, planar=True), point)
        found.append(np.hstack([heard.gains_db, power_decibels(heard.powers.sum(axis=2)[:, heard.listeners[:6]])]))
    np.testing.assert_allclose(*found, atol=1e-9)


def test_a_repeater_takes_the_phase_of_its_outlet(run):
    text = "conductors L1, L2, N\njunction a, b, c\noutlet box\n"
    text += "".join(
        f"cable {x}{y} from {x} to {y} : round(length = 150 m, area = 1.5 mm2, spacing = 3 mm, loss_tangent = 0.1)\n"
        for x, y in ("ab", "bc")
    )
    text += "cable service from b to box on L2, N : thin_wire(length = 1 m, radius = 1 mm)\n"
    text += "modem hub at a on L1, N : resistor(R = 50 ohm)\nmodem far at c on L2, N : resistor(R = 50 ohm)\n"
    result = run(text + "deploy it of far -> hub : " + PLAN.format(", demand = 5 Gbit/s, repeaters = 1")).steps["it"]
    assert column(result, "routes", "route") == ["far -> box -> hub"]


@pytest.mark.parametrize("count", range(3))
def test_only_the_repeaters_that_the_demand_needs_are_placed(run, count):
    site = chain(7, 3.5).replace("far at n7", "s1 at n7") + MODEM.format("s2", "n6")
    places = [f"n{k}" for k in range(1, 6)]
    least = [min(exhaustive(run, site, own) for own in combinations(places, size)) for size in range(count + 1)]
    demand = 1 / least[count] * 0.99
    step = "deploy it of s1, s2 -> hub : " + PLAN.format(f", demand = {demand} Mbit/s, repeaters = 3")
    result = run(site + step).steps["it"]
    assert all(demand * airtime > 1 for airtime in least[:count])
    assert len(column(result, "repeaters", "node")) == count
    assert result.summary.entries()["airtime"] == pytest.approx(0.99)


def test_a_modem_that_cannot_hear_the_gateway_is_not_reached(run):
    text = chain(2, 6) + "noise drive at n2 : level(-50 dBm/Hz)\nlink both : " + PLAN.replace("-85", "-120").format("")
    steps = run(text + "deploy it of far -> hub : " + PLAN.replace("-85", "-120").format(", demand = 1 kbit/s")).steps
    assert dict(zip(steps["both"].step.pairs, column(steps["both"], "link", "reached"), strict=True)) == {
        ("hub", "far"): 0,
        ("far", "hub"): 1,
    }
    assert steps["it"].summary.entries()["probability"] == 0


def test_each_modem_goes_to_the_gateway_that_it_reaches_best(run):
    text = chain(5, 4) + MODEM.format("a", "n1") + MODEM.format("b", "n4")
    result = run(text + "deploy it of a, b -> hub, far : " + PLAN.format(", demand = 1 Mbit/s")).steps["it"]
    assert column(result, "routes", "route") == ["a -> hub", "b -> far"]
    assert np.ptp(column(result, "routes", "rate_bps")) < 1


def test_one_placement_serves_all_scenarios_at_the_allowed_places(run):
    """Alone, each scenario would move the repeater towards the modem that it makes deaf."""
    text = chain(6, 2).replace("outlet", "junction") + "noise a at n0 : level(-80 dBm/Hz)\n"
    text += "scenario quiet { remove a }\nscenario loud { set a.psd = -70 dBm/Hz }\n"

    def deployed(scenarios, places):
        options = f", demand = 1 Gbit/s, repeaters = 1, at = [{places}]"
        return run(text + f"deploy it of far -> hub during {scenarios} : " + PLAN.format(options)).steps["it"]

    result = deployed("quiet, declared, loud", "n1, n3, n4, n5")
    worst = {
        node: max(deployed(name, node).summary.entries()["airtime"] for name in ("quiet", "loud"))
        for node in ("n1", "n3", "n4")
    }
    assert column(result, "repeaters", "node") == [min(worst, key=worst.get)]
    assert column(result, "routes", "scenario") == ["quiet", "declared", "loud"]
    assert result.summary.entries()["airtime"] == pytest.approx(min(worst.values()))
    assert result.summary.entries()["worst_scenario"] == "loud"


def test_a_filter_goes_before_the_load_that_does_the_harm_and_acts_as_one_that_is_inserted(run):
    text = chain(2, 1) + "".join(f"load idle{k} at n1 : impedance(z = 5 kohm)\n" for k in range(6))
    text += "load drive at n1 : impedance(z = 30 ohm)\nnoise whine at drive : level(-45 dBm/Hz)\n"
    text += "scenario mended { insert coil before drive : choke(L = 47 uH) }\n"
    options = ", demand = 50 Mbit/s, repeaters = 1, filters = 2, filter = choke(L = 47 uH)"
    text += "deploy it of far -> hub : " + PLAN.format(options)
    finished = run(text + "deploy written of far -> hub during mended : " + PLAN.format(", demand = 50 Mbit/s"))
    placed, written = finished.steps.values()
    assert (column(placed, "filters", "before"), column(placed, "repeaters", "node")) == (["drive"], [])
    assert placed.summary.entries()["airtime"] == pytest.approx(written.summary.entries()["airtime"])
    assert "is met with a filter before `drive`" in next(closing_lines(finished))


def test_python_reads_the_tables(tmp_path):
    text = chain(2, 25) + "noise buzz at n2 : level(-90 dBm/Hz)\nlink all : " + PLAN.format("")
    text += "deploy it of far -> hub : " + PLAN.format(", demand = 1 Gbit/s, repeaters = 1")
    results = plcdsl.run(written(tmp_path, text))
    assert results["it"].routes.route.sel(modem="far") == "far -> n1 -> hub"
    assert results["it"].repeaters.node.values.tolist() == ["n1"]
    assert results["all"].noise.share.sum("source").values == pytest.approx([1, 1])


def test_a_circuit_stands_for_its_modems():
    inner = "circuit yard {\n" + MODEM.format("a", "n1") + MODEM.format("b", "n2") + "}\n"
    (step,) = check(chain(2, 1) + inner + "deploy it of yard -> hub : " + PLAN.format(", demand = 1 kbit/s")).steps
    assert step.pairs == (("yard.a", "hub"), ("yard.b", "hub"))


@pytest.mark.parametrize(
    ("ports", "options", "message"),
    [
        ("", ", demand = 1 Mbit/s", "needs some modems and a gateway"),
        ("of far, hub -> hub, far", ", demand = 1 Mbit/s", "needs some modems and a gateway"),
        ("of far -> hub", ", demand = 1 Mbit/s, at = [n1]", "of no use without `repeaters`"),
        ("of far -> hub", ", demand = 1 Mbit/s, repeaters = 1, at = [n1, w1]", "a cable, not a node"),
        ("of far -> hub", ", demand = 1 Mbit/s, filters = 1, filter = 3 uH", "the model of a series element"),
        ("of far -> hub", ", demand = 1 Mbit/s, filters = 1, filter = coil", "no model `coil`"),
        ("of far -> ear", ", demand = 1 Mbit/s, repeaters = 1", "the gateway, which cannot send"),
        ("of far -> hub", ", demand = 1 MHz", "a data rate"),
        ("of far -> hub", ", demand = 5", "needs a unit"),
        ("of far -> hub", "", "demand"),
    ],
)
def test_refusals(ports, options, message):
    text = chain(2, 1) + f"receiver ear at n1 : resistor(R = 50 ohm)\ndeploy it {ports} : " + PLAN.format(options)
    (found,) = messages(text)
    assert message in found
