// What the plan lacked, what has changed and what to measure next: marks on the wiring, tables, and the echoes.

const MARK = "#b5179e";

// The marks of one step, by the name of their node or element.
function chooseMarks(figure) {
  const steps = DATA.steps.filter(({ marks }) => marks.length),
    step = figure.choose("marks", steps, stepLabel, steps.at(-1));
  return { step, byName: grouped(step?.marks ?? [], ({ name }) => name) };
}

const diamond = ({ x, y }, { is_first }, size = 7) =>
  svg("path", {
    class: "mark",
    d: `M${x - size},${y}L${x},${y - size}L${x + size},${y}L${x},${y + size}Z`,
    fill: is_first ? MARK : "white",
    stroke: is_first ? "white" : MARK,
    "stroke-width": 1.5,
  });

// On a wire's last stretch, which it shares with no other.
function markOnWire({ points, ends, middle }, mark) {
  if (!points || mark.share === null) return diamond(middle, mark);
  const [start, end] = points.slice(-2),
    share = end === ends[1].at ? mark.share : 1 - mark.share;
  return diamond({ x: start.x + (0.05 + 0.85 * share) * (end.x - start.x), y: end.y }, mark);
}

function drawChanges(figure, steps) {
  const rows = steps.flatMap((step) => {
    const own = figure.rowsOf(step.changes, "changes.csv").map((row) => ({ ...row, step }));
    const description = step.summary.changed ? "something, at no clear place" : "nothing";
    return own.length ? own : [{ step, description }];
  });
  const isOther = (row, k) => k > 0 && rows[k - 1].step === row.step && rows[k - 1].change === row.change;
  figure.about(
    steps,
    steps.flatMap((step) => step.scope.scenarios),
    "all surveyed channels",
  );
  figure.show(
    table(rows, {
      Step: (row) => row.step.name,
      "What changed": (row, k) => sentence(`${isOther(row, k) ? "or else " : ""}${row.description}`),
      "Nearest node": (row) => row.node,
      Probability: (row) => row.kind && chance(row),
    }),
  );
}

function drawFindings(figure, steps) {
  figure.show(
    table(figure.rowsOf(figure.wholeStep(steps).findings, "findings.csv"), {
      Finding: (row) => row.name,
      Kind: (row) => row.kind,
      "Nearest node": (row) => row.node,
      Along: (row) => row.element && `${row.element}, at ${amount(row.distance_m, "m", 3)}`,
      Length: (row) => amount(row.length_m, "m", 3),
      "Far end": (row) => row.end,
      Probability: chance,
    }),
  );
  figure.say("The rows of one finding are its possible places. The first is in discovered.plc.");
}

function drawSuggestions(figure, steps) {
  figure.show(
    table(figure.rowsOf(figure.wholeStep(steps).suggestions, "suggestions.csv"), {
      Sweep: (row) => `${row.rank}. ${channelLabel(row)}`,
      "Remaining uncertainty": (row) => amount(row.doubt_db, "dB rms", 2),
    }),
  );
  figure.say("The uncertainty is that of the step's channels, after this sweep and those above it.");
}

// At first, the trace on which the surveys differ most.
function drawEchoes(figure, steps) {
  const peak = (curve) => extent(curve.difference)[1],
    all = curvesOf(steps, "echoes").sort((a, b) => peak(b) - peak(a));
  const curves = pick(figure, "echoes", all),
    names = namesOf(curves),
    isReflection = ["S11", "S22"].includes(curves[0].quantity);
  const looks = { before: [SOFT, { dash: "4px,3px" }], after: [BLUE, {}], difference: [MARK, { width: 2.4 }] };
  const traces = curves.flatMap((curve, k) =>
    curves.length > 1
      ? [line(curve.distance_m, curve.difference, `${names[k]} · difference`, colourOf(k))]
      : Object.entries(looks).map(([key, look]) => line(curve.distance_m, curve[key], key, ...look)),
  );
  const top = extent(traces.flatMap((trace) => extent(trace.y)))[1] || 1;
  const ports = distinct(curves.map((curve) => (curve.quantity === "S22" ? curve.receiver : curve.transmitter)));
  plot(figure, traces, {
    height: 340,
    xaxis: axis(isReflection ? "Distance along the wiring (m)" : "Length of the path (m)"),
    yaxis: logAxis(isReflection ? "Reflection" : "Transmission", [top / 1000, top]),
  });
  figure.say(
    isReflection && `Distances count from ${ports.join(", ")}, at the cables' mean speed.`,
    isReflection && "A change shows as the first strong peak of the difference.",
    "Through a Hann window over the sweep, so a lone echo peaks at its own size.",
  );
}
