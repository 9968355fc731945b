// Addresses, such as #runs?planner=lama&sort=plan_cost. They hold names and never numbers, so that they outlive a
// rebuild of the page.

function encodeName(name) {
  return encodeURIComponent(name).replaceAll("%3A", ":");
}

// A name that was pasted into the address may hold a bare percent sign.
function decodeName(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

// `choices` has a value or a list of values for each name.
function addressOf(path, choices = {}) {
  const entries = Object.entries(choices).flatMap(([name, values]) => [values].flat().map((value) => [name, value]));
  const query = entries.map(([name, value]) => `${encodeName(name)}=${encodeName(value)}`).join("&");
  return query ? `#${path}?${query}` : `#${path}`;
}

// A task's or a domain's id keeps its slashes.
function encodeId(id) {
  return encodeName(id).replaceAll("%2F", "/");
}

// As pytest names it.
function runName(run) {
  return run.repetition === 1 ? run.task.id : `${run.task.id}:r${run.repetition}`;
}

// What is left of a test's whole id, such as planners/lama.json::demo:bakery:p01, without the planner's file.
function withoutTestFile(name) {
  return name.split("::").at(-1);
}

function domainAddress(domain) {
  return addressOf(`domain/${encodeId(domain.id)}`);
}

function taskAddress(task, choices = {}) {
  return addressOf(`task/${encodeId(task.id)}`, choices);
}

function runAddress(run) {
  return addressOf(`run/${encodeName(run.planner)}/${encodeId(runName(run))}`);
}

function pairAddress(pair) {
  return pair.runs.length === 1 ? runAddress(pair.runs[0]) : taskAddress(pair.task, { planner: pair.planner });
}

// The choices of the screen that is shown. A change rewrites the address and tells the listeners. It adds no step to
// the browser's history, so that "back" leaves the screen.
class Choices {
  constructor(path, query) {
    this.path = path;
    this.values = new Map();
    this.listeners = [];
    for (const [name, value] of new URLSearchParams(query)) this.values.set(name, [...this.all(name), value]);
  }

  all(name) {
    return this.values.get(name) ?? [];
  }

  one(name, otherwise = "") {
    return this.all(name)[0] ?? otherwise;
  }

  // Those of these names that are chosen, to pass on to another screen.
  only(names) {
    return Object.fromEntries(names.map((name) => [name, this.all(name)]));
  }

  // An empty value or list removes a choice. The tables then have other rows, and so go back to their first page.
  change(changes) {
    for (const name of [...this.values.keys()]) {
      if (name === "page" || name.endsWith(".page")) this.values.delete(name);
    }
    this.record(changes);
    for (const listener of this.listeners) listener();
  }

  // A change that nobody else needs to hear of.
  record(changes) {
    for (const [name, value] of Object.entries(changes)) this.values.set(name, value === "" ? [] : [value].flat());
    history.replaceState(history.state, "", addressOf(this.path, Object.fromEntries(this.values)));
  }

  // Calls the listener now, and after each change.
  watch(listener) {
    this.listeners.push(listener);
    listener();
  }
}

// The screen's name, what follows it in the path, and the choices.
function readAddress() {
  const [path, ...query] = location.hash.slice(1).split("?");
  const [screen, ...rest] = path.split("/");
  return { screen, argument: rest.join("/"), choices: new Choices(path, query.join("?")) };
}
