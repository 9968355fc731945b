// A table that sorts and pages, and keeps its header and the names of its rows in sight.
//
// A column has:
//   name     its name in the address
//   title    its heading, with `subtitle` below it; by default its name
//   cell     gives a row's {text, href, className, remarks}, where `remarks` are elements that follow the text
//   key      gives the number, text or null by which a row is sorted
//   style    classes of the whole column: "label" aligns it left and wraps it, and "pinned" keeps it in sight

// Rows without a key, such as failures in a column of times, come last. Equal rows keep their order.
function sorted(rows, key, direction = 1) {
  let keys = rows.map(key);
  if (keys.some((value) => typeof value === "string")) {
    // Collating each different text once is much faster than collating the rows.
    const texts = [...new Set(keys)].filter((text) => text !== null).sort(naturalOrder);
    const ranks = new Map(texts.map((text, rank) => [text, rank]));
    keys = keys.map((text) => ranks.get(text) ?? null);
  }
  // An infinite key still comes before none.
  const finite = (value) => Math.max(-Number.MAX_VALUE, Math.min(direction * value, Number.MAX_VALUE));
  const numbers = new Float64Array(keys.length);
  keys.forEach((value, place) => {
    numbers[place] = value === null ? Infinity : finite(value);
  });
  const places = rows.map((_, place) => place);
  places.sort((a, b) => (numbers[a] > numbers[b]) - (numbers[a] < numbers[b]));
  return places.map((place) => rows[place]);
}

function nameColumn(name, text, href = () => null, style = "label") {
  return { name, style, key: text, cell: (row) => ({ text: text(row), href: href(row) }) };
}

// Zero leads nowhere.
function countColumn(name, count, href) {
  return { name, key: count, cell: (row) => ({ text: String(count(row)), href: count(row) ? href(row) : null }) };
}

class DataTable {
  // The order and the page stand in the address as sort, order and page, each after `name` and a dot if there is one.
  // With a `noun` for its rows, the table says how many there are.
  constructor(choices, { name = "", noun = null, label, pageRows = 100 }) {
    this.choices = choices;
    this.prefix = name ? `${name}.` : "";
    this.noun = noun;
    this.pageRows = pageRows;
    this.columns = [];
    this.count = element("span", { role: "status" });
    this.previous = element("button", { onclick: () => this.turn(-1) }, "Previous");
    this.next = element("button", { onclick: () => this.turn(1) }, "Next");
    this.pager = element("div", { className: "pager" }, this.count, this.previous, this.next);
    this.head = element("tr");
    this.body = element("tbody");
    this.foot = element("tfoot");
    this.table = element("table", {}, element("thead", {}, this.head), this.body, this.foot);
    this.scroller = element("div", { className: "scroller wide", role: "region", ariaLabel: label }, this.table);
    this.node = element("div", {}, this.pager, this.scroller);
    this.node.dataset.table = name;
    const sizes = new ResizeObserver(() => requestAnimationFrame(() => this.fit()));
    sizes.observe(this.node);
    sizes.observe(this.table);
  }

  // `totals` are rows that stay at the bottom. `counted` replaces the count of the rows.
  show({ columns, rows, totals = [], counted: wording = null }) {
    this.columns = columns;
    this.rows = rows;
    this.wording = wording ?? (this.noun ? counted(rows.length, this.noun) : String(rows.length));
    this.head.replaceChildren(...columns.map((column) => this.headingOf(column)));
    this.foot.replaceChildren(...totals.map((row) => this.lineOf(row)));
    this.table.style.setProperty("--pinned", columns.filter((column) => column.style?.includes("pinned")).length);
    this.sort();
    return this.node;
  }

  choice(name) {
    return this.choices.one(this.prefix + name);
  }

  headingOf(column) {
    const onclick = () => {
      const wasAscending = this.choice("sort") === column.name && this.choice("order") !== "descending";
      this.choices.record({
        [`${this.prefix}sort`]: column.name,
        [`${this.prefix}order`]: wasAscending ? "descending" : "",
        [`${this.prefix}page`]: "",
      });
      this.sort();
    };
    const subtitle = column.subtitle ? element("small", {}, column.subtitle) : null;
    const title = column.title ?? column.name;
    const button = element("button", { onclick }, element("span", {}, title), subtitle);
    // A heading wraps where room is short, but into a few lines only.
    button.style.minWidth = `${Math.min(15, Math.max(title.length, column.subtitle?.length ?? 0) / 2.75)}ch`;
    return element("th", { scope: "col", className: column.style ?? "" }, button);
  }

  sort() {
    const chosen = this.columns.find((column) => column.name && column.name === this.choice("sort"));
    const order = this.choice("order") === "descending" ? "descending" : "ascending";
    this.shown = chosen ? sorted(this.rows, chosen.key, order === "ascending" ? 1 : -1) : this.rows;
    this.columns.forEach((column, place) => {
      this.head.children[place].setAttribute("aria-sort", column === chosen ? order : "none");
    });
    this.draw();
  }

  // The page that is shown, from 1.
  page() {
    const last = Math.max(1, Math.ceil(this.shown.length / this.pageRows));
    return Math.min(Math.max(1, parseInt(this.choice("page"), 10) || 1), last);
  }

  turn(step) {
    const page = this.page() + step;
    this.choices.record({ [`${this.prefix}page`]: page > 1 ? String(page) : "" });
    this.draw();
    // A disabled button would lose the keyboard's place.
    if (step > 0 && this.next.disabled) this.previous.focus();
    if (step < 0 && this.previous.disabled) this.next.focus();
  }

  draw() {
    const start = (this.page() - 1) * this.pageRows;
    const end = Math.min(start + this.pageRows, this.shown.length);
    const isPaged = this.shown.length > this.pageRows;
    this.body.replaceChildren(...this.shown.slice(start, end).map((row) => this.lineOf(row)));
    this.count.textContent = isPaged ? `${start + 1} to ${end} of ${this.wording}` : this.wording;
    this.pager.hidden = !isPaged && !this.noun;
    this.previous.hidden = !isPaged;
    this.previous.disabled = start === 0;
    this.next.hidden = !isPaged;
    this.next.disabled = end === this.shown.length;
    // Measuring lays the document out, which is done once for all the tables that change together.
    requestAnimationFrame(() => {
      this.fit();
      this.scroller.scrollTop = 0;
    });
  }

  lineOf(row) {
    return element("tr", {}, ...this.columns.map((column) => cellOf(column, row)));
  }

  // Lets a table that is too wide scroll, and sets each pinned column beside the one before it.
  fit() {
    const isWide = this.table.offsetWidth > this.node.clientWidth;
    const pinned = [...this.head.querySelectorAll(".pinned")];
    const widths = pinned.map((cell) => cell.getBoundingClientRect().width);
    this.scroller.classList.toggle("wide", isWide);
    this.scroller.tabIndex = isWide ? 0 : -1;
    let left = 0;
    pinned.forEach((cell, place) => {
      for (const line of this.table.rows) line.cells[cell.cellIndex].style.left = `${left}px`;
      left += widths[place];
    });
    // A link that gets the keyboard's focus must not hide behind the pinned columns.
    this.scroller.style.scrollPaddingLeft = `${left}px`;
  }
}

function cellOf(column, row) {
  const { text, href = null, className = "", remarks = [] } = column.cell(row);
  const content = element("span", { className }, href ? link(href, text) : text);
  for (const remark of remarks) content.append(" ", remark);
  return element("td", { className: column.style ?? "" }, content);
}
