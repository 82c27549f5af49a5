// Figures on plots, which are for the eye. Exact values come from Go as text.

const prefixes = {
  ns: [[1e9, "s"], [1e6, "ms"], [1e3, "us"], [1, "ns"]],
  "bit/s": [[1e9, "Gbit/s"], [1e6, "Mbit/s"], [1e3, "kbit/s"], [1, "bit/s"]],
  "/s": [[1e6, "M/s"], [1e3, "k/s"], [1, "/s"]],
  "%": [[1e6, "%"]],
};

// spell writes a value in its unit, with the digits that tell it from a neighbour one step away.
function spell(value, unit, step = Math.abs(value) / 100 || 1, size = Math.abs(value)) {
  if (unit === "psn") return Number.isInteger(value) ? String(((value % 2 ** 24) + 2 ** 24) % 2 ** 24) : "";
  const [scale, name] = prefixes[unit].find(([least]) => size >= least) ?? prefixes[unit].at(-1);
  let digits = Math.min(9, Math.max(0, Math.ceil(Math.log10(scale / step) - 1e-9)));
  if (String(step).replace(/[0.]/g, "") === "25") digits++;
  return `${Number((value / scale).toFixed(digits))} ${name}`;
}

// No unit has fractions, so neither has a grid.
const wholeSteps = Array.from({ length: 16 }, (_, power) => [1, 2, 5].map((n) => n * 10 ** power)).flat();

const tickLabels = (unit) => (_plot, ticks, _axis, _space, step) =>
  ticks.map((tick) => spell(tick, unit, step, Math.max(...ticks.map(Math.abs))));
