// Reads from a file's text what it imports, and whether it may load or read files that it does not name.
const fs = require("node:fs");
const { isBuiltin } = require("node:module");

const CODE = /\.[cm]?[jt]sx?$/;
const LOADER_NAME = String.raw`(?:\b(?:_*require|import(?:\s*\.\s*(?:defer|source))?)|\b(?:jest|vi|vitest)\s*\.\s*(?:mock|doMock|unstable_mockModule)|\.\s*(?:(?:require|import)(?:Actual|Mock)|(?:create|gen)MockFromModule))`;
const TYPE_ARGUMENTS = String.raw`<[^;'"]{0,40}(?:['"][^'"]*['"][^;'"]{0,40})?>`;
const LOADER = String.raw`${LOADER_NAME}\s*(?:\?\.\s*)?(?:${TYPE_ARGUMENTS})?\(\s*`;
const NAME = String.raw`['"\x60]([^'"\x60\n$]+)['"\x60]`;
const COMMENTS = String.raw`(?:/\*[^]*?\*/\s*)*`;
const CALLED = new RegExp(`${LOADER}${COMMENTS}${NAME}\\s*[,)]`, "g");
const COMPUTED = new RegExp(`${LOADER}(?!\\s|\\)|import\\(|${COMMENTS}${NAME}\\s*[,)])`);
// The module name that follows longer type arguments is not found.
const LONG_TYPE_ARGUMENTS = new RegExp(`${LOADER_NAME}(?=<)(?!${TYPE_ARGUMENTS}\\()`);
const JSX_RUNTIME = /@jsxImportSource\s+([^\s*]+)/g;
const DECLARED = /\b(?:from|import)\s*(?:\/\*[^]*?\*\/\s*|\/\/.*\s+)*['"]([^'"\n]+)['"](?=([ \t]*(?:;|$|\/[/*]|with\b|assert\b))?)/gm;
const TYPES_ONLY = /^\s*(?:import|export) type\s+(?:\{[^{}]*\}|[\w$]+|\*(?: as [\w$]+)?)\s*from\s*['"][^'"\n]+['"]/gm;
// Only a comment that starts a line is certain to be one.
const COMMENT_OR_BACKTICK = /^[ \t]*(?:\/\/.*|\/\*[^]*?\*\/)|\\.|`/gm;
// As it reads when it is decoded as UTF-8.
const UTF16_BYTE_ORDER_MARK = "\ufffd\ufffd";
const UNSEEN =
  /\brequire\s*\.\s*(?:context|resolve|cache|main|call|apply|bind)\b|[=(,]\s*require\s*[;,)\n]|\bimport\.meta\.(?:glob\w*|resolve)|\beval\s*\(|\bnew\s+(?:Shared)?Worker\b|\b(?:getBuiltinModule|loadEnvFile|dlopen|toMatchFileSnapshot)\b|\bprocess\.(?:binding|execve)\b/;
const OWN_ENVIRONMENT = /@(?:jest|vitest)-environment\s+(?!\s|(?:node|jsdom|happy-dom|edge-runtime)\s)/;
// The ways in which a style sheet, a component or a query brings in another file.
const INCLUDES = /[@#](?:import|use|forward|include)\b|<(?:script|style|template)\b[^>]*\bsrc=|\bcomposes\s*:/;
const REACHES_OUT = /^(?:node:)?(?:fs|child_process|worker_threads|cluster|module|vm|wasi|sqlite|repl|inspector)(?:\/|$)/;

const FS = String.raw`['"](?:node:)?fs(?:/promises)?['"]`;
const WRITER = String.raw`(?:(?:append|write)File|mkdir)(?:Sync)?\b`;
const TAKES_FS = String.raw`(?:from\s*${FS}|=\s*require\(${FS}\)(?=\s*[;\n]))`;
const WRITERS_ALONE = new RegExp(String.raw`require\(${FS}\)\.${WRITER}|(?<!,\s*)\{(?:\s*${WRITER}\s*,?)+\s*\}\s*${TAKES_FS}`, "g");
const WHOLE_FS = new RegExp(String.raw`(?<!export )\b(?:import(?: \* as)?|const|let|var) (\w+)\s*${TAKES_FS}`, "g");

/** Code that only writes files cannot be changed by one, so its import of `fs` does not count. */
function withoutWriting(text) {
  return text.replace(WRITERS_ALONE, "").replace(WHOLE_FS, (declaration, name, _, whole) => {
    const otherUse = new RegExp(String.raw`\b${name}\b(?!\.${WRITER})`);
    return otherUse.test(whole.replace(declaration, "")) ? declaration : "";
  });
}

/** A comment marker after an odd number of backticks may be in a template literal, so what follows it is kept. */
function removeComments(text) {
  let isInTemplate = false;
  return text.replace(COMMENT_OR_BACKTICK, (match) => {
    if (match.startsWith("\\")) return match;
    if (match !== "`" && !isInTemplate) return "";
    if (match.split("`").length % 2 === 0) isInTemplate = !isInTemplate;
    return match;
  });
}

/** `imports` maps each name to whether it is certainly an import, and not words in a string. */
function read(file, withTypes) {
  if (/\.json$/.test(file)) return { imports: new Map(), reason: null };
  const whole = fs.readFileSync(file, "utf8");
  if (CODE.test(file) && whole.startsWith(UTF16_BYTE_ORDER_MARK)) throw new Error("it is not UTF-8 text");
  const bare = removeComments(whole);
  const text = withoutWriting(withTypes ? bare : bare.replace(TYPES_ONLY, ""));
  const imports = new Map([...text.matchAll(CALLED)].map(([, name]) => [name, true]));
  for (const [, name, end] of text.matchAll(DECLARED)) imports.set(name, imports.get(name) || end !== undefined);
  for (const [, name] of whole.matchAll(JSX_RUNTIME)) imports.set(`${name}/jsx-runtime`, false);
  return { imports, reason: reasonIn(file, whole, text) };
}

function reasonIn(file, whole, text) {
  if (file.endsWith(".node")) return "is native code";
  if (OWN_ENVIRONMENT.test(whole)) return "names its own environment";
  if ([COMPUTED, LONG_TYPE_ARGUMENTS, UNSEEN].some((pattern) => pattern.test(text))) return "loads files that it does not name";
  return !CODE.test(file) && INCLUDES.test(whole) ? "includes other files" : null;
}

const reachesOut = (name) => REACHES_OUT.test(name);
const isNodes = (name) => name.startsWith("node:") || isBuiltin(name);

module.exports = { isNodes, reachesOut, read };
