// Scrolling through more lines than a browser lets an element be tall.
//
// The lines in view lie on a sheet that sticks to the top of a tall, empty track. Up to tallestTrack the track has the
// lines' true height, and the browser scrolls as usual. Beyond that a pixel of the track stands for many, so the scroll bar
// only jumps, while the wheel moves the place itself and the bar follows.

const lineHeight = 36, tallestTrack = 8_000_000;

class Scroller {
  /** The line at the top of the view, which may be a fraction. */
  top = 0;
  #lines = 0;
  #barAt = 0;
  sheet = el(".sheet");
  #track = el(".track", { role: "presentation" }, this.sheet);
  node = el(".scroller", this.#track);

  /** @param {() => void} moved */
  constructor(moved) {
    this.moved = moved;
    this.node.addEventListener("scroll", () => {
      this.#track.style.setProperty("--scrolled", `${this.node.scrollLeft}px`); // shorter lines must not pull the view back
      if (this.node.scrollTop === this.#barAt) return;
      this.#barAt = this.node.scrollTop;
      this.top = Math.min(1, this.#barAt / this.#barRange) * this.#lastTop;
      moved();
    });
    this.node.addEventListener("wheel", (event) => {
      if (this.#lines * lineHeight <= tallestTrack || event.ctrlKey || event.shiftKey) return;
      event.preventDefault();
      this.node.scrollLeft += event.deltaX;
      this.scrollTo(this.top + event.deltaY * [1 / lineHeight, 1, this.span][event.deltaMode]);
    }, { passive: false });
    new ResizeObserver(() => this.scrollTo(this.top)).observe(this.node);
  }

  /** How many lines the view has room for. */
  get span() {
    return this.node.clientHeight / lineHeight;
  }

  get #lastTop() {
    return Math.max(0, this.#lines - this.span);
  }

  get #barRange() {
    return Math.max(1, this.node.scrollHeight - this.node.clientHeight);
  }

  /** @param {number} lines */
  resize(lines) {
    if (lines === this.#lines) return;
    this.#lines = lines;
    this.#track.style.height = `${Math.min(lines * lineHeight, tallestTrack)}px`;
    this.scrollTo(this.top);
  }

  /** @param {number} top */
  scrollTo(top) {
    this.top = Math.max(0, Math.min(top, this.#lastTop));
    this.sheet.style.height = `${Math.min(this.node.clientHeight, this.#lines * lineHeight)}px`;
    this.node.scrollTop = this.#lastTop && (this.top / this.#lastTop) * this.#barRange;
    this.#barAt = this.node.scrollTop;
    this.moved();
  }

  /** @param {number} line is brought into view: to the edge if it is near, and otherwise to the middle. */
  reveal(line) {
    const beyond = Math.max(this.top - line, line + 1 - this.top - this.span);
    if (beyond > 2) this.scrollTo(Math.round(line - this.span / 2));
    else if (beyond > 0) this.scrollTo(line < this.top ? line : line + 1 - this.span);
  }
}
