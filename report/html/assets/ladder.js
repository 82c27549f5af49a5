// The ladder diagram of a conversation, beside the frame that is picked on it.
// It takes the frames by their numbers, and a function that gives the view of the one that is picked.

function ladderView(ladder, frames, finding, inspect) {
  const frameOf = (step) => frames[step.frame];
  const focus = ladder.steps.find((step) => step.frame === finding?.frame) ?? ladder.steps[0];
  const leftEnds = leftEndsOf(ladder.steps.map(frameOf));
  const [left, right] = endsOf(frameOf(focus), leftEnds);
  const rungs = el(".rungs", { role: "listbox", "aria-label": `Frames of this ${ladder.of}` });
  const gap = (words) => el(".gap", { role: "presentation" }, el("span", words));

  if (ladder.earlier) rungs.append(gap(`earlier frames of this ${ladder.of} are not shown`));
  ladder.steps.forEach((step, i) => {
    const frame = frameOf(step), between = i ? step.frame - ladder.steps[i - 1].frame - 1 : 0;
    if (between) rungs.append(gap(gapText(between, step.skipped ?? 0, ladder.of)));
    const ends = endsOf(frame, leftEnds), way = !frame.from ? "plain" : frame.from === ends[0] ? "rightward" : "leftward";
    if (frame.gap) rungs.append(missingRung(frame.gap, way));
    const role = step.frame === finding?.frame ? "finding" : finding?.related?.includes(step.frame) ? "related" : "";
    rungs.append(rung(step.frame, frame, way, role, frame.from && (ends[0] !== left || ends[1] !== right)));
  });
  if (ladder.later) rungs.append(gap(`later frames of this ${ladder.of} are not shown`));

  rungs.append(el(".gap.rest", { role: "presentation" }));

  const inspector = el(".inspector");
  const choose = rove(rungs, ".rung[data-frame]", (item) => fill(inspector, inspect(item.dataset.frame)));
  choose(rungs.querySelector(`[data-frame="${focus.frame}"]`));
  return el(".exchange",
    el(`.ladder.${left ? "" : "lines"}`, el(".lanes", el("span.muted", "Frame, time (s)"), el(".ends", left && [el("b", left), el("b", right)])), rungs),
    inspector);
}

const pairOf = (frame) => [frame.from, frame.to].sort().join("\n");

// Of each pair of ends, the one that connected or asked stands on the left.
function leftEndsOf(frames) {
  const ends = new Map();
  for (const frame of frames) if (!ends.has(pairOf(frame))) ends.set(pairOf(frame), frame.back ? frame.to : frame.from);
  return ends;
}

const endsOf = (frame, leftEnds) => (leftEnds.get(pairOf(frame)) === frame.from ? [frame.from, frame.to] : [frame.to, frame.from]);

function gapText(between, skipped, of) {
  if (!skipped) return `${plural(between, "other frame")} not shown`;
  return `${plural(skipped, "frame")} of this ${of}${between > skipped ? ` and ${plural(between - skipped, "other")}` : ""} not shown`;
}

function rung(n, frame, way, role, namesEnds) {
  const [first, ...rest] = frame.label ?? ["(no summary)"];
  const [, name, details] = first.match(/^([A-Z][A-Z0-9_]+(?: (?!QP|PSN|TID|LUN)[A-Z][A-Z0-9_]+)*)?(.*)$/s);
  return el(`.rung.${way}.${frame.tone ?? ""}.${role && `is-${role}`}`, { role: "option", "data-frame": n, tabindex: -1 },
    el(".when", el("b", n), el("span.muted", frame.time)),
    el(".span", el(".label", role && el(`span.flag`, role), name && el("b", name), details,
      name?.startsWith("SRP") ? el(".muted", rest.join(" · ")) : rest.map((part) => ` · ${part}`),
      namesEnds && el("span.muted", ` · ${frame.from} > ${frame.to}`)), el(".arrow")));
}

function missingRung(count, way) {
  return el(`.rung.missing.${way}`, { role: "presentation" }, el(".when"),
    el(".span", el(".label", `${plural(count, "PSN")} skipped here`), el(".arrow")));
}
