// How numbers, names and a planner's output are written.

const naturalOrder = new Intl.Collator("en", { numeric: true }).compare;

// With every digit, but for the noise of binary arithmetic.
function exactText(value) {
  if (value === null) return "-";
  return String(Number.isInteger(value) ? value : Number(value.toPrecision(15)));
}

// A whole number in full, and any other to three figures or so. Only zero is written as zero.
function roundedText(value) {
  if (value === null) return "-";
  if (value === Infinity) return "∞";
  if (Number.isInteger(value)) return String(value);
  if (Math.abs(value) >= 100) return value.toFixed(0);
  return Math.abs(value) >= 0.1 ? value.toPrecision(3) : String(Number(value.toPrecision(3)));
}

function secondsText(seconds) {
  if (seconds > 0 && seconds < 0.1) return `${Number((1000 * seconds).toPrecision(3))} ms`;
  return `${roundedText(seconds)} s`;
}

// A ratio near 1 gets the digits that tell it from 1.
function ratioText(ratio) {
  if (ratio === null || ratio === 1 || Math.abs(ratio - 1) >= 0.005) return roundedText(ratio);
  return ratio.toFixed(Math.min(15, Math.ceil(-Math.log10(Math.abs(ratio - 1)))));
}

function valueText(attribute, value) {
  const isCost = attribute.followsMetric || ["makespan", "known_cost"].includes(attribute.name);
  return isCost ? exactText(value) : roundedText(value);
}

function valueWithUnit(attribute, value) {
  if (attribute.unit === "s") return secondsText(value);
  return `${valueText(attribute, value)} ${attribute.unit}`.trim();
}

function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

const TERMINAL_CODE = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])/g;

// Output without the codes that colour a terminal or move its cursor.
function plainText(output) {
  const lines = output.replace(TERMINAL_CODE, "").replace(/\r+\n?/g, "\n");
  return lines.replace(/[\x00-\x08\x0b-\x1f\x7f]/g, "");
}

// For a menu, which cannot wrap: long names lose what they share with others of the same start. They stay different.
function shortNames(names) {
  const start = 12;
  const context = 8;
  return names.map((name) => {
    const alike = names.filter((other) => other.slice(0, start) === name.slice(0, start));
    if (name.length <= 32 || alike.length === 1) return name;
    let shared = start;
    while (shared < name.length && alike.every((other) => other[shared] === name[shared])) shared += 1;
    return shared - context > start + 4 ? `${name.slice(0, start)}…${name.slice(shared - context)}` : name;
  });
}
