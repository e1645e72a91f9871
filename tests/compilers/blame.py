#!/usr/bin/env python3
"""Runs `futhark-ir blame` on many SOACS dumps, and counts its verdicts by pass.

PROGRAMS holds dumps with test blocks, or folders with raw.fut_soacs and program.json, as the corpus does.
"""

import argparse
import json
import os
import subprocess
import tempfile
import zlib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

from convert import cases_of


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("futhark", metavar="FUTHARK")
    parser.add_argument("programs", metavar="PROGRAMS", type=Path)
    parser.add_argument("--bin", default="target/release/futhark-ir")
    parser.add_argument("--pipelines", default="seq-mem,mc-mem,gpu-mem")
    parser.add_argument("--count", type=int, help="a fixed sample of so many programs")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--reduce", metavar="DIR", type=Path, help="for a reproducer of each fault")
    args = parser.parse_args()

    dumps = [it for it in args.programs.rglob("raw.fut_soacs") if cases_of(it)] or args.programs.glob("*.fut_soacs")
    dumps = sorted(dumps, key=lambda it: zlib.crc32(str(it.relative_to(args.programs)).encode()))[: args.count]
    with ThreadPoolExecutor(args.jobs) as pool:
        outcomes = Counter(pool.map(lambda pair: blame(*pair, args), product(dumps, args.pipelines.split(","))))
    for outcome, count in outcomes.most_common():
        print(f"{count:5} {outcome}")


def blame(dump: Path, pipeline: str, args: argparse.Namespace) -> str:
    name = f"{dump.relative_to(args.programs).with_suffix('')}.{pipeline}".replace("/", "+")
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "program.fut_soacs"
        program.write_text(test_blocks(dump) + dump.read_text())
        command = [args.bin, "blame", program, "--pipeline", pipeline, "--futhark", args.futhark, "--format", "json"]
        command += ["--reduce", args.reduce / name] if args.reduce else []
        # The C compiler would take most of the time.
        environment = {**os.environ, "CFLAGS": "-O0 -std=c99"}
        done = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    if done.returncode not in (0, 1):
        print(json.dumps({"name": name, "error": done.stderr[-500:]}) + "\n", end="", flush=True)
        return "cannot judge"
    finding = json.loads(done.stdout)
    print(json.dumps({"name": name, **finding}) + "\n", end="", flush=True)
    return f"{finding['verdict']} in {finding['pass']}" if finding["pass"] else "none"


def test_blocks(dump: Path) -> str:
    def block(case: dict[str, str]) -> str:
        given, wanted = (" ".join(case[key].split()) for key in ("input", "output"))
        return f"-- ==\n-- entry: {case['entry']}\n-- input {{ {given} }} output {{ {wanted} }}\n\n"

    return "".join(block(case) for case in cases_of(dump) if "output" in case)


if __name__ == "__main__":
    main()
