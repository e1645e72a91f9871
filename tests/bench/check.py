#!/usr/bin/env python3
"""Times `futhark-ir check` against `futhark dev -m`, in turns, on dumps of that compiler's version."""

import argparse
import statistics
import sys
from pathlib import Path

from usage import best, measure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("futhark", metavar="FUTHARK")
    parser.add_argument("dumps", metavar="DUMP", type=Path, nargs="+")
    parser.add_argument("--bin", default="target/release/futhark-ir")
    parser.add_argument("--rounds", type=int, default=5, help="the best of this many counts")
    args = parser.parse_args()

    print("| Dump | Compiler (ms) | `check` (ms) | Speed-up | Compiler (MB) | `check` (MB) | Share |\n|---|--:|--:|--:|--:|--:|--:|")
    speed_ups = []
    for dump in args.dumps:
        rounds = [(measure([args.futhark, "dev", "-m", dump]), measure([args.bin, "check", dump])) for _ in range(args.rounds)]
        theirs, ours = (best(list(usages)) for usages in zip(*rounds))
        if theirs.status or ours.status:
            sys.exit(f"{dump} is rejected")
        speed_ups.append(theirs.seconds / ours.seconds)
        print(
            f"| {dump.parent.name} | {theirs.seconds * 1e3:.0f} | {ours.seconds * 1e3:.1f} | {speed_ups[-1]:.0f} "
            f"| {theirs.megabytes:.0f} | {ours.megabytes:.0f} | {ours.megabytes / theirs.megabytes:.2f} |",
            flush=True,
        )
    print(f"| Geometric mean | | | {statistics.geometric_mean(speed_ups):.0f} | | | |")


if __name__ == "__main__":
    main()
