import base64
import json
import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.reports import MIMO, MISFIT, chain, covered_office, finished, undecided, unrun, with_two_ports
from support.runs import FITTED, SIMULATED, WIRING, not_json

from plcdsl.output.report.curves import extremes, family
from plcdsl.output.report.page import render_report
from plcdsl.results.records import Coded, StepResult


def content_of(page):
    text = re.search('<script type="application/json" id="data">(.*?)</script>', page, re.DOTALL)[1]
    pool = [np.frombuffer(base64.b64decode(array), "<f4") for array in json.loads(text)["pool"]]
    whole = json.loads(text, object_hook=lambda part: pool[part["$"]] if "$" in part else part, parse_constant=not_json)
    return whole["content"]


def verdict_of(page):
    return re.search('<section id="verdict".*?</section>', page, re.DOTALL)[0]


def answer_to(question, page):
    """As plain text."""
    row = re.search(f"<h3>{re.escape(question)}</h3>(.*?)</li>", page, re.DOTALL)[1]
    return " ".join(re.sub("</?code>", "", re.sub("</?(p|h4|div|article)[^>]*>", " ", row)).split())


def with_table(run, name, **columns):
    fit = run.steps["fit"]
    table = {**fit.tables.get(name, {}), **{heading: np.array(column) for heading, column in columns.items()}}
    return replace(run, steps={"fit": replace(fit, tables={**fit.tables, name: table})})


def transfer_table(magnitudes):
    """A curve for each row of `magnitudes`, told apart by its slot."""
    slot, point = np.indices(magnitudes.shape).reshape(2, -1)
    return {
        "frequency_hz": Coded(np.linspace(1e6, 3e7, magnitudes.shape[1]), point),
        "transmitter": Coded(["T"], np.zeros_like(slot)),
        "slot": Coded(range(len(magnitudes)), slot),
        "magnitude_db": magnitudes.ravel(),
        "phase_deg": -magnitudes.ravel(),
    }


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    return finished(tmp_path_factory.mktemp("fitted"), FITTED)


def test_the_page_holds_the_runs_own_figures(fitted):
    page = render_report(fitted)
    content, table = content_of(page), fitted.steps["fit"].tables["fit"]
    (curve,) = content["steps"][0]["fit"]["curves"]
    for heading in ("frequency_hz", "measured_db", "fitted_db", "lower_db", "upper_db", "truth_db"):
        np.testing.assert_allclose(curve[heading], np.asarray(table[heading]), rtol=1e-6)
    np.testing.assert_allclose(curve["residual_db"], table["measured_db"] - table["fitted_db"], rtol=1e-6)
    assert content["unknowns"]["name"] == list(fitted.netlist.space.names)
    assert 'class="fits"><h2>The fit explains its data' in verdict_of(page)


def test_the_same_netlist_gives_the_same_page_in_any_folder(fitted, tmp_path):
    page = render_report(finished(tmp_path / "elsewhere", FITTED))
    assert page == render_report(fitted)
    assert "elsewhere" not in page


def test_a_misfit_heads_the_page_and_taints_what_rests_on_it(tmp_path):
    page = render_report(finished(tmp_path, MISFIT))
    assert "<title>plant.plc: The fit does not explain its data</title>" in page
    assert 'class="misfit"><h2>The fit does not explain its data' in verdict_of(page)
    assert re.search("lies between .*Hz and .*Hz", verdict_of(page))
    tones = {step["name"]: step["tone"] for step in content_of(page)["steps"]}
    assert tones == {"fit": "misfit", "later": "misfit", "nominal": "unchecked", "rates": "misfit"}
    for question in ("What was found?", "Which rates?"):
        assert "Not known" in answer_to(question, page)
        assert not re.search(r"\d (dB|.?bit/s|m\b)", answer_to(question, page))


def test_an_undecided_fit_is_amber_and_its_findings_unconfirmed(fitted):
    page = render_report(undecided(fitted))
    assert 'class="undecided"><h2>The data cannot tell whether the model is right' in verdict_of(page)
    assert answer_to("What was found?", page).startswith("Unconfirmed.")


def test_a_prediction_that_misses_is_red(tmp_path):
    text = WIRING + 'measurement check of T -> X : file("ripple.csv")\npredict later against check\n'
    page = render_report(finished(tmp_path, text))
    assert 'class="misfit"><h2>The prediction of <code>later</code> misses' in verdict_of(page)


def test_rates_from_priors_are_called_an_assumption_and_exact_ones_are_not(tmp_path):
    guessed, exact = (render_report(finished(tmp_path, text)) for text in (MIMO, MIMO.replace(" +- 1 m", "")))
    assert re.match("An assumption, not a finding. .*priors.* link rates .*bit/s", answer_to("Which rates?", guessed))
    assert answer_to("Which rates?", exact).startswith("link rates T → X carries")


def test_only_what_the_data_narrowed_counts_as_found(fitted):
    names = list(fitted.steps["fit"].tables["parameters"]["name"])
    feed = np.array(names) == "feed.length"
    figures = {"mean": 10.0234, "lower": 9.9812, "upper": 10.0561, "narrowing": 0.9}
    columns = {heading: np.where(feed, figure, 0.1) for heading, figure in figures.items()}
    assert answer_to("What was found?", render_report(with_table(fitted, "parameters", **columns))) == (
        "calibrate fit feed.length is 10.023 m (95 %: 9.981 to 10.056). "
        "The data say little or nothing about 1 of the network&#x27;s 2 unknowns."
    )


def test_only_a_sure_type_counts_as_plugged_in(fitted):
    run = with_table(
        fitted,
        "types",
        load=["fan", "fan", "lamp", "lamp", "oven", "oven"],
        type=["motor", "open"] * 3,
        probability=[0.97, 0.03, 0, 1, 0.6, 0.4],
        in_use=[True, False, False, True, True, False],
    )
    assert answer_to("What is plugged in?", render_report(run)) == (
        "calibrate fit fan is of the type motor (97 % sure). lamp is unplugged (over 99 % sure). "
        "oven is not settled: it may be of the type motor (60 %) or unplugged (40 %)."
    )


def test_the_netlists_notes_are_in_the_opening_without_its_folder(tmp_path):
    run = finished(tmp_path, WIRING + "series choke from A to J on L : impedance(z = 5 ohm)\n")
    (note,) = run.netlist.notes
    answer = answer_to("Is the netlist as you meant it?", render_report(run))
    assert answer.startswith(f"plant.plc, line 10: {note.message.replace('`', '')}")


def test_twenty_traces_of_two_ports_stay_whole(fitted):
    fit = content_of(render_report(with_two_ports(fitted)))["steps"][0]["fit"]
    assert [len(curve["measured_db"]) for curve in fit["curves"]] == [1200] * 20
    assert {curve["quantity"] for curve in fit["curves"]} == {"S21", "S12", "S11", "S22"}


def test_all_pairs_of_a_hundred_outlets_are_on_the_page_and_each_outlet_sends_and_receives():
    run = covered_office()
    content, table = content_of(render_report(run)), run.steps["coverage"].tables["link"]
    link, ports = content["steps"][0]["link"], content["networks"][0]["ports"]
    for end in ("transmitter", "receiver"):
        assert [link["ports"][int(index)] for index in link["columns"][end]] == list(table[end])
    np.testing.assert_array_equal(link["columns"]["rate_bps"], table["rate_bps"])
    assert [port["sends"] and port["receives"] for port in ports] == [True] * 100


def test_a_simulation_claims_no_fit(tmp_path):
    page = render_report(finished(tmp_path, SIMULATED))
    assert 'class="unchecked"><h2>Not checked against measurements' in verdict_of(page)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(1, 5000), st.integers(8, 300), st.integers(1, 3))
def test_thinning_keeps_the_ends_and_the_extremes(length, points, count):
    curves = np.random.default_rng(length).normal(size=(count, length))
    curves[:, 1::7] = np.nan
    kept = extremes(curves, points)
    assert len(kept) <= points
    assert (np.diff(kept) > 0).all()
    assert {0, length - 1, *np.nanargmin(curves, axis=1), *np.nanargmax(curves, axis=1)} <= set(kept)


def test_every_notch_of_one_point_survives_in_a_long_curve():
    magnitudes = np.zeros((1, 200_000))
    magnitudes[0, 777::2000] = -60
    shown = family("transfer", transfer_table(magnitudes), 300_000)
    assert shown["thinnedFrom"] == 200_000
    assert len(shown["curves"][0]["magnitude_db"]) <= 2400
    assert np.count_nonzero(shown["curves"][0]["magnitude_db"] == -60) == 100


def test_thinned_carriers_keep_their_gaps():
    carriers = 1e3 * np.r_[1000:3000, 3101:6000]
    shown = family("carriers", {"frequency_hz": carriers, "slot": np.zeros(4899), "snr_db": np.ones(4899)}, 400)
    assert (shown["thinnedFrom"], list(shown["gaps"])) == (4899, [3050e3])


@pytest.mark.parametrize("slots", [2, 255, 256, 257])
def test_each_curve_keeps_its_own_rows(slots):
    magnitudes = np.arange(slots * 5.0).reshape(slots, 5)
    curves = family("transfer", transfer_table(magnitudes), 300_000)["curves"]
    assert [curve["slot"] for curve in curves] == list(range(slots))
    np.testing.assert_array_equal([curve["magnitude_db"] for curve in curves], magnitudes)


def test_a_huge_run_stays_under_ten_megabytes_and_names_every_unknown(fitted):
    rng, step, space = np.random.default_rng(0), fitted.steps["fit"].step, fitted.netlist.space
    steps = {
        f"s{k}": StepResult(replace(step, name=f"s{k}"), {"transfer": transfer_table(rng.normal(size=(60, 2000)))})
        for k in range(8)
    }
    unknowns = tuple(replace(space.unknowns[0], name=f"hall{k // 100}.cable{k}.length") for k in range(20_000))
    netlist = replace(fitted.netlist, space=replace(space, unknowns=unknowns))
    page = render_report(replace(fitted, netlist=netlist, steps=steps))
    content = content_of(page)
    assert len(page.encode()) < 10_000_000
    assert content["unknowns"]["name"] == [unknown.name for unknown in unknowns]
    assert [step["transfer"]["thinnedFrom"] for step in content["steps"]] == [2000] * 8


def test_a_loop_is_drawn_whole():
    ring = "cable ring from C to B : thin_wire(radius = 1 mm, length = 3 m)\n"
    twin = "cable twin from A to J : thin_wire(radius = 1 mm, length = 3 m)\n"
    (network,) = content_of(render_report(unrun(WIRING + ring + twin)))["networks"]
    names = [node["name"] for node in network["nodes"]]
    drawn = {wire["name"]: {names[end] for end in wire["ends"]} for wire in network["wires"]}
    assert drawn == {"feed": {*"AJ"}, "twin": {*"AJ"}, "onward": {*"JB"}, "stub": {*"JC"}, "ring": {*"CB"}}


def test_a_long_chain_is_cut_short_but_keeps_its_ports_and_counts_every_node():
    (network,) = content_of(render_report(unrun(chain(2500))))["networks"]
    nodes = network["nodes"]
    assert len(nodes) == 2000
    assert len(nodes) + sum(node["omitted"] for node in nodes) == 2501
    assert {port["name"]: nodes[port["node"]]["name"] for port in network["ports"]} == {"T": "N0", "X": "N2500"}
    assert len(network["wires"]) == len(nodes) - 1


def test_an_elements_colour_is_its_share_of_the_sensitivity(tmp_path):
    run = finished(tmp_path, WIRING + "sensitivity rank : oat\n")
    table = run.steps["rank"].tables["sensitivity"]
    shares = dict(zip(table["name"], table["share"], strict=True))
    scores = {wire["name"]: wire["scores"][0] for wire in content_of(render_report(run))["networks"][0]["wires"]}
    assert scores == pytest.approx({"feed": shares["feed.length"], "stub": shares["stub.length"], "onward": None})
