// How a step's method converged: its traces, the path of each unknown, and its diagnostics.

const spoken = (name) =>
  name
    .replaceAll("_", " ")
    .replace(/\b(elbo|crps)\b/, (word) => word.toUpperCase())
    .replace(/ db$/, " (dB)");

// A panel for each trace. A search's proposed and best scores share one.
function drawTraces(figure, steps) {
  const { traces } = figure.wholeStep(steps),
    panelOf = (trace) => trace.name.replace(/^(proposed|best)_/, "");
  const panels = distinct(traces.map(panelOf)),
    columns = Math.min(figure.width < NARROW ? 1 : 2, panels.length),
    rows = Math.ceil(panels.length / columns);
  const layout = {
    height: 60 + Math.min(230, isPrinting() ? 720 / rows : Infinity) * rows,
    grid: { rows, columns, pattern: "independent", xgap: 0.16, ygap: 0.3 },
  };
  const drawn = traces.map((trace) => {
    const k = panels.indexOf(panelOf(trace)),
      id = k ? k + 1 : "",
      proposed = trace.name.startsWith("proposed_");
    const [low, high] = extent(traces.filter((each) => panelOf(each) === panels[k]).flatMap((each) => extent(each.y)));
    layout[`xaxis${id}`] = axis("Iteration", trace.count < 8 ? { dtick: 1 } : {});
    layout[`yaxis${id}`] =
      low > 0 && high > 50 * low
        ? logAxis(spoken(panels[k]), [low, high])
        : axis(spoken(panels[k]), { exponentformat: "e" });
    const mode = proposed ? "markers" : trace.count < 60 ? "lines+markers" : "lines";
    return line(
      trace.x,
      trace.y,
      spoken(trace.name),
      proposed ? GREY : BLUE,
      {},
      { mode, xaxis: `x${id}`, yaxis: `y${id}`, showlegend: panels[k] !== trace.name },
    );
  });
  plot(figure, drawn, layout);
  figure.say(
    traces.some((trace) => trace.x.length < trace.count) && "Long traces are thinned to their local highs and lows.",
  );
}

function drawPaths(figure, steps) {
  const step = figure.wholeStep(steps),
    paths = figure.page(step.posterior.paths, 80);
  const traces = paths.flatMap((path, k) =>
    [
      ["mean", "y"],
      ["sd", "y2"],
    ].map(([key, yaxis]) =>
      line(
        path.x,
        path[key],
        UNKNOWNS.name[path.column],
        colourOf(k),
        { width: 1.2 },
        { yaxis, legendgroup: `${k}`, showlegend: key === "mean" },
      ),
    ),
  );
  const spreads = paths.flatMap((path) => path.sd).filter((sd) => sd > 0);
  plot(figure, traces, {
    height: 460,
    showlegend: paths.length <= 10,
    xaxis: axis("Iteration", { anchor: "y2" }),
    yaxis: axis("Mean", { domain: [0.53, 1], range: [0, 1] }),
    yaxis2: logAxis("Standard deviation", spreads.length ? extent(spreads) : [0.01, 1], { domain: [0, 0.45] }),
  });
  figure.say(
    "On each prior's quantile scale, at evenly spaced iterations. Lines that still drift at the end have not converged.",
  );
}

function drawDiagnostics(figure, steps) {
  const written = (value) => {
    if (typeof value === "boolean") return value ? "yes" : "no";
    return typeof value === "number" && !Number.isInteger(value) ? amount(value) : String(value ?? "none");
  };
  figure.about(
    steps,
    steps.flatMap((step) => step.scope.scenarios),
    "all measured channels",
  );
  figure.show(
    table(steps, {
      Step: stepLabel,
      Method: (step) => step.method,
      Draws: (step) => written(step.summary.draws),
      Residual: (step) => amount(step.summary.residual_rms_db, "dB", 3),
      CRPS: (step) => amount(step.summary.crps_db, "dB", 3),
      "Data in band": (step) => amount(100 * step.summary.inside_band, "%", 3),
      Diagnostics: ({ summary }) => {
        const text = Object.entries(summary.diagnostics ?? {})
          .map(([name, value]) => `${spoken(name)}: ${written(value)}`)
          .join("; ");
        return text && sentence(text);
      },
    }),
  );
}
