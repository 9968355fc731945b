// One run, and all the runs on one task.

// The task's screen shows the plans and logs of at most this many runs. Each has a screen of its own.
const MOST_CARDS = 6;
const CARD_ATTRIBUTES = [
  "total_seconds", "cpu_seconds", "first_plan_seconds", "plan_cost", "plan_length", "makespan", "peak_memory_mb",
];

// The task and the repetition that an address names, as we write them or as pytest prints them.
function findTask(argument) {
  for (const name of [decodeName(argument), argument].map(withoutTestFile)) {
    if (tasksById().has(name)) return { task: tasksById().get(name), repetition: 1 };
    const [, id, repetition] = name.match(/^(.*):r(\d+)$/) ?? [];
    if (tasksById().has(id)) return { task: tasksById().get(id), repetition: Number(repetition) };
  }
  return {};
}

function runTitle(run) {
  return isRepeated ? `${run.planner}, run ${run.repetition}` : run.planner;
}

function fileLink(name, path) {
  if (!path) return null;
  return link(`./${report.sandbox}/${path}`.split("/").map(encodeURIComponent).join("/"), name);
}

function factsOf(run, details) {
  const facts = [];
  for (const attribute of CARD_ATTRIBUTES.map((name) => attributes.get(name)).filter(Boolean)) {
    const value = attribute.of(run);
    const label = details.plans && attribute.followsMetric ? "best plan's cost" : attribute.label;
    if (value !== null) facts.push([label, valueWithUnit(attribute, value)]);
  }
  for (const [name, value] of Object.entries({ ...details.statistics, ...details.matrix })) {
    facts.push([name, typeof value === "string" ? value : JSON.stringify(value)]);
  }
  if (details.commit) facts.push(["commit", details.commit]);
  if (details.host) facts.push(["host", details.host]);
  const items = facts.map(([name, text]) => element("div", {}, element("dt", {}, name), element("dd", {}, text)));
  return element("dl", {}, ...items);
}

function verdictOf(run, details) {
  const seconds = secondsSpent(run);
  const spent = run.solved || seconds === null ? "" : ` after ${secondsText(seconds)}`;
  const status = element("strong", { className: statusClass(run) }, run.status);
  const alerts = [
    ...(run.refuted ?? []).map((sentence) => `Refuted: ${sentence}`),
    ...(run.disturbed ? [`Disturbed: ${run.disturbed}`] : []),
  ];
  const remarks = [
    details.importedFrom && `This result is imported from ${details.importedFrom}.`,
    run.solved && !details.validated && "Its plan was not validated here.",
    details.reusedFrom && `Reused from a run that had ${details.reusedFrom}.`,
    ...details.caveats,
  ];
  return [
    element("p", { className: "verdict" }, status, spent, reasonOf(run) ? `: ${reasonOf(run)}` : ""),
    ...alerts.map((text) => element("p", { className: "alert" }, text)),
    ...remarks.filter(Boolean).map((text) => element("p", {}, text)),
  ];
}

// The plans of an anytime run, each with the time at which it was written.
function plansTable(plans) {
  const validity = new Map([[true, "valid"], [false, "invalid"], [null, "not validated"]]);
  const line = (tag, texts) => element("tr", {}, ...texts.map((text) => element(tag, {}, text)));
  const lines = plans.map((plan, place) => {
    const numbers = [secondsText(plan.seconds), exactText(plan.cost), exactText(plan.length)];
    return line("td", [String(place + 1), ...numbers, validity.get(plan.valid)]);
  });
  const head = element("thead", {}, line("th", ["plan", "after", "cost", "steps", "verdict"]));
  const table = element("table", { className: "plans" }, head, element("tbody", {}, ...lines));
  return element("div", { className: "scroller wide" }, table);
}

// `failing` is the number of the step to mark, and `first` that of the first line.
function stepList(lines, first, failing) {
  const items = lines.map((text, place) => {
    if (first + place === failing) return element("li", { className: "failing" }, text);
    return element("li", { className: text.startsWith(";") ? "remark" : "" }, text);
  });
  return element("ol", { className: "plan", start: first, tabIndex: 0, ariaLabel: "plan" }, ...items);
}

function planSections({ plan, plans, failure }, run) {
  if (plan === null) return [];
  let title = "Plan";
  if (plans) title = run.solved ? "Best plan" : "The plan in question";
  const lines = (plan || "; the empty plan").split("\n");
  if (/^==>/m.test(plan)) {
    // A hierarchical plan's lines are no steps, and have numbers of their own.
    const list = stepList(lines, 1, failure?.line);
    list.classList.add("unnumbered");
    return [[title, list]];
  }
  if (!failure?.lines.length) return [[title, stepList(lines, 1, failure?.line)]];
  const around = stepList(failure.lines, failure.first, failure.line);
  return [["Around the failing step", around], [title, stepList(lines, 1, null)]];
}

function commandBlock(command) {
  const text = element("pre", { className: "command" }, command);
  const copy = async (event) => {
    getSelection().selectAllChildren(text);
    // The browser may refuse, and a page that is served without HTTPS has no clipboard. The command is then selected.
    event.target.textContent = "Selected";
    await navigator.clipboard?.writeText(command).then(() => (event.target.textContent = "Copied"), () => null);
  };
  return element("div", {}, text, controls(element("button", { onclick: copy }, "Copy")));
}

async function runCard(run) {
  const details = await detailsOf(run);
  const log = plainText(details.log).trimEnd();
  const sections = [
    ...(details.command ? [["To run it again", commandBlock(details.command)]] : []),
    ...(details.plans ? [["Plans", plansTable(details.plans)]] : []),
    ...planSections(details, run),
    ...(log ? [["End of the log", element("pre", { className: "log", tabIndex: 0, ariaLabel: "log" }, log)]] : []),
  ];
  const files = [fileLink("Result file", details.resultFile), fileLink("Whole log", details.logFile)];
  return element(
    "article",
    {},
    ...verdictOf(run, details),
    factsOf(run, details),
    ...sections.flatMap(([title, content]) => [element("h3", {}, title), content]),
    element("p", { className: "links" }, ...files),
  );
}

// Once the cards are in the document: each log shows its end, and each plan its failing step.
function scrollCards() {
  for (const log of document.querySelectorAll(".log")) log.scrollTop = log.scrollHeight;
  for (const step of document.querySelectorAll(".failing")) {
    step.parentNode.scrollTop = step.offsetTop - step.parentNode.clientHeight / 2;
  }
}

async function runScreen(argument) {
  const [planner, ...name] = argument.split("/");
  const { task, repetition } = findTask(name.join("/"));
  const run = task && pairOf(task, decodeName(planner))?.runs.find((each) => each.repetition === repetition);
  if (!run) return notFound("run", decodeName(`${planner} ${name.join("/")}`));
  const domain = link(domainAddress(task.domain), task.domain.name);
  return [heading(`${runTitle(run)} on `, domain, " / ", link(taskAddress(task), task.name)), await runCard(run)];
}

// The address's `planner` says whose plans and logs stand below the table of all the runs.
async function taskScreen(argument, choices) {
  const { task } = findTask(argument);
  if (!task) return notFound("task", decodeName(argument));
  const all = runsOn(task);
  const chosen = choices.all("planner").length ? choices.all("planner") : planners;
  const ofChosen = [...new Set(chosen)].flatMap((tag) => pairOf(task, tag)?.runs ?? []);
  const table = new DataTable(choices, { noun: "run", label: "Runs on this task" });
  const names = nameColumn("planner", (run) => run.planner, runAddress, "label pinned");
  const rows = [...new Set([...ofChosen, ...all])];
  choices.watch(() => table.show({ columns: [names, ...runColumns(chosenColumns(choices, usualRunColumns()))], rows }));
  const cards = [];
  for (const run of ofChosen.length <= MOST_CARDS ? ofChosen : []) {
    cards.push(element("div", {}, element("h2", {}, link(runAddress(run), runTitle(run))), await runCard(run)));
  }
  return [
    heading(link(domainAddress(task.domain), task.domain.name), ` / ${task.name}`),
    notes([task.id]),
    columnChooser(choices, usualRunColumns()),
    table.node,
    element("div", { className: cards.length > 1 ? "beside" : "" }, ...cards),
  ];
}
