// Figures on plots, which are for the eye. Exact values come from Go as text.

/** @type {Record<string, [number, string][]>} */
const prefixes = {
  ns: [[1e9, "s"], [1e6, "ms"], [1e3, "us"], [1, "ns"]],
  "bit/s": [[1e9, "Gbit/s"], [1e6, "Mbit/s"], [1e3, "kbit/s"], [1, "bit/s"]],
  "/s": [[1e6, "M/s"], [1e3, "k/s"], [1, "/s"]],
  "%": [[1e6, "%"]],
};

/**
 * spell writes a value in its unit, with the digits that tell it from a neighbour one step away.
 * @param {number} value
 * @param {string} unit
 * @param {number} step
 * @param {number} size chooses the prefix
 */
function spell(value, unit, step = Math.abs(value) / 100 || 1, size = Math.abs(value)) {
  const known = prefixes[unit];
  const [scale, name] = known.find(([least]) => size >= least) ?? known[known.length - 1];
  let digits = Math.min(9, Math.max(0, Math.ceil(Math.log10(scale / step) - 1e-9)));
  if (String(step).replace(/[0.]/g, "") === "25") digits++;
  return `${Number((value / scale).toFixed(digits))} ${name}`;
}

/**
 * spellOn writes a value of a plot. A sequence number has been counted on past its wraps.
 * @param {Plot} plot
 * @param {number} value
 * @param {number} [step]
 * @param {number} [size]
 */
function spellOn({ unit, wrap }, value, step, size) {
  if (!wrap) return spell(value, unit, step, size);
  return Number.isInteger(value) ? String(((value % wrap) + wrap) % wrap) : "";
}

// No unit has fractions, so neither has a grid.
const wholeSteps = Array.from({ length: 16 }, (_, power) => [1, 2, 5].map((n) => n * 10 ** power)).flat();
