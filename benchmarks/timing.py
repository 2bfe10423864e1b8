"""Times commands in interleaved pairs, so that a busy machine slows both sides of a ratio alike."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple


class Sample(NamedTuple):
    """Seconds. `cpu` is user and system time, of the command and of all that it started."""

    cpu: float
    wall: float
    out: str = ""


class Ratio(NamedTuple):
    """The medians of each side, and of the pairs' ratios."""

    work: Sample
    against: Sample
    cpu: float
    wall: float


def timed(words: Sequence[str], directory: Path, environ: Mapping[str, str], stdin: str = "") -> Sample:
    with tempfile.TemporaryFile("w+") as given, tempfile.TemporaryFile("w+") as out:
        given.write(stdin)
        given.seek(0)
        started = time.perf_counter()
        child = subprocess.Popen(words, cwd=directory, env=environ, stdin=given, stdout=out, stderr=out)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - started
        child.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        said = out.read()
    if child.returncode:
        raise SystemExit(f"{' '.join(words)} gave exit {child.returncode} in {directory}:\n{said[-4000:]}")
    return Sample(usage.ru_utime + usage.ru_stime, wall, said)


def paired(work: Callable[[], Sample], against: Callable[[], Sample], pairs: int) -> Ratio:
    """After one pair that warms the caches. The sides take turns to go first."""
    samples = []
    for number in range(pairs + 1):
        samples.append((work(), against()) if number % 2 else (against(), work())[::-1])
    ours, theirs = zip(*samples[1:], strict=True)
    cpu = statistics.median(one.cpu / other.cpu for one, other in samples[1:])
    wall = statistics.median(one.wall / other.wall for one, other in samples[1:])
    return Ratio(median(ours), median(theirs), cpu, wall)


def median(samples: Sequence[Sample]) -> Sample:
    return Sample(statistics.median(s.cpu for s in samples), statistics.median(s.wall for s in samples))


def row(work: str, against: str, most: float, *sides: Callable[[], Sample], pairs: int) -> None:
    ratio = paired(*sides, pairs=pairs)
    times = f"{ratio.work.cpu * 1000:,.0f} ms / {ratio.against.cpu * 1000:,.0f} ms"
    print(f"| {work} | {against} | {most}x | {ratio.cpu:.2f}x | {ratio.wall:.2f}x | {times} |", flush=True)
