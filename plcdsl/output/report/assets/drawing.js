// The network as an SVG picture, with some circuits open and the others folded.

const ROUTE = "#cfe3fb",
  FOUND = "#fde68a",
  WIRE = "#8793a1";
const DRAWING_MARGIN = 20;

const written = ({ text, size, fill, bold }, x, y, more = {}) =>
  svg("text", { x, y, fill, "font-size": size, "font-weight": bold ? 700 : 400, ...more }, text);
const HALO = { stroke: "white", "stroke-width": 3, "stroke-linejoin": "round", "paint-order": "stroke" };
const group = ({ name, kind, model }, more, ...parts) =>
  svg("g", { "data-name": name, ...more }, svg("title", {}, `${kind} ${name}${model ? `: ${model}` : ""}`), parts);
const folding = (name, isOpen) => ({ "data-circuit": name, role: "button", tabindex: 0, "aria-expanded": isOpen });
const stroked = (d, stroke, width, more = {}) =>
  svg("path", { d, stroke, "stroke-width": width, fill: "none", "stroke-linejoin": "round", ...more });

// How a wire is drawn unless it is a plain line, and what the key says of that.
const WIRE_STYLES = {
  doubtful: { words: "not certain", shape: "dashes", colour: DOUBT, dashes: "6 4" },
  absent: { words: "found to be absent", shape: "dots", colour: GREY, dashes: "2 5" },
  loop: { words: "closes a loop", shape: "dashes", colour: WIRE, dashes: "9 6" },
};

// An arc is a wire that the layout's tree cannot hold. That need not be a loop: a circuit may be fed from two places.
function styleOf({ element: { state, inLoop }, points }) {
  if (state) return state === "absent" ? state : "doubtful";
  return !points && inLoop ? "loop" : "";
}

// `view` holds the `open` circuits, the `colouring`, the `senders` to choose from, the ports `from` and `to`, the wires of
// their `route`, the `marks` by name, the name that the search has `found`, and the `width` of the card.
function drawing(network, view) {
  const { colouring } = view;
  const { places, wires } = placesAndWires(network, view);
  const { boxes, ...bounds } = layOut(places, wires, (name) => circuitTitle(name, true).width);
  const labels = layTracks(places, wires, boxes);

  const marker = (name, x, y, width) =>
    name === view.found &&
    svg("rect", { class: "found", x: x - 3, y: y - 13, width: width + 6, height: 17, rx: 3, fill: FOUND });
  const drawBox = ({ name, depth, from, to }) => {
    const title = circuitTitle(name, true),
      frame = { x: from.x, y: from.y, width: to.x - from.x, rx: 6 };
    return [
      svg("rect", {
        ...frame,
        "data-box": name,
        height: to.y - from.y,
        fill: depth % 2 ? "white" : "#f5f7fa",
        stroke: "#d0d7df",
      }),
      group(
        { name, kind: "circuit" },
        folding(name, true),
        svg("rect", { ...frame, height: BOX_TITLE, fill: "white", "fill-opacity": 0 }),
        marker(name, from.x + BOX_PAD, from.y + TEXT_LINE, title.width),
        written(title, from.x + BOX_PAD, from.y + TEXT_LINE),
      ),
    ];
  };
  const marksOn = ({ name }) => view.marks.get(name) ?? [];
  const drawWire = (wire) => {
    const { element, d, label, spot, middle, points } = wire;
    if (!element.name) return stroked(d, GREY, 2, { "stroke-dasharray": "2 5" });
    const style = styleOf(wire),
      { x, y } = middle;
    const colour = element.state ? WIRE_STYLES[style].colour : colouring.colour([element]);
    const look = { class: `wire ${style}`, "stroke-dasharray": WIRE_STYLES[style]?.dashes ?? "none" };
    return group(
      element,
      {},
      stroked(d, colour || WIRE, colour && !element.state ? 3.5 : 2, look),
      element.kind === "series" && symbol("series", x, y, { stroke: colour || WIRE }),
      marksOn(element).map((mark) => markOnWire(wire, mark)),
      marker(element.name, x - label.width / 2, y - 8, label.width),
      spot && written(label, x - label.width / 2, y - 8, points ? {} : HALO),
    );
  };
  // A line of text after its symbols. A load's takes the load's colour, and is hollow if the load is absent.
  const drawLine = (line, x, y, more) => {
    const { thing, symbols = [], indent = 0 } = line,
      tint = thing?.kind === "load" && colouring.colour([thing]);
    const colours = thing?.state === "absent" ? { fill: "white", stroke: GREY, width: 1 } : tint ? { fill: tint } : {};
    const parts = [
      thing && marker(thing.name, x + indent, y, line.width),
      symbols.map((kind, k) => symbol(kind, x + 6 + SYMBOL_ROOM * k, y - 4, colours)),
      written(line, x + indent, y, more),
    ];
    return thing ? group(thing, { class: "line" }, parts) : svg("g", { class: "line" }, parts);
  };
  const drawNode = ({ node, ports, at: { x, y }, title, lines }) => {
    const sender = ports.find((port) => view.senders.includes(port));
    const fill = colouring.colour([node]) || SYMBOLS[node.kind].fill;
    return [
      group(
        node,
        sender ? { "data-sender": sender.name } : {},
        marker(node.name, x - 6, y - 11, title.width),
        [node, ...node.loads].flatMap(marksOn).map((mark) => diamond({ x, y }, mark, 12)),
        symbol(node.kind, x, y, { fill, stroke: ports.length ? BLUE : INK }),
        written(title, x - 6, y - 11, HALO),
      ),
      lines.map((line, k) => drawLine(line, x - 6, y + 6 + TEXT_LINE * (k + 1), HALO)),
    ];
  };
  const drawFolded = ({ name, things, at: { x, y }, title, lines, top, bottom, right }) => {
    const frame = { x, y: y + top + 4, height: bottom - top - 4 },
      isMissed = things.some((thing) => colouring.missed.has(thing));
    return group(
      { name, kind: "circuit" },
      folding(name, false),
      svg("rect", {
        ...frame,
        width: right,
        rx: 4,
        fill: isMissed ? "#fef2f2" : "#e9eef4",
        stroke: isMissed ? RED : WIRE,
      }),
      svg("rect", { ...frame, width: 6, rx: 2, fill: colouring.colour(things) || WIRE }),
      marker(name, x + BOX_PAD + 4, y, title.width),
      [title, ...lines].map((line, k) => drawLine(line, x + BOX_PAD + 4, y + TEXT_LINE * k)),
    );
  };

  // Where wires share a stretch, the highest score lies on top.
  wires.sort((a, b) => colouring.score([a.element]) - colouring.score([b.element]) || 0);
  const [[left, right], [top, bottom]] = [
    [0, bounds.right, ...labels.flatMap((area) => [area.left, area.right]), ...wires.map(({ middle }) => middle.x)],
    [bounds.top, bounds.bottom, ...wires.map(({ middle }) => middle.y)],
  ].map(extent);
  const [width, height] = [right - left + 2 * DRAWING_MARGIN, bottom - top + DRAWING_MARGIN].map(Math.ceil);
  return svg(
    "svg",
    {
      class: "network",
      viewBox: `${left - DRAWING_MARGIN} ${top - DRAWING_MARGIN / 2} ${width} ${height}`,
      width,
      height,
      "font-family": FONT,
      "text-rendering": "geometricPrecision",
    },
    boxes.map(drawBox),
    wires
      .filter(({ element }) => view.route.includes(element))
      .map(({ d }) => stroked(d, ROUTE, 13, { class: "route" })),
    wires.map(drawWire),
    places.map((place) => svg("g", { class: "place" }, place.node ? drawNode(place) : drawFolded(place))),
  );
}
