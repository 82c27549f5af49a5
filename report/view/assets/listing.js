// The rows that the address chooses. Only some pages of them are held, so any number can be scrolled through.

const rowsPerPage = 32, pagesHeld = 24, pagesAtOnce = 3, searchPoll = 150;

class Listing {
  total = 0;
  searched = 0;
  done = false;
  stopped = false;
  problem = "";
  /**
   * How many packets each row has that is folded open.
   * @type {Map<number, number>}
   */
  opened = new Map();
  /** @type {Map<string, {rows: TraceRow[], age: number}>} */
  #pages = new Map();
  /** @type {Set<string>} */
  #asked = new Set();
  #age = 0;
  #life = new AbortController();
  #nextWatch = latestOnly();

  /** @param {() => void} changed */
  constructor(changed) {
    this.params = listingParams();
    this.changed = changed;
    this.refresh();
  }

  /** Has all rows fetched again. The old ones show meanwhile. */
  refresh() {
    this.#age++;
    this.problem = "";
    this.done = this.stopped = false;
    this.#watch(AbortSignal.any([this.#nextWatch(), this.#life.signal]));
  }

  close() {
    this.#life.abort();
    if ((!this.done || this.stopped) && !this.problem) this.forget().catch(tell);
  }

  /** Has the server drop its search. */
  forget() {
    return api("forget", this.params, { body: {} });
  }

  /** @param {AbortSignal} signal */
  async #watch(signal) {
    try {
      while (!this.done) {
        /** @type {RowsAnswer} */
        const { total, searched, done, stopped } = await api("rows", { ...this.params, count: 0 }, { signal });
        Object.assign(this, { total, searched, done, stopped });
        this.changed();
        if (!done) await pause(total ? searchPoll : searchPoll / 5);
      }
    } catch (problem) {
      this.#fail(problem);
    }
  }

  /** @param {unknown} problem */
  #fail(problem) {
    if (wasAborted(problem)) return;
    this.problem = wordsOfProblem(problem);
    this.changed();
  }

  /** Counts the lines on the screen: the rows, and the packets of those that are open. */
  get lines() {
    return this.lineOf({ row: this.total });
  }

  /** @param {Spot} spot */
  lineOf({ row, member }) {
    let line = row + (member === undefined ? 0 : member + 1);
    for (const [open, count] of this.opened) if (open < row) line += count;
    return line;
  }

  /**
   * @param {number} line
   * @returns {Spot}
   */
  spotAt(line) {
    let row = line;
    for (const [open, count] of [...this.opened].sort(([a], [b]) => a - b)) {
      if (row <= open) break;
      if (row <= open + count) return { row: open, member: row - open - 1 };
      row -= count;
    }
    return { row };
  }

  /**
   * Returns a row if it is at hand, and asks for it if need be.
   * @param {Spot} spot
   * @returns {TraceRow | undefined}
   */
  at({ row, member }) {
    if (member === undefined) return this.#fromPage("rows", this.params, row);
    const whole = this.at({ row });
    return whole && this.#fromPage("members", { level: this.params.level, event: whole.event }, member);
  }

  /**
   * @param {string} name
   * @param {Params} params
   * @param {number} index
   */
  #fromPage(name, params, index) {
    const offset = index % rowsPerPage, key = `${params.event} ${index - offset}`, page = this.#pages.get(key);
    if (page) {
      this.#pages.delete(key); // the map keeps the order of use
      this.#pages.set(key, page);
    }
    const lacks = page?.age !== this.#age || name === "rows" && offset >= page.rows.length && index < this.total;
    // A dragged scroll bar passes many pages. They are not queued: the next drawing asks for those that are then in view.
    if (lacks && !this.problem && !this.#asked.has(key) && this.#asked.size < pagesAtOnce) this.#load(key, name, { ...params, from: index - offset });
    return page?.rows[offset];
  }

  /**
   * @param {string} key
   * @param {string} name
   * @param {Params} params
   */
  async #load(key, name, params) {
    const age = this.#age;
    this.#asked.add(key);
    try {
      /** @type {RowsAnswer} */
      const { rows } = await api(name, { ...params, ...address.pick("open", "columns", "formats"), count: rowsPerPage }, { signal: this.#life.signal });
      this.#pages.set(key, { rows, age });
      if (!rows.length) await pause(searchPoll); // a new session has not come so far
    } catch (problem) {
      this.#fail(problem);
    }
    this.#asked.delete(key);
    for (const old of [...this.#pages.keys()].slice(0, -pagesHeld)) this.#pages.delete(old);
    this.changed();
  }

  /**
   * Finds the first row at or after an event or a frame, or else the last. It waits until the search has come so far.
   * @param {{event?: string, frame?: string}} target
   * @param {AbortSignal} signal
   * @returns {Promise<{index: number, row?: TraceRow}>}
   */
  async locate(target, signal) {
    // Among all packets a frame's number is its place, which saves a jump one trip to the server.
    const index = Number(target.frame) - 1, hasAllPackets = !Object.values(this.params).some(Boolean);
    if (hasAllPackets && Number.isInteger(index) && index >= 0 && index < this.total) return { index };
    for (;;) {
      /** @type {RowsAnswer} */
      const { from, total, rows, done } = await api("rows", { ...this.params, ...target, count: 1 }, { signal });
      this.total = Math.max(this.total, total);
      if (rows.length || done) return { index: Math.min(from, total - 1), row: rows[0] };
      await pause(searchPoll);
    }
  }
}
