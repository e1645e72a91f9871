"""A language client that notes when each message arrives."""

import json
import queue
import re
import subprocess
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

Json = Any

REQUEST_FAILED = -32803
CAPABILITIES = {
    "workspace": {"applyEdit": True},
    "textDocument": {
        "completion": {"completionItem": {"snippetSupport": True, "documentationFormat": ["markdown"]}},
        "foldingRange": {"rangeLimit": 5000, "lineFoldingOnly": True},
        "documentSymbol": {"hierarchicalDocumentSymbolSupport": True},
    },
    "general": {"positionEncodings": ["utf-16"]},
}


class Connection:
    """To a subcommand that speaks in framed JSON."""

    def __init__(self, binary: str, subcommand: str) -> None:
        self.server = subprocess.Popen([binary, subcommand], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.arrivals: queue.SimpleQueue[tuple[float, bytes]] = queue.SimpleQueue()
        self.last_id = 0
        threading.Thread(target=self.read, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.server.kill()
        self.server.wait()

    def post(self, message: Json) -> float:
        """Returns when the first byte was sent."""
        body = json.dumps(message).encode()
        frame, start = b"Content-Length: %d\r\n\r\n%b" % (len(body), body), time.perf_counter()
        self.server.stdin.write(frame)
        self.server.stdin.flush()
        return start

    def wait_for(self, is_wanted: Callable[[bytes], bool]) -> tuple[float, Json]:
        """Other messages are dropped unparsed, since parsing a large one would hold up the reader."""
        while True:
            arrival, body = self.arrivals.get(timeout=120)
            if is_wanted(body):
                return arrival, json.loads(body)

    def megabytes(self) -> float:
        status = Path(f"/proc/{self.server.pid}/status").read_text()
        return int(re.search(r"VmRSS:\s*(\d+)", status)[1]) * 1024 / 1e6

    def read(self) -> None:
        while header := self.server.stdout.readline():
            body = self.server.stdout.read(int(header.split()[1]) + 2)[2:]
            self.arrivals.put((time.perf_counter(), body))


class Client(Connection):
    def __init__(self, binary: str) -> None:
        super().__init__(binary, "lsp")
        self.ask("initialize", {"capabilities": CAPABILITIES})
        self.notify("initialized", {})

    def notify(self, method: str, params: Json, **more: Json) -> float:
        return self.post({"jsonrpc": "2.0", "method": method, "params": params, **more})

    def send(self, method: str, params: Json) -> float:
        self.last_id += 1
        return self.notify(method, params, id=self.last_id)

    def ask(self, method: str, params: Json) -> tuple[float, Json]:
        """The seconds until the answer, and its result. A refusal has none."""
        start = self.send(method, params)
        end, response = self.wait_for(lambda body: body.endswith(b'"id":%d}' % self.last_id))
        if "error" in response and response["error"]["code"] != REQUEST_FAILED:
            raise RuntimeError(f"{method}: {response['error']['message']}")
        return end - start, response.get("result")


class Buffer:
    """An open dump. Each change waits for its diagnostics, and returns the seconds that they took."""

    def __init__(self, client: Client, uri: str, text: str) -> None:
        self.client, self.uri, self.version = client, uri, 1
        document = {"uri": uri, "languageId": "futhark-ir", "version": self.version, "text": text}
        self.seconds_to_open = self.wait(client.notify("textDocument/didOpen", {"textDocument": document}))

    def replace(self, start: tuple[int, int], end: tuple[int, int], text: str) -> float:
        self.version += 1
        params = {
            "textDocument": {"uri": self.uri, "version": self.version},
            "contentChanges": [{"range": {"start": position(*start), "end": position(*end)}, "text": text}],
        }
        return self.wait(self.client.notify("textDocument/didChange", params))

    def close(self) -> None:
        self.client.notify("textDocument/didClose", {"textDocument": {"uri": self.uri}})

    def params(self, line: int, column: int, lines: int = 0) -> Json:
        """What any request needs about a place, or about so many lines from there."""
        return {
            "textDocument": {"uri": self.uri},
            "position": position(line, column),
            "range": {"start": position(line, column), "end": position(line + lines, column)},
            "context": {"includeDeclaration": True, "triggerKind": 1, "diagnostics": []},
            "newName": "renamed",
        }

    def wait(self, start: float) -> float:
        def is_current(body: bytes) -> bool:
            return b"publishDiagnostics" in body[:80] and body.endswith(b'"version":%d}}' % self.version)

        end, message = self.client.wait_for(is_current)
        self.errors = [it for it in message["params"]["diagnostics"] if it["severity"] == 1]
        return end - start


def position(line: int, column: int) -> Json:
    return {"line": line, "character": column}
