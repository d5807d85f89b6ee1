// Plotly inside a card. The card has the key and the buttons, since Plotly's own cover each other on a narrow screen.

const TOUCH = matchMedia("(pointer: coarse)").matches; // where a swipe must scroll the page
const KEEPING_THE_ZOOM = ["slot", "entry", "line", "mode"]; // the selectors among the curves of one channel
const PLOT_MARGIN = { l: 56, r: 28, t: 10, b: 44 };

const axis = (title, more = {}) => ({
  title: { text: inert(title), standoff: 8 },
  gridcolor: "#edf0f4",
  linecolor: GREY,
  showline: true,
  zeroline: false,
  automargin: true,
  tickangle: 0,
  ticklabelstandoff: 4,
  ...more,
});
const line = (x, y, name, colour, style = {}, more = {}) => ({
  x,
  y,
  name: inert(name),
  mode: "lines",
  line: { color: colour, width: 1.7, ...style },
  ...more,
});
const bars = (x, name, colour, more = {}) => ({
  type: "bar",
  orientation: "h",
  x,
  y: x.map((_, k) => k),
  name: inert(name),
  marker: { color: colour },
  hoverinfo: "x+name",
  ...more,
});
const errorBars = (values, lower, upper) => ({
  array: values.map((value, k) => upper[k] - value),
  arrayminus: values.map((value, k) => value - lower[k]),
  color: INK,
  thickness: 1.2,
  width: 3,
});

// A layout of rows 0, 1, 2 and so on from the top, each `thickness` px thick. A row's label stands above it and wraps,
// so no width cuts a name or a number.
function labelledRows(figure, labels, thickness, right = PLOT_MARGIN.r) {
  const margin = { ...PLOT_MARGIN, l: 16, r: right, t: 2 };
  const lines = labels.map((label) => wrapped(label, figure.width - margin.l - margin.r - 4));
  const pitch = thickness + 9 + 16 * Math.max(...lines.map(({ length }) => length)),
    half = thickness / pitch / 2;
  return {
    height: margin.t + margin.b + pitch * labels.length,
    margin,
    bargap: 1 - 2 * half,
    yaxis: { visible: false, fixedrange: true, range: [labels.length - 1 + 1.5 * half, 1.5 * half - 1] },
    annotations: lines.map((texts, row) => ({
      text: texts.map(inert).join("<br>"),
      ...{ xref: "paper", x: 0, xanchor: "left", y: row - half, yanchor: "bottom" },
      ...{ align: "left", borderpad: 0, showarrow: false },
    })),
  };
}

// Round values between two powers of ten, at most `most` of them and evenly spread.
function logTicks([low, high], most) {
  const within = (value) => Math.log10(value) >= low && Math.log10(value) <= high;
  const powers = Array.from({ length: Math.ceil(high) - Math.floor(low) + 1 }, (_, k) => Math.floor(low) + k);
  const least = (high - low) / most; // decades between neighbours
  if (high - low < 1) {
    const gap = 10 ** high * (1 - 10 ** -least),
      unit = 10 ** Math.floor(Math.log10(gap));
    const step = unit * [1, 2, 5, 10].find((factor) => factor * unit >= gap),
      first = Math.ceil(10 ** low / step);
    const even = Array.from({ length: most + 1 }, (_, k) => (first + k) * step).filter(within);
    if (even.length > 1) return even;
  } else {
    const factors = [[1, 1.5, 2, 3, 5, 7], [1, 2, 5], [1, 3], [1]].find((set) =>
      set.every((factor, k) => set.length === 1 || Math.log10((set[k + 1] ?? 10) / factor) >= least),
    );
    const decades = powers.filter((power) => power % Math.ceil(least) === 0);
    const round = decades.flatMap((power) => factors.map((factor) => factor * 10 ** power)).filter(within);
    if (round.length > 1) return round;
  }
  const digits = Math.max(2, Math.ceil(1 - Math.log10(high - low)));
  return [0.2, 0.8].map((at) => Number((10 ** (low + at * (high - low))).toPrecision(Math.min(15, digits))));
}

// An axis with room for values from `low` to `high`. Plotly's own ticks crowd a logarithmic one, so `plot` sets them.
const logAxis = (title, [low, high], more = {}) =>
  axis(title, {
    type: "log",
    range: [Math.log10(low) - 0.1, Math.log10(high) + 0.1],
    tickformat: ".7~g",
    hoverformat: ".4~g",
    ...more,
  });

// For each axis, as many ticks as have room: a count for a linear one, and the values for a logarithmic one.
function ticksFor(layout, width) {
  const axes = Object.entries(layout).filter(([name]) => /^[xy]axis\d*$/.test(name));
  const across = Math.max(3, Math.floor(width / (layout.grid?.columns ?? 1) / 90));
  return axes.flatMap(([name, { type, range }]) => {
    if (type === "log") return [[name, "tickvals", logTicks(range, name[0] === "x" ? across : 5)]];
    return name[0] === "x" && type !== "category" ? [[name, "nticks", across + 1]] : [];
  });
}

function keyOf(traces, canvas) {
  const unescaped = (text) => text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
  const look = ({ type, mode, fillcolor, line, marker }) => {
    if (fillcolor || type === "bar") return { shape: "block", colour: fillcolor ?? marker.color };
    if (mode === "markers") return { shape: "dot", colour: (marker ?? line).color };
    return { shape: line.dash ? "dashes" : line.width < 1 ? "thin" : "line", colour: line.color };
  };
  return traces
    .filter(({ name, showlegend }) => name && showlegend !== false)
    .map((trace) => {
      const goesWith = (other) => other === trace || (trace.legendgroup && other.legendgroup === trace.legendgroup);
      const indices = traces.flatMap((other, k) => (goesWith(other) ? [k] : []));
      const toggle = (hidden) => Plotly.restyle(canvas, { visible: !hidden }, indices);
      return { words: unescaped(trace.name), ...look(trace), toggle };
    });
}

function plot(figure, traces, layout) {
  const canvas = (figure.canvas ??= html("div"));
  if (!canvas.isConnected) figure.show(canvas);
  const { width } = figure;
  const whole = {
    width,
    height: isPrinting() ? 310 : 380, // two such figures then share a page
    margin: PLOT_MARGIN,
    hovermode: "closest",
    hoverlabel: { namelength: -1 },
    dragmode: TOUCH ? false : "zoom",
    font: { family: FONT, size: 12, color: INK },
    ...layout,
    showlegend: false,
  };
  if (layout.showlegend !== false) figure.key(keyOf(traces, canvas));
  for (const [name, setting, value] of ticksFor(whole, width)) whole[name][setting] = value;
  Plotly.newPlot(canvas, traces, whole, { displayModeBar: false, showTips: false, doubleClick: "reset" });
  const zoomed = KEEPING_THE_ZOOM.includes(figure.changed) ? figure.zoom : {};
  figure.zoom = {};
  canvas.on("plotly_relayout", (change) => {
    for (const [, name, auto] of Object.keys(change).map((key) => key.match(/^([xy]axis\d*)\.(auto)?range/) ?? []))
      if (auto) delete figure.zoom[`${name}.range`];
      else if (name) figure.zoom[`${name}.range`] = [...canvas.layout[name].range];
    const ticks = ticksFor(canvas.layout, width).filter(([, setting]) => setting === "tickvals");
    if (ticks.length && Object.keys(change).some((key) => key.includes("range")))
      Plotly.relayout(canvas, Object.fromEntries(ticks.map(([name, setting, value]) => [`${name}.${setting}`, value])));
  });
  if (Object.keys(zoomed).length) Plotly.relayout(canvas, zoomed);
  if (TOUCH) {
    const zoom = button("Zoom", () => Plotly.relayout(canvas, { dragmode: zoom.classList.toggle("on") && "zoom" }));
    figure.tools.append(zoom);
  }
  figure.tools.append(button("Reset", () => figure.redraw()));
  figure.offerSaving(async () => {
    const text = await Plotly.toImage(canvas, { format: "svg", width, height: whole.height, imageDataOnly: true });
    return new DOMParser().parseFromString(text, "image/svg+xml").documentElement;
  });
  return canvas;
}
