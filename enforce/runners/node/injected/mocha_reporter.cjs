// Writes one report for a whole Mocha run.
const { observeRunner } = require("./mocha_observer.cjs");
const { Mocha, loaded, restoreFileLoader, selectFiles } = require("./mocha_setup.cjs");
const { finish, order, readPartialReports, writeLogLine } = require("./shared.cjs");

/** `reports` has one element for each runner that finished, and there should be `expectedCount` of them. */
function writeReport(runner, selection, reports, expectedCount) {
  // Mocha did not see the load errors, and takes its exit code from this count.
  if (reports.some((report) => report.hasLoadErrors)) runner.failures += 1;
  finish({
    files: reports.flatMap((report) => report.files),
    support: selection.support,
    foreign: reports.flatMap((report) => report.foreign),
    unhandled: reports.flatMap((report) => report.unhandled),
    complete: reports.length === expectedCount && reports.every((report) => report.complete),
    obsolete: false,
    onlyWhenNamed: selection.onlyWhenNamed,
  });
}

/** Under `--parallel` each file has a runner of its own in a worker, which receives `options`. */
function observeWorkers(runner, options) {
  restoreFileLoader();
  const selection = selectFiles(options.files, options);
  // Mocha passes this same array to the runner.
  options.files.splice(0, Infinity, ...selection.files);
  options.tddlockDirectory = order.directory;
  runner.once("end", () => writeReport(runner, selection, readPartialReports(), selection.files.length));
}

module.exports = class Reporter extends Mocha.reporters.Base {
  constructor(runner, options) {
    super(runner, options);
    if (runner.isParallelMode()) observeWorkers(runner, options);
    else observeRunner(runner, loaded, (report) => writeReport(runner, loaded.selection, [report], 1));
    for (const event of ["pass", "fail", "pending"]) runner.on(event, (test) => writeLogLine(`${event}: ${test.fullTitle()}`));
    runner.once("end", () => this.epilogue());
  }
};
