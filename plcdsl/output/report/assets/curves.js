// Curves over frequency or delay. Selectors pick one, or lay several over each other.

const MOST_OVERLAID = 20;
const SCENARIO_OF = new Map(DATA.measurements);

// How each selector names a curve. It gives nothing for a curve that has no such place.
const PLACES = {
  step: (curve) => curve.step && stepLabel(curve.step),
  measurement: (curve) => curve.measurement,
  channel: channelLabel,
  quantity: (curve) => curve.quantity,
  port: (curve) => curve.port,
  load: (curve) => curve.load,
  entry: (curve) => curve.output && `out ${curve.output}, in ${curve.input}`,
  line: (curve) => curve.line && `line ${curve.line}`,
  mode: (curve) => curve.mode && `mode ${curve.mode}`,
  slot: (curve) => curve.slot !== undefined && (curve.slot === null ? "mean of slots" : `slot ${curve.slot}`),
};
const labelsAt = (place, curves) => distinct(curves.map(PLACES[place])).filter(Boolean);
const curvesOf = (steps, key) => steps.flatMap((step) => step[key].curves.map((curve) => ({ ...curve, step })));

// Names by the places in which the curves differ.
function namesOf(curves) {
  const places = Object.keys(PLACES).filter((place) => labelsAt(place, curves).length > 1);
  return curves.map((curve) =>
    places
      .map((place) => PLACES[place](curve))
      .filter(Boolean)
      .join(" · "),
  );
}

// Names the curves' steps, scenarios and channels, and their other places where `all` has more than one.
function tellAbout(figure, curves, all) {
  const scenarios = curves.map((curve) =>
    curve.measurement ? SCENARIO_OF.get(curve.measurement) : curve.step.scenario,
  );
  const [measurements, channels, ports] = ["measurement", "channel", "port"].map((place) =>
    named(place, labelsAt(place, curves)),
  );
  const others = ["quantity", "load", "entry", "line", "mode", "slot"]
    .filter((place) => labelsAt(place, all).length > 1 && labelsAt(place, curves).length === 1)
    .map((place) => labelsAt(place, curves)[0]);
  figure.about(
    curves.map((curve) => curve.step),
    scenarios,
    measurements,
    channels,
    ports,
    ...others,
  );
}

// `start` is the curve to show first, and `overlaid` the place whose curves all show at first.
function pick(figure, key, all, { start, overlaid } = {}) {
  let curves = all;
  for (const [place, labelOf] of Object.entries(PLACES)) {
    const labels = labelsAt(place, curves);
    const onChannel = curves.filter(
      (curve) => channelLabel(curve) && channelLabel(curve) === figure.chosen.get("channel"),
    );
    const candidates = onChannel.length ? onChannel : curves;
    const usual = labelOf(candidates.includes(start) ? start : candidates[0]);
    const label = figure.keep(
      place,
      labels.length > 1 ? [...labels, ALL] : labels,
      String,
      place === overlaid ? ALL : usual,
    );
    if (labels.length < 2 || label === ALL) continue;
    const kept = curves.filter((curve) => labelOf(curve) === label);
    if (place !== "step") tellOfLackingSteps(figure, curves, kept, label);
    curves = kept;
  }
  figure.say(curves.length > MOST_OVERLAID && `The first ${MOST_OVERLAID} of these ${curves.length} curves are drawn.`);
  curves = curves.slice(0, MOST_OVERLAID);
  tellAbout(figure, curves, all);
  tellThinning(figure, distinct(curves.map((curve) => curve.step[key])));
  return curves;
}

// A step that lacks the chosen channel or slot must not drop out of a comparison unnoticed.
function tellOfLackingSteps(figure, curves, kept, label) {
  const having = labelsAt("step", kept),
    lacking = labelsAt("step", curves).filter((step) => !having.includes(step));
  if (lacking.length)
    figure.tell("notice lacking", `Not drawn, as “${label}” is not in it: ${named("step", lacking)}.`);
}

function tellThinning(figure, families) {
  const longest = Math.max(...families.map((family) => family.thinnedFrom));
  const cut = families.find((family) => family.curves.length < family.count);
  figure.say(
    longest > 0 &&
      `Curves of up to ${counted(longest)} points are thinned to their local highs and lows. That keeps peaks and notches, but makes noise look wider.`,
    cut && `The page has room for ${counted(cut.curves.length)} of ${counted(cut.count)} curves.`,
    (longest > 0 || cut) && "The step's tables hold everything.",
  );
}

// Whether the middle frequency lies well below the middle of the band.
const isLogarithmic = (f) => f[0] > 0 && f[f.length >> 1] < 0.35 * (f[0] + f.at(-1));

const hertz = (type, range, more = {}) =>
  axis("Frequency", { type, range, tickformat: ".7~s", ticksuffix: "Hz", hoverformat: ".7~s", ...more });

function frequencyAxis(figure, curves, more = {}) {
  const type = figure.choose(
    "axis",
    curves.every((curve) => curve.frequency_hz[0] > 0) ? ["linear", "log"] : ["linear"],
    String,
    isLogarithmic(curves[0].frequency_hz) ? "log" : "linear",
  );
  const ends = extent(curves.flatMap((curve) => extent(curve.frequency_hz)));
  const [low, high] = ends.map(type === "log" ? Math.log10 : Number);
  const margin = 0.01 * (high - low || high);
  return hertz(type, [low - margin, high + margin], more);
}

function band(x, lower, upper, colour, name, more = {}) {
  const edge = { x, mode: "lines", line: { width: 0 }, hoverinfo: "skip", showlegend: false, ...more };
  if (!lower) return [];
  return [
    { ...edge, y: lower },
    { ...edge, y: upper, fill: "tonexty", fillcolor: faint(colour), name, showlegend: Boolean(name) },
  ];
}

// Each curve with its band and its truth. One alone has a legend of its parts, and several have one of their names.
function banded(curves, key, unit, words) {
  const names = namesOf(curves),
    alone = curves.length === 1;
  return curves.flatMap((curve, k) => {
    const x = curve.frequency_hz,
      colour = colourOf(k),
      grouped = alone ? {} : { legendgroup: `${k}` };
    const truth = curve[`truth_${unit}`];
    return [
      ...band(x, curve[`lower_${unit}`], curve[`upper_${unit}`], colour, alone ? "95 % band" : "", grouped),
      line(
        x,
        curve[key],
        alone ? words : names[k],
        colour,
        {},
        { ...grouped, mode: x.length > 1 ? "lines" : "markers" },
      ),
      ...(truth
        ? [
            line(
              x,
              truth,
              "truth",
              alone ? ORANGE : colour,
              { dash: "3px,3px", width: 1.4 },
              { ...grouped, showlegend: alone },
            ),
          ]
        : []),
    ];
  });
}
