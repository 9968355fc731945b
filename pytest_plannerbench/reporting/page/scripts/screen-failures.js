// The failures, with a line for each cause.

const NAMED_DOMAINS = 3;

function domainsText(group) {
  const byDomain = [...groupedBy(group.runs, (run) => run.task.domain.name)];
  const names = sorted(byDomain, ([, found]) => found.length, -1).map(([name]) => name);
  const rest = names.length - NAMED_DOMAINS;
  return names.slice(0, NAMED_DOMAINS).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}

function failureColumns(choices, failed) {
  const address = (group, more = {}) => {
    return addressOf("runs", { ...choices.only(FILTER_NAMES), status: group.status, cause: group.cause, ...more });
  };
  const failing = new Set(failed.map((run) => run.planner));
  const byPlanner = planners.filter((tag) => failing.has(tag)).map((tag) => {
    const count = (group) => group.runs.filter((run) => run.planner === tag).length;
    return { ...countColumn(`${tag}:runs`, count, (group) => address(group, { planner: tag })), title: tag };
  });
  const causeCell = (group) => {
    const status = element("small", { className: group.isFault ? "fault" : "" }, group.status);
    return { text: group.text, href: address(group), remarks: [status] };
  };
  return [
    { name: "cause", style: "label prose pinned", key: (group) => `${group.status} ${group.text}`, cell: causeCell },
    countColumn("runs", (group) => group.runs.length, address),
    ...byPlanner,
    nameColumn("domains", domainsText),
  ];
}

function failuresScreen(_, choices) {
  const table = new DataTable(choices, { noun: "cause", label: "Failures by cause" });
  const all = link("");
  choices.watch(() => {
    const failed = chosenRuns(choices).filter(hasFailed);
    table.show({ columns: failureColumns(choices, failed), rows: groupedByCause(failed) });
    all.href = addressOf("runs", { ...choices.only(FILTER_NAMES), mark: choices.one("mark", "failed") });
    all.textContent = counted(failed.length, "failed run");
  });
  table.pager.append(all);
  const offered = statuses().filter((status) => status !== "SOLVED");
  const legend = notes(["In a cause, N stands for numbers and … for names that differ between its runs."]);
  return [heading("Failures by cause"), ...runFilters(choices, offered), legend, table.node];
}
