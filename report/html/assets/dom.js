// Building elements. Children that are not nodes become text, so data is never read as markup.

const report = JSON.parse(document.getElementById("data").textContent);
for (const list of ["tiles", "rules", "findings", "traces", "tests", "leftOut"]) report[list] ??= [];

// el("a.tile.error", {href: "#x", onclick: f}, child, [children]) makes an element. The attributes are optional.
function el(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag || "div");
  node.classList.add(...classes.filter(Boolean));
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== undefined && value !== false) node.setAttribute(name, value);
  }
  return fill(node, children);
}

// fill replaces what a node holds. It drops what "condition && child" leaves behind.
function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return node;
}

const number = (n) => String(n).replace(/\B(?=(\d{3})+$)/g, ",");
const plural = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
const badge = (tone, words = tone) => el(`span.badge.${tone}`, words);
const button = (label, onclick, attributes) => el("button", { type: "button", onclick, ...attributes }, label);
const section = (id, title, ...children) => el("section", { id }, el("h2", title), children);
const card = (title, ...children) => el(".card", title && el("h3", title), children);

// fold is a <details> whose body is made when it first opens.
function fold(spec, summary, makeBody) {
  const node = el(`details${spec}`, el("summary", summary));
  node.expand = () => {
    if (node.children.length === 1) node.append(makeBody());
    node.open = true;
  };
  node.addEventListener("toggle", () => node.open && node.expand());
  return node;
}

// paged appends items to a list a few at a time, and returns the button that asks for more.
function paged(list, items, size, render) {
  let shown = 0;
  const more = button("", () => {
    const first = shown;
    more.showUpTo(shown + Math.max(size, 50));
    list.children[first].querySelector("summary, a")?.focus();
  }, { class: "more" });
  more.showUpTo = (count) => {
    for (; shown < Math.min(count, items.length); shown++) list.append(render(items[shown]));
    more.hidden = shown === items.length;
    more.textContent = `Show more (${number(items.length - shown)} to go)`;
  };
  more.showUpTo(size);
  return more;
}

// table drops the columns that are empty, and aligns to the right those that hold figures.
function table(titles, cells, size = 25) {
  const used = titles.map((_, i) => cells.some((row) => row[i])), keep = (row) => row.filter((_, i) => used[i]);
  const columns = keep(titles), rows = cells.map(keep);
  const isFigure = (cell) => typeof cell === "string" && /^(-?[\d,.]+ ?[a-zA-Z%/]{0,8})?$/.test(cell);
  const kinds = columns.map((_, i) => (rows.every((row) => isFigure(row[i] ?? "")) ? ".figure" : ""));
  const body = el("tbody");
  const more = paged(body, rows, size, (row) => el("tr", row.map((cell, i) => el(`td${kinds[i]}`, cell))));
  const head = columns.some(Boolean) && el("thead", el("tr", columns.map((name, i) => el(`th${kinds[i]}`, { scope: "col" }, name))));
  return [el(".scroll", el("table", head, body)), more];
}

// rove makes a list one stop for Tab, with the arrow keys moving within it.
function rove(list, selector, onmove) {
  const items = () => [...list.querySelectorAll(selector)].filter((item) => !item.closest("[hidden]"));
  const choose = (item) => {
    for (const other of list.querySelectorAll(selector)) {
      other.tabIndex = other === item ? 0 : -1;
      other.setAttribute("aria-selected", other === item);
    }
    onmove(item);
  };
  list.addEventListener("focusin", (event) => event.target.matches(selector) && choose(event.target));
  list.addEventListener("keydown", (event) => {
    const all = items(), at = all.indexOf(event.target);
    const next = all[{ ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: all.length - 1 }[event.key]];
    if (!next) return;
    event.preventDefault();
    next.focus();
  });
  return choose;
}
