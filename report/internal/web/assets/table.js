// Tables that sort by any column, and histograms.

/** @type {(cell: Child) => string} */
const wordsOf = (cell) => nodesOf(cell).map((part) => (typeof part === "string" ? part : part.textContent)).join(" ");

const figurePattern = /^(-?[\d,.]+) ?([a-zA-Z%/]{0,8})$/;

/** @type {Record<string, number>} */
const nanosecondsIn = { us: 1e3, ms: 1e6, s: 1e9 };

/** @param {string} words such as "1,024" or "2.5 ms" */
function figureOf(words) {
  const [, digits, unit] = words.match(figurePattern) ?? [];
  return digits ? Number(digits.replaceAll(",", "")) * (nanosecondsIn[unit] ?? 1) : -Number.MAX_VALUE;
}

/**
 * table drops the columns that are empty, and aligns to the right those that hold figures. A column's title sorts by it.
 * @param {string[]} titles
 * @param {Child[][]} cells
 * @param {number} size how many rows to show at first
 * @param {TableOrder} order is kept up to date, so that a table that is drawn again can keep it
 */
function table(titles, cells, size = 25, order = {}) {
  const columns = titles.map((title, at) => {
    const words = cells.map((row) => wordsOf(row[at]));
    const isFigure = words.every((word) => !word || figurePattern.test(word));
    return { title, at, words, isFigure, classes: isFigure ? ".figure" : "" };
  }).filter(({ at }) => cells.some((row) => row[at]));
  /** @typedef {(typeof columns)[number]} Column */
  const body = el("tbody"), pager = el(""), collator = new Intl.Collator("en", { numeric: true });
  const headings = columns.map((column) => el(`th${column.classes}`, { scope: "col" },
    cells.length > 1 && column.title ? button(column.title, () => sortBy(column), { class: "sort" }) : column.title));

  /** @param {Column} column */
  function sortBy({ title, isFigure }) {
    order.descending = order.title === title ? !order.descending : isFigure;
    order.title = title;
    draw();
  }
  function draw() {
    const by = columns.find(({ title }) => title === order.title), places = cells.map((_, i) => i);
    if (by) {
      const figures = by.words.map(figureOf), sign = order.descending ? -1 : 1;
      places.sort((a, b) => sign * (by.isFigure ? figures[a] - figures[b] : collator.compare(by.words[a], by.words[b])));
    }
    headings.forEach((heading, i) => {
      heading.ariaSort = columns[i] !== by ? null : order.descending ? "descending" : "ascending";
    });
    fill(pager, paged(fill(body), places, size, (place) =>
      el("tr", columns.map(({ title, at, classes }) => el(`td${classes}`, { "data-title": title }, cells[place][at])))));
  }
  draw();
  const titled = columns.some(({ title }) => title);
  return [el(".scroll", el(`table.${columns.length > 2 ? "stacks" : ""}`, titled && el("thead", el("tr", headings)), body)), pager];
}

/** @type {WeakMap<Table, TableOrder>} */
const tableOrders = new WeakMap();

/**
 * tableCard draws a table from Go, unless it has no rows to show.
 * @param {Table} from
 * @param {TableOptions} options
 */
function tableCard(from, { frame, keep = () => true } = {}) {
  const { title, columns, note } = from, linked = from.frameColumn ? columns.indexOf(from.frameColumn) : -1;
  const rows = (from.rows ?? []).filter(keep).map((row) =>
    row.map((cell, i) => (frame && i === linked && Number(cell) > 0 ? frame(Number(cell)) : cell)));
  const order = tableOrders.get(from) ?? {};
  tableOrders.set(from, order);
  return rows.length > 0 &&
    el(`.card.${columns.length > 5 ? "wide" : ""}`, el("h3", title), table(columns, rows, 15, order), note && el("p.muted", note));
}

/** @param {string[] | null} [sentences] on what held the traffic back */
function leadCard(sentences) {
  return sentences && el(".card.wide.lead", el("h3", "What held the traffic back"), el("ul", sentences.map((words) => el("li", words))));
}

/** @param {Histogram} histogram */
function histogramCard({ name, summary, bars = [] }) {
  const tallest = Math.max(1, ...bars.map((bar) => bar.count));
  return card(name, el("p.muted", summary), el(".histogram", bars.map(({ span, count }) => {
    const bar = el(".bar");
    bar.style.width = count ? `max(2px, ${(100 * count) / tallest}%)` : "0";
    return [el("span", span), el("", bar), el("span", number(count))];
  })));
}
