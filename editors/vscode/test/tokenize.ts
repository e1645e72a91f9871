import { readFile } from "node:fs/promises";
import oniguruma from "vscode-oniguruma";
import textmate from "vscode-textmate";
import { grammar } from "../syntax/grammar";

await oniguruma.loadWASM(await readFile(new URL(import.meta.resolve("vscode-oniguruma/release/onig.wasm"))));
const registry = new textmate.Registry({
  onigLib: Promise.resolve(oniguruma),
  loadGrammar: () => Promise.resolve(null),
});
const loaded = await registry.addGrammar(textmate.parseRawGrammar(JSON.stringify(grammar), "grammar.json"));

/** The text and innermost scope of each token, from VS Code's own engine. Plain text has the scope "". */
export function tokenize(text: string): [text: string, scope: string][] {
  let state = textmate.INITIAL;
  return text.split("\n").flatMap((line) => {
    const { tokens, ruleStack } = loaded.tokenizeLine(line, state);
    state = ruleStack;
    return tokens.map(({ startIndex, endIndex, scopes }): [string, string] => [
      line.slice(startIndex, endIndex).trim(),
      scopes
        .slice(1)
        .at(-1)
        ?.replace(/\.futhark-ir$/, "") ?? "",
    ]);
  });
}
