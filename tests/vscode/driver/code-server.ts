import assert from "node:assert/strict";
import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import { Compiler } from "./compiler";
import { pathFromEnvironment } from "./environment";
import { writeMachineSettings, writeProfile } from "./profile";
import { eventually } from "./wait";

const SERVE = [
  "--bind-addr=127.0.0.1:0",
  "--auth=none",
  "--disable-telemetry",
  "--disable-update-check",
  "--disable-getting-started-override",
  "--disable-proxy",
  "--ignore-last-opened",
];

/** VS Code, served on a loopback port, with the packed extension installed in a clean profile under `root`. */
export class CodeServer {
  private log = "";
  private readonly closed: Promise<unknown>;

  private constructor(
    readonly home: string,
    readonly compiler: Compiler,
    private readonly data: string,
    private readonly child: ChildProcess,
  ) {
    this.closed = once(child, "close");
    // Ctrl+C does not reach another process group.
    process.once("exit", () => {
      this.kill();
    });
    for (const stream of [child.stdout, child.stderr]) {
      stream?.on("data", (chunk: Buffer) => (this.log += chunk.toString()));
    }
  }

  static async start(root: string): Promise<CodeServer> {
    const program = pathFromEnvironment("CODE_SERVER");
    // Paths under this need quoting in a shell and escaping in a URI. The profile stays outside it, since
    // conda-forge's launcher splits its arguments at spaces.
    const home = join(root, "it's é");
    const data = join(root, "data");
    const profile = ["--user-data-dir", data, "--extensions-dir", join(home, "extensions")];
    const compiler = await Compiler.create(root);
    const env = {
      CC: `'${compiler.path}'`,
      HOME: home,
      SHELL: "/bin/bash",
      LANG: "C.UTF-8",
      // Some packages of code-server start whichever Node comes first, and need the one beside them.
      PATH: [dirname(program), process.env.PATH].join(delimiter),
      EXTENSIONS_GALLERY: "{}",
    };
    await writeProfile(data);
    await promisify(execFile)(program, [...profile, "--install-extension", pathFromEnvironment("VSIX")], {
      env,
    });
    // In a process group of its own, it can be stopped with everything that it has started.
    return new CodeServer(
      home,
      compiler,
      data,
      spawn(program, [...profile, ...SERVE], { env, detached: true }),
    );
  }

  url(): Promise<string> {
    return eventually(() => {
      const url = /listening on (http:\S+)/.exec(this.log)?.[1];
      assert(url, `code-server did not start:\n${this.log}`);
      return Promise.resolve(url);
    });
  }

  async writeMachineSettings(settings: Record<string, unknown>): Promise<void> {
    await writeMachineSettings(this.data, settings);
  }

  async stop(): Promise<void> {
    this.kill();
    await this.closed;
  }

  private kill(): void {
    const { pid, exitCode, signalCode } = this.child;
    if (pid !== undefined && exitCode === null && signalCode === null) {
      process.kill(-pid, "SIGKILL");
    }
  }
}
