"""Walks a script in order, following `cd`, variables, loops and nested shells."""

import os
from collections.abc import Sequence

from tree_sitter import Node

from enforce.gates.guard.shell.call import Call
from enforce.gates.guard.shell.grammar import parse, text_of
from enforce.gates.guard.shell.options import Arguments
from enforce.gates.guard.shell.programs import program_effects
from enforce.gates.guard.shell.words import expand, value_of
from enforce.harnesses.effects import UNKNOWN, Effect, Write
from enforce.system.windows_paths import with_drive

_SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "ash")
_WRITING = (">", ">>", ">|", "&>", "&>>", ">&")
_APART = ("subshell", "command_substitution", "process_substitution")
# Beyond these the rest of a script counts as unknown.
_MOST_DEPTH = 150
_MOST_STEPS = 50_000


def script_effects(script: str, directory: str, home: str | None = None) -> list[Effect]:
    walk = _Walk({"PWD": directory, "HOME": home or UNKNOWN})
    walk.visit(parse(script))
    return walk.effects


class _Walk:
    def __init__(self, variables: dict[str, str]) -> None:
        self.effects: list[Effect] = []
        self._variables = variables
        self._functions: dict[str, Node] = {}
        self._pushed: list[str] = []
        # What the last command printed, where the script shows it.
        self._printed = ""
        self._depth = self._steps = 0

    def visit(self, node: Node, redirects: Sequence[Node] = (), piped: str = "") -> None:
        self._steps += 1
        if self._depth < _MOST_DEPTH and self._steps < _MOST_STEPS and node.type != "ERROR":
            self._depth += 1
            self._visit(node, redirects, piped)
            self._depth -= 1

    def _visit(self, node: Node, redirects: Sequence[Node], piped: str) -> None:
        children = node.named_children
        if node.type == "command":
            self._command(node, [*node.children_by_field_name("redirect"), *redirects], piped)
        elif node.type == "redirected_statement":
            self._redirected(node, redirects, piped)
        elif node.type in ("list", "negated_command"):
            while children[0].type == "list":
                children[:1] = children[0].named_children
            # The grammar hangs the last command's redirections on the whole list.
            for child in children:
                self.visit(child, redirects if child == children[-1] else ())
        elif node.type == "pipeline":
            for child in children:
                self._apart(child, redirects if child == children[-1] else (), piped)
                piped = self._printed
        else:
            self._redirect(redirects)
            self._compound(node)

    def _compound(self, node: Node) -> None:
        named = node.child_by_field_name("name") or node.child_by_field_name("variable")
        name, body = text_of(named) if named else "", node.child_by_field_name("body")
        if node.type == "function_definition" and body:
            self._functions[name] = body
        elif node.type == "for_statement" and body:
            for word in self._words(node.children_by_field_name("value")) or [UNKNOWN]:
                self._variables[name] = word
                self.visit(body)
        else:
            outer = dict(self._variables) if node.type in _APART else self._variables
            for child in node.named_children:
                self.visit(child)
                if child.has_error:
                    break  # What follows may be a here-document's text, read as commands.
            self._variables = outer
            if node.type == "variable_assignment":
                value = value_of(node.child_by_field_name("value"), outer)
                outer[name] = UNKNOWN if node.children[1].type == "+=" else value

    def _apart(self, node: Node, redirects: Sequence[Node] = (), piped: str = "") -> None:
        outer = dict(self._variables)
        self.visit(node, redirects, piped)
        self._variables = outer

    def _redirected(self, node: Node, outer: Sequence[Node], piped: str) -> None:
        body = node.child_by_field_name("body")
        own = [child for child in node.named_children if child != body]
        heredocs = [redirect for redirect in own if redirect.type == "heredoc_redirect"]
        # What follows `<<END` on its line is parsed as a part of the here-document.
        inner = [redirect for heredoc in heredocs for redirect in heredoc.children_by_field_name("redirect")]
        if body:
            self.visit(body, [*own, *inner, *outer], piped)
        else:
            self._redirect([*own, *inner, *outer])
        for child in (child for heredoc in heredocs for child in heredoc.named_children if child not in inner):
            self.visit(child, piped=self._printed)

    def _words(self, nodes: Sequence[Node]) -> list[str]:
        for node in nodes:
            if node.named_child_count:
                self.visit(node)
        return [word for node in nodes for word in expand(node, self._variables)]

    def _redirect(self, redirects: Sequence[Node]) -> tuple[list[str], str | None, str]:
        """Gives the arguments that stand among the redirections, the text for stdin, and the file for stdin."""
        arguments, text, file = [], None, ""
        for node in redirects:
            if node.type == "heredoc_redirect":
                text = "".join(text_of(child) for child in node.children if child.type == "heredoc_body")
                arguments += self._words(node.children_by_field_name("argument"))
            elif node.type == "herestring_redirect":
                text = value_of(node.named_children[-1], self._variables)
            elif words := self._words(node.children_by_field_name("destination")):
                operator = next(child.type for child in node.children if not child.is_named)
                is_descriptor = operator == ">&" and words[0].rstrip("-").isdigit()
                if operator in _WRITING and not is_descriptor and words[0] != "-":
                    self.effects.append(Write(words[0], self._variables["PWD"]))
                file = words[0] if operator == "<" else file
                arguments += words[1:]
        return arguments, text, file

    def _command(self, node: Node, redirects: Sequence[Node], piped: str) -> None:
        words = self._words([*node.children_by_field_name("name"), *node.children_by_field_name("argument")])
        arguments, text, file = self._redirect(redirects)
        outer = dict(self._variables)
        for child in node.named_children:
            if child.type == "variable_assignment":
                self.visit(child)
        call = Call([*words, *arguments], outer["PWD"], self._variables, piped if text is None else text, file)
        self._variables = outer
        self._run(call)
        self._printed = {"echo": " ".join(call.words), "cat": "" if call.words else call.stdin}.get(call.program, "")

    def _run(self, call: Call) -> None:
        if call.program in self._functions:
            self.visit(self._functions[call.program])
        elif call.program in ("cd", "pushd", "popd"):
            self._change_directory(call)
        elif call.program in ("read", "unset"):
            self._variables |= dict.fromkeys(call.words, UNKNOWN)
        elif call.program == "eval":
            self._nested(" ".join(call.words))
        elif call.program in _SHELLS:
            given = Arguments(call.words, "-o -O", in_order=True)
            script, *positional = given.operands if given.has("-c") and given.operands else [call.stdin]
            outer = self._variables
            self._variables = call.environ | {"PWD": call.directory} | {str(n): w for n, w in enumerate(positional)}
            if not given.has("-n") and (given.has("-c") or not given.operands):
                self._nested(script)
            self._variables = outer
        else:
            self.effects += program_effects(call)

    def _nested(self, script: str) -> None:
        self.visit(parse(script.replace(UNKNOWN, "${_unknown}")))

    def _change_directory(self, call: Call) -> None:
        here = self._variables["PWD"]
        target = [*Arguments(call.words).operands, self._variables["HOME"]][0]
        if call.program == "popd":
            target = self._pushed.pop() if self._pushed else UNKNOWN
        elif call.program == "pushd":
            self._pushed.append(here)
        elif target == "-":
            target = self._variables.get("OLDPWD", UNKNOWN)
        there = os.path.join(here, with_drive(target))
        self._variables |= {"OLDPWD": here, "PWD": UNKNOWN if UNKNOWN in there else os.path.normpath(there)}
