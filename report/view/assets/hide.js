// Hiding kinds of row. A kind is a named value in a summary, so any decoder's kinds are offered.

/**
 * The values that have been on the screen, by field.
 * @type {Map<string, Set<string>>}
 */
const kindsSeen = new Map();

/** @param {TraceRow} row */
function noteKinds(row) {
  for (const { side, name, value, form } of row.groups.flatMap((group) => group.cells)) {
    if (name && value && !side && form === "kind") kindsSeen.set(name, (kindsSeen.get(name) ?? new Set()).add(value));
  }
}

const hiddenKinds = () => address.get("hide").split("\n").filter(Boolean);

/** @param {string} condition */
function toggleHidden(condition) {
  address.set({ hide: toggled(hiddenKinds(), condition).join("\n") }, { step: true });
}

/** @returns {MenuItem[]} */
function hideMenu() {
  const kinds = [...kindsSeen].flatMap(([name, values]) => [{ title: name }, ...[...values].sort().map((value) => {
    const condition = `${name} == ${value}`;
    return { title: value, checked: hiddenKinds().includes(condition), run: () => toggleHidden(condition) };
  })]);
  return [
    { title: "Show all kinds", run: () => address.set({ hide: "" }, { step: true }) },
    { title: "Reset columns, folds and formats", run: () => address.set({ columns: "", open: "", folded: "", formats: "" }, { step: true }) },
    ...kinds,
  ];
}

addCommand({ key: "h", title: "Hide kinds of row…", run: () => document.getElementById("menu-hide")?.click() });
