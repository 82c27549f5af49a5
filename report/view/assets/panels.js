// What the panels share.

/**
 * Keeps something up to date with the trace: at once for a new session and at the end of a run, and now and then before that.
 * @param {() => Promise<unknown>} refresh
 */
function keepFresh(refresh) {
  const whileReading = 1500;
  let seen = "", due = 0;
  onStatus(async ({ session, done, version }) => {
    const stage = `${session} ${done}`;
    if (version === "lost" || (stage === seen && (done || performance.now() < due))) return;
    [seen, due] = [stage, Infinity];
    await attempt(refresh);
    due = performance.now() + whileReading;
  });
}

/**
 * @param {number} frame
 * @param {string} [label]
 */
function frameLink(frame, label = String(frame)) {
  return button(label, () => goToFrame(frame), { class: "frame-link", title: `Go to frame ${frame}` });
}

function selectedFrame() {
  return Number(address.get("frame"));
}

/** @param {number} time in nanoseconds since the first frame */
async function goToTime(time) {
  /** @type {{frame: number}} */
  const { frame } = await api("moment", { at: Math.round(time) });
  if (frame) await goToFrame(frame);
}

/**
 * Reads two numbers that the address holds as "A~B".
 * @param {string} key
 * @returns {[number, number] | undefined}
 */
function pairIn(key) {
  const pair = /^(-?\d{1,19})~(-?\d{1,19})$/.exec(address.get(key));
  return pair ? [Number(pair[1]), Number(pair[2])] : undefined;
}

/**
 * Draws a part anew, and keeps the keyboard on the control that had it. Such controls have a data-key.
 * @param {HTMLElement} node
 * @param {...Child} children
 */
function refill(node, ...children) {
  const key = node.contains(document.activeElement) && document.activeElement?.getAttribute("data-key");
  fill(node, children);
  findAll(node, "[data-key]").find((control) => control.dataset.key === key)?.focus({ preventScroll: true });
}
