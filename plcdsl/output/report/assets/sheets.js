// A drawing on paper. One that is too large to be read on one page is cut into sheets that overlap.

const PRINT_ZOOM = 0.87, // at which the smallest names have 7 pt
  SHEET_HEIGHT = 680, // px, which leaves room for the figure's heading on A4 and Letter
  SHEET_OVERLAP = 24,
  MOST_SHEETS = 12;

// Stretches of at most `size` that cover `low` to `high`. Each of the `spans` lies whole in at least one.
function stretches(spans, low, high, size) {
  const found = [];
  for (let start = low; ;) {
    const end = Math.min(start + size, high);
    found.push([start, end]);
    if (end === high) return found;
    const [firstCut] = extent(spans.filter(([from, to]) => from < end && to > end).map(([from]) => from));
    start = Math.max(Math.min(end, firstCut) - SHEET_OVERLAP, start + size / 4);
  }
}

// `picture` must be in the page, so that its parts can be measured. A sheet leaves out the names that its edge would cut.
function sheetsOf(picture, width) {
  const measured = (selector) =>
    [...picture.querySelectorAll(selector)].map((part) => {
      const box = part.getBBox();
      return { across: [box.x, box.x + box.width], down: [box.y, box.y + box.height] };
    });
  const [texts, wires] = [measured("text"), measured(".wire")],
    whole = picture.viewBox.baseVal;
  const zoom = Math.max(PRINT_ZOOM, Math.min(1, width / whole.width, SHEET_HEIGHT / whole.height));
  const holds = ([from, to], [start, end]) => from <= start && end <= to;
  const spansOf = (parts, direction) => parts.map((part) => part[direction]);
  const columns = stretches(spansOf(texts, "across"), whole.x, whole.x + whole.width, width / zoom + 1);
  const areas = columns.flatMap((across) => {
    const within = [...texts, ...wires].filter((part) => part.across[1] > across[0] && part.across[0] < across[1]);
    const [top, bottom] = extent(spansOf(within, "down").flat());
    const rows = stretches(
      spansOf(texts, "down"),
      top - DRAWING_MARGIN,
      bottom + DRAWING_MARGIN,
      SHEET_HEIGHT / zoom + 2 * DRAWING_MARGIN,
    );
    return rows.map((down, row) => ({ across, down, row }));
  });
  const sheets = areas.slice(0, MOST_SHEETS).map(({ across, down, row }, number) => {
    const copy = picture.cloneNode(true),
      [wide, tall] = [across, down].map(([from, to]) => to - from);
    copy.querySelectorAll("text").forEach((text, k) => {
      if (!holds(across, texts[k].across) || !holds(down, texts[k].down)) (text.closest(".line") ?? text).remove();
    });
    copy.setAttribute("viewBox", `${across[0]} ${down[0]} ${wide} ${tall}`);
    copy.style.cssText = `width: ${zoom * wide}px; height: ${zoom * tall}px`;
    const where = number === 0 ? "" : row > 0 ? ": further down" : ": further to the right";
    const title = areas.length > 1 && html("p", {}, `Sheet ${number + 1} of ${areas.length}${where}`);
    return html("div", { class: "sheet" }, title, copy);
  });
  const rest =
    areas.length > MOST_SHEETS && "The other sheets are not printed. Fold some circuits, or save the drawing.";
  return [...sheets, rest && html("p", {}, rest)].filter(Boolean);
}
