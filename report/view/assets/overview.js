// The strip above the rows: the whole trace's rate, findings and markers, and where the rows in view lie.

const overviewStrip = {
  /** @type {Overview | undefined} */
  data: undefined,
  /** The times of the rows in view. */
  visible: [0, 0],
  /** @type {[number, number] | undefined} the pixels of a drag */
  drag: undefined,
  canvas: el("canvas", {
    tabindex: 0, role: "slider", "aria-valuemin": 0, "aria-valuemax": 100, "aria-label": "The whole trace. The arrow keys move through its time.",
  }),
  readout: el("span.overview-readout"),
};
// From the top: a lane for findings and markers, the rate, and the times.
const stripLayout = { margin: 12, lane: 14, floor: 46, reach: 5 };
/** @type {Record<string, string>} */
const inkOfWeight = { error: "red", warning: "orange", info: "blue", waived: "muted" };

/** @param {Overview} data */
function stripScale({ from, to }) {
  const { margin } = stripLayout, width = overviewStrip.canvas.clientWidth - 2 * margin, span = Math.max(to - from, 1);
  return {
    width, span,
    /** @param {number} time */
    x: (time) => margin + Math.min(Math.max((time - from) / span, 0), 1) * width,
    /** @param {number} x */
    time: (x) => from + Math.min(Math.max((x - margin) / width, 0), 1) * span,
  };
}

function drawOverview() {
  const { canvas, data, visible, drag } = overviewStrip, pen = canvas.getContext("2d");
  if (!pen || !data || !canvas.clientWidth) return;
  [canvas.width, canvas.height] = [canvas.clientWidth * devicePixelRatio, canvas.clientHeight * devicePixelRatio];
  pen.scale(devicePixelRatio, devicePixelRatio);
  const scale = stripScale(data), { lane, floor } = stripLayout;
  /** @type {(color: string, alpha: number, left: number, right: number, top: number, bottom: number) => void} */
  const box = (color, alpha, left, right, top, bottom) => {
    Object.assign(pen, { fillStyle: ink(color), globalAlpha: alpha });
    pen.fillRect(left, top, right - left, bottom - top);
  };
  const zoomed = drag ?? (isPanelShown("plots") ? pairIn("zoom")?.map(scale.x) : undefined);
  drawStripTimes(pen, data);
  drawStripRates(pen, data);
  if (zoomed) {
    const [left, right] = [Math.min(...zoomed) - 1, Math.max(...zoomed) + 1];
    box("violet", 0.2, left, right, 0, floor);
    box("violet", 1, left, right, floor - 1, floor + 2);
  }
  // A tick is higher where findings crowd. A lone error still stands out among many warnings.
  const most = Math.max(4, ...data.findings.map(({ count }) => count)), least = data.findings.length > 200 ? 3 : 8;
  for (const { at, weight, count } of data.findings.toSorted((a, b) => findingWeights.indexOf(b.weight) - findingWeights.indexOf(a.weight))) {
    const x = Math.round(scale.x(at)), height = weight === "error" ? 10 : least + (10 - least) * count / most;
    box(inkOfWeight[weight], 1, x - 1, x + 2, lane - 2 - height, lane - 2);
  }
  for (const { at, kind } of markersPane.list.markers) {
    const x = Math.round(scale.x(at)), color = { marker: "violet", trigger: "teal", comment: "muted", script: "muted" }[kind];
    box(color, 1, x, x + 1, lane, floor);
    pen.fill(new Path2D(`M${x + 1} ${lane}l7 3.5l-7 3.5z`));
  }
  const [left, right] = visible.map((time) => Math.round(scale.x(time)));
  box("text", 0.08, left - 3, right + 3, 1, floor);
  Object.assign(pen, { strokeStyle: ink("text"), globalAlpha: 0.75 });
  pen.strokeRect(left - 2.5, 1.5, right - left + 6, floor - 1);
  canvas.ariaValueNow = String(Math.round(100 * (visible[0] - data.from) / scale.span));
  canvas.ariaValueText = spell(visible[0], "ns");
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Overview} data
 */
function drawStripTimes(pen, data) {
  const { x, span, width } = stripScale(data), { margin, lane, floor } = stripLayout;
  const step = wholeSteps.find((size) => size >= span * 110 / width) ?? span;
  Object.assign(pen, { font: `10px ${ink("sans")}`, globalAlpha: 1, fillStyle: ink("line") });
  pen.fillRect(margin, floor, width, 1);
  for (let time = Math.ceil(data.from / step) * step; time <= data.to; time += step) {
    const left = Math.round(x(time)), label = spell(time, "ns", step, Math.max(data.to, -data.from));
    pen.fillStyle = ink("line");
    pen.fillRect(left, lane, 1, floor - lane + 12);
    pen.fillStyle = ink("muted");
    if (left + 4 + pen.measureText(label).width < width + 2 * margin) pen.fillText(label, left + 4, floor + 12);
  }
}

/**
 * The height goes with the square root of the rate, so that a little traffic still shows beside a burst.
 * @param {CanvasRenderingContext2D} pen
 * @param {Overview} data
 */
function drawStripRates(pen, data) {
  const { x } = stripScale(data), { lane, floor } = stripLayout, peak = Math.max(1, ...data.rates.map(([, rate]) => rate));
  const bars = new Path2D();
  for (const [time, rate] of data.rates) {
    const left = Math.round(x(time)), height = Math.max(2, (floor - lane) * Math.sqrt(rate / peak));
    bars.rect(left, floor - height, Math.max(1, Math.round(x(time + data.interval)) - left), height);
  }
  Object.assign(pen, { fillStyle: ink("blue"), globalAlpha: data.rates.length > 200 ? 0.35 : 0.65 });
  pen.fill(bars);
}

/**
 * Returns what the pointer is on, with words for it and the way there.
 * @param {Overview} data
 * @param {PointerEvent} event
 * @returns {{words: string, go(): unknown}}
 */
function underPointer(data, { offsetX, offsetY }) {
  const scale = stripScale(data), time = scale.time(offsetX), { lane, reach } = stripLayout;
  /** @type {<T extends {at: number}>(things: T[]) => T[]} */
  const near = (things) => things.filter(({ at }) => Math.abs(scale.x(at) - offsetX) <= reach).sort((a, b) => Math.abs(a.at - time) - Math.abs(b.at - time));
  const clusters = offsetY < lane ? near(data.findings) : [], [marker] = offsetY < lane + 10 ? near(markersPane.list.markers) : [];
  if (clusters.length) {
    const [gravest] = clusters.toSorted((a, b) => findingWeights.indexOf(a.weight) - findingWeights.indexOf(b.weight));
    const others = clusters.reduce((sum, { count }) => sum + count, -1);
    return { words: `${gravest.rule} at frame ${gravest.frame}${others ? `, and ${number(others)} more` : ""}`, go: async () => {
      await goToFrame(gravest.frame);
      address.set({ finding: nameOfFinding(gravest), lower: "findings" });
    } };
  }
  if (marker) return { words: `${wordsOfMarker(marker)}, at frame ${marker.frame}`, go: () => goToFrame(marker.frame) };
  const rate = data.rates.findLast(([start]) => start <= time && time < start + data.interval)?.[1] ?? 0;
  const words = spell(time, "ns", scale.span / scale.width) + (data.interval ? ` · ${spell(rate, "bit/s")}` : "");
  return { words, go: () => goToTime(time) };
}

function listenToStrip() {
  const { canvas, readout } = overviewStrip;
  /** @type {number | undefined} */
  let pressedAt;
  const release = () => {
    [pressedAt, overviewStrip.drag] = [undefined, undefined];
    drawOverview();
  };
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    pressedAt = event.offsetX;
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    const { data } = overviewStrip;
    if (!data) return;
    fill(readout, underPointer(data, event).words);
    readout.style.left = `${Math.max(4, Math.min(event.offsetX - readout.offsetWidth / 2, canvas.clientWidth - readout.offsetWidth - 4))}px`;
    if (pressedAt === undefined || (!overviewStrip.drag && Math.abs(event.offsetX - pressedAt) < stripLayout.reach)) return;
    overviewStrip.drag = [pressedAt, event.offsetX];
    drawOverview();
  });
  canvas.addEventListener("pointerup", (event) => {
    const { data, drag } = overviewStrip;
    if (data && drag) {
      const [from, to] = drag.map(stripScale(data).time).sort((a, b) => a - b);
      address.set({ zoom: zoomText(from, to), lower: "plots" }, { step: true });
      attempt(() => goToTime(from));
    } else if (data && pressedAt !== undefined) {
      attempt(underPointer(data, event).go);
    }
    release();
  });
  canvas.addEventListener("pointercancel", release);
  canvas.addEventListener("pointerleave", () => fill(readout));
  canvas.addEventListener("keydown", pressInStrip);
}

/** @param {KeyboardEvent} event */
function pressInStrip(event) {
  const { data, visible } = overviewStrip, share = { ArrowRight: 0.02, ArrowLeft: -0.02, PageDown: 0.1, PageUp: -0.1, End: 1, Home: -1 }[event.key];
  if (!data || !share) return;
  event.preventDefault();
  const time = (selectedRow()?.time ?? visible[0]) + share * (data.to - data.from), before = selectedFrame();
  attempt(async () => {
    await goToTime(time);
    if (share < 0 && selectedFrame() === before && before > 1) await goToFrame(before - 1); // over a silence
  });
}

addPanel({
  pane: "strip", id: "overview", title: "Overview", order: 10,
  mount(element) {
    const nextOverview = latestOnly();
    element.append(overviewStrip.canvas, overviewStrip.readout);
    listenToStrip();
    keepFresh(async () => {
      element.hidden = Boolean(traceStatus.untimed);
      overviewStrip.data = await api("overview", {}, { signal: nextOverview() });
      drawOverview();
    });
    onVisible((first, last) => {
      overviewStrip.visible = [first.time, last.time].sort((a, b) => a - b);
      drawOverview();
    });
    address.watch(["zoom", "lower"], () => requestAnimationFrame(drawOverview));
    addEventListener("themechange", drawOverview);
    new ResizeObserver(drawOverview).observe(overviewStrip.canvas);
  },
});
