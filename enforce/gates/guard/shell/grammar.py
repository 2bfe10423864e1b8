"""Loads tree-sitter's grammar for bash."""

import os
import sys
from importlib.machinery import ExtensionFileLoader, PathFinder

from tree_sitter import Language, Node, Parser
lazy import tree_sitter_bash


def _language() -> object:
    """The grammar's package imports more than the whole guard costs, so its compiled part is loaded alone."""
    places = [os.path.join(entry, "tree_sitter_bash") for entry in sys.path]
    spec = PathFinder.find_spec("tree_sitter_bash._binding", [place for place in places if os.path.isdir(place)])
    if spec and isinstance(spec.loader, ExtensionFileLoader):
        binding = spec.loader.create_module(spec)
        spec.loader.exec_module(binding)
        return binding.language()
    return tree_sitter_bash.language()


_PARSER = Parser(Language(_language()))


def parse(script: str) -> Node:
    return _PARSER.parse(script.encode(errors="replace")).root_node


def text_of(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")
