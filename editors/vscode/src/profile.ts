// The Profile command.
import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";
import type { Profiled, Shown } from "../webview/profile/data";
import { execute, ifTrusted } from "./commands";
import type { EntryPoint } from "./input";
import { withoutLinks } from "./messages";
import { Panel } from "./panel";
import { Shading } from "./profile-shading";
import type { Result, Runner } from "./run";

export const PROFILE_COMMAND = "futhark-ir.profile";

export class Profiler {
  private readonly panel: Panel<Shown>;
  private readonly shading: Shading;

  constructor(
    context: vscode.ExtensionContext,
    private readonly runner: Runner,
  ) {
    this.panel = new Panel(context, "profile");
    this.shading = new Shading(context);
  }

  /** Profiles the entry point that a code lens names, or else one of the active document. */
  profile(client: LanguageClient, target?: EntryPoint): Promise<void> {
    return ifTrusted(client, "profile", async () => {
      const { argument, heading } = await this.runner.invocation(client, target);
      const dump = await vscode.workspace.openTextDocument(vscode.Uri.parse(argument.uri));
      const [version, title] = [dump.version, withoutLinks(`Profiling ${argument.entry}`)];
      this.shading.clear();
      try {
        const result = await execute<Result & Profiled>(client, title, PROFILE_COMMAND, argument);
        const { profile, sources, output } = result;
        this.runner.write(heading, result, output);
        this.panel.show(`Profile of ${argument.entry}`, dump.uri, { profile, sources, heading });
        if (dump.version === version) {
          this.shading.show(dump.uri, result);
        }
      } catch (error) {
        this.runner.showFailure(heading, error);
      }
    });
  }
}
