// The findings, grouped by rule.

const weights = ["error", "warning", "info", "waived"];

/** @param {Rule} rule */
const kindOf = (rule) => (rule.waived ? "waived" : rule.severity);

/** @param {Finding} finding */
const weightOf = (finding) => (finding.waiver ? "waived" : finding.severity);

const rowOfFinding = once(findingRow);

/** @type {(finding: Finding) => void} brings into the page a finding that the filter lets through */
let revealFinding = () => {};

function findingsSection() {
  const broken = report.rules.filter((rule) => rule.findings > 0 || rule.failed);
  if (!broken.length) return null;
  /** @type {Finding[][]} */
  const byRule = report.rules.map(() => []);
  for (const finding of report.findings) byRule[finding.rule].push(finding);
  for (const list of byRule) {
    list.sort((a, b) => Number(a.baseline === "unchanged") - Number(b.baseline === "unchanged") ||
      weights.indexOf(weightOf(a)) - weights.indexOf(weightOf(b)) || a.trace - b.trace || a.frame - b.frame);
  }
  const kinds = [...broken.map(kindOf), ...report.findings.flatMap((finding) => [weightOf(finding), finding.baseline])];
  const groups = broken.map((rule) => ({ rule, listed: byRule[report.rules.indexOf(rule)] }));
  return section("findings", "Findings", el(".filters", kindMenu("All kinds", kinds), traceMenu("trace")),
    filtered(["words", "kind", "trace"], () => ruleCards(groups)));
}

/** @param {{rule: Rule, listed: Finding[]}[]} all */
function ruleCards(all) {
  const groups = all.map((group) => ({ ...group, chosen: group.listed.filter(isWanted) }))
    .filter(({ rule, listed, chosen }) => chosen.length || isWantedUnlisted(rule, listed));
  const cardOf = once((/** @type {(typeof groups)[number]} */ group) => ruleCard(group.rule, group.chosen, group.listed.length));
  const list = el(""), more = paged(list, groups, 40, (group) => cardOf(group).node);
  const parts = el("", list, more);
  revealFinding = (finding) => {
    const at = groups.findIndex(({ rule }) => rule === report.rules[finding.rule]);
    more.showUpTo(at + 1);
    cardOf(groups[at]).pager.reveal(groups[at].chosen.indexOf(finding));
  };
  for (const [finding, row] of [...rowOfFinding.made]) if (row.open && isWanted(finding)) revealFinding(finding);
  return groups.length ? parts : nothingMatches();
}

/** @param {Finding} finding */
function isWanted(finding) {
  return (!filter.kind || filter.kind === weightOf(finding) || filter.kind === finding.baseline) &&
    (filter.trace < 0 || filter.trace === finding.trace) && findingMatches(finding);
}

/** @param {Finding} finding */
function findingMatches(finding) {
  const rule = report.rules[finding.rule];
  return matches(rule.id, rule.doc, finding.message, finding.subject, finding.severity, weightOf(finding), finding.baseline,
    `frame ${finding.frame}`, report.traces[finding.trace].path);
}

/**
 * A rule that is required, or whose findings did not fit, is shown although it has no finding to show.
 * @param {Rule} rule
 * @param {Finding[]} listed
 */
function isWantedUnlisted(rule, listed) {
  const trace = report.traces[filter.trace];
  const unlisted = trace ? trace.broken?.includes(rule.id) && !listed.some((finding) => finding.trace === filter.trace) : !listed.length;
  return unlisted && (!filter.kind || filter.kind === kindOf(rule)) && matches(rule.id, rule.doc, rule.severity, kindOf(rule));
}

/**
 * @param {Rule} rule
 * @param {Finding[]} chosen
 * @param {number} listed
 */
function ruleCard(rule, chosen, listed) {
  const list = el(".findings"), pager = paged(list, chosen, 5, rowOfFinding);
  /** @type {(title: string, body: Child) => Child} */
  const advice = (title, body) => body && el("", el("h4", title), body);
  const count = chosen.length < listed ? `${number(chosen.length)} of ${plural(rule.findings, "finding")}` : plural(rule.findings, "finding");
  const node = el(`article.card.rule.${kindOf(rule)}`,
    el("header", badge(rule.severity), rule.waived && badge("waived"), el("h3", el("code", { title: rule.source }, rule.id), " ", rule.doc),
      el("span.muted", count, rule.failed ? " · fails the run" : " · does not fail the run")),
    rule.waived && el("p.remark", "Waived: ", rule.waived),
    rule.unmet && el("p.remark", `Required, but not exercised in ${plural(rule.unmet, "trace")}.`),
    el(".advice",
      advice("Why it matters", rule.why && el("p", rule.why)),
      advice("Usual causes", rule.causes && el("ul", rule.causes.map((cause) => el("li", cause)))),
      advice("Next step", rule.next && el("p", rule.next)),
      advice("Source", rule.spec && el("p", rule.spec))),
    list, pager,
    rule.findings > listed && el("p.remark", `Not listed: ${plural(rule.findings - listed, "more finding")} of this rule.`));
  return { node, pager };
}

/** @param {Finding} finding */
function findingRow(finding) {
  const trace = report.traces[finding.trace], { frame, related, ladder } = finding;
  const inFile = finding.file ? ` · ${finding.file} frame ${finding.fileFrame}` : "";
  const differs = weightOf(finding) !== kindOf(report.rules[finding.rule]);
  const row = fold(".finding", [
    el("span.place", frame ? [el("b", `Frame ${frame}`), el("span.muted", finding.time + inFile)] : el("b", "Whole trace")),
    el("span.message", report.traces.length > 1 && el("span.path", trace.path), finding.baseline && badge(finding.baseline),
      differs && badge(weightOf(finding)), finding.message),
  ], () => el(".body",
    differs && finding.waiver && el("p.remark", "Waived: ", finding.waiver),
    ladder ? traceLadder(trace, ladder, { finding: frame, related }) : frame > 0 && el("p.remark",
      "This report has no ladder for this finding.", related && ` Related frames: ${related.join(", ")}.`),
    finding.subject && el("p.muted", "Subject: ", el("code", finding.subject)),
    finding.values && el("p.muted", "Values: ", el("code", finding.values.map((pair) => pair.join(" = ")).join(", "))),
    el("p.links", el("a", { href: `#${finding.id}` }, "Link to this finding"),
      trace.plots && el("a", { href: `#trace-${trace.number}` }, "Plots of this trace"))));
  row.id = finding.id;
  return row;
}

/**
 * showFinding opens a finding, whatever filter or page hid it.
 * @param {string} id
 */
function showFinding(id) {
  const finding = report.findings.find((other) => other.id === id);
  if (!finding) return null;
  if (!isWanted(finding)) clearFilter();
  setFilter({ traffic: finding.trace });
  revealFinding(finding);
  const row = rowOfFinding(finding);
  row.expand();
  return row;
}
