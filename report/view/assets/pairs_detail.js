// Below two runs side by side: both field trees of the selected row, and what moved in latency and rate.

const pairInspectors = sideNames.map((name) => el(`.inspector.${name}`));
const nextPairDetail = latestOnly();

/**
 * Links to one run in the ordinary viewer.
 * @param {number} side
 * @param {{frame: number, event: number}} [place] is where that opens
 */
function viewerLink(side, place) {
  const { level, levels } = comparison;
  const fragment = new URLSearchParams(place && { frame: String(place.frame), ...level !== levels[0] && { level, event: String(place.event) } });
  const href = `${sideNames[side]}/?${new URLSearchParams({ token: accessToken })}#${fragment}`;
  return el("a", { href, target: "_blank", rel: "noopener", id: place && `open-${sideNames[side]}` }, place ? "Open in the viewer" : "Open");
}

/** @param {number} side */
function openInViewer(side) {
  const row = pairAt(chosenPair())?.sides[side];
  if (row) viewerLink(side, row).click();
  else tell(`This row is not in the ${sideNames[side]} run.`);
}

async function focusPairFields() {
  showPanel("pair-fields");
  await showPairDetail();
  pairInspectors.flatMap((box) => findAll(box, '.field[tabindex="0"]'))[0]?.focus();
}

function showPairDetail() {
  const signal = nextPairDetail();
  if (!isPanelShown("pair-fields")) return undefined;
  if (!comparison.rows) return void pairInspectors.forEach((box) => fill(box));
  return attempt(async () => {
    /** @type {(PairedDetail | null)[]} */
    const details = await api("pair", { ...pairParams(), row: chosenPair() }, { signal });
    details.forEach((_, side) => drawPairDetail(details, side));
  });
}

/** One tree is being made to follow the other. */
let mirroring = false;

/**
 * @param {(PairedDetail | null)[]} details
 * @param {number} side
 */
function drawPairDetail(details, side) {
  const detail = details[side], { level, levels } = comparison, isPacket = level === levels[0];
  if (!detail) return void fill(pairInspectors[side], el("p.muted", `The ${sideNames[side]} run has no such ${level}.`));
  const title = el("span.detail-title", el("span", isPacket ? `Frame ${detail.frame}` : `The ${level} at frame ${detail.frame}`),
    el("span.muted", timeAndSize(detail.seconds, detail.captured)),
    viewerLink(side, detail));
  fill(pairInspectors[side], frameView(title, detail.fields, detail, {
    onselect({ twin }) {
      const item = findAll(pairInspectors[1 - side], ".field")[twin];
      if (mirroring || !item) return;
      mirroring = true;
      item.dispatchEvent(new FocusEvent("focusin", { bubbles: true }));
      mirroring = false;
      item.scrollIntoView({ block: "nearest" });
    },
  }));
}

addPanel({
  pane: "pair", id: "pair-fields", title: "Fields", order: 10, shown: showPairDetail,
  mount(element) {
    element.append(...pairInspectors);
    address.watch(["row"], showPairDetail);
    comparisonWatchers.push(showPairDetail);
  },
});

addPanel({
  pane: "pair", id: "pair-moved", title: "Latency and rate", order: 20,
  mount(element) {
    const draw = () => fill(element, el(".grid", comparison.ready && (comparison.tables?.map((one) => tableCard(one)) ?? el("p.muted", "Nothing was measured."))));
    comparisonWatchers.push(draw);
    draw();
  },
});
