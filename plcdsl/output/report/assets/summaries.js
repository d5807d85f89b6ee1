// Figures of a step's short tables: rankings, choices, types and channel figures.

function drawSensitivity(figure, steps) {
  const step = figure.wholeStep(steps),
    rows = figure.page(figure.rowsOf(step.sensitivity, "sensitivity.csv"), PLOT_ROWS);
  const percent = (key) => columnOf(rows, key, 100),
    sobol = "total" in rows[0];
  const interval = (key, prefix) => ({
    error_x: errorBars(percent(key), percent(`${prefix}lower`), percent(`${prefix}upper`)),
  });
  const traces = sobol
    ? [
        bars(percent("share"), "first order", BLUE, interval("share", "")),
        bars(percent("total"), "total", ORANGE, interval("total", "total_")),
      ]
    : [
        bars(
          percent("share"),
          "share",
          rows.map((row) => (row.kept ? BLUE : GREY)),
          { showlegend: false },
        ),
      ];
  const labels = rows.map((row) => `${row.name}: ${amount(100 * row.share, "%", 2)}${row.kept ? "" : " (held)"}`);
  plot(figure, traces, {
    ...labelledRows(figure, labels, sobol ? 14 : 10),
    xaxis: axis(sobol ? "Sobol index" : "Share of the variation", { ticksuffix: " %" }),
  });
  figure.say(!sobol && "Each unknown is varied alone.");
  figure.say(rows.some((row) => !row.kept) && "Later fits do not vary the unknowns that are marked as held.");
}

function drawChoices(figure, steps) {
  const { choices } = figure.wholeStep(steps);
  figure.say(
    choices.rows.length < choices.count &&
      `The page holds ${counted(choices.rows.length)} of ${counted(choices.count)} choices.`,
  );
  figure.show(
    table(figure.tablePage(choices.rows, 2 * PAGE_ROWS), {
      Choice: (row) => row.name,
      "Most likely": (row) => row.likeliest,
      Probability: (row) => row.odds,
      "Or else": (row) => row.others,
      Truth: (row) => row.truth,
    }),
  );
}

function drawTypes(figure, steps) {
  const step = figure.wholeStep(steps),
    all = grouped(figure.rowsOf(step.types, "types.csv"), (row) => row.load);
  const loads = figure.page([...all.values()], PLOT_ROWS),
    isGuess = (row) => !Number.isFinite(row.probability),
    guessed = loads.flat().every(isGuess),
    shareOf = (row) => (isGuess(row) ? Number(row.in_use) : row.probability);
  const traces = distinct([...all.values()].flat().map((row) => row.type)).map((type, k) => {
    const rows = loads.map((own) => own.find((row) => row.type === type));
    const shares = rows.map((row) => (row ? { share: shareOf(row) } : {}));
    return bars(columnOf(shares, "share", 100), type, colourOf(k));
  });
  const labels = loads.map((own) => {
    const likely = own.filter((row) => shareOf(row) >= 0.1).sort((a, b) => shareOf(b) - shareOf(a));
    const words = likely.map((row) => `${row.type} ${isGuess(row) ? "(best guess)" : chance(row)}`);
    const truth = own.find((row) => row.truth);
    return `${own[0].load}: ${words.join(", ")}${truth ? ` · ${truth.in_use ? "✓" : "✗"} truly ${truth.type}` : ""}`;
  });
  plot(figure, traces, {
    ...labelledRows(figure, labels, 12),
    barmode: "stack",
    xaxis: axis("Probability", { range: [0, 100], ticksuffix: " %", visible: !guessed }),
  });
  figure.say(loads.flat().some(isGuess) && "A best guess, as from a greedy search, has no probability.");
}

function drawMetrics(figure, steps) {
  const all = steps.flatMap((step) => figure.rowsOf(step.metrics, "metrics.csv").map((row) => ({ ...row, step })));
  const rows = figure.tablePage(all, 12),
    varying = (place) => (labelsAt(place, all).length > 1 ? PLACES[place] : () => "");
  tellAbout(figure, rows, rows);
  figure.show(
    table(rows, {
      Step: PLACES.step,
      Channel: channelLabel,
      Entry: varying("entry"),
      Slot: varying("slot"),
      "Average gain": (row) => amount(row.average_gain_db, "dB", 3),
      "Mean delay": (row) => amount(row.mean_delay_s, "s", 3),
      "RMS delay spread": (row) => amount(row.rms_delay_spread_s, "s", 3),
      "Coherence bandwidth": (row) => amount(row.coherence_bandwidth_hz, "Hz", 3),
    }),
  );
  figure.say("At each step's best or nominal values.");
}
