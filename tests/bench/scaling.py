#!/usr/bin/env python3
"""Runs each subcommand on programs of size N and 10 N, and prints how many times the time and memory grow.

`build` stops at C, since the rest is the C compiler's time. `diff` compares a program with one that is a step larger.
"""

import argparse
import re
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from shapes import SHAPES, Program
from usage import Usage, best, measure

LIMIT = 12
SUBCOMMANDS = ["check", "fmt", "opt", "run", "test", "build", "diff"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--bin", default="target/release/futhark-ir")
    parser.add_argument("-n", type=int, default=5000, help="the smaller size")
    parser.add_argument("--match", default="", help='only where "SHAPE SUBCOMMAND" matches this regular expression')
    parser.add_argument("--rounds", type=int, default=5, help="the best of this many counts")
    args = parser.parse_args()

    worst = 0.0
    with tempfile.TemporaryDirectory() as scratch:
        for shape in SHAPES:
            for subcommand in SUBCOMMANDS:
                name = f"{shape.__name__} {subcommand}"
                if not re.search(args.match, name):
                    continue
                small, large = (cost(shape, n, subcommand, Path(scratch), args) for n in (args.n, 10 * args.n))
                time, memory = large.seconds / small.seconds, large.megabytes / small.megabytes
                worst = max(worst, time, memory)
                print(
                    f"{name:24} {small.seconds * 1e3:7.1f} to {large.seconds * 1e3:8.1f} ms = {time:5.1f}"
                    f"   {small.megabytes:6.1f} to {large.megabytes:7.1f} MB = {memory:5.1f}"
                    f"{'  too much' if max(time, memory) > LIMIT else ''}",
                    flush=True,
                )
    print(f"worst: {worst:.1f}")
    return int(worst > LIMIT)


def cost(shape: Callable[[int], Program], n: int, subcommand: str, scratch: Path, args: argparse.Namespace) -> Usage:
    program, dump, other = shape(n), scratch / "dump.fut_soacs", scratch / "other.fut_soacs"
    other.write_text(shape(n + 1).text)
    more = {"build": ["--emit", "c", "-o", scratch / "dump.c"], "diff": [other]}.get(subcommand, [])
    usages = []
    for _ in range(args.rounds):
        # `fmt` rewrites it.
        dump.write_text(program.text)
        usages.append(measure([args.bin, subcommand, dump, *more], program.arguments.encode()))
    usage = best(usages)
    if usage.status not in ((0, 1, 2) if program.has_errors else (int(subcommand == "diff"),)):
        sys.exit(f"{subcommand} ended with status {usage.status} on {shape.__name__}({n})")
    return usage


if __name__ == "__main__":
    sys.exit(main())
