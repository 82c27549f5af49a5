// The rows on the screen.

const rowScroller = new Scroller(drawRowsSoon);
const rowsNote = el(".rows-note", { role: "status" });

/** @type {Listing} */
let listing;
/**
 * The elements of the rows in view, each with what it was drawn from.
 * @type {Map<number, {node: HTMLElement, row?: TraceRow, isOpen: boolean}>}
 */
let drawnLines = new Map();
/** @type {(() => void)[]} */
const listingWatchers = [];
let drawPending = false, rowsOutdated = false, lastVisible = "";

const focusRows = () => rowScroller.node.focus();
const isPacketLevel = () => [traceStatus.levels[0].name, ""].includes(address.get("level"));
const levelName = () => address.get("level") || traceStatus.levels[0].name;

/** Draws the rows anew, as when a mark has changed. */
function redrawRows() {
  rowsOutdated = true;
  drawRowsSoon();
}

function drawRowsSoon() {
  if (drawPending || !listing) return;
  drawPending = true;
  requestAnimationFrame(() => {
    drawPending = false;
    drawRows();
  });
}

function drawRows() {
  rowScroller.resize(listing.lines);
  const first = Math.floor(rowScroller.top), end = Math.min(listing.lines, Math.ceil(rowScroller.top + rowScroller.span));
  const lines = Array.from({ length: Math.max(0, end - first) }, (_, i) => first + i);
  const rows = lines.map((line) => listing.at(listing.spotAt(line)));
  if (end < listing.lines) listing.at(listing.spotAt(Math.min(end + 8, listing.lines - 1))); // so that they are there in time
  if (first > 0) listing.at(listing.spotAt(Math.max(first - 8, 0)));
  const present = rows.filter((row) => row !== undefined);
  present.forEach(noteKinds);
  if (present.map(measureCells).includes(true)) rowsOutdated = true;

  drawnLines = new Map(lines.map((line, i) => [line, drawLine(line, rows[i])]));
  rowsOutdated = false;
  const nodes = [...drawnLines.values()].map(({ node }) => node), { sheet, node: grid } = rowScroller;
  // A row that is put back between a press and its release would lose the click.
  if (nodes.length !== sheet.children.length || nodes.some((node, i) => node !== sheet.children[i])) fill(sheet, nodes);
  sheet.style.setProperty("--shift", `${Math.round((first - rowScroller.top) * lineHeight)}px`);
  grid.ariaRowCount = String(listing.lines);
  showSelection();
  fill(rowsNote, noteOnRows());
  reportVisible(present);
  listingWatchers.forEach((changed) => changed());
}

/**
 * @param {number} line
 * @param {TraceRow | undefined} row
 */
function drawLine(line, row) {
  const spot = listing.spotAt(line), isMember = spot.member !== undefined, isOpen = !isMember && listing.opened.has(spot.row);
  const before = drawnLines.get(line);
  if (before && before.row === row && before.isOpen === isOpen && !rowsOutdated) return before;
  const node = row ? rowView(row, { isMember, isOpen, opens: !isMember && !isPacketLevel() }) : el(".trace-row.waiting", { role: "row" }, el(".gutter"));
  node.id = `line-${line}`;
  node.ariaRowIndex = String(line + 1);
  return { node, row, isOpen };
}

function noteOnRows() {
  if (listing.problem) return el("pre.notice.error", listing.problem);
  if (selection.waiting) return el(".notice.info", `Reading on to frame ${number(Number(address.get("frame")))}…`);
  if (listing.total) return undefined;
  const narrowed = address.get("filter") || address.get("hide");
  return el("p.muted", !listing.done ? "Searching…" : narrowed ? `No ${levelName()} matches.` : `The capture has no ${levelName()}.`);
}

/** @param {TraceRow[]} rows */
function reportVisible(rows) {
  const [first, last] = [rows[0], rows[rows.length - 1]];
  if (!first || lastVisible === `${first.frame} ${last.frame}`) return;
  lastVisible = `${first.frame} ${last.frame}`;
  for (const moved of visibleWatchers) moved(first, last);
}

function replaceListing() {
  listing?.close();
  listing = new Listing(drawRowsSoon);
  selection.spot = undefined;
  rowScroller.scrollTo(0);
  seekSelection();
}

/**
 * @param {number} index of a row
 * @param {boolean} open
 */
function foldRow(index, open) {
  const row = listing.at({ row: index });
  if (!row || isPacketLevel()) return;
  if (open) listing.opened.set(index, row.count);
  else listing.opened.delete(index);
  if (!open && selection.spot?.row === index) selectSpot({ row: index });
  drawRowsSoon();
}

/** @param {MouseEvent} event */
function lineUnder({ target }) {
  const found = [...drawnLines].find(([, { node }]) => target instanceof Node && node.contains(target));
  if (!found || !(target instanceof Element)) return undefined;
  const cell = target.closest("[data-name]");
  return { target, spot: listing.spotAt(found[0]), cell, subject: cell ? cellSubjects.get(cell) : undefined };
}

/** @param {MouseEvent} event */
function clickRow(event) {
  const under = lineUnder(event);
  if (!under) return;
  const { target, spot, subject } = under, finding = target.getAttribute("data-finding");
  if (subject && subject.form !== "header") pointAtField(subject);
  selectSpot(spot, event.shiftKey);
  if (finding) {
    address.set({ finding });
    showPanel("findings");
  } else if (target.matches(".opens-row") || event.detail === 2 && spot.member === undefined && subject?.form !== "header") {
    foldRow(spot.row, !listing.opened.has(spot.row));
  } else if (subject?.name && address.words("folded").includes(subject.name)) {
    address.toggle("folded", subject.name);
  } else if (subject?.name && subject.form === "header") {
    address.toggle("open", subject.name);
  }
}

/** @param {MouseEvent} event */
function openRowMenu(event) {
  const under = lineUnder(event);
  event.preventDefault();
  if (!under) return showRowMenu();
  if (!under.target.closest('[aria-selected="true"]')) selectSpot(under.spot);
  focusRows();
  showMenu([...(under.subject ? subjectMenu(under.subject) : []), { title: "This row" }, ...commandItems("row")], under.cell ?? under.target);
}

function showRowMenu() {
  showMenu(commandItems("row"), rowScroller.node.querySelector('[aria-selected="true"] .stamp') ?? rowScroller.node);
}

/** @param {KeyboardEvent} event */
function pressInRows(event) {
  const { spot } = selection, line = spot ? listing.lineOf(spot) : -1, page = Math.max(1, Math.floor(rowScroller.span) - 1);
  const next = { ArrowDown: line + 1, ArrowUp: line - 1, PageDown: line + page, PageUp: line - page, Home: 0, End: Infinity }[event.key];
  if (event.altKey || event.metaKey) return;
  if (next !== undefined) {
    if (listing.lines) selectSpot(listing.spotAt(Math.max(0, Math.min(next, listing.lines - 1))), event.shiftKey);
  } else if (event.key === "Enter") {
    focusFields();
  } else if (spot && !isPacketLevel() && event.key === (listing.opened.has(spot.row) ? "ArrowLeft" : "ArrowRight")) {
    foldRow(spot.row, event.key === "ArrowRight");
  } else {
    return;
  }
  event.preventDefault();
}

function rowsPane() {
  const grid = rowScroller.node;
  Object.assign(grid, { id: "rows", tabIndex: 0, role: "treegrid", ariaLabel: "The trace", ariaMultiSelectable: "true" });
  grid.addEventListener("click", clickRow);
  grid.addEventListener("contextmenu", openRowMenu);
  grid.addEventListener("keydown", pressInRows);

  replaceListing();
  address.watch(Object.keys(listingParams()), replaceListing);
  address.watch(["frame", "event"], () => selection.publishing || seekSelection());
  address.watch(["to"], drawRowsSoon);
  address.watch(["folded"], redrawRows);
  address.watch(["open", "columns", "formats"], () => {
    cellWidths.clear();
    listing.refresh();
  });
  let { session, done } = traceStatus;
  onStatus((status) => {
    grid.style.setProperty("--digits", String(String(status.frames).length));
    // The end of a run may add findings to any row.
    if (status.session !== session || status.done !== done) listing.refresh();
    if (status.session !== session) {
      seekSelection({ keepHeight: true });
      if (!status.problem && !status.judgedTo) tell("Reloaded, since a file has changed.");
    }
    ({ session, done } = status);
  });
  return el(".rows", grid, rowsNote);
}

addCommand({ key: ".", title: "Open the row's menu", run: showRowMenu });
