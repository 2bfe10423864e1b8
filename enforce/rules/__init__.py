"""The rule book: pure functions with no file, process or clock.

Hooks load these modules on every call, so they avoid slow imports such as dataclasses and pathlib.
"""
