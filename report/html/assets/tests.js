// The results of regression tests, failures first.

function testsSection() {
  if (!report.tests.length) return null;
  const rowOf = once(testRow);
  return section("tests", "Tests", el(".filters", kindMenu("All results", report.tests.map((test) => test.status))), filtered(["words", "kind"], () => {
    const chosen = report.tests.filter((test) => (!filter.kind || filter.kind === test.status) && matches(test.status, test.name, test.place, test.message));
    const list = el(".card.tests");
    return chosen.length ? [list, paged(list, chosen, 100, rowOf)] : nothingMatches();
  }));
}

/** @param {Test} test */
function testRow(test) {
  const title = [badge(test.status), el("b", test.name), el("span.muted", test.place)];
  if (!test.message && !test.output) return el(".test.bare", title);
  /** @type {(heading: string, words?: string, tone?: string) => Child} */
  const block = (heading, words, tone = "") => words && el("", el("h4", heading), el(`pre.${tone}`, words));
  const row = fold(".test", title, () => el(".body",
    test.message && el("pre.message", test.message),
    el(".sides", block("Expected", test.expected, "pass"), block("Actual", test.actual, "error")),
    block("Backtrace", test.backtrace),
    block("Calls", test.calls?.map((call) => [call.summary, ...(call.details ?? [])].join("\n  ")).join("\n")),
    block("Output", test.output)));
  if (test.status === "fail" || test.status === "error") row.expand();
  return row;
}
