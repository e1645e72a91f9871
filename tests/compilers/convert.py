#!/usr/bin/env python3
"""Converts SOACS dumps for a real compiler, has it build them, and compares their results with the recorded ones.

DUMPS holds folders with opt.fut_soacs, raw.fut_soacs and program.json, as the corpus's futhark-0.27.1 does. Each dump must
give its results or be refused with the name of a form, and at least --min percent must give their results.
"""

import argparse
import json
import os
import re
import subprocess
import tempfile
import zlib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TIMEOUT = 120
PASSED = "passed"
REFUSAL = re.compile(r"has no counterpart of .*?(?=, which is on|$)|would reject the program: [^,]*", re.MULTILINE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("futhark", metavar="FUTHARK")
    parser.add_argument("dumps", metavar="DUMPS", type=Path)
    parser.add_argument("--bin", default="target/release/futhark-ir")
    parser.add_argument("--every", type=int, default=1, help="a fixed sample of one in so many")
    parser.add_argument("--offset", type=int, default=0, help="which of those samples")
    parser.add_argument("--min", type=float, default=90)
    args = parser.parse_args()

    release = subprocess.check_output([args.futhark, "--version"], text=True).split()[1].rstrip(".")
    dumps = [
        dump
        for dump in sorted(args.dumps.rglob("*.fut_soacs"))
        if zlib.crc32(str(dump.relative_to(args.dumps)).encode()) % args.every == args.offset and cases_of(dump)
    ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        outcomes = list(pool.map(lambda dump: outcome(args.bin, args.futhark, release, dump), dumps))
    for text, count in Counter(outcomes).most_common():
        print(f"{count:5} {text}")
    share = 100 * outcomes.count(PASSED) / len(outcomes)
    print(f"{share:.1f}% of {len(outcomes)} dumps give their results with Futhark {release}")
    raise SystemExit(share < args.min or any(it.startswith("FAILED") for it in outcomes))


def cases_of(dump: Path) -> list[dict[str, str]]:
    record = dump.with_name("program.json")
    return json.loads(record.read_text())["cases"] if record.exists() else []


def outcome(binary: str, futhark: str, release: str, dump: Path) -> str:
    converted = run(binary, "opt", "--passes", "none", "--futhark-version", release, dump)
    if converted.returncode != 0:
        refusal = REFUSAL.search(converted.stderr)
        return f"refused: {refusal[0]}" if refusal else f"FAILED to convert {dump}: {last_line(converted)}"
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "program.fut_soacs"
        program.write_text(converted.stdout)
        if (loaded := run(futhark, "dev", program)).returncode != 0:
            return f"FAILED to load {dump}: {last_line(loaded)}"
        if (built := run(futhark, "dev", "--seq-mem", "--backend=c", program)).returncode != 0:
            return f"the compiler reads {dump}, but cannot build it: {last_line(built)}"
        wrong = [case for case in cases_of(dump) if not gives_result(futhark, program.with_suffix(""), case)]
    return f"the compiler builds {dump}, but `{wrong[0]['entry']}` gives another result" if wrong else PASSED


def gives_result(futhark: str, executable: Path, case: dict[str, str], *flags: str) -> bool:
    done = run(executable, *flags, "-e", case["entry"], stdin=case["input"] + "\n")
    if "error" in case or done.returncode != 0:
        return "error" in case and done.returncode != 0
    found, expected = executable.with_name("found"), executable.with_name("expected")
    found.write_text(done.stdout)
    expected.write_text(case["output"])
    return done.stdout.split() == case["output"].split() or run(futhark, "datacmp", found, expected).returncode == 0


def run(*command: str | Path, stdin: str = "") -> subprocess.CompletedProcess[str]:
    # The C compiler would take most of the time.
    environment = {**os.environ, "CFLAGS": "-O0 -std=c99"}
    return subprocess.run(
        command, input=stdin, capture_output=True, text=True, errors="replace", timeout=TIMEOUT, env=environment, check=False
    )


def last_line(done: subprocess.CompletedProcess[str]) -> str:
    return " ".join(done.stderr.split())[-200:]


if __name__ == "__main__":
    main()
