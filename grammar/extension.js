// Starts `domiknows-lite lsp` for .kb files. Highlighting is declared in package.json, and works without it.
const vscode = require("vscode");

let client;

exports.activate = async (context) => {
  const command = vscode.workspace.getConfiguration().get("domiknowsLite.command");
  let LanguageClient;
  try {
    ({ LanguageClient } = require("vscode-languageclient/node"));
  } catch {
    vscode.window.showWarningMessage(`For more than highlighting, run \`npm install\` in ${context.extensionPath}.`);
    return;
  }
  const imports = vscode.workspace.createFileSystemWatcher("**/*.{kb,owl,rdf,ttl,owx,ofn,omn}");
  context.subscriptions.push(imports);
  client = new LanguageClient(
    "domiknowsLite",
    "domiknows_lite",
    { command, args: ["lsp"] },
    {
      documentSelector: ["file", "untitled"].map((scheme) => ({ scheme, language: "kb" })),
      synchronize: { fileEvents: imports },
    },
  );
  try {
    await client.start();
  } catch {
    vscode.window.showErrorMessage(`\`${command} lsp\` did not start. Install the extra \`lsp\`, and set domiknowsLite.command.`);
  }
};

exports.deactivate = () => (client?.isRunning() ? client.stop() : undefined);
