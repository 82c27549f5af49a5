// Shortcuts, and the help that lists them.

const fixedKeys = {
  "In the rows": [
    ["↑ ↓ PgUp PgDn Home End", "Select a row; with Shift, a range"],
    ["→ ←", "Fold a row open into its packets, or shut; else scroll"],
    ["Enter", "Go to the row's fields"],
  ],
  "In the fields": [["↑ ↓ → ←", "Select a field; open or close a header"], ["Enter Shift+F10", "Open the field's menu"]],
  "In the filter box": [
    ["Enter", "Show only the matches"],
    ["Shift+Enter", "Find the next match, and keep all rows"],
    ["↓ ↑ Tab", "Choose a completion, and take it"],
  ],
};

/** @type {(title: string, lines: string[][]) => Node} */
const keyList = (title, lines) => el("", el("h3", title),
  el("dl", lines.map(([keys, words]) => [el("dt", keys.split(" ").map((key) => el("kbd", key))), el("dd", words)])));

function showHelp() {
  const anywhere = commandList.flatMap(({ key, title }) => (key ? [[key, title]] : [])).sort(([a], [b]) => a.length - b.length || a.localeCompare(b, "en"));
  showDialog("Keys", el(".help", keyList("Anywhere", anywhere), el("", Object.entries(fixedKeys).map(([title, lines]) => keyList(title, lines)),
    el("p.muted", "Click a header's name in a row for all its fields. Right-click a cell or a field for its menu."))));
}

/** @param {Command[]} commands */
function listenToKeys(commands) {
  addEventListener("keydown", (event) => {
    const typing = event.target instanceof Element && event.target.closest("input, textarea, select, dialog");
    const modified = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
    const command = commands.find(({ key }) => key === event.key);
    if (!command || typing || modified || event.defaultPrevented) return;
    event.preventDefault();
    attempt(command.run);
  });
}

addCommand({ key: "?", title: "Show this help", run: showHelp });
addCommand({ key: "Escape", title: "Stop a search; go back to the rows", run: () => {
  focusRows();
  return stopSearching();
} });
