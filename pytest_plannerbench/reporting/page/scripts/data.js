// The report's data as objects. A pair is a planner on a task, and a run is one repetition of it. Without
// repetitions, each run is its own pair. `run_data.py` and `run_details.py` write the parts that are read here.

// A function that works out its result when it is first called.
function once(compute) {
  let result;
  return () => (result ??= compute());
}

// A map from each key to the items that have it, in their order.
function groupedBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

function readPart(name) {
  return JSON.parse(document.getElementById(`data-${name}`).textContent);
}

const report = readPart("report");
const stored = readPart("runs");
const isRepeated = stored.pairs !== null;
const planners = stored.planners;
const faults = new Set(stored.faults);
const domains = stored.domains.map((domain) => ({ ...domain, tasks: [] }));
const tracks = [...new Set(domains.map((domain) => domain.track))];

// A task's `pairs` go by the planner's place in `planners`, and have holes for planners that did not have the task.
const tasks = stored.tasks.id.map((id, index) => {
  const domain = domains[stored.tasks.domain[index]];
  const name = stored.tasks.name[index];
  const task = { id, name, title: `${domain.name} / ${name}`, domain, maximized: false, pairs: [] };
  domain.tasks.push(task);
  return task;
});
for (const index of stored.maximized) tasks[index].maximized = true;

function readRows(columns, kind) {
  return columns.planner.map((place, index) => {
    const status = stored.statuses[columns.status[index]];
    return {
      kind,
      index,
      place,
      planner: planners[place],
      task: tasks[columns.task[index]],
      repetition: columns.repetition[index],
      status,
      solved: status === "SOLVED",
      // A run has these: its pair, the sentences that refute its claim, and what disturbed it.
      pair: null,
      refuted: null,
      disturbed: null,
      // A pair has this.
      runs: null,
    };
  });
}

const runs = readRows(stored.runs, "runs");
for (const pair of isRepeated ? readRows(stored.pairs, "pairs") : runs) {
  pair.task.pairs[pair.place] = pair;
  pair.runs = [];
}
for (const run of runs) {
  run.pair = run.task.pairs[run.place];
  run.pair.runs.push(run);
}
for (const [index, sentence] of stored.refuted) (runs[index].refuted ??= []).push(sentence);
for (const [index, why] of stored.disturbed) runs[index].disturbed = why;

const statuses = once(() => {
  const found = new Set(runs.map((run) => run.status));
  return stored.statuses.filter((status) => found.has(status));
});
const tasksById = once(() => new Map(tasks.map((task) => [task.id, task])));

// The tasks behind each count of the views' tables, by its name.
const countedTasks = once(() => {
  const counts = Object.entries(readPart("counted"));
  return new Map(counts.map(([name, numbers]) => [name, new Set(numbers.map((number) => tasks[number]))]));
});

function runsOn(task) {
  return task.pairs.flatMap((pair) => pair.runs);
}

// The first release stored a colour code in a reason with a space for its escape character.
const COLOUR_REMNANT = / \[\d[\d;]*m(?!s?\])/g;

const reasons = once(() => {
  const { texts, of } = readPart("reasons");
  return { texts: texts.map((text) => plainText(text.replace(COLOUR_REMNANT, " ")).trim()), of };
});

function reasonOf(run) {
  const { texts, of } = reasons();
  return texts[of[run.index]];
}

// An attribute's `of` gives the value of a run or a pair, or null.
const attributes = new Map(
  readPart("attributes").map((described, number) => {
    const columns = once(() => readPart(`values-${number}`));
    const of = (row) => {
      const values = columns()[row.kind];
      return values[values.length === 1 ? 0 : row.index];
    };
    return [described.name, { ...described, of }];
  }),
);

// The first of these attributes that the report has, in a list that is empty if it has none.
function firstAttribute(...names) {
  return names.filter((name) => attributes.has(name)).slice(0, 1);
}

// How long a run went on, whether or not it found a plan. It is on the clock that the limit used, if that is known.
function secondsSpent(row) {
  const wall = attributes.get("total_seconds")?.of(row) ?? null;
  const cpu = attributes.get("cpu_seconds")?.of(row) ?? null;
  return report.onCpuClock ? cpu ?? wall : wall ?? cpu;
}

// "lower", "higher", or null where neither is better.
function betterEnd(attribute, task) {
  return attribute.followsMetric && task.maximized ? "higher" : attribute.better;
}

// The run's plan, log and so on, under the names that `run_details.py` gives them.
async function detailsOf(run) {
  const packed = atob(readPart(`pack-${Math.floor(run.index / report.packSize)}`));
  const bytes = Uint8Array.from(packed, (character) => character.charCodeAt(0));
  const pack = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
  return Object.fromEntries(Object.entries(pack).map(([name, values]) => [name, values[run.index % report.packSize]]));
}
