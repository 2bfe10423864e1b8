"""`own_use.py FILE COMMAND...` runs a tdd command, and writes to FILE what tdd and its git used, without the tests."""

import json
import re
import resource
import sys
from pathlib import Path

from enforce.entry import main
from enforce.system import process

destination = Path(sys.argv.pop(1))
execute, in_runs = process.execute, []


def cpu(who: int) -> float:
    usage = resource.getrusage(who)
    return usage.ru_utime + usage.ru_stime


def execute_and_count(*arguments, **options):
    before = cpu(resource.RUSAGE_CHILDREN)
    ended = execute(*arguments, **options)
    in_runs.append(cpu(resource.RUSAGE_CHILDREN) - before)
    return ended


process.execute = execute_and_count
code = main()
# Not ru_maxrss, which starts from that of the process that forked this one.
kilobytes = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])
seconds = cpu(resource.RUSAGE_SELF) + cpu(resource.RUSAGE_CHILDREN) - sum(in_runs)
destination.write_text(json.dumps({"cpu": seconds, "megabytes": kilobytes * 1024 / 1e6}))
sys.exit(code)
