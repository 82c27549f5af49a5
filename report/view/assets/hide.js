// Hiding kinds of row. A kind is a named value in a summary, so any decoder's kinds are offered.

/**
 * The values that have been on the screen, by field. They add to the server's sample of a long trace.
 * @type {Map<string, Set<string>>}
 */
const kindsSeen = new Map();

/** @param {TraceRow} row */
function noteKinds(row) {
  for (const { side, name, outer = name, value, form } of row.groups.flatMap((group) => group.cells)) {
    if (outer && value && !side && form === "kind") kindsSeen.set(outer, (kindsSeen.get(outer) ?? new Set()).add(value));
  }
}

const hiddenKinds = () => address.get("hide").split("\n").filter(Boolean);

/** @param {string} condition */
function toggleHidden(condition) {
  address.set({ hide: toggled(hiddenKinds(), condition).join("\n") }, { step: true });
}

/** @returns {Promise<MenuItem[]>} */
async function hideMenu() {
  /** @type {{values: Record<string, string[]>, sampled: boolean}} */
  const { values: listed, sampled } = await api("kinds", { level: levelName() });
  const names = new Set([...Object.keys(listed), ...(sampled ? kindsSeen.keys() : [])]);
  /** @param {string} name */
  const valuesOf = (name) => [...new Set([...listed[name] ?? [], ...(sampled && kindsSeen.get(name) || [])])].sort();
  const kinds = [...names].flatMap((name) => [{ title: name }, ...valuesOf(name).map((value) => {
    const condition = `${name} == ${value}`;
    return { title: value, checked: hiddenKinds().includes(condition), run: () => toggleHidden(condition) };
  })]);
  return [
    { title: "Show all kinds", run: () => address.set({ hide: "" }, { step: true }) },
    { title: "Reset columns, folds and formats", run: () => address.set({ columns: "", open: "", folded: "", formats: "" }, { step: true }) },
    ...kinds,
    ...(sampled ? [{ title: "From a sample. For a rarer kind, use its cell's menu." }] : []),
  ];
}

addCommand({ key: "h", title: "Hide kinds of row…", run: () => document.getElementById("menu-hide")?.click() });
