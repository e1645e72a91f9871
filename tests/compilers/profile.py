#!/usr/bin/env python3
"""Holds the thresholds, launches and host reads of `futhark-ir profile` against the log of the compiler's OpenCL executable.

Each of DUMPS holds folders with opt.fut_gpu_mem and program.json, of FUTHARK's version. The longest case of each entry point
runs with the default thresholds, with all of them true, with all of them false, and with each one true alone. It needs an
OpenCL platform, such as PoCL.
"""

import argparse
import json
import re
import shutil
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from convert import cases_of, last_line, run
from memory_faults import FLAGS, Case

# To the executable, a setting of 0 means the default.
ALWAYS, NEVER = 1, 2**31 - 1
COMPARISON = re.compile(r"^Compared (\S+) <= (-?\d+): (true|false)\.$", re.MULTILINE)
EVENT = re.compile(r"^Event: (\S+)$", re.MULTILINE)
# A kernel is named after the tag of its flat index. Of a scan's stages, the first stands for the launch.
KERNEL = re.compile(r"(?:^|\.)(seg(?:map|red|hist|scan)|scan_stage1|gpuseq)\w*?_(\d+)$")
HOST_READ = "copy_scalar_from_dev"
# The code generator gives each `gpu` a new tag, so these are counted together.
SINGLE_THREADS = "gpu"


@dataclass
class Observed:
    # By name: the least and the greatest value, and how often the comparison was true and false.
    thresholds: dict[str, tuple[int, int, int, int]]
    # By the tag of the kernel's flat index.
    launches: Counter[str]
    host_reads: int


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("futhark", metavar="FUTHARK")
    parser.add_argument("folders", metavar="DUMPS", type=Path, nargs="+")
    parser.add_argument("--bin", default="target/release/futhark-ir")
    parser.add_argument("--every", type=int, default=1, help="a fixed sample of one in so many")
    args = parser.parse_args()

    totals: Counter[str] = Counter()
    for folder in args.folders:
        for dump in sorted(folder.rglob("opt.fut_gpu_mem")):
            if zlib.crc32(str(dump.relative_to(folder)).encode()) % args.every == 0 and "~" in dump.read_text():
                totals += compare(dump, args)
    for what, count in sorted(totals.items()):
        print(f"{count:6} {what}")
    raise SystemExit(not totals["dumps agree"] or totals["dumps differ"] > 0)


def compare(dump: Path, args: argparse.Namespace) -> Counter[str]:
    cases = sorted((case for case in cases_of(dump) if "error" not in case), key=lambda case: len(case["input"]))
    tags = set(re.findall(r"\(~\S+_(\d+)\)", dump.read_text()))
    totals: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        program = Path(shutil.copy(dump, folder))
        if not cases or run(args.futhark, "dev", "--backend=opencl", program).returncode != 0:
            return Counter(["dumps have no case, or cannot be built"])
        for case in {case["entry"]: case for case in cases}.values():
            for params in settings(program, case, args):
                options = ["-e", case["entry"], *(f"--param={name}={value}" for name, value in params.items())]
                real = run(program.with_suffix(""), "-n", "-L", "-P", *FLAGS, *options, stdin=case["input"] + "\n")
                if real.returncode != 0:
                    totals["runs fail in the executable"] += 1
                    continue
                profiled = run(args.bin, "profile", "--format=json", program, *options, stdin=case["input"])
                theirs, unseen = of_log(real.stderr, tags)
                ours = of_profile(profiled.stdout) if profiled.returncode == 0 else last_line(profiled)
                if ours != theirs:
                    print(f"{dump} {' '.join(options)}\n  ours:   {ours}\n  theirs: {theirs}", flush=True)
                totals["runs agree" if ours == theirs else "runs differ"] += 1
                totals += unseen + Counter(
                    {
                        "launches": theirs.launches.total(),
                        "host reads": theirs.host_reads,
                        "comparisons are true": sum(it[2] for it in theirs.thresholds.values()),
                        "comparisons are false": sum(it[3] for it in theirs.thresholds.values()),
                    }
                )
    verdict = "differ" if totals["runs differ"] else "agree" if totals["launches"] else "launch nothing"
    print(f"{dump.parent}: {verdict}", flush=True)
    return totals + Counter([f"dumps {verdict}"])


def settings(program: Path, case: Case, args: argparse.Namespace) -> Iterator[dict[str, int]]:
    listed = run(args.bin, "run", "--print-params", program).stdout
    names = re.findall(rf"^({re.escape(case['entry'])}\.\S+) \(threshold\)$", listed, re.MULTILINE)
    yield {}
    if names:
        yield dict.fromkeys(names, ALWAYS)
        yield dict.fromkeys(names, NEVER)
    if len(names) > 1:
        yield from ({**dict.fromkeys(names, NEVER), name: ALWAYS} for name in names)


def of_profile(output: str) -> Observed:
    profile = json.loads(output)
    launches: Counter[str] = Counter()
    for kernel in profile["kernels"]:
        launches[(kernel["flat_index"] or SINGLE_THREADS).rpartition("_")[2]] += kernel["launches"]
    thresholds = {it["name"]: (it["least"], it["greatest"], it["taken"], it["not_taken"]) for it in profile["thresholds"]}
    return Observed(thresholds, launches, profile["host_reads"])


def of_log(log: str, tags: set[str]) -> tuple[Observed, Counter[str]]:
    """What the dump shows, and the other events."""
    comparisons: dict[str, list[tuple[int, bool]]] = {}
    for name, value, way in COMPARISON.findall(log):
        comparisons.setdefault(name, []).append((int(value), way == "true"))
    thresholds = {
        name: (min(runs)[0], max(runs)[0], sum(way for _, way in runs), sum(not way for _, way in runs))
        for name, runs in comparisons.items()
    }
    observed, unseen = Observed(thresholds, Counter(), 0), Counter[str]()
    for event in EVENT.findall(log):
        kernel = KERNEL.search(event)
        if event == HOST_READ:
            observed.host_reads += 1
        elif kernel and kernel[1] == "gpuseq":
            observed.launches[SINGLE_THREADS] += 1
        elif kernel and kernel[2] in tags:
            observed.launches[kernel[2]] += 1
        else:
            unseen["events are no kernel of the dump: " + re.sub(r".*\.|_\d+b?", "", event)] += 1
    return observed, unseen


if __name__ == "__main__":
    main()
