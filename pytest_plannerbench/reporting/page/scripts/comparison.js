// Compares two planners, A and B, by one attribute on each task.
//
// A comparison has the task, the pairs `a` and `b`, their values `x` and `y`, the `ratio` y / x, and its `kind`:
//   better, worse, equal   B against A. Where neither end is better, higher and lower stand for the first two
//   lost, gained           only A solved the task, or only B
//   neither                neither did
//   no-value               both did, but one has no value
//   no-result              one has no result, and so is not known to have failed
// `harm` is above 1 where B is worse, whichever end is the better one.

function compareOn(task, a, b, attribute) {
  const x = comparedValue(a, attribute);
  const y = comparedValue(b, attribute);
  const comparison = { task, a, b, x, y, ratio: null, harm: null, kind: "no-value" };
  if (a.status === "MISSING" || b.status === "MISSING") comparison.kind = "no-result";
  else if (!a.solved && !b.solved) comparison.kind = "neither";
  else if (a.solved !== b.solved) comparison.kind = a.solved ? "lost" : "gained";
  else if (comparison.x !== null && comparison.y !== null) compareValues(comparison, betterEnd(attribute, task));
  return comparison;
}

function comparedValue(pair, attribute) {
  return pair.solved || attribute.countsUnsolved ? attribute.of(pair) : null;
}

function compareValues(comparison, better) {
  const { x, y } = comparison;
  if (x === y) {
    Object.assign(comparison, { kind: "equal", ratio: 1, harm: 1 });
    return;
  }
  const isWorse = better === "higher" ? y < x : y > x;
  if (better === null) comparison.kind = isWorse ? "higher" : "lower";
  else comparison.kind = isWorse ? "worse" : "better";
  // Values of different signs have no ratio.
  if (x * y >= 0) comparison.ratio = Math.abs(y / x);
  const factor = comparison.ratio === null ? Infinity : Math.max(comparison.ratio, 1 / comparison.ratio);
  comparison.harm = isWorse ? factor : 1 / factor;
}

// On those of the tasks that both planners had.
function comparisonsOn(chosenTasks, tagA, tagB, attribute) {
  const placeA = planners.indexOf(tagA);
  const placeB = planners.indexOf(tagB);
  const shared = chosenTasks.filter((task) => task.pairs[placeA] && task.pairs[placeB]);
  return shared.map((task) => compareOn(task, task.pairs[placeA], task.pairs[placeB], attribute));
}

// The geometric mean of the ratios that are above zero and finite, and how many those are.
function meanRatio(comparisons) {
  const usable = comparisons.filter(({ ratio }) => ratio > 0 && ratio < Infinity);
  const sum = usable.reduce((total, { ratio }) => total + Math.log(ratio), 0);
  return { mean: usable.length ? Math.exp(sum / usable.length) : null, count: usable.length };
}

function toneOf(kind) {
  if (kind === "worse" || kind === "lost") return "worse";
  return kind === "better" || kind === "gained" ? "better" : "equal";
}

// The points, axes and guide of a scatter plot of these comparisons. A point's `of` is its comparison.
function plotOf(comparisons, attribute, isRelative) {
  const drawn = comparisons.filter(({ kind, x, y, ratio, harm }) => {
    if (kind === "lost") return x !== null;
    if (kind === "gained") return y !== null;
    return harm !== null && (!isRelative || ratio !== null);
  });
  const isLogarithmic = !attribute.countsUnsolved && drawn.every(({ x, y }) => x >= 0 && y >= 0);
  const placed = (value) => (isLogarithmic && value === 0 ? "0" : value);
  const points = drawn.map((of) => {
    const x = of.a.solved ? placed(of.x) : "A did not solve";
    const y = of.b.solved ? placed(of.y) : "B did not solve";
    if (!isRelative) return { of, tone: toneOf(of.kind), x, y };
    // A task that only B solved stands at B's value, since all of them would else be one point.
    return { of, tone: toneOf(of.kind), x: of.kind === "gained" ? y : x, y: placedRatio(of) };
  });
  const xs = points.map((point) => point.x);
  const ys = points.map((point) => point.y);
  // A failure lies at the worse end.
  const failsLow = attribute.better === "higher";
  const bands = (failure) => (failsLow ? { below: [failure, "0"], above: [] } : { below: ["0"], above: [failure] });
  if (!isRelative) {
    // Both axes have one scale, so that the guide is their diagonal.
    const values = xs.concat(ys);
    const x = new Axis({ values, isLogarithmic, ...bands("A did not solve") });
    const y = new Axis({ values, isLogarithmic, ...bands("B did not solve") });
    return { points, x, y, guide: [[x.low, x.low], [x.high, x.high]] };
  }
  const x = new Axis({ values: xs, isLogarithmic, ...bands("A did not solve") });
  const [low, high] = failsLow ? ["B did not solve", "only B solved"] : ["only B solved", "B did not solve"];
  // The scale reaches as far below 1 as above it.
  const mirrored = ys.filter((value) => typeof value === "number").map((ratio) => 1 / ratio);
  const y = new Axis({ values: ys.concat(mirrored, 1), isLogarithmic: true, below: [low, "0"], above: ["∞", high] });
  return { points, x, y, guide: [[x.low, 1], [x.high, 1]] };
}

function placedRatio({ kind, ratio }) {
  if (kind === "lost") return "B did not solve";
  if (kind === "gained") return "only B solved";
  if (ratio === 0) return "0";
  return ratio === Infinity ? "∞" : ratio;
}
