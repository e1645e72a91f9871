#!/usr/bin/env python3
"""Compares `futhark-ir build` with the Futhark compiler's back end, and prints a Markdown table.

Both use the CFLAGS of the environment. A run's time is what the executable reports for its entry point, after
one run to warm up. Its peak memory is the resident size that GNU time reports.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from pathlib import Path

import programs
from programs import Program

Pair = tuple[float, float]


def main() -> int:
    parser = programs.argument_parser(__doc__)
    parser.add_argument("--threads", action="store_true", help="compare `build --threads` with the multicore back end")
    args = parser.parse_args()
    print("| Program | Run (ms) | Ratio | Peak (MB) | Ratio | Build (s) | Ratio |\n|---|" + "--:|" * 6)
    rows: list[list[Pair]] = []
    for program in programs.chosen(args):
        with tempfile.TemporaryDirectory() as scratch:
            rows.append(measure(program, Path(scratch), args))
        cells = [f"{ours:.1f} | {ours / theirs:.2f}" for ours, theirs in rows[-1]]
        print(f"| {program.folder.name} | {' | '.join(cells)} |", flush=True)
    means = [statistics.geometric_mean(ours / theirs for ours, theirs in column) for column in zip(*rows)]
    print(f"| Geometric mean |{''.join(f' | {mean:.2f} |' for mean in means)}")
    return 0


def measure(program: Program, scratch: Path, args: Namespace) -> list[Pair]:
    """Our figure and the compiler's for the run time, the peak memory and the build time."""
    data, ours = program.dataset(), scratch / "ours"
    start = time.perf_counter()
    subprocess.run([args.bin, "build", program.soacs, "-o", ours, *(["--threads"] if args.threads else [])], check=True)
    middle = time.perf_counter()
    theirs = program.build_with_compiler("multicore" if args.threads else "c", scratch)
    builds = (middle - start, time.perf_counter() - middle)

    runs: dict[Path, list[Pair]] = {ours: [], theirs: []}
    for executable in [ours, theirs] * args.rounds:
        runs[executable].append(run(executable, program.entry, data))
    if not program.agree(ours.with_suffix(".out"), theirs.with_suffix(".out")):
        sys.exit(f"the results of {program.folder.name} differ")
    our_best, their_best = ([min(column) for column in zip(*figures)] for figures in runs.values())
    return [*zip(our_best, their_best), builds]


def run(executable: Path, entry: str, data: bytes) -> Pair:
    """Milliseconds and megabytes."""
    micros, kilobytes = executable.with_suffix(".time"), executable.with_suffix(".peak")
    command = ["time", "-f", "%M", "-o", kilobytes, executable, "-e", entry, "-b", "-r", "1", "-t", micros]
    with executable.with_suffix(".out").open("wb") as output:
        subprocess.run(command, input=data, stdout=output, check=True)
    return int(micros.read_text()) / 1000, int(kilobytes.read_text()) / 1024


if __name__ == "__main__":
    sys.exit(main())
