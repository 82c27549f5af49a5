// The ladder diagram of a conversation, beside the frame that is picked on it.

/**
 * @param {Ladder} ladder
 * @param {Record<number, Frame>} frames by their numbers
 * @param {LadderOptions} options
 */
function ladderView(ladder, frames, { focus, finding, related = [], inspect, onpick, skipOthers } = {}) {
  const start = (ladder.steps.find((step) => step.frame === (focus ?? finding)) ?? ladder.steps[0]).frame;
  const leftEnds = leftEndsOf(ladder.steps.map((step) => frames[step.frame]));
  const [left, right] = endsOf(frames[start], leftEnds);
  const rungs = el(".rungs", { role: "listbox", "aria-label": `Frames of this ${ladder.of}` });
  /** @param {string} words */
  const gap = (words) => el(".gap", { role: "presentation" }, el("span", words));

  if (ladder.earlier) rungs.append(gap(`earlier frames of this ${ladder.of} are not shown`));
  ladder.steps.forEach((step, i) => {
    const frame = frames[step.frame], between = i ? step.frame - ladder.steps[i - 1].frame - 1 : 0;
    if (between && (!skipOthers || step.skipped)) rungs.append(gap(gapText(between, step.skipped ?? 0, ladder.of)));
    const ends = endsOf(frame, leftEnds), goesLeft = frame.from === frame.to ? frame.back : frame.from !== ends[0];
    const way = !frame.from ? "plain" : goesLeft ? "leftward" : "rightward";
    if (frame.gap) rungs.append(frame.gap.lost ? missingRung(frame.gap.text, way) : gap(frame.gap.text));
    const role = step.frame === finding ? "finding" : related.includes(step.frame) ? "related" : "";
    rungs.append(rung(step.frame, frame, way, role, Boolean(frame.from) && (ends[0] !== left || ends[1] !== right)));
  });
  if (ladder.later) rungs.append(gap(`later frames of this ${ladder.of} are not shown`));
  rungs.append(el(".gap.rest", { role: "presentation" }));

  const inspector = el(".inspector");
  let picked = start;
  const choose = rove(rungs, ".rung[data-frame]", (item) => {
    const before = picked;
    picked = Number(item.dataset.frame);
    if (inspect && (picked !== before || !inspector.firstChild)) fill(inspector, inspect(picked));
    if (item === document.activeElement) onpick?.(picked);
  });
  choose(findAll(rungs, `[data-frame="${start}"]`)[0]);
  // In a narrow window the frame stands below the ladder, perhaps out of sight.
  rungs.addEventListener("click", () => getComputedStyle(inspector).position === "static" && inspector.scrollIntoView({ block: "nearest" }));
  const lanes = el(".lanes", el("span.muted", frames[start]?.time === "" ? "Frame" : "Frame, time (s)"), el(".ends", left && [el("b", left), el("b", right)]));
  return el(`.exchange.${inspect ? "" : "alone"}`, el(`.ladder.${left ? "" : "lines"}`, lanes, rungs), inspect && inspector);
}

/** @param {Frame} frame */
const pairOf = (frame) => [frame.from, frame.to].sort().join("\n");

/**
 * Of each pair of ends, the one that connected or asked stands on the left.
 * @param {Frame[]} frames
 */
function leftEndsOf(frames) {
  /** @type {Map<string, string | undefined>} */
  const ends = new Map();
  for (const frame of frames) if (!ends.has(pairOf(frame))) ends.set(pairOf(frame), frame.back ? frame.to : frame.from);
  return ends;
}

/** @type {(frame: Frame, leftEnds: ReturnType<typeof leftEndsOf>) => (string | undefined)[]} */
const endsOf = (frame, leftEnds) => (leftEnds.get(pairOf(frame)) === frame.from ? [frame.from, frame.to] : [frame.to, frame.from]);

/**
 * @param {number} between
 * @param {number} skipped those of them that are of the conversation
 * @param {string} of
 */
function gapText(between, skipped, of) {
  if (!skipped) return `${plural(between, "other frame")} not shown`;
  return `${plural(skipped, "frame")} of this ${of}${between > skipped ? ` and ${plural(between - skipped, "other")}` : ""} not shown`;
}

/**
 * @param {number} n
 * @param {Frame} frame
 * @param {string} way
 * @param {string} role
 * @param {boolean} namesEnds
 */
function rung(n, frame, way, role, namesEnds) {
  const [first, ...rest] = frame.label ?? ["(no summary)"], name = frame.name ?? "";
  return el(`.rung.${way}.${frame.tone ?? ""}.${role && `is-${role}`}`, { role: "option", "data-frame": n, tabindex: -1 },
    el(".when", el("b", String(n)), el("span.muted", frame.time)),
    el(".span", el(".label", role && el("span.flag", role), name && el("b", name), first.slice(name.length),
      frame.message ? el(".muted", rest.join(" · ")) : rest.map((part) => ` · ${part}`),
      namesEnds && el("span.muted", ` · ${frame.from} > ${frame.to}`)), el(".arrow")));
}

/**
 * @param {string} words
 * @param {string} way
 */
function missingRung(words, way) {
  return el(`.rung.missing.${way}`, { role: "presentation" }, el(".when"), el(".span", el(".label", words), el(".arrow")));
}
