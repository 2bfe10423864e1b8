// tddlock's plugin for OpenCode. It decides nothing: it tells `tdd` what happens, and acts on the answer.
import { exec } from "node:child_process";

const COMMAND = "tdd hook opencode";
const GUARDED = ["write", "edit", "multiedit", "apply_patch", "patch", "bash"];
// When a subagent hands back, the suites may have to run.
const SECONDS = { SubagentStop: 600 };

export const Tddlock = async ({ client, directory }) => {
  const parents = new Map();
  const agents = new Map();
  // The subagents that were sent back to finish, each under its parent.
  const sentBack = new Map();
  let hasWarned = false;
  let lastStop;

  // Without a terminal interface there is nobody to show it to.
  async function tellUser(message) {
    try {
      await client.tui.showToast({ body: { message, variant: "warning" } });
    } catch {}
  }

  async function parentOf(id) {
    if (!parents.has(id)) {
      const session = await client?.session?.get({ path: { id } });
      parents.set(id, session?.data?.parentID);
    }
    return parents.get(id);
  }

  async function conversationOf(id) {
    const parent = await parentOf(id);
    return parent ? conversationOf(parent) : id;
  }

  // Gives any of `refusal`, `context` and `notice`. A `tdd` that is missing or fails stops nothing.
  async function ask(event, id, fields = {}) {
    const payload = {
      hook_event_name: event,
      cwd: directory,
      session_id: await conversationOf(id),
      agent_id: (await parentOf(id)) ? id : "",
      agent_type: agents.get(id),
      ...fields,
    };
    try {
      const answer = JSON.parse((await run(event, payload)) || "{}");
      if (answer.notice) await tellUser(answer.notice);
      return answer;
    } catch (error) {
      const warning = `tdd: the hook failed, so nothing is checked. ${error.message}`;
      if (!hasWarned) await tellUser(warning);
      hasWarned = true;
      return event === "SessionStart" ? { context: warning } : {};
    }
  }

  function run(event, payload) {
    const options = { cwd: directory, timeout: (SECONDS[event] ?? 60) * 1000 };
    return new Promise((resolve, reject) => {
      const child = exec(COMMAND, options, (error, stdout) =>
        error ? reject(error) : resolve(stdout.trim()),
      );
      // A command that cannot start reads nothing, and the callback reports that.
      child.stdin.on("error", () => {});
      child.stdin.end(JSON.stringify(payload));
    });
  }

  // No event can hold a subagent, so it is prompted again while its parent waits. `tdd` limits how often.
  async function checkReturn(parent, id, output) {
    let report = output.output;
    for (;;) {
      const fields = {
        last_assistant_message: report.replace(/\s*<\/task_result>[^]*$/, ""),
      };
      const { refusal } = await ask("SubagentStop", id, fields);
      if (!refusal) return;
      const { model } = output.metadata;
      const parts = [{ type: "text", text: refusal }];
      const body = { agent: agents.get(id), model, parts };
      sentBack.set(id, parent);
      const { data } = await client.session.prompt({ path: { id }, body });
      sentBack.delete(id);
      if (!data || data.info.error) return;
      report = data.parts.findLast((part) => part.type === "text")?.text ?? "";
      output.output += `\n\ntdd sent the agent back, and it then said:\n${report}`;
    }
  }

  return {
    "chat.message": async ({ sessionID: id }, { message, parts }) => {
      const isNew = !agents.has(id);
      agents.set(id, message.agent);
      if (await parentOf(id)) {
        if (!sentBack.has(id)) await ask("SubagentStart", id);
        return;
      }
      const start = isNew ? await ask("SessionStart", id) : {};
      const turn = await ask("UserPromptSubmit", id);
      const text = [start.context, turn.context].filter(Boolean).join("\n");
      if (!text || !parts.length) return;
      // Parts are ordered by id, so this one comes last.
      const place = {
        id: `${parts.at(-1).id}t`,
        sessionID: id,
        messageID: message.id,
      };
      parts.push({ ...place, type: "text", text, synthetic: true });
    },

    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      if (!GUARDED.includes(tool)) return;
      const fields = { tool_name: tool, tool_input: args };
      const { refusal } = await ask("PreToolUse", sessionID, fields);
      if (refusal) throw new Error(refusal);
    },

    "tool.execute.after": async ({ tool, sessionID }, output) => {
      const id = tool === "task" && output?.metadata?.sessionId;
      if (!id || output.metadata.background) return;
      await checkReturn(sessionID, id, output);
      const response = { status: "completed", agentId: id };
      const fields = { tool_name: tool, tool_response: response };
      const { context } = await ask("PostToolUse", sessionID, fields);
      if (context) output.output += `\n\n${context}`;
    },

    "shell.env": async ({ sessionID }, { env }) => {
      if (sessionID) env.TDD_OPENCODE_SESSION = await conversationOf(sessionID);
    },

    event: async ({ event }) => {
      if (event.type !== "session.idle") return;
      const id = event.properties.sessionID;
      // The user has stopped the parent, which does not know that its subagent is at work again.
      for (const [child, parent] of sentBack) {
        if (parent === id) await client.session.abort({ path: { id: child } });
      }
      if (agents.has(id) && !parents.get(id))
        await (lastStop = ask("Stop", id));
    },

    // `opencode run` would otherwise end before the last turn is checked.
    dispose: async () => {
      await lastStop;
    },
  };
};
