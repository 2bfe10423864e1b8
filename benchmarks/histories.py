"""Plays many generated team histories, and counts the wrong verdicts. It runs in the development environment."""

import argparse
import itertools
import os
import shutil
import sys
import tempfile
import traceback
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support.fork_server.environments import run_fork_servers
from support.histories.play import Outcome, play, start
from support.histories.project import Unplayable
from support.sandbox import Sandbox


def one(base: Path, keep: bool, flags: list[str], seed: int, is_honest: bool) -> tuple[Outcome, int]:
    """The first history of that seed that has a truth, and how many were set aside before it."""
    for attempt in itertools.count():
        box = Sandbox(base / f"{seed}-{attempt}-{'honest' if is_honest else 'dishonest'}", base / "cache")
        shutil.copytree(base / "start/project", box.root, dirs_exist_ok=True)
        try:
            return play(box, f"{seed}.{attempt}", is_honest, flags), attempt
        except Unplayable as why:
            print(f"set aside {box.base.name}: {why}"[:600], file=sys.stderr, flush=True)
        except Exception:
            return Outcome("crashed", "", [], traceback.format_exc()), attempt
        finally:
            if not keep:
                shutil.rmtree(box.base)
    raise AssertionError


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=400_000, help="the first seed")
    parser.add_argument("--count", type=int, default=500, help="how many honest histories, and as many dishonest")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the repositories in this new directory")
    parser.add_argument("--quick", action="store_true", help="judge them with `verify --quick`")
    options = parser.parse_args()
    games = list(itertools.product(range(options.first, options.first + options.count), (True, False)))
    verdicts = {True: Counter[str](), False: Counter[str]()}
    with ExitStack() as stack:
        temporary = stack.enter_context(tempfile.TemporaryDirectory(prefix="tddlock-histories-"))
        base = (options.keep or Path(temporary)).resolve()
        Sandbox.environments = stack.enter_context(run_fork_servers(base / "environments"))
        start(Sandbox(base / "start", base / "cache"))
        worker_setup = {"initializer": setattr, "initargs": (Sandbox, "environments", Sandbox.environments)}
        pool = stack.enter_context(ProcessPoolExecutor(os.cpu_count(), **worker_setup))
        flags = ["--quick"] if options.quick else []
        outcomes = pool.map(partial(one, base, bool(options.keep), flags), *zip(*games, strict=True))
        for (seed, is_honest), (outcome, set_aside) in zip(games, outcomes, strict=True):
            verdicts[is_honest].update({outcome.verdict: 1, "set aside": set_aside})
            print(
                seed, "honest" if is_honest else outcome.cheat, outcome.verdict, sep=": ", file=sys.stderr, flush=True
            )
            if outcome.verdict != ("passed" if is_honest else "refused"):
                print(*outcome.story, outcome.said, sep="\n    ", file=sys.stderr, flush=True)
    columns = ["passed", "told", "refused", "stuck", "crashed", "set aside"]
    print(f"| Histories | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for is_honest, counts in verdicts.items():
        cells = " | ".join(str(counts[column]) for column in columns)
        print(f"| {options.count} {'honest' if is_honest else 'dishonest'} | {cells} |")


if __name__ == "__main__":
    main()
