// What the colours of the wiring mean. A colouring has `score(things)`, `colour(things)` and `text(things)` for the elements and
// nodes that are drawn as one, the `key` to its colours, and `words` for the caption. One of rates also tells which nodes
// are `missed`, and one of routes the `devices(things)` that it adds.

const IMPORTANCE_RAMP = [
  [250, 214, 120],
  [240, 140, 50],
  [200, 50, 70],
  [90, 20, 110],
];
const RATE_RAMP = [
  [240, 200, 60],
  [110, 190, 100],
  [30, 140, 145],
  [35, 60, 140],
];
const PLAIN = {
  score: () => -Infinity,
  colour: () => undefined,
  text: () => "",
  devices: () => [],
  missed: new Set(),
  key: [],
};

function ramp(colours, fraction) {
  const at = Math.max(0, Math.min(1, fraction || 0)) * (colours.length - 1),
    k = Math.min(colours.length - 2, Math.floor(at));
  return `rgb(${colours[k].map((low, c) => Math.round(low + (colours[k + 1][c] - low) * (at - k)))})`;
}
const rampKey = (colours, written) =>
  colours
    .map((_, k) => k / (colours.length - 1))
    .map((at) => ({ shape: "block", colour: ramp(colours, at), words: written(at) }));

const rateKey = (most) => [
  ...(most > 0 ? rampKey(RATE_RAMP, (at) => amount(at * most, "bit/s", 3)) : []),
  { shape: "block", colour: RED, words: "not reached" },
];

// On a logarithmic scale of the elements' scores. Several as one take the highest.
function byImportance(colouring, { nodes, wires }) {
  const column = DATA.colourings.indexOf(colouring);
  const highest = (things) => extent(things.map((thing) => thing.scores?.[column] ?? NaN))[1];
  const most = highest([...wires, ...nodes.flatMap((node) => node.loads)]);
  if (!(most > 0)) return PLAIN;
  const [low, high] = colouring.isShare ? [most / 1000, most] : [1, Math.max(most, 10)];
  const written = (score) => (colouring.isShare ? amount(100 * score, "%", 2) : `×${amount(score, "", 2)}`);
  const ifScored = (tell) => (things) => (Number.isFinite(highest(things)) ? tell(highest(things)) : "");
  return {
    ...PLAIN,
    score: highest,
    colour: ifScored((score) => ramp(IMPORTANCE_RAMP, Math.log(score / low) / Math.log(high / low))),
    text: ifScored(written),
    key: rampKey(IMPORTANCE_RAMP, (at) => written(low * (high / low) ** at)),
    words: colouring.isShare
      ? "Colour is each element's sensitivity: the sum of its unknowns' shares. Grey elements have none."
      : "Colour is how far the data narrowed each element's best-known unknown. Grey elements have none.",
  };
}

// A node has the rates of its receivers, and a wire takes the colour of the best that lies beyond it.
function byRate(step, links, from, { nodes, wires, ports }) {
  const most = highestRate(step);
  const nodeOf = new Map(ports.map((port) => [port.name, port.node]));
  const heard = links.filter((link) => link.transmitter === from.name);
  const own = grouped(heard, (link) => nodes[nodeOf.get(link.receiver)]);
  const best = new Map([...own].map(([node, links]) => [node, extent(links.map(worthOf))[1]]));
  const beyond = new Map(best);
  for (const [index, wire] of [...spanningTree([from.node], wires.filter(joins))].reverse()) {
    if (!wire || !beyond.has(nodes[index])) continue;
    const [rate, parent] = [beyond.get(nodes[index]), nodes[otherEnd(wire, index)]];
    best.set(wire, rate);
    beyond.set(parent, Math.max(rate, beyond.get(parent) ?? rate));
  }
  const score = (things) => extent(things.map((thing) => best.get(thing)))[1];
  return {
    ...PLAIN,
    missed: new Set([...own].filter(([node, links]) => node && !links.every(isReached)).map(([node]) => node)),
    score,
    colour(things) {
      const rate = score(things);
      return Number.isFinite(rate) && (rate < 0 ? RED : ramp(RATE_RAMP, rate / most));
    },
    text(things) {
      const links = things.flatMap((thing) => own.get(thing) ?? []),
        missed = links.filter((link) => !isReached(link)).length;
      const rates = between(...extent(links.filter(isReached).map(worthOf)), "bit/s", 3);
      const gaps = missed > 0 && `${links.length > 1 ? `${missed} ` : ""}not reached`;
      return [rates, gaps].filter(Boolean).join(", ");
    },
    key: rateKey(most),
    words: `Colour is the median rate from ${from.name}. A cable has the colour of the best rate beyond it.`,
  };
}
