import { Editor } from "./editor";
import { Workbench } from "./workbench";

// Starting VS Code is slow, so all tests share one window.
export const workbench = new Workbench();
export const editor = new Editor(workbench);
