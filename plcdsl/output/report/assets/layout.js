// Lays a network out as a tree that grows to the right. A circuit is a box around its members, or one small box if it is
// folded. Every branch of the tree has a horizontal band to itself, so labels cannot meet.

const BOX_PAD = 10,
  BOX_TITLE = 20,
  BAND_GAP = 6,
  BUS_GAP = 8, // between the vertical runs of wires
  TAIL = 18; // of a wire, on either side of its label

// The circuits around a path, from the outermost: `a` and `a.b` for `a.b.c`.
const circuitsOf = (path) => [...path.matchAll(/\./g)].map(({ index }) => path.slice(0, index));

// Whether a wire is believed to join its ends, rather than to be absent or to lie in another place.
const joins = (wire) => !["absent", "other"].includes((wire.element ?? wire).state);

// Breadth first from each root in turn. Gives each place, in that order, the wire that reaches it, or null for a root.
function spanningTree(roots, wires) {
  const touching = grouped(
    wires.flatMap((wire) => wire.ends.map((end) => [end, wire])),
    ([end]) => end,
  );
  const tree = new Map();
  for (const root of roots) {
    if (tree.has(root)) continue;
    tree.set(root, null);
    const queue = [root];
    for (const place of queue)
      for (const [, wire] of touching.get(place) ?? []) {
        const next = otherEnd(wire, place);
        if (tree.has(next)) continue;
        tree.set(next, wire);
        queue.push(next);
      }
  }
  return tree;
}
const otherEnd = ({ ends }, end) => (ends[0] === end ? ends[1] : ends[0]);

// A block has its points and its bounds about an origin, at which its first wire enters. `exits` are the ways on which
// wires leave it to the right, each as `{ points, wires }`.
const emptyBlock = () => ({ points: [], exits: [], top: 0, bottom: 0, right: 0 });

function merge(block, part, x, y) {
  for (const point of part.points) {
    point.x += x;
    point.y += y;
    block.points.push(point);
  }
  block.top = Math.min(block.top, y + part.top);
  block.bottom = Math.max(block.bottom, y + part.bottom);
  block.right = Math.max(block.right, x + part.right);
}

function pointIn(block, x, y) {
  block.points.push({ x, y });
  return block.points.at(-1);
}

// A place is a node or a folded circuit, with its `name` and its extents `top`, `bottom` and `right` about its point. It
// gains that point, `at`. A wire has its `ends` and its label's `width`; one that the tree can
// hold gains `points` and `labelAt`. Gives the bounds, and the boxes of the open circuits.
function layOut(places, wires, titleWidth) {
  const tree = spanningTree(places, wires.filter(joins)),
    boxes = [];
  const child = new Map([...tree].filter(([, wire]) => wire).map(([place, wire]) => [wire, place]));
  const parentOf = (place) => tree.get(place) && otherEnd(tree.get(place), place);
  const onward = grouped(child.keys(), (wire) => parentOf(child.get(wire)));

  function placeBlock(place) {
    const block = { ...emptyBlock(), top: place.top, bottom: place.bottom, right: place.right };
    place.at = pointIn(block, 0, 0);
    if (onward.has(place)) block.exits.push({ points: [place.at], wires: onward.get(place) });
    return block;
  }

  function circuitBlock(name, members, depth) {
    const inner = forest(members, depth + 1),
      block = emptyBlock();
    merge(block, inner, BOX_PAD + 8, 0);
    block.top -= BOX_TITLE + 2;
    block.bottom += BOX_PAD / 2;
    block.right = Math.max(block.right, titleWidth(name) + BOX_PAD) + BOX_PAD;
    boxes.push({ name, depth, from: pointIn(block, 0, block.top), to: pointIn(block, block.right, block.bottom) });
    return { ...block, exits: inner.exits };
  }

  // The members of one circuit, as trees of its own places and of the circuits directly in it.
  function forest(members, depth) {
    const items = grouped(members, (place) => circuitsOf(place.name)[depth] ?? place);
    const itemOf = new Map([...items].flatMap(([item, own]) => own.map((place) => [place, item])));
    const above = (item) => itemOf.get(parentOf(items.get(item)[0]));
    const branches = new Map();

    // An item with all that grows from it.
    function branch(item) {
      const block = items.get(item)[0] === item ? placeBlock(item) : circuitBlock(item, items.get(item), depth);
      const exits = block.exits.sort((a, b) => a.points.at(-1).y - b.points.at(-1).y),
        edge = block.right,
        placed = new Map();
      block.exits = [];
      let floor = -Infinity;
      for (const [lane, { points, wires }] of exits.entries()) {
        const bus = edge + BUS_GAP * (exits.length - lane),
          { y } = points.at(-1);
        const way = (height) => [...points, pointIn(block, bus, y), pointIn(block, bus, height)];
        const targets = grouped(wires, (wire) => itemOf.get(child.get(wire)));
        for (const [target, own] of targets) {
          if (target === undefined || above(target) !== item) continue;
          const start = edge + BUS_GAP * exits.length + TAIL / 2;
          if (!placed.has(target)) {
            const part = branches.get(target),
              left = start + Math.max(...own.map(({ width }) => width)) + TAIL;
            const height = Math.max(y, floor + BAND_GAP - part.top);
            merge(block, part, left, height);
            block.exits.push(...part.exits);
            floor = height + part.bottom;
            placed.set(target, left);
          }
          for (const wire of own) {
            const { at } = child.get(wire);
            wire.points = [...way(at.y), at];
            wire.labelAt = pointIn(block, (start + placed.get(target) - TAIL) / 2, at.y);
          }
        }
        if (!targets.has(undefined)) continue;
        floor = Math.max(y, floor + 2 * BAND_GAP);
        block.exits.push({ points: way(floor), wires: targets.get(undefined) });
        merge(block, emptyBlock(), bus, floor);
      }
      return block;
    }

    // From the leaves in, since a long chain is too deep for recursion.
    for (const item of [...items.keys()].reverse()) branches.set(item, branch(item));
    const whole = emptyBlock();
    for (const root of [...items.keys()].filter((item) => above(item) === undefined)) {
      const part = branches.get(root);
      merge(whole, part, 0, whole.points.length ? whole.bottom + BAND_GAP - part.top : 0);
      whole.exits.push(...part.exits);
    }
    return whole;
  }

  const { top, bottom, right } = forest([...tree.keys()], 0);
  return { top, bottom, right, boxes: boxes.sort((a, b) => a.depth - b.depth) };
}
