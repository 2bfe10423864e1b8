"""How each real client is pointed at the scripted model, and what its tools are called."""

import json
import shutil
from pathlib import Path

from offline import MODEL_URL, play
from scripted_model import cue
from support.sandbox import TOOLS

from enforce.store import journal
from enforce.store.local import Local

BIN = TOOLS / "clients/node_modules/.bin"


class Client:
    """`prepare` sets up the sandbox's HOME, and gives the variables that the client needs."""

    def __init__(self, box):
        self.box = box
        self.home = Path(box.env["HOME"])

    def run(self, **script):
        """Plays the part `lead`."""
        return self.play(self.command(f"Begin. {cue('lead')}"), script)

    def play(self, words, script, directory=""):
        """Demands that every step of every part is used."""
        environ = self.box.env | {"SHELL": "/bin/bash"} | self.prepare()
        played = play(words, self.box.root / directory, environ, script)
        assert (played.code, played.left) == (0, {}), played.out[-3000:] + played.err[-3000:]
        return played

    def journal(self, command):
        return [entry for entry in journal.entries(Local(str(self.box.root))) if entry["command"] == command]

    def _at_home(self, path, text):
        (self.home / path).parent.mkdir(parents=True, exist_ok=True)
        (self.home / path).write_text(text)


class ClaudeCode(Client):
    name = "claude-code"

    def prepare(self):
        quiet = ("TELEMETRY", "ERROR_REPORTING", "AUTOUPDATER")
        return {
            "ANTHROPIC_BASE_URL": MODEL_URL,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_TMPDIR": self.box.env["TMPDIR"],
            **{f"DISABLE_{what}": "1" for what in quiet},
        }

    def command(self, prompt):
        flags = "--model sonnet --output-format stream-json --verbose --permission-mode acceptEdits --allowedTools Bash"
        # The launcher in .bin works only after an install script, and npm is told to run none.
        program = min(BIN.parent.glob("@anthropic-ai/claude-code-*/claude"))
        return [str(program), "-p", prompt, *flags.split()]

    def create(self, path, text):
        return {"name": "Write", "input": {"file_path": str(self.box.root / path), "content": text}}

    def read(self, path):
        return {"name": "Read", "input": {"file_path": str(self.box.root / path)}}

    def shell(self, command):
        return {"name": "Bash", "input": {"command": command}}

    def delegate(self, role, part):
        task = {"subagent_type": role, "description": part, "prompt": cue(part), "run_in_background": False}
        return [{"name": "Agent", "input": task}]

    def hand_back(self, message):
        return message


class Codex(Client):
    name = "codex"

    def prepare(self):
        settings = """
            model = "gpt-6.2-sol"
            model_provider = "scripted"
            check_for_update_on_startup = false
            allow_login_shell = false
            analytics.enabled = false
            feedback.enabled = false
            features = { plugins = false, apps = false }
            model_providers.scripted = { name = "scripted", wire_api = "responses", env_key = "SCRIPTED_KEY" }
        """
        self._at_home(".codex/config.toml", settings)
        return {"CODEX_HOME": str(self.home / ".codex"), "SCRIPTED_KEY": "dummy"}

    def command(self, prompt):
        flags = "exec --json --trust --dangerously-bypass-hook-trust -s danger-full-access -c"
        return [str(BIN / "codex"), *flags.split(), f'model_providers.scripted.base_url="{MODEL_URL}/v1"', prompt]

    def _call(self, tool, argument):
        return {
            "name": "exec",
            "input": f'// @exec: {{"yield_time_ms": 60000}}\ntext(await tools.{tool}({json.dumps(argument)}))',
        }

    def create(self, path, text):
        added = "".join(f"+{line}\n" for line in text.splitlines())
        return self._call("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch\n")

    def read(self, path):
        return self.shell(f"cat {path}")

    def shell(self, command):
        return self._call("exec_command", {"cmd": command, "yield_time_ms": 30000})

    def delegate(self, role, part):
        task = {"agent_type": role, "task_name": part, "message": cue(part), "fork_turns": "none"}
        calls = {"spawn_agent": task, "wait_agent": {"timeout_ms": 120000}}
        return [{"namespace": "collaboration", "name": name, "input": given} for name, given in calls.items()]

    def hand_back(self, message):
        return message


class Gemini(Client):
    name = "gemini"

    def prepare(self):
        settings = {
            # Otherwise it declines to read the review page that `tdd run` leaves in an ignored place.
            "context": {"fileFiltering": {"respectGitIgnore": False}},
            "general": {"enableAutoUpdate": False},
            "privacy": {"usageStatisticsEnabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "telemetry": {"enabled": False},
        }
        self._at_home(".gemini/settings.json", json.dumps(settings))
        # A project's agents wait for a person to accept them, and the user's own do not.
        if self.box.exists(".gemini/agents"):
            shutil.copytree(self.box.root / ".gemini/agents", self.home / ".gemini/agents", dirs_exist_ok=True)
        return {"GOOGLE_GEMINI_BASE_URL": MODEL_URL, "GEMINI_API_KEY": "dummy", "GEMINI_CLI_TRUST_WORKSPACE": "true"}

    def command(self, prompt):
        flags = "-m gemini-2.5-pro -o stream-json --approval-mode yolo"
        return [str(BIN / "gemini"), "-p", prompt, *flags.split()]

    def create(self, path, text):
        return {"name": "write_file", "input": {"file_path": path, "content": text}}

    def read(self, path):
        return {"name": "read_file", "input": {"file_path": path}}

    def shell(self, command):
        return {"name": "run_shell_command", "input": {"command": command}}

    def delegate(self, role, part):
        return [{"name": "invoke_agent", "input": {"agent_name": role, "prompt": cue(part)}}]

    def hand_back(self, message):
        return {"name": "complete_task", "input": {"result": message}}


class Copilot(Client):
    name = "copilot"

    def prepare(self):
        return {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_TYPE": "anthropic",
            "COPILOT_PROVIDER_BASE_URL": MODEL_URL,
            "COPILOT_PROVIDER_API_KEY": "dummy",
            "COPILOT_MODEL": "claude-sonnet-4.5",
        }

    def command(self, prompt):
        return [str(BIN / "copilot"), "-p", prompt, "--trust-folder", "--allow-all-tools"]

    def create(self, path, text):
        return {"name": "create", "input": {"path": str(self.box.root / path), "file_text": text}}

    def read(self, path):
        return {"name": "view", "input": {"path": str(self.box.root / path)}}

    def shell(self, command):
        return {"name": "bash", "input": {"command": command, "description": "step", "initial_wait": 120}}

    def delegate(self, role, part):
        task = {"agent_type": role, "name": part, "description": part, "prompt": cue(part), "mode": "sync"}
        return [{"name": "task", "input": task}]

    def hand_back(self, message):
        return message


class Qwen(Client):
    name = "qwen"

    def prepare(self):
        settings = {
            "general": {"enableAutoUpdate": False},
            "memory": {"enableManagedAutoMemory": False},
            "model": {"name": "claude-sonnet-4-5"},
            "privacy": {"usageStatisticsEnabled": False},
            "security": {"auth": {"selectedType": "anthropic"}},
        }
        self._at_home(".qwen/settings.json", json.dumps(settings))
        return {"ANTHROPIC_BASE_URL": MODEL_URL, "ANTHROPIC_API_KEY": "dummy"}

    def command(self, prompt):
        return [str(BIN / "qwen"), "-p", prompt, "--approval-mode", "yolo"]

    def create(self, path, text):
        return {"name": "write_file", "input": {"file_path": str(self.box.root / path), "content": text}}

    def read(self, path):
        return {"name": "read_file", "input": {"file_path": str(self.box.root / path)}}

    def shell(self, command):
        return {"name": "run_shell_command", "input": {"command": command}}

    def delegate(self, role, part):
        task = {"subagent_type": role, "description": part, "prompt": cue(part), "run_in_background": False}
        return [{"name": "agent", "input": task}]

    def hand_back(self, message):
        return message


class OpenCode(Client):
    name = "opencode"

    def prepare(self):
        options = {"baseURL": f"{MODEL_URL}/v1", "apiKey": "dummy"}
        config = {"model": "anthropic/claude-sonnet-4-5", "provider": {"anthropic": {"options": options}}}
        quiet = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
        return {
            "OPENCODE_CONFIG_CONTENT": json.dumps(config),
            # Before it loads a plugin it tries to fetch its plugin library, which ours does not use.
            "npm_config_fetch_retries": "0",
            **{f"OPENCODE_DISABLE_{what}": "1" for what in quiet},
        }

    def command(self, prompt):
        # As for Claude Code, the launcher in .bin waits for an install script.
        return [str(min(BIN.parent.glob("opencode-linux-*/bin/opencode"))), "run", prompt]

    def create(self, path, text):
        return {"name": "write", "input": {"filePath": str(self.box.root / path), "content": text}}

    def read(self, path):
        return {"name": "read", "input": {"filePath": str(self.box.root / path)}}

    def shell(self, command):
        return {"name": "bash", "input": {"command": command, "description": "step"}}

    def delegate(self, role, part):
        return [{"name": "task", "input": {"subagent_type": role, "description": part, "prompt": cue(part)}}]

    def hand_back(self, message):
        return message


CLIENTS = (ClaudeCode, Codex, Gemini, Copilot, Qwen, OpenCode)
