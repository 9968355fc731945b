// A scatter plot on a canvas. A point is named by the mouse, a first tap or the arrow keys, and opened by a click,
// a second tap or Enter.
//
// A point has `x` and `y`, each a number or the name of a band of its axis, and `tone`, the name of a CSS colour.

const PLOT_MARGINS = { left: 52, right: 6, top: 6, bottom: 24 };
const REACH_PIXELS = 14;
const KEY_STEPS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1, PageDown: 10, PageUp: -10 };

class ScatterPlot {
  constructor() {
    this.points = [];
    this.current = null;
    this.canvas = element("canvas", {
      tabIndex: 0,
      role: "application",
      ariaLabel: "Scatter plot. The arrow keys go through its points, and Enter opens one.",
      onpointermove: (event) => event.pointerType === "mouse" && this.name(this.nearest(event)),
      onpointerleave: (event) => event.pointerType === "mouse" && this.name(null),
      onclick: (event) => this.click(event),
      onkeydown: (event) => this.press(event),
      onblur: () => this.name(null),
    });
    this.ring = element("div", { className: "ring", hidden: true });
    this.tip = element("div", { className: "tip", role: "status" });
    this.xLabel = element("p", { className: "x-label" });
    this.yLabel = element("p");
    const area = element("div", { className: "plot-area" }, this.canvas, this.ring, this.tip);
    this.node = element("div", { className: "plot" }, this.yLabel, area, this.xLabel);
    new ResizeObserver(() => this.draw()).observe(this.canvas);
  }

  // `guide` is the line on which nothing changed, as [[x, y], [x, y]]. `describe` and `address` take a point.
  show({ points, x, y, xLabel, yLabel, guide, describe, address }) {
    Object.assign(this, { points, x, y, guide, describe, address });
    this.xLabel.textContent = `${xLabel} →`;
    this.yLabel.textContent = `↑ ${yLabel}`;
    this.draw();
  }

  draw() {
    this.size = this.canvas.clientWidth;
    if (!this.size) return;
    this.name(null);
    this.canvas.width = this.size * devicePixelRatio;
    this.canvas.height = this.size * devicePixelRatio;
    this.x.spread(PLOT_MARGINS.left, this.size - PLOT_MARGINS.right);
    this.y.spread(this.size - PLOT_MARGINS.bottom, PLOT_MARGINS.top);
    const pen = this.canvas.getContext("2d");
    const style = getComputedStyle(this.canvas);
    const colour = (name) => style.getPropertyValue(`--${name}`);
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `12px ${style.fontFamily}`;
    this.drawBands(pen, colour);
    this.drawGrid(pen, colour);
    this.drawPoints(pen, colour);
    this.drawBandNames(pen, colour);
  }

  drawBands(pen, colour) {
    const { x, y } = this;
    const half = BAND_PIXELS / 2 - 1;
    pen.fillStyle = colour("wash");
    for (const band of x.bands()) pen.fillRect(x.pixel(band) - half, y.to, 2 * half, y.from - y.to);
    for (const band of y.bands()) pen.fillRect(x.from, y.pixel(band) - half, x.to - x.from, 2 * half);
  }

  // A short name stands where a tick's would. A long one runs along its band, beside the line of points.
  drawBandNames(pen, colour) {
    const { x, y } = this;
    pen.fillStyle = colour("ink");
    for (const band of y.bands()) {
      if (band.length === 1) this.writeAtLeft(pen, band, y.pixel(band));
      else this.writeAlong(pen, band, x.scaleFrom, y.pixel(band), 0);
    }
    for (const band of x.bands()) {
      if (band.length === 1) this.writeBelow(pen, band, x.pixel(band));
      else this.writeAlong(pen, band, x.pixel(band), y.scaleFrom, -Math.PI / 2);
    }
  }

  writeAtLeft(pen, text, top) {
    Object.assign(pen, { textAlign: "right", textBaseline: "middle" });
    pen.fillText(text, this.x.from - 5, top, PLOT_MARGINS.left - 6);
  }

  writeBelow(pen, text, left) {
    Object.assign(pen, { textAlign: "center", textBaseline: "top" });
    pen.fillText(text, Math.min(left, this.size - pen.measureText(text).width / 2), this.y.from + 6);
  }

  writeAlong(pen, text, left, top, angle) {
    pen.save();
    pen.translate(left, top);
    pen.rotate(angle);
    Object.assign(pen, { textAlign: "left", textBaseline: "bottom", font: pen.font.replace("12px", "10px") });
    pen.fillText(text, 0, -2);
    pen.restore();
  }

  drawGrid(pen, colour) {
    const { x, y } = this;
    const line = (fromLeft, fromTop, toLeft, toTop) => {
      pen.beginPath();
      pen.moveTo(fromLeft, fromTop);
      pen.lineTo(toLeft, toTop);
      pen.stroke();
    };
    pen.strokeStyle = colour("rule");
    pen.fillStyle = colour("faint");
    for (const tick of x.ticks(60)) {
      line(x.pixel(tick), y.from, x.pixel(tick), y.to);
      this.writeBelow(pen, tickText(tick), x.pixel(tick));
    }
    for (const tick of y.ticks(60)) {
      line(x.from, y.pixel(tick), x.to, y.pixel(tick));
      this.writeAtLeft(pen, tickText(tick), y.pixel(tick));
    }
    pen.strokeStyle = colour("faint");
    pen.strokeRect(x.from, y.to, x.to - x.from, y.from - y.to);
    const [start, end] = this.guide;
    line(x.pixel(start[0]), y.pixel(start[1]), x.pixel(end[0]), y.pixel(end[1]));
  }

  drawPoints(pen, colour) {
    const isCrowded = this.points.length > 3000;
    const radius = this.points.length > 300 ? 2.5 : 3.5;
    pen.globalAlpha = isCrowded ? 0.45 : 0.65;
    for (const tone of ["equal", "better", "worse"]) {
      pen.fillStyle = colour(tone);
      for (const point of this.points.filter((each) => each.tone === tone)) {
        const left = this.x.pixel(point.x);
        const top = this.y.pixel(point.y);
        if (isCrowded) {
          // Squares are drawn several times faster than circles.
          pen.fillRect(left - 1.5, top - 1.5, 3, 3);
        } else {
          pen.beginPath();
          pen.arc(left, top, radius, 0, 2 * Math.PI);
          pen.fill();
        }
      }
    }
    pen.globalAlpha = 1;
  }

  // The place in `points` of the one that the pointer is on, or null.
  nearest(event) {
    let found = null;
    let least = REACH_PIXELS;
    this.points.forEach((point, place) => {
      const distance = Math.hypot(this.x.pixel(point.x) - event.offsetX, this.y.pixel(point.y) - event.offsetY);
      if (distance < least) [found, least] = [place, distance];
    });
    return found;
  }

  name(place) {
    this.current = place;
    this.ring.hidden = place === null;
    this.canvas.style.cursor = place === null ? "" : "pointer";
    if (place === null) {
      this.tip.textContent = "";
      return;
    }
    const point = this.points[place];
    const hidden = this.points.filter((other) => other.x === point.x && other.y === point.y).length - 1;
    this.tip.textContent = this.describe(point) + (hidden ? `\nand ${hidden} more at this place` : "");
    const at = { left: this.x.pixel(point.x), top: this.y.pixel(point.y) };
    Object.assign(this.ring.style, { left: `${at.left}px`, top: `${at.top}px` });
    const left = Math.max(0, Math.min(at.left - this.tip.offsetWidth / 2, this.size - this.tip.offsetWidth));
    const top = at.top > this.size / 2 ? at.top - this.tip.offsetHeight - 12 : at.top + 12;
    Object.assign(this.tip.style, { left: `${left}px`, top: `${top}px` });
  }

  click(event) {
    const place = this.nearest(event);
    if (place !== null && (event.pointerType !== "touch" || place === this.current)) this.open(place);
    else this.name(place);
  }

  press(event) {
    const last = this.points.length - 1;
    if (event.key === "Enter" && this.current !== null) this.open(this.current);
    if (event.key === "Escape") this.name(null);
    const jumps = { Home: 0, End: last };
    if (last < 0 || event.altKey || !(event.key in KEY_STEPS || event.key in jumps)) return;
    event.preventDefault();
    const stepped = this.current === null ? 0 : this.current + KEY_STEPS[event.key];
    this.name(Math.max(0, Math.min(jumps[event.key] ?? stepped, last)));
  }

  open(place) {
    location.hash = this.address(this.points[place]);
  }
}
