#!/usr/bin/env python3
"""Times `futhark-ir run` against executables from the Futhark compiler's C back end.

Each folder in PROGRAMS holds one program: opt.fut_soacs, which is interpreted; opt.fut_seq_mem, which the
compiler builds; and speed.json, with the "entry" and the "inputs" as `futhark dataset` takes them.
smaller-inputs.json, beside this script, replaces the inputs of the programs that it names.

All times are CPU times, so that other work on the machine counts for little. The interpreter's is that of its
process, less that of one that stops at the last byte of the input. The executable's is what one more run adds.
"""

import argparse
import json
import re
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

EXTRA_RUNS = 10
SMALLER_INPUTS: dict[str, str] = json.loads(Path(__file__).with_name("smaller-inputs.json").read_text())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("programs", metavar="PROGRAMS", type=Path)
    parser.add_argument("futhark", metavar="FUTHARK", help="a compiler of the dumps' version")
    parser.add_argument("--bin", default="target/release/futhark-ir")
    parser.add_argument("--match", default="", help="only names that match this regular expression")
    parser.add_argument("--rounds", type=int, default=3, help="the best of this many counts")
    parser.add_argument("--max", type=float, default=50, help="the largest geometric mean that passes")
    args = parser.parse_args()

    folders = [spec.parent for spec in sorted(args.programs.glob("*/speed.json"))]
    folders = [folder for folder in folders if re.search(args.match, folder.name)]
    if not folders:
        parser.error("no program matches")
    ratios: list[float] = []
    all_agree = True
    for folder in folders:
        with tempfile.TemporaryDirectory() as scratch:
            ours, theirs, agree = measure(folder, Path(scratch), args)
        ratios.append(ours / theirs)
        all_agree &= agree
        row = f"{folder.name:12} {ours * 1e3:8.1f} ms / {theirs * 1e3:6.2f} ms = {ratios[-1]:6.1f}"
        print(row if agree else f"{row}  the results differ", flush=True)
    mean = statistics.geometric_mean(ratios)
    print(f"geometric mean: {mean:.1f} times the run time of futhark c")
    return int(mean > args.max or not all_agree)


def measure(folder: Path, scratch: Path, args: argparse.Namespace) -> tuple[float, float, bool]:
    """The seconds that the interpreter and the executable take, and whether their results agree."""
    call = json.loads((folder / "speed.json").read_text())
    inputs = SMALLER_INPUTS.get(folder.name, "").split() or call["inputs"]
    data = subprocess.check_output([args.futhark, "dataset", "-b", *(f"--generate={it}" for it in inputs)])
    subprocess.run([args.futhark, "dev", "--backend=c", shutil.copy(folder / "opt.fut_seq_mem", scratch)], check=True)

    options = ["-e", call["entry"], "-b"]
    our_results, their_results = scratch / "ours", scratch / "theirs"
    interpreter = [args.bin, "run", folder / "opt.fut_soacs", *options]
    executable = [scratch / "opt", *options, "-r"]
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
    comparison = subprocess.run([args.futhark, "datacmp", our_results, their_results], capture_output=True)
    return ours - our_overhead, (theirs - their_overhead) / EXTRA_RUNS, comparison.returncode == 0


def cpu_seconds(command: list[str | Path], data: bytes, results: Path, status: int) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with results.open("wb") as output:
        done = subprocess.run(command, input=data, stdout=output, stderr=subprocess.PIPE)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode != status:
        sys.exit(f"{' '.join(map(str, command))} exited with {done.returncode}:\n{done.stderr.decode(errors='replace')}")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


if __name__ == "__main__":
    sys.exit(main())
