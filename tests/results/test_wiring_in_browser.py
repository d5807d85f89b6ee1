"""The drawing shows the wiring that was found, and a long feeder can be read on a phone and on paper."""

from dataclasses import replace
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support.browser import assert_legible, choose, in_view, letters, opened, printed, resize, shown
from support.reports import finished, unrun

from plcdsl.output.report.page import render_report
from plcdsl.output.summary.closing import closing_lines

STREET = (Path(__file__).parents[2] / "examples" / "street.plc").read_text("utf-8")
# The seed draws `kitchen`, L2 and no heater. The lamp is too small to show.
DOUBTED = """conductors L1, L2, N
sweep linear(start = 2 MHz, stop = 20 MHz, points = 60)
type wire = thin_wire(radius = 1 mm)
panel board
outlet hall, kitchen, shed
cable to_hall from board to hall : wire(length = 8 m)
cable to_kitchen from board to kitchen : wire(length = 13 m)
choice tee = hall | kitchen
choice phase = L1 | L2
cable spur from tee to shed on phase, N : wire(length = 10 m +- 0.1 m)
load heater at shed : impedance(z ~ uniform(30 ohm, 40 ohm)) | absent
load fan at hall on L1, N : motor | impedance(z = 100 ohm)
load lamp at hall on L1, N : impedance(z = 1000 Mohm) | absent
transmitter T at board on L1, N : resistor(R = 50 ohm)
receiver X at shed : resistor(R = 50 ohm)
measurement survey : synthetic(noise = 0.1 dB, seed = 12)
calibrate fit
"""
ENDS = """wire => [0, wire.getTotalLength()].map((along) => {
    const { x, y } = wire.getPointAtLength(along), isThere = ({ e, f }) => Math.hypot(e - x, f - y) < 1;
    const symbols = [...wire.ownerSVGElement.querySelectorAll(".place > [data-name] > [data-symbol]")];
    return symbols.find((symbol) => isThere(symbol.transform.baseVal[0].matrix)).parentNode.dataset.name;
}).sort()"""


def ends_of(wires):
    return [wire.evaluate(ENDS) for wire in wires.all()]


def smallest_name(wiring):
    """In px on the screen."""
    script = "all => Math.min(...all.map((text) => text.getAttribute('font-size') * text.getScreenCTM().a))"
    return wiring.locator(".viewport text").evaluate_all(script)


@pytest.fixture(scope="module")
def doubted(tmp_path_factory):
    return finished(tmp_path_factory.mktemp("doubted"), DOUBTED)


@pytest.fixture(scope="module")
def street(tmp_path_factory):
    """With a scenario in which all rates are lower."""
    weak = "scenario damp { load leak at substation on L1, N : impedance(z = 0.002 ohm) }\n"
    weak += "link weak of concentrator during damp : g3_fcc(psd = -40 dBm/Hz, noise = -85 dBm/Hz)\n"
    return finished(tmp_path_factory.mktemp("street"), STREET + weak)


@pytest.fixture(scope="module")
def street_page(browser, street, tmp_path_factory):
    with opened(browser, render_report(street), tmp_path_factory.mktemp("page")) as page:
        yield page


def test_each_choice_is_answered_in_the_summary_the_opening_a_table_and_the_drawing(browser, doubted, tmp_path):
    summary = "\n".join(closing_lines(doubted)).replace("`", "")
    with opened(browser, render_report(doubted), tmp_path) as page:
        opening = page.inner_text("#verdict").replace("\N{NO-BREAK SPACE}", " ")
        for answer in ("tee is kitchen", "phase is L2", "heater is absent"):
            assert f"{answer} (over 99 % sure)." in summary and f"{answer} (over 99 % sure)." in opening
        assert "lamp is not settled" in summary and "lamp is not settled" in opening
        rows = [row.split("\t") for row in shown(page, "Choices").locator("tbody tr").all_inner_texts()]
        assert ["phase", "L2", "over 99 %", "", "L2"] in rows

        wiring = shown(page, "Wiring")
        assert ends_of(wiring.locator("[data-name=spur] .wire")) == [["kitchen", "shed"]]
        assert wiring.locator(".doubtful").count() == 0
        expect(wiring.locator("[data-name=spur]")).to_contain_text("phase L2 (over 99 %)")
        expect(wiring.locator("[data-name=heater]")).to_contain_text("absent (over 99 %)")
        expect(wiring.locator("figcaption")).to_contain_text("to_kitchen, spur")

        unknowns = shown(page, "Every unknown").locator("tbody tr").all_inner_texts()
        assert any(name.startswith("fan.motor.") for name in doubted.netlist.space.names)
        assert [row.split()[0] for row in unknowns if "not in use" in row] == ["heater.z"]
        assert_legible(page)


def test_wiring_that_no_fit_has_settled_is_drawn_at_each_place_as_doubtful(browser, doubted, tmp_path):
    with opened(browser, render_report(replace(doubted, steps={})), tmp_path) as page:
        wiring = shown(page, "Wiring")
        assert sorted(ends_of(wiring.locator(".wire.doubtful"))) == [["hall", "shed"], ["kitchen", "shed"]]
        assert "not certain" in wiring.locator(".key").inner_text()
        assert "loop" not in wiring.inner_text()


def test_a_circuit_that_feeds_a_part_of_another_closes_no_loop(browser, tmp_path):
    text = """conductors L, N
type wire = thin_wire(radius = 1 mm, length = 3 m)
panel board
circuit north { outlet a }
circuit south { outlet b, c }
cable w1 from board to north.a : wire
cable w2 from board to south.b : wire
cable w3 from north.a to south.c : wire
scenario ring { cable w4 from south.b to south.c : wire }
"""
    with opened(browser, render_report(unrun(text)), tmp_path) as page:
        wiring = shown(page, "Wiring")
        for button in ("Fold all", "Unfold all"):
            wiring.get_by_role("button", name=button, exact=True).click()
            assert wiring.locator(".wire").count() == 3
            assert wiring.locator(".wire.loop").count() == 0 and "loop" not in wiring.inner_text()
        choose(wiring, scenario="ring")
        assert wiring.locator(".wire.loop").count() > 0 and "closes a loop" in wiring.inner_text()


def test_the_summary_names_the_unreached_meters_first_and_a_shared_caveat_once(street):
    lines = list(closing_lines(street))
    assert lines[1].startswith("  NOT reached from `concentrator`: `street.no12.meter`")
    missed = [line for line in lines if "NOT reached from" in line]
    assert len(missed) == 2 and not any(" more" in line for line in missed)
    assert sum("priors alone" in line for line in lines) == 1


@pytest.mark.parametrize("width", [1280, 390])
def test_a_long_route_keeps_its_names_legible_and_the_unreached_meters_show_in_red(street_page, width):
    resize(street_page, width)
    wiring = shown(street_page, "Wiring")
    choose(wiring, colour="routes: relayed", **{"from": "street.no13.meter"})
    assert smallest_name(wiring) >= 9
    assert in_view(wiring, '[data-name="street.no13.meter"]') == [True]
    wiring.get_by_role("button", name="concentrator").click()
    assert in_view(wiring, "[data-name=concentrator]") == [True]
    choose(wiring, colour="rate: direct")
    missed = wiring.locator(".viewport text", has_text="not reached")
    assert missed.evaluate_all("all => all.map((text) => text.getAttribute('fill'))") == ["#b91c1c"] * 3
    assert any(in_view(wiring, "text:has-text('not reached')")) and smallest_name(wiring) >= 9
    assert wiring.locator(".flag button").all_inner_texts() == [f"street.no{k}.meter" for k in (12, 13, 14)]


def test_all_scenarios_share_one_scale_of_colours(street_page, street):
    assert max(street.steps["weak"].tables["link"]["rate_bps"]) < 0.9 * max(
        street.steps["direct"].tables["link"]["rate_bps"]
    )
    wiring, scales = shown(street_page, "Wiring"), []
    for scenario in ("damp", "as declared"):
        choose(wiring, scenario=scenario)
        scales.append(wiring.locator(".key > span", has_text="bit/s").all_inner_texts())
    assert scales[0] == scales[1] and len(scales[0]) == 4


def test_a_long_feeder_prints_on_sheets_with_every_name_and_every_row_but_no_priors(street_page):
    resize(street_page, 1920)
    names = shown(street_page, "Wiring").locator(".viewport text").all_text_contents()
    pieces = printed(street_page)
    assert min(piece.size for piece in pieces) >= 7
    text = letters("".join(piece.words for piece in pieces))
    drawing, rest = text.split("Sheet1of")[1].split("Routestothegateway")
    assert [name for name in names if letters(name) not in drawing] == []
    noise = rest.split("Sourcesofnoise")[1]
    assert all(f"street.no{k}.meter" in noise for k in range(1, 21))
    assert "service.length" not in text
