// The screens that show tables and figures which the report made: the summary, the figures and the views.

// The galleries are in the document from the start, so that they show without scripts.
const galleries = new Map([...document.querySelectorAll(".gallery")].map((node) => [node.id, node]));
document.getElementById("pictures").remove();

// The report names a domain by its label, and an address by its id.
function addressOfRuns(filter) {
  if (!filter.domain) return addressOf("runs", filter);
  const allows = (values, value) => values === undefined || [values].flat().includes(value);
  const meant = domains.filter((domain) => allows(filter.domain, domain.name) && allows(filter.track, domain.track));
  const namesOnlyADomain = Object.keys(filter).every((name) => name === "domain" || name === "track");
  if (namesOnlyADomain && meant.length === 1) return domainAddress(meant[0]);
  return addressOf("runs", { ...filter, domain: [...new Set(meant.map((domain) => domain.id))] });
}

function reportCell(cell) {
  const href = cell.runs && cell.value !== 0 ? addressOfRuns(cell.runs) : null;
  return { text: cell.text, href, className: cell.best ? "best" : "" };
}

// A name for each table in the address: its title up to the first bracket or number, as in "coverage".
function tableNames(tables) {
  const names = [];
  for (const table of tables) {
    const words = table.title.toLowerCase().split(/[(,]| \d/)[0].match(/[\p{L}\d_]+/gu) ?? ["table"];
    let name = words.join("-");
    while (names.includes(name)) name += "-next";
    names.push(name);
  }
  return names;
}

function reportTable(table, name, choices, moreNotes = []) {
  const columns = table.header.map((title, place) => {
    const isLabel = place < table.labels;
    const namesakesBefore = table.header.slice(0, place).filter((other) => other === title).length;
    return {
      name: namesakesBefore ? `${title} ${namesakesBefore + 1}` : title,
      title,
      style: isLabel ? "label pinned" : "",
      key: (row) => (isLabel ? row[place].text : row[place].value),
      cell: (row) => reportCell(row[place]),
    };
  });
  const split = table.rows.length - (table.has_total ? 1 : 0);
  const content = { columns, rows: table.rows.slice(0, split), totals: table.rows.slice(split) };
  const sentences = new Set([...table.notes, ...moreNotes]);
  return [new DataTable(choices, { name, label: table.title }).show(content), notes([...sentences])];
}

// The caveats hold for all the tables, and stand under the first.
function reportTables(tables, caveats, choices) {
  const names = tableNames(tables);
  return tables.flatMap((table, place) => [
    heading(table.title),
    ...reportTable(table, names[place], choices, place === 0 ? caveats : []),
  ]);
}

function summaryScreen(_, choices) {
  const folded = readPart("folded");
  const sections = tableNames(folded).map((name, place) => {
    const build = () => reportTable(folded[place], name, choices);
    const section = foldedSection(folded[place].title, build, choices.all("open").includes(name));
    section.addEventListener("toggle", () => {
      const others = choices.all("open").filter((other) => other !== name);
      choices.record({ open: section.open ? [...others, name] : others });
    });
    return section;
  });
  const more = sections.length ? [heading("More tables"), ...sections] : [];
  return [...reportTables(report.tables, report.caveats, choices), ...more];
}

function figuresScreen() {
  return [heading("Figures"), galleries.get("figures-of-report")];
}

function viewsScreen(argument, choices) {
  const name = argument ? decodeName(argument) : report.views[0];
  const place = report.views.indexOf(name);
  if (place < 0) return notFound("view", name ?? "");
  const { tables, caveats } = readPart("views")[place];
  const others = report.views.map((other) => (other === name ? other : link(`#views/${encodeName(other)}`, other)));
  return [
    heading(`View: ${name}`),
    others.length > 1 && controls(...others.map((other) => element("div", {}, other))),
    ...reportTables(tables, caveats, choices),
    galleries.get(`figures-of-view-${place}`),
    tables.length === 0 && notes(caveats),
  ];
}

function notFound(kind, name) {
  const search = link(addressOf("runs", { search: name }), "Search the runs for it");
  return [heading(`This report has no ${kind} "${name}".`), element("p", {}, search)];
}
