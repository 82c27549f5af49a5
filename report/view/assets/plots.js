// Plots that the server draws anew for each zoom. The address has the plot, and the zoom as FROM~TO in nanoseconds.

const plotsPane = {
  /** @type {PlotMenu} */
  menu: { from: 0, to: 0, offers: [], ofFrame: "" },
  /** The plot and the session that the cards belong to, and the zoom for which they have their points. */
  drawn: { of: "", zoom: "" },
  /** @type {Map<string, {card: PlotCard, plot: Plot}>} by title */
  cards: new Map(),
  choice: el("select", { id: "plot-choice", "aria-label": "What to plot" }),
  note: el("span.muted", { id: "plot-note", role: "status" }),
  box: el(".plot-cards"),
};
const nextDrawing = latestOnly(), nextPlotMenu = latestOnly();

/** @type {(from: number, to: number) => string} */
const zoomText = (from, to) => `${Math.floor(from)}~${Math.ceil(to)}`;

/** The first connection is the most troubled. */
function chosenPlot() {
  const { offers } = plotsPane.menu;
  return address.get("plot") || (offers.find(({ id }) => id.startsWith("psn:")) ?? offers.at(0))?.id;
}

/** @returns {TimeRange} */
function wholePlot() {
  const { from, to } = plotsPane.menu, margin = Math.ceil(Math.max((to - from) / 50, 500));
  return { min: from - margin, max: to + margin };
}

/** @param {number} [frame] adds its connection, if the menu lacks that. */
async function loadPlotMenu(frame) {
  plotsPane.menu = await api("plots", { frame }, { signal: nextPlotMenu() });
  const { offers } = plotsPane.menu;
  fill(plotsPane.choice, [...new Set(offers.map(({ group }) => group))].map((label) =>
    el("optgroup", { label }, offers.filter(({ group }) => group === label).map(({ id, title }) => el("option", { value: id }, title)))));
}

async function drawPlots() {
  const { choice, note, box, cards, drawn } = plotsPane, plot = chosenPlot(), whole = wholePlot();
  if (!isPanelShown("plots")) return;
  choice.hidden = !plotsPane.menu.offers.length;
  if (choice.hidden || !traceStatus.done) {
    Object.assign(drawn, { of: "" });
    fill(note);
    fill(box, el("p.empty", traceStatus.done ? "There is nothing to plot." : "The plots come when the whole capture has been read."));
    return;
  }
  const [from, to] = pairIn("zoom") ?? [whole.min, whole.max], wanted = { of: `${traceStatus.session} ${plot}`, zoom: zoomText(from, to) };
  const signal = nextDrawing();
  choice.value = plot ?? "";
  for (const { card } of cards.values()) card.show(from, to);
  if (drawn.of !== wanted.of || drawn.zoom !== wanted.zoom) {
    box.ariaBusy = "true";
    fill(note, "Drawing…");
    try {
      takeDrawing(await api("plot", { plot, from, to }, { signal }), drawn.of !== wanted.of);
      Object.assign(drawn, wanted);
    } catch (problem) {
      if (wasAborted(problem)) return;
      fill(note, wordsOfProblem(problem));
    }
  }
  for (const { card } of cards.values()) card.show(from, to);
  if (note.textContent === "Drawing…") fill(note);
  box.ariaBusy = "false";
}

/**
 * A card stays through a zoom, even one that leaves it no points, so that it keeps the keyboard.
 * @param {Drawing} drawing
 * @param {boolean} afresh
 */
function takeDrawing({ plots, marks: findings, note }, afresh) {
  const { cards, box } = plotsPane, whole = wholePlot();
  /** @type {(plot: Plot, frame: number) => boolean} */
  const draws = ({ series }, frame) => series.some(({ frames }) => frames?.includes(frame));
  /** @type {(plot: Plot) => PlotMark[]} leaves out a finding that is on the other direction of a connection */
  const marksOn = (plot) => findings.filter(({ frame }) => draws(plot, frame) || !plots.some((other) => draws(other, frame)))
    .map(({ rule, ...mark }) => ({ ...mark, time: spell(mark.at, "ns", 1), label: rule }));
  if (afresh) cards.clear();
  if (!cards.size) fill(box, !plots.length && el("p.empty", "Nothing of it falls into this time. ", button("Show all", () => address.set({ zoom: "" }))));
  for (const [title, { card, plot }] of cards) {
    const fresh = plots.find((other) => other.title === title);
    if (fresh) card.update(fresh, marksOn(fresh));
    else card.update({ ...plot, note: "nothing in this time", series: [{ ...plot.series[0], x: [], y: [] }] }, []);
  }
  for (const plot of plots.filter(({ title }) => !cards.has(title))) {
    const card = plotCard(plot, {
      whole, marks: marksOn(plot),
      onview: (min, max) => address.set({ zoom: max - min >= whole.max - whole.min ? "" : zoomText(min, max) }),
      onpick: ({ frame, time }) => attempt(() => (frame ? goToFrame(frame) : goToTime(time))),
    });
    cards.set(plot.title, { card, plot });
    box.append(card);
  }
  fill(plotsPane.note, note);
}

async function plotConnection() {
  if (!selectedFrame()) throw new Error("Select a row first.");
  if (!traceStatus.done) throw new Error("The plots come when the whole capture has been read.");
  await loadPlotMenu(selectedFrame());
  if (!plotsPane.menu.ofFrame) throw new Error(`Frame ${selectedFrame()} is in no connection.`);
  plotsPane.choice.value = plotsPane.menu.ofFrame;
  const time = selectedRow()?.time ?? 0, [from, to] = pairIn("zoom") ?? [time, time];
  address.set({ plot: plotsPane.menu.ofFrame, lower: "plots", zoom: from <= time && time <= to ? address.get("zoom") : "" });
}

function zoomToRows() {
  const [first, last] = overviewStrip.visible, margin = Math.max((last - first) / 20, 50);
  address.set({ zoom: zoomText(first - margin, last + margin) });
}

addCommand({ key: "p", title: "Plot the row's connection", menu: "row", run: plotConnection });
addPanel({
  pane: "lower", id: "plots", title: "Plots", order: 20, shown: () => plotsPane.menu.offers.length > 0 && attempt(drawPlots),
  mount(element) {
    const { choice, note, box } = plotsPane;
    choice.addEventListener("change", () => address.set({ plot: choice.value }));
    element.append(el(".plots", el(".plot-bar", choice,
      button("Selected row's connection", () => attempt(plotConnection), { title: "Plot the connection of the selected row (p)" }),
      button("Rows in view", zoomToRows, { id: "zoom-to-rows", title: "Zoom to the time of the rows in view" }), note), box));
    address.watch(["plot", "zoom"], () => attempt(drawPlots));
    keepFresh(async () => {
      if (!plotsPane.menu.ofFrame || plotsPane.drawn.of) await loadPlotMenu();
      await drawPlots();
    });
  },
});
