// The statistics of the whole trace, and the script's figures.

addPanel({
  pane: "lower", id: "stats", title: "Statistics", order: 30,
  mount(element) {
    const nextFigures = latestOnly();
    keepFresh(async () => {
      /** @type {{lead: string[] | null, tables: Table[], histograms: Histogram[]}} */
      const { lead, tables, histograms } = await api("stats", {}, { signal: nextFigures() });
      const cards = [leadCard(lead), tables.map((from) => tableCard(from, { frame: (frame) => frameLink(frame) })), histograms.map(histogramCard)];
      const absence = traceStatus.done ? "There are no statistics, since a decoder replaces a header that they read."
        : "The statistics come when the whole capture has been read.";
      fill(element, tables.length ? el(".grid", cards) : el("p.empty", absence));
    });
  },
});
