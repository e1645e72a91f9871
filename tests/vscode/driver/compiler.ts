import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { eventually } from "./wait";

const SCRIPT = `#!/bin/sh
if [ -e "$0.stalls" ]; then
  sleep 600 &
  echo $! > "$0.partial"
  mv "$0.partial" "$0.child"
  wait
fi
if [ -e "$0.fails" ]; then
  cat "$0.fails" >&2
  exit 1
fi
exec cc "$@"
`;

/** The system's C compiler behind a script that can stall it, with a child process as cc1 is. */
export class Compiler {
  private constructor(readonly path: string) {}

  static async create(folder: string): Promise<Compiler> {
    const path = join(folder, "cc");
    await writeFile(path, SCRIPT, { mode: 0o755 });
    return new Compiler(path);
  }

  async whileFailing(message: string, work: () => Promise<void>): Promise<void> {
    await writeFile(`${this.path}.fails`, message);
    await work().finally(() => rm(`${this.path}.fails`));
  }

  /** Once `start` has led to a compiler that runs, `cancel` must end it and its child. */
  async expectCancelled(start: () => Promise<void>, cancel: () => Promise<void>): Promise<void> {
    await writeFile(`${this.path}.stalls`, "");
    try {
      await start();
      const child = await eventually(async () => {
        const pid = (await readFile(`${this.path}.child`, "utf8")).trim();
        assert(isRunning(pid));
        return pid;
      });
      await cancel();
      await eventually(() => {
        assert(!isRunning(child), "the compiler's child still runs");
        return Promise.resolve();
      });
    } finally {
      await rm(`${this.path}.stalls`);
    }
  }
}

/** An orphan that has ended may stay listed, with the state Z. */
function isRunning(pid: string): boolean {
  const processes = execFileSync("ps", ["-A", "-o", "pid=,stat="], { encoding: "utf8" });
  return new RegExp(`^\\s*${pid} +[^Z ]`, "m").test(processes);
}
