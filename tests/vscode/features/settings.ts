import { it } from "node:test";
import { editor, workbench } from "../driver";
import { TRIPLE } from "../programs";

export function settings(): void {
  it("follows the server's path, and names one that is wrong", async () => {
    await editor.open("settings.fut_soacs", TRIPLE.replace("3i32", "true"));
    await workbench.setMachineSettings({ "futhark-ir.server.path": "/no/such/server" });
    await workbench.notification(/futhark-ir\.server\.path.*\/no\/such\/server/);
    await editor.expectErrors([]);
    await editor.status(/IR: server is down/).waitFor();
    await workbench.runCommand("Futhark IR: Build");
    await workbench.notification(/the server is not running: it could not be started.*no such file/);
    await workbench.setMachineSettings({});
    await editor.expectErrors(["let {tripled_2 : i32} = mul32(x_1, «true»)"]);
    await editor.status(/IR: soacs/).waitFor();
  });
}
