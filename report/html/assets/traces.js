// The list of traces, and the plots, figures and tables of the one that is chosen.

function tracesSection() {
  if (report.traces.length < 2) return null;
  return section("traces", "Traces", filtered(() => {
    const rows = report.traces.filter((trace) => matches(trace.path, trace.verdict)).map((trace) => [
      badge(trace.verdict), el("a", { href: `#trace-${trace.number}` }, trace.path), number(trace.frames), number(trace.findings), trace.warnings?.join(" ") ?? ""]);
    return rows.length ? card("", table(["Verdict", "Trace", "Frames", "Findings", "Remarks"], rows, 12)) : nothingMatches();
  }));
}

function traceSection() {
  return report.traces.length ? fill(el("section", { id: "traffic" }), traceView(0)) : null;
}

function showTrace(id) {
  const index = report.traces.findIndex((trace) => `trace-${trace.number}` === id);
  return index < 0 ? null : fill(document.getElementById("traffic"), traceView(index));
}

function traceView(index) {
  const trace = report.traces[index], findings = findingsToPlot(index);
  const findingsOn = (plot) => (plot.unit === "psn" ? findings.filter((finding) => plot.focus?.includes(finding.frame)) : findings);
  const tables = el(".grid"), whole = timeRangeOf(trace.plots ?? []), tablesFirst = report.command === "stats";
  filter.redrawTables = () => fill(tables, trace.tables?.slice(tablesFirst ? 2 : 0).map(tableCard));
  filter.redrawTables();
  return [
    el("h2", "Traffic ", report.traces.length > 1 && el("span.muted", trace.path)),
    report.traces.length > 1 && trace.notes?.map((note) => el("p.notice", note)),
    tablesFirst && el(".grid", trace.tables?.slice(0, 2).map(tableCard)),
    trace.plots && el("p.muted.hint", "Drag across a plot to zoom. Keys: + and − zoom, ← → pan, comma and full stop step through the points, F goes to a finding, 0 resets."),
    el(".grid", trace.plots?.map((plot) => plotCard(plot, findingsOn(plot), whole)), trace.histograms?.map(histogramCard)),
    tables,
    !trace.plots && !trace.tables && !trace.opening && el("p.empty", "This report has no plots or frames of this trace."),
    trace.opening && fold(".card.opening", el("h3", `The first ${plural(trace.opening.steps.length, "frame")}`), () => traceLadder(trace, trace.opening)),
  ];
}

// The ladder, the field tree and the plots know nothing of the report. These three hand them their data.

function traceLadder(trace, ladder, finding) {
  return ladderView(ladder, trace.shown, finding, (n) => frameView(n, trace.shown[n], trace.shown[n].tree?.map(fieldOf)));
}

function fieldOf(index) {
  const [depth, bit, bits, ...words] = report.lines[index];
  const [label, text, doc, color] = words.map((word) => report.words[word]);
  return { depth, bit, bits, label, text, doc, color };
}

function findingsToPlot(index) {
  const { shown = {} } = report.traces[index];
  return report.findings.filter((finding) => finding.trace === index && finding.frame).sort((a, b) => a.frame - b.frame)
    .map(({ id, frame, time, at, rule, related = [] }) => ({
      id, frame, time, at, label: report.rules[rule].id, around: related.filter((n) => shown[n]).map((n) => shown[n].time * 1e9),
    }));
}

filter.listeners.push(() => filter.redrawTables?.());

function tableCard({ title, columns, rows, note }) {
  const chosen = rows.filter((row) => matches(title, ...row));
  return chosen.length && el(`.card.${columns.length > 5 ? "wide" : ""}`, el("h3", title), table(columns, chosen, 15), note && el("p.muted", note));
}

function histogramCard({ name, summary, bars }) {
  const tallest = Math.max(1, ...(bars ?? []).map((bar) => bar.count));
  return card(name, el("p.muted", summary), el(".histogram", bars?.map(({ span, count }) => {
    const bar = el(".bar");
    bar.style.width = count ? `max(2px, ${(100 * count) / tallest}%)` : 0;
    return [el("span", span), el("", bar), el("span", number(count))];
  })));
}
