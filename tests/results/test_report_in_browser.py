import re
from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest
from playwright.sync_api import expect
from support.browser import (
    TEXT_FAULTS,
    assert_legible,
    choose,
    draw_all,
    in_view,
    letters,
    opened,
    printed,
    resize,
    saved,
    shown,
    traces,
    words_in,
)
from support.reports import MIMO, MISFIT, chain, covered_office, finished, undecided, unrun, with_two_ports
from support.runs import WIRING

from plcdsl.output.report.page import render_report
from plcdsl.results.records import StepResult

EVERYTHING = (
    WIRING.replace("impedance(z = 300 ohm)", "impedance(z = 300 ohm) | open").replace(
        "= 6 m +- 1 m", "~ lognormal(6 m, 1.1)"
    )
    + """receiver Y at B : resistor(R = 20 ohm)
measurement survey : synthetic(noise = 0.3 dB, seed = 4, phase = true)
scenario dark {
  remove lamp
}
sensitivity rank : oat
sensitivity shares : sobol(samples = 16)
calibrate fit
predict unlit of T -> X during dark
link rates : homeplug_av(noise = -90 dBm/Hz)
"""
)
PLOTS = {
    *("Measured and modelled", "Residuals of all curves", "Transfer function", "Steps and scenarios side by side"),
    *("Ports side by side", "Impulse response", "Access impedance", "Rates", "Signal-to-noise ratio of each carrier"),
    *("Prior and posterior", "Corner plot", "Ranking", "Probabilities", "Progress of the method"),
    "Mean and spread of each unknown",
}
WIDTHS = 1920, 390, 1280
MARKUP = "<img src=x onerror=alert(1)><b>&amp;$data<!--"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """With the traces that `vi` and `greedy` keep, which are too slow to run here."""
    run = finished(tmp_path_factory.mktemp("everything"), EVERYTHING)
    fit = run.steps["fit"]
    history = {"elbo": -1 / np.arange(1, 31), "proposed_crps_db": np.ones(5), "best_crps_db": np.ones(5)}
    history |= {"mean": fit.belief.x[:30], "sd": np.tile(fit.belief.x.std(axis=0), (30, 1))}
    return replace(run, steps={**run.steps, "fit": replace(fit, belief=replace(fit.belief, history=history))})


@pytest.fixture(scope="module")
def page(browser, run, tmp_path_factory):
    with opened(browser, render_report(run), tmp_path_factory.mktemp("page")) as page:
        yield page


@pytest.fixture(scope="module")
def office(browser, tmp_path_factory):
    with opened(browser, render_report(covered_office()), tmp_path_factory.mktemp("office")) as page:
        yield page


def test_every_figure_is_drawn_and_every_unknown_named(page, run):
    page.wait_for_function("() => 'whenIdle' in window")
    assert page.evaluate("const left = () => Figure.waiting.size, before = left(); whenIdle(); before - left()") == 1
    assert all(name in page.inner_text("body") for name in run.steps["fit"].tables["parameters"]["name"])
    for title in sorted(PLOTS):
        assert shown(page, title).locator(".js-plotly-plot .cartesianlayer :is(.trace path, image)").count(), title
    assert shown(page, "Wiring").locator("path.route").count() == 2


def test_selectors_pick_the_channel_the_phase_and_the_scenario(page, run):
    figure, table = shown(page, "Measured and modelled"), run.steps["fit"].tables["fit"]
    figure.locator("[name=channel]").select_option("T → Y")
    figure.locator("[name=part]").select_option("phase")
    rows = np.asarray(table["receiver"]) == "Y"
    for name in ("measured", "fitted"):
        np.testing.assert_allclose(traces(figure)[name], table[f"{name}_deg"][rows], rtol=1e-6)
    assert {"fit", "unlit (dark)"} <= traces(shown(page, "Steps and scenarios side by side")).keys()

    wiring = shown(page, "Wiring")
    assert wiring.locator("[data-name=lamp]").count() == 1
    wiring.locator("[name=scenario]").select_option("dark")
    assert wiring.locator("[data-name=lamp]").count() == 0


@pytest.mark.parametrize("width", WIDTHS)
def test_no_text_overlaps_or_is_cut_as_the_window_changes(page, width):
    resize(page, width)
    assert_legible(page)
    figure = shown(page, "Transfer function")
    assert 0 < figure.bounding_box()["width"] - figure.locator(".main-svg").first.bounding_box()["width"] < 50


def test_the_search_for_faults_finds_them(browser):
    page = browser.new_page()
    texts = ((10, 20, "first"), (20, 24, "second"), (90, 60, "third"), (10, 60, "fine"))
    page.set_content("<svg width=100>" + "".join(f"<text x={x} y={y}>{text}</text>" for x, y, text in texts) + "</svg>")
    assert page.locator("body").evaluate(TEXT_FAULTS) == ["overlap: second | first", "cut: third"]
    page.close()


def test_every_figure_names_its_step_scenario_and_channel(page):
    draw_all(page)
    subjects = page.locator("figure").evaluate_all("all => all.map((each) => each.querySelector('.subject').innerText)")
    assert len(subjects) > len(PLOTS)
    assert [words for words in subjects if not re.match("Steps? .* · scenarios? .* · .*(channel|port)", words)] == []


def test_the_channel_stays_from_step_to_step_or_the_figure_says_why_not(page):
    figure = shown(page, "Transfer function")
    choose(figure, channel="T → Y")
    choose(figure, step="unlit (dark)")
    assert figure.locator(".notice").inner_text() == "“T → Y” is not in this step, so “T → X” shows instead."
    choose(figure, step="fit")
    assert figure.locator(".subject").inner_text() == "Step fit · scenario as declared · channel T → X"
    assert figure.locator(".notice").count() == 0


def test_a_step_that_lacks_the_channel_is_named_beside_the_others(page):
    figure = shown(page, "Steps and scenarios side by side")
    choose(figure, channel="T → Y")
    assert figure.locator(".notice").inner_text() == "Not drawn, as “T → Y” is not in it: step unlit (dark)."
    choose(figure, channel="T → X")
    assert figure.locator(".notice").count() == 0


def test_a_lognormal_prior_reads_as_it_was_written(page):
    assert "lognormal(6 m, 1.1)" in shown(page, "Every unknown").locator("td[data-heading=Prior]").all_text_contents()


def test_a_print_from_a_wide_window_has_whole_axes_and_tables_and_no_text_under_7_pt(page):
    resize(page, 1920)
    page.evaluate("""() => addEventListener("beforeprint", () => {
        const texts = (root, parts) => [...root.querySelectorAll(parts)].map((part) => part.textContent);
        window.onPaper = [...document.querySelectorAll("figure")].map((figure) => ({
            heading: figure.querySelector("h3").textContent + figure.querySelector(".subject").textContent,
            parts: texts(figure, "td, .xtick, .ytick, .g-xtitle, .g-ytitle, .sheet text"),
            right: figure.querySelector(".main-svg, table, .sheet svg").getBoundingClientRect().right,
            edge: figure.getBoundingClientRect().right,
        }));
    })""")
    pieces = printed(page)
    assert min(piece.size for piece in pieces) >= 7
    pages = [letters("".join(piece.words for piece in own)) for _, own in groupby(pieces, lambda piece: piece.page)]
    figures = page.evaluate("onPaper")
    assert len(figures) > len(PLOTS)
    for figure in figures:
        (own,) = (text for text in pages if letters(figure["heading"]) in text)
        assert figure["parts"] and figure["right"] <= figure["edge"]
        assert [part for part in figure["parts"] if letters(part) not in own] == [], figure["heading"]
    assert shown(page, "Transfer function").locator(".main-svg").first.bounding_box()["width"] > 1400


def test_a_saved_picture_says_what_it_shows_and_rests_on(page):
    figure = shown(page, "Transfer function")
    choose(figure, step="unlit (dark)")
    words = words_in(saved(page, figure, "SVG"))
    basis = figure.locator(".basis").first.inner_text()
    assert "“fit”" in basis
    for expected in ("plant.plc", "Step unlit · scenario dark · channel T → X", basis, "95 % band", "H (dB)"):
        assert expected in words
    assert saved(page, figure, "PNG").startswith(b"\x89PNG")


def test_a_logarithmic_axis_has_ticks_at_any_zoom(page):
    figure = shown(page, "Transfer function")
    choose(figure, axis="log")
    for ends in ((7.2e6, 9.5e6), (3.101e6, 3.102e6), (2.1e6, 22e6), (1e2, 1e12)):
        zoom = "(plot, range) => Plotly.relayout(plot, { 'xaxis.range': range }).then(() => {})"
        figure.locator(".js-plotly-plot").evaluate(zoom, np.log10(ends).tolist())
        ticks = figure.locator(".xtick text").all_text_contents()
        assert len(set(ticks)) == len(ticks) >= 2, ends
        assert figure.evaluate(TEXT_FAULTS) == []


def test_a_type_is_never_certain(page, run):
    assert max(run.steps["fit"].tables["types"]["probability"]) > 0.995
    expect(shown(page, "Probabilities").locator(".annotation")).to_contain_text("over 99 %")


def test_sobol_indices_show_with_their_intervals(page, run):
    figure, table = shown(page, "Ranking"), run.steps["shares"].tables["sensitivity"]
    choose(figure, step="shares")
    drawn = figure.locator(".js-plotly-plot").evaluate("plot => plot.data.map((bars) => [bars.x, bars.error_x.array])")
    expected = [
        [table[index], table[end] - table[index]] for index, end in (("share", "upper"), ("total", "total_upper"))
    ]
    np.testing.assert_allclose(drawn, 100 * np.array(expected), atol=1e-4)


def test_every_selector_takes_its_last_option(page):
    draw_all(page)
    script = """figure => [...figure.querySelectorAll("select")].map(({ name }) => name).filter((name) => {
        const find = () => figure.querySelector(`[name="${name}"]`), select = find();
        if (!select) return false;
        select.selectedIndex = select.length - 1;
        select.dispatchEvent(new Event("change"));
        return find() === select || find().value !== select.value;
    })"""
    assert page.locator("select").count() > 20
    assert [stuck for figure in page.locator("figure").all() for stuck in figure.evaluate(script)] == []
    assert_legible(page)


@pytest.mark.parametrize("width", WIDTHS)
def test_a_hundred_outlets_are_legible_folded_and_unfolded(office, width):
    resize(office, width)
    wiring = shown(office, "Wiring")
    wiring.get_by_role("button", name="Fold all", exact=True).click()
    assert wiring.locator("[data-circuit]").count() == 4
    assert_legible(office)
    wiring.get_by_role("button", name="Unfold all").click()
    assert_legible(office)
    lines = """cells => cells.map((cell) => {
        const name = document.createRange();
        name.selectNodeContents(cell);
        return name.getClientRects().length;
    })"""
    assert set(office.locator("td:first-child").evaluate_all(lines)) == {1}
    labels = wiring.locator(".network text").all_text_contents()
    assert [labels.count(name) for name in ("left", "right", "corridor", "fuse", "run")] == [48, 48, 4, 12, 48]
    assert wiring.locator('[data-name="main"] text').bounding_box()["height"] >= 11


def test_a_study_has_one_figure_for_its_values_and_a_column_for_each_scenario(browser, tmp_path):
    text = """conductors L, N
sweep linear(start = 2 MHz, stop = 20 MHz, points = 20)
param drop = 6 m
outlet o[1..3]
for k in 1..2 { cable c[k] from o[k] to o[k + 1] : thin_wire(radius = 1 mm, length = k * drop) }
modem m[1] at o[1] : resistor(R = 50 ohm)
modem m[2] at o[2] : resistor(R = 50 ohm)
scenario lit { load lamp at o[3] : impedance(z = 10 ohm) }
simulate curves of m[1] -> m[2] for drop in linear(1 m, 30 m, 30)
link rates of m[1] -> m[2] for drop in [9 m, 1 m, 5 m] : g3_fcc(psd = -40 dBm/Hz, noise = -60 dBm/Hz)
deploy both of m[2] -> m[1] during declared, lit : g3_fcc(psd = -40 dBm/Hz, noise = -60 dBm/Hz, demand = 1 kbit/s)
"""
    with opened(browser, render_report(finished(tmp_path, text)), tmp_path) as page:
        assert list(traces(shown(page, "Transfer function at each value"))) == [f"drop = {k} m" for k in range(1, 31)]
        assert len(traces(shown(page, "Rate at each value"))["median"]) == 3
        expect(shown(page, "Scenarios side by side")).to_contain_text("both[lit]")
        expect(shown(page, "Wiring").locator(".subject")).to_contain_text("m[2]")


def test_a_circuit_folds_and_a_search_opens_it_again(office):
    wiring = shown(office, "Wiring")
    wiring.get_by_role("button", name="Fold all", exact=True).click()
    wiring.locator('[data-circuit="east"]').click()
    assert "8 outlets" in wiring.locator('[data-circuit="east.room2"]').text_content()
    wiring.locator('[data-circuit="east"]').press("Enter")
    assert wiring.locator('[data-circuit="east.room2"]').count() == 0
    wiring.get_by_role("searchbox").press_sequentially("room3.pc")
    wiring.get_by_role("searchbox").press("Enter")
    assert wiring.locator("output").inner_text().startswith("2 of 4")
    wiring.get_by_role("searchbox").fill("SOUTH.room3.pc")
    assert in_view(wiring, '[data-name="south.room3.pc"]') == [True]
    before = wiring.locator(".network").bounding_box()["width"]
    wiring.get_by_role("button", name="Zoom in").click()
    assert wiring.locator(".network").bounding_box()["width"] > 1.2 * before
    wiring.get_by_role("button", name="Whole").click()
    assert in_view(wiring, ".network") == [True]


def test_choosing_a_channel_brings_its_path_into_view_and_rates_colour_the_wiring(office):
    wiring = shown(office, "Wiring")
    choose(wiring, **{"from": "north.room1.a.left", "to": "south.room3.d.right"})
    assert in_view(wiring, '[data-name="south.room3.d.right"]') == [True]
    assert wiring.locator(".route").count() == 10  # of eleven elements, one lies within a folded circuit
    wiring.get_by_role("button", name="north.room1.a.left", exact=True).click()
    assert in_view(wiring, '[data-name="north.room1.a.left"]') == [True]
    assert "26 Mbit/s" in wiring.locator(".network text").all_text_contents()
    assert "8 not reached" in wiring.locator('[data-circuit="west.room1"]').text_content()
    strokes = [
        wiring.locator(f'[data-name="{wing}.drop"] path').get_attribute("stroke") for wing in ("north", "east", "west")
    ]
    assert len(set(strokes)) == 3
    words = words_in(saved(office, wiring, "SVG"))
    assert all(part in words for part in ("north.room1.a.left → south.room3.d.right", "priors", "not reached", "ring2"))


def test_the_matrix_holds_every_pair_and_a_cell_opens_its_path(office):
    figure = shown(office, "Rates between all ports")
    reached, missed = figure.locator(".js-plotly-plot").evaluate("plot => plot.data.map(({ z }) => z)")
    expected = np.where(np.eye(100), np.nan, np.arange(1, 101))
    np.testing.assert_allclose(np.array(reached, float)[:, :75], expected[:, :75])
    assert np.array_equal(np.isfinite(np.array(missed, float)), np.isfinite(expected) & (expected > 75))
    cells = figure.locator(".nsewdrag")
    size = cells.bounding_box()
    cells.click(position={"x": 0.255 * size["width"], "y": 0.005 * size["height"]}, force=True)
    expect(shown(office, "Wiring").locator(".subject")).to_contain_text("channel north.corridor → east.corridor")


def test_the_longest_chain_is_drawn(browser, tmp_path):
    with opened(browser, render_report(unrun(chain(1999))), tmp_path) as page:
        assert shown(page, "Wiring").locator(".route").count() == 1999


def test_on_a_phone_mimo_and_slots_can_be_picked_and_a_swipe_scrolls(browser, tmp_path):
    run = finished(tmp_path, MIMO)
    table = {heading: np.asarray(column) for heading, column in run.steps["expected"].tables["transfer"].items()}
    with opened(browser, render_report(run), tmp_path, 390, has_touch=True, is_mobile=True) as page:
        expect(page.locator("#verdict h2")).to_have_css("background-color", "rgb(68, 86, 107)")
        assert re.search(r"T → X: [\d.]+ Mbit/s", shown(page, "Rates").locator(".annotation").text_content())
        figure = shown(page, "Transfer function")
        choose(figure, entry="out 2, in 1", slot="slot 3")
        rows = (table["output"] == 2) & (table["input"] == 1) & (table["slot"] == 3)
        np.testing.assert_allclose(traces(figure)["mean"], table["magnitude_db"][rows], rtol=1e-6)
        assert figure.locator(".subject").inner_text().endswith("T → X · out 2, in 1 · slot 3")
        plot = figure.locator(".js-plotly-plot")
        plot.evaluate("plot => Plotly.relayout(plot, { 'xaxis.range': [6.5, 7] }).then(() => {})")
        for slot in ("slot 1", "slot 2"):
            choose(figure, slot=slot)
            assert plot.evaluate("plot => plot.layout.xaxis.range") == [6.5, 7]
        figure.get_by_role("button", name="Reset").click()
        assert plot.evaluate("plot => plot.layout.xaxis.range[0]") < 6
        choose(figure, entry="all together")
        assert_legible(page)

        area, touch = (
            shown(page, "Transfer function").locator(".nsewdrag").bounding_box(),
            page.context.new_cdp_session(page),
        )
        ticks, before = figure.locator(".ytick text").all_text_contents(), page.evaluate("scrollY")
        for kind, rise in (("touchStart", 0), *(("touchMove", 30 * k) for k in range(1, 6))):
            point = {"x": area["x"] + 100, "y": area["y"] + 200 - rise}
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        assert page.evaluate("scrollY") > before + 50
        assert figure.locator(".ytick text").all_text_contents() == ticks


def test_an_undecided_fit_of_whole_two_ports_is_amber(browser, run, tmp_path):
    fitted = with_two_ports(undecided(replace(run, steps={"fit": run.steps["fit"]})))
    with opened(browser, render_report(fitted), tmp_path, 390) as page:
        expect(page.locator("#verdict h2")).to_have_css("background-color", "rgb(154, 91, 0)")
        figure = shown(page, "Measured and modelled")
        choose(figure, quantity="S22")
        assert np.mean(traces(figure)["fitted"]) == pytest.approx(-30, abs=0.1)
        assert "Unconfirmed" in words_in(saved(page, figure, "SVG"))
        shown(page, "Residuals of all curves")
        assert page.locator("#fit").evaluate(TEXT_FAULTS) == []


def test_a_failed_fit_opens_with_its_worst_curve(browser, run, tmp_path):
    """The correction hides the misfit, which lies in the last quantity of the third channel."""
    fit = with_two_ports(run).steps["fit"]
    table, verdict = fit.tables["fit"], replace(fit.summary.verdict, verdict="misfit", misfit_measurement="survey")
    is_worst = (table["quantity"] == "S22") & (table["receiver"] == "first_floor.meeting_room2.window")
    table = table | {f"uncorrected_{unit}": table["fitted_db"] + 1 + 4 * is_worst for unit in ("db", "deg")}
    fit = replace(fit, tables={"fit": table}, summary=replace(fit.summary, verdict=verdict))
    with opened(browser, render_report(replace(run, steps={"fit": fit})), tmp_path) as page:
        assert shown(page, "Measured and modelled").locator(".subject").inner_text().endswith("room2.window · S22")


def test_a_misfit_is_marked_and_names_stay_text(browser, tmp_path):
    """The language allows no markup in names, so they are put in afterwards."""
    run = finished(tmp_path, MISFIT.split("link")[0], f"{MARKUP}.plc")
    name = f"</script>{MARKUP}"
    later = run.steps["later"]
    steps = {**run.steps, "later": replace(later, step=replace(later.step, name=name), notes=(name,))}
    with opened(browser, render_report(replace(run, steps=steps)), tmp_path) as page:
        assert page.inner_text("h1") == f"{MARKUP}.plc"
        assert "does not explain its data" in page.inner_text("#verdict h2")
        assert page.inner_text("#verdict").count(name) == 2
        fit = shown(page, "Measured and modelled")
        assert "Do not rely on this" in fit.inner_text()
        assert fit.locator(".shapelayer path").count() == 1
        drawn = {name: np.array(curve) for name, curve in traces(fit).items()}
        np.testing.assert_allclose(drawn["residual"], drawn["measured"] - drawn["netlist alone"], atol=1e-4)
        assert np.std(drawn["residual"]) > 2 * np.std(drawn["measured"] - drawn["fitted with a correction"])
        assert name in shown(page, "Steps and scenarios side by side").locator(".key button").all_text_contents()
        assert name in words_in(saved(page, shown(page, "Steps and scenarios side by side"), "SVG"))
        assert page.locator("img, b").count() == 0


def test_routes_repeaters_noise_and_scenarios(browser, tmp_path):
    text = "conductors L, N\noutlet A, B, C\nnoise buzz at B : level(-90 dBm/Hz)\nscenario quiet {\nremove buzz\n}\n"
    for start, end, modem in (("A", "B", "hub at A"), ("B", "C", "far at C")):
        text += f"cable {start}{end} from {start} to {end} : "
        text += "rlgc(length = 20 m, L = 250 nH/m, C = 100 pF/m, R = 25 ohm/m)\n"
        text += f"modem {modem} : resistor(R = 50 ohm)\n"
    text += "deploy plan of far -> hub : homeplug_av(noise = -110 dBm/Hz, demand = 5 Mbit/s, repeaters = 1)\n"
    text += "link loud : homeplug_av(noise = indoor_best)\nlink calm during quiet : homeplug_av(noise = indoor_best)\n"
    with opened(browser, render_report(finished(tmp_path, text)), tmp_path, 390) as page:
        expect(page.locator("#verdict")).to_contain_text("is met with a repeater at B")
        wiring = shown(page, "Wiring")
        expect(wiring).to_contain_text("The route is far → B → hub.")
        marks = {kind: wiring.locator(f".network [data-symbol={kind}]") for kind in ("repeater", "modem", "noise")}
        assert [mark.count() for mark in marks.values()] == [1, 2, 1]
        shapes = {mark.first.get_attribute("d") for mark in marks.values()}
        key, picture = wiring.locator(".key"), saved(page, wiring, "SVG")
        assert len(shapes) == 3 and shapes < set(
            key.locator("path").evaluate_all("all => all.map((a) => a.getAttribute('d'))")
        )
        assert "source of noise modem new repeater" in words_in(picture)
        assert picture.count(b'data-symbol="repeater"') == 2  # in the key and in the drawing
        expect(wiring.locator(".route")).to_have_count(2)
        expect(shown(page, "Routes to the gateway").locator("td").nth(1)).to_have_text("★ B")
        expect(shown(page, "Sources of noise")).to_contain_text("buzz: ")
        expect(shown(page, "Scenarios side by side").locator("td[data-heading='calm (quiet)']")).to_have_count(2)
        assert_legible(page)


def test_changes_and_findings_are_marked_on_the_wiring_beside_their_echoes_and_suggestions(browser, tmp_path):
    text = """conductors L, N
sweep linear(start = 1 MHz, stop = 30 MHz, points = 60)
outlet A, B, C
ports : resistor(R = 50 ohm)
type wire = round(radius = 1 mm, permittivity = 3, loss_tangent = 0.02)
cable feed from A to B : wire(length = 10 m)
cable back from C to B : wire(length = 20 m)
scenario wet {
  remove back
  junction spot
  cable near from C to spot : wire(length = 5 m)
  cable far from spot to B : wire(length = 15 m)
  load water at spot : impedance(z = 1 / (s * 40 pF))
}
measurement before of A : synthetic(noise = 0.03 dB, phase = true)
measurement after of A during wet : synthetic(noise = 0.03 dB, phase = true)
compare since using before against after
"""
    run = finished(tmp_path, text)
    since = run.steps["since"]
    found = {"kind": ["branch"] * 2, "node": ["B", "A"], "element": ["", "feed"], "distance_m": [np.nan, 2.0]}
    found |= {"length_m": [7.5, 6.0], "probability": [0.796, 0.204], "end": ["open"] * 2, "name": ["found_1"] * 2}
    advice = {"rank": [1], "transmitter": ["A"], "receiver": ["C"], "doubt_db": [0.25]}
    made_up = {
        name: StepResult(replace(since.step, name=name), {name: {key: np.array(cells) for key, cells in table.items()}})
        for name, table in {"findings": found, "suggestions": advice}.items()
    }
    with opened(browser, render_report(replace(run, steps={**made_up, "since": since})), tmp_path) as page:
        expect(page.locator("#verdict")).to_contain_text("CHANGED: the cable back, 5.0 m from C, is damaged")
        expect(page.locator("#verdict")).to_contain_text("The netlist lacks an open branch of 7.5 m")
        wiring = shown(page, "Wiring")
        expect(wiring.locator('[data-name="back"]')).to_contain_text("damage at 5.0 m")
        mark, near, far = (
            wiring.locator(part).bounding_box()["x"] for part in (".mark", "[data-name=B] path", "[data-name=C] path")
        )
        assert 0.65 < (mark - near) / (far - near) < 0.9  # the cable is drawn from its `to` end
        choose(wiring, marks="findings")
        expect(wiring.locator("[data-name=B] ~ .line").first).to_contain_text("found branch of 7.5 m, 79 %")
        chances = shown(page, "What the plan lacks").locator("td[data-heading=Probability]")
        expect(chances).to_have_text(["79 %", "20 %"])
        expect(wiring.locator('[data-name="feed"]')).to_contain_text("or found branch of 6.0 m at 2.0 m, 20 %")
        expect(shown(page, "Echoes").locator(".key")).to_have_text("beforeafterdifference")
        expect(shown(page, "What to measure next")).to_contain_text("1. A → C0.25 dB rms")
        for width in (1280, 390):
            resize(page, width)
            assert_legible(page)


def test_a_trend_is_plotted_by_date_and_marked_on_the_wiring(browser, tmp_path):
    text = """conductors L, N
sweep linear(start = 1 MHz, stop = 30 MHz, points = 60)
outlet A, B
ports : resistor(R = 50 ohm)
cable to_gate from A to B : round(radius = 1 mm, permittivity = 3, loss_tangent = 0.02, length = 10 m)
for k in 1..2 {
  scenario loose[k] { insert joint before to_gate on L : impedance(z = k * 2 ohm) }
}
measurement m1 of A : synthetic(noise = 0.03 dB, phase = true)
measurement m2 of A during loose[1] : synthetic(noise = 0.03 dB, phase = true)
measurement m3 of A during loose[2] : synthetic(noise = 0.03 dB, phase = true)
track year using m1, m2, m3
"""
    run = finished(tmp_path, text)
    dates = np.array(["2027-01-01", "2027-02-01", "2027-04-01"])
    year = replace(run.steps["year"], tables={**run.steps["year"].tables})
    year.tables["trend"] = {**year.tables["trend"], "date": dates}
    with opened(browser, render_report(replace(run, steps={"year": year})), tmp_path) as page:
        expect(shown(page, "Wiring").locator('[data-name="to_gate"]')).to_contain_text("joint at")
        trends = shown(page, "Trends")
        expect(trends).to_contain_text("Resistance gained (Ω)")
        expect(trends.locator(".point")).to_have_count(3)
        for width in (1280, 390):
            resize(page, width)
            assert_legible(page)
