// The page as a whole: its bar, the verdict, the order of sections, and links into it.

function start() {
  const sections = [findingsSection(), testsSection(), totalsSection(), coverageSection(), tracesSection(), traceSection(), leftOutSection()]
    .filter((part) => part !== null);
  document.body.append(topBar(sections), el("main", verdictBanner(), deadLink, warnings(), sections), footer());
  addEventListener("hashchange", followLink);
  document.addEventListener("click", ({ target }) => target instanceof Element && target.closest("a")?.hash === location.hash && followLink());
  recallTrace();
  followLink();
  if (!/^#(finding|trace)-/.test(location.hash)) /** @type {Fold | null} */ (document.querySelector(".finding"))?.expand();
}

const deadLink = el("", { id: "dead-link", role: "alert" });

function followLink() {
  const id = location.hash.slice(1);
  fill(deadLink);
  const target = showFinding(id) ?? showTrace(id) ?? showDeadLink(id) ?? document.getElementById(id);
  rememberTrace();
  if (!target) return;
  target.scrollIntoView();
  const stop = target.matches("details") ? findAll(target, "summary")[0] : Object.assign(target, { tabIndex: -1 });
  stop.focus({ preventScroll: true });
}

/**
 * showDeadLink says that the report lacks the finding or the trace that a link names.
 * @param {string} id
 */
function showDeadLink(id) {
  const [, trace, finding] = id.match(/^(?:finding|trace)-(\d+)(?:-(\d+))?$/) ?? [];
  if (!trace) return null;
  return fill(deadLink, el("p.notice.warning", `The link names ${finding ? `finding ${finding} of ` : ""}trace ${trace}, which this report does not list.`));
}

/** @param {HTMLElement[]} sections */
function topBar(sections) {
  return el("header.top", el(".inner", el("span.brand", "ibscript ", el("span.muted", report.command)),
    el("nav", sections.map((part) => el("a", { href: `#${part.id}` }, part.querySelector("h2")?.firstChild?.textContent))),
    searchBox(), themeButton()));
}

function verdictBanner() {
  return el(`.card.verdict.${report.verdict ?? "info"}`,
    el(".headline", report.verdict && el("span.word", report.verdict.toUpperCase()), el("", el("h1", report.title), el("p", report.summary))),
    el(".tiles", report.tiles.map((tile) =>
      el(`a.tile.${tile.tone ?? ""}`, { href: `#${tile.section}` }, el("b", number(tile.value)), tile.label))));
}

// warnings are what weakens the verdict, so they stand right under it.
function warnings() {
  const several = report.traces.length > 1, list = el("");
  const all = [
    ...report.traces.flatMap((trace) => (trace.warnings ?? []).map((words) => ({ path: several && trace.path, words }))),
    ...report.missing.map((path) => ({ path, words: "The baseline has this trace, which the run lacks. Add it, or write the baseline again without it." })),
  ];
  return [list, paged(list, all, 4, ({ path, words }) => el("p.notice.warning", path && el("span.path", path), words)),
    !several && report.traces[0]?.notes?.map((note) => el("p.notice", note))];
}

function leftOutSection() {
  if (!report.leftOut.length) return null;
  return section("left-out", "Left out", card("",
    el("p.muted", "The report is kept under 10 MB. The verdict and the counts cover everything."), el("ul", report.leftOut.map((words) => el("li", words)))));
}

function footer() {
  return el("footer", fold("", "Made by ibscript. Plots by uPlot 1.6.32, under the MIT licence.", () => el("pre", textOf("licence"))));
}
