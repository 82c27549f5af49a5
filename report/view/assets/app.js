// The page: its layout, and the lists to which each part adds its panels, commands and marks.

/** @type {Panel[]} */
const panelList = [];
/** @type {Command[]} */
const commandList = [];
/** @type {((row: TraceRow) => Node | false | undefined)[]} */
const rowMarkList = [];
/** @type {((first: Moment, last: Moment) => void)[]} */
const visibleWatchers = [];

/** @param {Panel} panel */
const addPanel = (panel) => void panelList.push(panel);
/** @param {Command} command */
const addCommand = (command) => void commandList.push(command);
/** @param {(typeof rowMarkList)[number]} mark */
const addRowMark = (mark) => void rowMarkList.push(mark);
/** @param {(typeof visibleWatchers)[number]} moved is told of the first and the last row in view. */
const onVisible = (moved) => void visibleWatchers.push(moved);

const toastBox = el(".toast", { role: "status" });
let toastTimer = 0;

/** @param {unknown} news is shown for a few seconds. */
function tell(news) {
  if (wasAborted(news)) return;
  fill(toastBox, el(news instanceof Error ? ".error" : ".info", wordsOfProblem(news)));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(toastBox), 6000);
}

/** @param {() => unknown} action is run, and its failure shown. */
async function attempt(action) {
  try {
    await action();
  } catch (problem) {
    tell(problem);
  }
}

function titleBar() {
  const name = el("h1"), facts = el("span.muted", { id: "facts" });
  const verdict = button("", () => showPanel("findings"), { id: "verdict", title: "Show the findings" });
  const progress = el("progress", { "aria-label": "Reading the capture" });
  onStatus((status) => {
    document.title = `${status.name} · ibscript view`;
    fill(name, status.name);
    fill(facts, `${plural(status.frames, "frame")} · ${status.untimed ? "no times" : spell(status.duration, "ns")}`, !status.done && ` · reading, ${Math.floor(100 * status.progress)}%`);
    fill(verdict, status.verdict && badge(status.verdict));
    verdict.hidden = !status.verdict;
    progress.hidden = status.done;
    progress.setAttribute("value", String(status.progress));
  });
  return el("header.titlebar", el("span.wordmark", "ibscript"), name, verdict, facts, progress, el(".spring"),
    menuButton("Go to", () => commandItems("go")), menuButton("Hide", hideMenu), menuButton("Export", () => commandItems("export")),
    themeButton(), button("?", showHelp, { "aria-label": "Help", title: "Help (?)" }));
}

function problemBanner() {
  const banner = el(".banner", { role: "alert" });
  onStatus(({ problem, warning, judgedTo }) => fill(banner,
    problem && el("pre.notice.error", { id: "problem", tabindex: 0 }, problem),
    judgedTo !== undefined && el(".notice.info", `The script stopped at frame ${number(judgedTo)}, so later frames are not checked.`),
    warning && el(".notice.warning", `The capture was read only in part: ${warning}`)));
  return banner;
}

async function start() {
  if (document.body.dataset.page === "diff") return startComparison();
  takeStatus(await api("status"));
  const side = tabbedPane("side"), lower = tabbedPane("lower"), strip = el(".strip");
  document.body.append(el(".viewer", titleBar(), problemBanner(), filterBar(), strip,
    el(".workspace", el(".stack", rowsPane(), splitter(lower, "height"), lower), splitter(side, "width"), side), toastBox));
  for (const panel of panelList.filter(({ pane }) => pane === "strip")) {
    const element = el("", { id: `panel-${panel.id}` });
    strip.append(element);
    panel.mount(element);
  }
  showChosenPanels();
  listenToKeys(commandList);
  focusRows();
  return followStatus();
}
