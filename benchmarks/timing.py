"""What the benchmarks share. Run each from the repository's root, on a quiet machine."""

import subprocess
import time
from contextlib import suppress

import psutil

from tests.support import command


def seconds(work, repeats=1):
    """The shortest wall-clock time of some runs."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def timed_command(*arguments):
    return timed(command(*arguments))


def timed(arguments, **options):
    """Seconds, and the peak of the resident memory of all its processes together, in GB."""
    started, peak = time.perf_counter(), 0
    with subprocess.Popen(arguments, **options) as run:
        while True:
            with suppress(psutil.Error):
                parent = psutil.Process(run.pid)
                peak = max(peak, sum(p.memory_info().rss for p in [parent, *parent.children(True)]))
            with suppress(subprocess.TimeoutExpired):
                assert run.wait(0.02 if time.perf_counter() < started + 1 else 0.2) == 0, arguments
                return time.perf_counter() - started, peak / 1e9
