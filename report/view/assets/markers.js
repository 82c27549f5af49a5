// Markers, and what lies between two of them. The address has the two frames that are measured as A~B.

const markersPane = {
  /** @type {MarkerList} */
  list: { markers: [], omitted: 0 },
  /** @type {Map<number, Marker[]>} */
  byFrame: new Map(),
  /** The session and the frames that the figures are of. */
  measured: "",
  lines: el(".marker-lines"),
  ends: el(".measure-ends"),
  figures: el("dl.measure-figures", { "aria-live": "polite" }),
};
const nextMarkers = latestOnly(), nextMeasure = latestOnly();

/** @param {Marker} marker */
const wordsOfMarker = ({ kind, note }) => (kind === "trigger" ? `trigger: ${note}` : note || "marker");

/** @param {MarkerList} list */
function takeMarkers(list) {
  if (JSON.stringify(list) === JSON.stringify(markersPane.list)) return;
  markersPane.list = list;
  markersPane.byFrame = new Map();
  for (const marker of list.markers) markersPane.byFrame.set(marker.frame, [...markersPane.byFrame.get(marker.frame) ?? [], marker]);
  redrawRows();
  drawOverview();
  drawMarkers();
}

const refreshMarkers = async () => takeMarkers(await api("markers", {}, { signal: nextMarkers() }));

/** @type {(frame: number, change: {note?: string, remove?: boolean}) => Promise<void>} */
const changeMarker = async (frame, change) => {
  nextMarkers();
  takeMarkers(await api("markers", { frame }, { body: change }));
};

/** @param {number} frame */
function editMarker(frame) {
  if (!frame) throw new Error("Select a row first.");
  const own = markersPane.byFrame.get(frame)?.find(({ kind }) => kind === "marker");
  const note = el("input", { id: "note", value: own?.note, maxlength: 500, size: 48, placeholder: "A note, if you like", "aria-label": "Note", autocomplete: "off" });
  const problem = el("p.complaint", { role: "alert" });
  /** @param {Parameters<typeof changeMarker>[1]} change */
  const finish = (change) => changeMarker(frame, change).then(() => dialog.close(), (refusal) => fill(problem, wordsOfProblem(refusal)));
  const save = () => finish({ note: note.value });
  const dialog = showDialog(`Marker on frame ${frame}`, note, problem,
    el(".marker-actions", button("Save", save, { id: "save-marker" }), own && button("Remove", () => finish({ remove: true }), { id: "remove-marker" })));
  note.select();
  note.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    save();
  });
}

/** @param {1 | -1} step */
function stepToMarker(step) {
  const { markers } = markersPane.list, here = selectedFrame(), [first, last] = address.get("to") ? [here, here] : selectedRange() ?? [0, 0];
  const next = step > 0 ? markers.find(({ frame }) => frame > last) : markers.findLast(({ frame }) => frame < first);
  return next ? goToFrame(next.frame) : tell(`There is no ${step > 0 ? "later" : "earlier"} marker.`);
}

/** @param {Marker} marker */
function markerLine(marker) {
  const { kind, frame, time } = marker, source = { marker: "", trigger: "", comment: "in the capture", script: "from the script" }[kind];
  return el(`.marker-line.is-${kind}`,
    button([el("b", String(frame)), el("span.marker-note", wordsOfMarker(marker)), el("span.muted", source, source && time && " · ", time && `${time} s`)],
      () => goToFrame(frame), { class: "marker-place", "data-key": `${kind} ${frame}` }),
    kind === "marker" && button("Edit", () => editMarker(frame), { "aria-label": `Edit the marker on frame ${frame}`, "data-key": `edit ${frame}` }));
}

function drawMarkers() {
  if (!isPanelShown("markers")) return;
  const { markers, omitted } = markersPane.list;
  refill(markersPane.lines, markers.map(markerLine),
    !markers.length && el("p.empty", "Press ", el("kbd", "m"), " to mark the selected row. Markers are kept for the next time that you open this capture."),
    omitted > 0 && el("p.empty", `Not listed: ${plural(omitted, "more comment")}.`));
  attempt(measure);
}

/**
 * Until the user chooses, it is the first two markers, or else as much of the trace as there is.
 * @returns {[number, number]}
 */
function measuredFrames() {
  const [first = 1, second = traceStatus.frames] = markersPane.byFrame.keys();
  return pairIn("measure") ?? [first, second];
}

async function measure() {
  if (!isPanelShown("markers") || !traceStatus.frames) return;
  const ends = measuredFrames(), signal = nextMeasure(), stretch = `${traceStatus.session} ${ends}`;
  refill(markersPane.ends, ["From", "To"].map((label, end) => el("label", el("span.muted", label), measureMenu(ends, end))));
  markersPane.figures.ariaBusy = String(stretch !== markersPane.measured);
  if (stretch === markersPane.measured || (Math.max(...ends) > traceStatus.frames && !traceStatus.done)) return;
  /** @type {Timing} */
  const timing = await api("between", { first: ends[0], last: ends[1] }, { signal });
  /** @type {(value: number, unit: string) => string} */
  const rate = (value, unit) => (timing.frames_per_s ? spell(value, unit, value / 1000 || 1) : "–");
  const figures = {
    Time: timing.time, Frames: number(timing.frames), "Frame rate": rate(timing.frames_per_s, "/s"),
    Bytes: number(timing.bytes), Throughput: rate(timing.bits_per_s, "bit/s"),
    "Payload bytes": number(timing.payload_bytes), "Payload rate": rate(timing.payload_bits_per_s, "bit/s"),
  };
  fill(markersPane.figures, Object.entries(figures).map(([name, value]) => el("", el("dt", name), el("dd", value)))).ariaBusy = "false";
  markersPane.measured = stretch;
}

/**
 * @param {number[]} ends
 * @param {number} end is the one that the menu sets.
 */
function measureMenu(ends, end) {
  const names = new Map([[ends[end], ""], [1, "first frame"], [traceStatus.frames, traceStatus.done ? "last frame" : "last so far"]]);
  for (const [frame, [marker]] of markersPane.byFrame) names.set(frame, wordsOfMarker(marker));
  const options = [...names].sort(([a], [b]) => a - b).map(([frame, name]) => el("option", { value: frame }, name ? `${frame}: ${name}` : `frame ${frame}`));
  const menu = el("select", { id: `measure-${end}`, "data-key": `end ${end}` }, options);
  menu.value = String(ends[end]);
  menu.addEventListener("change", () => address.set({ measure: ends.with(end, Number(menu.value)).join("~") }));
  return menu;
}

/** Measures the selected range, or else up to the selected row from the marker before it. */
function measureSelection() {
  const here = selectedFrame();
  if (!here) throw new Error("Select a row first. With Shift, select a range.");
  const from = Number(address.get("to")) || (markersPane.list.markers.findLast(({ frame }) => frame < here)?.frame ?? 1);
  address.set({ measure: `${Math.min(from, here)}~${Math.max(from, here)}`, side: "markers" });
}

keepFresh(async () => {
  await refreshMarkers();
  if (traceStatus.done) await measure();
});
addEventListener("focus", () => traceStatus.session && refreshMarkers().catch(tell)); // another viewer may have changed them
address.watch(["measure"], () => attempt(measure));
addRowMark((row) => {
  const markers = row.frames.flatMap((frame) => markersPane.byFrame.get(frame) ?? []).filter(({ kind }) => kind !== "trigger");
  const words = markers.map(wordsOfMarker);
  return markers.length > 0 && el(`span.row-marker.is-${markers[0].kind}`, { title: words.join("\n") }, words.join(" · "));
});
addCommand({ key: "m", title: "Mark the row, or edit its marker…", menu: "row", run: () => editMarker(selectedFrame()) });
addCommand({ key: "]", title: "Go to the next marker", menu: "go", run: () => stepToMarker(1) });
addCommand({ key: "[", title: "Go to the previous marker", menu: "go", run: () => stepToMarker(-1) });
addCommand({ key: "b", title: "Measure the range, or from the marker before", menu: "row", run: measureSelection });
addPanel({
  pane: "side", id: "markers", title: "Markers", order: 20, shown: drawMarkers,
  mount: (element) => element.append(
    el(".measure", el("h3", "Between two frames"), markersPane.ends, markersPane.figures,
      el("p.muted", "Counts all frames after the earlier one, through the later.")),
    el(".marker-heading", el("h3", "Markers"), button("Mark the selected row", () => attempt(() => editMarker(selectedFrame())), { id: "add-marker" })),
    markersPane.lines),
});
