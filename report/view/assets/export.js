// Saving frames as pcapng.

/** @param {Params} params */
async function exportFrames(params) {
  const waiting = setTimeout(() => tell("The export starts once all its frames have been found."), 500);
  /** @type {{name: string, frames: number}} */
  const { name, frames } = await api("export-summary", params).finally(() => clearTimeout(waiting));
  el("a", { href: apiAddress("export", params), download: name }).click();
  tell(`Saving ${plural(frames, "frame")} as ${name}`);
}

function exportSelection() {
  const { frame, to, event } = address.pick("frame", "to", "event");
  if (!frame) throw new Error("Select a row first. With Shift, select a range.");
  return exportFrames(to ? { ...listingParams(), first: frame, last: to } : { level: address.get("level"), frame, event });
}

addCommand({ key: "s", title: "Save the selection as pcapng", menu: "export", run: exportSelection });
addCommand({ key: "S", title: "Save all listed rows as pcapng", menu: "export", run: () => exportFrames(listingParams()) });
