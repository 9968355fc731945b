// The coverage of each domain, and the tasks of one domain.

// As in the other tables, a count competes only with those that are out of as many tasks.
function isBestCount(place, solved, attempted) {
  const rivals = solved.filter((_, other) => attempted[other] === attempted[place]);
  const isAlone = rivals.length === 1 && attempted.filter(Boolean).length > 1;
  return !isAlone && solved[place] > 0 && solved[place] === Math.max(...rivals);
}

// For each planner: how many of the domain's tasks it had and solved, and its runs that somebody has to look into.
function tallyOf(domain) {
  const pairs = planners.map((_, place) => domain.tasks.map((task) => task.pairs[place]).filter(Boolean));
  return {
    domain,
    attempted: pairs.map((own) => own.length),
    solved: pairs.map((own) => own.filter((pair) => pair.solved).length),
    faulty: pairs.map((own) => own.flatMap((pair) => pair.runs).filter((run) => statusClass(run) === "fault")),
  };
}

function coverageCell({ domain, attempted, solved, faulty }, place) {
  if (!attempted[place]) return { text: "-" };
  const filter = { planner: planners[place], track: tracks.length > 1 ? domain.track : [], domain: domain.id };
  const kinds = groupedBy(faulty[place], (run) => (faults.has(run.status) ? run.status : "refuted"));
  const remarks = [...kinds].map(([kind, found]) => {
    const narrowed = kind === "refuted" ? { mark: kind } : { status: kind };
    const count = link(addressOf("runs", { ...filter, ...narrowed }), `${found.length} ${kind}`);
    return element("small", { className: "fault" }, count);
  });
  return {
    text: `${solved[place]}/${attempted[place]}`,
    // Where none was solved, the question is why.
    href: addressOf("runs", solved[place] ? { ...filter, outcome: "SOLVED" } : filter),
    className: isBestCount(place, solved, attempted) ? "best" : "",
    remarks,
  };
}

function domainsScreen(_, choices) {
  const tallies = domains.map(tallyOf);
  const columns = [
    nameColumn("domain", (row) => row.domain.name, (row) => domainAddress(row.domain), "label pinned"),
    ...(tracks.length > 1 ? [nameColumn("track", (row) => row.domain.track)] : []),
    ...planners.map((tag, place) => ({
      name: `${tag}:coverage`,
      title: tag,
      key: (row) => (row.attempted[place] ? row.solved[place] : null),
      cell: (row) => coverageCell(row, place),
    })),
  ];
  const table = new DataTable(choices, { noun: "domain", label: "Coverage per domain" });
  choices.watch(() => {
    const holdsWords = searchTest(choices) ?? (() => true);
    const isChosen = ({ name, track }) => holdsWords(name.toLowerCase()) && choices.one("track", track) === track;
    table.show({ columns, rows: tallies.filter((row) => isChosen(row.domain)) });
  });
  const filters = controls(searchBox(choices, "domain"), trackMenu(choices));
  return [heading("Coverage per domain (solved/attempted)"), filters, table.node];
}

function statusClass(row) {
  if (faults.has(row.status) || row.refuted) return "fault";
  return row.solved ? "" : "unsolved";
}

// What a pair's status alone would hide.
function pairRemarks(pair) {
  const remarks = [];
  const add = (text, className = "") => remarks.push(element("small", { className }, text));
  const solvedRuns = pair.runs.filter((run) => run.solved).length;
  if (solvedRuns > 0 && solvedRuns < pair.runs.length) add(`${solvedRuns} of ${pair.runs.length} solved`);
  for (const [status, found] of groupedBy(pair.runs, (run) => run.status)) {
    if (faults.has(status) && status !== pair.status) add(`${found.length} ${status}`, "fault");
  }
  if (pair.runs.some((run) => run.refuted)) add("refuted", "fault");
  if (pair.runs.some((run) => run.disturbed)) add("disturbed", "fault");
  return remarks;
}

// The status of a pair that is not solved, and how long it ran.
function failureCell(pair) {
  const seconds = secondsSpent(pair);
  const spent = seconds === null ? [] : [element("small", {}, `after ${secondsText(seconds)}`)];
  const remarks = [...spent, ...pairRemarks(pair)];
  return { text: pair.status, href: pairAddress(pair), className: statusClass(pair), remarks };
}

function countedValue(attribute, pair) {
  return pair && (pair.solved || attribute.countsUnsolved) ? attribute.of(pair) : null;
}

function isBestValue(attribute, pair) {
  const better = betterEnd(attribute, pair.task);
  const values = pair.task.pairs.map((other) => countedValue(attribute, other)).filter((value) => value !== null);
  const best = better === "higher" ? Math.max(...values) : Math.min(...values);
  return better !== null && planners.length > 1 && pair.solved && attribute.of(pair) === best;
}

// The first attribute's columns also show how each pair ended.
function pairCell(pair, attribute, isFirst) {
  if (!pair) return { text: "-" };
  if (!pair.solved && isFirst) return failureCell(pair);
  const value = attribute.of(pair);
  if (value === null && !isFirst) return { text: "-" };
  const className = isBestValue(attribute, pair) ? "best" : statusClass(pair);
  const text = value === null ? pair.status : valueText(attribute, value);
  return { text, href: pairAddress(pair), className, remarks: isFirst ? pairRemarks(pair) : [] };
}

function pairColumns(shownAttributes, places) {
  return shownAttributes.flatMap((attribute, position) => places.map((place) => ({
    name: `${planners[place]}:${attribute.name}`,
    title: planners[place],
    subtitle: attribute.title,
    style: place === places[0] ? "starts-group" : "",
    key: (task) => countedValue(attribute, task.pairs[place]),
    cell: (task) => pairCell(task.pairs[place], attribute, position === 0),
  })));
}

function domainScreen(argument, choices) {
  const name = decodeName(argument);
  // One folder can have tasks in several tracks.
  const found = domains.filter((domain) => isDomain(domain, name) || domain.id === argument);
  if (!found.length) return notFound("domain", name);
  const own = sorted(found.flatMap((domain) => domain.tasks), (task) => task.name);
  const places = [...planners.keys()].filter((place) => own.some((task) => task.pairs[place]));
  const usual = [...firstAttribute("first_plan_seconds", "coverage"), ...firstAttribute("plan_cost", "plan_length")];
  const table = new DataTable(choices, { noun: "task", label: "Tasks" });
  choices.watch(() => {
    const holdsWords = searchTest(choices);
    const matches = (task) => runsOn(task).some((run) => holdsWords(searchTexts()[run.index]));
    const shown = chosenColumns(choices, usual);
    const columns = pairColumns(shown.length ? shown : [attributes.get("coverage")], places);
    const names = nameColumn("task", (task) => task.name, taskAddress, "label pinned");
    table.show({ columns: [names, ...columns], rows: holdsWords ? own.filter(matches) : own });
  });
  const filter = { domain: found[0].id };
  const links = element(
    "p",
    { className: "links" },
    link(addressOf("runs", filter), "Its runs"),
    link(addressOf("failures", filter), "Its failures"),
    planners.length > 1 && link(addressOf("compare", filter), "Compare two planners on it"),
  );
  const title = `${found[0].name} (${found.map((domain) => domain.track).join(", ")})`;
  const search = controls(searchBox(choices, "task, status or reason"));
  return [heading(title), links, search, columnChooser(choices, usual), table.node];
}
