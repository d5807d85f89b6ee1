// A frame that scrolls over a picture and zooms it.

const LEGIBLE = 0.85, // the least zoom at which names can be read
  COMFORTABLE = 1.15,
  MOST_ZOOM = 3,
  ZOOM_STEP = 1.4;
const LEAST_DRAG = 5; // px, from which a press is no click

class Viewport {
  // `act` is told of each click, and of Enter on a part that has the focus.
  constructor(act) {
    this.node = html("div", { class: "viewport" });
    this.zoom = 1;
    let dragged = 0;
    this.node.onpointerdown = () => (dragged = 0);
    this.node.onpointermove = ({ pointerType, buttons, movementX, movementY }) => {
      if (pointerType !== "mouse" || buttons !== 1) return;
      dragged += Math.hypot(movementX, movementY);
      this.node.scrollBy(-movementX, -movementY);
    };
    this.node.onclick = (event) => void (dragged < LEAST_DRAG && act(event));
    this.node.onkeydown = (event) => void (event.key === "Enter" && act(event));
    this.node.onwheel = (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      this.zoomBy(ZOOM_STEP ** Math.max(-1, Math.min(1, -event.deltaY / 100)));
    };
  }

  hold(picture) {
    const { scrollLeft, scrollTop } = this.node;
    this.picture = picture;
    this.zoomTo(this.zoom);
    this.node.replaceChildren(picture);
    this.node.scrollTo(scrollLeft, scrollTop);
  }

  zoomTo(zoom) {
    const { width, height } = this.picture.viewBox.baseVal;
    this.zoom = zoom;
    this.picture.style.cssText = `width: ${zoom * width}px; height: ${zoom * height}px`;
  }

  zoomBy(factor) {
    const middle = () => [this.node.clientWidth / 2, this.node.clientHeight / 2];
    const [x, y] = middle(),
      { scrollLeft, scrollTop } = this.node,
      before = this.zoom;
    this.zoomTo(
      Math.min(MOST_ZOOM, Math.max(before * factor, Math.min(before, this.fitting(this.picture.viewBox.baseVal)))),
    );
    const ratio = this.zoom / before;
    this.node.scrollTo((scrollLeft + x) * ratio - middle()[0], (scrollTop + y) * ratio - middle()[1]);
  }

  fitting({ width, height }) {
    const scrollbar = 18,
      tallest = parseFloat(getComputedStyle(this.node).maxHeight) || Infinity;
    return Math.min(COMFORTABLE, (this.node.offsetWidth - scrollbar) / width, (tallest - scrollbar) / height);
  }

  // Puts some parts in the middle, at the zoom that fits them, but no less than `least`. The first of them stays in view.
  reveal(parts, least = LEGIBLE) {
    const boxes = parts.map((part) => part.getBBox()),
      origin = this.picture.viewBox.baseVal;
    const across = boxes.map(({ x, width }) => [x - DRAWING_MARGIN, x + width + DRAWING_MARGIN]),
      down = boxes.map(({ y, height }) => [y - DRAWING_MARGIN, y + height + DRAWING_MARGIN]);
    const [[left, right], [top, bottom]] = [across, down].map((spans) => extent(spans.flat()));
    this.zoomTo(Math.max(least, this.fitting({ width: right - left, height: bottom - top })));
    const start = (middle, [first, last], pixels) => {
      const room = pixels / this.zoom;
      return Math.min(first, Math.max(last - room, middle - room / 2));
    };
    this.node.scrollTo(
      this.zoom * (start((left + right) / 2, across[0], this.node.clientWidth) - origin.x),
      this.zoom * (start((top + bottom) / 2, down[0], this.node.clientHeight) - origin.y),
    );
  }
}
