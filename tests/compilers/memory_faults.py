#!/usr/bin/env python3
"""Seeds faults of a memory pass in real GPU dumps, and counts how many `run --memory` and Oclgrind each catch.

DUMPS holds folders with opt.fut_gpu_mem and program.json, of FUTHARK's version. A fault counts if the dump still passes
`check`, and the compiler's OpenCL executable then gives another result, or Oclgrind reports something. It needs an OpenCL
platform, such as PoCL, and `oclgrind`.
"""

import argparse
import os
import random
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path

from convert import cases_of, gives_result, run

ALLOCATION = re.compile(r"let \{(\S+) : mem@(device|shared)\} =\s+alloc\(([^,]+),")
# The interpreter's defaults. With them, small inputs reach every version of a program and fill several blocks.
SIZES = {"thread-block-size": 16, "grid-size": 8, "tile-size": 4, "reg-tile-size": 2, "threshold": 32}
FLAGS = [f"--default-{name}={size}" for name, size in SIZES.items()]
OCLGRIND_REPORT = re.compile(r"data race|Invalid (read|write)")

Case = dict[str, str]


@dataclass
class Finding:
    name: str
    kind: str
    by_us: bool
    by_oclgrind: bool


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("futhark", metavar="FUTHARK")
    parser.add_argument("dumps", metavar="DUMPS", type=Path)
    parser.add_argument("--bin", default="target/release/futhark-ir")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--each", type=int, default=2, help="the most faults of one kind in one dump")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--longest", type=int, default=1500, help="leave out dumps with more lines")
    parser.add_argument("--keep", type=Path, help="a folder for the faulty dumps that count")
    parser.add_argument("--min", type=float, default=95)
    args = parser.parse_args()

    dumps = [it for it in sorted(args.dumps.rglob("opt.fut_gpu_mem")) if it.read_text().count("\n") <= args.longest]
    with ThreadPoolExecutor(args.jobs) as pool:
        findings = [it for some in pool.map(lambda dump: list(try_faults(dump, args)), dumps) for it in some]
    for kind in [*Counter(it.kind for it in findings), ""]:
        own = [it for it in findings if kind in it.kind]
        ours, theirs = sum(it.by_us for it in own), sum(it.by_oclgrind for it in own)
        print(f"{kind or 'all':8} {len(own):4} faults: --memory catches {ours}, Oclgrind {theirs}")
    raise SystemExit(not findings or 100 * sum(it.by_us for it in findings) < args.min * len(findings))


def try_faults(dump: Path, args: argparse.Namespace) -> Iterator[Finding]:
    text, name = dump.read_text(), str(dump.parent.relative_to(args.dumps))
    case = max((it for it in cases_of(dump) if "output" in it), key=lambda it: len(it["input"]), default=None)
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "program.fut_gpu_mem"
        faults = [(kind, it) for kind, seed in KINDS.items() for it in pick(seed(text), f"{args.seed} {name}", program, args)]
        program.write_text(text)
        if case is None or not faults or really(program, case, args) != (False, False):
            return
        for number, (kind, faulty) in enumerate(faults):
            program.write_text(faulty)
            is_wrong, by_oclgrind = really(program, case, args) or (False, False)
            if is_wrong or by_oclgrind:
                finding = Finding(name, kind, is_caught(program, case, args), by_oclgrind)
                print(finding, flush=True)
                if args.keep:
                    (args.keep / f"{name.replace('/', '+')}.{kind}{number}.fut_gpu_mem").write_text(faulty)
                yield finding


def pick(faults: Iterator[str], seed: str, program: Path, args: argparse.Namespace) -> list[str]:
    """Some of the faulty texts that are well typed."""

    def is_well_typed(faulty: str) -> bool:
        program.write_text(faulty)
        return run(args.bin, "check", program).returncode == 0

    shuffled = list(faults)
    random.Random(seed).shuffle(shuffled)
    return list(islice(filter(is_well_typed, shuffled), args.each))


def merged_blocks(text: str) -> Iterator[str]:
    for earlier, later in pairwise(ALLOCATION.finditer(text)):
        if earlier[2] == later[2]:
            yield text[: later.end()] + re.sub(rf"\b{re.escape(later[1])}\b", earlier[1], text[later.end() :])


def shrunk_allocations(text: str) -> Iterator[str]:
    half = f"half_{max(map(int, re.findall(r'_([0-9]+)', text)), default=0) + 1}"
    for it in ALLOCATION.finditer(text):
        halving = f"let {{{half} : i64}} = sdiv64({it[3]}, 2i64)\n"
        yield text[: it.start()] + halving + text[it.start() : it.start(3)] + half + text[it.end(3) :]


def dropped_offsets(text: str) -> Iterator[str]:
    """The arrays of one block get the place that they have in the first thread."""
    threads = {name for pair in re.findall(r"\(~(\S+?)\)|[(,] ?(\S+) < ", text) for name in pair if name}
    for block in ALLOCATION.findall(text):
        annotation = re.compile(rf"@ {re.escape(block[0])} ->\s+\{{offset: [^;]*")
        faulty = annotation.sub(lambda it: re.sub(r"[^\s(),]+", lambda w: "0i64" if w[0] in threads else w[0], it[0]), text)
        if faulty != text:
            yield faulty


KINDS: dict[str, Callable[[str], Iterator[str]]] = {
    "merged": merged_blocks,
    "shrunk": shrunk_allocations,
    "offset": dropped_offsets,
}


def really(program: Path, case: Case, args: argparse.Namespace) -> tuple[bool, bool] | None:
    """Whether the executable is wrong, and whether Oclgrind reports anything. `None` if that cannot be found out."""
    executable = program.with_suffix("")
    try:
        if run(args.futhark, "dev", "--backend=opencl", program).returncode != 0:
            return None
        checked = run("oclgrind", "--data-races", "--max-errors", "1", executable, *FLAGS, "-e", case["entry"], stdin=case["input"])
        return not gives_result(args.futhark, executable, case, *FLAGS), bool(OCLGRIND_REPORT.search(checked.stderr))
    except subprocess.TimeoutExpired:
        return None


def is_caught(program: Path, case: Case, args: argparse.Namespace) -> bool:
    plain, checked = (run(args.bin, "run", *flag, "-e", case["entry"], program, stdin=case["input"]) for flag in ([], ["--memory"]))
    return (plain.returncode, checked.returncode) == (0, 1)


if __name__ == "__main__":
    main()
