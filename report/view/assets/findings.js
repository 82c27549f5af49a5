// The findings, a page at a time. The address has the rule and the severity that narrow them, and the open one as RULE@FRAME.

const findingWeights = ["error", "warning", "info", "waived"];

const findingsPane = {
  /** @type {Judgement} */
  judgement: { verdict: "", outcome: "", notes: [], rules: [] },
  /** @type {FindingPage} */
  page: { total: 0, from: 0, at: 0, findings: [] },
  /** The open finding's place in the list, or -1. */
  open: -1,
  /** The row that going to the open finding selected. */
  landedOn: 0,
  rules: el(".finding-rules"),
  list: el(".finding-list", { role: "listbox", "aria-label": "Findings", tabindex: 0, onkeydown: pressInFindings }),
  pager: el(".finding-pager"),
  detail: el(".finding-detail"),
};
const nextJudgement = latestOnly();
let findingsBusy = Promise.resolve();

/** @param {() => unknown} action waits for those before it, so that each of several quick keys counts. */
function inTurn(action) {
  findingsBusy = findingsBusy.then(() => attempt(action));
  return findingsBusy;
}

/** @param {{rule: string, frame: number}} finding */
const nameOfFinding = ({ rule, frame }) => `${rule}@${frame}`;

/** @returns {ListedFinding | undefined} */
const openFinding = () => findingsPane.page.findings[findingsPane.open - findingsPane.page.from];

/** @type {(place: Params) => Promise<FindingPage>} */
const fetchFindings = (place) => api("findings", { ...address.pick("rule", "severity"), ...place });

/**
 * Shows the page of the finding that the address names, or else the first.
 * @param {boolean} [widen] lets go of a rule or a severity that hides that finding.
 */
async function loadFindings(widen) {
  const name = address.get("finding"), [, rule, frame] = /^(.*)@(\d+)$/.exec(name) ?? [];
  const page = await fetchFindings(frame ? { frame, of: rule } : { at: 0 });
  const found = page.findings[page.at - page.from], isListed = found && nameOfFinding(found) === name;
  if (widen && frame && !isListed) address.set({ rule: "", severity: "" });
  Object.assign(findingsPane, { page, open: isListed ? page.at : -1, landedOn: selectedFrame() === Number(frame) ? selectedFrame() : 0 });
  drawFindings();
}

/** @param {number} at is a place in the list, whose finding is opened and whose frame is selected. */
async function goToFinding(at) {
  const { from, findings } = findingsPane.page;
  if (at < from || at >= from + findings.length) findingsPane.page = await fetchFindings({ at });
  findingsPane.open = at;
  const finding = openFinding();
  if (!finding) return;
  drawFindings();
  if (finding.frame > 0) await goToFrame(finding.frame);
  if (openFinding() !== finding) return;
  findingsPane.landedOn = selectedFrame();
  address.set({ finding: nameOfFinding(finding) });
}

/** @param {1 | -1} step goes on from the open finding, or from the selected row if the user has moved since. */
async function stepToFinding(step) {
  const finding = openFinding();
  let at = findingsPane.open + step;
  if (!finding || ![findingsPane.landedOn, finding.frame].includes(selectedFrame())) {
    const page = await fetchFindings({ frame: selectedFrame() });
    Object.assign(findingsPane, { page, open: -1 });
    at = step > 0 ? page.at : page.at - 1;
  }
  if (at >= 0 && at < findingsPane.page.total) return goToFinding(at);
  drawFindings();
  const among = address.get("rule") || address.get("severity") ? " of those chosen" : "";
  return tell(`There is no ${step > 0 ? "later" : "earlier"} finding${among}${traceStatus.done ? "" : " so far"}.`);
}

/** @param {KeyboardEvent} event */
function pressInFindings(event) {
  const step = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, Home: -Infinity, End: Infinity }[event.key];
  if (!step || !findingsPane.page.total) return;
  event.preventDefault();
  inTurn(() => {
    const { open, page: { total, from } } = findingsPane, here = openFinding() ? open : from - 1;
    return goToFinding(Math.min(Math.max(here + step, 0), total - 1));
  });
}

function drawFindings() {
  const { page: { total, from, findings }, open, list, pager, detail } = findingsPane;
  const narrowed = address.get("rule") || address.get("severity");
  fill(list, findings.map((finding, i) => findingLine(finding, from + i)),
    !total && el("p.empty", narrowed ? "No finding is of that rule and severity." : `No findings${traceStatus.done ? "" : " so far"}.`));
  list.setAttribute("aria-activedescendant", open < 0 ? "" : `finding-${open}`);
  list.querySelector("[aria-selected=true]")?.scrollIntoView({ block: "nearest" });
  /** @type {(label: string, name: string, at: number) => Child} */
  const turn = (label, name, at) => button(label, () => inTurn(() => turnFindings(Math.max(at, 0))), { "data-key": name, "aria-label": name, title: name });
  pager.hidden = total <= findings.length;
  refill(pager, el("span.muted", `${number(from + 1)} to ${number(from + findings.length)} of ${number(total)}`),
    turn("«", "First page", 0), turn("‹", "Previous page", from - 1), turn("›", "Next page", from + findings.length), turn("»", "Last page", total));
  fill(detail, findingDetail());
}

/** @param {number} at */
async function turnFindings(at) {
  const { from } = findingsPane.page;
  findingsPane.page = await fetchFindings({ at });
  if (findingsPane.page.from !== from) findingsPane.list.scrollTop = 0;
  drawFindings();
}

/**
 * @param {ListedFinding} finding
 * @param {number} at
 */
function findingLine({ weight, frame, rule, message }, at) {
  const attributes = { id: `finding-${at}`, role: "option", "aria-selected": String(at === findingsPane.open), onclick: () => inTurn(() => goToFinding(at)) };
  return el(`.finding-line.${weight}`, attributes,
    el("span.severity-dot", { role: "img", "aria-label": weight, title: weight }), el("b", frame ? String(frame) : "trace"),
    el("code", rule), el("span.finding-words", message));
}

/** With no finding open, it describes the chosen rule, or else the run. */
function findingDetail() {
  const finding = openFinding(), { rules, notes } = findingsPane.judgement;
  const rule = rules.find(({ id }) => id === (finding?.rule ?? address.get("rule")));
  /** @type {(title: string, body: Child) => Child} */
  const part = (title, body) => body && el("", el("h4", title), body);
  if (!finding && !rule) {
    return [findingsPane.page.total > 0 && el("p.muted", "Choose a finding, or step through them with ", el("kbd", "n"), " and ", el("kbd", "N"), "."),
      part("Notes on the run", notes.length > 0 && el("ul", notes.map((note) => el("li", note))))];
  }
  return [
    el("h3", badge(finding?.weight ?? rule?.weight ?? ""), " ", el("code", finding?.rule ?? rule?.id), " ", el("span.muted", rule?.doc)),
    finding && [findingFrames(finding), el("p", finding.message), part("Waived", finding.waiver)],
    rule?.failed && !rule.counts.some(Boolean) && el("p", "The rule is required, but the trace did not exercise it."),
    part("Next step", rule?.next), part("Why it matters", rule?.why),
    part("Usual causes", rule?.causes && el("ul", rule.causes.map((cause) => el("li", cause)))),
    part("Subject", finding?.subject && el("code", finding.subject)),
    part("Values", finding?.values.length && el("code", finding.values.map((pair) => pair.join(" = ")).join(", "))),
    part("Source", rule?.spec),
  ];
}

/** @param {ListedFinding} finding */
function findingFrames({ frame, file, fileFrame, time, related, moreRelated }) {
  return el("p.finding-frames", frame > 0 ? [frameLink(frame, `Frame ${frame}`), el("span.muted", time && `at ${time} s`)] : "About the whole trace",
    Boolean(file) && el("span.muted", `· ${file} frame ${fileFrame}`),
    related.length > 0 && [el("span.muted", "· with"), related.map((other) => frameLink(other))],
    moreRelated > 0 && el("span.muted", `and ${number(moreRelated)} more`));
}

function drawFindingRules() {
  const { verdict, outcome, rules } = findingsPane.judgement, severity = findingWeights.indexOf(address.get("severity"));
  /** @type {(counts: number[]) => number} */
  const sum = (counts) => counts.reduce((a, b) => a + b, 0);
  /** @type {(key: string, value: string, classes: string, title: string, ...label: Child[]) => Child} */
  const toggle = (key, value, classes, title, ...label) => button(label, () => address.set({ [key]: address.get(key) === value ? "" : value }),
    { class: classes, title, "data-key": `${key} ${value}`, "aria-pressed": String(address.get(key) === value) });
  const severities = findingWeights.map((weight, i) => {
    const count = sum(rules.map((rule) => rule.counts[i])), words = i < 2 ? plural(count, weight) : `${number(count)} ${weight}`;
    return (count > 0 || i === severity) && toggle("severity", weight, `severity-choice ${weight}`, "Show only these", words);
  });
  const lines = rules.map(({ id, weight, doc, counts }) => {
    const count = counts[severity] ?? sum(counts);
    return (count > 0 || severity < 0 || id === address.get("rule")) &&
      toggle("rule", id, `rule-choice ${weight}`, doc, el("span.severity-dot"), el("code", id), el("span.muted", number(count)));
  });
  const pending = traceStatus.done ? "There is no verdict, since the script did not run to its end." : "The verdict comes when the whole capture has been read.";
  refill(findingsPane.rules, el("p.outcome", verdict && [badge(verdict), " "], outcome || pending), el(".severity-choices", severities), lines);
}

async function refreshFindings() {
  findingsPane.judgement = await api("verdict", {}, { signal: nextJudgement() });
  drawFindingRules();
  await inTurn(() => (!openFinding() && findingsPane.page.from > 0 ? turnFindings(findingsPane.page.from) : loadFindings()));
}

keepFresh(refreshFindings);
address.watch(["rule", "severity"], () => {
  drawFindingRules();
  inTurn(loadFindings);
});
address.watch(["finding"], () => {
  const finding = openFinding();
  if (!finding || nameOfFinding(finding) !== address.get("finding")) inTurn(() => loadFindings(true));
});
addCommand({ key: "n", title: "Go to the next finding", menu: "go", run: () => inTurn(() => stepToFinding(1)) });
addCommand({ key: "N", title: "Go to the previous finding", menu: "go", run: () => inTurn(() => stepToFinding(-1)) });
addPanel({
  pane: "lower", id: "findings", title: "Findings", order: 10, shown: drawFindings,
  mount: (element) => element.append(el(".findings", findingsPane.rules, el(".finding-column", findingsPane.list, findingsPane.pager), findingsPane.detail)),
});
