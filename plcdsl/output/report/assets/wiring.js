// What lasts from one drawing of the wiring to the next: the open circuits, the zoom and the search.

const MOST_AT_FIRST = 40; // places, before circuits are folded
const MOST_SHORTCUTS = 8; // of one kind

// The circuits of as many levels as leave few enough places.
function openAtFirst(nodes) {
  const paths = nodes.map(({ name }) => circuitsOf(name)),
    deepest = Math.max(...paths.map(({ length }) => length));
  const placesAt = (depth) => distinct(paths.map((circuits, k) => circuits[depth] ?? k)).length;
  let depth = 0;
  while (depth < deepest && placesAt(depth + 1) <= MOST_AT_FIRST) depth++;
  return new Set(paths.flatMap((circuits) => circuits.slice(0, depth)));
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
      button("Whole", () => this.viewport.reveal([this.viewport.picture], 0)),
    ];
    this.shortcuts = html("div", { class: "tools shortcuts" });
    this.sheets = html("div", { class: "sheets" });
    figure.show(
      html("div", { class: "tools" }, this.search, this.tally, html("span", {}, zooming), this.folding),
      this.shortcuts,
      this.viewport.node,
      this.sheets,
    );
  }

  // The card sets `onPaint`, since its key depends on what is folded.
  paint() {
    this.viewport.hold(drawing(this.network, this.view));
    this.onPaint(this.viewport.picture);
  }

  part(name) {
    return this.viewport.picture.querySelector(`[data-name="${CSS.escape(name)}"]`);
  }

  // What must be in view to know a node: the circuit that holds it, if that is folded or small, or else the node itself.
  placeOf({ name }) {
    const folded = circuitsOf(name).find((circuit) => !this.view.open.has(circuit));
    const box = !folded && this.viewport.picture.querySelector(`[data-box="${CSS.escape(circuitsOf(name).at(-1))}"]`);
    return box && this.viewport.fitting(box.getBBox()) >= COMFORTABLE
      ? box
      : this.part(folded ?? name).closest(".place");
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
    this.viewport.reveal([this.part(this.network.nodes[0].name) ?? this.viewport.picture]);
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
    if (marks.length) this.viewport.reveal([marks[0]]);
  }

  // Buttons that scroll to nodes, since a long feeder does not fit the frame at a size that can be read.
  offer(words, stations, classes) {
    if (!stations.length) return;
    const goTo = ({ name, node }) => button(name, () => this.viewport.reveal([this.placeOf(this.network.nodes[node])]));
    const rest = stations.length > MOST_SHORTCUTS && `and ${counted(stations.length - MOST_SHORTCUTS)} more`;
    this.shortcuts.append(html("span", { class: classes }, words, stations.slice(0, MOST_SHORTCUTS).map(goTo), rest));
  }

  show(network, view, changed) {
    const isNew = !this.view || ["from", "to"].includes(changed);
    const open = isNew ? openAtFirst(network.nodes) : this.view.open;
    const stops = view.stops.map(({ node }) => network.nodes[node]);
    if (isNew || changed === "sender")
      for (const circuit of stops.flatMap(({ name }) => circuitsOf(name))) open.add(circuit);
    const marked = isNew || changed === "marks" ? [...view.marks.keys()] : [],
      names = marked.length > 0 && searchable(network);
    for (const circuit of marked.flatMap((name) => names.get(name) ?? [])) open.add(circuit);
    this.network = network;
    this.view = { ...view, open, found: this.view?.found };
    this.folding.hidden = !network.nodes.some(({ name }) => name.includes("."));
    this.paint();
    this.revealAfter(changed, changed === "to" ? stops.reverse() : stops);
    const { picture } = this.viewport;
    this.shortcuts.replaceChildren();
    this.offer("Not reached:", view.missed, "flag");
    if (this.viewport.fitting(picture.viewBox.baseVal) < LEGIBLE) this.offer("Go to:", view.stops, "");
    this.sheets.replaceChildren(...(isPrinting() ? sheetsOf(picture, view.width) : []));
  }

  // Names always stay legible. If not all fits then, the view goes to what the reader asked for, or to what needs attention.
  revealAfter(changed, stops) {
    const { viewport, network, view } = this,
      { picture } = viewport;
    const placesOf = (nodes) => nodes.map((node) => this.placeOf(node));
    const path = [...placesOf(stops), ...picture.querySelectorAll(".route")],
      missed = placesOf(view.missed.map(({ node }) => network.nodes[node]));
    if (["from", "to"].includes(changed)) return viewport.reveal(path);
    if (changed === "scenario" || (changed === "colour" && !missed.length)) return;
    const marks =
      changed === "sender" || changed === "colour" ? [] : [...picture.querySelectorAll(".mark")].slice(0, 1);
    const wanted = [marks, changed === "sender" ? [] : missed, path].find(({ length }) => length);
    viewport.reveal(viewport.fitting(picture.viewBox.baseVal) < LEGIBLE && wanted ? wanted : [picture]);
  }
}
