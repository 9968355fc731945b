// Shows the screen that the address names.

// A screen takes the rest of the path and the choices, and gives its elements. `tab` is the link that is then marked.
const SCREENS = new Map(Object.entries({
  summary: { build: summaryScreen, tab: "summary", hasCaveats: true },
  compare: { build: compareScreen, tab: "compare" },
  failures: { build: failuresScreen, tab: "failures" },
  domains: { build: domainsScreen, tab: "domains" },
  domain: { build: domainScreen, tab: "domains" },
  task: { build: taskScreen, tab: "domains" },
  runs: { build: runsScreen, tab: "runs" },
  run: { build: runScreen, tab: "runs" },
  figures: { build: figuresScreen, tab: "figures" },
  views: { build: viewsScreen, tab: "views", hasCaveats: true },
}));

let latestVisit = 0;

// Gives whether the screen was shown. One that was slow to build is dropped if the address has changed since.
async function show() {
  latestVisit += 1;
  const visit = latestVisit;
  const { screen, argument, choices } = readAddress();
  const name = SCREENS.has(screen) ? screen : "summary";
  const { build, tab, hasCaveats } = SCREENS.get(name);
  if (name !== screen) choices.path = name;
  const content = await build(argument, choices);
  if (visit !== latestVisit) return false;
  const node = document.getElementById("screen");
  node.replaceChildren(...content.filter(Boolean), hasCaveats ? "" : caveatList());
  node.dataset.shows = name;
  for (const each of document.querySelectorAll("nav a")) each.setAttribute("aria-current", each.hash === `#${tab}`);
  document.getElementById("notes")?.toggleAttribute("hidden", name !== "summary");
  document.getElementById("contradictions")?.removeAttribute("open");
  scrollCards();
  return true;
}

function caveatList() {
  const title = element("summary", {}, `${counted(report.caveats.length, "caveat")} on these numbers`);
  return element("details", { className: "caveats" }, title, notes(report.caveats));
}

// Without scripts, the contradictions are plain text.
function linkContradictions() {
  document.querySelectorAll("#contradictions li").forEach((item, place) => {
    item.replaceChildren(link(runAddress(runs[stored.refuted[place][0]]), item.textContent));
  });
}

// By address, how far down each screen was scrolled when it was left, so that going back finds the same place.
const scrollPlaces = new Map();

async function visit(event) {
  scrollPlaces.set(event.oldURL, scrollY);
  // Only an entry that was visited before has a state.
  const isReturn = history.state !== null;
  history.replaceState("visited", "");
  if (!(await show())) return;
  document.querySelector("#screen h2").focus({ preventScroll: true });
  scrollTo(0, isReturn ? (scrollPlaces.get(event.newURL) ?? 0) : 0);
}

history.scrollRestoration = "manual";
history.replaceState("visited", "");
document.querySelector("nav").hidden = false;
linkContradictions();
addEventListener("hashchange", visit);
show();
