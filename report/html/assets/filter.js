// The search box and the filters, which every list obeys.

const filter = { words: [], kind: "", trace: -1, listeners: [] };

function matches(...texts) {
  if (!filter.words.length) return true;
  const all = texts.join(" ").toLowerCase();
  return filter.words.every((word) => all.includes(word));
}

// filtered returns an element that is drawn afresh whenever the filter changes.
function filtered(draw) {
  const node = el("");
  const redraw = () => fill(node, draw());
  filter.listeners.push(redraw);
  redraw();
  return node;
}

function setFilter(changes) {
  Object.assign(filter, changes);
  for (const redraw of filter.listeners) redraw();
}

function clearFilter() {
  document.getElementById("search").value = "";
  for (const menu of document.querySelectorAll(".filters select")) menu.selectedIndex = 0;
  setFilter({ words: [], kind: "", trace: -1 });
}

function searchBox() {
  const box = el("input", {
    id: "search", type: "search", placeholder: "Search ( / )", "aria-label": "Search the report",
    oninput: () => setFilter({ words: box.value.toLowerCase().split(/\s+/).filter(Boolean) }),
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === box || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    box.focus();
  });
  return box;
}

// menu is a <select> of [value, label] pairs.
function menu(id, label, choices, onchoose) {
  return el("select", { id, "aria-label": label, onchange: (event) => onchoose(choices[event.target.selectedIndex][0]) },
    choices.map(([, name]) => el("option", name)));
}

function kindMenu(all, kinds) {
  const choices = [["", all], ...[...new Set(kinds)].filter(Boolean).map((kind) => [kind, kind])];
  return choices.length > 2 && menu("kind", "Kind to show", choices, (kind) => setFilter({ kind }));
}

const nothingMatches = () => el("p.empty", { role: "status" }, "Nothing here matches. ", button("Clear the filter", clearFilter));
