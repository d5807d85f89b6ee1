// The rates of `link` steps: as bars, and as the matrix of all pairs.

const LIKELY = 0.5; // the probability from which a link counts as reached
const isReached = (link) => link.reached >= LIKELY;
const worthOf = (link) => (isReached(link) ? link.rate_bps : -1); // to rank links by

// The top of a step's scale of colours. All steps with one band plan share it, so a colour means one rate in every scenario.
function highestRate({ method }) {
  const alike = DATA.steps.filter((step) => step.method === method && (step.link || step.routes));
  return extent(alike.flatMap((step) => step.link?.columns.rate_bps ?? columnOf(step.routes.rows, "rate_bps")))[1];
}

function linksOf(step) {
  const { ports, columns } = step.link;
  return (step.link.rows ??= columns.receiver.map((_, row) => ({
    ...Object.fromEntries(Object.entries(columns).map(([heading, column]) => [heading, column[row]])),
    transmitter: ports[columns.transmitter[row]],
    receiver: ports[columns.receiver[row]],
    step,
  })));
}

function rateWords(link) {
  const [rate, interval] = [amount(link.rate_bps, "bit/s", 3), between(link.lower, link.upper, "bit/s", 3)];
  const doubt =
    link.reached > 0 && link.reached < 0.95 ? `, ${chance({ probability: link.reached })} likely to work` : "";
  if (!Number.isFinite(link.reached)) return "no finite response";
  return (
    (isReached(link)
      ? `${rate}${interval === rate ? "" : ` (${interval.replaceAll(" ", "\u00a0")})`}`
      : "not reached") + doubt
  );
}
const rateUnit = (links) => (extent(links.map((link) => link.upper))[1] < 2e6 ? ["kbit/s", 1e-3] : ["Mbit/s", 1e-6]);
const RATE_CAVEAT = "These are rates of the physical layer. A modem's throughput is lower.";

// Few links all show together. Of many, those of one port show, the slowest first. On paper, more than a plot holds become a table.
function drawRates(figure, steps) {
  let links = steps.flatMap(linksOf);
  let subject,
    nameOf = (link) => (steps.length > 1 ? `${stepLabel(link.step)}: ` : "") + channelLabel(link);
  if (links.length > PLOT_ROWS) {
    links = linksOf(figure.step(steps));
    const [senders, receivers] = portsOf(links),
      gathers = receivers.length < senders.length;
    const [word, end, ports] = gathers ? ["to", "receiver", receivers] : ["from", "transmitter", senders];
    const port = figure.keep(word, ports);
    links = links.filter((link) => link[end] === port).sort((a, b) => worthOf(a) - worthOf(b));
    subject = `channels ${word} ${port}`;
    nameOf = (link) => (gathers ? `from ${link.transmitter}` : `to ${link.receiver}`);
  }
  const [unit, factor] = rateUnit(links),
    isTable = isPrinting() && links.length > PLOT_ROWS,
    rows = figure.tablePage(links, PLOT_ROWS),
    shown = distinct(rows.map((row) => row.step));
  for (const step of shown) figure.rowsOf({ rows: linksOf(step), count: step.link.count }, "link.csv");
  figure.about(
    shown,
    shown.map((step) => step.scenario),
    subject ?? named("channel", rows.map(channelLabel)),
  );
  figure.say(RATE_CAVEAT);
  if (isTable) return figure.show(table(rows, { Link: nameOf, "Median rate (95 % interval)": rateWords }));
  const [rates, lower, upper, truth] = ["rate_bps", "lower", "upper", "truth"].map((key) =>
    columnOf(rows, key, factor),
  );
  const traces = [
    bars(rates, "median, with its 95 % interval", "#8db6ea", { error_x: errorBars(rates, lower, upper) }),
  ];
  const marker = { color: ORANGE, size: 9 };
  if (finite(truth).length) traces.push({ x: truth, y: traces[0].y, name: "truth", mode: "markers", marker });
  const top = factor * extent(links.flatMap((link) => [link.upper, link.truth]))[1];
  plot(figure, traces, {
    ...labelledRows(
      figure,
      rows.map((row) => `${nameOf(row)}: ${rateWords(row)}`),
      12,
    ),
    xaxis: axis(`Rate (${unit})`, { range: [0, top > 0 ? 1.03 * top : 1] }),
  });
}

const portsOf = (links) => ["transmitter", "receiver"].map((end) => distinct(links.map((link) => link[end])));
const hasMatrix = (step) => portsOf(linksOf(step)).every(({ length }) => length > 1);

function drawRateMatrix(figure, steps, wiringFigure) {
  const step = figure.step(steps),
    links = figure.rowsOf({ rows: linksOf(step), count: step.link.count }, "link.csv");
  figure.about([step], [step.scenario], `${counted(links.length)} channels`);
  const [unit, factor] = rateUnit(links),
    [senders, heard] = portsOf(links);
  const receivers = distinct([...senders.filter((name) => heard.includes(name)), ...heard]);
  const byName = new Map(links.map((link) => [channelLabel(link), link]));
  const cells = senders.map((transmitter) =>
    receivers.map((receiver) => byName.get(channelLabel({ transmitter, receiver }))),
  );
  const each = (value) => cells.map((row) => row.map((link) => (link ? value(link) : null)));

  // Where cells are thinner than a name, Plotly names every few, and more as the reader zooms in.
  const size = 10,
    longest = Math.min(200, 0.36 * figure.width);
  const aliases = (names) =>
    Object.fromEntries(names.map((name) => [inert(name), inert(clipped(name, longest, size))]));
  const [l, t] = [senders, receivers].map(
    (names) => 34 + Math.max(...names.map((name) => Math.min(longest, widthOf(name, size)))),
  );
  const across = Math.min(70, (figure.width - l - 8) / receivers.length),
    down = Math.max(Math.min(across, 30), Math.min(13, 300 / senders.length));
  const side = (title, names, pitch, more) =>
    axis(title, {
      type: "category",
      labelalias: aliases(names),
      tickfont: { size },
      nticks: Math.floor((names.length * pitch) / 13) + 1,
      showgrid: false,
      showline: false,
      automargin: false,
      ...more,
    });
  const map = {
    type: "heatmap",
    x: receivers.map(inert),
    y: senders.map(inert),
    showscale: false,
    showlegend: false,
    hoverongaps: false,
    hovertemplate: "%{text}<extra></extra>",
    text: each((link) => inert(`${channelLabel(link)}\n${rateWords(link)}`).replace("\n", "<br>")),
  };
  const most = highestRate(step),
    hasNumbers = across >= 34;
  const reached = {
    ...map,
    z: each((link) => (isReached(link) ? factor * link.rate_bps : null)),
    zmin: 0,
    zmax: factor * most || 1,
    colorscale: RATE_RAMP.map((colour, k) => [k / (RATE_RAMP.length - 1), `rgb(${colour})`]),
    ...(hasNumbers && { texttemplate: "%{z:.3~r}", textfont: { size: 11 } }),
  };
  const missed = {
    ...map,
    z: each((link) => (isReached(link) ? null : 0)),
    colorscale: [
      [0, RED],
      [1, RED],
    ],
  };
  figure.key(rateKey(most));
  plot(figure, [reached, missed], {
    height: t + 8 + down * senders.length,
    margin: { l, t, b: 8, r: figure.width - l - across * receivers.length },
    xaxis: side("To", receivers, across, { side: "top", tickangle: -90 }),
    yaxis: side("From", senders, down, { autorange: "reversed" }),
  }).on("plotly_click", ({ points: [{ pointIndex }] }) => {
    const { transmitter, receiver } = cells[pointIndex[0]][pointIndex[1]];
    wiringFigure.set([
      ["from", transmitter],
      ["to", receiver],
      ["scenario", scenarioLabel(step.scenario)],
      ["colour", `rate: ${step.name}`],
    ]);
    wiringFigure.node.scrollIntoView();
  });
  figure.say(`Median rates${hasNumbers ? ` in ${unit}` : ""}.`, RATE_CAVEAT);
  figure.hint("Zoom in for more names, and click a cell to see its path.");
}
