#!/usr/bin/env python3
"""Holds the time and the memory of `futhark-ir run` against executables from the Futhark compiler's C back end.

All times are CPU times, so that other work on the machine counts for little. The interpreter's is that of its
process, less that of one that stops at the last byte of the input. The executable's is what one more run adds.
Memory is the peak of the whole process, as GNU time reports it.
"""

import argparse
import resource
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import programs
from programs import Program

EXTRA_RUNS = 5
MOST_ON_AVERAGE, MOST_FOR_ONE, MOST_FOR_CHECKING, MOST_FOR_PROFILING = 12, 40, 10, 3
SPARE_MEGABYTES = 50


@dataclass
class Cost:
    seconds: float
    megabytes: float


def main() -> int:
    parser = programs.argument_parser(__doc__)
    parser.add_argument("--max", type=float, default=MOST_ON_AVERAGE, help="the largest geometric mean that passes")
    other = parser.add_mutually_exclusive_group()
    other.add_argument("--memory", metavar="DUMP", help="time `run --memory` against `run`, on the dump of this name")
    other.add_argument("--profile", metavar="DUMP", help="time `profile` against `run`, on the dump of this name")
    args = parser.parse_args()
    comparison = compare_checking if args.memory else compare_profiling if args.profile else compare

    ratios: list[float] = []
    passes = True
    for program in programs.chosen(args):
        with tempfile.TemporaryDirectory() as scratch:
            ratio, is_fine = comparison(program, Path(scratch), args)
        ratios.append(ratio)
        passes &= is_fine
    mean = statistics.geometric_mean(ratios)
    print(f"geometric mean: {mean:.1f} times the run time of {'futhark c' if comparison is compare else 'a plain run'}")
    return int(mean > args.max or not passes)


def compare(program: Program, scratch: Path, args: argparse.Namespace) -> tuple[float, bool]:
    """The ratio of the times, and whether the program keeps within the limits and has the right results."""
    data, our_results, their_results = program.dataset(), scratch / "ours", scratch / "theirs"
    ours = interpret(program, [program.soacs], data, our_results, args)
    executable = [program.build_with_compiler("c", scratch), "-e", program.entry, "-b", "-r"]
    once, often = (best([*executable, str(runs)], data, their_results, 0, args) for runs in (1, 1 + EXTRA_RUNS))
    theirs = (often.seconds - once.seconds) / EXTRA_RUNS
    ratio, agree = ours.seconds / theirs, program.agree(our_results, their_results)
    print(
        f"{program.folder.name:12} {ours.seconds * 1e3:7.0f} ms / {theirs * 1e3:6.1f} ms = {ratio:5.1f}"
        f" {ours.megabytes:6.0f} MB / {once.megabytes:3.0f} MB{'' if agree else '  the results differ'}",
        flush=True,
    )
    return ratio, agree and ratio <= MOST_FOR_ONE and ours.megabytes <= 2 * once.megabytes + SPARE_MEGABYTES


def compare_checking(program: Program, scratch: Path, args: argparse.Namespace) -> tuple[float, bool]:
    data, dump = program.dataset(), program.folder / args.memory
    plain, checked = (interpret(program, [dump, *flag], data, scratch / "ours", args) for flag in ([], ["--memory"]))
    ratio = checked.seconds / plain.seconds
    row = f"{checked.seconds * 1e3:7.0f} ms / {plain.seconds * 1e3:6.0f} ms = {ratio:5.1f} {checked.megabytes:6.0f} MB"
    print(f"{program.folder.name:12} {row}", flush=True)
    return ratio, ratio <= MOST_FOR_CHECKING


def compare_profiling(program: Program, scratch: Path, args: argparse.Namespace) -> tuple[float, bool]:
    """Whole processes are timed here, so that making the report counts."""
    data, words = program.dataset(), [program.folder / args.profile, "-e", program.entry]
    plain, profiled = (best([args.bin, *verb, *words], data, scratch / "ours", 0, args) for verb in (["run", "-b"], ["profile"]))
    ratio = profiled.seconds / plain.seconds
    print(f"{program.folder.name:12} {profiled.seconds * 1e3:7.0f} ms / {plain.seconds * 1e3:6.0f} ms = {ratio:5.1f}", flush=True)
    return ratio, ratio <= MOST_FOR_PROFILING


def interpret(program: Program, words: list[str | Path], data: bytes, results: Path, args: argparse.Namespace) -> Cost:
    command = [args.bin, "run", *words, "-e", program.entry, "-b"]
    overhead, whole = best(command, data[:-1], results, 1, args), best(command, data, results, 0, args)
    return Cost(whole.seconds - overhead.seconds, whole.megabytes)


def best(command: list[str | Path], data: bytes, results: Path, status: int, args: argparse.Namespace) -> Cost:
    return min((measure(command, data, results, status) for _ in range(args.rounds)), key=lambda cost: cost.seconds)


def measure(command: list[str | Path], data: bytes, results: Path, status: int) -> Cost:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with results.open("wb") as output:
        timed = ["time", "--format=%M", *command]
        done = subprocess.run(timed, input=data, stdout=output, stderr=subprocess.PIPE, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode != status:
        sys.exit(f"{' '.join(map(str, command))} exited with {done.returncode}:\n{done.stderr.decode(errors='replace')}")
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return Cost(seconds, int(done.stderr.split()[-1]) / 1024)


if __name__ == "__main__":
    sys.exit(main())
