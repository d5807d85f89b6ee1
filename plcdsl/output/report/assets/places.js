// What the drawing shows of a network, with the words beside each thing. A place is a node or a folded circuit.

const NAME_SIZE = 12,
  MINOR_SIZE = 11,
  TEXT_LINE = 15,
  LONGEST_LABEL = 240,
  MOST_PORTS = 4, // named at one node
  MOST_CHOICES = 3, // written on a folded circuit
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
const SYMBOL_ROOM = 16;
const portSymbol = ({ kind, sends }) => (kind === "modem" ? kind : sends ? "transmitter" : "receiver");
const withSymbols = (line, ...symbols) => ({ ...line, symbols, indent: SYMBOL_ROOM * symbols.length });
const deviceLine = ({ kind, words }) => withSymbols(label(words, MINOR_SIZE, SYMBOLS[kind].fill, true), kind);
const widthOfLines = (lines) => Math.max(...lines.map(({ width, indent = 0 }) => width + indent));

// An element's name with what is known of its choices, such as "service: phase L2 (97 %)".
function optionsLabel(name, { options, state }) {
  const words = [state === "other" ? `or ${name}` : name, options].filter(Boolean).join(": ");
  return label(words, MINOR_SIZE, ["doubtful", "other"].includes(state) ? DOUBT : INK, false, 2 * LONGEST_LABEL);
}

const portLabel = (name, port) => (port.options ? optionsLabel(name, port) : label(name, MINOR_SIZE, BLUE, true));

function placesAndWires(network, view) {
  const { colouring } = view;
  const isSuspect = (things) => things.some(({ name }) => DATA.suspects.includes(name));
  const marksOn = (things) => things.flatMap(({ name }) => view.marks.get(name) ?? []);
  const caption = (words, things) => {
    const text = `${words} ${colouring.text(things)}`.trim(),
      marked = marksOn(things);
    if (marked.length) return markLabel([words, ...marked.map((mark) => mark.words)].filter(Boolean).join(": "));
    if (isSuspect(things)) return label(`⚠ ${text}`, MINOR_SIZE, RED, true);
    if (things.some((thing) => colouring.missed.has(thing))) return label(text, MINOR_SIZE, RED, true);
    return things.length === 1 && (things[0].options || things[0].state) ? optionsLabel(text, things[0]) : label(text);
  };
  const portsAt = grouped(network.ports, (port) => network.nodes[port.node]);

  // The lines beneath a node: its rate, its ports and its loads. An outlet's own port is named only while it is chosen.
  function nodePlace(node) {
    const ports = portsAt.get(node) ?? [],
      rate = colouring.text([node]),
      isMissed = colouring.missed.has(node);
    const declared = ports.filter(({ name }) => name !== node.name);
    const ends = [
      ["from", view.from, "transmitter"],
      ["to", view.to, "receiver"],
    ].filter(([, port]) => port?.name === node.name);
    const omitted = node.omitted + declared.slice(MOST_PORTS).length;
    const lines = [
      rate && label(rate, MINOR_SIZE, isMissed ? RED : INK, isMissed),
      ...colouring.devices([node, ...node.loads]).map(deviceLine),
      ...marksOn([node]).map(({ words }) => markLabel(words)),
      ...ends.map(([words, , kind]) => withSymbols(label(words, MINOR_SIZE, BLUE, true), kind)),
      ...declared.slice(0, MOST_PORTS).map((port) => ({
        ...withSymbols(portLabel(within(port.name, node.name), port), portSymbol(port)),
        thing: port,
      })),
      ...node.loads.map((load) => ({
        ...withSymbols(caption(within(load.name, node.name), [load]), load.kind),
        thing: load,
      })),
      omitted > 0 && label(`+${counted(omitted)} more`),
    ].filter(Boolean);
    const [sign, ink] = isSuspect([node]) ? ["⚠ ", RED] : ["", INK],
      title = label(sign + within(node.name, node.name), NAME_SIZE, ink, true);
    const right = widthOfLines([title, ...lines]) - 6;
    return { name: node.name, node, ports, title, lines, top: -24, bottom: 10 + TEXT_LINE * lines.length, right };
  }

  function foldedPlace(name, nodes) {
    const inside = (wire) => wire.ends.every((end) => network.nodes[end].name.startsWith(`${name}.`));
    const things = [...nodes, ...nodes.flatMap((node) => node.loads), ...(wiresIn.get(name) ?? []).filter(inside)];
    const outlets = nodes.filter(({ kind }) => kind === "outlet").length,
      [count, noun] = outlets ? [outlets, "outlet"] : [nodes.length, "node"];
    const members = [...things, ...nodes.flatMap((node) => portsAt.get(node) ?? [])];
    const held = ["modem", "noise"].filter((kind) => members.some((member) => member.kind === kind));
    const chosen = members.filter(({ options }) => options);
    const title = circuitTitle(name, false);
    const lines = [
      withSymbols(label(`${counted(count)} ${noun}${count > 1 ? "s" : ""}`), ...held),
      caption("", things),
      ...colouring.devices(things).map(deviceLine),
      ...chosen.slice(0, MOST_CHOICES).map((member) => optionsLabel(member.name.slice(name.length + 1), member)),
      label(chosen.length > MOST_CHOICES ? `+${chosen.length - MOST_CHOICES} more choices` : ""),
    ].filter(({ text }) => text);
    const right = widthOfLines([title, ...lines]) + 2 * BOX_PAD + 4;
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
  for (const [place, wire] of spanningTree(places, wires.filter(joins)))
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
