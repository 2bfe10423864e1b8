"""Types one question into an idle agent's pane, and reads the answer off the screen."""

import os
import time

from enforce.harnesses.harness import Client
from enforce.rules.refusal import NoVerdict, Refusal, Refused
from enforce.rules.wording import printable
from enforce.team.ping.agents import instead, screen_of
from enforce.team.ping.screens import Answer, Screen
from enforce.team.ping.tmux import Address, Tmux

_POLL_SECONDS = 0.1
# An answer that has stood this long, with no sign of work, is whole.
_SETTLE_SECONDS = 0.3
_ECHO_SECONDS = 5


class Exchange:
    def __init__(self, tmux: Tmux, name: str, address: Address, client: Client) -> None:
        self._tmux, self._name, self._address, self._client = tmux, name, address, client

    def ask(self, question: str, asker: str | None, timeout: float) -> Answer:
        # With words of ours at both ends, no `/` or `!` starts a command, and no `@` or `\` catches the submit key.
        tag = f"ping{os.urandom(2).hex()}"
        sender = f" from {printable(asker)}" if asker else ""
        text = f"Quick question{sender}: {question} (Answer briefly, and change nothing.) {tag}"
        deadline = time.monotonic() + timeout
        self._tmux.paste(self._address, text)
        self._await_echo(text)
        self._tmux.press(self._address, "Enter")
        return self._await_answer(tag, deadline, timeout)

    def _await_echo(self, text: str) -> None:
        """The submit key would accept a dialog that has just opened, or send what a person has begun to type."""
        deadline = time.monotonic() + _ECHO_SECONDS
        while "".join((self._next_screen().draft or "").split()) != "".join(text.split()):
            if time.monotonic() > deadline:
                message = f"the question did not appear alone at {self._name}'s prompt, so it was not submitted"
                raise NoVerdict(Refusal("ping-not-sent", message, "Look at the pane, and clear its prompt."))

    def _await_answer(self, tag: str, deadline: float, timeout: float) -> Answer:
        standing, since = None, 0.0
        while True:
            screen, now = self._next_screen(), time.monotonic()
            answer = None if screen.is_busy or screen.draft is None or tag in screen.draft else screen.answer_after(tag)
            if answer != standing:
                standing, since = answer, now
            elif answer and now - since >= _SETTLE_SECONDS:
                return answer
            if now > deadline:
                doing = "is still working" if screen.is_busy or answer else "may be showing a dialog or an error"
                message = f"{self._name} gave no answer in {timeout:g} s, and {doing}"
                hint = f"Any answer will appear in its pane. {instead(self._name)}"
                raise NoVerdict(Refusal("ping-timeout", message, hint))

    def _next_screen(self) -> Screen:
        time.sleep(_POLL_SECONDS)
        pane = self._tmux.look(self._address)
        if pane is None:
            raise Refused(Refusal("agent-offline", f"{self._name} went offline", instead(self._name)))
        return screen_of(self._client, pane)
