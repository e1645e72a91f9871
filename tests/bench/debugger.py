#!/usr/bin/env python3
"""Times a run under the debugger against a plain one, and steps back at its end and at places along it.

Times are those that a user waits, from the start of the process or from the request.
"""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path

import programs
import usage
from client import Connection, Json
from programs import Program

MOST_SLOWDOWN, MOST_SECONDS_BACK = 3, 0.2
PAUSES, STEPS_BACK = 4, 3


class Adapter(Connection):
    def __init__(self, binary: str, launch: Json) -> None:
        super().__init__(binary, "dap")
        self.request("initialize", {})
        self.request("launch", {**launch, "stopAtEnd": True})

    def request(self, command: str, arguments: Json) -> float:
        self.last_id += 1
        return self.post({"seq": self.last_id, "type": "request", "command": command, "arguments": arguments})

    def go(self, command: str) -> tuple[float, Json]:
        """The seconds until the run stops, and the event that says so."""
        start = self.request(command, {"threadId": 1})
        end, event = self.wait_for(lambda body: b'"event":"stopped"' in body)
        return end - start, event["body"]

    def slowest_step_back(self) -> float:
        return max(self.go("stepBack")[0] for _ in range(STEPS_BACK))


def main() -> int:
    parser = programs.argument_parser(__doc__)
    parser.add_argument("--dump", default="opt.fut_soacs", help="the name of the dump in each folder")
    args = parser.parse_args()
    ratios, steps_back = zip(*(compare(program, args) for program in programs.chosen(args)), strict=True)
    print(f"geometric mean: {statistics.geometric_mean(ratios):.1f} times a plain run, and at most {max(ratios):.1f}")
    print(f"slowest step back: median {statistics.median(steps_back) * 1e3:.0f} ms, and at most {max(steps_back) * 1e3:.0f} ms")
    return int(max(ratios) > MOST_SLOWDOWN or max(steps_back) > MOST_SECONDS_BACK)


def compare(program: Program, args: argparse.Namespace) -> tuple[float, float]:
    data, dump = program.dataset(), program.folder / args.dump
    plain = usage.best([usage.measure([args.bin, "run", dump, "-e", program.entry, "-b"], data) for _ in range(args.rounds)])
    with tempfile.TemporaryDirectory() as scratch:
        (Path(scratch) / "input").write_bytes(data)
        launch = {"program": str(dump.resolve()), "entry": program.entry, "inputFile": f"{scratch}/input"}
        seconds, back, stops, megabytes = map(min, zip(*(debug(args.bin, launch) for _ in range(args.rounds)), strict=True))
    print(
        f"{program.folder.name:12} {stops / 1e6:6.0f} million steps {seconds * 1e3:6.0f} ms / {plain.seconds * 1e3:6.0f} ms ="
        f" {seconds / plain.seconds:4.1f}, back in {back * 1e3:4.0f} ms, {megabytes:4.0f} MB",
        flush=True,
    )
    return seconds / plain.seconds, back


def debug(binary: str, launch: Json) -> tuple[float, float, int, float]:
    """The seconds of the run and of the slowest step back, the steps of the run, and the megabytes held at its end."""
    start = time.perf_counter()
    with Adapter(binary, launch) as adapter:
        _, end = adapter.go("configurationDone")
        seconds, megabytes = time.perf_counter() - start, adapter.megabytes()
        back = adapter.slowest_step_back()
        adapter.go("reverseContinue")
        for _ in range(PAUSES):
            adapter.request("continue", {"threadId": 1})
            time.sleep(seconds / (PAUSES + 2))
            adapter.go("pause")
            back = max(back, adapter.slowest_step_back())
    return seconds, back, end["time"], megabytes


if __name__ == "__main__":
    sys.exit(main())
