// Packs the extension with the given server binary inside: `tsx package.ts SERVER VSIX [PLATFORM]`.
import { statSync } from "node:fs";
import { copyFile, cp, mkdir, rm, writeFile } from "node:fs/promises";
import { basename } from "node:path";
import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";
import { assemblyGrammar } from "./syntax/assembly";
import { grammar } from "./syntax/grammar";

const [server, vsix, platform] = process.argv.slice(2);
if (server === undefined || vsix === undefined) {
  throw new Error("usage: tsx package.ts SERVER VSIX [PLATFORM]");
}

await rm("dist", { recursive: true, force: true });
await mkdir("dist");
await build({
  entryPoints: ["src/extension.ts"],
  // VS Code loads extensions as CommonJS.
  outfile: "dist/extension.cjs",
  bundle: true,
  platform: "node",
  target: "node20",
  external: ["vscode"],
});
await build({
  entryPoints: ["webview/**/main.ts", "webview/**/main.css"],
  outbase: "webview",
  outdir: "dist/webview",
  bundle: true,
  target: "es2022",
});
await writeFile("dist/futhark-ir.tmLanguage.json", JSON.stringify(grammar));
await writeFile("dist/assembly.tmLanguage.json", JSON.stringify(assemblyGrammar));
// The copy, the archive and the installation all keep the executable bit.
await copyFile(server, `dist/${basename(server)}`);
await cp("../../examples", "dist/examples", {
  recursive: true,
  filter: (path) => !statSync(path).isFile() || path.includes(".fut_"),
});
await copyFile("../../LICENSE", "dist/LICENSE");
await createVSIX({
  packagePath: vsix,
  ...(platform !== undefined && { target: platform }),
  dependencies: false,
  allowMissingRepository: true,
  skipLicense: true,
});
