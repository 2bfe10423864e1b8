// Writes one report for a whole Jest run.
const path = require("node:path");
const { describe, finish, order, own, shown } = require("./shared.cjs");

const OBSERVER = path.join(__dirname, "jest_observer.cjs");
const NAMED_FILES = [
  "setupFiles",
  "setupFilesAfterEnv",
  "globalSetup",
  "globalTeardown",
  "snapshotResolver",
  "snapshotSerializers",
  "testEnvironment",
  "testSequencer",
  "tddlockRunner",
  "resolver",
  "runner",
];
const STATUSES = { pending: "skipped", disabled: "skipped" };

const namedBy = (config) => [...NAMED_FILES.flatMap((key) => config[key]), ...(config.transform ?? []).map((t) => t[1])];

function testOf(result, seen) {
  const titles = [...result.ancestorTitles, result.title];
  const index = seen.findIndex((test) => JSON.stringify(test.titles) === JSON.stringify(titles));
  const [observed] = index < 0 ? [] : seen.splice(index, 1);
  return {
    errors: result.failureMessages.map((text) => describe({ message: text, stack: text }, "test")),
    ...observed,
    titles,
    status: STATUSES[result.status] ?? result.status,
    retried: result.invocations > 1,
    output: shown(result.failureMessages.join("\n")),
  };
}

module.exports = class Reporter {
  files = [];
  foreign = [];
  unhandled = [];

  constructor(globalConfig) {
    // A config under an unusual name, or a preset, shows only in what Jest has loaded.
    this.configs = Object.keys(require.cache).filter((file) => /^jest[.-]/.test(path.basename(file)));
    this.support = namedBy(globalConfig);
  }

  onTestFileStart({ context }) {
    const { config } = context;
    if (config.testRunner === OBSERVER) return;
    context.config = {
      ...config,
      testRunner: OBSERVER,
      tddlockDirectory: order.directory,
      tddlockRunner: config.testRunner,
      transformIgnorePatterns: [...config.transformIgnorePatterns, __dirname.replace(/[^\w/]/g, "\\$&")],
    };
    this.support.push(...namedBy(context.config));
  }

  onTestFileResult({ path: file, context: { config } }, result) {
    const { seen = [], unhandled = [], foreign = [] } = result.tddlock ?? {};
    const tests = result.testResults.map((test) => testOf(test, seen));
    const output = shown(result.failureMessage);
    const error = result.testExecError && describe(result.testExecError, tests.length ? "hook" : "load");
    const title = tests.filter((test) => ["passed", "failed"].includes(test.status)).pop()?.titles.at(-1) ?? null;
    this.unhandled.push(...unhandled.map((failure) => ({ ...failure, file: own(file), title })));
    this.foreign.push(...foreign);
    this.files.push({
      file: own(file),
      project: config.displayName?.name ?? own(config.rootDir) ?? "",
      tests,
      errors: error ? [{ ...error, message: error.message || output, output }] : [],
    });
  }

  onRunComplete(_, { numTotalTestSuites, wasInterrupted, snapshot }) {
    finish({
      files: this.files,
      support: this.support,
      configs: this.configs.map(own).filter(Boolean),
      foreign: this.foreign,
      unhandled: this.unhandled,
      complete: !wasInterrupted && this.files.length >= numTotalTestSuites,
      obsolete: Boolean(snapshot.unchecked || snapshot.filesRemoved),
    });
  }
};
