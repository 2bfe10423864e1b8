// Builds the graph of a suite's imports with the runner's own resolver, and writes it in place of a run.
const fs = require("node:fs");
const path = require("node:path");
const { attempt, behind, isFile, isTool, isTypes, nameOf, packageOf, resolveAsNode } = require("./packages.cjs");
const { finish, order, own } = require("./shared.cjs");
const { isNodes, reachesOut, read } = require("./source.cjs");

const CONFIG = /^(?:(?:jest|vite|vitest|svelte)\.(?:config|workspace)\.|jest-preset\.)/;
// These name their plugins by a path in a string.
const COMPILER_CONFIG = /^(?:(?:babel|postcss)\.config\.|\.(?:babel|postcss|swc)rc)/;
const fileOf = (id) => id.replace(/\?.*/, "");
const real = (file) => attempt(() => fs.realpathSync(file)) ?? file;

const AS_NODE = {
  isForTools: true,
  resolve: (name, from) => [resolveAsNode(name, from)],
  added(file) {
    const text = COMPILER_CONFIG.test(path.basename(file)) ? fs.readFileSync(file, "utf8") : "";
    return [...text.matchAll(/['"](\.\.?\/[^'"]+)['"]/g)].map(([, name]) => resolveAsNode(name, file));
  },
  mocksOf: () => [],
};

/**
 * A loader stands for one way to load files. `resolve` gives what a name may lead to, `added` what a file needs that
 * its text does not show, and `mocksOf` the manual mocks of a package.
 */
class Graph {
  imports = new Map();
  // For each file that may read any other, the reason.
  open = new Map();
  tests = new Set();
  shared = new Set();
  checksTypes = false;
  doubt = null;
  #seen = new Map();

  async addTests(files, loader) {
    files.forEach((file) => this.tests.add(file));
    await Promise.all(files.map((file) => this.#visit(file, loader)));
    for (const file of files) {
      this.imports.get(file).add(path.join(path.dirname(file), "__snapshots__", `${path.basename(file)}.snap`));
    }
  }

  /** For what runs before every test, such as a setup file. */
  async addShared(files, loader) {
    for (const file of files.flat().filter(isFile)) {
      this.shared.add(file);
      await (own(file) ? this.#visit(file, loader) : this.#follow(file, file, loader));
    }
  }

  /** For what Node itself loads to set the runner up. */
  addTools(files) {
    return this.addShared(files.flat().filter(own), AS_NODE);
  }

  /** `flags` are further ones that the runner gives to Node. */
  async finish(flags = []) {
    const words = [...process.execArgv, ...flags, process.env.NODE_OPTIONS ?? ""].join(" ").split(/[\s="]+|file:\/\//);
    const preloaded = words.filter((word) => /^[./]/.test(word)).map((word) => resolveAsNode(word, path.resolve("_")));
    const named = order.configs.map((config) => path.join(order.checkout, config));
    await this.addTools([named, preloaded, Object.keys(require.cache).filter(isNotOurs), this.#configsAround()]);
    const name = (file) => own(file) ?? packageOf(file);
    finish({
      support: [],
      tests: [...this.tests].map(own),
      shared: [...this.shared].map(name),
      imports: Object.fromEntries([...this.imports].map(([file, all]) => [name(file), [...all].map(name)])),
      open: Object.fromEntries([...this.open].map(([file, reason]) => [name(file), reason])),
      checksTypes: this.checksTypes,
      doubt: this.doubt,
    });
    process.exit(0);
  }

  #configsAround() {
    const directories = new Set([...this.imports.keys()].filter(own).map((file) => path.dirname(file)));
    for (const directory of directories) if (directory !== order.checkout) directories.add(path.dirname(directory));
    const isOfTheSuite = (directory) => [...this.tests].some((test) => test.startsWith(`${directory}/`));
    return [...directories].flatMap((directory) =>
      (attempt(() => fs.readdirSync(directory)) ?? [])
        .filter((name) => COMPILER_CONFIG.test(name) || (CONFIG.test(name) && isOfTheSuite(directory)))
        .map((name) => path.join(directory, name)),
    );
  }

  #link(from, to) {
    if (!this.imports.has(from)) this.imports.set(from, new Set());
    if (to) this.imports.get(from).add(to);
  }

  async #visit(id, loader) {
    const seen = this.#seen.get(loader) ?? this.#seen.set(loader, new Set()).get(loader);
    if (seen.has(id)) return;
    seen.add(id);
    const file = fileOf(id);
    this.#link(file);
    if (/\?(?:raw|url)\b/.test(id)) return;
    try {
      const { imports, reason } = this.#readSource(file);
      if (reason || /\?(?:shared)?worker\b/.test(id)) this.open.set(file, reason ?? "runs as a worker");
      const named = await Promise.all([...imports].map(([name, isSure]) => this.#targets(name, isSure, file, loader)));
      const targets = [...named.flat(), ...mocksAt(path.dirname(file), path.parse(file).name), ...(await loader.added(id))];
      await Promise.all([...new Set(targets)].filter(Boolean).map((target) => this.#follow(file, target, loader)));
    } catch {
      this.open.set(file, "could not be loaded");
    }
  }

  #readSource(file) {
    try {
      return read(file, this.checksTypes);
    } catch (error) {
      // A plugin may resolve a name to a path at which there is no file.
      if (isFile(file)) this.doubt ??= `${own(file)} could not be read: ${error.code ?? error.message}`;
      throw error;
    }
  }

  async #targets(name, isSure, file, loader) {
    if (reachesOut(name)) this.open.set(file, `imports ${name}`);
    const resolved = (await loader.resolve(name, file)).filter(Boolean);
    // Vitest leaves to Node what Vite does not find.
    const found = (resolved.length ? resolved : [resolveAsNode(name, file)]).filter((one) => one && !isNodes(one));
    if (loader.isForTools && !/^[./]/.test(name) && isTool(nameOf(name))) return found.filter(own);
    const declared = ["", "/index"].map((end) => resolveAsNode(`${name.replace(/\.js$/, "")}${end}.d.ts`, file));
    const types = found.length ? [] : declared.filter(own);
    if (isSure && !found.length && !types.length && !isNodes(name) && !isTypes(name, file)) {
      this.open.set(file, `imports ${name}, which was not found`);
    }
    return [...found, ...types, ...loader.mocksOf(name, file)];
  }

  async #follow(from, id, loader) {
    const file = real(fileOf(id));
    if (own(file)) {
      this.#link(from, file);
      return this.#visit(file + id.slice(fileOf(id).length), loader);
    }
    const found = path.isAbsolute(file) && behind(file);
    if (!found) return void this.open.set(from, `uses ${packageOf(file).replace("\0", "")}, which may read any file`);
    const targets = [...found.files, ...found.names.flatMap((name) => loader.mocksOf(name, from))];
    await Promise.all(targets.filter(own).map((target) => this.#follow(from, target, loader)));
  }
}

const isNotOurs = (file) => path.dirname(file) !== __dirname;

function mocksAt(directory, name) {
  const place = path.join(directory, "__mocks__");
  return fs.existsSync(place) ? [resolveAsNode(`./${name}`, path.join(place, "_"))].filter(Boolean) : [];
}

module.exports = { Graph, mocksAt };
