// What the reporters have in common: the order they are given, and the report they write.
// Tests may run in this process and mock any of these functions, so each is captured before the first test loads.
const { readFileSync, readdirSync, renameSync, writeFileSync, writeSync } = require("node:fs");
const { normalize, sep } = require("node:path");
const { fileURLToPath } = require("node:url");
const { stripVTControlCharacters } = require("node:util");
const { parse, stringify } = JSON;

const ORDER_VARIABLE = "TDD_NODE_EVENTS";
const PARTIAL_REPORT_PREFIX = "partial-";
const order = {};
let chosen, owned, others;
let partialReportCount = 0;

/** Fills `order` from `directory`, once. A worker process calls this itself, since it has no ORDER_VARIABLE. */
function loadOrder(directory) {
  if (order.directory) return;
  Object.assign(order, parse(readFileSync(`${directory}/order.json`, "utf8")), { directory });
  chosen = order.only && new Set(order.only);
  owned = new Set(order.owned);
  others = new Set(order.others);
}

if (process.env[ORDER_VARIABLE]) loadOrder(process.env[ORDER_VARIABLE]);

/** Removes ORDER_VARIABLE and `order.addedArguments`, so that no test or child process sees them. */
function hideInstrumentation() {
  delete process.env[ORDER_VARIABLE];
  const added = new Set(order.addedArguments);
  for (const words of [process.argv, process.execArgv]) {
    for (let index = words.length - 1; index >= 0; index--) {
      // Mocha splits `--name=value` in two when it restarts itself with Node's flags.
      if (added.has(`${words[index - 1]}=${words[index]}`)) words.splice(--index, 2);
      else if (added.has(words[index])) words.splice(index, 1);
    }
  }
}

const foldCase = (path) => (sep === "/" ? path : path.toLowerCase());

/** Does not use `path.relative`, which calls `path.resolve` through the module object that a test can mock. */
function below(root, file) {
  if (typeof file !== "string") return null;
  const path = normalize(`${file}${sep}`);
  const prefix = normalize(`${root}${sep}`);
  if (!foldCase(path).startsWith(foldCase(prefix))) return null;
  const parts = path.slice(prefix.length, -1).split(sep);
  return parts.includes("node_modules") ? null : parts.join("/");
}

/** The path from the repository's top, or null for a file that is not the project's. */
const own = (file) => below(order.checkout, file);

/** The user's own files, when it is an older tree that should have run. */
const foreign = (files) => (order.home === order.checkout ? [] : files.filter((f) => !own(f) && below(order.home, f)));

function isWanted(file) {
  const name = own(file);
  if (name === null) return false;
  if (chosen) return chosen.has(name);
  if (owned.has(name)) return true;
  return !others.has(name) && !order.nested.some((root) => name.startsWith(`${root}/`));
}

const isTestFile = (file) => owned.has(own(file)) || others.has(own(file));

/** Calling a generator function runs none of its body. */
const neverRuns = (body) => /GeneratorFunction$/.test(body?.constructor?.name);

function plain(value) {
  try {
    return stripVTControlCharacters(String(value ?? ""));
  } catch {
    return "[object]"; // `value` has no prototype, or its `toString` throws.
  }
}

/** For a reader, with paths from the repository's top. */
const shown = (text) => plain(text).replaceAll(`file://${order.checkout}/`, "").replaceAll(`${order.checkout}/`, "");

function framesOf(error) {
  if (error.stacks?.length) return error.stacks.map((frame) => [own(frame.file), frame.line]);
  const lines = plain(error.stack ?? error.message).matchAll(/^\s+at (?:async )?(?:.*? \()?(.+?):(\d+):\d+\)?$/gm);
  return [...lines].map(([, file, line]) => [own(file.startsWith("file:///") ? fileURLToPath(file) : file), +line]);
}

/** Tests can throw anything, so nothing here takes an Error for granted. */
function describe(thrown, phase) {
  const error = thrown !== null && typeof thrown === "object" ? thrown : { message: String(thrown) };
  return {
    phase,
    name: plain(error.name),
    code: plain(error.code),
    message: shown(error.message),
    matcher: Boolean(error.matcherResult),
    frames: framesOf(error),
  };
}

/** The tests are loaded, so the timeout of `--hangs-after` counts from now. */
function markStart() {
  if (order.marksStart) writeFileSync(`${order.directory}/started`, "");
}

/** Bypasses `console` and `process.stdout`, which a test may be capturing. */
function writeLogLine(text) {
  try {
    writeSync(1, `${text}\n`);
  } catch {
    // Standard output is closed or full. The report does not depend on it.
  }
}

/** For a worker process. The main process merges what `readPartialReports` returns. */
function writePartialReport(report) {
  writeFileSync(`${order.directory}/${PARTIAL_REPORT_PREFIX}${process.pid}-${partialReportCount++}.json`, stringify(report));
}

function readPartialReports() {
  const names = readdirSync(order.directory).filter((name) => name.startsWith(PARTIAL_REPORT_PREFIX));
  return names.map((name) => parse(readFileSync(`${order.directory}/${name}`, "utf8")));
}

function finish(report) {
  const draft = `${order.directory}/draft.json`;
  writeFileSync(draft, stringify({ ...report, support: report.support.map(own).filter(Boolean) }));
  renameSync(draft, `${order.directory}/report.json`);
}

module.exports = {
  describe,
  finish,
  foreign,
  hideInstrumentation,
  isTestFile,
  isWanted,
  loadOrder,
  markStart,
  neverRuns,
  order,
  own,
  readPartialReports,
  shown,
  writeLogLine,
  writePartialReport,
};
