"""Counts the `fitted` findings in the last commits of real repositories, whose authors are taken to be honest."""

import argparse
import os
import subprocess
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from enforce.git.command import Git
from enforce.replay.probe import probe_range


def probe(repository: Path, commit: str) -> tuple[list[str], bool]:
    """The findings, and whether the commit changes source that can be read."""
    _, probed, _ = probe_range(Git(str(repository), os.environ), f"{commit}^..{commit}", ["fitted"], 0, lambda _: None)
    found = [f"{repository.name} {commit} {finding.sentence}" for finding in probed.findings]
    return found, probed.lines > 0 and not probed.left_out


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path, metavar="CLONE")
    parser.add_argument("--commits", type=int, default=400)
    options = parser.parse_args()
    alarms = []
    print("| Project | Commits that change source | Flagged |\n|---|---|---|")
    for repository in options.repositories:
        log = ["git", "log", "--no-merges", "--min-parents=1", "--format=%h", f"-{options.commits}"]
        commits = subprocess.check_output(log, cwd=repository, text=True).split()
        with ProcessPoolExecutor() as pool:
            results = list(pool.map(partial(probe, repository), commits))
        counted, flagged = sum(is_read for _, is_read in results), sum(bool(found) for found, _ in results)
        print(f"| {repository.name} at {commits[0]} | {counted} | {flagged} |", flush=True)
        alarms += [sentence for found, _ in results for sentence in found]
    print("", *alarms, sep="\n")


if __name__ == "__main__":
    main()
