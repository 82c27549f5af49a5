// Zoomable plots against time. Each is drawn once it comes into view, or is to be printed.

const plotKeys = "Plus and minus zoom, the arrows pan, comma and full stop step through the points, F goes to a finding, 0 resets.";

// Each plot in the page passes these on to its chart.
for (const name of ["themechange", "beforeprint"]) {
  addEventListener(name, () => findAll(document, ".plot").forEach((plot) => plot.dispatchEvent(new Event(name))));
}

/**
 * timeRangeOf is the range that some plots share, so that they line up.
 * @param {Plot[]} plots
 * @returns {TimeRange}
 */
function timeRangeOf(plots) {
  const ends = plots.flatMap((plot) => plot.series.flatMap(({ x }) => [...x.slice(0, 1), ...x.slice(-1)]));
  const first = Math.min(...ends), last = Math.max(...ends), margin = Math.max((last - first) / 50, 500);
  return { min: first - margin, max: last + margin };
}

/**
 * @param {Plot} plot
 * @param {PlotOptions} options
 * @returns {PlotCard}
 */
function plotCard(plot, { whole, marks = [], onview, onpick }) {
  const canvas = el(".plot", { tabindex: 0, role: "application", "aria-label": `${plot.title}. ${plotKeys}` });
  const title = el("h3"), range = el("span.range.muted"), legend = el("p.legend"), readout = el("p.readout", { "aria-live": "polite" });
  const shown = { ...whole };
  /** @type {uPlot | undefined} */
  let chart;
  /** @type {ReturnType<typeof columnsOf>} */
  let columns = { times: [], frames: [], values: [] };
  /** @type {PlotMark | undefined} the one last gone to, until a point is read */
  let atMark;
  let at = -1, nextMark = 0;

  const size = () => ({ width: canvas.clientWidth, height: canvas.clientHeight });
  function draw() {
    chart?.destroy();
    columns = columnsOf(plot);
    at = -1;
    const listeners = { onpoint: read, ondrag: view, onreset: () => view(whole.min, whole.max) };
    chart = new uPlot({ ...size(), ...chartOptions(plot, marks, shown, listeners) }, [columns.times, ...columns.values], canvas);
    chart.over.addEventListener("click", pick);
    show(shown.min, shown.max);
  }
  /** @type {PlotCard["show"]} */
  function show(min, max) {
    const span = Math.min(Math.max(max - min, 20), whole.max - whole.min);
    shown.min = Math.min(Math.max(min, whole.min), whole.max - span);
    shown.max = shown.min + span;
    chart?.batch(() => chart?.setScale("x", shown));
    fill(range, chart && `${spell(span, "ns")} shown`);
  }
  /** @type {PlotCard["show"]} */
  function view(min, max) {
    show(min, max);
    onview?.(shown.min, shown.max);
  }
  /** @type {PlotCard["update"]} */
  function update(newPlot, newMarks = marks) {
    [plot, marks] = [newPlot, newMarks];
    fill(title, plot.title);
    fill(legend, legendOf(plot, marks));
    toMarkButton.hidden = !marks.length;
    if (chart) draw();
  }

  /** @param {number} index */
  function read(index) {
    [at, atMark] = [index, undefined];
    const frame = columns.frames[index], mark = marks.find((other) => other.frame === frame);
    fill(readout, frame && `Frame ${frame} at `, spell(columns.times[index], "ns", 1),
      plot.series.map((series, s) => valueText(plot, series, columns.values[s][index])), mark && [" · ", markLink(mark)]);
  }
  function pick() {
    if (atMark) onpick?.({ frame: atMark.frame, time: atMark.at });
    else if (at >= 0) onpick?.({ frame: columns.frames[at] || undefined, time: columns.times[at] });
  }
  /** @param {number} by */
  function step(by) {
    const { times } = columns, span = shown.max - shown.min;
    if (!times.length) return;
    const next = at < 0 ? Math.max(0, times.findIndex((time) => time >= shown.min)) : at + by;
    const index = Math.min(Math.max(next, 0), times.length - 1), time = times[index];
    if (time < shown.min || time > shown.max) view(time - span / 2, time + span / 2);
    chart?.setCursor({ left: chart.valToPos(time, "x"), top: 10 });
    read(index);
  }
  function toMark() {
    if (!marks.length) return;
    const mark = marks[nextMark++ % marks.length], around = [mark.at, ...(mark.around ?? [])];
    const first = Math.min(...around), span = Math.max(...around) - first || (whole.max - whole.min) / 100;
    view(first - span / 2, first + span * 1.5);
    atMark = mark;
    fill(readout, `Frame ${mark.frame} at ${mark.time} · `, markLink(mark));
  }
  // Zooming closes in on the point last read, or else on a finding, or else on the middle: in each case on the nearest traffic.
  function zoomIn() {
    const span = shown.max - shown.min;
    const wishes = [atMark?.at ?? columns.times[at], ...marks.map((mark) => mark.at)];
    const centre = nearestBusy(columns, shown, wishes.find((time) => time >= shown.min && time <= shown.max) ?? shown.min + span / 2);
    view(centre - span / 4, centre + span / 4);
  }
  /** @type {(left: number, right: number) => () => void} moves the ends by shares of the width */
  const move = (left, right) => () => view(shown.min + left * (shown.max - shown.min), shown.max + right * (shown.max - shown.min));
  /** @type {Record<string, (() => void) | undefined>} */
  const actions = {
    "+": zoomIn, "=": zoomIn, "-": move(-0.5, 0.5), 0: () => view(whole.min, whole.max),
    ArrowLeft: move(-0.25, -0.25), ArrowRight: move(0.25, 0.25), f: toMark, ",": () => step(-1), ".": () => step(1), Enter: onpick && pick,
  };
  canvas.addEventListener("keydown", (event) => {
    const action = actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  });
  /** @type {(label: string, key: string, name: string) => HTMLElement} */
  const control = (label, key, name) => button(label, () => actions[key]?.(), { "aria-label": name, title: `${name} (${key})` });
  const toMarkButton = control("To finding", "f", "Zoom to the next finding");

  canvas.addEventListener("themechange", () => chart?.redraw(false, true));
  canvas.addEventListener("beforeprint", () => chart ?? draw());
  new IntersectionObserver((entries) => {
    if (!chart && entries.some((entry) => entry.isIntersecting)) draw();
  }, { rootMargin: "600px" }).observe(canvas);
  new ResizeObserver(() => {
    if (canvas.clientWidth) chart?.setSize(size());
    if (canvas.isConnected) return;
    chart?.destroy(); // uPlot holds on to it until then
    chart = undefined;
  }).observe(canvas);

  update(plot);
  const controls = el(".controls", toMarkButton, control("+", "+", "Zoom in"), control("−", "-", "Zoom out"), control("Reset", "0", "Show all"));
  const node = el(`.card.plot-card.${plot.wrap ? "wide" : ""}.${onpick ? "picks" : ""}`, el("header", title, range, controls), canvas, legend, readout);
  return Object.assign(node, { update, show });
}

/**
 * nearestBusy gives the time of the point in view that is nearest to a time, and is more than a rate of nothing.
 * @param {ReturnType<typeof columnsOf>} columns
 * @param {TimeRange} shown
 * @param {number} wanted
 */
function nearestBusy({ times, frames, values }, shown, wanted) {
  const busy = times.filter((time, i) => time >= shown.min && time <= shown.max && (frames[i] || values.some((column) => column[i])));
  return busy.reduce((best, time) => (Math.abs(time - wanted) < Math.abs(best - wanted) ? time : best), busy[0] ?? wanted);
}

/** @type {(plot: Plot, series: Series, value: number | null) => Child} */
const valueText = (plot, series, value) =>
  value !== null && ` · ${series.name} ${plot.wrap ? `${plot.unit.toUpperCase()} ` : ""}${spellOn(plot, value)}`;

/** @param {PlotMark} mark */
const markLink = ({ href, label }) => (href ? el("a", { href }, label) : label);

/**
 * @param {Plot} plot
 * @param {PlotMark[]} marks
 */
function legendOf(plot, marks) {
  /** @type {(series: Pick<Series, "tone" | "shape" | "name">) => HTMLElement} */
  const keyOf = ({ tone, shape, name }) => el(`span.key.${shape}.tone-${tone}`, name);
  return [plot.series.map(keyOf), marks.length > 0 && keyOf({ tone: "finding", shape: "rule", name: "finding" }), plot.note && el("span.muted", plot.note)];
}
