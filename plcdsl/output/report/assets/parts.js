// What all figures are made of. Names reach the page only as text nodes, and Plotly only through `inert`.
"use strict";

const DATA = (() => {
  const { content, pool } = JSON.parse(document.getElementById("data").textContent);
  const arrays = pool.map((text) => {
    const characters = atob(text),
      bytes = new Uint8Array(characters.length);
    for (let k = 0; k < bytes.length; k++) bytes[k] = characters.charCodeAt(k);
    return Array.from(new Float32Array(bytes.buffer));
  });
  const unpack = (value) => {
    if (value === null || typeof value !== "object") return value;
    if ("$" in value) return arrays[value.$];
    for (const key of Object.keys(value)) value[key] = unpack(value[key]);
    return value;
  };
  return unpack(content);
})();

const INK = "#1c2733",
  BLUE = "#1f66c1",
  ORANGE = "#e0701a",
  RED = "#b91c1c",
  SOFT = "#5b6877",
  GREY = "#aab4c0";
const NARROW = 640; // px of a figure, under which it has fewer panels
const PAGE_ROWS = 25, // of a table
  PLOT_ROWS = 20; // of a plot, which then fits on one page of paper
const FONT = "system-ui, sans-serif";
const PALETTE = [BLUE, ORANGE, "#17915c", "#a13fb5", "#c9a100", "#12a2b8", "#d13d63", "#6b4f35", "#6b7785", "#7fb02c"];
const colourOf = (index) => PALETTE[index % PALETTE.length];
const faint = (colour) => `${colour}30`;

// While this holds, figures are laid out for the width of the paper.
const isPrinting = () => document.body.classList.contains("printing");

const inert = (text) => String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const distinct = (values) => [...new Set(values)];
const finite = (values) => values.filter(Number.isFinite);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const extent = (values) =>
  finite(values).reduce(([a, b], v) => [Math.min(a, v), Math.max(b, v)], [Infinity, -Infinity]);
const columnOf = (rows, key, factor = 1) => rows.map((row) => factor * (row[key] ?? NaN));
const counted = (number) => number.toLocaleString("en");
const stepsWith = (key) => DATA.steps.filter((step) => step[key]);
const stepLabel = (step) => (step.scenario && !step.name.endsWith("]") ? `${step.name} (${step.scenario})` : step.name);
const scenarioLabel = (scenario) => scenario ?? "as declared";
const channelLabel = (row) => (row.receiver ? `${row.transmitter} → ${row.receiver}` : row.transmitter);

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) (groups.get(keyOf(item)) ?? groups.set(keyOf(item), []).get(keyOf(item))).push(item);
  return groups;
}

function amount(value, unit = "", digits = 4) {
  if (!Number.isFinite(value)) return "";
  const rounded = Number(value.toPrecision(digits));
  const prefixed = rounded && /^(m|s|Hz|ohm|F|H|W|V|A|bit\/s|rad\/s|(ohm|F|H|S)\/m)$/.test(unit);
  const power = prefixed
    ? Math.max(-5, Math.min(unit === "m" ? 0 : 3, Math.floor(Math.log10(Math.abs(rounded)) / 3)))
    : 0;
  const number = String(Number((rounded / 1000 ** power).toPrecision(digits))).replace(/^-/, "−");
  return `${number} ${"fpnµm kMG"[power + 5].trim()}${unit.replace("ohm", "Ω")}`.trim();
}

// Rounded down, and never certain, as `core.spelling.chance` writes it in the page's sentences.
const chance = ({ probability }) =>
  probability > 0.99 ? "over 99 %" : `${Math.floor((100 * probability).toFixed(6))} %`;

// Such as "80 to 120 Mbit/s".
function between(low, high, unit, digits) {
  const [first, last] = [low, high].map((value) => amount(value, unit, digits));
  if (first === last) return last;
  const [number, suffix] = first.split(" ");
  return `${suffix === last.split(" ")[1] ? number : first} to ${last}`;
}

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}
const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const sentence = (text) => html("span", { class: "sentence" }, text);

function button(words, act, more = {}) {
  const node = html("button", { type: "button", name: words, ...more }, words);
  node.onclick = act;
  return node;
}

const ruler = document.createElement("canvas").getContext("2d");
function widthOf(text, size = 12, bold = false) {
  ruler.font = `${bold ? "bold " : ""}${size}px ${FONT}`;
  return ruler.measureText(text).width;
}

// The middle goes, since names differ most at their ends.
function clipped(text, width, size = 12, bold = false) {
  let shown = text;
  for (let kept = Math.min(text.length >> 1, 100); kept > 0 && widthOf(shown, size, bold) > width; kept--)
    shown = `${text.slice(0, kept)}…${text.slice(-kept)}`;
  return shown;
}

// Lines that break after a space, or inside a name that is too long after a dot.
function wrapped(text, width, size = 12, bold = false) {
  const fits = (line) => widthOf(line.trimEnd(), size, bold) <= width;
  const lines = [""];
  for (const piece of text.split(/(?<= )/).flatMap((word) => (fits(word) ? word : word.split(/(?<=\.)/)))) {
    if (lines.at(-1) && !fits(lines.at(-1) + piece)) lines.push("");
    lines[lines.length - 1] += piece;
  }
  return lines.map((line) => clipped(line.trimEnd(), width, size, bold));
}

// `columns` maps each heading to a function from a row to its cell. Empty columns are left out.
function table(rows, columns) {
  const cells = Object.entries(columns).map(([heading, cell]) => [heading, rows.map(cell)]);
  const used = cells.filter(([, column]) => column.some(Boolean));
  const headings = used.map(([heading]) => html("th", {}, heading));
  const cellsOf = (row) => used.map(([heading, column]) => html("td", { "data-heading": heading }, column[row]));
  const body = rows.map((_, row) => html("tr", {}, cellsOf(row)));
  const whole = html("table", {}, html("thead", {}, html("tr", {}, headings)), html("tbody", {}, body));
  return html("div", { class: "scroll" }, whole);
}
