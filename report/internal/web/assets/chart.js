// How uPlot draws a plot.

/**
 * columnsOf lays the series over one time axis. Points of one series at the same time each keep a place.
 * @param {Plot} plot
 */
function columnsOf(plot) {
  const points = plot.series.flatMap((series, s) => series.x.map((x, i) => ({ x, s, y: series.y[i], frame: series.frames?.[i] ?? 0 })));
  /** @type {{times: number[], frames: number[], values: (number | null)[][]}} */
  const columns = { times: [], frames: [], values: plot.series.map(() => []) };
  const { times, frames, values } = columns;
  for (const { x, s, y, frame } of points.sort((a, b) => a.x - b.x || (a.frame && b.frame && a.frame - b.frame))) {
    if ((frame && frame !== frames.at(-1)) || times.at(-1) !== x || values[s].at(-1) !== null) {
      times.push(x);
      frames.push(frame);
      for (const column of values) column.push(null);
    }
    values[s][times.length - 1] = y;
  }
  return columns;
}

/**
 * @param {Series} series
 * @returns {uPlot.Series}
 */
function seriesOptions(series) {
  const color = () => ink(series.tone), isLine = series.shape === "line" || series.shape === "area";
  const size = { dot: 5, ring: 9, mark: 9 }[series.shape] ?? 4;
  return {
    stroke: color, width: 1.5, spanGaps: true,
    fill: series.shape === "area" ? () => `${color()}22` : undefined,
    paths: isLine ? uPlot.paths.stepped?.({ align: 1 }) : () => null,
    points: { show: !isLine, size, width: 1, fill: series.shape === "ring" ? "transparent" : color },
  };
}

/**
 * @param {(value: number, step: number, size: number) => string} spellTick
 * @returns {uPlot.Axis}
 */
function axisOptions(spellTick) {
  return {
    values: (_chart, ticks, _axis, _space, step) => ticks.map((tick) => spellTick(tick, step, Math.max(...ticks.map(Math.abs)))),
    stroke: () => ink("muted"), font: `11px ${ink("sans")}`, grid: { stroke: () => ink("grid"), width: 1 }, ticks: { show: false },
  };
}

/**
 * Sequence numbers fill the height, and amounts start from 0.
 * @param {Plot} plot
 * @returns {uPlot.Range.Function}
 */
function valueRange(plot) {
  return (_chart, low, high) => {
    if (low === null || !plot.wrap) return [0, high * 1.1 || 1];
    const margin = Math.max(1, (high - low) / 15);
    return [low - margin, high + margin];
  };
}

/**
 * chartOptions leaves the view to the caller: the chart shows the range that it is given, and tells of a drag.
 * @param {Plot} plot
 * @param {PlotMark[]} marks
 * @param {TimeRange} shown is read at each drawing
 * @param {{onpoint(index: number): void, ondrag(min: number, max: number): void, onreset(): void}} listeners
 * @returns {Omit<uPlot.Options, "width" | "height">}
 */
function chartOptions(plot, marks, shown, { onpoint, ondrag, onreset }) {
  /** @param {uPlot} chart */
  function dragged(chart) {
    const { left, width } = chart.select;
    chart.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
    if (width > 0) ondrag(chart.posToVal(left, "x"), chart.posToVal(left + width, "x"));
  }
  const reset = () => {
    onreset();
    return null;
  };
  return {
    legend: { show: false }, padding: [12, 24, 0, 0],
    cursor: { y: false, points: { show: false }, drag: { setScale: false, dist: 3 }, bind: { dblclick: () => reset } },
    scales: { x: { time: false, range: () => [shown.min, shown.max] }, y: { range: valueRange(plot) } },
    axes: [
      { ...axisOptions((tick, step, size) => spell(tick, "ns", step, size)), space: 96, size: 32, gap: 8 },
      { ...axisOptions((tick, step, size) => spellOn(plot, tick, step, size)), space: 32, size: 78, incrs: wholeSteps },
    ],
    series: [{}, ...plot.series.map(seriesOptions)],
    hooks: {
      drawAxes: [(chart) => drawMarks(chart, marks)],
      setCursor: [(chart) => typeof chart.cursor.idx === "number" && onpoint(pointUnderCursor(chart, chart.cursor.idx))],
      setSelect: [dragged],
    },
  };
}

/**
 * The points of a burst stand above each other, so the height chooses among those that are about as near in time.
 * @param {uPlot} chart
 * @param {number} nearestInTime
 */
function pointUnderCursor(chart, nearestInTime) {
  const reach = 6, { left = 0, top = 0 } = chart.cursor, [times, ...columns] = chart.data;
  let best = { index: nearestInTime, distance: Infinity };
  for (let index = chart.posToIdx(left - reach), last = chart.posToIdx(left + reach); index <= last; index++) {
    const across = chart.valToPos(times[index], "x") - left;
    for (const { [index]: value } of Math.abs(across) <= reach ? columns : []) {
      const distance = typeof value === "number" ? Math.hypot(across, chart.valToPos(value, "y") - top) : Infinity;
      if (distance < best.distance) best = { index, distance };
    }
  }
  return best.index;
}

/**
 * @param {uPlot} chart
 * @param {PlotMark[]} marks
 */
function drawMarks(chart, marks) {
  const { ctx, bbox } = chart, ratio = uPlot.pxRatio;
  ctx.save();
  ctx.strokeStyle = ink("finding");
  ctx.lineWidth = ratio;
  ctx.globalAlpha = marks.length > 20 ? 0.3 : 0.8;
  ctx.setLineDash([4 * ratio, 3 * ratio]);
  ctx.beginPath();
  for (const x of new Set(marks.map((mark) => Math.round(chart.valToPos(mark.at, "x", true))))) {
    if (x < bbox.left || x > bbox.left + bbox.width) continue;
    ctx.moveTo(x + 0.5, bbox.top);
    ctx.lineTo(x + 0.5, bbox.top + bbox.height);
  }
  ctx.stroke();
  ctx.restore();
}
