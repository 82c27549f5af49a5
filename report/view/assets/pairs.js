// Two runs side by side: the page, and its paired rows. Only some pages of rows are held.

const sideNames = ["old", "new"], comparisonPoll = 1000;
const pairSigns = { alike: "", changed: "≠", missing: "−", extra: "+" };
const pairWords = { alike: "Alike", changed: "Changed", missing: "Only in the old run", extra: "Only in the new run" };

/** @type {ComparisonStatus} */
let comparison = { version: "", sides: [], levels: [], level: "", ready: false, rows: 0, differences: 0, connections: [] };
/** @type {(() => void)[]} */
const comparisonWatchers = [];
/**
 * A page is undefined while it is on its way.
 * @type {Map<number, PairedRow[] | undefined>}
 */
let pairPages = new Map();
/** @type {WeakMap<PairedRow, HTMLElement>} */
let pairNodes = new WeakMap();
/** How far both columns are scrolled to the right. */
let pairPan = 0;
let pairsPending = false;
const pairScroller = new Scroller(drawPairsSoon);
const nextComparison = latestOnly(), nextStep = latestOnly();

const pairParams = () => address.pick("level", "connection");
const chosenPair = () => Math.min(Number(address.get("row")) || 0, comparison.rows - 1);

/** @param {number} row counts from 0 */
function choosePair(row) {
  address.set({ row: Math.max(0, Math.min(row, comparison.rows - 1)) });
  pairScroller.reveal(chosenPair());
}

/** @param {number} row */
function pairAt(row) {
  const page = Math.floor(row / rowsPerPage), pages = pairPages;
  if (!pages.has(page) && [...pages.values()].filter((rows) => !rows).length < pagesAtOnce) {
    pages.set(page, undefined);
    attempt(async () => {
      /** @type {PairedRow[]} */
      let rows = [];
      try {
        rows = await api("pairs", { ...pairParams(), open: address.get("open"), from: page * rowsPerPage, count: rowsPerPage });
      } finally {
        pages.set(page, rows);
        const farthest = [...pages.keys()].sort((a, b) => Math.abs(b - page) - Math.abs(a - page))[0];
        if (pages.size > pagesHeld) pages.delete(farthest);
        drawPairsSoon();
      }
    });
  }
  return pages.get(page)?.[row % rowsPerPage];
}

function drawPairsSoon() {
  if (pairsPending) return;
  pairsPending = true;
  requestAnimationFrame(() => {
    pairsPending = false;
    drawPairs();
  });
}

/** @param {PairedRow} pair */
function pairView({ kind, sides }) {
  const [old, now] = sides.map((row, side) => el(`.half.${sideNames[side]}.${row ? "" : "vacant"}`, { role: "gridcell" },
    row ? rowView(row, { isMember: false, opens: false, isOpen: false }) : `not in the ${sideNames[side]} run`));
  return el(`.pair.is-${kind}`, { role: "row" }, old, el(".sign", { role: "gridcell", title: pairWords[kind] }, pairSigns[kind]), now);
}

function drawPairs() {
  const { sheet, node: grid } = pairScroller;
  pairScroller.resize(comparison.rows);
  const first = Math.floor(pairScroller.top), end = Math.min(comparison.rows, Math.ceil(pairScroller.top + pairScroller.span));
  const pairs = Array.from({ length: Math.max(0, end - first) }, (_, i) => pairAt(first + i));
  if (pairs.flatMap((pair) => pair?.sides ?? []).map((row) => row && measureCells(row)).includes(true)) pairNodes = new WeakMap();
  const nodes = pairs.map((pair, i) => {
    const node = pair ? pairNodes.get(pair) ?? pairView(pair) : el(".pair", { role: "row" });
    if (pair) pairNodes.set(pair, node);
    return Object.assign(node, { id: `pair-${first + i}`, ariaRowIndex: String(first + i + 1), ariaSelected: String(first + i === chosenPair()) });
  });
  // A row that is put back between a press and its release would lose the click.
  if (nodes.length !== sheet.children.length || nodes.some((node, i) => node !== sheet.children[i])) fill(sheet, nodes);
  sheet.style.setProperty("--shift", `${Math.round((first - pairScroller.top) * lineHeight)}px`);
  grid.ariaRowCount = String(comparison.rows);
  grid.setAttribute("aria-activedescendant", `pair-${chosenPair()}`);
  panPairs(0);
}

/** @param {number} pixels moves both columns sideways */
function panPairs(pixels) {
  const halves = findAll(pairScroller.sheet, ".half:not(.vacant)");
  const room = Math.max(0, ...halves.map((half) => (half.firstElementChild?.clientWidth ?? 0) - pairPan - half.clientWidth));
  pairPan = Math.max(0, pixels > 0 ? Math.min(pairPan + pixels, Math.max(pairPan, room)) : pairPan + pixels);
  pairScroller.sheet.style.setProperty("--pan", `${pairPan}px`);
  for (const half of halves) half.scrollLeft = pairPan;
}

/** @param {KeyboardEvent} event */
function pressInPairs(event) {
  const row = chosenPair(), page = Math.max(1, Math.floor(pairScroller.span) - 1);
  const next = { ArrowDown: row + 1, ArrowUp: row - 1, PageDown: row + page, PageUp: row - page, Home: 0, End: Infinity }[event.key];
  const pan = { ArrowRight: 80, ArrowLeft: -80 }[event.key];
  if (event.altKey || event.metaKey) return;
  if (next !== undefined) choosePair(next);
  else if (pan) panPairs(pan);
  else if (event.key === "Enter") focusPairFields();
  else return;
  event.preventDefault();
}

function pairsPane() {
  const grid = pairScroller.node, note = el(".rows-note", { role: "status" });
  Object.assign(grid, { id: "pairs", tabIndex: 0, role: "grid", ariaLabel: "The two runs" });
  grid.addEventListener("keydown", pressInPairs);
  grid.addEventListener("wheel", (event) => panPairs(event.deltaX || (event.shiftKey ? event.deltaY : 0)), { passive: true });
  grid.addEventListener("click", ({ target }) => {
    const row = target instanceof Element && target.closest(".pair")?.ariaRowIndex;
    const header = target instanceof Element && target.closest(".group-tab")?.getAttribute("data-name");
    if (row) choosePair(Number(row) - 1);
    if (header) address.toggle("open", header);
  });
  comparisonWatchers.push(() => {
    const { problem, rows, sides } = comparison, read = Math.min(...sides.map(({ progress }) => progress));
    fill(note, !problem && !rows && el("p.muted", comparison.ready ? "There is nothing to show." : read < 1 ? `Reading, ${Math.floor(100 * read)}%` : "Comparing…"));
  });
  address.watch(["row"], () => comparison.ready && pairScroller.reveal(chosenPair()));
  address.watch(["open"], () => (pairPages = new Map()));
  address.watch(["row", "open"], drawPairsSoon);
  return el(".rows", grid, note);
}

/**
 * Goes to the nearest difference after a row, or before it.
 * @param {number} row
 * @param {boolean} [backward]
 */
async function stepToDifference(row, backward) {
  /** @type {number} */
  const found = await api("difference", { ...pairParams(), [backward ? "before" : "from"]: backward ? row : row + 1 }, { signal: nextStep() });
  if (found >= 0) choosePair(found);
  else tell(comparison.differences ? `There is no ${backward ? "earlier" : "later"} difference.` : "There is no difference.");
}

/** Keeps up with the comparison, which starts over when a capture or a decoder changes. */
async function followComparison() {
  const signal = nextComparison();
  takeComparison({ ...comparison, version: "", ready: false, rows: 0, differences: 0, problem: "" });
  while (!signal.aborted) {
    /** @type {ComparisonStatus | null} */
    let status;
    try {
      status = await api("comparison", { ...pairParams(), after: comparison.version }, { signal });
    } catch (problem) {
      if (signal.aborted) return;
      const words = problem instanceof TypeError ? "The viewer does not answer. If it has been started again, open the address that it printed." : wordsOfProblem(problem);
      status = wasAborted(problem) ? comparison : { ...comparison, version: "lost", problem: words };
    }
    if (status && status.version !== comparison.version) takeComparison(status);
    await pause(comparison.ready || comparison.problem ? comparisonPoll : searchPoll);
  }
}

/** @param {ComparisonStatus} status */
function takeComparison(status) {
  comparison = status;
  pairPages = new Map();
  pairScroller.resize(status.rows);
  if (status.ready && status.rows) choosePair(address.get("row") ? chosenPair() : status.first ?? 0);
  for (const changed of comparisonWatchers) changed();
  drawPairsSoon();
}

/**
 * @param {string} key in the address
 * @param {string} label
 * @param {() => [string, string][]} choices each a value and its words
 * @param {() => string} chosen
 * @param {Params} resets what else a choice changes
 */
function pairChooser(key, label, choices, chosen, resets) {
  const select = document.createElement("select");
  Object.assign(select, { id: key, ariaLabel: label, title: label });
  select.addEventListener("change", () => {
    address.set({ [key]: select.value, ...resets }, { step: true });
    pairScroller.node.focus();
  });
  comparisonWatchers.push(() => {
    fill(select, choices().map(([value, words]) => el("option", { value }, words)));
    select.value = chosen();
  });
  return select;
}

/** @type {Command[]} */
const pairCommands = [
  { key: "n", title: "Go to the next difference", run: () => stepToDifference(chosenPair()) },
  { key: "N", title: "Go to the previous difference", run: () => stepToDifference(chosenPair(), true) },
  { key: "1", title: "Go to the first difference", run: () => choosePair(comparison.first ?? 0) },
  { key: "l", title: "Choose the level", run: () => document.getElementById("level")?.focus() },
  { key: "c", title: "Show only this row's connection, or all again", run: followPair },
  { key: "o", title: "Open the old run in the viewer, at this row", run: () => openInViewer(0) },
  { key: "O", title: "Open the new run in the viewer, at this row", run: () => openInViewer(1) },
  { key: "Escape", title: "Go back to the rows", run: () => pairScroller.node.focus() },
  { key: "?", title: "Show this help", run: showPairHelp },
];

function followPair() {
  const pair = pairAt(chosenPair());
  const [old = -1, now = -1] = pair?.sides.map((row) => row?.event) ?? [];
  const connection = address.get("connection") ? "" : pair?.connection;
  if (!pair) return undefined;
  return attempt(async () => {
    /** @type {number} */
    const row = await api("row", { level: address.get("level"), connection, [old < 0 ? "new" : "old"]: old < 0 ? now : old });
    address.set({ connection, row }, { step: true });
  });
}

function showPairHelp() {
  showDialog("Keys", el(".help", keyList("Anywhere", pairCommands.map(({ key = "", title }) => [key, title])), keyList("In the rows", [
    ["↑ ↓ PgUp PgDn Home End", "Select a row"], ["→ ←", "Scroll both columns sideways"], ["Enter", "Go to the row's fields"],
  ])));
}

function comparisonBars() {
  const verdict = el("span", { id: "verdict" }), facts = el("span.muted", { id: "facts" }), names = el(".pair-names"), banner = el(".banner", { role: "alert" });
  comparisonWatchers.push(() => {
    const { sides, ready, differences, rows, problem, alike, notes } = comparison;
    document.title = `${sides.map(({ name }) => name).join(" and ")} · ibscript diff`;
    fill(verdict, ready && (alike ? badge("pass", "alike") : badge("fail", "different")));
    fill(facts, ready && `${number(differences)} of ${plural(rows, "row")} ${differences === 1 ? "differs" : "differ"}`);
    fill(names, sides.map(({ name, frames }, side) =>
      el("", el("span.muted", sideNames[side]), el("b", name), el("span.muted", plural(frames, "frame")), viewerLink(side))));
    fill(banner, problem && el("pre.notice.error", { id: "problem", tabindex: 0 }, problem),
      notes?.map((note) => el(".notice.info", note)),
      sides.map(({ name, warning }) => warning && el(".notice.warning", `${name} was read only in part: ${warning}`)));
  });
  const [next, previous] = pairCommands.map(({ title, key, run }, i) =>
    button(i ? "↑ Previous" : "↓ Next", ({ detail: clicks }) => {
      if (clicks) pairScroller.node.focus();
      attempt(run);
    }, { id: i ? "previous" : "next", title: `${title} (${key})` }));
  return [
    el("header.titlebar", el("span.wordmark", "ibscript"), el("h1", "diff"), verdict,
      pairChooser("level", "The level", () => comparison.levels.map((name) => [name, name]), () => address.get("level") || comparison.level, { row: "", connection: "" }),
      pairChooser("connection", "The connection", connectionChoices, () => address.get("connection"), { row: "" }),
      previous, next, facts, el(".spring"), themeButton(), button("?", showPairHelp, { "aria-label": "Help", title: "Help (?)" })),
    banner, names,
  ];
}

/** @returns {[string, string][]} */
function connectionChoices() {
  return [["", "All connections"], ...comparison.connections.map(({ id, name, differences }) =>
    /** @type {[string, string]} */ ([String(id), differences ? `${name} (${plural(differences, "difference")})` : name]))];
}

function startComparison() {
  const lower = tabbedPane("pair");
  document.body.append(el(".viewer.two-runs", comparisonBars(), el(".stack", pairsPane(), splitter(lower, "height"), lower), toastBox));
  showChosenPanels();
  listenToKeys(pairCommands);
  pairScroller.node.focus();
  address.watch(Object.keys(pairParams()), followComparison);
  return followComparison();
}
