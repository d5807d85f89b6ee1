// The symbols of the wiring diagram, and the small pictures in every figure's key.

const DOUBT = "#b45309"; // the colour of wiring that is not certain
const DISC = "M-5.5,0a5.5,5.5 0 1 0 11,0a5.5,5.5 0 1 0 -11,0Z";

// Each is a path about the origin, with the words that the key gives it.
const SYMBOLS = {
  panel: { words: "panel", d: "M-7,-7h14v14h-14Z", fill: INK, stroke: INK },
  junction: { words: "junction", d: DISC, fill: INK, stroke: INK },
  outlet: { words: "outlet", d: DISC, fill: "white", stroke: INK },
  series: { words: "series element", d: "M-9,-4h18v8h-18Z", fill: "white", stroke: "#8793a1" },
  load: { words: "load", d: "M-4,-5h8v10h-8Z", fill: "#8793a1" },
  noise: { words: "source of noise", d: "M3,-7L-5,1.5H-0.5L-3,7L5,-1.5H0.5Z", fill: ORANGE },
  modem: { words: "modem", d: "M-6,-4.5h12v9h-12ZM-4,0q2,-4 4,0t4,0", fill: "white", stroke: BLUE, width: 1.3 },
  transmitter: { words: "transmitter", d: "M-4,-5L5,0L-4,5Z", fill: BLUE },
  receiver: { words: "receiver", d: "M4,-5L-5,0L4,5Z", fill: BLUE },
  repeater: {
    words: "new repeater",
    d: "M0,-8L2.1,-2.6L7.6,-2.5L3.2,1.1L4.7,6.5L0,3.4L-4.7,6.5L-3.2,1.1L-7.6,-2.5L-2.1,-2.6Z",
    fill: "#7a1fa2",
  },
  filter: { words: "new filter", d: "M-6,-5h12L1.5,0v6h-3v-6Z", fill: "#7a1fa2" },
};

function symbol(kind, x, y, colours = {}) {
  const { d, fill, stroke = "none", width = 1.8 } = { ...SYMBOLS[kind], ...colours };
  return svg("path", {
    "data-symbol": kind,
    d,
    fill,
    stroke,
    "stroke-width": width,
    transform: `translate(${x},${y})`,
  });
}

const SWATCH_WIDTH = 26;
const DASHES = { dashes: "4 3", dots: "1.5 4" };

// `shape` is a kind of symbol, or `dot`, `ring`, `block`, `line`, `thin`, `dashes` or `dots`.
function swatch({ colour, shape }) {
  if (shape in SYMBOLS) return symbol(shape, 15, 7);
  if (shape === "dot" || shape === "ring") {
    const fill = shape === "dot" ? colour : "white";
    return svg("circle", { cx: 13, cy: 7, r: 3.5, stroke: colour, "stroke-width": 2, fill });
  }
  if (shape === "block") return svg("rect", { x: 3, y: 2, width: 20, height: 10, rx: 2, fill: colour });
  const look = {
    stroke: colour,
    "stroke-width": shape === "thin" ? 1 : 2.5,
    "stroke-dasharray": DASHES[shape] ?? "none",
  };
  return svg("path", { d: "M2,7h22", ...look });
}
