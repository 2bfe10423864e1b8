// A sequencer, since Jest shows one its test files and their resolvers before it runs any set-up.
const { execFileSync } = require("node:child_process");
const { Graph } = require("./graph.cjs");
const { attempt } = require("./packages.cjs");
const { isWanted } = require("./shared.cjs");

const SET_UP = ["setupFiles", "setupFilesAfterEnv", "snapshotSerializers", "globalSetup", "globalTeardown"];
const TOOLS = ["snapshotResolver", "testEnvironment", "testRunner", "resolver", "runner", "dependencyExtractor"];
const WAYS = ["require", "import"];

function loaderOf({ config, resolver, hasteFS }) {
  // A file's docblock may choose another environment, and with it other exports of a package.
  const places = [["node"], ["browser"], config.testEnvironmentOptions?.customExportConditions].filter(Boolean);
  const options = places.flatMap((place) => WAYS.map((way) => ({ conditions: [way, "default", ...place] })));
  const one = (name, from, how) => resolver.resolveStubModuleName(from, name, how) || resolver.resolveModule(from, name, how);
  const resolve = (name, from) => options.map((how) => attempt(() => one(name, from, how)));
  const extracted = (file) => (config.dependencyExtractor && hasteFS.getDependencies(file)) || [];
  return {
    resolve,
    added: (file) => extracted(file).flatMap((name) => resolve(name, file)),
    mocksOf: (name, from) => [attempt(() => resolver.getMockModule(from, name, options[0]))].filter(Boolean),
  };
}

/** Jest 29 does not give a sequencer the config that is above its projects. */
function shownConfig() {
  const words = [...process.execArgv, process.argv[1], "--showConfig", ...process.argv.slice(2)];
  const shown = execFileSync(process.execPath, words, { encoding: "utf8" });
  return JSON.parse(shown.slice(shown.search(/^\{$/m))).globalConfig;
}

module.exports = class Sequencer {
  constructor(options) {
    this.globalConfig = options?.globalConfig ?? shownConfig();
  }

  async sort(tests) {
    const graph = new Graph();
    const contexts = [...new Set(tests.map((test) => test.context))];
    const transforms = contexts.flatMap(({ config }) => config.transform.map(([, file]) => file));
    graph.checksTypes = transforms.some((file) => /ts-jest|jest-preset-angular/.test(file));
    for (const context of contexts) {
      const loader = loaderOf(context);
      const named = (keys) => [context.config, this.globalConfig].flatMap((config) => keys.flatMap((key) => config[key] ?? []));
      const files = tests.filter((test) => test.context === context).map((test) => test.path);
      await graph.addTests(files.filter(isWanted), loader);
      await graph.addShared(named(SET_UP), loader);
      await graph.addTools([named(TOOLS), transforms]);
    }
    await graph.finish();
  }
};
