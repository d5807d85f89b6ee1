// The corner plot. All panels share one pair of axes, each in a unit square, since
// hundreds of subplots would take seconds to draw.
function drawCorner(figure, steps) {
  const step = figure.wholeStep(steps),
    all = marginalsOf(step);
  const [network, noise] = [false, true].map((wanted) => all.filter(({ column }) => NOISE.has(column) === wanted));
  const count = figure.choose(
    "unknowns",
    distinct([3, 6, 10, 20].map((k) => Math.min(k, network.length))),
    String,
    Math.min(figure.width < NARROW ? 3 : 6, network.length),
  );
  const shown = [...network.slice(0, count), ...noise.slice(0, 1)],
    size = shown.length,
    isCrowded = size > 11,
    spans = shown.map(spanOf);
  const [bins, inner] = [isCrowded ? 25 : 50, 0.92];
  const place = (k, value) => (inner * (value - spans[k][0])) / (spans[k][1] - spans[k][0]);
  const z = Array.from({ length: size * bins }, () => Array(size * bins).fill(0));
  const frames = { x: [], y: [] },
    truths = { x: [], y: [] },
    traces = [];
  shown.forEach((across, i) =>
    shown.forEach((up, j) => {
      if (j < i) return;
      const floor = size - 1 - j;
      frames.x.push(i, i + inner, i + inner, i, i, NaN);
      frames.y.push(floor, floor, floor + inner, floor + inner, floor, NaN);
      truths.x.push(i + place(i, across.truth));
      truths.y.push(floor + (i === j ? 0.03 : place(j, up.truth)));
      if (i === j) {
        const { x, y } = histogram(across.draws, 14);
        const more = { fill: "toself", fillcolor: `${BLUE}70`, hoverinfo: "skip" };
        traces.push(
          line(
            x.map((value) => i + place(i, value)),
            y.map((height) => floor + 0.85 * height),
            "",
            BLUE,
            { width: 1 },
            more,
          ),
        );
        return;
      }
      const points = across.draws.map((value, k) => [bins * place(i, value), bins * place(j, up.draws[k])]);
      density(points, Math.round(bins * inner)).forEach((row, b) =>
        row.forEach((value, a) => (z[floor * bins + b][i * bins + a] = value)),
      );
    }),
  );
  const cells = { x0: 0.5 / bins, dx: 1 / bins, y0: 0.5 / bins, dy: 1 / bins };
  const colorscale = [
    [0, "#ffffff"],
    [0.12, "#d7e6f8"],
    [0.55, "#4d8bd8"],
    [1, "#0d3470"],
  ];
  const heat = {
    type: "heatmap",
    z,
    ...cells,
    colorscale,
    showscale: false,
    hoverinfo: "skip",
    zsmooth: "fast",
  };
  const marks = {
    ...truths,
    mode: "markers",
    marker: { color: ORANGE, size: isCrowded ? 4 : 7, line: { color: "white", width: 1 } },
    hoverinfo: "skip",
  };
  // Names that are wider than a panel go to the key, and their numbers to the axes.
  const ranges = shown.map((each) => ticksOf(each, extent([...each.draws, each.truth]), [0, 1]).join(" to "));
  const widest = Math.max(...shown.map(({ name }, k) => Math.max(widthOf(name, 11, true), widthOf(ranges[k], 11))));
  const hasRoom = (widest + 12) * (size + 1) < figure.width;
  if (!hasRoom) figure.key(shown.map(({ name }, k) => ({ words: `${k + 1}: ${name}, ${ranges[k]}` })));
  const side = (start) =>
    axis("", {
      tickvals: shown.map((_, k) => start(k) + inner / 2),
      ticktext: shown.map(({ name }, k) => (hasRoom ? `<b>${inert(name)}</b><br>${ranges[k]}` : `${k + 1}`)),
      tickfont: { size: isCrowded ? 10 : 11 },
      range: [-0.02, size],
      showgrid: false,
      showline: false,
    });
  plot(figure, [heat, line(frames.x, frames.y, "", "#d0d7df", { width: 1 }, { hoverinfo: "skip" }), ...traces, marks], {
    height: Math.min(980, 120 + 95 * size, figure.width),
    margin: { l: 24, t: 10, r: 8, b: 24 },
    xaxis: side((k) => k),
    yaxis: side((k) => size - 1 - k),
  });
  figure.say(
    rankingWords(step),
    "A slanted cloud means that the data fix a combination of two unknowns better than either.",
    finite(truths.x).length > 0 && "Orange dots are the truth.",
  );
}

// A Gaussian kernel estimate on a square grid, scaled to a peak of 1.
function density(points, bins) {
  const grid = Array.from({ length: bins }, () => Array(bins).fill(0)),
    width = bins / 21,
    reach = Math.ceil(2.5 * width);
  const near = (centre) => [Math.max(0, Math.floor(centre) - reach), Math.min(bins - 1, Math.floor(centre) + reach)];
  for (const [x, y] of points) {
    const [left, right] = near(x),
      [bottom, top] = near(y);
    for (let b = bottom; b <= top; b++) {
      for (let a = left; a <= right; a++)
        grid[b][a] += Math.exp(-((a + 0.5 - x) ** 2 + (b + 0.5 - y) ** 2) / (2 * width ** 2));
    }
  }
  const most = extent(grid.flat())[1] || 1;
  return grid.map((row) => row.map((value) => value / most));
}
