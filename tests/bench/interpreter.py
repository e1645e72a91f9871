#!/usr/bin/env python3
"""Times `futhark-ir run` against executables from the Futhark compiler's C back end.

smaller-inputs.json, beside this script, replaces the inputs of the programs that it names.

All times are CPU times, so that other work on the machine counts for little. The interpreter's is that of its
process, less that of one that stops at the last byte of the input. The executable's is what one more run adds.
"""

import argparse
import json
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import programs
from programs import Program

EXTRA_RUNS = 10
SMALLER_INPUTS: dict[str, str] = json.loads(Path(__file__).with_name("smaller-inputs.json").read_text())


def main() -> int:
    parser = programs.argument_parser(__doc__)
    parser.add_argument("--max", type=float, default=50, help="the largest geometric mean that passes")
    args = parser.parse_args()

    ratios: list[float] = []
    all_agree = True
    for program in programs.chosen(args):
        with tempfile.TemporaryDirectory() as scratch:
            ours, theirs, agree = measure(program, Path(scratch), args)
        ratios.append(ours / theirs)
        all_agree &= agree
        row = f"{program.folder.name:12} {ours * 1e3:8.1f} ms / {theirs * 1e3:6.2f} ms = {ratios[-1]:6.1f}"
        print(row if agree else f"{row}  the results differ", flush=True)
    mean = statistics.geometric_mean(ratios)
    print(f"geometric mean: {mean:.1f} times the run time of futhark c")
    return int(mean > args.max or not all_agree)


def measure(program: Program, scratch: Path, args: argparse.Namespace) -> tuple[float, float, bool]:
    """The seconds that the interpreter and the executable take, and whether their results agree."""
    program.inputs = SMALLER_INPUTS.get(program.folder.name, "").split() or program.inputs
    data, options = program.dataset(), ["-e", program.entry, "-b"]
    our_results, their_results = scratch / "ours", scratch / "theirs"
    interpreter = [args.bin, "run", program.soacs, *options]
    executable = [program.build_with_compiler("c", scratch), *options, "-r"]
    rounds = [
        (
            cpu_seconds(interpreter, data[:-1], our_results, status=1),
            cpu_seconds(interpreter, data, our_results, status=0),
            cpu_seconds([*executable, "1"], data, their_results, status=0),
            cpu_seconds([*executable, str(1 + EXTRA_RUNS)], data, their_results, status=0),
        )
        for _ in range(args.rounds)
    ]
    our_overhead, ours, their_overhead, theirs = map(min, zip(*rounds))
    return ours - our_overhead, (theirs - their_overhead) / EXTRA_RUNS, program.agree(our_results, their_results)


def cpu_seconds(command: list[str | Path], data: bytes, results: Path, status: int) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with results.open("wb") as output:
        done = subprocess.run(command, input=data, stdout=output, stderr=subprocess.PIPE, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode != status:
        sys.exit(f"{' '.join(map(str, command))} exited with {done.returncode}:\n{done.stderr.decode(errors='replace')}")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


if __name__ == "__main__":
    sys.exit(main())
