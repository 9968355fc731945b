// One axis of the scatter plot. A value that its scale cannot show, such as a failure or a zero among logarithms,
// is given as the name of a band beyond the scale's end.

const BAND_PIXELS = 26;
const SCALE_MARGIN = 10;

class Axis {
  // `below` and `above` name the possible bands, from the low end to the high. Only those in use take room.
  constructor({ values, isLogarithmic, below, above }) {
    const used = new Set();
    let low = Infinity;
    let high = -Infinity;
    for (const value of values) {
      if (typeof value === "string") {
        used.add(value);
      } else {
        low = Math.min(low, value);
        high = Math.max(high, value);
      }
    }
    this.isLogarithmic = isLogarithmic;
    this.below = below.filter((band) => used.has(band));
    this.above = above.filter((band) => used.has(band));
    [this.low, this.high] = low <= high ? [low, high] : [1, 10];
    if (this.low === this.high) {
      [this.low, this.high] = isLogarithmic ? [low / 2, high * 2] : [low - 1, high + 1];
    }
  }

  // `from` and `to` are the pixels of the low and the high end, bands included.
  spread(from, to) {
    this.from = from;
    this.to = to;
    this.direction = Math.sign(to - from);
    this.scaleFrom = from + this.direction * (this.below.length * BAND_PIXELS + SCALE_MARGIN);
    this.scaleTo = to - this.direction * (this.above.length * BAND_PIXELS + SCALE_MARGIN);
  }

  pixel(value) {
    if (typeof value === "string") {
      const fromLowEnd = this.below.indexOf(value);
      if (fromLowEnd >= 0) return this.from + this.direction * (fromLowEnd + 0.5) * BAND_PIXELS;
      return this.to - this.direction * (this.above.length - this.above.indexOf(value) - 0.5) * BAND_PIXELS;
    }
    const scaled = this.isLogarithmic ? Math.log10 : Number;
    const share = (scaled(value) - scaled(this.low)) / (scaled(this.high) - scaled(this.low));
    return this.scaleFrom + share * (this.scaleTo - this.scaleFrom);
  }

  bands() {
    return [...this.below, ...this.above];
  }

  // Round values within the scale, with about this many pixels between them.
  ticks(gap) {
    const most = Math.max(2, Math.abs(this.scaleTo - this.scaleFrom) / gap);
    const decades = Math.log10(this.high / this.low);
    const ticks = this.isLogarithmic && decades > 0.9 ? this.logarithmicTicks(decades, most) : this.evenTicks(most);
    return ticks.map((tick) => Number(tick.toPrecision(12))).filter((tick) => tick >= this.low && tick <= this.high);
  }

  logarithmicTicks(decades, most) {
    const stride = Math.ceil(decades / most);
    const multiples = 3 * decades <= most + 1 || decades < 2 ? [1, 2, 5] : [1];
    const ticks = [];
    const first = stride * Math.floor(Math.log10(this.low) / stride);
    for (let power = first; power <= Math.log10(this.high); power += stride) {
      ticks.push(...multiples.map((multiple) => multiple * 10 ** power));
    }
    return ticks;
  }

  evenTicks(most) {
    const least = (this.high - this.low) / most;
    const power = 10 ** Math.floor(Math.log10(least));
    const step = [1, 2, 5, 10].map((multiple) => multiple * power).find((each) => each >= least);
    const first = Math.ceil(this.low / step);
    return Array.from({ length: Math.ceil(most) + 1 }, (_, count) => (first + count) * step);
  }
}

function tickText(value) {
  const isExtreme = value !== 0 && (Math.abs(value) >= 1e5 || Math.abs(value) < 1e-3);
  return isExtreme ? value.toExponential().replace("e+", "e") : String(value);
}
