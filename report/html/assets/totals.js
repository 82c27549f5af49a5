// What the run has added up over its traces or tests: covergroups with their holes, and histograms.

function totalsSection() {
  if (!report.totals) return null;
  const { title, notes = [], tables = [], histograms = [] } = report.totals;
  return section("totals", title, notes.map((note) => el("p.notice.warning", note)), filtered(["words"], () => el(".grid",
    tables.map((one) => tableCard(one, { keep: (row) => matches(one.title, ...row) })), histograms.map(histogramCard))));
}
