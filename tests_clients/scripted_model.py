"""A model that says what a script tells it to, over the Anthropic, OpenAI Responses and Gemini APIs.

A script maps a part's name to its steps. A conversation plays the part named by the last `cue` in what its user
said, so a subagent is scripted by putting a cue in its prompt. A step is text, or a tool call as a dictionary
with `name` and `input`. For a prompt that the test does not write, name the part by several words from it.
"""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4


def cue(part):
    return f"<play {part}>"


class ScriptedModel(ThreadingHTTPServer):
    """`heard` keeps each part's latest request, which holds all that it was told."""

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.left = {part: list(steps) for part, steps in script.items()}
        self.heard = {}
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def step_for(self, request, is_turn):
        turns = request.get("messages") or request.get("input") or request.get("contents") or []
        prompts = [turn for turn in turns if turn.get("role") == "user" or turn.get("type") == "agent_message"]
        said = " ".join(map(_spoken, prompts))
        parts = re.findall(r"<play ([\w-]+)>", said) or [part for part in self.left if " " in part and part in said]
        if not parts or not is_turn:
            return "Fine."
        self.heard[parts[-1]] = json.dumps(request, ensure_ascii=False)
        steps = self.left[parts[-1]]
        return steps.pop(0) if steps else "Nothing more."


def _spoken(turn):
    content = turn.get("content") or turn.get("parts") or ""
    if isinstance(content, str):
        return content
    return " ".join(str(piece.get("text") or piece.get("encrypted_content")) for piece in content)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if "count" in self.path.lower():
            return self._send("application/json", json.dumps({"input_tokens": 1, "totalTokens": 1}))
        is_openai = "/responses" in self.path
        # A request for a title or a summary offers no tools.
        step = self.server.step_for(request, is_turn=is_openai or bool(request.get("tools")))
        if ":generateContent" in self.path:
            return self._send("application/json", json.dumps(_gemini(step)[0]))
        speak = _openai if is_openai else _anthropic if "/messages" in self.path else _gemini
        frames = [(f"event: {e['type']}\n" if "type" in e else "") + f"data: {json.dumps(e)}\n\n" for e in speak(step)]
        return self._send("text/event-stream", "".join(frames))

    def _send(self, content_type, text):
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        """Keeps the test's output for the test."""


def _anthropic(step):
    if isinstance(step, str):
        opening, piece, why = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}, "end_turn"
    else:
        opening = {"type": "tool_use", "id": f"toolu_{uuid4().hex}", "name": step["name"], "input": {}}
        piece, why = {"type": "input_json_delta", "partial_json": json.dumps(step["input"])}, "tool_use"
    cost = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{uuid4().hex}", "role": "assistant", "model": "scripted", "content": [], "usage": cost}
    return [
        {"type": "message_start", "message": {"type": "message", **message}},
        {"type": "content_block_start", "index": 0, "content_block": opening},
        {"type": "content_block_delta", "index": 0, "delta": piece},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": why}, "usage": cost},
        {"type": "message_stop"},
    ]


def _openai(step):
    if isinstance(step, str):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step}]}
    elif isinstance(step["input"], str):
        item = {"type": "custom_tool_call", "call_id": uuid4().hex, **step}
    else:
        item = {"type": "function_call", "call_id": uuid4().hex, **step}
        item["arguments"] = json.dumps(item.pop("input"))
    response = {"id": uuid4().hex, "usage": {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}}
    return [
        {"type": "response.created", "response": {"id": response["id"]}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response},
    ]


def _gemini(step):
    part = {"text": step} if isinstance(step, str) else {"functionCall": {"name": step["name"], "args": step["input"]}}
    return [{"candidates": [{"finishReason": "STOP", "content": {"role": "model", "parts": [part]}}]}]
