// A frame's bytes, in hex and as characters.

/**
 * bytesView has a function light, which gives a class to a range of bytes and to no others, and scrolls to them.
 * Its function mark only adds a class.
 * @param {FrameBytes} frame
 * @param {(offset: number) => void} onpick
 */
function bytesView(frame, onpick) {
  const head = atob(frame.head ?? ""), tail = atob(frame.tail ?? "");
  /** @type {Map<EventTarget | null, number>} */
  const offsets = new Map();
  /** @type {HTMLElement[][]} */
  const cellsAt = [];

  /** @type {(offset: number, words: string) => HTMLElement} */
  const cell = (offset, words) => {
    const node = document.createElement("span");
    node.textContent = words;
    offsets.set(node, offset);
    (cellsAt[offset] ??= []).push(node);
    return node;
  };
  /** @type {(offset: number, char: string) => string} */
  const digits = (offset, char) =>
    frame.unknown?.some(([start, end]) => start <= offset && offset < end) ? "xx" : char.charCodeAt(0).toString(16).padStart(2, "0");
  /** @type {(data: string, start: number) => HTMLElement[]} */
  const rows = (data, start) => Array.from({ length: Math.ceil(data.length / 16) }, (_, row) => {
    const offset = start + row * 16, chars = [...data.slice(row * 16, row * 16 + 16)];
    return el(".row", el("span.muted", offset.toString(16).padStart(4, "0")),
      el("span.hex", chars.map((char, i) => cell(offset + i, digits(offset + i, char)))),
      el("span.ascii", chars.map((char, i) => cell(offset + i, /[!-~]/.test(char) ? char : "·"))));
  });
  const missing = frame.captured - head.length - tail.length;
  const view = el(".bytes", { tabindex: 0, role: "group", "aria-label": "Bytes" },
    rows(head, 0), missing > 0 && el(".muted", `${plural(missing, "byte")} left out`), rows(tail, frame.captured - tail.length));
  view.addEventListener("click", ({ target }) => {
    const offset = offsets.get(target);
    if (offset !== undefined) onpick(offset);
  });

  /** @type {(name: string, start: number, end: number) => HTMLElement[]} */
  const mark = (name, start, end) => {
    const cells = cellsAt.slice(start, end).flat();
    for (const node of cells) node.classList.add(name);
    return cells;
  };
  /** @type {(name: string, start: number, end: number, scroll?: boolean) => void} */
  const light = (name, start, end, scroll = true) => {
    for (const node of findAll(view, `.${name}`)) node.classList.remove(name);
    const top = mark(name, start, end)[0]?.offsetTop;
    if (scroll && (top < view.scrollTop || top > view.scrollTop + view.clientHeight - 20)) view.scrollTop = top - 24;
  };
  return Object.assign(view, { light, mark });
}
