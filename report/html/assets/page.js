// The page as a whole: its bar, the verdict, the order of sections, the theme, and links into it.

function start() {
  const sections = [findingsSection(), testsSection(), coverageSection(), tracesSection(), traceSection(), leftOutSection()].filter(Boolean);
  document.body.append(topBar(sections), el("main", verdictBanner(), warnings(), sections), footer());
  addEventListener("hashchange", followLink);
  document.addEventListener("click", (event) => event.target.closest("a")?.hash === location.hash && followLink());
  if (!followLink()) document.querySelector(".finding")?.expand();
}

function followLink() {
  const id = location.hash.slice(1), target = showFinding(id) ?? showTrace(id) ?? (id && document.getElementById(id));
  if (!target) return false;
  target.scrollIntoView();
  const stop = target.matches("details") ? target.firstChild : Object.assign(target, { tabIndex: -1 });
  stop.focus({ preventScroll: true });
  return true;
}

function topBar(sections) {
  return el("header.top", el(".inner", el("span.brand", "ibscript ", el("span.muted", report.command)),
    el("nav", sections.map((part) => el("a", { href: `#${part.id}` }, part.querySelector("h2").firstChild.textContent))),
    searchBox(), themeButton()));
}

function themeButton() {
  const system = matchMedia("(prefers-color-scheme: dark)"), root = document.documentElement;
  const toggle = button("", () => apply(root.dataset.theme !== "dark"), { id: "theme" });
  const apply = (dark) => {
    root.dataset.theme = dark ? "dark" : "light";
    toggle.textContent = dark ? "Light" : "Dark";
    for (const plot of document.querySelectorAll(".plot")) plot.repaint?.();
  };
  system.addEventListener("change", () => apply(system.matches));
  apply(system.matches);
  return toggle;
}

function verdictBanner() {
  return el(`.card.verdict.${report.verdict ?? "info"}`,
    el(".headline", report.verdict && el("span.word", report.verdict.toUpperCase()), el("", el("h1", report.title), el("p", report.summary))),
    el(".tiles", report.tiles.map((tile) =>
      el(`a.tile.${tile.tone ?? ""}`, { href: `#${tile.section}` }, el("b", number(tile.value)), tile.label))));
}

// warnings are what weakens the verdict, so they stand right under it.
function warnings() {
  const all = report.traces.flatMap((trace) => (trace.warnings ?? []).map((words) => [trace, words])), list = el("");
  const several = report.traces.length > 1;
  return [list, paged(list, all, 4, ([trace, words]) => el("p.notice.warning", several && el("span.path", trace.path), words)),
    !several && report.traces[0]?.notes?.map((note) => el("p.notice", note))];
}

function leftOutSection() {
  return report.leftOut.length > 0 && section("left-out", "Left out", card("",
    el("p.muted", "The report is kept under 10 MB. The verdict and the counts cover everything."), el("ul", report.leftOut.map((words) => el("li", words)))));
}

function footer() {
  return el("footer", fold("", "Made by ibscript. Plots by uPlot 1.6.32, under the MIT licence.", () => el("pre", document.getElementById("licence").textContent)));
}
