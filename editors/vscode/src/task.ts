// The build task, which runs `futhark-ir build` on a saved file.
import * as vscode from "vscode";

// Both must agree with package.json.
const TYPE = "futhark-ir";
// The matcher `$futhark-ir` takes both kinds of path, but it asks the file system, and VS Code drops a problem
// if the answer comes over 100 ms after the task's end.
const PROBLEM_MATCHERS = ["$futhark-ir-relative", "$futhark-ir-absolute"];

/** An option that is left out follows the setting. */
interface Definition extends vscode.TaskDefinition {
  file?: string;
  output?: string;
  optimise?: boolean;
  threads?: boolean;
  checked?: boolean;
  unsafe?: boolean;
  debug?: boolean;
}

export function registerBuildTask(executable: () => string): vscode.Disposable {
  const create = (
    definition: Definition,
    scope: vscode.Task["scope"],
    name: string,
  ): vscode.Task | undefined => {
    const execution = new vscode.ProcessExecution(executable(), commandLine(definition));
    const where = scope ?? vscode.TaskScope.Workspace;
    const task = new vscode.Task(definition, where, name, TYPE, execution, PROBLEM_MATCHERS);
    task.group = vscode.TaskGroup.Build;
    return vscode.workspace.isTrusted ? task : undefined;
  };
  return vscode.tasks.registerTaskProvider(TYPE, {
    provideTasks: () => {
      const task = create({ type: TYPE }, vscode.TaskScope.Workspace, "build the active file");
      return task ? [task] : [];
    },
    resolveTask: ({ definition, scope, name }) => create(definition, scope, name),
  });
}

/** VS Code fills in variables such as `${file}`. */
function commandLine(definition: Definition): string[] {
  const settings = vscode.workspace.getConfiguration("futhark-ir.build");
  const isOn = (option: "optimise" | "threads" | "debug"): boolean | undefined =>
    definition[option] ?? settings.get<boolean>(option);
  const { file = "${file}", output, checked, unsafe } = definition;
  const safety = checked || unsafe ? undefined : settings.get("safety");
  const flags = {
    "--passes=none": !isOn("optimise"),
    "--threads": isOn("threads"),
    "--checked": checked ?? safety === "checked",
    "--unsafe": unsafe ?? safety === "unsafe",
    "-g": isOn("debug"),
  };
  const chosen = Object.entries(flags).flatMap(([flag, isChosen]) => (isChosen ? [flag] : []));
  return ["build", ...chosen, ...(output ? [`--output=${output}`] : []), "--", file];
}
