// Data beside the model, with their residuals.

const DB_PER_DEGREE = (8.686 * Math.PI) / 180; // as the verdict weighs an error of phase
const MOST_DOTS = 5000; // beyond which readings are thin lines, since each dot costs the browser an element
const MOST_NAMED_ROWS = 48;

const rms = (values) => Math.sqrt(sum(finite(values).map((value) => value ** 2)) / finite(values).length);

const largestResidual = (curve) =>
  Math.max(rms(curve.residual_db) || 0, DB_PER_DEGREE * (rms(curve.residual_deg ?? []) || 0));

const holdsMisfit = ({ measurement, step: { summary, tone } }) =>
  tone === "misfit" && summary.fits === false && (summary.misfit_measurement ?? measurement) === measurement;

function misfitBands(curves) {
  const summaries = distinct(curves.filter(holdsMisfit).map((curve) => curve.step.summary));
  return summaries
    .filter((summary) => summary.misfit_band_hz)
    .map((summary) => ({
      type: "rect",
      x0: summary.misfit_band_hz[0],
      x1: summary.misfit_band_hz[1],
      yref: "paper",
      y0: 0,
      y1: 1,
      fillcolor: `${RED}14`,
      line: { width: 0 },
      layer: "below",
    }));
}

// Where a fit fails, its correction can hide that. So the netlist's own curve is drawn too.
function netlistCurves(curves, unit) {
  const alone = curves.length === 1;
  return curves.flatMap((curve, k) => {
    const y = curve.step.summary.fits !== true && curve[`uncorrected_${unit}`];
    const [colour, style, more] = alone
      ? [RED, { width: 2.2 }, {}]
      : [colourOf(k), { dash: "6px,3px" }, { legendgroup: `${k}` }];
    return y ? [line(curve.frequency_hz, y, "netlist alone", colour, style, { ...more, showlegend: k === 0 })] : [];
  });
}

function drawFit(figure) {
  const all = curvesOf(stepsWith("fit"), "fit");
  const missed = all.filter(holdsMisfit);
  const start = missed.reduce(
    (worst, curve) => (largestResidual(curve) > largestResidual(worst) ? curve : worst),
    missed[0],
  );
  const curves = pick(figure, "fit", all, { start }),
    alone = curves.length === 1;
  const hasPhase = curves.every((curve) => finite(curve.measured_deg ?? []).length);
  const phase = figure.choose("part", hasPhase ? ["magnitude", "phase"] : ["magnitude"]) === "phase";
  const [unit, symbol] = phase ? ["deg", "°"] : ["db", "dB"];
  const isCrowded = sum(curves.map((curve) => curve.frequency_hz.length)) > MOST_DOTS;
  const points = curves.flatMap((curve, k) => {
    const x = curve.frequency_hz,
      fitted = curve[`fitted_${unit}`];
    const shapeAt = (row) =>
      curve.below_floor?.[row] ? "triangle-down-open" : curve.saturated?.[row] ? "triangle-up-open" : "circle";
    const shapes = curve.below_floor || curve.saturated ? Array.from(x, (_, row) => shapeAt(row)) : "circle";
    const marker = { color: alone ? INK : colourOf(k), size: x.length > 600 ? 2.5 : 4, opacity: 0.75, symbol: shapes };
    const look = isCrowded ? { mode: "lines", line: { color: marker.color, width: 0.6 } } : { mode: "markers", marker };
    const dots = { x, ...look, ...(alone || { legendgroup: `${k}` }) };
    const about = (key) => curve[`${key}_${unit}`].map((value, row) => value - fitted[row]);
    return [
      { ...dots, y: curve[`measured_${unit}`], name: "measured", showlegend: alone },
      ...(alone ? band(x, about("lower"), about("upper"), BLUE, "", { yaxis: "y2" }) : []),
      { ...dots, y: curve[`residual_${unit}`], name: "residual", showlegend: false, yaxis: "y2" },
    ];
  });
  const shapes = misfitBands(curves);
  const words = curves[0].step.kind === "predict" ? "predicted" : "fitted";
  const own = netlistCurves(curves, unit);
  plot(
    figure,
    [...points, ...banded(curves, `fitted_${unit}`, unit, own.length ? "fitted with a correction" : words), ...own],
    {
      height: 470,
      shapes,
      xaxis: frequencyAxis(figure, curves, { anchor: "y2" }),
      yaxis: axis(
        `${phase ? "Phase of " : ""}${distinct(curves.map((curve) => curve.quantity)).join(", ")} (${symbol})`,
        { domain: [0.32, 1] },
      ),
      yaxis2: axis(`Residual (${symbol})`, { domain: [0, 0.26], zeroline: true, zerolinecolor: BLUE }),
    },
  );
  figure.say(
    own.length > 0 &&
      "The correction absorbs what the netlist misses, so the residuals are those of the netlist alone.",
    "The residuals of a good model scatter about zero with no pattern.",
    curves.some((curve) => curve.below_floor?.includes(1)) && "Triangles lie below the instrument's floor.",
    curves.some((curve) => curve.saturated?.includes(1)) && "Triangles that point up lie above the modem's scale.",
    isCrowded && "Thin lines are the readings.",
    shapes.length > 0 && "Most of the misfit lies in the shaded band.",
  );
  figure.hint(missed.length > 0 && all.length > 1 && "The figure opens with the curve that fits worst.");
}

// All of a step's curves at once: the mean residual in each stretch of frequency.
function drawResidualMap(figure, fitFigure) {
  const step = figure.step(stepsWith("fit").filter((each) => each.fit.curves.length > 1));
  const curves = curvesOf([step], "fit"),
    names = namesOf(curves);
  tellAbout(figure, curves, curves);
  const [low, high] = extent(curves.flatMap((curve) => extent(curve.frequency_hz)));
  const log = low > 0 && isLogarithmic(curves[0].frequency_hz);
  const bins = Math.max(1, Math.min(50, curves[0].frequency_hz.length >> 1));
  const fraction = (f) => (log ? Math.log(f / low) / Math.log(high / low) : (f - low) / (high - low)) || 0;
  const edges = Array.from({ length: bins + 1 }, (_, k) =>
    log ? low * (high / low) ** (k / bins) : low + ((high - low || 1) * k) / bins,
  );
  const z = curves.map((curve) => {
    const cells = Array.from({ length: bins }, () => []);
    curve.frequency_hz.forEach((f, row) =>
      cells[Math.min(bins - 1, Math.floor(bins * fraction(f)))].push(curve.residual_db[row]),
    );
    return cells.map((cell) => sum(finite(cell)) / finite(cell).length);
  });
  const reach = 2.5 * Math.max(step.summary.residual_rms_db, step.summary.tolerance_db, step.summary.misfit_db);
  const colours = [BLUE, "#f0f0f0", RED];
  figure.key(colours.map((colour, k) => ({ shape: "block", colour, words: amount((k - 1) * reach, "dB", 2) })));
  // Named rows lie apart, with an empty one between each two.
  const isNamed = curves.length <= (isPrinting() ? PLOT_ROWS : MOST_NAMED_ROWS);
  const rows = isNamed
    ? labelledRows(figure, names, 12)
    : { height: Math.min(720, 60 + 10 * curves.length), yaxis: { visible: false, autorange: "reversed" } };
  const half = (1 - (rows.bargap ?? 0)) / 2,
    spread = (values) => (isNamed ? values.flatMap((row) => [row, row.map(() => null)]).slice(0, -1) : values);
  const map = {
    type: "heatmap",
    x: edges,
    ...(isNamed && { y: curves.flatMap((_, k) => [k - half, k + half]) }),
    z: spread(z),
    zmin: -reach,
    zmax: reach,
    colorscale: colours.map((colour, k) => [k / 2, colour]),
    showscale: false,
    hoverongaps: false,
    text: spread(z.map((row, k) => row.map(() => inert(names[k])))),
    hovertemplate: "%{text}<br>%{x}: %{z:.2f} dB<extra></extra>",
  };
  const range = [edges[0], edges.at(-1)].map(log ? Math.log10 : Number);
  plot(figure, [map], { ...rows, xaxis: hertz(log ? "log" : "linear", range, { showgrid: false }) }).on(
    "plotly_click",
    ({ points }) => {
      const curve = curves[Math.round(points[0].y)];
      fitFigure.set(Object.entries(PLACES).map(([place, label]) => [place, label(curve)]));
      fitFigure.node.scrollIntoView();
    },
  );
  figure.say(
    "Measured minus modelled magnitude, averaged over short bands. Noise gives pale speckles, and misfit strong patches.",
  );
  figure.hint("Click a row to see its curve.");
  tellThinning(figure, [step.fit]);
}
