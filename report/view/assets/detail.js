// The selected row's fields and bytes, and the menu of a field.

/** The field to start at in each event that has it: the one that was chosen last. */
let favouredField = "";
/**
 * Whether each header is folded, where the user has said.
 * @type {Map<string, boolean>}
 */
const headerFolds = new Map();
const nextDetail = latestOnly();
const detailBox = el(".inspector");

/** @param {Subject} subject */
const fullName = ({ side = "", name = "", outer = name }) => side + outer;

/** @param {Subject} subject */
function pointAtField(subject) {
  favouredField = fullName(subject);
  showDetail();
}

async function focusFields() {
  showPanel("fields");
  await showDetail();
  focusChosenField();
}

const focusChosenField = () => findAll(detailBox, '.field[tabindex="0"]')[0]?.focus();

function showDetail() {
  const signal = nextDetail(), frame = Number(address.get("frame"));
  const event = isPacketLevel() ? "" : address.get("event");
  if (!isPanelShown("fields")) return undefined;
  if (!isSelectionRead()) return void fill(detailBox, el("p.muted", "Select a row to see its fields and bytes."));
  return attempt(async () => {
    /** @type {EventDetail} */
    const detail = await api("detail", { frame, event, level: event && levelName(), ...address.pick("formats", "everything") }, { signal });
    const hadFocus = detailBox.contains(document.activeElement);
    drawDetail(detail, event ? `The ${levelName()} at frame ${detail.frame}` : `Frame ${detail.frame}`);
    if (hadFocus) focusChosenField();
  });
}

/**
 * @param {EventDetail} detail
 * @param {string} name
 */
function drawDetail(detail, name) {
  const favoured = detail.fields.find((field) => field.name && fullName(field) === favouredField);
  for (const field of detail.fields) {
    if (!field.depth) field.folded = headerFolds.get(field.label) ?? field.folded;
    if (favoured) field.start = field === favoured;
  }
  const everything = button("All fields", () => address.set({ everything: address.get("everything") ? "" : 1 }), {
    "aria-pressed": String(address.get("everything") !== ""), title: "Also show the fields that the decoders hide",
  });
  const title = el("span.detail-title", el("span", name), el("span.muted", timeAndSize(detail.seconds, detail.captured)), everything);
  fill(detailBox, frameView(title, detail.fields, detail, {
    onselect(field) {
      favouredField = fullName(field);
    },
    onmenu(field, item) {
      if (field.name) showMenu(subjectMenu(field), item);
    },
  }));
}

function rememberFolds() {
  const header = document.activeElement;
  const label = header?.querySelector(".name")?.textContent;
  if (label && header.ariaExpanded) headerFolds.set(label, header.ariaExpanded === "false");
}

const formatNames = { hex: "Hexadecimal", dec: "Decimal", bin: "Binary", ascii: "Text" };

/**
 * @param {Subject} subject
 * @returns {Parameters<typeof showMenu>[0]}
 */
function subjectMenu({ name = "", side = "", outer = name, value, form }) {
  const isHeader = form === "header", filter = address.get("filter");
  const condition = isHeader ? side + name : value ? `${side}${outer} == ${value}` : `has(${side}${outer})`;
  /** @type {(key: string, title: string, word?: string) => MenuItem} */
  const option = (key, title, word = name) => ({ title, checked: address.words(key).includes(word), run: () => address.toggle(key, word) });
  const others = address.words("formats").filter((word) => !word.startsWith(`${name}:`));
  const formats = Object.entries(formatNames).filter(([format]) => form === "bytes" ? ["hex", "ascii"].includes(format) : form && !isHeader);
  return [
    { title: condition },
    { title: "Filter on this", run: () => applyFilter(condition) },
    filter && { title: "Add to the filter", run: () => applyFilter(`${/\|\||\bor\b/.test(filter) ? `(${filter})` : filter} && ${condition}`) },
    { title: "Hide rows with this", run: () => toggleHidden(condition) },
    { title: "Find the next with this", run: () => findNext(false, condition) },
    { title: "In the rows" },
    isHeader ? option("open", "All its fields") : option("columns", "As a column", side + outer),
    option("folded", "Folded"),
    formats.length > 0 && { title: "Format" },
    ...formats.map(([format, title]) => {
      const word = `${name}:${format}`, checked = address.words("formats").includes(word);
      return { title, checked, run: () => address.set({ formats: (checked ? others : [...others, word]).join(" ") }) };
    }),
  ];
}

addPanel({
  pane: "side", id: "fields", title: "Fields", order: 10, shown: showDetail,
  mount(element) {
    element.append(detailBox);
    for (const type of ["click", "keyup"]) detailBox.addEventListener(type, rememberFolds);
    address.watch(["frame", "event", "formats", "everything"], showDetail);
    let drawnFrom = "";
    onStatus(({ session, done }) => {
      const now = `${session} ${done} ${isSelectionRead()}`;
      if (now !== drawnFrom) showDetail();
      drawnFrom = now;
    });
  },
});
