import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";

/** Brings the window back to an empty state between tests. */
export const RESET_KEY = "F9";
/** Opens the notification centre. */
export const NOTIFICATIONS_KEY = "F7";

const THEMES = { dark: "Dark Modern", light: "Light Modern" };

const SETTINGS = {
  // Nothing may reach for the network, or pop up by itself.
  "chat.disableAIFeatures": true,
  "extensions.autoCheckUpdates": false,
  "extensions.autoUpdate": false,
  "extensions.ignoreRecommendations": true,
  "git.enabled": false,
  "json.schemaDownload.enable": false,
  "telemetry.telemetryLevel": "off",
  "workbench.enableExperiments": false,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
  // Every new folder asks whether it is trusted.
  "security.workspace.trust.startupPrompt": "always",
  // An edit stays unsaved.
  "files.autoSave": "off",
  "files.hotExit": "off",
  // The driver reads the page, so text must be in the page, once, and hold still.
  "terminal.integrated.gpuAcceleration": "off",
  "editor.stickyScroll.enabled": false,
  "editor.scrollBeyondLastLine": false,
  "editor.minimap.enabled": false,
  "workbench.reduceMotion": "on",
  "workbench.colorTheme": THEMES.dark,
  "workbench.preferredDarkColorTheme": THEMES.dark,
  "workbench.preferredLightColorTheme": THEMES.light,
  "diffEditor.useInlineViewWhenSpaceIsLimited": false,
  // In a screenshot, a hover then leaves the hints above it in view.
  "editor.hover.above": false,
  // The driver's keys must work in a terminal too.
  "terminal.integrated.commandsToSkipShell": ["runCommands", "notifications.showList"],
};

const KEYBINDINGS = [
  { key: NOTIFICATIONS_KEY, command: "notifications.showList" },
  {
    key: RESET_KEY,
    command: "runCommands",
    args: {
      commands: [
        "workbench.action.closeQuickOpen",
        // A notification centre that was opened empty keeps drawing cleared entries, unless it is shown again first.
        "notifications.showList",
        "notifications.clearAll",
        "workbench.action.terminal.killAll",
        "workbench.debug.viewlet.action.removeAllBreakpoints",
        "workbench.action.closePanel",
        "workbench.action.revertAndCloseActiveEditor",
      ],
    },
  },
];

export async function writeProfile(dataFolder: string): Promise<void> {
  const user = join(dataFolder, "User");
  await mkdir(user, { recursive: true });
  await writeFile(join(user, "settings.json"), JSON.stringify(SETTINGS));
  await writeFile(join(user, "keybindings.json"), JSON.stringify(KEYBINDINGS));
  // When this file appears later, VS Code changes from watching its folder to watching it, and may end up with neither.
  await writeMachineSettings(dataFolder, {});
}

export async function writeMachineSettings(dataFolder: string, settings: object): Promise<void> {
  const machine = join(dataFolder, "Machine");
  await mkdir(machine, { recursive: true });
  await writeFile(join(machine, "settings.json"), JSON.stringify(settings));
}
