// The report's data, and how the shared parts get theirs from it.

/** @param {string} id */
const textOf = (id) => document.getElementById(id)?.textContent ?? "";

/** @type {ReportData} */
const report = { tiles: [], rules: [], findings: [], traces: [], missing: [], tests: [], leftOut: [], ...JSON.parse(textOf("data")) };

/**
 * @param {Trace} trace
 * @param {Ladder} ladder
 * @param {LadderOptions} [options]
 */
function traceLadder({ shown = {} }, ladder, options) {
  /** @param {number} n */
  function inspect(n) {
    const frame = shown[n], title = [`Frame ${n} `, el("span.muted", timeAndSize(frame.time, frame.captured))];
    if (!frame.tree) return [el("h4", title), el("p.remark", "This frame's fields and bytes were left out to keep the report small.")];
    return frameView(title, frame.tree.map((line, i) => fieldOf(line, i === frame.start)), frame);
  }
  return ladderView(ladder, shown, { ...options, inspect });
}

/**
 * @param {number} line
 * @param {boolean} start
 * @returns {Field}
 */
function fieldOf(line, start) {
  const [depth, bit, bits, label, text, doc, color, folded] = report.lines[line], { words } = report;
  return { depth, bit, bits, label: words[label], text: words[text], doc: words[doc], color: words[color], folded: folded === 1, start };
}

/**
 * @param {number} index of a trace
 * @returns {PlotMark[]}
 */
function marksOf(index) {
  const { shown = {} } = report.traces[index];
  return report.findings.filter((finding) => finding.trace === index && finding.frame).sort((a, b) => a.frame - b.frame)
    .map(({ id, frame, time, at, rule, related = [] }) => ({
      href: `#${id}`, frame, time, at, label: report.rules[rule].id,
      around: related.filter((n) => shown[n]).map((n) => Number(shown[n].time) * 1e9),
    }));
}

/**
 * once makes the element for each key only once, so that it stays open or closed when its list is drawn again.
 * @template Key, E
 * @param {(key: Key) => E} make
 */
function once(make) {
  /** @type {Map<Key, E>} */
  const made = new Map();
  /** @param {Key} key */
  const get = (key) => {
    const node = made.get(key) ?? make(key);
    made.set(key, node);
    return node;
  };
  return Object.assign(get, { made });
}
