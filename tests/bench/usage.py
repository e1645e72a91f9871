"""What a process costs."""

import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Usage:
    status: int
    seconds: float
    megabytes: float


def measure(command: list[str | Path], stdin: bytes = b"") -> Usage:
    """The time from start to exit, and the peak resident memory."""
    # A child of this process would start with our own peak as its peak, so GNU time stands between.
    with tempfile.NamedTemporaryFile("r") as report:
        timed = ["time", "--quiet", "--format=%M", f"--output={report.name}", *command]
        start = time.perf_counter()
        done = subprocess.run(timed, input=stdin, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=False)
        return Usage(done.returncode, time.perf_counter() - start, int(report.read()) * 1024 / 1e6)


def best(usages: list[Usage]) -> Usage:
    return Usage(usages[0].status, min(it.seconds for it in usages), min(it.megabytes for it in usages))
