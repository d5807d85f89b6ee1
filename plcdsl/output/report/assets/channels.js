// What steps say of their channels: transfer functions, impulse responses, impedances and carriers.

function drawTransfer(figure, overlaid) {
  const all = curvesOf(stepsWith("transfer"), "transfer");
  const curves = pick(figure, "transfer", all, {
    overlaid,
    start: overlaid === "channel" && all.find((curve) => labelsAt("channel", curve.step.transfer.curves).length > 1),
  });
  const phase = figure.choose("part", ["magnitude", "phase"]) === "phase";
  const uncertain = !phase && curves.some((curve) => curve.lower_db);
  plot(
    figure,
    banded(curves, phase ? "phase_deg" : "magnitude_db", phase ? "deg" : "db", curves[0].lower_db ? "mean" : "nominal"),
    {
      xaxis: frequencyAxis(figure, curves),
      yaxis: axis(phase ? "Phase of H (°)" : "H (dB)"),
    },
  );
  figure.say(
    uncertain && "Bands show the uncertainty of the channel, without measurement noise.",
    !phase && curves.length > 1 && curves.some((curve) => curve.truth_db) && "Dashed lines are the truth.",
  );
}

// Two columns of each curve: the first as a solid line, the second as a thin one.
function paired(curves, x, first, second) {
  const names = namesOf(curves);
  return curves.flatMap((curve, k) =>
    [first, second].map((key, part) => {
      const name = [names[k], key.split("_")[0]].filter(Boolean).join(" · ");
      return line(curve[x], curve[key], name, colourOf(curves.length > 1 ? k : part), { width: [1.9, 0.9][part] });
    }),
  );
}

function drawImpulse(figure) {
  plot(
    figure,
    paired(pick(figure, "impulse", curvesOf(stepsWith("impulse"), "impulse")), "delay_s", "envelope", "amplitude"),
    {
      height: 320,
      xaxis: axis("Delay", { exponentformat: "SI", ticksuffix: "s" }),
      yaxis: axis("Gain", { exponentformat: "power" }),
    },
  );
  figure.say(
    "At the step's best or nominal values, through a Hann window over the sweep. A lone echo peaks at its own gain.",
  );
}

function drawAccess(figure) {
  const curves = pick(figure, "access", curvesOf(stepsWith("access"), "access"));
  plot(figure, paired(curves, "frequency_hz", "resistance_ohm", "reactance_ohm"), {
    height: 320,
    xaxis: frequencyAxis(figure, curves),
    yaxis: axis("Impedance (Ω)"),
  });
  figure.say("The impedance of the network, as seen from the port.");
}

function drawLoads(figure, steps) {
  const curves = pick(figure, "loads", curvesOf(steps, "loads")).map((curve) => ({
    ...curve,
    size_ohm: curve.resistance_ohm.map((resistance, k) => Math.hypot(resistance, curve.reactance_ohm[k])),
  }));
  const phases = curves.map((curve, k) => {
    const degrees = curve.resistance_ohm.map((x, at) => (Math.atan2(curve.reactance_ohm[at], x) * 180) / Math.PI);
    return line(curve.frequency_hz, degrees, "phase", colourOf(k), { width: 1.2 }, { yaxis: "y2", showlegend: false });
  });
  const ends = extent(curves.flatMap((curve) => [...extent(curve.lower_ohm), ...extent(curve.upper_ohm)]));
  plot(figure, [...banded(curves, "size_ohm", "ohm", "median"), ...phases], {
    height: 440,
    xaxis: frequencyAxis(figure, curves, { anchor: "y2" }),
    yaxis: { ...logAxis("Impedance (Ω)", ends), domain: [0.32, 1] },
    yaxis2: axis("Phase (°)", { domain: [0, 0.26], range: [-95, 95], tickvals: [-90, 0, 90] }),
  });
  figure.say("At the plug, between the load's first two conductors. A positive phase is inductive.");
}

function drawCarriers(figure) {
  const curves = pick(figure, "carriers", curvesOf(stepsWith("carriers"), "carriers")).map(withGaps);
  for (const { name, link, carriers } of distinct(curves.map((curve) => curve.step))) {
    const held = labelsAt("channel", carriers.curves).length;
    figure.say(
      held < link.count &&
        `Carriers are here for ${counted(held)} of the ${counted(link.count)} links of “${name}”; ask for others with “of”.`,
    );
  }
  const bits = curves.map((curve, k) =>
    line(curve.frequency_hz, curve.bits, "bits", colourOf(k), { width: 1.2 }, { yaxis: "y2", showlegend: false }),
  );
  const traces = [...banded(curves, "snr_db", "db", "mean"), ...bits];
  plot(
    figure,
    traces.map((trace) => (trace.fill ? closed(trace, traces[traces.indexOf(trace) - 1]) : trace)),
    {
      height: 440,
      xaxis: frequencyAxis(figure, curves, { anchor: "y2" }),
      yaxis: axis("SNR (dB)", { domain: [0.32, 1] }),
      yaxis2: axis("Bits", { domain: [0, 0.26], rangemode: "tozero" }),
    },
  );
}

// Breaks a curve where a band plan leaves carriers out.
function withGaps(curve) {
  const f = curve.frequency_hz,
    followsGap = (k) => curve.step.carriers.gaps.some((gap) => f[k - 1] < gap && gap < f[k]);
  const broken = (values) => values.flatMap((value, k) => (followsGap(k) ? [NaN, value] : [value]));
  return Object.fromEntries(
    Object.entries(curve).map(([key, value]) => [key, Array.isArray(value) ? broken(value) : value]),
  );
}

// A band as one closed shape for each unbroken stretch.
function closed(upper, lower) {
  const breaks = [-1, ...upper.x.flatMap((x, k) => (Number.isNaN(x) ? [k] : [])), upper.x.length];
  const around = (out, back) =>
    breaks
      .slice(1)
      .flatMap((stop, k) => [...out.slice(breaks[k] + 1, stop), ...back.slice(breaks[k] + 1, stop).reverse(), NaN]);
  return { ...upper, fill: "toself", x: around(upper.x, lower.x), y: around(upper.y, lower.y) };
}
