// The search box and the menus, which every list obeys.

/**
 * The findings are narrowed to trace, unless that is -1. Traffic shows that one too, and otherwise the last that was chosen.
 * Both index the report's traces.
 * @type {{words: string[], kind: string, trace: number, traffic: number}}
 */
const filter = { words: [], kind: "", trace: -1, traffic: 0 };

/** @type {(() => void)[]} */
const filterListeners = [];

/** @param {...(string | undefined)} texts */
function matches(...texts) {
  if (!filter.words.length) return true;
  const all = texts.join(" ").toLowerCase();
  return filter.words.every((word) => all.includes(word));
}

/**
 * filtered returns an element that is drawn afresh whenever some parts of the filter change.
 * @param {(keyof typeof filter)[]} parts
 * @param {() => Child} draw
 */
function filtered(parts, draw) {
  const node = el("");
  let drawnFor = "";
  const redraw = () => {
    const state = JSON.stringify(parts.map((part) => filter[part]));
    if (state !== drawnFor) fill(node, draw());
    drawnFor = state;
  };
  filterListeners.push(redraw);
  redraw();
  return node;
}

/** @param {Partial<typeof filter>} changes */
function setFilter(changes) {
  Object.assign(filter, changes);
  rememberTrace();
  for (const redraw of filterListeners) redraw();
}

// The history keeps the choice of trace over a reload, also once the address has moved on to another part of the page.
function rememberTrace() {
  const { trace, traffic } = filter;
  if (history.state?.trace !== trace || history.state.traffic !== traffic) history.replaceState({ trace, traffic }, "");
}

function recallTrace() {
  const { trace, traffic } = history.state ?? {};
  if (report.traces[traffic]) setFilter({ trace: report.traces[trace] ? trace : -1, traffic });
}

const clearFilter = () => setFilter({ words: [], kind: "", trace: -1 });

function searchBox() {
  const box = el("input", { id: "search", type: "search", placeholder: "Search ( / )", "aria-label": "Search the report" });
  const words = () => box.value.toLowerCase().split(/\s+/).filter(Boolean);
  box.addEventListener("input", () => setFilter({ words: words() }));
  filterListeners.push(() => {
    if (words().length !== filter.words.length) box.value = filter.words.join(" ");
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === box || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    box.focus();
  });
  return box;
}

/**
 * menu is a <select> of [value, label] pairs, which keeps showing the value that is current.
 * @template T
 * @param {string} id
 * @param {string} label
 * @param {[T, string][]} choices
 * @param {() => T} current
 * @param {(value: T) => void} onchoose
 */
function menu(id, label, choices, current, onchoose) {
  const select = el("select", { id, "aria-label": label, autocomplete: "off" }, choices.map(([, name]) => el("option", name)));
  select.addEventListener("change", () => onchoose(choices[select.selectedIndex][0]));
  filterListeners.push(() => {
    select.selectedIndex = choices.findIndex(([value]) => value === current());
  });
  return select;
}

/**
 * @param {string} all the name of the choice that narrows nothing
 * @param {(string | undefined)[]} kinds
 */
function kindMenu(all, kinds) {
  /** @type {[string, string][]} */
  const choices = [["", all]];
  for (const kind of new Set(kinds)) if (kind) choices.push([kind, kind]);
  return choices.length > 2 && menu("kind", "Kind to show", choices, () => filter.kind, (kind) => setFilter({ kind }));
}

/**
 * The findings and the traffic each have a menu of traces. Either chooses for both, and puts the choice in the address.
 * @param {"trace" | "traffic"} part
 */
function traceMenu(part) {
  /** @type {[number, string][]} */
  const choices = report.traces.map((trace, i) => [i, trace.path]);
  if (part === "trace") choices.unshift([-1, "All traces"]);
  return report.traces.length > 1 && menu(`of-${part}`, "Trace to show", choices, () => filter[part], (trace) => {
    history.replaceState(null, "", trace < 0 ? "#findings" : `#trace-${report.traces[trace].number}`);
    setFilter({ trace, traffic: trace < 0 ? filter.traffic : trace });
  });
}

const nothingMatches = () => el("p.empty", { role: "status" }, "Nothing here matches. ", button("Clear the filter", clearFilter));
