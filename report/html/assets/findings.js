// The findings, grouped by rule.

const findingViews = new Map(); // by id: a function that brings the finding into the page

function findingsSection() {
  const broken = report.rules.filter((rule) => rule.findings > 0 || rule.failed);
  if (!broken.length) return null;
  const byRule = new Map(broken.map((rule) => [rule, []]));
  for (const finding of report.findings) byRule.get(report.rules[finding.rule]).push(finding);
  for (const list of byRule.values()) {
    list.sort((a, b) => (a.baseline === "unchanged") - (b.baseline === "unchanged") ||
      weights.indexOf(weightOf(a)) - weights.indexOf(weightOf(b)) || a.trace - b.trace || a.frame - b.frame);
  }
  const filters = el(".filters",
    kindMenu("All kinds", [...broken.map(kindOf), ...report.findings.flatMap((finding) => [weightOf(finding), finding.baseline])]),
    report.traces.length > 1 && menu("of-trace", "Trace whose findings to show",
      [[-1, "All traces"], ...report.traces.map((trace, i) => [i, trace.path])], (trace) => setFilter({ trace })));
  return section("findings", "Findings", filters, filtered(() => {
    const narrowed = filter.words.length || filter.kind || filter.trace >= 0;
    const groups = broken.map((rule) => [rule, byRule.get(rule).filter(isWanted)])
      .filter(([rule, chosen]) => chosen.length || !narrowed || (!rule.findings && filter.words.length && matches(rule.id, rule.doc)));
    const list = el("");
    const more = paged(list, groups, 40, ([rule, chosen]) => ruleCard(rule, chosen, byRule.get(rule).length));
    findingViews.showRule = (rule) => more.showUpTo(groups.findIndex(([other]) => other === rule) + 1);
    return groups.length ? [list, more] : nothingMatches();
  }));
}

const kindOf = (rule) => (rule.waived ? "waived" : rule.severity);
const weights = ["error", "warning", "info", "waived"];
const weightOf = (finding) => (finding.waiver ? "waived" : finding.severity);

function isWanted(finding) {
  const rule = report.rules[finding.rule];
  return (!filter.kind || filter.kind === weightOf(finding) || filter.kind === finding.baseline) &&
    (filter.trace < 0 || filter.trace === finding.trace) &&
    matches(rule.id, rule.doc, finding.message, finding.subject ?? "", `frame ${finding.frame}`, report.traces[finding.trace].path);
}

function ruleCard(rule, chosen, listed) {
  const list = el(".findings");
  const more = paged(list, chosen, 5, findingRow);
  chosen.forEach((finding, i) => findingViews.set(finding.id, () => more.showUpTo(i + 1)));
  const advice = (title, body) => body && el("", el("h4", title), body);
  const count = chosen.length < listed ? `${number(chosen.length)} of ${plural(rule.findings, "finding")}` : plural(rule.findings, "finding");
  return el(`article.card.rule.${kindOf(rule)}`,
    el("header", badge(rule.severity), rule.waived && badge("waived"), el("h3", el("code", { title: rule.source }, rule.id), " ", rule.doc),
      el("span.muted", count, rule.failed ? " · fails the run" : " · does not fail the run")),
    rule.waived && el("p.remark", "Waived: ", rule.waived),
    rule.unmet && el("p.remark", `Required, but not exercised in ${plural(rule.unmet, "trace")}.`),
    el(".advice",
      advice("Why it matters", rule.why && el("p", rule.why)),
      advice("Usual causes", rule.causes && el("ul", rule.causes.map((cause) => el("li", cause)))),
      advice("Next step", rule.next && el("p", rule.next)),
      advice("Source", rule.spec && el("p", rule.spec))),
    list, more,
    rule.findings > listed && el("p.remark", `Not listed: ${plural(rule.findings - listed, "more finding")} of this rule.`));
}

function findingRow(finding) {
  const trace = report.traces[finding.trace];
  const differs = weightOf(finding) !== kindOf(report.rules[finding.rule]);
  const row = fold(".finding", [
    el("span.place", finding.frame ? [el("b", `Frame ${finding.frame}`), el("span.muted", finding.time)] : el("b", "Whole trace")),
    el("span.message", report.traces.length > 1 && el("span.path", trace.path), finding.baseline && badge(finding.baseline),
      differs && badge(weightOf(finding)), finding.message),
  ], () => el(".body",
    differs && finding.waiver && el("p.remark", "Waived: ", finding.waiver),
    finding.ladder ? traceLadder(trace, finding.ladder, finding) : finding.frame > 0 && el("p.remark",
      "This report has no ladder for this finding.", finding.related && ` Related frames: ${finding.related.join(", ")}.`),
    finding.subject && el("p.muted", "Subject: ", el("code", finding.subject)),
    finding.values && el("p.muted", "Values: ", el("code", finding.values.map((pair) => pair.join(" = ")).join(", "))),
    el("p.links", el("a", { href: `#${finding.id}` }, "Link to this finding"),
      trace.plots && el("a", { href: `#trace-${trace.number}` }, "Plots of this trace"))));
  row.id = finding.id;
  return row;
}

// showFinding opens a finding, whatever filter or page hid it.
function showFinding(id) {
  const finding = report.findings.find((other) => other.id === id);
  if (!finding) return null;
  if (!isWanted(finding)) clearFilter();
  findingViews.showRule(report.rules[finding.rule]);
  findingViews.get(id)();
  const row = document.getElementById(id);
  row.expand();
  return row;
}
