// The selected row. The address names it by its frame, and above the packet by its event too.
// A key or a click selects a spot on the screen, and the address follows once that row has come.

const selection = {
  /** @type {Spot | undefined} */
  spot: undefined,
  /** The address has yet to be told of the spot. */
  unpublished: false,
  publishing: false,
  /** The spot is an end of a range. */
  extends: false,
  /** The address names a frame that has not been read yet. */
  waiting: false,
  /** The level on which the spot was chosen. On another, the row around its frame is selected whole. */
  level: address.get("level"),
};
const nextSeek = latestOnly();

const selectedRow = () => selection.spot && listing.at(selection.spot);

/** Says whether the server has come as far as what the address names. */
function isSelectionRead() {
  const frame = Number(address.get("frame")), events = traceStatus.levels.find(({ name }) => name === levelName())?.count ?? 0;
  return frame > 0 && frame <= traceStatus.frames && (isPacketLevel() || Number(address.get("event") || -1) < events);
}

/**
 * Returns the first and the last frame of the selection.
 * @returns {[number, number] | null}
 */
function selectedRange() {
  const row = selectedRow();
  const frames = [address.get("frame"), address.get("to"), row?.frames[0], row?.last].map(Number).filter((frame) => frame > 0);
  return frames.length ? [Math.min(...frames), Math.max(...frames)] : null;
}

/**
 * @param {Spot} spot
 * @param {boolean} [extend] keeps the other end of a range.
 */
function selectSpot(spot, extend = false) {
  nextSeek();
  Object.assign(selection, { spot, unpublished: true, extends: extend, waiting: false, level: address.get("level") });
  rowScroller.resize(listing.lines);
  rowScroller.reveal(listing.lineOf(spot));
  publishSelection();
  drawRowsSoon();
}

function publishSelection() {
  const row = selectedRow();
  if (!row || !selection.unpublished) return;
  const isPacket = isPacketLevel() || selection.spot?.member !== undefined;
  Object.assign(selection, { unpublished: false, publishing: true });
  address.set({ frame: row.frame, event: isPacket ? "" : row.event, to: selection.extends ? address.get("to") || address.get("frame") : "" });
  selection.publishing = false;
}

function showSelection() {
  publishSelection();
  const chosen = selection.spot && listing.lineOf(selection.spot);
  const ends = address.get("to") ? [address.get("frame"), address.get("to")].map(Number) : [];
  for (const [line, { node, row }] of drawnLines) {
    const inRange = row !== undefined && row.frame >= Math.min(...ends) && row.frame <= Math.max(...ends);
    node.ariaSelected = String(line === chosen || inRange);
    node.classList.toggle("current", line === chosen);
  }
  rowScroller.node.setAttribute("aria-activedescendant", chosen === undefined ? "" : `line-${chosen}`);
}

/**
 * Selects the row that the address names, or else the next that is listed.
 * @param {{keepHeight?: boolean}} [options] keepHeight leaves the selection where it is on the screen.
 */
async function seekSelection({ keepHeight } = {}) {
  const signal = nextSeek(), frame = Number(address.get("frame")), event = isPacketLevel() ? "" : address.get("event");
  const height = keepHeight && selection.spot ? listing.lineOf(selection.spot) - rowScroller.top : undefined;
  Object.assign(selection, { unpublished: false, waiting: frame > traceStatus.frames && !traceStatus.done });
  try {
    let found = await listing.locate({ event, frame: address.get("frame") }, signal);
    // Other scripts or decoders may number the events otherwise.
    if (event && frame && found.row?.frame !== frame) found = await listing.locate({ frame: String(frame) }, signal);
    if (found.index < 0 || signal.aborted) return;
    const member = isPacketLevel() || event || selection.level !== address.get("level") ? -1 : found.row?.frames.indexOf(frame) ?? -1;
    if (found.row && member >= 0) listing.opened.set(found.index, found.row.count);
    const spot = { row: found.index, member: member >= 0 ? member : undefined };
    selectSpot(spot, address.get("to") !== "");
    if (height !== undefined) rowScroller.scrollTo(listing.lineOf(spot) - height);
  } catch (problem) {
    if (!wasAborted(problem) && !listing.problem) tell(problem);
  } finally {
    if (!signal.aborted) selection.waiting = false;
  }
}

const nextJump = latestOnly();

/**
 * Selects a frame. It leaves a level or a filter that does not list the frame; the Back button returns there.
 * @param {number} frame
 */
function goToFrame(frame) {
  const narrowed = Object.values(listingParams()).some(Boolean), signal = nextJump();
  return attempt(async () => {
    const isListed = !narrowed || !listing.problem && (await listing.locate({ frame: String(frame) }, signal)).row?.frames.includes(frame);
    if (!isListed) tell(`Frame ${frame} was not among the rows, so all packets are shown. Back returns.`);
    const widen = isListed ? {} : { level: "", filter: "", hide: "", follow: "" };
    address.set({ ...widen, frame, event: "", to: "" }, { step: true });
    if (selection.spot && selectedRow()?.frame === frame) rowScroller.reveal(listing.lineOf(selection.spot));
  });
}

function askWhereToGo() {
  const input = document.createElement("input"), problem = el("p.complaint", { role: "alert" });
  Object.assign(input, { id: "place", placeholder: "1200, 1.5ms or trigger", ariaLabel: "A frame, a time or trigger", autocomplete: "off" });
  const dialog = showDialog("Go to", input, el("p.muted", "A frame's number, a time since the first frame, or the word trigger."), problem);
  const nextTry = latestOnly();
  dialog.addEventListener("close", nextTry);
  input.addEventListener("keydown", async (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    try {
      await goToPlace(input.value, nextTry());
      dialog.close();
      focusRows();
    } catch (refusal) {
      if (!wasAborted(refusal)) fill(problem, wordsOfProblem(refusal));
    }
  });
}

/**
 * @param {string} to
 * @param {AbortSignal} [signal]
 */
async function goToPlace(to, signal) {
  /** @type {{frame: number}} */
  const { frame } = await api("place", { to }, { signal });
  goToFrame(frame);
}

addCommand({ key: "g", title: "Go to a frame or a time…", menu: "go", run: askWhereToGo });
addCommand({ key: "t", title: "Go to the trigger", menu: "go", run: () => goToPlace("trigger") });
