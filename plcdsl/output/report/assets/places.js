// What the drawing shows of a network, with the words beside each thing. A place is a node or a folded circuit.

const NAME_SIZE = 12,
  MINOR_SIZE = 11,
  TEXT_LINE = 15,
  LONGEST_LABEL = 240,
  MOST_PORTS = 4, // named at one node
  USUAL_COLUMN = 170, // the width of a node and its wire
  MOST_SLACK = 90; // by which a wire is longer than its label needs

// A path without the circuits that it shares with another, whose boxes name them already.
function within(path, other) {
  const shared = circuitsOf(path).findLast((circuit) => other.startsWith(`${circuit}.`));
  return shared ? path.slice(shared.length + 1) : path;
}

function label(words, size = MINOR_SIZE, fill = SOFT, bold = false, longest = LONGEST_LABEL) {
  const text = clipped(words, longest, size, bold);
  return { text, size, fill, bold, width: widthOf(text, size, bold) };
}
const markLabel = (words) => label(words, MINOR_SIZE, MARK, true, 2 * LONGEST_LABEL);
const circuitTitle = (name, isOpen) => label(`${isOpen ? "▾" : "▸"} ${within(name, name)}`, NAME_SIZE, INK, true);
const portMark = ({ sends, receives }) => (sends && receives ? "◆" : sends ? "▶" : "◀");

function placesAndWires(network, view) {
  const { colouring } = view;
  const isSuspect = (things) => things.some(({ name }) => DATA.suspects.includes(name));
  const marksOn = (things) => things.flatMap(({ name }) => view.marks.get(name) ?? []);
  const caption = (words, things) => {
    const text = `${words} ${colouring.text(things)}`.trim(),
      marked = marksOn(things);
    if (marked.length) return markLabel([words, ...marked.map((mark) => mark.words)].filter(Boolean).join(": "));
    return isSuspect(things) ? label(`⚠ ${text}`, MINOR_SIZE, RED, true) : label(text);
  };
  const portsAt = grouped(network.ports, (port) => network.nodes[port.node]);

  // The lines beneath a node: its rate, its ports and its loads. An outlet's own port is named only while it is chosen.
  function nodePlace(node) {
    const ports = portsAt.get(node) ?? [],
      rate = colouring.text([node]);
    const declared = ports.filter(({ name }) => name !== node.name);
    const ends = [
      ["▶ from", view.from],
      ["◀ to", view.to],
    ].filter(([, port]) => port?.name === node.name);
    const omitted = node.omitted + declared.slice(MOST_PORTS).length;
    const lines = [
      rate && label(rate, MINOR_SIZE, colouring.colour([node]) === RED ? RED : INK),
      ...marksOn([node]).map(({ words }) => markLabel(words)),
      ...ends.map(([words]) => label(words, MINOR_SIZE, BLUE, true)),
      ...declared.slice(0, MOST_PORTS).map((port) => ({
        ...label(`${portMark(port)} ${within(port.name, node.name)}`, MINOR_SIZE, BLUE, true),
        thing: port,
      })),
      ...node.loads.map((load) => ({ ...caption(within(load.name, node.name), [load]), thing: load, indent: 11 })),
      omitted > 0 && label(`+${counted(omitted)} more`),
    ].filter(Boolean);
    const [sign, ink] = isSuspect([node]) ? ["⚠ ", RED] : ["", INK],
      title = label(sign + within(node.name, node.name), NAME_SIZE, ink, true);
    const right = Math.max(title.width, ...lines.map(({ width, indent = 0 }) => width + indent)) - 6;
    return { name: node.name, node, ports, title, lines, top: -24, bottom: 10 + TEXT_LINE * lines.length, right };
  }

  function foldedPlace(name, nodes) {
    const inside = (wire) => wire.ends.every((end) => network.nodes[end].name.startsWith(`${name}.`));
    const things = [...nodes, ...nodes.flatMap((node) => node.loads), ...(wiresIn.get(name) ?? []).filter(inside)];
    const outlets = nodes.filter(({ kind }) => kind === "outlet").length,
      [count, noun] = outlets ? [outlets, "outlet"] : [nodes.length, "node"];
    const title = circuitTitle(name, false),
      lines = [label(`${counted(count)} ${noun}${count > 1 ? "s" : ""}`), caption("", things)].filter(
        ({ text }) => text,
      );
    const right = Math.max(...[title, ...lines].map(({ width }) => width)) + 2 * BOX_PAD + 4;
    return { name, things, title, lines, top: -20, bottom: 10 + TEXT_LINE * lines.length, right };
  }

  const foldOf = (node) => circuitsOf(node.name).find((circuit) => !view.open.has(circuit));
  const wiresIn = grouped(network.wires, (wire) => foldOf(network.nodes[wire.ends[0]]));
  const placeOf = new Map();
  for (const [key, nodes] of grouped(network.nodes, (node) => foldOf(node) ?? node)) {
    const place = key === nodes[0] ? nodePlace(key) : foldedPlace(key, nodes);
    for (const node of nodes) placeOf.set(node, place);
  }
  const places = distinct([...placeOf.values()]);
  const wires = network.wires
    .map((element) => ({ element, ends: element.ends.map((end) => placeOf.get(network.nodes[end])) }))
    .filter(({ ends }) => ends[0] !== ends[1]);
  // A shallow tree spreads out over the width that there is.
  const columns = new Map();
  for (const [place, wire] of spanningTree(places, wires))
    columns.set(place, wire ? columns.get(otherEnd(wire, place)) + 1 : 1);
  const slack = Math.max(0, Math.min(MOST_SLACK, view.width / extent([...columns.values()])[1] - USUAL_COLUMN));
  for (const wire of wires) {
    const { name = "" } = wire.element,
      short = wire.ends
        .map((end) => within(name, end.node ? end.name : `${end.name}.`))
        .sort((a, b) => a.length - b.length)[0];
    wire.label = caption(short, [wire.element]);
    wire.width = wire.label.width + slack;
  }
  return { places, wires };
}
