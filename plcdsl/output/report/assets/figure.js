// The card around each figure: its selectors, the lines that say what it shows and rests on, its key and its caption.

const WARNINGS = {
  misfit: "Do not rely on this: the model does not explain the data.",
  undecided: "Unconfirmed: the data cannot tell whether the model is right.",
};
const ALL = "all together"; // the option that lays curves over each other
const MOST_PRINTED_ROWS = 500; // of a table
const MOST_NAMED = 4; // steps, scenarios or channels in a figure's heading

// Such as "step fit", or "steps a, b, c, d and 2 more".
function named(noun, names, count = distinct(names).length) {
  const shown = distinct(names).slice(0, MOST_NAMED),
    more = count > shown.length ? ` and ${counted(count - shown.length)} more` : "";
  return count > 0 && `${noun}${count > 1 ? "s" : ""} ${shown.join(", ")}${more}`;
}

// `draw(figure)` runs when the card comes into view, after each choice and at each new width. It asks for its own selectors.
class Figure {
  static all = new Map();
  static waiting = new Set();
  static watcher = new IntersectionObserver(
    (entries) => {
      for (const { isIntersecting, target } of entries)
        if (isIntersecting && Figure.waiting.has(Figure.all.get(target))) Figure.all.get(target).redraw();
    },
    { rootMargin: "200px" },
  );

  constructor(title, draw) {
    this.title = title;
    this.draw = draw;
    this.chosen = new Map();
    this.controls = html("div", { class: "controls" });
    this.heading = html("div", { class: "heading" });
    this.legend = html("div", { class: "key" });
    this.body = html("div");
    this.caption = html("figcaption");
    this.tools = html("div", { class: "tools" });
    const bar = html("div", { class: "bar" }, html("h3", {}, title), this.controls);
    const foot = html("div", { class: "foot" }, this.caption, this.tools);
    this.node = html("figure", { "aria-label": title }, bar, this.heading, this.legend, this.body, foot);
    Figure.all.set(this.node, this);
    this.postpone();
  }

  get width() {
    return this.body.clientWidth;
  }

  // To be drawn as soon as it is in view.
  postpone() {
    this.node.classList.add("waiting");
    Figure.waiting.add(this);
    Figure.watcher.unobserve(this.node);
    Figure.watcher.observe(this.node);
  }

  // `changed` names the selector that the reader has just used.
  redraw(changed) {
    Figure.waiting.delete(this);
    const focused = this.controls.contains(document.activeElement) && document.activeElement.name;
    this.clearKey();
    for (const part of [this.controls, this.heading, this.caption, this.tools]) part.replaceChildren();
    this.changed = changed;
    this.draw(this);
    this.node.classList.remove("waiting");
    if (focused) this.controls.querySelector(`[name="${focused}"]`)?.focus();
  }

  // The option in force. With only one, no selector shows.
  choose(name, options, label = String, initial = options[0]) {
    const labels = options.map((option) => label(option));
    const remembered = labels.indexOf(this.chosen.get(name));
    const index = remembered < 0 ? Math.max(0, options.indexOf(initial)) : remembered;
    if (options.length > 1) {
      const select = html(
        "select",
        { name },
        labels.map((text) => html("option", {}, text)),
      );
      select.selectedIndex = index;
      select.onchange = () => this.set([[name, labels[select.selectedIndex]]]);
      this.controls.append(html("label", {}, html("span", {}, name), select));
    }
    return options[index];
  }

  // As `choose`, for what must not change unnoticed: it stays from one step or scenario to the next, or the card says so.
  keep(name, options, label = String, initial = options[0]) {
    const before = this.chosen.get(name),
      option = this.choose(name, options, label, initial);
    if (!options.length) return option;
    if (before && before !== label(option) && before !== ALL && ["step", "scenario", "colour"].includes(this.changed))
      this.tell(
        "notice",
        `“${before}” is not in this ${this.changed === "scenario" ? "scenario" : "step"}, so “${label(option)}” shows instead.`,
      );
    if (before !== ALL) this.chosen.set(name, label(option));
    return option;
  }

  set(choices) {
    for (const [name, label] of choices) this.chosen.set(name, label);
    this.redraw(choices[0][0]);
  }

  // One of the steps, by default the last that misses its data, or else the last.
  step(steps) {
    return this.choose("step", steps, stepLabel, steps.findLast(({ tone }) => tone === "misfit") ?? steps.at(-1));
  }

  // The same, for a figure of the unknowns, which stands for all that the step saw.
  wholeStep(steps) {
    const step = this.step(steps),
      { scenarios, channels, count } = step.scope;
    const labels = channels.map(([transmitter, receiver]) => channelLabel({ transmitter, receiver }));
    this.about([step], scenarios, named("channel", labels, count));
    return step;
  }

  page(items, size) {
    const starts = Array.from({ length: Math.ceil(items.length / size) }, (_, k) => k * size);
    const start = this.choose("show", starts, (k) => `${k + 1} to ${Math.min(k + size, items.length)}`) ?? 0;
    const shown = items.slice(start, start + size);
    this.say(
      isPrinting() &&
        starts.length > 1 &&
        `This shows ${start + 1} to ${start + shown.length} of ${counted(items.length)}.`,
    );
    return shown;
  }

  // As `page`, for a table. On paper it runs on over several pages.
  tablePage(items, size) {
    return this.page(items, isPrinting() ? MOST_PRINTED_ROWS : size);
  }

  tell(kind, words) {
    this.heading.append(html("p", { class: kind }, words));
  }

  // Names what is shown, and says what it rests on.
  about(steps, scenarios, ...others) {
    steps = distinct(steps);
    const subject = [
      named(
        "step",
        steps.map(({ name }) => name),
      ),
      named("scenario", scenarios.map(scenarioLabel)),
      ...others,
    ];
    const words = subject.filter(Boolean).join(" · ");
    this.heading.prepend(html("p", { class: "subject" }, words[0].toUpperCase() + words.slice(1)));
    // Each caveat stands once, with the names of its steps unless it holds for all.
    const tellOnce = (kind, words, holds) => {
      const names = steps.filter(holds).map(({ name }) => name);
      if (names.length) this.tell(kind, (names.length < steps.length ? `${names.join(", ")}: ` : "") + words);
    };
    for (const caveat of distinct(steps.flatMap((step) => step.basis)))
      tellOnce("basis", caveat.replace(/`([^`]*)`/g, "“$1”"), (step) => step.basis.includes(caveat));
    for (const [tone, warning] of Object.entries(WARNINGS))
      tellOnce(`warning ${tone}`, warning, (step) => step.tone === tone);
  }

  clearKey() {
    this.legend.replaceChildren();
    this.entries = [];
  }

  // An entry is `{ words, colour, shape }`, and may have `toggle` to hide its curves.
  key(entries) {
    for (const entry of entries.filter(Boolean)) {
      const picture = entry.shape && svg("svg", { width: SWATCH_WIDTH, height: 14 }, swatch(entry));
      const node = html(entry.toggle ? "button" : "span", {}, picture, html("span", {}, entry.words));
      if (entry.toggle) node.onclick = () => entry.toggle((entry.hidden = node.classList.toggle("off")));
      this.legend.append(node);
      this.entries.push(entry);
    }
  }

  say(...sentences) {
    this.caption.append(...sentences.filter(Boolean).map((sentence) => `${sentence} `));
  }

  // On using the figure, which paper has no need of.
  hint(sentence) {
    if (sentence && !isPrinting()) this.say(sentence);
  }

  // Tells when a table was cut short.
  rowsOf({ rows, count }, file) {
    this.say(rows.length < count && `The page holds ${counted(rows.length)} of the ${counted(count)} rows of ${file}.`);
    return rows;
  }

  show(...nodes) {
    this.body.replaceChildren(...nodes);
  }

  // `picture()` gives the body as an `svg` element with its width and height.
  offerSaving(picture) {
    for (const format of ["PNG", "SVG"])
      this.tools.append(button(`Save ${format}`, async () => save(this, await picture(), format)));
  }
}
