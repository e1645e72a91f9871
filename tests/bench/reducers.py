#!/usr/bin/env python3
"""Sets `futhark-ir reduce` beside C-Vise, on SOACS dumps that crash the Futhark compiler.

Each BUG is a folder with prog.fut_soacs, and a bug.json that has the "pipeline" and what the crash "says". Both reducers
get the same test and all cores. C-Vise gets ten times as long as `reduce` took.
"""

import argparse
import json
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

TIMES_AS_LONG = 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("futhark", metavar="FUTHARK", type=Path)
    parser.add_argument("bugs", metavar="BUG", type=Path, nargs="+")
    parser.add_argument("--bin", default="target/release/futhark-ir", type=Path)
    args = parser.parse_args()
    for bug in args.bugs:
        with tempfile.TemporaryDirectory() as scratch:
            compare(bug, Path(scratch), args)


def compare(bug: Path, scratch: Path, args: argparse.Namespace) -> None:
    facts, program, test = json.loads((bug / "bug.json").read_text()), scratch / "prog.fut_soacs", scratch / "test"
    compile_it = shlex.join([str(args.futhark.absolute()), "dev", f"--{facts['pipeline']}", program.name])
    test.write_text(f"#!/bin/sh\n{compile_it} 2>&1 > /dev/null | grep -qF {shlex.quote(facts['says'])}\n")
    test.chmod(0o755)
    shutil.copyfile(bug / program.name, program)
    before, start = statements(program), time.monotonic()
    subprocess.run([args.bin, "reduce", program, "--test", test, "-o", scratch / "ours"], check=True, capture_output=True)
    seconds = time.monotonic() - start

    command = ["cvise", "--not-c", "--n", str(os.cpu_count()), test, program.name]
    with subprocess.Popen(command, cwd=scratch, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True) as cvise:
        try:
            cvise.wait(seconds * TIMES_AS_LONG)
        except subprocess.TimeoutExpired:
            os.killpg(cvise.pid, signal.SIGKILL)
    ours, theirs = statements(scratch / "ours"), statements(program)
    print(f"{bug.name}: {before} statements; reduce leaves {ours} in {seconds:.1f} s, and C-Vise {theirs}", flush=True)


def statements(program: Path) -> int:
    return program.read_text().count("let {")


if __name__ == "__main__":
    main()
