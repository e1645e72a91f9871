#!/usr/bin/env python3
"""Times the optimiser, and what its passes gain.

speed  times `futhark-ir opt` against `futhark dev -s`, on the largest files named raw.fut_soacs under FOLDERS
       that the compiler can take. Both times are those of the whole process, from reading to printing.
gain   builds the examples of `match-in-match` and `flatten` with and without that pass, and times the executables.

All times are CPU times, so that other work on the machine counts for little.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from interpreter import cpu_seconds

EXAMPLES = Path(__file__).parents[2] / "examples"
EXAMPLE_OF_PASS = {"match-in-match": "6-match-in-match.fut_soacs", "flatten": "7-flattening.fut_soacs"}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--bin", default="target/release/futhark-ir")
    parser.add_argument("--rounds", type=int, default=3, help="the best of this many counts")
    benchmarks = parser.add_subparsers(required=True)

    speed = benchmarks.add_parser("speed")
    speed.set_defaults(benchmark=compare_speed)
    speed.add_argument("futhark", metavar="FUTHARK", help="a compiler of the dumps' version")
    speed.add_argument("folders", metavar="FOLDERS", type=Path, nargs="+")
    speed.add_argument("--count", type=int, default=10, help="how many dumps to time")
    speed.add_argument("--min", type=float, default=20, help="the smallest geometric mean that passes")

    gain = benchmarks.add_parser("gain")
    gain.set_defaults(benchmark=compare_gain)
    gain.add_argument("-n", type=int, default=2_000_000, help="the argument of the examples")

    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        return args.benchmark(Path(scratch), args)


def compare_speed(scratch: Path, args: argparse.Namespace) -> int:
    dumps = [dump for folder in args.folders for dump in folder.rglob("raw.fut_soacs")]
    ratios: list[float] = []
    for dump in sorted(dumps, key=lambda dump: dump.stat().st_size, reverse=True):
        if len(ratios) == args.count:
            break
        compiler = [args.futhark, "dev", "-s", dump]
        if subprocess.run(compiler, capture_output=True, check=False).returncode != 0:
            print(f"{dump.parent.name:24} the compiler cannot take it", flush=True)
            continue
        ours = best_seconds([args.bin, "opt", dump], b"", scratch / "ours", args.rounds)
        theirs = best_seconds(compiler, b"", scratch / "theirs", args.rounds)
        ratios.append(theirs / ours)
        name = f"{dump.parent.name:24} {dump.stat().st_size // 1000:5} kB"
        print(f"{name} {theirs * 1e3:8.0f} ms / {ours * 1e3:6.1f} ms = {ratios[-1]:6.1f}", flush=True)
    if not ratios:
        sys.exit("there is no raw.fut_soacs that the compiler can take")
    mean = statistics.geometric_mean(ratios)
    print(f"geometric mean: {mean:.1f} times as fast as futhark dev -s")
    return int(mean < args.min)


def compare_gain(scratch: Path, args: argparse.Namespace) -> int:
    listing = subprocess.check_output([args.bin, "opt", "--list-passes"], text=True)
    passes = [line.split()[0] for line in listing.splitlines()]
    all_agree = True
    for name, example in EXAMPLE_OF_PASS.items():
        others = [other for other in passes if other != name]
        without, expected = run_example(EXAMPLES / example, others, scratch, args)
        with_pass, found = run_example(EXAMPLES / example, passes, scratch, args)
        all_agree &= found == expected
        row = f"{name:16} {without * 1e3:8.1f} ms / {with_pass * 1e3:8.1f} ms = {without / with_pass:6.2f}"
        print(row if found == expected else f"{row}  the results differ", flush=True)
    return int(not all_agree)


def run_example(example: Path, passes: list[str], scratch: Path, args: argparse.Namespace) -> tuple[float, bytes]:
    """The seconds that the executable takes, and its results."""
    executable, results = scratch / "example", scratch / "results"
    subprocess.run([args.bin, "build", example, "--passes", ",".join(passes), "-o", executable], check=True)
    return best_seconds([executable], f"{args.n}i64".encode(), results, args.rounds), results.read_bytes()


def best_seconds(command: list[str | Path], data: bytes, results: Path, rounds: int) -> float:
    return min(cpu_seconds(command, data, results, status=0) for _ in range(rounds))


if __name__ == "__main__":
    sys.exit(main())
