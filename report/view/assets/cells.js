// Drawing one row: a group of labelled cells for each header.

/**
 * What each cell on the screen is about.
 * @type {WeakMap<Element, Subject>}
 */
const cellSubjects = new WeakMap();

/**
 * The widest text of each kind of cell so far, so that cells line up from row to row.
 * @type {Map<string, number>}
 */
const cellWidths = new Map();
const widestAligned = 26;

/** @type {(group: {header?: string}, cell: RowCell) => string} */
const widthKey = (group, cell) => `${group.header}.${cell.label}`;

/**
 * Notes the widths of a row's cells, and reports whether any has grown.
 * @param {TraceRow} row
 */
function measureCells(row) {
  let grown = false;
  for (const group of [...row.groups, { header: "", cells: row.columns ?? [] }]) {
    for (const cell of group.cells) {
      const width = Math.min(cell.text.length, widestAligned);
      if (!cell.label || width <= (cellWidths.get(widthKey(group, cell)) ?? 0)) continue;
      cellWidths.set(widthKey(group, cell), width);
      grown = true;
    }
  }
  return grown;
}

/**
 * @param {{header?: string}} group
 * @param {RowCell} cell
 */
function cellView(group, cell) {
  const folded = address.words("folded").includes(cell.name ?? "");
  const title = [`${cell.outer ?? cell.name ?? cell.label ?? ""} ${cell.text}`.trim(), cell.doc].filter(Boolean).join("\n");
  const text = el("span.cell-text", folded ? "…" : cell.text);
  const node = el(`.cell.${cell.color ? `paint-${cell.color}` : ""}`, { title, "data-name": cell.name },
    cell.label && el("span.cell-label", folded ? cell.label.slice(0, 3) : cell.label), text);
  if (cell.label && !folded) text.style.minWidth = `${cellWidths.get(widthKey(group, cell)) ?? 0}ch`;
  if (cell.name) cellSubjects.set(node, cell);
  return node;
}

/** @param {RowGroup} group */
function groupView(group) {
  const paint = group.color ? `paint-${group.color}` : "";
  if (!group.header && !group.cells.length) return el(".turn", { title: group.label }, "→");
  if (!group.header) return el(`.group.${paint}`, { role: "gridcell" }, cellView(group, { ...group.cells[0], label: group.label }));
  const folded = address.words("folded").includes(group.header);
  const hint = folded ? "Click to unfold it." : "Click for all its fields, or only its summary.";
  const tab = el(".group-tab", { title: [group.doc, hint].filter(Boolean).join("\n"), "data-name": group.header }, group.label);
  cellSubjects.set(tab, { name: group.header, form: "header" });
  const node = el(`.group.${paint}`, { role: "gridcell" }, tab, !folded && group.cells.map((cell) => cellView(group, cell)));
  // The golden ratio spreads the hues. Red and yellow are kept for trouble.
  if (!paint) node.style.setProperty("--hue", String(125 + 205 * ((group.serial * 0.618034) % 1)));
  return node;
}

/** @param {NonNullable<TraceRow["findings"]>[number]} finding */
const findingBadge = ({ rule, frame, severity, message }) =>
  el(`span.row-finding.${severity}`, { title: `${severity} at frame ${frame}: ${message}`, "data-finding": `${rule}@${frame}` }, rule);

/**
 * @param {TraceRow} row
 * @param {{isMember: boolean, opens: boolean, isOpen: boolean}} place
 */
function rowView(row, { isMember, opens, isOpen }) {
  const gravest = row.findings?.[0].severity ?? "";
  const node = el(`.trace-row.${isMember ? "member" : ""}.${row.back ? "back" : ""}.${gravest && `has-${gravest}`}`, { role: "row", "data-frame": row.frame },
    el(".gutter", { role: "rowheader" },
      el(`span.twisty.${opens ? "opens-row" : ""}`, { title: opens ? plural(row.count, "packet") : undefined }),
      el(".stamp", el("b.frame-number", String(row.frame)), el("span.seconds", row.seconds)),
      el(`span.way.${row.from ? "" : "unknown"}`, { title: row.from && `${row.from} to ${row.to}` }, row.back ? "←" : "→")),
    row.columns && el(".group.columns", { role: "gridcell" }, row.columns.map((cell) => cellView({ header: "" }, cell))),
    row.frame === traceStatus.trigger && el("span.row-finding.info", "trigger"),
    rowMarkList.map((mark) => mark(row)),
    row.findings && el(".row-findings", { role: "gridcell" }, row.findings.map(findingBadge)),
    row.groups.map(groupView));
  if (opens) node.ariaExpanded = String(isOpen);
  return node;
}
