// Priors and posteriors: marginals, and the table that names every unknown.

const UNKNOWNS = DATA.unknowns,
  NOISE = new Set(UNKNOWNS.noise),
  DEFAULTS = new Set(UNKNOWNS.defaults), // which the user never declared
  UNUSED = new Set(UNKNOWNS.unused); // under the nominal options
const SPAN_MARGIN = 0.08; // of an axis's range, on either side

// A key to sort by.
const noiseLast = (column) => (NOISE.has(column) ? 1 : 0);

// A step's marginals, on the scale on which each is drawn. Noise levels come last.
function marginalsOf({ posterior }) {
  const marginals = posterior.marginals.map((marginal) => {
    const scaled = marginal.log ? Math.log10 : Number,
      { column } = marginal;
    const truth = scaled(posterior.truth?.[posterior.column.indexOf(column)] ?? NaN);
    const written = (value, digits) => amount(marginal.log ? 10 ** value : value, UNKNOWNS.unit[column], digits);
    return {
      ...marginal,
      name: UNKNOWNS.name[column],
      x: marginal.x.map(scaled),
      draws: marginal.draws.map(scaled),
      truth,
      written,
    };
  });
  return marginals
    .filter(({ draws }) => finite(draws).length)
    .sort((a, b) => noiseLast(a.column) - noiseLast(b.column));
}

function rankingWords({ posterior }) {
  if (posterior.rankedBy) return `The unknowns that are most sensitive in the step “${posterior.rankedBy}” come first.`;
  return "The unknowns that the data narrowed most come first.";
}

// A range that holds the draws and the truth, with a margin.
function spanOf({ draws, truth }) {
  const [low, high] = extent([...draws, truth]),
    margin = SPAN_MARGIN * (high - low) || 1e-6 * Math.abs(low) || 1e-12;
  return [low - margin, high + margin];
}

// Ticks at fractions of a span, with the digits that tell them apart.
function ticksOf(marginal, [low, high], fractions) {
  const relative = marginal.log ? 2.3 * (high - low) : (high - low) / Math.max(Math.abs(low), Math.abs(high));
  const digits = Math.max(3, Math.min(7, Math.ceil(1.7 - Math.log10(relative)))) || 3;
  return fractions.map((at) => inert(marginal.written(low + at * (high - low), digits)));
}

function histogram(draws, bins) {
  const values = finite(draws),
    [low, high] = extent(values),
    counts = Array(bins).fill(0);
  for (const value of values) counts[Math.min(bins - 1, Math.floor((bins * (value - low)) / (high - low)) || 0)]++;
  const edge = (k) => low + ((high - low) * k) / bins,
    most = Math.max(...counts);
  return {
    x: [low, ...counts.flatMap((_, k) => [edge(k), edge(k + 1)]), high],
    y: [0, ...counts.flatMap((count) => [count / most, count / most]), 0],
  };
}

function drawMarginals(figure, steps) {
  const step = figure.wholeStep(steps),
    shown = figure.page(marginalsOf(step), 12);
  const whole = figure.choose("range", ["whole prior", "posterior"]) === "whole prior";
  const columns = Math.max(1, Math.min(Math.floor(figure.width / (isPrinting() ? 220 : 280)), 4, shown.length)),
    rows = Math.ceil(shown.length / columns);
  const layout = {
    height: 10 + 140 * rows,
    margin: { l: 24, r: 24, t: 24, b: 30 },
    annotations: [],
    hovermode: false,
    grid: { rows, columns, pattern: "independent", xgap: 0.2, ygap: 0.42 },
  };
  const traces = shown.flatMap((marginal, k) => {
    const id = k ? k + 1 : "",
      { x, prior, truth, draws } = marginal;
    const range = spanOf(whole ? { draws: [...x, ...extent(draws)], truth } : marginal);
    const [start, end] = [SPAN_MARGIN, 1 + SPAN_MARGIN].map((place) => place / (1 + 2 * SPAN_MARGIN));
    const at = whole ? [start, 0.5, end] : [0.15, 0.5, 0.85];
    const tickvals = at.map((fraction) => range[0] + fraction * (range[1] - range[0]));
    layout[`xaxis${id}`] = axis("", {
      range,
      tickvals,
      ticktext: ticksOf(marginal, range, at),
      ticks: "outside",
      ticklen: 3,
      tickfont: { size: 10 },
      showgrid: false,
      automargin: false,
    });
    layout[`yaxis${id}`] = { visible: false, range: [0, 1.16], fixedrange: true };
    const pressed = step.summary.at_edge?.includes(marginal.name);
    layout.annotations.push({
      text: inert(clipped(marginal.name + (pressed ? " (at edge)" : ""), figure.width / columns - 24)),
      font: { color: pressed ? RED : INK },
      xref: `x${id} domain`,
      yref: `y${id} domain`,
      x: 0.5,
      y: 1,
      yanchor: "bottom",
      showarrow: false,
    });
    const on = (name) => ({ xaxis: `x${id}`, yaxis: `y${id}`, showlegend: !k, legendgroup: name });
    const outline = histogram(draws, 18),
      marker = { color: ORANGE, size: 9, symbol: "triangle-down" };
    return [
      line(
        x,
        prior.map((height) => 0.5 * height),
        "prior",
        GREY,
        { width: 1 },
        { ...on("prior"), fill: "tozeroy", fillcolor: "#e3e8ee" },
      ),
      line(
        outline.x,
        outline.y,
        "posterior",
        BLUE,
        { width: 1.5 },
        { ...on("posterior"), fill: "tozeroy", fillcolor: `${BLUE}70` },
      ),
      ...(Number.isFinite(truth)
        ? [{ x: [truth], y: [1.08], name: "truth", mode: "markers", marker, ...on("truth") }]
        : []),
    ];
  });
  plot(figure, traces, layout);
  figure.say(rankingWords(step), "Heights are not to scale. A logarithmic prior has a logarithmic axis.");
}

function priorWords(column) {
  const [kind, unit, first, second] = ["kind", "unit", "first", "second"].map((key) => UNKNOWNS[key][column]);
  if (kind.endsWith("normal"))
    return `${kind}(${amount(first, unit)}, ${amount(second, kind === "normal" ? unit : "")})`;
  return `${amount(first, unit)} to ${amount(second, unit)}${kind === "uniform" ? "" : `, ${kind.replace("uniform", "")}`}`;
}

function drawUnknowns(figure) {
  const steps = stepsWith("posterior"),
    step = steps.length ? figure.wholeStep(steps) : undefined,
    found = step?.posterior;
  if (!step) figure.tell("basis", "These are the netlist's priors. No step has fitted them to data.");
  const rows = new Map(found?.column.map((column, row) => [column, row]));
  const isUnused = (column) => (found ? !rows.has(column) && rows.size === found.count : UNUSED.has(column));
  const listed = distinct([...rows.keys(), ...UNKNOWNS.name.keys()])
    .filter((column) => !(DEFAULTS.has(column) && isUnused(column)))
    .sort((a, b) => noiseLast(a) - noiseLast(b));
  const isAtEdge = (column) => step?.summary.at_edge?.includes(UNKNOWNS.name[column]);
  const narrowed = new Set(found?.narrowed),
    isShortened = isPrinting() && listed.length > PAGE_ROWS;
  const columns = figure.tablePage(
    isShortened ? listed.filter((each) => narrowed.has(each) || isAtEdge(each)) : listed,
    500,
  );
  figure.say(
    isShortened &&
      columns.length < listed.length &&
      `${counted(listed.length - columns.length)} unknowns are not printed${found ? ", since the data say little about them" : ""}.`,
  );
  const figureOf = (key, column) => found?.[key]?.[rows.get(column)];
  // Enough digits to show the posterior's width.
  const digits = (column) =>
    Math.max(
      3,
      Math.min(7, Math.ceil(1.5 + Math.log10(Math.abs(figureOf("mean", column)) / figureOf("sd", column))) || 3),
    );
  const cell = (key) => (column) =>
    amount(figureOf(key, column), UNKNOWNS.unit[column], key === "sd" ? 2 : digits(column));
  const track = (column) => {
    const [lower, upper, truth] = found.places.map((places) => 100 * places[rows.get(column)]);
    return html(
      "div",
      { class: "track" },
      html("i", { style: `left: ${lower - 1}%; width: ${upper - lower + 1}%` }),
      Number.isFinite(truth) && html("i", { class: "truth", style: `left: ${truth - 0.5}%` }),
    );
  };
  const note = (column) => {
    if (isAtEdge(column)) return html("span", { class: "flag" }, "at edge");
    return figureOf("held", column) ? "held" : isUnused(column) && "not in use";
  };
  figure.show(
    table(columns, {
      Unknown: (column) => UNKNOWNS.name[column],
      Prior: priorWords,
      Nominal: (column) => !found && amount(UNKNOWNS.nominal[column], UNKNOWNS.unit[column]),
      Mean: cell("mean"),
      "95 % interval": (column) => rows.has(column) && `${cell("lower")(column)} to ${cell("upper")(column)}`,
      Truth: cell("truth"),
      "Within the prior": (column) => rows.has(column) && track(column),
      Note: note,
    }),
  );
  figure.say(
    found &&
      `${rankingWords(step)} A bar is the 95 % interval on the prior's quantile scale${found.truth ? ", and an orange tick the truth" : ""}.`,
    found &&
      rows.size < found.count &&
      `The page has room for ${counted(rows.size)} estimates; parameters.csv has all.`,
  );
}
