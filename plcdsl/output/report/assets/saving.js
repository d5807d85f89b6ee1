// A figure as a file. The picture carries the card's heading and key, so it can stand alone in another document.

const SAVED_MARGIN = 16,
  SAVED_LINE = 19,
  LEAST_SAVED_WIDTH = 640;
const MOST_PIXELS = 16e6, // of a canvas that every browser can make
  MOST_SIDE = 16e3;

function framed(figure, picture) {
  const [inner, tall] = ["width", "height"].map((side) => Number(picture.getAttribute(side)));
  const width = Math.max(inner, LEAST_SAVED_WIDTH),
    parts = [];
  let [x, y] = [0, 0];
  const write = (words, fill, bold) => {
    for (const text of wrapped(words, width, 13, bold))
      parts.push(svg("text", { y: (y += SAVED_LINE), fill, "font-weight": bold ? 700 : 400 }, text));
  };
  write(`${figure.title}: ${document.querySelector("h1").textContent}`, INK, true);
  for (const line of figure.heading.querySelectorAll(":not(.notice), .lacking"))
    write(line.textContent, getComputedStyle(line).color, line.matches(".warning"));
  y += 1.3 * SAVED_LINE;
  for (const entry of figure.entries.filter(({ hidden }) => !hidden)) {
    const indent = entry.shape ? SWATCH_WIDTH + 4 : 0,
      words = clipped(entry.words, width - indent, 13),
      length = indent + widthOf(words, 13);
    if (x > 0 && x + length > width) [x, y] = [0, y + SAVED_LINE];
    if (entry.shape) parts.push(svg("g", { transform: `translate(${x},${y - 11})` }, swatch(entry)));
    parts.push(svg("text", { x: x + indent, y, fill: SOFT }, words));
    x += length + 16;
  }
  const top = y + 8;
  return svg(
    "svg",
    { width: width + 2 * SAVED_MARGIN, height: top + tall + SAVED_MARGIN, "font-family": FONT, "font-size": 13 },
    svg("rect", { width: "100%", height: "100%", fill: "white" }),
    svg(
      "g",
      { transform: `translate(${SAVED_MARGIN},0)` },
      parts,
      svg("g", { transform: `translate(0,${top})` }, picture),
    ),
  );
}

async function rasterised(vector) {
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(await vector.text())}`;
  await image.decode();
  const { width, height } = image;
  const scale = Math.min(2, Math.sqrt(MOST_PIXELS / (width * height)), MOST_SIDE / Math.max(width, height));
  const canvas = html("canvas", { width: Math.ceil(scale * width), height: Math.ceil(scale * height) });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

async function save(figure, picture, format) {
  const vector = new Blob([new XMLSerializer().serializeToString(framed(figure, picture))], { type: "image/svg+xml" });
  const words = `${figure.title} ${figure.heading.firstChild.textContent}`.toLowerCase();
  const download = `${words.replace(/[^\p{L}\p{N}_]+/gu, "-").slice(0, 120)}.${format.toLowerCase()}`;
  html("a", { href: URL.createObjectURL(format === "PNG" ? await rasterised(vector) : vector), download }).click();
}
