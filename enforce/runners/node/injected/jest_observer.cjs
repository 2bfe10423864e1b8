// Wraps the project's test runner, to see what Jest's results leave out: modifiers, hooks and the errors themselves.
const { setImmediate } = require("node:timers");
const { describe, foreign, loadOrder, markStart, shown } = require("./shared.cjs");

function* testsIn(block, titles) {
  for (const child of block.children) {
    if (child.type === "test") yield [child, [...titles, child.name]];
    else yield* testsIn(child, [...titles, child.name]);
  }
}

function observe(environment, onRejection) {
  const seen = [];
  const fromHooks = new Set();
  // Jest replaces an error of node:assert with its text, which has the stack in it.
  const isFromHook = (error) => fromHooks.has(error) || /at _callCircusHook /.test(error?.message);
  const handle = environment.handleTestEvent?.bind(environment);
  environment.handleTestEvent = (event, state) => {
    if (event.name === "run_start") markStart();
    if (event.name === "hook_failure") fromHooks.add(event.error);
    // Jest stops listening here. A later rejection would end the worker, and the file would be tried again.
    if (event.name === "teardown") process.on("unhandledRejection", onRejection);
    if (event.name === "run_finish") {
      for (const [test, titles] of testsIn(state.rootDescribeBlock, [])) {
        const thrown = test.errors.map((error) => (Array.isArray(error) ? (error[0] ?? error[1]) : error));
        const errors = thrown.map((error) => describe(error, isFromHook(error) ? "hook" : "test"));
        seen.push({ titles, errors, focused: test.mode === "only", inverted: Boolean(test.failing) });
      }
    }
    return handle?.(event, state);
  };
  return seen;
}

module.exports = (globalConfig, config, environment, runtime, ...rest) => {
  loadOrder(config.tddlockDirectory);
  const runner = require(config.tddlockRunner);
  const unhandled = [];
  const listener = (error) => unhandled.push({ ...describe(error, "test"), output: shown(error?.stack ?? error) });
  const seen = observe(environment, listener);
  const addObservations = async (result) => {
    await new Promise(setImmediate);
    // Jest has no public list of the files that a test read, and has moved its own.
    const loaded = [...((runtime._cacheFS ?? runtime.fileCache?.strings)?.keys() ?? [])];
    return Object.assign(result, { tddlock: { seen, unhandled, foreign: foreign(loaded) } });
  };
  // An `await` here would add this function to every stack trace that a test takes.
  return Promise.resolve((runner.default ?? runner)(globalConfig, config, environment, runtime, ...rest))
    .then(addObservations)
    .finally(() => process.off("unhandledRejection", listener));
};
