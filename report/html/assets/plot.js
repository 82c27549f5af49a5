// Zoomable plots against time, drawn by uPlot once they come into view.
// A finding to mark has its id, frame, time, the label to link, and the times (at, around) at which to zoom.

const ink = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

function plotCard(plot, findings, whole) {
  const canvas = el(".plot", { tabindex: 0, role: "application", "aria-label": `${plot.title}. Plus and minus zoom, the arrows pan, comma and full stop step through the points, F goes to a finding, 0 resets.` });
  const readout = el("p.readout", { "aria-live": "polite" }), range = el("span.range.muted");
  const control = (label, key, name) => button(label, () => canvas.act?.(key), { "aria-label": name, title: `${name} (${key})` });
  const keyOf = (tone, shape, name) => el(`span.key.${shape}.tone-${tone}`, name);
  new IntersectionObserver((entries, observer) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    observer.disconnect();
    drawPlot(canvas, plot, findings, whole, readout, range);
  }, { rootMargin: "600px" }).observe(canvas);
  return el(`.card.plot-card.${plot.unit === "psn" ? "wide" : ""}`,
    el("header", el("h3", plot.title), range, el(".controls", findings.length > 0 && control("To finding", "f", "Zoom to the next finding"), control("+", "+", "Zoom in"), control("−", "-", "Zoom out"), control("Reset", "0", "Show all"))),
    canvas,
    el("p.legend", plot.series.map((series) => keyOf(series.tone, series.shape, series.name)), findings.length > 0 && keyOf("finding", "rule", "finding"),
      plot.note && el("span.muted", plot.note)),
    readout);
}

// timeRangeOf is the range that a trace's plots share, so that they line up.
function timeRangeOf(plots) {
  const ends = plots.flatMap((plot) => plot.series.flatMap(({ x }) => [x[0], x.at(-1)]));
  const first = Math.min(...ends), last = Math.max(...ends), margin = Math.max((last - first) / 50, 500);
  return { min: first - margin, max: last + margin };
}

// columnsOf lays the series over one time axis. Points of one series at the same time each keep a place.
function columnsOf(plot) {
  const points = plot.series.flatMap((series, s) => series.x.map((x, i) => ({ x, s, y: series.y[i], frame: series.frames?.[i] })));
  const times = [], frames = [], values = plot.series.map(() => []);
  for (const { x, s, y, frame } of points.sort((a, b) => a.x - b.x || a.frame - b.frame)) {
    if (frame || times.at(-1) !== x || values[s].at(-1) !== null) {
      times.push(x);
      frames.push(frame);
      for (const column of values) column.push(null);
    }
    values[s][times.length - 1] = y;
  }
  return { data: [times, ...values], frames };
}

function seriesOptions(series) {
  const color = () => ink(series.tone), isLine = series.shape === "line" || series.shape === "area";
  const size = { dot: 5, ring: 9, mark: 9 }[series.shape] ?? 4;
  return {
    stroke: color, width: 1.5, spanGaps: true,
    fill: series.shape === "area" ? () => `${color()}22` : undefined,
    paths: isLine ? uPlot.paths.stepped({ align: 1 }) : () => null,
    points: { show: !isLine, size, width: 1, fill: series.shape === "ring" ? "transparent" : color },
  };
}

function drawPlot(canvas, plot, findings, whole, readout, range) {
  const { data, frames } = columnsOf(plot), times = data[0];
  const axis = (unit, more) => ({
    values: tickLabels(unit), stroke: () => ink("muted"), font: `11px ${ink("sans")}`,
    grid: { stroke: () => ink("grid"), width: 1 }, ticks: { show: false }, ...more,
  });
  const size = () => ({ width: canvas.clientWidth, height: canvas.clientHeight });
  const psnRange = (_chart, low, high) => (low === null ? [0, 1] : [low - Math.max(1, (high - low) / 15), high + Math.max(1, (high - low) / 15)]);
  const chart = new uPlot({
    ...size(), legend: { show: false }, padding: [12, 24, 0, 0],
    cursor: { y: false, points: { show: false }, bind: { dblclick: () => () => canvas.act("0") } },
    scales: { x: { time: false, ...whole }, y: { range: plot.unit === "psn" ? psnRange : (_chart, _low, high) => [0, high * 1.1 || 1] } },
    axes: [axis("ns", { space: 96, size: 32, gap: 8 }), axis(plot.unit, { size: 78, space: 32, incrs: wholeSteps })],
    series: [{}, ...plot.series.map(seriesOptions)],
    hooks: {
      drawAxes: [(chart) => markFindings(chart, findings)],
      setCursor: [({ cursor: { idx } }) => idx !== null && idx !== undefined && tell(idx)],
      setScale: [({ scales: { x } }) => fill(range, `${spell(x.max - x.min, "ns")} shown`)],
    },
  }, data, canvas);

  let at = -1, nextFinding = 0;
  function tell(index) {
    const values = plot.series.map((series, s) => data[s + 1][index] !== null && ` · ${series.name} ${plot.unit === "psn" ? "PSN " : ""}${spell(data[s + 1][index], plot.unit)}`);
    const found = findings.find((finding) => finding.frame === frames[index]);
    at = index;
    fill(readout, frames[index] && `Frame ${frames[index]} at `, spell(times[index], "ns", 1), values,
      found && [" · ", el("a", { href: `#${found.id}` }, found.label)]);
  }
  function view(min, span) {
    span = Math.min(Math.max(span, 20), whole.max - whole.min);
    min = Math.min(Math.max(min, whole.min), whole.max - span);
    chart.batch(() => chart.setScale("x", { min, max: min + span }));
  }
  function moveTo(index) {
    index = Math.min(Math.max(index, 0), times.length - 1);
    const { min, max } = chart.scales.x;
    if (times[index] < min || times[index] > max) view(times[index] - (max - min) / 2, max - min);
    chart.setCursor({ left: chart.valToPos(times[index], "x"), top: 10 });
    tell(index);
  }
  function toFinding() {
    if (!findings.length) return;
    const finding = findings[nextFinding++ % findings.length];
    const around = [finding.at, ...finding.around];
    const first = Math.min(...around), span = Math.max(...around) - first || (whole.max - whole.min) / 100;
    view(first - span / 2, span * 2);
    fill(readout, `Frame ${finding.frame} at ${finding.time} · `, el("a", { href: `#${finding.id}` }, finding.label));
  }
  canvas.act = (key) => {
    const { min, max } = chart.scales.x, span = max - min;
    // Zooming closes in on the point last read, or else on a finding.
    const centre = [times[at], ...findings.map((finding) => finding.at)].find((time) => time >= min && time <= max) ?? min + span / 2;
    const action = {
      "+": () => view(centre - span / 4, span / 2), "-": () => view(min - span / 2, span * 2), 0: () => view(whole.min, Infinity),
      ArrowLeft: () => view(min - span / 4, span), ArrowRight: () => view(min + span / 4, span),
      f: toFinding, ",": () => moveTo(at - 1), ".": () => moveTo(at + 1),
    }[key === "=" ? "+" : key];
    action?.();
    return Boolean(action);
  };
  canvas.addEventListener("keydown", (event) => !event.ctrlKey && !event.metaKey && !event.altKey && canvas.act(event.key) && event.preventDefault());
  canvas.repaint = () => chart.redraw(false, true);
  new ResizeObserver(() => (canvas.isConnected ? chart.setSize(size()) : chart.destroy())).observe(canvas);
}

function markFindings(chart, findings) {
  const { ctx, bbox } = chart, ratio = uPlot.pxRatio;
  ctx.save();
  ctx.strokeStyle = ink("finding");
  ctx.lineWidth = ratio;
  ctx.globalAlpha = findings.length > 20 ? 0.3 : 0.8;
  ctx.setLineDash([4 * ratio, 3 * ratio]);
  ctx.beginPath();
  for (const x of new Set(findings.map((finding) => Math.round(chart.valToPos(finding.at, "x", true))))) {
    if (x < bbox.left || x > bbox.left + bbox.width) continue;
    ctx.moveTo(x + 0.5, bbox.top);
    ctx.lineTo(x + 0.5, bbox.top + bbox.height);
  }
  ctx.stroke();
  ctx.restore();
}
