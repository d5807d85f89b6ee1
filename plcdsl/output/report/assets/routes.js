// What `deploy` found, as a table and on the wiring, and where each receiver's noise comes from.

const stationsOf = (row) => (row.route ? row.route.split(" -> ") : []);

// That of a modem's route, or else the first.
const gatewayOf = (step, modem) =>
  stationsOf(step.routes.rows.find((row) => row.modem === modem.name)).at(-1) ?? step.gateways[0];

// A repeater goes by the name of its node.
function nodeOfStation({ nodes, ports }, name) {
  return ports.find((port) => port.name === name)?.node ?? nodes.findIndex((node) => node.name === name);
}

// The stations on a modem's route, each with its name and its node.
function stopsOf(step, modem, network) {
  const row = step.routes.rows.find((each) => each.modem === modem.name);
  return stationsOf(row).map((name) => ({ name, node: nodeOfStation(network, name) }));
}

// As the rates from the gateway would be, with each new repeater and filter marked.
function byRoute(step, modem, network) {
  const name = gatewayOf(step, modem);
  const gateway = { name, node: nodeOfStation(network, name) };
  const links = step.routes.rows.map((row) => ({ ...row, transmitter: gateway.name, receiver: row.modem }));
  const hops = stationsOf(links.find((link) => link.modem === modem.name));
  const devicesOf = ({ name, loads }) => {
    if (loads) return step.repeaters.includes(name) ? [{ kind: "repeater", words: "repeater" }] : [];
    return step.filters?.includes(name) ? [{ kind: "filter", words: `filter before ${within(name, name)}` }] : [];
  };
  return {
    ...byRate(step, links, gateway, network),
    devices: (things) => things.flatMap(devicesOf),
    words:
      `Colour is the median rate to ${step.gateways.join(" or ")}, over all hops. ` +
      (hops.length ? `The route is ${hops.join(" → ")}.` : `${modem.name} has no route.`),
  };
}

function drawRoutes(figure, steps) {
  const step = figure.step(steps),
    all = figure
      .rowsOf(step.routes, "routes.csv")
      .slice()
      .sort((a, b) => worthOf(a) - worthOf(b));
  figure.about([step], [step.scenario], `channels to ${step.gateways.join(", ")}`);
  const marked = (name) => (step.repeaters.includes(name) ? `★ ${name}` : name);
  figure.show(
    table(figure.tablePage(all, PAGE_ROWS), {
      Modem: (row) => row.modem,
      Through: (row) => (row.route ? stationsOf(row).slice(1, -1).map(marked).join(" → ") || "direct" : ""),
      ...(step.gateways.length > 1 && { Gateway: (row) => stationsOf(row).at(-1) ?? "" }),
      Rate: rateWords,
    }),
  );
  figure.say("The slowest come first.", step.repeaters.length > 0 && "★ marks a new repeater.", RATE_CAVEAT);
}

function drawNoiseShares(figure, steps) {
  const step = figure.step(steps),
    rows = figure.tablePage([...grouped(figure.rowsOf(step.noise, "noise.csv"), (row) => row.receiver)], 12);
  const receivers = rows.map(([receiver]) => receiver);
  figure.about([step], [step.scenario], named("receiver", receivers));
  const share = (row) => (row?.share >= 0.005 ? `${row.source}: ${amount(100 * row.share, "%", 2)}` : "");
  const ranks = ["Loudest", "Second", "Third"].map((rank, k) => [rank, ([, own]) => share(own[k])]);
  figure.show(table(rows, { Receiver: ([receiver]) => receiver, ...Object.fromEntries(ranks) }));
  figure.say("Each source's share of the noise power at a receiver, averaged over the carriers.");
}

// The closing summary's tables: a row for each figure, and a column for each step.
function drawSideBySide(figure) {
  const stepsOf = ([[, ...names]]) => names;
  const whole = figure.choose("steps", DATA.sideBySide, (each) => stepsOf(each).join(", "));
  const steps = stepsOf(whole).map((name) => DATA.steps.find((step) => step.name === name));
  figure.about(
    steps,
    steps.map((step) => step.scenario),
  );
  const columns = steps.map((step, k) => [stepLabel(step), (row) => row[k + 1]]);
  figure.show(table(whole.slice(2), { " ": ([name]) => name.replace(" -> ", " → "), ...Object.fromEntries(columns) }));
  figure.say("Rates are medians, from the same draws in every scenario.");
}
