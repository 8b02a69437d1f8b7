// Tokenizes texts with the grammar, as VS Code does, for the test in src/tools/textmate.rs.
// Reads a JSON list of texts, and prints for each the list of its tokens with their innermost scopes.

import { readFile } from "node:fs/promises";
import { json } from "node:stream/consumers";
import oniguruma from "vscode-oniguruma";
import textmate from "vscode-textmate";

await oniguruma.loadWASM(await readFile(new URL("onig.wasm", import.meta.resolve("vscode-oniguruma"))));
const source = await readFile(new URL("syntaxes/gcs.tmLanguage.json", import.meta.url), "utf8");
const registry = new textmate.Registry({ onigLib: Promise.resolve(oniguruma), loadGrammar: async () => null });
const grammar = await registry.addGrammar(JSON.parse(source));

/**
 * @param {string} text
 * @returns {Generator<[string, string]>}
 */
function* tokenize(text) {
  let state = textmate.INITIAL;
  for (const [number, line] of text.split("\n").entries()) {
    if (number > 0) yield ["\n", ""];
    const { tokens, ruleStack } = grammar.tokenizeLine(line, state);
    for (const token of tokens) yield [line.slice(token.startIndex, token.endIndex), token.scopes.at(-1) ?? ""];
    state = ruleStack;
  }
}

const texts = /** @type {string[]} */ (await json(process.stdin));
console.log(JSON.stringify(texts.map((text) => [...tokenize(text)])));
