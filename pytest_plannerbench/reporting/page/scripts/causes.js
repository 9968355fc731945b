// Groups failures. A cause is a reason without what differs from one task to the next.

const REFUTED = "its claim is refuted by another result";

function hasFailed(run) {
  return !run.solved || run.refuted !== null;
}

const TASK_DETAILS = [
  // The arguments of an action or a fact, in the validator's reasons.
  [/\((?!not )([a-z][\w-]*) [^()]+\)/g, "($1 …)", "INVALID"],
  [/(the goal is not met).*/, "$1: …", "INVALID"],
  [/^plan \d+ of \d+: /, "", "INVALID"],
  // Paths, files, memory addresses and numbers. An exit code or a signal is part of the cause.
  [/(?<![\w)])(?:\.{0,2}\/[^\s/:'",;()]+){2,}/g, "…"],
  [/[\w.+-]{1,100}\.(?:pddl|hddl|sas)\b/gi, "…"],
  [/\b0x[0-9a-f]+/gi, "N"],
  [/(?<!(?:code|signal|status|errno)[ -]{1,2}\d*)\d+(?:\.\d+)?(?:e[+-]?\d+)?/gi, "N"],
];

function generalised(reason, status) {
  let cause = reason;
  for (const [pattern, replacement, onlyFor = status] of TASK_DETAILS) {
    if (onlyFor === status) cause = cause.replace(pattern, replacement);
  }
  return cause;
}

// By the run's index; null for a run that has not failed.
const causes = once(() => {
  const known = new Map(statuses().map((status) => [status, new Map()]));
  return runs.map((run) => {
    if (run.refuted) return REFUTED;
    if (run.solved) return null;
    const reason = reasonOf(run);
    const ofStatus = known.get(run.status);
    if (!ofStatus.has(reason)) ofStatus.set(reason, generalised(reason, run.status) || "no reason was recorded");
    return ofStatus.get(reason);
  });
});

function causeOf(run) {
  return causes()[run.index];
}

// The failed runs as {status, cause, text, runs}: faults first, and then the largest groups.
function groupedByCause(failed) {
  const groups = new Map();
  for (const run of failed) {
    const key = `${run.status} ${causeOf(run)}`;
    if (!groups.has(key)) groups.set(key, { status: run.status, cause: causeOf(run), runs: [] });
    groups.get(key).runs.push(run);
  }
  for (const group of groups.values()) {
    const reason = reasonOf(group.runs[0]);
    const isOneMessage = reason && group.cause !== REFUTED && group.runs.every((run) => reasonOf(run) === reason);
    group.text = isOneMessage ? reason : group.cause;
    group.isFault = faults.has(group.status) || group.cause === REFUTED;
  }
  return [...groups.values()].sort((a, b) => b.isFault - a.isFault || b.runs.length - a.runs.length);
}
