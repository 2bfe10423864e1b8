// Collects the results of one Mocha runner from its events.
const { describe, foreign, isWanted, markStart, neverRuns, order, own, shown } = require("./shared.cjs");

const getFile = (runnable) => runnable && (runnable.file ?? getFile(runnable.parent));

function listTests(suite) {
  return [...suite.tests, ...suite.suites.flatMap(listTests)];
}

/** Removes the tests that are not to run, and disables `.only` and `bail`. Returns the tests marked `.only`. */
function prepareSuite(suite, isSelected) {
  const focused = [...suite._onlyTests, ...suite._onlySuites.flatMap(listTests)];
  Object.assign(suite, { _onlyTests: [], _onlySuites: [], _bail: false });
  suite.tests = suite.tests.filter(isSelected);
  return [...focused, ...suite.suites.flatMap((child) => prepareSuite(child, isSelected))];
}

/** The tests that fail with `hook`, which include those that it kept from running. */
function listAffectedTests(hook, getEntry) {
  const [all, current] = [listTests(hook.parent), hook.ctx?.currentTest];
  if (/^"after all"/.test(hook.title)) return all;
  return [...(/ each"/.test(hook.title) && current ? [current] : []), ...all.filter((test) => !getEntry(test).status)];
}

/** `unloaded` maps each of `files` that failed to load to its error. `onReport` is called at the end of the run. */
function observeRunner(runner, { files, unloaded }, onReport) {
  const entries = new Map();
  const unhandled = [];

  // A hook may add tests during the run, so an entry is created on first use.
  function getEntry(attempt) {
    const test = attempt.retriedTest?.() ?? attempt;
    if (!entries.has(test)) {
      entries.set(test, { file: getFile(test), titles: test.titlePath(), errors: [], output: "", retried: false });
    }
    return entries.get(test);
  }

  function isSelected(test) {
    const matchesPattern = !order.pattern || new RegExp(order.pattern).test(test.fullTitle());
    return isWanted(getFile(test)) && !unloaded.has(getFile(test)) && matchesPattern;
  }

  function collectTests() {
    const focused = new Set(prepareSuite(runner.suite, isSelected));
    for (const test of listTests(runner.suite)) getEntry(test).focused = focused.has(test);
    markStart();
  }

  // Under `--delay` the tests are defined only when the root suite emits `run`.
  if (runner._delay) runner.suite.once("run", collectTests);
  else collectTests();

  runner.once("start", () => {
    for (const [test, entry] of entries) {
      const matchesGrep = test.fullTitle().search(runner._grep) >= 0;
      if (matchesGrep === Boolean(runner._invert)) entry.status = "deselected";
    }
  });
  runner.on("pass", (test) => {
    const entry = getEntry(test);
    entry.status ??= neverRuns(test.fn) ? "empty" : "passed";
    entry.retried = test.currentRetry() > 0;
  });
  runner.on("pending", (test) => (getEntry(test).status ??= "skipped"));
  runner.on("fail", (failed, error) => {
    const failure = describe(error, failed.type === "hook" ? "hook" : "test");
    const tests = failed.type === "hook" ? listAffectedTests(failed, getEntry) : [failed];
    const affected = tests.filter((test) => test.type === "test").map(getEntry);
    if (!affected.some((entry) => files.includes(entry.file))) unhandled.push({ ...failure, file: null, title: null });
    for (const entry of affected) {
      Object.assign(entry, { status: "failed", output: entry.output || shown(error?.stack ?? error) });
      entry.errors.push(failure);
    }
  });
  runner.once("end", () => {
    const tests = [...entries.values()].map((entry) => ({ ...entry, status: entry.status ?? "pending" }));
    onReport({
      files: files.filter(isWanted).map((file) => ({
        file: own(file),
        project: "",
        tests: tests.filter((test) => test.file === file),
        errors: unloaded.has(file) ? [unloaded.get(file)] : [],
      })),
      foreign: foreign(Object.keys(require.cache)),
      unhandled,
      complete: tests.every((test) => test.status !== "pending"),
      hasLoadErrors: unloaded.size > 0,
    });
  });
}

module.exports = { observeRunner };
