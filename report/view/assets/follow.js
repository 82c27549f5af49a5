// Following a conversation, and its ladder.

const ladderBox = el(".ladder-box");
const nextLadder = latestOnly();
/**
 * The frames for which the ladder on show will do: those that are not at an end that goes on.
 * @type {number[]}
 */
let ladderFrames = [];

function followConversation() {
  const frame = address.get("frame");
  if (frame) address.set({ to: "", filter: "", follow: frame, lower: "ladder" }, { step: true });
}

function showLadder() {
  const signal = nextLadder(), frame = Number(address.get("frame"));
  if (!isPanelShown("ladder") || !isSelectionRead()) return;
  if (ladderFrames.includes(frame)) return pointAtRung(frame);
  attempt(async () => {
    /** @type {{ladder: Ladder, frames: Record<number, Frame>}} */
    const { ladder, frames } = await api("ladder", { frame }, { signal });
    const hadFocus = ladderBox.contains(document.activeElement), margin = 4;
    ladderFrames = ladder.steps.map((step) => step.frame).slice(ladder.earlier ? margin : 0, ladder.later ? -margin : undefined);
    fill(ladderBox, ladderView(ladder, frames, {
      focus: frame,
      skipOthers: true,
      onpick: (picked) => String(picked) !== address.get("frame") && goToFrame(picked),
    }));
    pointAtRung(frame, hadFocus);
  });
}

/**
 * @param {number} frame
 * @param {boolean} [focus]
 */
function pointAtRung(frame, focus) {
  for (const rung of findAll(ladderBox, ".rung[data-frame]")) {
    const isChosen = rung.dataset.frame === String(frame);
    rung.ariaSelected = String(isChosen);
    rung.tabIndex = isChosen ? 0 : -1;
    if (isChosen) rung.scrollIntoView({ block: ladderBox.contains(document.activeElement) ? "nearest" : "center" });
    if (isChosen && focus) rung.focus();
  }
}

addCommand({ key: "c", title: "Follow the conversation", menu: "row", run: followConversation });
addPanel({
  pane: "lower", id: "ladder", title: "Ladder", order: 50, shown: showLadder,
  mount(element) {
    element.append(ladderBox);
    address.watch(["frame"], showLadder);
    let drawnFrom = "";
    onStatus(({ session, done }) => {
      if (drawnFrom === `${session} ${done}`) return;
      drawnFrom = `${session} ${done}`;
      ladderFrames = [];
      showLadder();
    });
  },
});
