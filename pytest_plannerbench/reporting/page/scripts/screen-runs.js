// The list of runs.

function usualRunColumns() {
  return [
    ...firstAttribute("first_plan_seconds"),
    ...firstAttribute("total_seconds", "cpu_seconds"),
    ...firstAttribute("plan_cost", "plan_length"),
    ...firstAttribute("peak_memory_mb"),
  ];
}

function attributeColumn(attribute) {
  const cell = (run) => ({ text: valueText(attribute, attribute.of(run)) });
  return { name: attribute.name, title: attribute.title, key: attribute.of, cell };
}

function statusCell(run) {
  const marks = [run.refuted && "refuted", run.disturbed && "disturbed"].filter(Boolean);
  const remarks = marks.map((mark) => element("small", { className: "fault" }, mark));
  return { text: run.status, className: statusClass(run), remarks };
}

// What follows the names of a run: how it ended, its numbers, and why.
function runColumns(shownAttributes) {
  const explanation = (run) => run.refuted?.join(" ") ?? reasonOf(run);
  return [
    ...(isRepeated ? [countColumn("run", (run) => run.repetition, runAddress)] : []),
    { name: "status", style: "label", key: (run) => run.status, cell: statusCell },
    ...shownAttributes.map(attributeColumn),
    { ...nameColumn("reason", explanation), style: "label prose clamped", key: (run) => explanation(run) || null },
  ];
}

function runsScreen(_, choices) {
  const table = new DataTable(choices, { noun: "run", label: "Runs", pageRows: 50 });
  const byCause = link("", "Group the failures by cause");
  choices.watch(() => {
    const rows = chosenRuns(choices);
    const isViewCount = choices.one("counted") !== "";
    const columns = [
      nameColumn("task", (run) => run.task.title, runAddress, "label pinned"),
      nameColumn("planner", (run) => run.planner, () => null, "label pinned"),
      ...runColumns(chosenColumns(choices, usualRunColumns())),
    ];
    // The tables count pairs, and the views tasks, so a count that leads here must be found again.
    const distinct = (key) => counted(new Set(rows.map((run) => run[key])).size, key);
    let basis = isRepeated ? ` of ${distinct("pair")}` : "";
    if (isViewCount) basis = ` on ${distinct("task")}`;
    const ordered = isViewCount ? sorted(rows, (run) => run.task.title) : rows;
    table.show({ columns, rows: ordered, counted: counted(rows.length, "run") + basis });
    byCause.href = addressOf("failures", choices.only(FILTER_NAMES));
    byCause.hidden = !rows.some(hasFailed);
  });
  table.pager.append(byCause);
  return [heading("Runs"), ...runFilters(choices, statuses()), columnChooser(choices, usualRunColumns()), table.node];
}
