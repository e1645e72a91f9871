import { Editor } from "./editor";
import { Panel } from "./panel";
import { Workbench } from "./workbench";

// Starting VS Code is slow, so all tests share one window.
export const workbench = new Workbench();
export const editor = new Editor(workbench);
/** The editor to the right of that one, or the right side of a diff. */
export const beside = new Editor(workbench, 1);
export const panel = new Panel(workbench);
