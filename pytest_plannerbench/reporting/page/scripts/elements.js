// Builds the document's elements. Names and logs reach the document only as text nodes, never as HTML.

// Children that are null or false are left out.
function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter((child) => child !== null && child !== false));
  return node;
}

function link(href, ...children) {
  return element("a", { href }, ...children);
}

function heading(...children) {
  return element("h2", { tabIndex: -1 }, ...children);
}

function notes(lines) {
  return element("ul", { className: "notes" }, ...lines.map((line) => element("li", {}, line)));
}

// A line that opens. Its content is built, perhaps asynchronously, when it is first opened.
function foldedSection(title, build, open = false) {
  const section = element("details", { className: "folded", open }, element("summary", {}, title));
  section.addEventListener("toggle", async () => section.append(...(await build())), { once: true });
  return section;
}

// `options` are [value, text]. A value that this report lacks, as from an old address, is shown as such.
function menu(name, options, value, onChoice) {
  const items = options.map(([each, text]) => new Option(text, each));
  if (!options.some(([each]) => each === value)) items.push(new Option(`${value} (not in this report)`, value));
  const node = element("select", { name, ariaLabel: name, onchange: () => onChoice(node.value) }, ...items);
  node.value = value;
  return node;
}

// A choice that a click takes back.
function chip(text, onRemove) {
  return element("button", { className: "chip", ariaLabel: `remove ${text}`, onclick: onRemove }, text);
}

function controls(...children) {
  return element("div", { className: "controls" }, ...children);
}
