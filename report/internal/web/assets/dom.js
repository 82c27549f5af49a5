// Building elements. Children that are not nodes become text, so data is never read as markup.

/**
 * el("a.tile.error", {href: "#x", onclick: f}, child, [children]) makes an element. The attributes are optional.
 * @template {string} Spec
 * @param {Spec} spec
 * @param {Attributes | Child} [first]
 * @param {...Child} children
 */
function el(spec, first, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = /** @type {ElementOf<Spec> & HTMLElement} */ (document.createElement(tag || "div"));
  node.classList.add(...classes.filter(Boolean));
  if (first?.constructor !== Object) return fill(node, /** @type {Child} */ (first), children);
  for (const [name, value] of Object.entries(first)) {
    if (typeof value === "function") node.addEventListener(name.slice("on".length), value);
    else if (value !== undefined && value !== false) node.setAttribute(name, value);
  }
  return fill(node, children);
}

/**
 * fill replaces what a node holds.
 * @template {Element} E
 * @param {E} node
 * @param {...Child} children
 */
function fill(node, ...children) {
  node.replaceChildren(...nodesOf(children));
  return node;
}

/** @type {(child: Child) => (Node | string)[]} */
const nodesOf = (child) => (Array.isArray(child) ? child.flatMap(nodesOf) : child ? [child] : []);

/** @type {(within: ParentNode, selector: string) => HTMLElement[]} */
const findAll = (within, selector) => [...within.querySelectorAll(selector)].filter((node) => node instanceof HTMLElement);

/** @param {number | string} n */
const number = (n) => String(n).replace(/\B(?=(\d{3})+$)/g, ",");

/** @type {(n: number, noun: string) => string} */
const plural = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @type {(tone: string, words?: string) => HTMLElement} */
const badge = (tone, words = tone) => el(`span.badge.${tone}`, words);

/** @type {(label: Child, onclick: (event: MouseEvent) => void, attributes?: Attributes) => HTMLButtonElement} */
const button = (label, onclick, attributes) => el("button", { type: "button", onclick, ...attributes }, label);

/** @type {(id: string, title: Child, ...children: Child[]) => HTMLElement} */
const section = (id, title, ...children) => el("section", { id }, el("h2", title), children);

/** @type {(title: Child, ...children: Child[]) => HTMLElement} */
const card = (title, ...children) => el(".card", title && el("h3", title), children);

/**
 * fold is a <details> whose body is made when it first opens.
 * @param {string} classes as in ".card.wide"
 * @param {Child} summary
 * @param {() => Node} makeBody
 * @returns {Fold}
 */
function fold(classes, summary, makeBody) {
  const node = /** @type {HTMLDetailsElement} */ (el(`details${classes}`, el("summary", summary)));
  const expand = () => {
    if (node.children.length === 1) node.append(makeBody());
    node.open = true;
  };
  node.addEventListener("toggle", () => node.open && expand());
  return Object.assign(node, { expand });
}

/**
 * paged appends items to a list a few at a time, and returns the button that asks for more.
 * Its reveal brings in one item however far down it is, and leaves a button above the list for those that it passed over.
 * @template T
 * @param {HTMLElement} list
 * @param {T[]} items
 * @param {number} size how many to show at first
 * @param {(item: T) => Node} render
 * @returns {Pager}
 */
function paged(list, items, size, render) {
  const step = Math.max(size, 50);
  let first = 0, end = 0;
  /** @param {number} index */
  const focusOn = (index) => findAll(list.children[index - first], "summary, a")[0]?.focus();
  const more = button("", () => {
    const next = end;
    showUpTo(end + step);
    focusOn(next);
  }, { class: "more" });
  const earlier = button("", () => {
    const before = first;
    first = Math.max(0, first - step);
    list.prepend(...items.slice(first, before).map((item) => render(item)));
    showUpTo(end);
    focusOn(before - 1);
  }, { class: "more earlier" });

  /** @param {number} count */
  function showUpTo(count) {
    for (; end < Math.min(count, items.length); end++) list.append(render(items[end]));
    more.hidden = end === items.length;
    more.textContent = `Show more (${number(items.length - end)} to go)`;
    earlier.hidden = first === 0;
    earlier.textContent = `Show earlier (${number(first)} to go)`;
  }
  /** @param {number} index */
  function reveal(index) {
    if (index < first || index >= end + step) {
      first = end = index;
      list.replaceChildren();
      list.before(earlier);
    }
    showUpTo(index + 1);
  }
  showUpTo(size);
  return Object.assign(more, { showUpTo, reveal });
}

/**
 * rove makes a list one stop for Tab, with the arrow keys moving within it. It returns a function that chooses an item.
 * @param {HTMLElement} list
 * @param {string} selector
 * @param {(item: HTMLElement) => void} onmove
 */
function rove(list, selector, onmove) {
  /** @param {HTMLElement} item */
  const choose = (item) => {
    for (const other of findAll(list, selector)) {
      other.tabIndex = other === item ? 0 : -1;
      other.setAttribute("aria-selected", String(other === item));
    }
    onmove(item);
  };
  list.addEventListener("focusin", ({ target }) => target instanceof HTMLElement && target.matches(selector) && choose(target));
  list.addEventListener("keydown", (event) => {
    const all = findAll(list, selector).filter((item) => !item.closest("[hidden]"));
    const at = all.findIndex((item) => item === event.target);
    const next = all[{ ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: all.length - 1 }[event.key] ?? -1];
    if (!next) return;
    event.preventDefault();
    next.focus();
  });
  return choose;
}
