// The bar above the rows: the level, the filter box, and what narrows the rows.

const filterInput = document.createElement("input");
const filterProblem = el(".filter-problem", { id: "filter-problem", role: "status" });
const filterMarks = el(".filter-marks", { "aria-hidden": "true" });
const nextFind = latestOnly();
let isFinding = false;

/**
 * Checks a condition, and shows its mistake if it is the one in the box.
 * @param {string} text
 */
async function checkCondition(text) {
  /** @type {CheckAnswer} */
  const answer = text.trim() ? await api("check", { text, level: address.get("level") }) : { start: 0, end: 0, level: levelName() };
  if (text !== filterInput.value) return answer;
  const { problem, start, end } = answer;
  filterInput.ariaInvalid = String(Boolean(problem));
  fill(filterProblem, problem);
  fill(filterMarks, problem && [text.slice(0, start), el("u", text.slice(start, end) || " ")]);
  filterMarks.style.textIndent = `${-filterInput.scrollLeft}px`;
  return answer;
}

/**
 * Returns the changes to the address that lead to another level. The selection stays near its frame.
 * @param {string} name
 * @returns {Params}
 */
function levelChange(name) {
  if (name === levelName()) return {};
  return { level: name === traceStatus.levels[0].name ? "" : name, event: "", to: "" };
}

/**
 * Shows only what matches, on the level that the condition is about.
 * @param {string} text
 */
async function applyFilter(text) {
  filterInput.value = text;
  const { level } = await checkCondition(text);
  if (!level) return;
  if (text.trim() === address.get("filter") && listing.stopped) {
    await listing.forget();
    listing.refresh();
  }
  // A new search shows its first matches at once, and does not wait until it has come to the selection.
  const place = text.trim() && traceStatus.frames > smallTrace ? { frame: "", event: "" } : {};
  address.set({ filter: text.trim(), find: "", to: "", ...place, ...levelChange(level) }, { step: true });
  focusRows();
}

/** The frames of a trace that is searched faster than the eye notices. */
const smallTrace = 500_000;

/**
 * Selects the next row that meets a condition, and hides none.
 * @param {boolean} back
 * @param {string} [text]
 */
async function findNext(back, text = filterInput.value) {
  filterInput.value = text;
  if (!text.trim()) {
    filterInput.focus();
    return tell("Type a condition to find.");
  }
  const { level } = await checkCondition(text);
  if (!level) return filterInput.focus();
  const here = level === levelName() && selection.spot ? listing.at({ row: selection.spot.row })?.event : undefined;
  const event = here === undefined ? 0 : here + (back ? -1 : 1), signal = nextFind();
  address.set({ find: text === address.get("filter") ? "" : text, ...levelChange(level) });
  isFinding = true;
  drawRowsSoon();
  try {
    /** @type {{frame: number, event: number}} */
    const found = event < 0 ? { frame: 0, event } : await api("find", { ...listingParams(), find: text, event, back: back ? 1 : "" }, { signal });
    if (found.frame) address.set({ frame: found.frame, event: isPacketLevel() ? "" : found.event, to: "" });
    else tell(`No ${back ? "earlier" : "later"} ${levelName()} matches.`);
  } finally {
    if (!signal.aborted) isFinding = false;
    drawRowsSoon();
  }
}

const isSearching = () => !listing.done && !listing.problem && ["filter", "hide", "follow"].some(address.get);

async function stopSearching() {
  nextFind();
  isFinding = false;
  if (isSearching()) await api("stop", listing.params, { body: {} });
}

/** @param {string} name */
async function chooseLevel(name) {
  const text = address.get("filter");
  /** @type {CheckAnswer | undefined} */
  const answer = text ? await api("check", { text, level: name }) : undefined;
  address.set({ ...levelChange(name), filter: answer?.level === name ? text : "" }, { step: true });
}

const shownLevels = () => traceStatus.levels.filter(({ name, count }, i) => count || !i || name === levelName());

function levelSwitch() {
  const node = el(".levels", { role: "group", "aria-label": "Level" });
  /** @type {Map<string, HTMLElement>} */
  const buttons = new Map();
  const draw = () => {
    const shown = shownLevels().map(({ name, doc, count }) => {
      const choice = buttons.get(name) ?? button("", () => attempt(() => chooseLevel(name)), { title: doc, "data-level": name });
      buttons.set(name, choice);
      choice.ariaPressed = String(name === levelName());
      return fill(choice, name, el("span.muted", number(count)));
    });
    if (shown.length !== node.children.length || shown.some((choice) => !choice.parentNode)) fill(node, shown);
  };
  onStatus(draw);
  address.watch(["level"], draw);
  return node;
}

function filterBox() {
  Object.assign(filterInput, { id: "filter", placeholder: "Filter or find by a field", ariaLabel: "Condition", autocomplete: "off", spellcheck: false });
  filterInput.setAttribute("aria-describedby", filterProblem.id);
  const offers = completionList(filterInput);
  const check = () => attempt(() => checkCondition(filterInput.value));
  const take = () => {
    filterInput.value = address.get("find") || address.get("filter");
    check();
  };
  take();
  address.watch(["filter", "find"], take);
  onStatus(({ done }) => done && check()); // other decoders may have other fields
  filterInput.addEventListener("input", check);
  filterInput.addEventListener("keydown", (event) => {
    if (event.defaultPrevented) return;
    if (event.key === "Enter") attempt(() => (event.shiftKey ? findNext(false) : applyFilter(filterInput.value)));
    if (event.key !== "Escape") return;
    focusRows();
    attempt(stopSearching);
  });
  /** @type {(sign: string, title: string, id: string, run: () => unknown) => Node} */
  const tool = (sign, title, id, run) => button(sign, () => attempt(run), { id, title, "aria-label": title });
  return el(".filter-box", el(".filter-text", filterMarks, filterInput), el(".filter-popup", filterProblem, offers),
    tool("×", "Clear the filter", "clear", () => applyFilter("")),
    tool("Filter", "Show only the matches (Enter)", "apply", () => applyFilter(filterInput.value)),
    tool("↑", "Find the previous match (F)", "previous", () => findNext(true)),
    tool("↓", "Find the next match (f)", "next", () => findNext(false)));
}

function searchState() {
  const words = el("span", { id: "matches" }), stop = button("Stop", () => attempt(stopSearching), { id: "stop", title: "Stop the search (Escape)" });
  listingWatchers.push(() => {
    const share = `${Math.floor(100 * listing.searched)}%`, narrowed = ["filter", "hide", "follow"].some(address.get) && !listing.problem;
    const count = `${number(listing.total)} ${listing.total === 1 ? "match" : "matches"}`;
    fill(words, isFinding ? "Finding…" : narrowed && (listing.stopped ? `${count}, stopped at ${share}` : listing.done ? count : `${count} in the first ${share}…`));
    stop.hidden = !isFinding && !isSearching();
  });
  return el(".search-state", words, stop);
}

/** Shows what narrows the rows besides the text in the box. A click undoes it. */
function narrowingChips() {
  const node = el(".chips");
  /** @type {(words: string, undo: () => void) => Node} */
  const chip = (words, undo) => button(words, () => {
    undo();
    focusRows();
  }, { class: "chip", title: "Undo this" });
  const draw = () => fill(node,
    address.get("find") && address.get("filter") && chip(`Filter: ${address.get("filter")}`, () => address.set({ filter: "" }, { step: true })),
    address.get("follow") && chip(`Conversation of frame ${address.get("follow")}`, () => address.set({ follow: "" }, { step: true })),
    hiddenKinds().map((kind) => chip(`Hidden: ${kind}`, () => toggleHidden(kind))),
    address.words("columns").map((name) => chip(`Column: ${name}`, () => address.toggle("columns", name))));
  draw();
  address.watch(["filter", "find", "follow", "hide", "columns"], draw);
  return node;
}

const filterBar = () => el(".filterbar", levelSwitch(), filterBox(), searchState(), narrowingChips());

addCommand({ key: "/", title: "Type a condition", run: () => {
  filterInput.focus();
  filterInput.select();
} });
addCommand({ key: "f", title: "Find the next match", menu: "go", run: () => findNext(false) });
addCommand({ key: "F", title: "Find the previous match", menu: "go", run: () => findNext(true) });
addCommand({ key: "l", title: "Show the next level", run: () => {
  const names = shownLevels().map(({ name }) => name);
  return chooseLevel(names[(names.indexOf(levelName()) + 1) % names.length]);
} });
