// Writes one report for a whole Vitest run. It reads the tree of tasks, which has kept its form since Vitest 1.
import path from "node:path";
import shared from "./shared.cjs";

const { describe, finish, foreign, hideInstrumentation, isWanted, markStart, order, own, shown } = shared;
const NAMED_FILES = ["setupFiles", "globalSetup", "snapshotSerializers", "snapshotEnvironment", "environment", "runner"];
const STATUSES = { pass: "passed", fail: "failed", skip: "skipped" };
const isObsolete = (error) => /^Obsolete snapshots found/.test(error.message);
const isTypeError = (error) => error.name === "TypeCheckError";
const isFromOnly = (failure) => /\.only/.test(failure.message);
const errorsOf = (task) => task.result?.errors ?? [];

const isOff = (task) => ["skip", "todo"].includes(task.mode);
// The tests that were off when they were collected. A failed `beforeAll` turns the others off later.
const declaredOff = new Set();

function noteCollected(task) {
  if (isOff(task)) declaredOff.add(task.id);
  task.tasks?.forEach(noteCollected);
}

function described(error, phase) {
  const failure = describe(error, phase);
  // Vitest words a snapshot that was never written as a mismatch, with nothing on the expected side.
  if (/^Snapshot .* mismatched/s.test(failure.message) && [undefined, "", "undefined"].includes(error.expected)) {
    failure.code = "NO_SNAPSHOT";
  }
  const places = failure.frames.filter(([file]) => file).map(([file, line]) => `    at ${file}:${line}`);
  const parts = [`${failure.name}: ${failure.message}`, shown(error.diff), ...places];
  return { ...failure, output: parts.filter(Boolean).join("\n") };
}

function testOf(test, groups) {
  const { state, hooks = {}, retryCount } = test.result ?? {};
  const errors = errorsOf(test);
  // A hook's state stays at "run" when it throws. The body's own error comes before that of an afterEach.
  const inHook = (index) => hooks.beforeEach === "run" || (hooks.afterEach === "run" && index === errors.length - 1);
  const failures = errors.map((error, index) => described(error, inHook(index) ? "hook" : "test"));
  const fromGroups = groups.flatMap(errorsOf).map((error) => described(error, isTypeError(error) ? "test" : "hook"));
  const isExcused = declaredOff.has(test.id) && !fromGroups.some(isFromOnly);
  const failed = state === "fail" || (fromGroups.length > 0 && !isExcused);
  const all = [...(state === "fail" ? failures : []), ...fromGroups];
  const unfinished = isOff(test) || errorsOf(test.file ?? {}).length ? "skipped" : "pending";
  return {
    titles: [...groups, test].map((task) => task.name),
    status: failed ? "failed" : test.mode === "todo" ? "todo" : (STATUSES[state] ?? unfinished),
    errors: all,
    inverted: Boolean(test.fails),
    retried: retryCount > 0,
    output: all.map((failure) => failure.output).join("\n"),
  };
}

function testsIn(suite, groups = []) {
  return suite.tasks.flatMap((task) => (task.tasks ? testsIn(task, [...groups, task]) : [testOf(task, groups)]));
}

function fileOf(task, inSource) {
  const errors = errorsOf(task).filter((error) => !isObsolete(error));
  // A type error outside every test is like an import that fails.
  const tests = errors.some(isTypeError) ? [] : testsIn(task);
  return {
    file: own(task.filepath),
    project: task.projectName ?? "",
    tests,
    errors: errors.map((error) => described(error, tests.length ? "hook" : "load")),
    inSource,
  };
}

/** A file that is both run and type-checked has each test twice. A test passes only if both of those do. */
function joined(files) {
  const found = new Map();
  for (const file of files) {
    const key = JSON.stringify([file.file, file.project]);
    const first = found.get(key) ?? file;
    found.set(key, first);
    if (first === file) continue;
    if (file.errors.length) Object.assign(first, { tests: [], errors: [...first.errors, ...file.errors] });
    for (const test of file.tests.filter(({ status }) => status === "failed")) {
      const twin = first.tests.find(({ titles }) => titles.join("\n") === test.titles.join("\n"));
      if (!twin) first.tests.push(test);
      else if (twin.status !== "failed") Object.assign(twin, test);
    }
  }
  return [...found.values()];
}

const viteOf = (project) => project.vite ?? project.server;

function loadedBy(vite) {
  const graphs = vite.environments ? Object.values(vite.environments) : [vite];
  return graphs.flatMap(({ moduleGraph }) => [...moduleGraph.fileToModulesMap.keys()]);
}

function prepare(project) {
  const { config } = project;
  // Set here because no flag does it on every version, and CI=1 would change what the tests see.
  config.snapshotOptions.updateSnapshot = order.writesSnapshots ? "new" : "none";
  Object.assign(config, { allowOnly: false, bail: 0, passWithNoTests: true });
  if (order.typeTests.length) {
    const named = order.typeTests.map((file) => path.relative(config.dir ?? config.root, path.join(order.checkout, file)));
    const { enabled, include, ignoreSourceErrors } = config.typecheck;
    const escaped = named.map((file) => file.replace(/[()[\]{}*?!]/g, "\\$&"));
    const wider = { include: [...(enabled ? include : []), ...escaped], ignoreSourceErrors: !enabled || ignoreSourceErrors };
    config.typecheck = { ...config.typecheck, ...wider, enabled: true };
  }
  // Picks test files by exact path, where Vitest's own arguments are patterns.
  const glob = project.globTestFiles.bind(project);
  project.globTestFiles = async (...filters) => {
    const found = await glob(...filters);
    if (Array.isArray(found)) return found.filter(isWanted);
    return { testFiles: found.testFiles.filter(isWanted), typecheckTestFiles: found.typecheckTestFiles.filter(isWanted) };
  };
}

export default class Reporter {
  onInit(vitest) {
    hideInstrumentation();
    const root = vitest.getRootProject?.() ?? vitest.getCoreWorkspaceProject();
    this.projects = [...new Set([root, ...vitest.projects])];
    this.projects.forEach(prepare);
    this.isRecent = Boolean(vitest.getRootProject);
  }

  // Vitest 1 and 2 call this and `onFinished`. Later versions call the two methods after them.
  onCollected(files = []) {
    files.forEach(noteCollected);
    markStart();
  }

  onFinished(files = [], errors = []) {
    if (!this.isRecent) this.write(files, errors, true);
  }

  onTestModuleCollected(module) {
    noteCollected(module.task);
    markStart();
  }

  onTestRunEnd(modules, errors, reason) {
    const unfinished = modules.some((module) => ["queued", "pending"].includes(module.state()));
    this.write(modules.map((module) => module.task), errors, reason !== "interrupted" && !unfinished);
  }

  write(tasks, errors, complete) {
    const inSource = this.projects.some(({ config }) => config.includeSource?.length > 0);
    const configs = this.projects.map((project) => viteOf(project).config);
    // Before Vitest 3, the file of an unhandled error is given from its project's root.
    const placeOf = (file) => tasks.find((task) => task.name === file)?.filepath ?? path.resolve(configs[0].root, file);
    const ignoresUnhandled = this.projects[0].config.dangerouslyIgnoreUnhandledErrors;
    const ranFirst = [...tasks].sort((one, other) => Boolean(one.meta?.typecheck) - Boolean(other.meta?.typecheck));
    finish({
      files: joined(ranFirst.map((task) => fileOf(task, inSource))),
      support: this.projects.flatMap(({ config }) => NAMED_FILES.flatMap((key) => config[key])),
      configs: configs.map((config) => own(config.configFile)).filter(Boolean),
      foreign: foreign(this.projects.map(viteOf).flatMap(loadedBy)),
      typeErrors: errors.filter(isTypeError).map((error) => described(error, "load").output),
      unhandled: errors
        .filter((error) => !isTypeError(error) && !ignoresUnhandled)
        .map((error) => ({
          ...described(error, "test"),
          file: error.VITEST_TEST_PATH ? own(placeOf(error.VITEST_TEST_PATH)) : null,
          title: error.VITEST_TEST_NAME ?? null,
        })),
      complete,
      obsolete: tasks.flatMap(errorsOf).some(isObsolete),
    });
  }
}
