// Writes the report for one process of `node --test`, which runs the files in `order.only`.
const { readFileSync } = require("node:fs");
const { join, resolve } = require("node:path");
const { describe, finish, hideInstrumentation, markStart, order, own, shown } = require("./shared.cjs");

hideInstrumentation();
const startDirectory = process.cwd();
const entries = new Map(order.only.map((file) => [file, { file, project: "", tests: [], errors: [] }]));
const errorOf = (event) => event.details.error?.cause ?? event.details.error;

function failureOf(event) {
  const phase = event.details.error?.failureType === "hookFailed" ? "hook" : "test";
  return { ...describe(errorOf(event), phase), output: shown(errorOf(event)?.stack ?? errorOf(event)) };
}

/** The file's process died of an error, which Node printed. */
function failureIn(printed) {
  const text = shown(printed);
  const [, name = "", code = "", message = text] = /^(\w*Error)(?: \[(\w+)\])?: (.*)/m.exec(text) ?? [];
  return { ...describe({ name, code, message, stack: printed }, "load"), output: text };
}

function statusOf(event, passed) {
  const isSet = (mark) => mark !== undefined && mark !== false;
  if (isSet(event.todo)) return "todo";
  return isSet(event.skip) ? "skipped" : passed ? "passed" : "failed";
}

/** `entryFile` is the file that was run. Without it there is only `file`, which may be a helper that calls `test`. */
function findEntry(event) {
  if (entries.size === 1) return entries.get(order.only[0]);
  const file = event.entryFile ?? event.file;
  return file && entries.get(own(resolve(startDirectory, file)));
}

function findEntryByTitle(title) {
  return [...entries.values()].find(({ file }) => readFileSync(join(order.checkout, file), "utf8").includes(title));
}

module.exports = async function* (events) {
  const open = [];
  const printed = new Map();
  // The entry of the top-level test that is being reported. Node reports one such test at a time.
  let entry = entries.get(order.only[0]);
  const isTheFile = (event) => event.nesting === 0 && event.name.replaceAll("\\", "/").endsWith(entry.file.split("/").pop());

  // A test that loops keeps its process from telling that it began, so the time counts from the file's start.
  markStart();
  for await (const { type, data } of events) {
    if (type === "test:stderr" || type === "test:diagnostic") {
      const source = findEntry(data) ?? entry;
      printed.set(source, `${printed.get(source) ?? ""}${data.message.trimEnd()}\n`);
    }
    if (type === "test:start") {
      if (data.nesting === 0) entry = findEntry(data) ?? findEntryByTitle(data.name) ?? entry;
      open.splice(data.nesting, Infinity, { title: data.name, first: entry.tests.length });
    }
    if (type !== "test:pass" && type !== "test:fail") continue;
    const failed = type === "test:fail";
    if (isTheFile(data)) {
      // With no process isolation the error itself is reported, and nothing is printed.
      if (failed && data.details.error?.cause?.stack) entry.errors.push({ ...failureOf(data), phase: "load" });
      else if (failed) entry.errors.push(failureIn(printed.get(entry) ?? `${data.details.error?.message}`));
      continue;
    }
    const inside = entry.tests.slice(open[data.nesting].first);
    const hasOwnFailure = failed && !["subtestsFailed", "cancelledByParent"].includes(data.details.error?.failureType);
    const titles = open.slice(0, data.nesting + 1).map(({ title }) => title);
    const errors = hasOwnFailure ? [failureOf(data)] : [];
    if (data.details.type === "suite") {
      // What a group's own code or hook throws spoils each test in it.
      for (const test of inside.filter((one) => hasOwnFailure && ["passed", "failed"].includes(one.status))) {
        Object.assign(test, { status: "failed", errors: [...test.errors, ...errors] });
      }
      if (!inside.length && statusOf(data, !failed) === "failed") entry.errors.push(...errors);
    } else {
      for (const test of inside) test.parent ??= titles;
      entry.tests.push({ titles, status: statusOf(data, !failed), errors, output: "", retried: false });
    }
  }
  finish({ files: [...entries.values()], support: [], foreign: [], unhandled: [], complete: true, obsolete: false });
  yield "";
};
