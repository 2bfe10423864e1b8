// Follows an installed package's own imports, to tell whether it can read the project's files.
const fs = require("node:fs");
const { createRequire } = require("node:module");
const path = require("node:path");
const { own } = require("./shared.cjs");
const { isNodes, reachesOut, read } = require("./source.cjs");

// These use `fs` only for themselves, or for a file such as .env, whose change runs every test.
const HARMLESS =
  /^(?:vitest|expect|chai|sinon|jsdom|happy-dom|dotenv|react|react-dom|vue|core-js|tslib|jest-(?:extended|mock)|@(?:jest|vitest|testing-library|vue)\/.*|@babel\/runtime)$/;
// What a config imports to set the runner up. The imports that these add to a file show in the graph.
const TOOL = /vite|jest|babel|postcss|swc|esbuild|rollup|plugin|preset|^typescript$/;
const ENDINGS = ["", ".js", ".ts", ".mjs", ".cjs", ".mts", ".cts", ".jsx", ".tsx", ".json", "/index.js", "/index.ts"];

const packageOf = (file) => file.match(/.*\/node_modules\/((?:@[^/]+\/)?[^/]+)/)?.[1] ?? file;
const nameOf = (specifier) => specifier.match(/^(?:@[^/]+\/)?[^/]*/)[0];
const isTool = (name) => HARMLESS.test(name) || TOOL.test(name);

function attempt(action) {
  try {
    return action();
  } catch {
    return null;
  }
}

const isFile = (file) => Boolean(attempt(() => fs.statSync(file).isFile()));

/** As Node finds it, or as a loader for TypeScript would. */
function resolveAsNode(name, from) {
  if (!/^[./]/.test(name)) return attempt(() => createRequire(from).resolve(name));
  const place = path.resolve(path.dirname(from), name);
  const found = [...ENDINGS.map((ending) => place + ending), place.replace(/js(x?)$/, "ts$1")].find(isFile);
  return found ? fs.realpathSync(found) : attempt(() => createRequire(from).resolve(name));
}

/** Whether a name that leads to no code is that of an installed package of types. */
function isTypes(name, from) {
  if (/\.[cm]?jsx?$/.test(from)) return false;
  const places = createRequire(from).resolve.paths(name) ?? [];
  const names = /^[./]/.test(name) ? [] : [nameOf(name), `@types/${nameOf(name).replace(/^@(.*)\//, "$1__")}`];
  const found = places.flatMap((place) => names.map((one) => attempt(() => fs.realpathSync(path.join(place, one)))));
  return found.some((directory) => directory && own(directory) === null);
}

function remembered(compute) {
  const known = new Map();
  return (key) => (known.has(key) ? known : known.set(key, compute(key))).get(key);
}

const stepFrom = remembered((file) => {
  const source = attempt(() => read(file, false));
  if (!source || source.reason || [...source.imports.keys()].some(reachesOut)) return null;
  const names = [...source.imports.keys()].filter((name) => !isNodes(name) && !HARMLESS.test(nameOf(name)));
  const found = names.map((name) => resolveAsNode(name, file));
  const isLost = names.some((name, index) => !found[index] && source.imports.get(name));
  return isLost ? null : { names, files: found.filter(Boolean) };
});

/** The project's files and the names that this file of a package imports, however indirectly. Null if it may read any. */
const behind = remembered((entry) => {
  const seen = new Set(HARMLESS.test(packageOf(entry)) ? [] : [entry]);
  const names = new Set();
  for (const file of seen) {
    if (own(file) !== null) continue;
    const step = stepFrom(file);
    if (!step) return null;
    step.files.forEach((next) => seen.add(next));
    step.names.filter((name) => !name.startsWith(".")).forEach((name) => names.add(name));
  }
  return { files: [...seen].filter(own), names: [...names] };
});

module.exports = { attempt, behind, isFile, isTool, isTypes, nameOf, packageOf, resolveAsNode };
