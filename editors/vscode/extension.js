// Starts `gcs lsp`, and talks to it over standard input and output.

const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** @type {LanguageClient | undefined} */
let client;

/** @returns {Promise<void>} */
async function activate() {
  const command = vscode.workspace.getConfiguration("gcs").get("path", "gcs");
  client = new LanguageClient("gcs", "gcs", { command, args: ["lsp"] }, { documentSelector: [{ language: "gcs" }] });
  try {
    await client.start();
  } catch {
    client = undefined;
    vscode.window.showErrorMessage(`Cannot start "${command} lsp". Install gcs, or give its full path in gcs.path.`);
  }
}

/** @returns {Promise<void>} */
async function deactivate() {
  await client?.stop();
}

module.exports = { activate, deactivate };
