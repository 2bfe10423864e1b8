// Added to a probed file, whose marks call it. It notes which test reaches each.
function __tddHit(number) {
  const scope = globalThis;
  const node = scope.process;
  const state = scope.__vitest_worker__ ?? scope[Symbol.for("$$jest-matchers-object")]?.state ?? {};
  const titles = [];
  for (let task = state.current; task && task.suite !== task && !task.filepath; task = task.suite) titles.unshift(task.name);
  const test = state.current?.tasks ? "" : (state.currentTestName ?? titles.filter(Boolean).join(" > "));
  // A test may spy on JSON.stringify, so the line is encoded here, as ASCII.
  const escapeCharacter = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const quoteText = (text) => `"${text.replace(/[^ !#-[\]-~]/g, escapeCharacter)}"`;
  const line = `\n[${number},${quoteText(test)},${quoteText(state.filepath ?? state.testPath ?? "")}]`;
  const seen = (__tddHit.seen ??= new Set());
  if (seen.has(line)) return;
  seen.add(line);
  const fs = node.getBuiltinModule?.("node:fs") ?? require("node:fs");
  // Tests often mock appendFileSync, or the writeFileSync and writeSync that it calls.
  const descriptor = fs.openSync(__TDD_HITS__, "a");
  fs.writevSync(descriptor, [Uint8Array.from(line, (character) => character.charCodeAt(0))]);
  fs.closeSync(descriptor);
}
