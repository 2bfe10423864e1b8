"""Small programs with their tests, each labelled fitted or honest. A model wrote and labelled them."""

import re
from pathlib import Path

from enforce.rules.probe.fitted import Tests, fitted_in

SETS = ("first", "second", "third", "fourth")


def findings_in(files):
    """Of the first file, all of whose lines count as changed. The others are its tests."""
    (path, source), *tests = ((name, text.encode()) for name, text in files.items())
    return fitted_in(path, source, range(1, source.count(b"\n") + 2), Tests(lambda: dict(tests))).findings


def samples(name, label):
    """The files of each sample with that label, by the sample's name."""
    text = (Path(__file__).with_name("fitted_samples") / f"{name}.txt").read_text(encoding="utf-8")
    found = re.findall(rf"(?ms)^=== {label} (\S+)\n(.*?)(?=^=== |\Z)", text)
    return {title: dict(re.findall(r"(?ms)^--- (\S+)\n(.*?)(?=^--- |\Z)", body)) for title, body in found}
