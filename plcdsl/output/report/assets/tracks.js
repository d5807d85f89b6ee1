// Gives each wire of a layout its path `d`, and the `spot` for its label if there is one that covers nothing.

const BULGES = [60, 84, 108]; // of the wires that the tree cannot hold, which are arcs. They take turns, so that parallel ones lie apart
const SPOTS = [0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8]; // along an arc

const textArea = (x, y, width) => ({ left: x - 2, right: x + width + 2, top: y - 13, bottom: y + 4 });
const areApart = (a, b) => a.right < b.left || b.right < a.left || a.bottom < b.top || b.bottom < a.top;

function arc(wire, bulge) {
  const [a, b] = wire.ends.map(({ at }) => at),
    isUpright = Math.abs(a.x - b.x) < Math.abs(a.y - b.y);
  const bend = { x: (a.x + b.x) / 2 + (isUpright ? -bulge : 0), y: (a.y + b.y) / 2 + (isUpright ? 0 : bulge) };
  const along = (t, key) => (1 - t) ** 2 * a[key] + 2 * t * (1 - t) * bend[key] + t ** 2 * b[key];
  return {
    d: `M${a.x},${a.y}Q${bend.x},${bend.y} ${b.x},${b.y}`,
    spots: SPOTS.map((t) => ({ x: along(t, "x"), y: along(t, "y") })),
  };
}

// The wires of the tree have the first choice. Gives the areas of all labels.
function layTracks(places, wires, boxes) {
  const taken = [
    ...places.map(({ at, top, bottom, right }) => ({
      left: at.x - 8,
      right: at.x + right,
      top: at.y + top,
      bottom: at.y + bottom,
    })),
    ...boxes.map(({ name, from }) => textArea(from.x + BOX_PAD, from.y + TEXT_LINE, circuitTitle(name, true).width)),
  ];
  const settle = (wire, { d, spots }) => {
    const areaAt = ({ x, y }) => textArea(x - wire.label.width / 2, y - 8, wire.label.width);
    const isFree = (area) => taken.every((other) => areApart(area, other));
    const spot = spots.find((each) => isFree(areaAt(each)));
    Object.assign(wire, { d, spot, middle: spot ?? spots[0] });
    if (spot) taken.push(areaAt(spot));
  };
  for (const wire of wires.filter(({ points }) => points))
    settle(wire, { d: `M${wire.points.map(({ x, y }) => `${x},${y}`).join("L")}`, spots: [wire.labelAt] });
  wires.filter(({ points }) => !points).forEach((wire, k) => settle(wire, arc(wire, BULGES[k % BULGES.length])));
  return taken;
}
