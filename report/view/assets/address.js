// The view lives in the address, after the #, so that a link or a reload shows the same.

const address = (() => {
  // Browsers refuse a page that rewrites its address as fast as a key repeats.
  const writeDelay = 150;
  let values = new URLSearchParams(location.hash.slice(1));
  let timer = 0;
  /** @type {{keys: string[], changed: () => void}[]} */
  const watchers = [];

  /** @param {string} key */
  const get = (key) => values.get(key) ?? "";
  const write = () => {
    clearTimeout(timer);
    timer = 0;
    history.replaceState(null, "", `#${values}`);
  };

  /** @param {URLSearchParams} next */
  function become(next) {
    const before = values;
    values = next;
    for (const { keys, changed } of watchers) {
      if (keys.some((key) => before.get(key) !== next.get(key))) changed();
    }
  }

  /**
   * Changes some values, and removes those that are empty. A step is one that the Back button undoes.
   * @param {Params} changes
   * @param {{step?: boolean}} [options]
   */
  function set(changes, { step } = {}) {
    const next = new URLSearchParams(values);
    for (const [key, value] of Object.entries(changes)) {
      if (value === undefined || value === "") next.delete(key);
      else next.set(key, String(value));
    }
    if (String(next) === String(values)) return;
    if (step) {
      write();
      history.pushState(null, "", `#${next}`);
    } else {
      timer ||= setTimeout(write, writeDelay);
    }
    become(next);
  }

  /**
   * Some values are lists of words.
   * @param {string} key
   */
  const words = (key) => get(key).split(" ").filter(Boolean);

  addEventListener("hashchange", () => become(new URLSearchParams(location.hash.slice(1))));
  return {
    get, set, words,
    /** @type {(keys: string[], changed: () => void) => void} */
    watch: (keys, changed) => void watchers.push({ keys, changed }),
    /** @type {(key: string, word: string) => void} */
    toggle: (key, word) => set({ [key]: toggled(words(key), word).join(" ") }),
    /** @type {(...keys: string[]) => Params} */
    pick: (...keys) => Object.fromEntries(keys.map((key) => [key, get(key)])),
  };
})();

/** @type {(list: string[], item: string) => string[]} */
const toggled = (list, item) => (list.includes(item) ? list.filter((other) => other !== item) : [...list, item]);

/** Says which rows there are. */
const listingParams = () => address.pick("level", "filter", "hide", "follow");
