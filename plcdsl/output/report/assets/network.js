// The card of the wiring: its selectors, its key and its caption.

const HOPS_AT_AN_END = 12; // that the caption names, of a long path

// The way over the fewest elements.
function routeOf({ wires }, from, to) {
  const tree = spanningTree([from.node], wires.filter(joins)),
    route = [];
  for (let node = to.node; tree.get(node); node = otherEnd(route[0], node)) route.unshift(tree.get(node));
  return route;
}

function chooseColour(figure, rated, network) {
  const isCoverage = (step) => step.routes || step.link.ports.length > 2;
  const rates = rated
    .filter((step) => step.scenario === network.scenario)
    .map((step) => ({ step: step.name, isRate: true, word: step.routes ? "routes" : "rate" }));
  return figure.choose(
    "colour",
    rated.some(isCoverage) ? [...rates, ...DATA.colourings] : [...DATA.colourings, ...rates],
    (each) => `${each.word ?? (each.isShare ? "sensitivity" : "narrowing")}: ${each.step}`,
  );
}

// `step` is the one whose rates colour the drawing, if any. Its routes open with the slowest.
function choosePorts(figure, network, step) {
  const rows = step && (step.routes?.rows ?? linksOf(step)),
    linked = step && new Set(rows.map((row) => row.modem ?? row.transmitter));
  const senders = network.ports.filter(({ name, sends }) => (linked ? linked.has(name) : sends));
  const [oldFrom, oldTo] = ["from", "to"].map((end) => figure.chosen.get(end));
  if (figure.changed === "colour" && linked?.has(oldTo) && !linked.has(oldFrom))
    figure.chosen.set("from", oldTo).set("to", oldFrom);
  const nameOf = ({ name }) => name;
  const port = (end, options, usual) =>
    figure.keep(
      end,
      options,
      nameOf,
      options.find(({ name }) => name === usual),
    );
  const slowest = step?.routes && rows.reduce((worst, row) => (worthOf(row) < worthOf(worst) ? row : worst)).modem;
  const from = port("from", senders, slowest || DATA.channel?.[0]);
  const gateway = step?.routes && from && gatewayOf(step, from);
  const receivers = network.ports.filter(
    (each) => each.receives && each !== from && (!gateway || each.name === gateway),
  );
  return { senders, from, to: port("to", receivers, DATA.channel?.[1]) };
}

// The ports that a step's rates leave out: modems without a route, or receivers that do not hear `from`.
function missedPorts(step, from, { ports }) {
  const rows = step.routes?.rows ?? linksOf(step).filter((link) => link.transmitter === from.name);
  const names = new Set(rows.filter((row) => !isReached(row)).map((row) => row.modem ?? row.receiver));
  return ports.filter(({ name }) => names.has(name));
}

// The symbols that the network has, and the styles of the wires that are drawn.
function symbolsKey({ nodes, wires, ports }, { colouring }, picture) {
  const things = [...nodes, ...wires, ...nodes.flatMap((node) => node.loads)];
  const kinds = new Set([...things, ...colouring.devices(things)].map(({ kind }) => kind));
  for (const port of ports.filter(({ name, node }) => name !== nodes[node].name)) kinds.add(portSymbol(port));
  for (const { dataset } of picture.querySelectorAll("[data-symbol]")) kinds.add(dataset.symbol);
  const styles = Object.entries(WIRE_STYLES).filter(([style]) => picture.querySelector(`.${style}`));
  return [
    ...Object.entries(SYMBOLS).flatMap(([shape, { words }]) => (kinds.has(shape) ? [{ shape, words }] : [])),
    ports.length > 0 && { shape: "ring", colour: BLUE, words: "has a port" },
    ...styles.map(([, entry]) => ({ ...entry })),
  ];
}

function drawNetwork(figure) {
  const rated = [...stepsWith("routes"), ...stepsWith("link")];
  const first = DATA.networks.find(({ scenario }) => rated.length && scenario === rated[0].scenario);
  const network = figure.choose("scenario", DATA.networks, (each) => scenarioLabel(each.scenario), first);
  const colour = chooseColour(figure, rated, network);
  const [step, wiredBy] = [colour?.step, DATA.wiredBy].map((wanted) => DATA.steps.find(({ name }) => name === wanted));
  const { senders, from, to } = choosePorts(figure, network, colour?.isRate && step);
  const isRelayed = step?.routes && from && to;
  const relayed = isRelayed ? stopsOf(step, from, network) : [];
  const stops = (relayed.length ? relayed : [from, to]).filter((stop) => stop?.node >= 0);
  const route =
    isRelayed && !relayed.length ? [] : stops.slice(1).flatMap((stop, k) => routeOf(network, stops[k], stop));
  let colouring = PLAIN;
  if (isRelayed) colouring = byRoute(step, from, network);
  else if (step?.link && colour.isRate && from) colouring = byRate(step, linksOf(step), from, network);
  else if (colour && !colour.isRate) colouring = byImportance(colour, network);
  const missed = colouring.missed.size ? missedPorts(step, from, network) : [];

  const channel = from && to && `channel ${from.name} → ${to.name}`;
  const { step: marking, byName: marks } = chooseMarks(figure);
  figure.about([wiredBy, colouring !== PLAIN && step, marking].filter(Boolean), [network.scenario], channel);
  const wiring = (figure.wiring ??= new Wiring(figure)),
    view = { colouring, marks, senders, from, to, stops, route, missed, width: figure.width };
  wiring.onPaint = (picture) => {
    figure.clearKey();
    figure.key([
      ...symbolsKey(network, view, picture),
      route.length > 0 && { shape: "block", colour: ROUTE, words: "path" },
      marking && { shape: "block", colour: MARK, words: marking.findings ? "◆ found" : "◆ changed" },
      ...colouring.key,
    ]);
  };
  wiring.show(network, view, figure.changed);
  figure.offerSaving(() => drawing(network, wiring.view));
  const hops = route.map(({ name }) => name ?? "…");
  if (hops.length > 2 * HOPS_AT_AN_END) hops.splice(HOPS_AT_AN_END, hops.length - 2 * HOPS_AT_AN_END, "…");
  figure.say(
    colouring.words,
    !isRelayed && hops.length > 0 && `The shortest path, by the number of elements, is ${hops.join(", ")}.`,
    channel && !isRelayed && !route.length && from.node !== to.node && "No wire joins these ports.",
    DATA.suspects.length > 0 && "⚠ marks where a further branch or load would help the fit most.",
    network.nodes.length < network.count &&
      `Of ${counted(network.count)} nodes, ${counted(network.nodes.length)} are drawn. Dotted lines pass through the others.`,
    DATA.networks.length < DATA.scenarios &&
      `The first ${DATA.networks.length} of ${DATA.scenarios} scenarios are drawn.`,
  );
  figure.hint(colour?.isRate && senders.length > 1 && "Click a transmitter's node to send from there.");
  figure.hint(!wiring.folding.hidden && "Click a circuit's name to fold or unfold it.");
}
