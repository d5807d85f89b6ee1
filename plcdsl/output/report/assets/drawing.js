// The network as an SVG picture, with some circuits open and the others folded.

const ROUTE = "#cfe3fb",
  FOUND = "#fde68a",
  WIRE = "#8793a1";
const DRAWING_MARGIN = 20;

const written = ({ text, size, fill, bold }, x, y, more = {}) =>
  svg("text", { x, y, fill, "font-size": size, "font-weight": bold ? 700 : 400, ...more }, text);
const HALO = { stroke: "white", "stroke-width": 3, "stroke-linejoin": "round", "paint-order": "stroke" };
const group = ({ name, kind, model }, more, ...parts) =>
  svg(
    "g",
    { "data-name": name, ...more },
    svg("title", {}, `${kind ?? "port"} ${name}${model ? `: ${model}` : ""}`),
    parts,
  );
const folding = (name, isOpen) => ({ "data-circuit": name, role: "button", tabindex: 0, "aria-expanded": isOpen });
const stroked = (d, stroke, width, more = {}) =>
  svg("path", { d, stroke, "stroke-width": width, fill: "none", "stroke-linejoin": "round", ...more });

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
      svg("rect", { ...frame, height: to.y - from.y, fill: depth % 2 ? "white" : "#f5f7fa", stroke: "#d0d7df" }),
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
    const colour = colouring.colour([element]),
      { x, y } = middle;
    return group(
      element,
      {},
      stroked(d, colour || WIRE, colour ? 3.5 : 2, points ? {} : { class: "loop", "stroke-dasharray": "9 6" }),
      element.kind === "series" &&
        svg("rect", {
          x: x - 9,
          y: y - 4,
          width: 18,
          height: 8,
          fill: "white",
          stroke: colour || WIRE,
          "stroke-width": 2,
        }),
      marksOn(element).map((mark) => markOnWire(wire, mark)),
      marker(element.name, x - label.width / 2, y - 8, label.width),
      spot && written(label, x - label.width / 2, y - 8, points ? {} : HALO),
    );
  };
  const drawNode = ({ node, ports, at: { x, y }, title, lines }) => {
    const size = node.kind === "panel" ? 7 : 5.5,
      sender = ports.find((port) => view.senders.includes(port));
    const shape = { x: x - size, y: y - size, width: 2 * size, height: 2 * size, rx: node.kind === "panel" ? 1 : size };
    const fill = colouring.colour([node]) || (node.kind === "outlet" ? "white" : INK);
    const beneath = lines.map((line, k) => {
      const { thing, indent = 0 } = line,
        base = y + 6 + TEXT_LINE * (k + 1);
      const parts = [
        thing && marker(thing.name, x - 6 + indent, base, line.width),
        indent > 0 &&
          svg("rect", { x: x - 6, y: base - 9, width: 8, height: 10, rx: 1, fill: colouring.colour([thing]) || WIRE }),
        written(line, x - 6 + indent, base, HALO),
      ];
      return thing ? group(thing, {}, parts) : parts;
    });
    return [
      group(
        node,
        sender ? { "data-sender": sender.name } : {},
        marker(node.name, x - 6, y - 11, title.width),
        [node, ...node.loads].flatMap(marksOn).map((mark) => diamond({ x, y }, mark, 12)),
        svg("rect", { ...shape, fill, stroke: ports.length ? BLUE : INK, "stroke-width": 1.8 }),
        written(title, x - 6, y - 11, HALO),
      ),
      beneath,
    ];
  };
  const drawFolded = ({ name, things, at: { x, y }, title, lines, top, bottom, right }) => {
    const frame = { x, y: y + top + 4, height: bottom - top - 4 };
    return group(
      { name, kind: "circuit" },
      folding(name, false),
      svg("rect", { ...frame, width: right, rx: 4, fill: "#e9eef4", stroke: WIRE }),
      svg("rect", { ...frame, width: 6, rx: 2, fill: colouring.colour(things) || WIRE }),
      marker(name, x + BOX_PAD + 4, y, title.width),
      [title, ...lines].map((line, k) => written(line, x + BOX_PAD + 4, y + TEXT_LINE * k)),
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
    places.map((place) => (place.node ? drawNode(place) : drawFolded(place))),
  );
}
