// The list of traces, and the plots, figures and tables of the one that is chosen.

function tracesSection() {
  if (report.traces.length + report.missing.length < 2) return null;
  /** @type {TableOrder} */
  const order = {};
  return section("traces", "Traces", filtered(["words"], () => {
    const missing = report.missing.filter((path) => matches(path, "missing"))
      .map((path) => [badge("inconclusive", "missing"), path, "", "", "", "", "The baseline has it, and this run does not."]);
    const rows = [...missing, ...matchingTraces().map(traceRow)];
    const titles = ["Verdict", "Trace", "Frames", "Findings", "Fixed", "Rules", "Remarks"];
    return rows.length ? card("", table(titles, rows, 12, order)) : nothingMatches();
  }));
}

const ruleByID = new Map(report.rules.map((rule) => [rule.id, rule]));

// A trace is found by its own words, by a rule that it breaks, or by one of its findings.
function matchingTraces() {
  const byFinding = new Set(report.findings.filter(findingMatches).map((finding) => finding.trace));
  return report.traces.filter(({ path, verdict, warnings = [], broken = [] }, i) => byFinding.has(i) ||
    matches(path, verdict, ...warnings) || broken.some((id) => matches(path, verdict, id, ruleByID.get(id)?.doc)));
}

/** @param {Trace} trace */
function traceRow({ number: n, path, verdict = "", frames, findings, fixed, broken = [], warnings = [] }) {
  const most = 3, rules = [...broken].sort((a, b) => Number(matches(b)) - Number(matches(a)));
  return [
    badge(verdict), el("a", { href: `#trace-${n}` }, path), number(frames), number(findings),
    fixed && el("a", { href: `#fixed-${n}` }, number(fixed)),
    rules.length && [rules.slice(0, most).map((id) => [el("code", id), " "]), rules.length > most && el("span.muted", `and ${rules.length - most} more`)],
    warnings.join(" "),
  ];
}

function traceSection() {
  if (!report.traces.length) return null;
  const trace = () => report.traces[filter.traffic], several = report.traces.length > 1;
  const leading = ["stats", "taps"].includes(report.command) ? 2 : 0; // tables that come before the plots
  /** @type {(from: number, to?: number) => HTMLElement} */
  const tables = (from, to) => filtered(["traffic", "words"], () => el(".grid", trace().tables?.slice(from, to).map((one) => traceTable(trace(), one))));
  return el("section", { id: "traffic" },
    filtered(["traffic"], () => el("h2", "Traffic ", several && el("span.muted", trace().path))),
    el(".filters", traceMenu("traffic")),
    several && filtered(["traffic"], () => trace().notes?.map((note) => el("p.notice", note))),
    filtered(["traffic"], () => leadCard(trace().lead)),
    tables(0, leading),
    filtered(["traffic"], () => traceFigures(filter.traffic)),
    tables(leading),
    filtered(["traffic"], () => traceFrames(trace())));
}

/** @param {number} index */
function traceFigures(index) {
  const trace = report.traces[index], { plots = [], histograms = [], slowest } = trace;
  const marks = marksOf(index), whole = timeRangeOf(plots);
  /** @param {Plot} plot */
  const marksOn = (plot) => (plot.wrap ? marks.filter((mark) => plot.focus?.includes(mark.frame)) : marks);
  return [
    plots.length && el("p.muted.hint", "Drag across a plot to zoom. Keys: + and − zoom, ← → pan, comma and full stop step through the points, F goes to a finding, 0 resets."),
    el(".grid", plots.map((plot) => plotCard(plot, { whole, marks: marksOn(plot) })), histograms.map(histogramCard)),
    slowest && card("The slowest exchanges", slowest.map((one) => slowestRow(trace, one))),
  ];
}

/**
 * @param {Trace} trace
 * @param {Table} from
 */
function traceTable(trace, from) {
  /** @param {number} n */
  function frame(n) {
    const slowest = from.frameColumn === "At frame" && trace.slowest?.find(({ last }) => last === n);
    return slowest ? el("a", { href: `#${slowestID(trace, slowest)}` }, String(n)) : String(n);
  }
  const node = tableCard(from, { frame, keep: (row) => matches(from.title, ...row) });
  if (node && from.title === "Fixed since the baseline") node.id = `fixed-${trace.number}`;
  return node;
}

/** @type {(trace: Trace, slowest: Slowest) => string} */
const slowestID = (trace, { kind }) => `slowest-${trace.number}-${kind}`;

/** @param {Trace} trace */
function traceFrames(trace) {
  const { opening } = trace;
  return [
    !trace.plots && !trace.tables && !opening && el("p.empty", "This report has no plots or frames of this trace."),
    opening && fold(".card.opening", el("h3", `The first ${plural(opening.steps.length, "frame")}`), () => traceLadder(trace, opening)),
  ];
}

/**
 * @param {Trace} trace
 * @param {Slowest} slowest
 */
function slowestRow(trace, slowest) {
  const { label, latency, name, first, last, ladder } = slowest;
  const row = fold(".slowest", [
    el("span.place", el("b", label), latency),
    el("span.message", name, el("span.muted", first === last ? ` · frame ${last}` : ` · frames ${first} to ${last}`)),
  ], () => el(".body", ladder ? traceLadder(trace, ladder, { focus: first, related: [first, last] }) : el("p.remark", "This report has no room for its ladder.")));
  row.id = slowestID(trace, slowest);
  return row;
}

/**
 * showTrace chooses the trace that a link names, and returns the part of it that the link leads to.
 * @param {string} id such as "trace-2", "fixed-2" or "slowest-2-mad"
 */
function showTrace(id) {
  const [, part, n] = id.match(/^(trace|fixed|slowest)-(\d+)/) ?? [];
  const index = report.traces.findIndex((trace) => trace.number === Number(n));
  if (index < 0) return null;
  setFilter({ traffic: index, trace: report.traces.length > 1 ? index : -1 });
  if (part === "fixed") setFilter({ words: [] });
  const target = document.getElementById(id);
  if (target instanceof HTMLDetailsElement) /** @type {Fold} */ (target).expand();
  return target ?? document.getElementById("traffic");
}
