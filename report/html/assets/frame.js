// One frame: its field tree, and its bytes with the chosen field's lit.
// Each field has its depth, bit, bits, label, text, doc and color.

function frameView(n, frame, fields) {
  const title = el("h4", `Frame ${n} `, el("span.muted", `${frame.time} s · ${plural(frame.captured, "byte")}`));
  if (!fields) return [title, el("p.remark", "This frame's fields and bytes were left out to keep the report small.")];
  const bytes = bytesView(frame), doc = el("p.doc");
  const tree = el(".tree", { role: "tree", "aria-label": `Fields of frame ${n}` });
  const point = (item) => {
    const { bit, bits } = item.field;
    bytes.light(bit >> 3, bits ? (bit + bits + 7) >> 3 : 0);
    fill(doc, el("b", item.field.label), " ", item.field.doc, bits > 0 && el("span.muted", ` (${plural(bits, "bit")} at byte ${bit >> 3})`));
  };
  const hasUpperLayer = fields.some((field) => !field.depth && ["mad", "srp"].includes(field.label));
  const startsOpen = ({ label }) => !carriers.has(label) && !(hasUpperLayer && transport.has(label));
  let members = tree;
  for (const field of fields) {
    const item = el(`.field.ink-${field.color}`, { role: "treeitem", "aria-level": field.depth + 1, title: field.doc || undefined, tabindex: -1 },
      el("span.name", field.label), el("span.value", field.text));
    item.field = field;
    item.style.setProperty("--depth", field.depth);
    item.addEventListener("pointerenter", () => point(item));
    if (field.depth) members.append(item);
    else tree.append(item, (members = foldable(item, startsOpen(field))));
  }
  const choose = rove(tree, ".field", point), first = tellingField(tree);
  choose(first);
  requestAnimationFrame(() => { // only then has the view a size
    tree.scrollTop = Math.max(0, first.offsetTop + 60 - tree.clientHeight);
    point(tree.querySelector('[aria-selected="true"]'));
  });
  return [title, tree, doc, bytes];
}

// tellingField is the one to start at: one that the decoder shows in red, or else the one that orders the conversation.
function tellingField(tree) {
  const open = [...tree.querySelectorAll(":not([hidden]) > .field")];
  return open.find(({ field }) => field.color === "red" && field.depth) ??
    open.find(({ field }) => field.bits && ["psn", "tid"].includes(field.label)) ?? open[0];
}

// The headers that only carry the packet start folded.
const carriers = new Set(["frame", "erf", "eth", "vlan", "sll", "ip", "udp", "roce", "lrh", "conn", "deth", "log_record"]);
const transport = new Set(["bth", "payload", "icrc", "vcrc", "rc"]);

function foldable(header, startsOpen) {
  const members = el("", { role: "group" });
  const setOpen = (open) => {
    members.hidden = !open;
    header.setAttribute("aria-expanded", open);
  };
  header.classList.add("header");
  header.addEventListener("click", () => setOpen(members.hidden));
  header.addEventListener("keydown", (event) => {
    const open = { ArrowRight: true, ArrowLeft: false, Enter: members.hidden, " ": members.hidden }[event.key];
    if (open === undefined) return;
    event.preventDefault();
    setOpen(open);
  });
  setOpen(startsOpen);
  return members;
}

function bytesView(frame) {
  const head = atob(frame.head ?? ""), tail = atob(frame.tail ?? ""), cells = [];
  const cell = (offset, words) => {
    const node = el("span", words);
    cells.push([offset, node]);
    return node;
  };
  const rows = (data, start) => Array.from({ length: Math.ceil(data.length / 16) }, (_, row) => {
    const offset = start + row * 16, chars = [...data.slice(row * 16, row * 16 + 16)];
    return el(".row", el("span.muted", offset.toString(16).padStart(4, "0")),
      el("span.hex", chars.map((char, i) => cell(offset + i, char.charCodeAt(0).toString(16).padStart(2, "0")))),
      el("span.ascii", chars.map((char, i) => cell(offset + i, /[!-~]/.test(char) ? char : "·"))));
  });
  const view = el(".bytes", { tabindex: 0, role: "group", "aria-label": "Bytes" }, rows(head, 0),
    tail && [el(".muted", `${plural(frame.captured - head.length - tail.length, "byte")} left out`), rows(tail, frame.captured - tail.length)]);
  view.light = (start, end) => {
    for (const [offset, node] of cells) node.classList.toggle("lit", offset >= start && offset < end);
    const top = view.querySelector(".lit")?.offsetTop;
    if (top < view.scrollTop || top > view.scrollTop + view.clientHeight - 20) view.scrollTop = top - 24;
  };
  return view;
}
