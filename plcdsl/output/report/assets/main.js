// The order of the page. A figure appears only if some step has something for it.

function section(title, ...figures) {
  const present = figures.filter(Boolean),
    id = title.toLowerCase().replaceAll(" ", "-");
  if (!present.length) return;
  document.querySelector("main").append(
    html(
      "section",
      { id },
      html("h2", {}, title),
      present.map((figure) => figure.node),
    ),
  );
  document.querySelector("nav").append(html("a", { href: `#${id}` }, title));
}

// `draw` is told the steps that have `key` and pass `test`.
function figureFor(key, title, draw, test = () => true) {
  const steps = stepsWith(key).filter((step) => test(step[key]));
  return steps.length > 0 && new Figure(title, (figure) => draw(figure, steps));
}

const fitFigure = figureFor("fit", "Measured and modelled", drawFit);
const matrices = stepsWith("link").filter(hasMatrix);
const several = ({ curves }) => labelsAt("channel", curves).length > 1;

document.querySelector("nav").append(html("a", { href: "#verdict" }, "Verdict"));
const wiringFigure = DATA.networks[0].count > 0 && new Figure("Wiring", drawNetwork);
section("Network", wiringFigure, figureFor("choices", "Choices", drawChoices));
const hasRows = ({ rows }) => rows.length > 0;
section("Findings", figureFor("findings", "What the plan lacks", drawFindings, hasRows));
section(
  "Changes",
  figureFor("changes", "What has changed", drawChanges),
  figureFor("trend", "Trends", drawTrends, hasRows),
  figureFor("echoes", "Echoes", drawEchoes),
);
section("Next sweeps", figureFor("suggestions", "What to measure next", drawSuggestions));
section(
  "Fit",
  fitFigure,
  figureFor(
    "fit",
    "Residuals of all curves",
    (figure) => drawResidualMap(figure, fitFigure),
    ({ curves }) => curves.length > 1,
  ),
);
section(
  "Channels",
  figureFor("transfer", "Transfer function", (figure) => drawTransfer(figure)),
  stepsWith("transfer").length > 1 &&
    new Figure("Steps and scenarios side by side", (figure) => drawTransfer(figure, "step")),
  figureFor("transfer", "Ports side by side", (figure) => drawTransfer(figure, "channel"), several),
  figureFor("swept", "Transfer function at each value", drawSweptCurves, ({ families }) => families),
  figureFor("metrics", "Channel figures", drawMetrics),
  figureFor("impulse", "Impulse response", drawImpulse),
  figureFor("access", "Access impedance", drawAccess),
);
section("Loads", figureFor("loads", "Impedance of each appliance", drawLoads));
section(
  "Links",
  DATA.sideBySide.length > 0 && new Figure("Scenarios side by side", drawSideBySide),
  figureFor("routes", "Routes to the gateway", drawRoutes),
  figureFor("link", "Rates", drawRates),
  figureFor("swept", "Rate at each value", drawSweptRates, ({ families }) => !families),
  matrices.length > 0 &&
    new Figure("Rates between all ports", (figure) => drawRateMatrix(figure, matrices, wiringFigure)),
  figureFor("noise", "Sources of noise", drawNoiseShares),
  figureFor("carriers", "Signal-to-noise ratio of each carrier", drawCarriers),
);
const unknownsFigure = UNKNOWNS.name.length > 0 && new Figure("Every unknown", drawUnknowns);
section(
  "Unknowns",
  figureFor("posterior", "Prior and posterior", drawMarginals, ({ marginals }) => marginals.length > 0),
  figureFor(
    "posterior",
    "Corner plot",
    drawCorner,
    ({ marginals }) => marginals.filter(({ column }) => !NOISE.has(column)).length > 0 && marginals.length > 1,
  ),
  unknownsFigure,
);
section("Sensitivity", figureFor("sensitivity", "Ranking", drawSensitivity));
section("Load types", figureFor("types", "Probabilities", drawTypes));
section(
  "Convergence",
  figureFor("traces", "Progress of the method", drawTraces, (traces) => traces.length > 0),
  figureFor("posterior", "Mean and spread of each unknown", drawPaths, ({ paths }) => paths.length > 0),
  figureFor("traces", "Diagnostics", drawDiagnostics),
);

// The browser's search must find any unknown at once.
if (unknownsFigure) unknownsFigure.redraw();

// Figures that are out of view follow one by one, while the browser has nothing else to do.
const PAUSE_MS = 150;
let timer;
function drawTheRest() {
  clearTimeout(timer);
  const drawNext = () => {
    const [figure] = Figure.waiting;
    if (figure) drawTheRest();
    figure?.redraw();
  };
  timer = setTimeout(() => (window.requestIdleCallback ?? setTimeout)(drawNext), PAUSE_MS);
}
drawTheRest();

function layOutAnew() {
  Figure.all.forEach((figure) => figure.postpone());
  drawTheRest();
}

// Only a new width calls for a new layout. A phone's height changes whenever its address bar slides.
let pageWidth = document.querySelector("main").clientWidth;
new ResizeObserver(([{ target }]) => {
  if (isPrinting() || target.clientWidth === pageWidth) return;
  pageWidth = target.clientWidth;
  layOutAnew();
}).observe(document.querySelector("main"));

// A browser runs no script once it has laid the page out on paper. So every figure is drawn at the paper's width before.
addEventListener("beforeprint", () => {
  document.body.classList.add("printing");
  Figure.all.forEach((figure) => figure.redraw());
});
addEventListener("afterprint", () => {
  document.body.classList.remove("printing");
  layOutAnew();
});
