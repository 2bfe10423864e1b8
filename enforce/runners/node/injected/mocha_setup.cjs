// Loaded before the tests, in Mocha's main process and in each worker of `--parallel`.
// Mocha stops at the first file that fails to load, so each is loaded by itself here.
const { realpathSync } = require("node:fs");
const { dirname, join, resolve } = require("node:path");
const { observeRunner } = require("./mocha_observer.cjs");
const shared = require("./shared.cjs");

const { describe, hideInstrumentation, isTestFile, isWanted, loadOrder, order, own, shown, writePartialReport } = shared;
const Mocha = require(require.resolve("mocha", { paths: [dirname(realpathSync(process.argv[1])), "."] }));
const { loadFilesAsync } = Mocha.prototype;
// What the main process loaded. It is empty under `--parallel`.
const loaded = { files: [], unloaded: new Map(), selection: null };

function resolveRequiredFile(name) {
  try {
    return [require.resolve(resolve(name))];
  } catch {
    return []; // `name` is a package.
  }
}

/** Chooses the files to load from Mocha's `specFiles`. No test file has run yet, so none has changed the cwd. */
function selectFiles(specFiles, options) {
  const found = specFiles.map((file) => resolve(file));
  const named = order.named.map((file) => join(order.checkout, file)).filter((file) => !found.includes(file));
  // A file with no tests of its own may hold hooks for all the others.
  const files = [...found, ...named].filter((file) => isWanted(file) || !isTestFile(file));
  const required = [options.require ?? []].flat().flatMap(resolveRequiredFile);
  return { files, support: [...files, ...required], onlyWhenNamed: named.map(own) };
}

/** Returns the error of each file that failed to load, by its path. */
async function loadEachFile(mocha, files, loadArguments) {
  const unloaded = new Map();
  for (const file of files) {
    mocha.files = [file];
    try {
      await loadFilesAsync.apply(mocha, loadArguments);
    } catch (error) {
      unloaded.set(file, { ...describe(error, "load"), output: shown(error?.stack ?? error) });
      // An error inside a `describe` leaves that group open, and the next file's tests would land in it.
      mocha.ui(mocha.options.ui);
    }
  }
  mocha.files = files;
  return unloaded;
}

function restoreFileLoader() {
  Mocha.prototype.loadFilesAsync = loadFilesAsync;
}

async function loadInMainProcess(...loadArguments) {
  restoreFileLoader();
  loaded.selection = selectFiles(this.files, this.options);
  loaded.files = loaded.selection.files;
  loaded.unloaded = await loadEachFile(this, loaded.files, loadArguments);
}

async function loadInWorker(...loadArguments) {
  // A test may create a Mocha instance of its own.
  if (!this.options.tddlockDirectory) return loadFilesAsync.apply(this, loadArguments);
  loadOrder(this.options.tddlockDirectory);
  // The observer marks `.only` itself.
  this.options.forbidOnly = false;
  const { files } = this;
  const unloaded = await loadEachFile(this, files, loadArguments);
  this._reporter = class extends this._reporter {
    constructor(runner, options) {
      super(runner, options);
      observeRunner(runner, { files, unloaded }, writePartialReport);
    }
  };
}

// A worker does not inherit the variable that names the order.
const isWorker = !order.directory;
Mocha.prototype.loadFilesAsync = isWorker ? loadInWorker : loadInMainProcess;
hideInstrumentation();

module.exports = { Mocha, loaded, restoreFileLoader, selectFiles };
