// A reporter, since Vitest starts one with its projects before it runs any set-up.
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import graphs from "./graph.cjs";
import shared from "./shared.cjs";
import source from "./source.cjs";

const SET_UP = ["setupFiles", "globalSetup", "snapshotSerializers", "snapshotEnvironment", "runner", "diff"];
const USUAL_ENVIRONMENT = /^(?:node|jsdom|happy-dom|edge-runtime)$/;
// Modules that a compiler makes up, and which hold nothing of the project's.
const HELPER = /^\0?(?:\/?@?vite\/|plugin-vue:export-helper|__vite-browser-external|@oxc-project)/;

/** Vite treats the code for a DOM as it would for a browser, so a suite may have two sides. */
function sidesOf(project, hasDom) {
  const vite = project.vite ?? project.server;
  const node = project.vitenode;
  return (hasDom ? [true, false] : [true]).map((ssr) => {
    const environment = vite.environments?.[ssr ? "ssr" : "client"];
    const mode = ssr ? "ssr" : "web";
    return {
      resolve: (name, from) => (node ? node.resolveId(name, from, mode) : environment.pluginContainer.resolveId(name, from)),
      transform: (id) => (node ? node.transformRequest(id, id, mode) : environment.transformRequest(id)),
      modules: (environment ?? vite).moduleGraph,
    };
  });
}

async function resolveOn(side, given, from) {
  const name = given.replace(/^\/@id\//, "").replace("__x00__", "\0").replace(/^\/@fs\//, "/");
  if (HELPER.test(name)) return null;
  const id = (await side.resolve(name, from).catch(() => null))?.id ?? (name.startsWith("\0") ? name : null);
  if (!id || HELPER.test(id) || source.isNodes(id)) return null;
  return id.startsWith("file:") ? fileURLToPath(id) : id;
}

/** A plugin may add imports to a file, or say that it read others to make it. */
async function addedOn(side, id) {
  const { deps = [], dynamicDeps = [] } = (await side.transform(id)) ?? {};
  const known = [...(side.modules.getModuleById(id)?.importedModules ?? [])].map((module) => module.id ?? module.file);
  const found = await Promise.all([...deps, ...dynamicDeps].map((name) => resolveOn(side, name, id)));
  return [...found, ...known.filter(shared.own)];
}

function loaderOf(project, hasDom) {
  const sides = sidesOf(project, hasDom);
  return {
    resolve: (name, from) => Promise.all(sides.map((side) => resolveOn(side, name, from))),
    added: async (id) => (await Promise.all(sides.map((side) => addedOn(side, id)))).flat(),
    mocksOf: (name) => (name.startsWith(".") ? [] : graphs.mocksAt(project.config.root, name.replace(/^node:/, ""))),
  };
}

async function add(graph, project, isRun) {
  const { config } = project;
  const found = isRun ? await project.globTestFiles() : [];
  const files = (found.testFiles ?? found).filter(shared.isWanted);
  const environments = [config.environment, ...(config.environmentMatchGlobs ?? []).map(([, name]) => name)];
  const namesOne = (file) => /@(?:vitest|jest)-environment/.test(fs.readFileSync(file, "utf8"));
  const hasDom = environments.some((name) => name !== "node") || config.testTransformMode?.web || files.some(namesOne);
  const loader = loaderOf(project, hasDom);
  const { configFile, configFileDependencies = [] } = (project.vite ?? project.server).config;
  await graph.addTests(files, loader);
  await graph.addShared(SET_UP.flatMap((key) => config[key] ?? []), loader);
  await graph.addTools([configFile, configFileDependencies.map((file) => path.resolve(file))]);
  if (config.browser?.enabled || !environments.every((name) => USUAL_ENVIRONMENT.test(name))) {
    graph.doubt = "the tests run in a browser, or in an environment of the project's own";
  }
  // The type checker reads the whole project for any one of these.
  for (const file of (found.typecheckTestFiles ?? []).filter(shared.isWanted)) {
    graph.tests.add(file);
    graph.open.set(file, "is a type test");
  }
  if (config.typecheck?.enabled && !found.typecheckTestFiles) graph.doubt = "Vitest checks the types of the whole project";
}

const flagsOf = ({ config }) => [config, ...Object.values(config.poolOptions ?? {})].flatMap((pool) => pool?.execArgv ?? []);

export default class Reporter {
  async onInit(vitest) {
    const graph = new graphs.Graph();
    const projects = [...new Set([vitest.getRootProject?.() ?? vitest.getCoreWorkspaceProject(), ...vitest.projects])];
    try {
      for (const project of projects) await add(graph, project, vitest.projects.includes(project));
      await graph.finish(projects.flatMap(flagsOf));
    } catch (error) {
      // To return would let the tests run.
      console.error(error);
      process.exit(1);
    }
  }
}
