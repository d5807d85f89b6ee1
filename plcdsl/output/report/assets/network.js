// The card of the wiring: which circuits are open, the chosen channel, zoom and search.

const MOST_AT_FIRST = 40; // places, before circuits are folded
const HOPS_AT_AN_END = 12; // that the caption names, of a long path

// The circuits of as many levels as leave few enough places.
function openAtFirst(nodes) {
  const paths = nodes.map(({ name }) => circuitsOf(name)),
    deepest = Math.max(...paths.map(({ length }) => length));
  const placesAt = (depth) => distinct(paths.map((circuits, k) => circuits[depth] ?? k)).length;
  let depth = 0;
  while (depth < deepest && placesAt(depth + 1) <= MOST_AT_FIRST) depth++;
  return new Set(paths.flatMap((circuits) => circuits.slice(0, depth)));
}

// The way over the fewest elements.
function routeOf({ wires }, from, to) {
  const tree = spanningTree([from.node], wires),
    route = [];
  for (let node = to.node; tree.get(node); node = otherEnd(route[0], node)) route.unshift(tree.get(node));
  return route;
}

// Each name that can be searched for, with the circuits that must be open to show it.
function searchable({ nodes, wires, ports }) {
  const at = (...indices) => indices.flatMap((index) => circuitsOf(nodes[index].name));
  return new Map([
    ...nodes.flatMap(({ name }) => circuitsOf(name)).map((circuit) => [circuit, circuitsOf(circuit)]),
    ...nodes.flatMap((node, index) => [node, ...node.loads].map(({ name }) => [name, at(index)])),
    ...ports.map(({ name, node }) => [name, at(node)]),
    ...wires.filter(({ name }) => name).map(({ name, ends }) => [name, at(...ends)]),
  ]);
}

// What lasts from one drawing of the card to the next.
class Wiring {
  constructor(figure) {
    this.search = html("input", { type: "search", placeholder: "Find a name", "aria-label": "Find a name" });
    this.tally = html("output");
    this.search.oninput = () => this.find(0);
    this.search.onkeydown = ({ key }) => void (key === "Enter" && this.find(this.match + 1));
    const act = ({ target }) => {
      const { circuit, sender } = target.closest("[data-circuit], [data-sender]")?.dataset ?? {};
      if (circuit) this.toggle(circuit);
      else if (sender)
        figure.set([
          ["sender", sender],
          ["from", sender],
        ]);
    };
    this.viewport = new Viewport(act);
    const all = () => this.network.nodes.flatMap(({ name }) => circuitsOf(name));
    this.folding = html(
      "span",
      {},
      button("Unfold all", () => this.refold(all())),
      button("Fold all", () => this.refold([])),
    );
    const zooming = [
      button("−", () => this.viewport.zoomBy(1 / ZOOM_STEP), { "aria-label": "Zoom out" }),
      button("+", () => this.viewport.zoomBy(ZOOM_STEP), { "aria-label": "Zoom in" }),
      button("Whole", () => this.viewport.reveal([this.viewport.picture])),
    ];
    figure.show(
      html("div", { class: "tools" }, this.search, this.tally, html("span", {}, zooming), this.folding),
      this.viewport.node,
    );
  }

  paint() {
    this.viewport.hold(drawing(this.network, this.view));
  }

  part(name) {
    return this.viewport.picture.querySelector(`[data-name="${CSS.escape(name)}"]`);
  }

  // The circuit's title stays where it was, so that a second click undoes the first.
  toggle(circuit) {
    const before = this.part(circuit).getBoundingClientRect();
    if (!this.view.open.delete(circuit)) this.view.open.add(circuit);
    this.paint();
    const after = this.part(circuit).getBoundingClientRect();
    this.viewport.node.scrollBy(after.x - before.x, after.y - before.y);
    this.part(circuit).focus({ preventScroll: true });
  }

  refold(open) {
    this.view.open = new Set(open);
    this.paint();
    this.viewport.reveal([this.part(this.network.nodes[0].name) ?? this.viewport.picture], LEGIBLE);
  }

  // A name that is typed whole comes first.
  find(number) {
    const wanted = this.search.value.trim().toLowerCase(),
      names = searchable(this.network);
    const matches = [...names.keys()].filter((name) => wanted && name.toLowerCase().includes(wanted));
    matches.sort((a, b) => a.length - b.length);
    this.match = number % matches.length || 0;
    const found = (this.view.found = matches[this.match]);
    this.tally.value = found ? `${this.match + 1} of ${matches.length}: ${found}` : wanted && "No such name";
    for (const circuit of names.get(found) ?? []) this.view.open.add(circuit);
    this.paint();
    const marks = this.viewport.picture.querySelectorAll(".found");
    if (marks.length) this.viewport.reveal([marks[0]], LEGIBLE);
  }

  // A channel that was asked for shows whole. Otherwise names stay legible, and a mark or the path's start is in view.
  show(network, view, changed) {
    const isAskedFor = ["from", "to"].includes(changed),
      isNew = !this.view || isAskedFor;
    const open = isNew ? openAtFirst(network.nodes) : this.view.open;
    const ends = [view.from, view.to].filter(Boolean).map((port) => network.nodes[port.node].name);
    const passed = view.route.flatMap((wire) => wire.ends.map((end) => network.nodes[end].name));
    const wanted = isNew ? [...ends, ...passed] : changed === "sender" ? ends : [];
    for (const circuit of wanted.flatMap(circuitsOf)) open.add(circuit);
    const marked = isNew || changed === "marks" ? [...view.marks.keys()] : [],
      names = marked.length > 0 && searchable(network);
    for (const circuit of marked.flatMap((name) => names.get(name) ?? [])) open.add(circuit);
    this.network = network;
    this.view = { ...view, open, found: this.view?.found };
    this.folding.hidden = !network.nodes.some(({ name }) => name.includes("."));
    this.paint();
    const { viewport } = this,
      stops = ends.map((name) => this.part(name)).filter(Boolean);
    const path = [...viewport.picture.querySelectorAll(".route"), ...stops];
    const mark = changed !== "sender" && viewport.picture.querySelector(".mark");
    if (isAskedFor) viewport.reveal(path);
    else if (!changed || ["sender", "marks"].includes(changed)) {
      const fitsWhole = viewport.fitting(viewport.picture.viewBox.baseVal) >= LEGIBLE;
      viewport.reveal([(!fitsWhole && (mark || stops[0])) || viewport.picture], LEGIBLE);
    }
  }
}

function drawNetwork(figure) {
  const rated = [...stepsWith("routes"), ...stepsWith("link")],
    isCoverage = (step) => step.routes || step.link.ports.length > 2;
  const first = DATA.networks.find(({ scenario }) => rated.length && scenario === rated[0].scenario);
  const network = figure.choose("scenario", DATA.networks, (each) => scenarioLabel(each.scenario), first);
  const rates = rated
    .filter((step) => step.scenario === network.scenario)
    .map((step) => ({ step: step.name, isRate: true, word: step.routes ? "routes" : "rate" }));
  const colour = figure.choose(
    "colour",
    rated.some(isCoverage) ? [...rates, ...DATA.colourings] : [...DATA.colourings, ...rates],
    (each) => `${each.word ?? (each.isShare ? "sensitivity" : "narrowing")}: ${each.step}`,
  );
  const step = DATA.steps.find(({ name }) => name === colour?.step);
  const linked = colour?.isRate && new Set((step.routes?.rows ?? linksOf(step)).map((row) => row.modem ?? row.transmitter));
  const senders = network.ports.filter(({ name, sends }) => (linked ? linked.has(name) : sends));
  const port = (name, options, usual) =>
    figure.keep(
      name,
      options,
      (each) => each.name,
      options.find((each) => each.name === usual),
    );
  const from = port("from", senders, DATA.channel?.[0]);
  const gateway = step?.routes && from && gatewayOf(step, from);
  const to = port(
    "to",
    network.ports.filter((each) => each.receives && each !== from && (!gateway || each.name === gateway)),
    DATA.channel?.[1],
  );
  const isRelayed = step?.routes && from && to;
  const route = isRelayed ? relayedWay(step, from, network) : from && to ? routeOf(network, from, to) : [];
  let colouring = PLAIN;
  if (isRelayed) colouring = byRoute(step, from, network);
  else if (step?.link && colour.isRate && from) colouring = byRate(linksOf(step), from, network);
  else if (colour && !colour.isRate) colouring = byImportance(colour, network);

  const channel = from && to && `channel ${from.name} → ${to.name}`;
  const { step: marking, byName: marks } = chooseMarks(figure);
  figure.about([colouring !== PLAIN && step, marking].filter(Boolean), [network.scenario], channel);
  const wiring = (figure.wiring ??= new Wiring(figure));
  figure.key([
    { words: "■ panel  ● junction  ○ outlet  ▮ load".replaceAll("  ", "\u2003") },
    network.ports.length > 0 && { words: "▶ sends  ◀ receives".replaceAll("  ", "\u2003") },
    network.ports.length > 0 && { shape: "ring", colour: BLUE, words: "has a port" },
    route.length > 0 && { shape: "block", colour: ROUTE, words: "path" },
    marking && { shape: "block", colour: MARK, words: marking.findings ? "◆ found" : "◆ changed" },
    ...colouring.key,
  ]);
  wiring.show(network, { colouring, marks, senders, from, to, route, width: figure.width }, figure.changed);
  figure.offerSaving(() => drawing(network, wiring.view));
  const hops = route.map(({ name }) => name ?? "…");
  if (hops.length > 2 * HOPS_AT_AN_END) hops.splice(HOPS_AT_AN_END, hops.length - 2 * HOPS_AT_AN_END, "…");
  figure.say(
    hops.length > 0 && `The path over the fewest elements${isRelayed ? ", hop by hop" : ""}: ${hops.join(", ")}.`,
    channel && !isRelayed && !route.length && from.node !== to.node && "No wire joins these ports.",
    colouring.words,
    !wiring.folding.hidden && "Click a circuit's name to fold or unfold it.",
    DATA.suspects.length > 0 && "⚠ marks where a further branch or load would help the fit most.",
    figure.body.querySelector(".loop") && "Dashed elements close loops.",
    network.nodes.length < network.count &&
      `Of ${counted(network.count)} nodes, ${counted(network.nodes.length)} are drawn. Dotted lines pass through the others.`,
    DATA.networks.length < DATA.scenarios &&
      `The first ${DATA.networks.length} of ${DATA.scenarios} scenarios are drawn.`,
  );
}
