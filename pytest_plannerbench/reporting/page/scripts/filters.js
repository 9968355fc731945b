// The filters on runs, and the controls that set them.

function pairOf(task, planner) {
  return task.pairs[planners.indexOf(planner)];
}

function isShared(task) {
  return planners.every((_, place) => task.pairs[place]);
}

// By track, the places of the planners that solved anything in it.
const solversByTrack = once(() => {
  const solvers = new Map(tracks.map((track) => [track, new Set()]));
  for (const run of runs) {
    if (run.pair.solved) solvers.get(run.task.domain.track).add(run.place);
  }
  return solvers;
});

// The sets of tasks that the summary's tables count over.
const AMONG = new Map(Object.entries({
  shared: (run) => isShared(run.task),
  unique: (run) => isShared(run.task) && run.task.pairs.every((pair) => pair === run.pair || !pair.solved),
  common: ({ task }) => [...solversByTrack().get(task.domain.track)].every((place) => task.pairs[place]?.solved),
  mixed: (run) => run.pair.runs.some((other) => other.solved !== run.solved),
}));

const MARKS = new Map(Object.entries({
  failed: hasFailed,
  refuted: (run) => run.refuted !== null,
  disturbed: (run) => run.disturbed !== null,
}));

function isDomain(domain, name) {
  return domain.id === name || domain.name === name;
}

// A filter that keeps a run if it matches any of the values.
function anyOf(matches) {
  return (run, values) => values.some((value) => matches(run, value));
}

const isInDomains = anyOf((run, name) => isDomain(run.task.domain, name));

// By its name in the address, whether a run passes a filter with these values.
const FILTERS = {
  planner: anyOf((run, tag) => run.planner === tag),
  track: anyOf((run, track) => run.task.domain.track === track),
  domain: isInDomains,
  outside: (run, names) => !isInDomains(run, names),
  task: anyOf((run, id) => run.task.id === id),
  status: anyOf((run, status) => run.status === status),
  // The status of the run's pair, which is what the tables count.
  outcome: anyOf((run, status) => run.pair.status === status),
  cause: anyOf((run, cause) => causeOf(run) === cause),
  mark: anyOf((run, mark) => MARKS.get(mark)?.(run)),
  among: anyOf((run, set) => AMONG.get(set)?.(run)),
  counted: anyOf((run, name) => countedTasks().get(name)?.has(run.task)),
  "solved-by": anyOf((run, tag) => pairOf(run.task, tag)?.solved),
  "unsolved-by": anyOf((run, tag) => {
    const other = pairOf(run.task, tag);
    return other && !other.solved && other.status !== "MISSING";
  }),
};
const FILTER_NAMES = [...Object.keys(FILTERS), "search"];

// Whether a text holds every word of the search, in any letter case.
function searchTest(choices) {
  const words = choices.one("search").toLowerCase().split(/\s+/).filter(Boolean).map(withoutTestFile);
  return words.length ? (text) => words.every((word) => text.includes(word)) : null;
}

// Each run's text in lower case, by its index.
const searchTexts = once(() => runs.map((run) => {
  const marks = `${run.refuted ? `refuted ${run.refuted}` : ""} ${run.disturbed ? `disturbed ${run.disturbed}` : ""}`;
  return `${run.planner} ${runName(run)} ${run.task.title} ${run.status} ${reasonOf(run)} ${marks}`.toLowerCase();
}));

function chosenRuns(choices) {
  let chosen = runs;
  for (const [name, passes] of Object.entries(FILTERS)) {
    const values = choices.all(name);
    if (values.length) chosen = chosen.filter((run) => passes(run, values));
  }
  const holdsWords = searchTest(choices);
  return holdsWords ? chosen.filter((run) => holdsWords(searchTexts()[run.index])) : chosen;
}

function searchBox(choices, placeholder) {
  const oninput = (event) => choices.change({ search: event.target.value });
  const value = choices.one("search");
  return element("input", { type: "search", name: "search", placeholder, ariaLabel: placeholder, value, oninput });
}

function plannerOptions() {
  const texts = shortNames(planners);
  return planners.map((tag, place) => [tag, texts[place]]);
}

// A menu that sets a filter to one value or to none. Further values, which only a link can set, show as chips.
function filterMenu(choices, name, options) {
  const valueOf = (text) => (options.find((option) => option.includes(text)) ?? [text])[0];
  const all = [["", `any ${name}`], ...options];
  const node = menu(name, all, valueOf(choices.one(name)), (value) => choices.change({ [name]: value }));
  choices.watch(() => (node.value = valueOf(choices.one(name))));
  return node;
}

function trackMenu(choices) {
  if (tracks.length === 1 && !choices.one("track")) return null;
  return filterMenu(choices, "track", tracks.map((track) => [track, track]));
}

function domainMenu(choices) {
  const names = new Map(domains.map((domain) => [domain.id, domain.name]));
  return filterMenu(choices, "domain", sorted([...names], ([, name]) => name));
}

// A box to tick for each status, and a button that ticks all but SOLVED.
function statusBoxes(choices, offered) {
  const boxes = offered.map((status) => {
    const onchange = () => choices.change({ status: boxes.filter((box) => box.checked).map((box) => box.value) });
    return element("input", { type: "checkbox", name: "status", value: status, onchange });
  });
  choices.watch(() => {
    for (const box of boxes) box.checked = choices.all("status").includes(box.value);
  });
  const failures = offered.filter((status) => status !== "SOLVED");
  const allFailures = element("button", { onclick: () => choices.change({ status: failures }) }, "All failures");
  const labels = boxes.map((box) => element("label", {}, box, box.value));
  return controls(...labels, failures.length > 0 && offered.includes("SOLVED") && allFailures);
}

// Every filter that no menu or box shows, so that none works unseen.
function filterChips(choices, offeredStatuses) {
  const chips = element("span");
  const isShownElsewhere = (name, value, place) => {
    if (name === "status") return offeredStatuses.includes(value);
    return place === 0 && ["planner", "track", "domain"].includes(name);
  };
  choices.watch(() => {
    chips.replaceChildren();
    for (const name of Object.keys(FILTERS)) {
      const values = choices.all(name);
      values.forEach((value, place) => {
        const remove = () => choices.change({ [name]: values.filter((other) => other !== value) });
        if (!isShownElsewhere(name, value, place)) chips.append(chip(`${name}: ${value}`, remove));
      });
    }
  });
  return chips;
}

function runFilters(choices, offeredStatuses) {
  const search = searchBox(choices, "task, status or reason");
  const menus = [filterMenu(choices, "planner", plannerOptions()), trackMenu(choices), domainMenu(choices)];
  return [controls(search, ...menus, filterChips(choices, offeredStatuses)), statusBoxes(choices, offeredStatuses)];
}

function attributeOptions() {
  return [...attributes.values()].map((attribute) => [attribute.name, attribute.title]);
}

// The attributes that the address names as `column`, or else the usual ones.
function chosenColumns(choices, usual) {
  const names = choices.all("column").length ? choices.all("column") : usual;
  return [...new Set(names)].filter((name) => attributes.has(name)).map((name) => attributes.get(name));
}

// A line that opens to a box to tick for each attribute. A new column comes first, where it is seen at once.
function columnChooser(choices, usual) {
  const shown = () => chosenColumns(choices, usual).map((attribute) => attribute.name);
  const boxes = attributeOptions().map(([name, title]) => {
    const onchange = (event) => {
      const others = shown().filter((other) => other !== name);
      const names = event.target.checked ? [name, ...others] : others;
      choices.change({ column: names.length ? names : "none" });
    };
    const box = { type: "checkbox", name: "column", value: name, checked: shown().includes(name), onchange };
    return element("label", {}, element("input", box), title);
  });
  return element("details", { className: "columns" }, element("summary", {}, "Choose columns"), controls(...boxes));
}
