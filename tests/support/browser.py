"""Opens a report in Chromium, and looks at it as a reader would."""

import io
import math
import unicodedata
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

TEXT_FAULTS = (Path(__file__).parent / "text_faults.js").read_text("utf-8")


@contextmanager
def opened(browser, text, folder, width=1280, **device):
    """Fails on any error, dialog or request for another file."""
    (path := folder / "report.html").write_text(text, "utf-8")
    page, faults = browser.new_page(viewport={"width": width, "height": 800}, offline=True, **device), []
    page.set_default_timeout(90_000)
    page.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda sent: sent.url.startswith((path.as_uri(), "data:", "blob:")) or faults.append(sent.url))
    page.add_init_script("requestIdleCallback = (draw) => (window.whenIdle = draw)")  # to spare the processor
    page.goto(path.as_uri())
    yield page
    page.close()
    assert faults == []


def shown(page, title):
    figure = page.locator(f'figure[aria-label="{title}"]')
    figure.evaluate("node => node.scrollIntoView()")
    page.locator(f'figure[aria-label="{title}"]:not(.waiting)').wait_for()
    return figure


def draw_all(page):
    page.evaluate("Figure.waiting.forEach((figure) => figure.redraw())")


def resize(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")


def assert_legible(page):
    draw_all(page)
    assert page.evaluate("document.documentElement.scrollWidth <= document.documentElement.clientWidth")
    assert [*page.locator("header").evaluate(TEXT_FAULTS), *page.locator("main").evaluate(TEXT_FAULTS)] == []


def choose(figure, **choices):
    for name, option in choices.items():
        figure.locator(f"select[name={name}]").select_option(option)


def saved(page, figure, kind):
    with page.expect_download() as download:
        figure.get_by_role("button", name=f"Save {kind}").click()
    return download.value.path().read_bytes()


def words_in(picture):
    return " ".join(" ".join(ElementTree.fromstring(picture).itertext()).split())


def in_view(wiring, selector):
    """For each match, whether it lies wholly within the drawing's frame."""
    script = """parts => parts.map((part) => {
        const [own, frame] = [part, part.closest(".viewport")].map((node) => node.getBoundingClientRect());
        return own.left >= frame.left && own.right <= frame.right && own.top >= frame.top && own.bottom <= frame.bottom;
    })"""
    return wiring.locator(selector).evaluate_all(script)


def traces(figure):
    script = "plot => Object.fromEntries(plot.data.map((trace) => [trace.name, trace.y]))"
    return figure.locator(".js-plotly-plot").evaluate(script)


class Printed(NamedTuple):
    """A piece of text on paper. Lengths are in points."""

    words: str
    size: float
    page: int
    x: float


def printed(page):
    """The text of a print to A4, from the PDF itself."""
    from pypdf import PdfReader

    pieces = []
    for number, sheet in enumerate(PdfReader(io.BytesIO(page.pdf(format="A4"))).pages):

        def note(words, current, text, font, size, number=number):
            scale, x = math.hypot(*current[:2]) * math.hypot(*text[:2]), text[4] * current[0] + text[5] * current[2]
            if words.strip():
                pieces.append(Printed(words.strip(), size * scale, number, x + current[4]))

        sheet.extract_text(visitor_text=note)
    return pieces


def letters(words):
    """Since a PDF splits words where it likes, and joins some letters."""
    return "".join(unicodedata.normalize("NFKC", words).split())
