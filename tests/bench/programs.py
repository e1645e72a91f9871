"""The benchmark programs, and the arguments that name them.

Each folder in PROGRAMS holds one program: opt.fut_soacs; opt.fut_seq_mem and opt.fut_mc_mem, which the compiler
builds; and speed.json, with the "entry" and the "inputs" as `futhark dataset` takes them.
"""

import argparse
import json
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

DUMPS = {"c": "opt.fut_seq_mem", "multicore": "opt.fut_mc_mem"}


@dataclass
class Program:
    folder: Path
    futhark: str
    entry: str
    inputs: list[str]

    @property
    def soacs(self) -> Path:
        return self.folder / "opt.fut_soacs"

    def dataset(self) -> bytes:
        return subprocess.check_output([self.futhark, "dataset", "-b", *(f"--generate={it}" for it in self.inputs)])

    def build_with_compiler(self, backend: str, scratch: Path) -> Path:
        dump = Path(shutil.copy(self.folder / DUMPS[backend], scratch))
        subprocess.run([self.futhark, "dev", f"--backend={backend}", dump], check=True)
        return dump.with_suffix("")

    def agree(self, results: Path, other: Path) -> bool:
        compare = [self.futhark, "datacmp", results, other]
        return subprocess.run(compare, capture_output=True, check=False).returncode == 0


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, epilog=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("programs", metavar="PROGRAMS", type=Path)
    parser.add_argument("futhark", metavar="FUTHARK", help="a compiler of the dumps' version")
    parser.add_argument("--bin", default="target/release/futhark-ir")
    parser.add_argument("--match", default="", help="only names that match this regular expression")
    parser.add_argument("--rounds", type=int, default=3, help="the best of this many counts")
    return parser


def chosen(args: argparse.Namespace) -> list[Program]:
    specs = [spec for spec in sorted(args.programs.glob("*/speed.json")) if re.search(args.match, spec.parent.name)]
    if not specs:
        raise SystemExit("no program matches")
    return [Program(spec.parent, args.futhark, **json.loads(spec.read_text())) for spec in specs]
