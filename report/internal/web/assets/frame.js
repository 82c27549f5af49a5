// One frame or event: its field tree and its bytes, which select each other.

/** @type {(field: Field) => [number, number]} */
const bytesOf = ({ bit, bits }) => [bit >> 3, bits ? (bit + bits + 7) >> 3 : 0];

/**
 * frameView gives what an element of the class "inspector" holds.
 * The bytes of the field that is selected stay lit. Those of one that the mouse is over are only tinted.
 * @template {Field} F
 * @param {Child} title
 * @param {F[]} fields
 * @param {FrameBytes} frame
 * @param {FrameOptions<F>} options
 */
function frameView(title, fields, frame, { onselect, onmenu } = {}) {
  const doc = el("p.doc"), bytes = bytesView(frame, selectByte);
  const { tree, items, unfoldFor } = fieldTree(fields, onmenu);
  let selected = Math.max(0, fields.findIndex((field) => field.start));
  let byByte = false, drawn = false;

  /** @param {Field} field */
  function explain({ label, doc: meaning, bit, bits }) {
    fill(doc, el("b", label), " ", meaning, bits > 0 && el("span.muted", ` (${plural(bits, "bit")} at byte ${bit >> 3})`));
  }
  function showSelected() {
    bytes.light("pointed", 0, 0);
    bytes.light("lit", ...bytesOf(fields[selected]), !byByte);
    explain(fields[selected]);
  }
  /** @param {number} offset */
  function selectByte(offset) {
    const at = fieldAt(fields, offset, selected);
    if (at < 0) return;
    byByte = true;
    unfoldFor(at);
    items[at].focus();
    byByte = false;
  }
  const choose = rove(tree, ".field", (item) => {
    selected = items.indexOf(item);
    showSelected();
    if (drawn) onselect?.(fields[selected]);
  });
  if (!fields.length) return [el("h4", title), tree, doc, bytes];

  for (const field of fields) {
    if (field.depth && field.mark === "differs") bytes.mark(field.mark, ...bytesOf(field));
  }
  items.forEach((item, i) => item.addEventListener("pointermove", () => {
    bytes.light("pointed", ...bytesOf(fields[i]), false);
    explain(fields[i]);
  }));
  tree.addEventListener("pointerleave", showSelected);
  unfoldFor(selected);
  choose(items[selected]);
  drawn = true;
  requestAnimationFrame(() => { // only then has the view a size
    tree.scrollTop = Math.max(0, items[selected].offsetTop + 60 - tree.clientHeight);
    showSelected();
  });
  return [el("h4", title), tree, doc, bytes];
}

/**
 * fieldAt finds the innermost field that holds a byte, or -1. Where several share it, each click takes the next.
 * @param {Field[]} fields
 * @param {number} offset
 * @param {number} selected
 */
function fieldAt(fields, offset, selected) {
  const holding = fields.filter((field) => bytesOf(field)[0] <= offset && offset < bytesOf(field)[1]);
  /** @type {(outer: Field, inner: Field) => boolean} */
  const encloses = (outer, inner) => outer.bit <= inner.bit && inner.bit + inner.bits <= outer.bit + outer.bits &&
    (outer.bits > inner.bits || outer.depth < inner.depth);
  const innermost = holding.filter((outer) => !holding.some((inner) => encloses(outer, inner)));
  return fields.indexOf(innermost[(innermost.indexOf(fields[selected]) + 1) % innermost.length]);
}

/**
 * fieldTree has an item for each field, and a function that opens the header of one.
 * @template {Field} F
 * @param {F[]} fields
 * @param {FrameOptions<F>["onmenu"]} onmenu
 */
function fieldTree(fields, onmenu) {
  const tree = el(".tree", { role: "tree", "aria-label": "Fields" });
  /** @type {(ReturnType<typeof foldable> | undefined)[]} */
  const groups = [];
  const items = fields.map((field, i) => {
    const item = el(`.field.ink-${field.color}.${field.mark ?? ""}`, { role: "treeitem", "aria-level": field.depth + 1, title: field.doc || undefined, tabindex: -1 },
      el("span.name", field.label), el("span.value", field.text));
    item.style.setProperty("--depth", String(field.depth));
    const group = field.depth ? groups[i - 1] : foldable(item, !field.folded);
    groups.push(group);
    if (field.depth) (group?.members ?? tree).append(item);
    else tree.append(item, group?.members ?? "");
    /** @param {Event} event */
    const askForMenu = (event) => {
      if (!onmenu) return;
      event.preventDefault();
      onmenu(field, item);
    };
    item.addEventListener("contextmenu", askForMenu);
    item.addEventListener("keydown", (event) => event.key === "Enter" && field.depth && askForMenu(event));
    return item;
  });
  /** @param {number} i */
  const unfoldFor = (i) => fields[i].depth && groups[i]?.setOpen(true);
  return { tree, items, unfoldFor };
}

/**
 * @param {HTMLElement} header
 * @param {boolean} startsOpen
 */
function foldable(header, startsOpen) {
  const members = el("", { role: "group" });
  /** @param {boolean} open */
  const setOpen = (open) => {
    members.hidden = !open;
    header.setAttribute("aria-expanded", String(open));
  };
  header.classList.add("header");
  header.addEventListener("click", () => setOpen(Boolean(members.hidden)));
  header.addEventListener("keydown", (event) => {
    const closed = Boolean(members.hidden), open = { ArrowRight: true, ArrowLeft: false, Enter: closed, " ": closed }[event.key];
    if (open === undefined) return;
    event.preventDefault();
    setOpen(open);
  });
  setOpen(startsOpen);
  return { members, setOpen };
}

/**
 * @param {string} seconds is empty in a dump with no times.
 * @param {number} bytes
 */
const timeAndSize = (seconds, bytes) => (seconds && `${seconds} s · `) + plural(bytes, "byte");
