// Light and dark. What is drawn on a canvas listens for "themechange" on the window, and paints itself again.

/**
 * ink gives the present value of a colour or a font of the style sheet.
 * @param {string} name
 */
const ink = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

// themeButton follows the system's setting until it is pressed. Paper is always light.
function themeButton() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  let dark = system.matches;
  const toggle = button("", () => choose(!dark), { id: "theme" });
  /** @param {boolean} isDark */
  function paint(isDark) {
    document.documentElement.dataset.theme = isDark ? "dark" : "light";
    dispatchEvent(new Event("themechange"));
  }
  /** @param {boolean} isDark */
  function choose(isDark) {
    dark = isDark;
    toggle.textContent = dark ? "Light" : "Dark";
    paint(dark);
  }
  system.addEventListener("change", () => matchMedia("screen").matches && choose(system.matches));
  addEventListener("beforeprint", () => paint(false));
  addEventListener("afterprint", () => paint(dark));
  choose(dark);
  return toggle;
}
