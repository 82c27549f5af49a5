// Talking to the server.

const accessToken = new URLSearchParams(location.search).get("token") ?? "";

/**
 * @param {string} name
 * @param {Params} [params]
 */
function apiAddress(name, params = {}) {
  const query = new URLSearchParams({ token: accessToken });
  for (const [key, value] of Object.entries(params)) {
    if (value !== undefined && value !== "") query.set(key, String(value));
  }
  return `api/${name}?${query}`;
}

/**
 * Asks the server, and throws its words if it refuses. A body makes the request a POST.
 * @template T
 * @param {string} name
 * @param {Params} [params]
 * @param {{signal?: AbortSignal, body?: object}} [options]
 * @returns {Promise<T>}
 */
async function api(name, params, { signal, body } = {}) {
  const response = await fetch(apiAddress(name, params), { signal, method: body ? "POST" : "GET", body: body && JSON.stringify(body) });
  if (response.ok) return response.json();
  const words = (await response.text()).trim();
  // The session was replaced meanwhile, and whoever asked will hear of the new one.
  throw response.status === 503 ? new DOMException(words, "AbortError") : new Error(words);
}

/** @param {unknown} problem */
const wasAborted = (problem) => problem instanceof DOMException && problem.name === "AbortError";

/** @param {unknown} problem */
const wordsOfProblem = (problem) => (problem instanceof Error ? problem.message : String(problem));

/** Returns a source of signals, each of which aborts the one before. */
function latestOnly() {
  let controller = new AbortController();
  return () => {
    controller.abort();
    controller = new AbortController();
    return controller.signal;
  };
}

/** @param {number} milliseconds */
const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));

/** @type {TraceStatus} */
let traceStatus = { version: "", session: 0, name: "", frames: 0, done: false, progress: 0, duration: 0, trigger: 0, levels: [] };

/** @type {((status: TraceStatus) => void)[]} */
const statusWatchers = [];

/** @param {(status: TraceStatus) => void} changed is called with the first status, and with each change. */
function onStatus(changed) {
  statusWatchers.push(changed);
  if (traceStatus.version) changed(traceStatus);
}

/** @param {TraceStatus} status */
function takeStatus(status) {
  if (status.version === traceStatus.version) return;
  traceStatus = status;
  for (const changed of [...statusWatchers]) changed(status);
}

/**
 * Keeps the status up to date, and waits for a server that has gone, as it does when a tunnel breaks.
 * A hidden tab does not ask, since a browser gives all the tabs of one server only six connections.
 */
async function followStatus() {
  const nextAsk = latestOnly();
  document.addEventListener("visibilitychange", nextAsk);
  for (;;) {
    if (document.hidden) await new Promise((resume) => document.addEventListener("visibilitychange", resume, { once: true }));
    const signal = nextAsk();
    /** @type {TraceStatus} */
    let status = traceStatus;
    try {
      status = await api("status", { after: traceStatus.version }, { signal });
    } catch {
      if (signal.aborted) continue;
      status = { ...status, version: "lost", problem: "The viewer does not answer. If it has been started again, open the address that it printed." };
      await pause(1000);
    }
    takeStatus(status);
  }
}
