// Starts "ibscript lsp", which does all the work.
"use strict";

const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** @type {LanguageClient | undefined} */
let client;

/** @param {vscode.FileSystemWatcher} files */
async function start(files) {
  const settings = vscode.workspace.getConfiguration("ibscript");
  const command = settings.get("path", "") || "ibscript";
  const args = ["lsp", ...settings.get("arguments", /** @type {string[]} */ ([]))];
  client = new LanguageClient("ibscript", "ibscript", { command, args }, {
    // Another extension may have claimed .star for its own language.
    documentSelector: [{ language: "ibscriptdec" }, { language: "ibscriptstar" }, { scheme: "file", pattern: "**/*.star" }],
    initializationOptions: { sample: settings.get("sample", "") },
    synchronize: { configurationSection: "ibscript", fileEvents: files },
  });
  try {
    await client.start();
  } catch (error) {
    void vscode.window.showErrorMessage(`"${command} lsp" did not start. Install ibscript, or set ibscript.path. ${error}`);
  }
}

async function deactivate() {
  if (client?.isRunning()) {
    await client.stop();
  }
}

/** @param {vscode.ExtensionContext} context */
async function activate(context) {
  const files = vscode.workspace.createFileSystemWatcher("**/*.{star,dec}");
  let started = start(files);
  const restart = () => {
    const again = () => start(files);
    started = started.then(deactivate).then(again, again);
  };
  context.subscriptions.push(
    files,
    vscode.commands.registerCommand("ibscript.restart", restart),
    vscode.workspace.onDidGrantWorkspaceTrust(restart),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("ibscript.path") || change.affectsConfiguration("ibscript.arguments")) {
        restart();
      }
    }),
  );
  await started;
}

module.exports = { activate, deactivate };
