// Completing the names in a condition.

/**
 * Returns the list of completions for an input. It takes the keys that it uses by preventing their default.
 * @param {HTMLInputElement} input
 */
function completionList(input) {
  const list = el(".offers", { id: "offers", role: "listbox", "aria-label": "Completions" }), nextOffers = latestOnly();
  /** @type {Completion} */
  let shown = { word: "", offers: [] };
  let chosen = -1;

  /** @param {number} index */
  const choose = (index) => {
    chosen = index;
    [...list.children].forEach((item, i) => item.setAttribute("aria-selected", String(i === index)));
    list.children[index]?.scrollIntoView({ block: "nearest" });
    input.setAttribute("aria-activedescendant", index < 0 ? "" : `offer-${index}`);
  };
  /** @param {Completion} completion */
  const show = (completion) => {
    shown = completion;
    fill(list, shown.offers.map(({ name, doc }, i) => el(".offer", { id: `offer-${i}`, role: "option", onclick: () => take(i) }, el("code", name), el("span.muted", doc))));
    input.ariaExpanded = String(shown.offers.length > 0);
    choose(-1);
  };
  const hide = () => {
    nextOffers();
    show({ word: "", offers: [] });
  };
  /** @param {number} index */
  const take = (index) => {
    const caret = input.selectionStart ?? 0;
    const start = input.value.slice(0, caret).search(/[\w.]*$/), end = caret + input.value.slice(caret).search(/[^\w.]|$/);
    input.setRangeText(shown.offers[index].name, start, end, "end");
    input.dispatchEvent(new Event("input"));
    hide();
  };

  input.role = "combobox";
  input.setAttribute("aria-controls", list.id);
  list.addEventListener("pointerdown", (event) => event.preventDefault()); // the input keeps the focus
  input.addEventListener("blur", hide);
  input.addEventListener("input", () => attempt(async () => {
    /** @type {Completion} */
    const completion = await api("complete", { text: input.value.slice(0, input.selectionStart ?? 0) }, { signal: nextOffers() });
    const isWhole = completion.offers.length === 1 && completion.offers[0].name === completion.word;
    show(isWhole ? { word: "", offers: [] } : completion);
  }));
  input.addEventListener("keydown", (event) => {
    const count = shown.offers.length;
    if (event.key === "Enter" && chosen < 0) return hide();
    if (!count) return;
    if (event.key === "ArrowDown") choose((chosen + 1) % count);
    else if (event.key === "ArrowUp") choose((Math.max(chosen, 0) + count - 1) % count);
    else if (event.key === "Enter" || event.key === "Tab" && !event.shiftKey) take(Math.max(chosen, 0));
    else if (event.key === "Escape") hide();
    else return;
    event.preventDefault();
  });
  return list;
}
