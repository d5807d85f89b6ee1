// A step that sweeps a `param`: a curve for each of its values, or each link's rate over them.

const MOST_KEYED = 6; // values that the key names

// From light to dark blue, as the value rises.
const shadeOf = (share) => `hsl(214, 72%, ${Math.round(76 - 58 * share)}%)`;

function drawSweptCurves(figure, steps) {
  const all = steps.flatMap((step) => step.swept.curves.map((curve, index) => ({ ...curve, step, index })));
  const curves = pick(figure, "swept", all);
  const traces = curves.flatMap(({ step, index }) => {
    const { name, labels, families } = step.swept,
      last = labels.length - 1,
      stride = Math.max(1, Math.ceil(last / (MOST_KEYED - 1)));
    return families.map(({ curves: own }, k) =>
      line(
        own[index].frequency_hz,
        own[index].magnitude_db,
        `${name} = ${labels[k]}`,
        shadeOf(last ? k / last : 1),
        { width: last < MOST_KEYED ? 1.7 : 1.1 },
        { showlegend: step === curves[0].step && index === curves[0].index && (k % stride === 0 || k === last) },
      ),
    );
  });
  plot(figure, traces, { xaxis: frequencyAxis(figure, curves), yaxis: axis("H (dB)") });
  const { name, labels, valueCount: count } = curves[0].step.swept;
  figure.say(
    `Darker lines have a higher ${name}.`,
    labels.length < count && `${labels.length} of its ${counted(count)} values are drawn; transfer.csv has all.`,
  );
}

function drawSweptRates(figure, steps) {
  const links = pick(figure, "swept", curvesOf(steps, "swept")),
    names = namesOf(links);
  const traces = links.flatMap((link, k) => {
    const { values } = link.step.swept;
    return [
      ...band(values, link.lower, link.upper, colourOf(k), links.length === 1 ? "95 % band" : ""),
      line(values, link.rate_bps, names[k] || "median", colourOf(k), {}, { mode: "lines+markers" }),
    ];
  });
  const { name, unit } = links[0].step.swept;
  plot(figure, traces, {
    xaxis: axis(unit ? `${name} (${unit})` : name),
    yaxis: axis("Rate", { exponentformat: "SI", ticksuffix: "bit/s", rangemode: "tozero" }),
  });
  figure.say(RATE_CAVEAT);
}
