#!/usr/bin/env python3
"""Drives the language server over stdio on any dumps without errors, and prints Markdown tables.

edits     the time from an edit to its diagnostics, at the first, the middle and the last statement
requests  the time of requests at statements all over the file
memory    the resident memory after many edits, and after many opens and closes (Linux only)

Times are milliseconds from the first byte sent to the last byte received.
"""

import argparse
import math
import random
import re
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from client import Buffer, Client

SCREENFUL = 60
# What VS Code asks for.
AFTER_AN_EDIT = "inlayHint semanticTokens/full foldingRange documentSymbol codeLens documentLink codeAction"
STATEMENT = "let {typed_999999999 : i32} = add32(1i32, 2i32)"

Row = dict[str, float]


@dataclass
class Dump:
    path: Path
    text: str
    lines: list[str]
    # The lines that start with `let`.
    statements: list[int]

    @staticmethod
    def read(path: Path) -> "Dump":
        text = path.read_text()
        lines = text.split("\n")
        return Dump(path, text, lines, [i for i, line in enumerate(lines) if re.match(r"\s*let \{[^}]", line)])

    def open(self, client: Client) -> Buffer:
        return Buffer(client, self.path.absolute().as_uri(), self.text)

    def ends_and_middle(self) -> list[int]:
        return [self.statements[0], self.statements[len(self.statements) // 2], self.statements[-1]]

    def spread(self, count: int) -> list[int]:
        return self.statements[:: math.ceil(len(self.statements) / count)]

    def indent(self, line: int) -> int:
        return self.lines[line].index("let")

    def binder(self, line: int) -> tuple[int, int]:
        return line, self.indent(line) + len("let {")

    def start(self, line: int) -> int:
        """The first line of the statement, which may be that of its provenance."""
        return line - self.lines[line - 1].lstrip().startswith('"')

    def last_name(self, line: int) -> tuple[int, int]:
        """The last variable on the statement's first two lines, which is mostly an operand."""
        for number in (line + 1, line):
            before_strings = self.lines[number].split('"')[0]
            if names := list(re.finditer(r"_\d+(?=[\s,)\]}[]|$)", before_strings)):
                return number, len(before_strings[: names[-1].start()].encode("utf-16-le")) // 2
        return self.binder(line)


def main() -> None:
    benchmarks = {"edits": edits, "requests": requests, "memory": memory}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument("dumps", metavar="DUMP", type=Path, nargs="+")
    parser.add_argument("--bin", default="target/release/futhark-ir")
    parser.add_argument("--against", metavar="BIN", help="take turns with this binary, and give its figures in brackets")
    parser.add_argument("--rounds", type=int, default=1, help="give the median of so many runs")
    args = parser.parse_args()

    binaries = [args.bin, args.against] if args.against else [args.bin]
    for index, path in enumerate(args.dumps):
        dump = Dump.read(path)
        rounds = [[benchmarks[args.benchmark](dump, binary) for binary in binaries] for _ in range(args.rounds)]
        row, *others = [medians(runs) for runs in zip(*rounds, strict=True)]
        if index == 0:
            print(f"| Dump | {' | '.join(row)} |\n|---|{'--:|' * len(row)}")
        figures = (shown(row[name]) + "".join(f" ({shown(other[name])})" for other in others) for name in row)
        print(f"| {path.parent.name} | {' | '.join(figures)} |", flush=True)


def medians(rows: Sequence[Row]) -> Row:
    return {name: statistics.median(row[name] for row in rows) for name in rows[0]}


def shown(figure: float) -> str:
    return f"{figure:.1f}" if figure < 100 else f"{figure:.0f}"


def edits(dump: Dump, binary: str) -> Row:
    """Each figure is the 95th percentile at the slowest of the three places."""
    opens = []
    for _ in range(3):
        with Client(binary) as client:
            opens.append(dump.open(client).seconds_to_open)
    row = {"Open": min(opens) * 1e3}
    scenarios: dict[str, Callable[[Dump, Buffer, int], Iterator[float]]] = {
        "Change": change_a_name,
        "Type": lambda *place: type_a_line(*place, STATEMENT),
        "Open brace": lambda *place: type_a_line(*place, "let {typed_999999999 : i32} = if true then { let {a_9"),
        "Open quote": lambda *place: type_a_line(*place, 'let {typed_999999999 : i32} = trace("not closed, 1i32)'),
        "During hover": lambda *place: change_during(*place, "hover"),
        "During all": lambda *place: change_during(*place, f"hover {AFTER_AN_EDIT}"),
    }
    with Client(binary) as client:
        buffer = dump.open(client)
        for name, scenario in scenarios.items():
            row[name] = max(percentile_95(list(scenario(dump, buffer, line))) for line in dump.ends_and_middle())
            assert not buffer.errors, f"errors remain after {name}"
    return row


def change_a_name(dump: Dump, buffer: Buffer, line: int) -> Iterator[float]:
    line, column = dump.last_name(line)
    for _ in range(20):
        yield buffer.replace((line, column + 1), (line, column + 1), "9999")
        yield buffer.replace((line, column + 1), (line, column + 5), "")


def type_a_line(dump: Dump, buffer: Buffer, line: int, keys: str) -> Iterator[float]:
    """Types above a statement, with no help from the editor in closing things, and deletes the line again."""
    line, indent = dump.start(line), dump.indent(line)
    yield buffer.replace((line, 0), (line, 0), " " * indent + "\n")
    for column, key in enumerate(keys, indent):
        yield buffer.replace((line, column), (line, column), key)
    yield buffer.replace((line, 0), (line + 1, 0), "")


def change_during(dump: Dump, buffer: Buffer, line: int, methods: str) -> Iterator[float]:
    """Each edit comes up to 100 ms after these requests, which it makes start afresh. None is cancelled."""
    pauses, (line, column) = random.Random(line), dump.binder(line)
    for step in range(40):
        for method in methods.split():
            buffer.client.send(f"textDocument/{method}", buffer.params(line, column, SCREENFUL * (method == "inlayHint")))
        time.sleep(pauses.uniform(0, 0.1))
        yield buffer.replace((line, column), (line, column + step % 2), "" if step % 2 else " ")


def requests(dump: Dump, binary: str) -> Row:
    """The first hover and hints at the slowest of three places, and then the 95th percentile over 100 places."""

    def first(method: str, line: int, lines: int = 0) -> float:
        with Client(binary) as client:
            return client.ask(f"textDocument/{method}", dump.open(client).params(*dump.binder(line), lines))[0] * 1e3

    row = {
        "First hover": max(first("hover", line) for line in dump.ends_and_middle()),
        "First hints": max(first("inlayHint", line, SCREENFUL) for line in dump.ends_and_middle()),
    }
    with Client(binary) as client:
        buffer = dump.open(client)

        def measure(method: str, *places: Callable[[int], tuple[int, int]], lines: int = 0) -> float:
            all_params = [buffer.params(*place(line), lines) for line in dump.spread(100) for place in places]
            # The first round warms up.
            for _ in range(2):
                answers = [client.ask(f"textDocument/{method}", params) for params in all_params]
            assert any(result is not None for _, result in answers), f"{method} has no answers"
            return percentile_95([seconds for seconds, _ in answers])

        row["Hover"] = measure("hover", dump.binder, dump.last_name)
        row["Definition"] = measure("definition", dump.last_name)
        row["Completion"] = measure("completion", dump.last_name, lambda line: (line + 1, dump.indent(line) + 2))
        row["Tokens"] = measure("semanticTokens/range", dump.binder, lines=SCREENFUL)
        row["Hints"] = measure("inlayHint", dump.binder, lines=SCREENFUL)
        row["Highlights"] = measure("documentHighlight", dump.last_name)
        row["Actions"] = measure("codeAction", dump.last_name)
        row["Rename"] = measure("rename", dump.binder, dump.last_name)
    return row


def memory(dump: Dump, binary: str) -> Row:
    """In megabytes. Each edit types a new name, and hints and tokens are asked for now and then."""
    row: Row = {}
    with Client(binary) as client:
        buffer, places = dump.open(client), random.Random(1)
        for step in range(1, 10_001):
            if step % 2:
                line = places.choice(dump.statements)
                start = dump.start(line)
                buffer.replace((start, 0), (start, 0), f"{' ' * dump.indent(line)}{STATEMENT.replace('typed', f'v{step}')}\n")
            else:
                buffer.replace((start, 0), (start + 1, 0), "")
            if step % 50 == 0:
                look_at(buffer, *dump.binder(line))
            if step in (100, 10_000):
                row[f"{step:,} edits"] = client.megabytes()
        for step in range(1, 1_001):
            buffer.close()
            buffer = Buffer(client, f"untitled:{step}{dump.path.suffix}", dump.text)
            if step % 50 == 0:
                look_at(buffer, *dump.binder(line))
            if step in (100, 1_000):
                row[f"{step:,} opens"] = client.megabytes()
    return row


def look_at(buffer: Buffer, line: int, column: int) -> None:
    for method in ("hover", "inlayHint", "semanticTokens/range", "completion"):
        buffer.client.ask(f"textDocument/{method}", buffer.params(line, column, SCREENFUL))


def percentile_95(seconds: list[float]) -> float:
    return sorted(seconds)[math.ceil(0.95 * len(seconds)) - 1] * 1e3


if __name__ == "__main__":
    main()
