// The two panes with tabs, beside and below the rows.

/** @type {(() => void)[]} */
const paneUpdates = [];
const shutPane = "none";

const showChosenPanels = () => paneUpdates.forEach((update) => update());

/** @param {string} id */
function showPanel(id) {
  const panel = panelList.find((other) => other.id === id);
  if (panel) address.set({ [panel.pane]: id });
}

/** @param {string} id */
const isPanelShown = (id) => document.getElementById(`panel-${id}`)?.hidden === false;

/** @param {"side" | "lower" | "pair"} pane */
function tabbedPane(pane) {
  const panels = panelList.filter((panel) => panel.pane === pane).sort((a, b) => a.order - b.order);
  const bodies = panels.map(({ id }) => el(".panel", { id: `panel-${id}`, role: "tabpanel", "aria-labelledby": `tab-${id}`, hidden: "" }));
  const tabs = panels.map(({ id, title }) => button(title, () => showPanel(id), { id: `tab-${id}`, role: "tab", "aria-controls": `panel-${id}` }));
  const tabList = el(".tabs", { role: "tablist" }, tabs);
  const isShut = () => address.get(pane) === shutPane;
  const shutter = button("", () => address.set({ [pane]: isShut() ? "" : shutPane }), { class: "shutter" });
  const node = el(`.pane.pane-${pane}`, el(".tabbar", tabList, shutter), bodies);
  tabList.addEventListener("keydown", (event) => {
    const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    const next = step && tabs.at((tabs.findIndex((tab) => tab === event.target) + step) % tabs.length);
    if (!next) return;
    next.focus();
    next.click();
  });

  const mounted = new Set();
  const update = () => {
    const chosen = Math.max(0, panels.findIndex(({ id }) => id === address.get(pane)));
    node.classList.toggle("shut", isShut());
    shutter.title = shutter.ariaLabel = `${isShut() ? "Open" : "Close"} the ${pane} pane`;
    panels.forEach((_, i) => {
      bodies[i].hidden = isShut() || i !== chosen;
      tabs[i].ariaSelected = String(!bodies[i].hidden);
      tabs[i].tabIndex = i === chosen ? 0 : -1;
    });
    if (isShut()) return;
    if (!mounted.has(chosen)) {
      mounted.add(chosen);
      panels[chosen].mount(bodies[chosen]);
    }
    panels[chosen].shown?.();
  };
  address.watch([pane], update);
  paneUpdates.push(update);
  return node;
}

/**
 * Returns the bar that resizes the pane after it, by the pointer or the arrow keys.
 * @param {HTMLElement} pane
 * @param {"width" | "height"} side
 */
function splitter(pane, side) {
  const across = side === "width";
  const bar = el(`.splitter.splits-${side}`, {
    role: "separator", tabindex: 0, "aria-label": `Change the pane's ${side}`, "aria-orientation": across ? "vertical" : "horizontal",
  });
  /** @param {number} pixels */
  const resize = (pixels) => pane.style.setProperty("--size", `${Math.max(120, pixels)}px`);
  bar.addEventListener("pointerdown", (event) => {
    event.preventDefault();
    bar.setPointerCapture(event.pointerId);
  });
  bar.addEventListener("pointermove", (event) => {
    const { right, bottom } = pane.getBoundingClientRect();
    if (bar.hasPointerCapture(event.pointerId)) resize(across ? right - event.clientX : bottom - event.clientY);
  });
  bar.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: 40, ArrowUp: 40, ArrowRight: -40, ArrowDown: -40 }[event.key];
    if (step) resize(pane.getBoundingClientRect()[side] + step);
  });
  return bar;
}
