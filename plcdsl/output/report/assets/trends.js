// What `track` followed: one change at a time, with its size in each survey.

// By the unit in trend.csv: what the size is, and the factor and the unit to show it in.
const TRENDS = {
  ohm: ["Resistance gained", 1, "Ω"],
  F: ["Capacitance gained", 1e12, "pF"],
  S: ["Change in admittance", 1e3, "mS"],
  s: ["Delay gained", 1e9, "ns"],
  "": ["Permittivity gained", 100, "%"],
};

function drawTrends(figure, steps) {
  const step = figure.wholeStep(steps),
    changes = [...grouped(figure.rowsOf(step.trend, "trend.csv"), (row) => row.change).values()];
  const label = ([{ change, kind, element, node }]) => `${change}. ${kind} at ${element || node || "all cables"}`;
  const rows = figure.choose("change", changes, label, changes[0]),
    [title, factor, unit] = TRENDS[rows[0].unit];
  const x = rows.map((row) => inert(row.date || row.survey)),
    column = (heading) => rows.map((row) => factor * row[heading]);
  const traces = [
    ...band(x, column("lower"), column("upper"), MARK, "95 % interval"),
    line(x, column("value"), "median", MARK, {}, { mode: "lines+markers" }),
  ];
  plot(figure, traces, {
    height: 340,
    xaxis: axis(rows[0].date ? "Date" : "Survey", { type: rows[0].date ? "date" : "category" }),
    yaxis: axis(`${title} (${unit})`, { rangemode: "tozero" }),
  });
  figure.say(`Counted from ${rows[0].survey}, at the change's likeliest place (${chance(rows[0])}).`);
}
