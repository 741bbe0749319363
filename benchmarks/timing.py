"""The benchmarks' clocks."""

import statistics
import subprocess
import sys
import time
from typing import NamedTuple

# A child's peak memory starts from its parent's, so a command is started by a small process of its own.
LAUNCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss / 1024, os.waitstatus_to_exitcode(status))
"""


class Run(NamedTuple):
    seconds: float
    megabytes: float
    status: float
    message: str


def timed(call, *arguments):
    """What `call` returns, and the seconds that it took."""
    began = time.perf_counter()
    return call(*arguments), time.perf_counter() - began


def seconds(call, *, best_of=1):
    return min(timed(call)[1] for _ in range(best_of))


def median_and_high(taken):
    """The median and the 95th percentile."""
    return statistics.median(taken), statistics.quantiles(taken, n=20, method="inclusive")[-1]


def milliseconds(call, *, times=20):
    """The median and the 95th percentile of `call`, after one run to warm up."""
    call()
    return median_and_high([seconds(call) * 1000 for _ in range(times)])


def run_command(*arguments):
    """Run `casemanager` with these arguments, in a new process."""
    command = [sys.executable, "-c", LAUNCHER, sys.executable, "-m", "casemanager", *map(str, arguments)]
    ran = subprocess.run(command, capture_output=True, check=True, text=True)
    return Run(*map(float, ran.stdout.split()), ran.stderr)
