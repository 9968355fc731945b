// Two planners side by side: a scatter plot, the tasks by ratio, those that only one solved, and the domains.

// A page of this many rows is about as high as the plot.
const COMPARED_ROWS = 15;
const KIND_TEXTS = {
  worse: "worse with B",
  better: "better with B",
  higher: "higher with B",
  lower: "lower with B",
  equal: "equal",
  lost: "solved only by A",
  gained: "solved only by B",
  neither: "solved by neither",
  "no-value": "solved by both, but without a value",
  "no-result": "without a result",
};

// A is the planner to measure against. By default they are the two that solved most.
function compareChoices(choices) {
  const a = choices.one("a", planners[0]);
  const b = choices.one("b", planners.find((tag) => tag !== a));
  const attributeName = choices.one("attribute", firstAttribute("first_plan_seconds", "plan_cost", "coverage")[0]);
  return { a, b, attributeName, isRelative: choices.one("scale") === "relative" };
}

function compareControls(choices) {
  const { a, b, attributeName } = compareChoices(choices);
  // The defaults depend on the results, so the first change writes them all into the address.
  const choose = (changes) => {
    const now = compareChoices(choices);
    choices.change({ a: now.a, b: now.b, attribute: now.attributeName, ...changes });
  };
  const menuA = menu("a", plannerOptions(), a, (tag) => choose({ a: tag }));
  const menuB = menu("b", plannerOptions(), b, (tag) => choose({ b: tag }));
  const swap = () => {
    [menuA.value, menuB.value] = [menuB.value, menuA.value];
    choose({ a: menuA.value, b: menuB.value });
  };
  const scales = [["absolute", "absolute"], ["relative", "relative"]];
  return [
    controls(
      element("label", {}, "A", menuA),
      element("label", {}, "B", menuB),
      element("button", { onclick: swap }, "Swap"),
    ),
    controls(
      menu("attribute", attributeOptions(), attributeName, (name) => choose({ attribute: name })),
      menu("scale", scales, choices.one("scale", "absolute"), (scale) => choose({ scale })),
      trackMenu(choices),
      domainMenu(choices),
      searchBox(choices, "task"),
    ),
  ];
}

function comparedTasks(choices) {
  const holdsWords = searchTest(choices);
  const track = choices.one("track");
  const domain = choices.one("domain");
  return tasks.filter((task) => {
    if ((track && task.domain.track !== track) || (domain && !isDomain(task.domain, domain))) return false;
    return !holdsWords || holdsWords(`${task.id} ${task.title}`.toLowerCase());
  });
}

function comparisonAddress({ task, a, b }) {
  return taskAddress(task, { planner: [a.planner, b.planner] });
}

// The address of this comparison, narrowed down.
function narrowedAddress(choices, changes) {
  const { a, b, attributeName } = compareChoices(choices);
  const kept = choices.only(["scale", "track", "domain", "search"]);
  return addressOf("compare", { a, b, attribute: attributeName, ...kept, ...changes });
}

function sideCell(attribute, pair, value) {
  if (!pair.solved) return failureCell(pair);
  const text = value === null ? pair.status : valueText(attribute, value);
  return { text, href: pairAddress(pair), remarks: pairRemarks(pair) };
}

function comparisonColumns(attribute, { withRatio }) {
  const ratioCell = (row) => ({ text: ratioText(row.ratio), className: toneOf(row.kind) });
  const unit = attribute.unit ? ` (${attribute.unit})` : "";
  return [
    nameColumn("task", (row) => row.task.title, comparisonAddress, "label pinned"),
    { name: "A", title: `A${unit}`, key: (row) => row.x, cell: (row) => sideCell(attribute, row.a, row.x) },
    { name: "B", title: `B${unit}`, key: (row) => row.y, cell: (row) => sideCell(attribute, row.b, row.y) },
    ...(withRatio ? [{ name: "ratio", title: "B / A", key: (row) => row.ratio, cell: ratioCell }] : []),
  ];
}

function domainComparisonColumns(choices, attribute) {
  const kinds = ["lost", "gained", ...(attribute.better ? ["worse", "better"] : ["higher", "lower"]), "equal"];
  const address = (row, more) => narrowedAddress(choices, { domain: row.domain.id, ...more });
  const counts = kinds.map((kind) => {
    const count = (row) => row.kinds.get(kind)?.length ?? 0;
    return { ...countColumn(kind, count, (row) => address(row, { show: kind })), title: KIND_TEXTS[kind] };
  });
  const ratio = { name: "ratio", title: "B / A", subtitle: "geometric mean", key: (row) => row.ratio };
  return [
    nameColumn("domain", (row) => row.domain.name, address, "label pinned"),
    ...counts,
    { ...ratio, cell: (row) => ({ text: ratioText(row.ratio) }) },
  ];
}

// Those where B lost most come first.
function domainComparisons(comparisons) {
  const rows = [...groupedBy(comparisons, (each) => each.task.domain)].map(([domain, own]) => {
    const kinds = groupedBy(own, (each) => each.kind);
    const surplus = (more, less) => (kinds.get(more)?.length ?? 0) - (kinds.get(less)?.length ?? 0);
    const losses = { lost: surplus("lost", "gained"), worse: surplus("worse", "better") };
    return { domain, kinds, ratio: meanRatio(own).mean, ...losses };
  });
  return rows.sort((first, second) => second.lost - first.lost || second.worse - first.worse);
}

function kindCounts(choices, kinds) {
  return Object.entries(KIND_TEXTS).filter(([kind]) => kinds.has(kind)).map(([kind, text]) => {
    const count = link(narrowedAddress(choices, { show: kind }), `${kinds.get(kind).length} ${text}`);
    return element("li", { className: toneOf(kind) }, count);
  });
}

function describePoint(attribute, { task, a, b, x, y, ratio }) {
  const side = (pair, value) => (pair.solved ? valueWithUnit(attribute, value) : pair.status);
  const values = `A: ${side(a, x)}, B: ${side(b, y)}`;
  return [task.title, values, ...(ratio === null ? [] : [`B / A: ${ratioText(ratio)}`])].join("\n");
}

function plotNotes(comparisons, drawn, isRelative) {
  const { mean, count } = meanRatio(comparisons);
  const lines = [`${drawn} of ${counted(comparisons.length, "task")} that both planners had are drawn.`];
  const basis = `${counted(count, "task")} with no zero`;
  if (count) lines.push(`The geometric mean of B / A is ${ratioText(mean)}, on ${basis}.`);
  if (isRelative) lines.push("A task that only B solved stands at B's value.");
  if (isRepeated) lines.push("A value is the median of the pair's solved runs.");
  return lines;
}

class CompareScreen {
  constructor(choices) {
    this.choices = choices;
    this.plot = new ScatterPlot();
    this.counts = element("ul", { className: "counts" });
    this.plotNotes = element("div");
    this.listTitle = element("h3");
    const table = (name, noun, label) => new DataTable(choices, { name, noun, label, pageRows: COMPARED_ROWS });
    this.list = table("", "task", "Tasks by ratio");
    this.lost = table("lost", "task", "Solved only by A");
    this.gained = table("gained", "task", "Solved only by B");
    this.byDomain = table("domains", "domain", "By domain");
    this.problem = element("p", { className: "alert" });
    const section = (title, { node }) => element("div", {}, element("h3", {}, title), node);
    const plot = element("div", {}, this.plot.node, this.plotNotes);
    const list = element("div", {}, this.listTitle, this.list.node);
    const solvedByOne = [section("Solved only by A", this.lost), section("Solved only by B", this.gained)];
    this.node = element(
      "div",
      {},
      this.counts,
      element("div", { className: "beside with-plot" }, plot, list),
      element("div", { className: "beside" }, ...solvedByOne),
      section("By domain, with B's losses first", this.byDomain),
    );
    choices.watch(() => this.update());
  }

  update() {
    const { a, b, attributeName, isRelative } = compareChoices(this.choices);
    const attribute = attributes.get(attributeName);
    const unknown = [a, b].filter((tag) => !planners.includes(tag)).concat(attribute ? [] : attributeName);
    this.problem.textContent = `This report has no "${unknown[0]}". Choose another above.`;
    this.problem.hidden = unknown.length === 0;
    this.node.hidden = unknown.length > 0;
    if (unknown.length) return;

    const inTaskOrder = comparisonsOn(comparedTasks(this.choices), a, b, attribute);
    const comparisons = sorted(inTaskOrder, (each) => each.harm, -1);
    const kinds = groupedBy(comparisons, (each) => each.kind);
    this.counts.replaceChildren(...kindCounts(this.choices, kinds));
    this.showList(comparisons, kinds, attribute);
    const columns = comparisonColumns(attribute, { withRatio: false });
    this.lost.show({ columns, rows: kinds.get("lost") ?? [] });
    this.gained.show({ columns, rows: kinds.get("gained") ?? [] });
    const domainColumns = domainComparisonColumns(this.choices, attribute);
    this.byDomain.show({ columns: domainColumns, rows: domainComparisons(comparisons) });
    this.showPlot(comparisons, attribute, a, b, isRelative);
  }

  showPlot(comparisons, attribute, a, b, isRelative) {
    const plot = plotOf(comparisons, attribute, isRelative);
    this.plot.show({
      ...plot,
      xLabel: `A, ${a}: ${attribute.title}`,
      yLabel: isRelative ? `B / A, where B is ${b}` : `B, ${b}: ${attribute.title}`,
      describe: (point) => describePoint(attribute, point.of),
      address: (point) => comparisonAddress(point.of),
    });
    this.plotNotes.replaceChildren(notes(plotNotes(comparisons, plot.points.length, isRelative)));
  }

  // The tasks with two values, or else those of the kind whose count was followed.
  showList(comparisons, kinds, attribute) {
    const kind = this.choices.one("show");
    const columns = comparisonColumns(attribute, { withRatio: true });
    if (Object.hasOwn(KIND_TEXTS, kind)) {
      this.listTitle.replaceChildren("Tasks: ", chip(KIND_TEXTS[kind], () => this.choices.change({ show: "" })));
      this.list.show({ columns, rows: kinds.get(kind) ?? [] });
    } else {
      this.listTitle.textContent = `Tasks by ratio, with B's ${attribute.better ? "worst" : "highest"} first`;
      this.list.show({ columns, rows: comparisons.filter((each) => each.harm !== null) });
    }
  }
}

function compareScreen(_, choices) {
  if (planners.length < 2) return [heading("Compare"), element("p", {}, "This report has only one planner.")];
  const screen = new CompareScreen(choices);
  return [heading("Compare two planners"), ...compareControls(choices), screen.problem, screen.node];
}
