// What the verdict does not cover: rules that saw nothing, and events that could not be judged.

function coverageSection() {
  if (!report.rules.length) return null;
  /** @type {Fold | undefined} */
  let counts;
  return section("coverage", "Coverage", filtered(["words"], () => {
    const rules = report.rules.filter((rule) => matches(rule.id, rule.doc, outcomeOf(rule).textContent ?? ""));
    const idle = rules.filter((rule) => !rule.exercised && !rule.findings).sort((a, b) => (a.id < b.id ? -1 : 1));
    const doubtful = rules.filter((rule) => rule.unknown || rule.pending);
    if (!rules.length) return nothingMatches();
    const wasOpen = counts?.open;
    counts = fold(".card", el("h3", `Counts of ${plural(rules.length, "rule")}`), () => el("", countsTable(rules)));
    if (wasOpen) counts.expand();
    return [
      idle.length && card(`${plural(idle.length, "rule")} not exercised`,
        el("p.muted", "Nothing in the traffic put these rules to the test, so the verdict says nothing about them."),
        el("ul.chips", idle.map((rule) => el("li", { title: rule.doc }, rule.id)))),
      doubtful.length && card("Events that could not be judged",
        table(["Rule", "Unknown", "Open at the end", "Reason"], doubtful.map((rule) =>
          [el("code", { title: rule.doc }, rule.id), number(rule.unknown), number(rule.pending), rule.reasons?.join("; ") ?? ""]))),
      counts,
    ];
  }));
}

/** @param {Rule[]} rules */
function countsTable(rules) {
  return table(["Rule", "Result", "Exercised", "Findings", "Unknown", "What it checks"],
    rules.map((rule) => [el("code", rule.id), outcomeOf(rule), number(rule.exercised), number(rule.findings), number(rule.unknown), rule.doc]), 200);
}

/** @param {Rule} rule */
function outcomeOf(rule) {
  if (rule.findings) return badge(kindOf(rule));
  return rule.exercised ? badge("pass", "held") : badge("idle", "not exercised");
}
