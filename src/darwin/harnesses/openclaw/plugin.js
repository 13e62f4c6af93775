// Written by `darwin connect openclaw`. It notifies Darwin when a conversation has new events.
import { execFile } from "node:child_process";
import { join } from "node:path";

const { hook, state, checks } = SETTINGS;

function runHook(context, fields, options = []) {
  const payload = {
    hook_event_name: "Stop",
    session_id: context.sessionId,
    cwd: context.workspaceDir,
    transcript_path: join(state, "agents", context.agentId ?? "main", "agent", "openclaw-agent.sqlite"),
    ...fields,
  };
  return new Promise((resolve) => {
    const child = execFile(hook[0], [...hook.slice(1), ...options], { timeout: 14000 }, (_, stdout) => resolve(stdout));
    child.stdin.on("error", () => {}).end(JSON.stringify(payload));
  });
}

export default {
  id: "darwin",
  name: "Darwin",
  register(api) {
    api.on("agent_end", async (_, context) => void (await runHook(context)));
    if (!checks) return;
    api.on("before_agent_finalize", async (event, context) => {
      const fields = { stop_hook_active: event.stopHookActive, last_assistant_message: event.lastAssistantMessage };
      const stdout = await runHook({ sessionId: event.sessionId, ...context }, fields, ["--check"]);
      if (stdout) return { action: "revise", reason: JSON.parse(stdout).reason };
    });
  },
};
