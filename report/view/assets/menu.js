// Menus and dialogs.

/**
 * Opens a menu below an element. The focus goes back to where it was before an item runs.
 * @param {(MenuItem | false | "" | undefined)[]} items
 * @param {Element} anchor
 */
function showMenu(items, anchor) {
  const before = document.activeElement, menu = el(".menu", { role: "menu", popover: "auto" });
  const close = () => {
    menu.remove();
    if (before instanceof HTMLElement) before.focus({ preventScroll: true });
  };
  fill(menu, items.map((item) => item && menuLine(item, close)));
  const choices = [...menu.querySelectorAll("button")];
  menu.addEventListener("toggle", () => menu.matches(":popover-open") || menu.remove());
  menu.addEventListener("keydown", (event) => {
    event.stopPropagation();
    const at = choices.findIndex((choice) => choice === document.activeElement);
    const next = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: -1 }[event.key];
    if (next !== undefined) choices.at(next % choices.length)?.focus();
    else if (event.key === "Escape" || event.key === "Tab") close();
    else return;
    event.preventDefault();
  });
  document.body.append(menu);
  menu.showPopover();
  const { left, bottom } = anchor.getBoundingClientRect();
  menu.style.left = `${Math.max(4, Math.min(left, innerWidth - menu.offsetWidth - 8))}px`;
  menu.style.top = `${Math.max(4, Math.min(bottom + 4, innerHeight - menu.offsetHeight - 8))}px`;
  choices[0]?.focus();
}

/**
 * @param {MenuItem} item
 * @param {() => void} close
 */
function menuLine({ title, key, checked, run }, close) {
  if (!run) return el(".menu-title", { role: "presentation" }, title);
  const line = button("", () => {
    close();
    attempt(run);
  }, { role: checked === undefined ? "menuitem" : "menuitemcheckbox", tabindex: -1 });
  if (checked !== undefined) line.ariaChecked = String(checked);
  line.addEventListener("pointermove", () => line.focus());
  return fill(line, el("span", title), key && el("kbd", key));
}

/**
 * @param {string} title
 * @param {() => Parameters<typeof showMenu>[0] | Promise<MenuItem[]>} items
 */
function menuButton(title, items) {
  const open = () => attempt(async () => showMenu(await items(), node));
  /** @type {HTMLElement} */
  const node = button(title, open, { class: "opens", id: `menu-${title.split(" ")[0].toLowerCase()}`, "aria-haspopup": "menu" });
  return node;
}

/** @param {Command["menu"]} menu */
const commandItems = (menu) => commandList.filter((command) => command.menu === menu);

/**
 * @param {string} title
 * @param {...Node} children
 */
function showDialog(title, ...children) {
  const dialog = document.createElement("dialog");
  dialog.ariaLabel = title;
  fill(dialog, el(".dialog-body", el("h2", title), children));
  dialog.addEventListener("close", () => dialog.remove());
  dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}
