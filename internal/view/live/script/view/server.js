// Talks to a live.Handler.

/** In milliseconds. The server answers a request for the view within 20 s, and a retry within 2 minutes. */
const patience = { reading: 26_000, acting: 150_000 };

class Server {
  /** @param {Host} host */
  constructor(host) {
    this.host = host;
    this.ending = new AbortController();
  }

  /**
   * Returns undefined where there is no news.
   * @template T
   * @param {string} route
   * @param {Record<string, string>} query
   * @returns {Promise<T | undefined>}
   */
  get(route, query) {
    return this.send(`${this.host.url}${route}?${new URLSearchParams(query)}`, { headers: this.host.headers }, patience.reading);
  }

  /**
   * @param {string} verb
   * @param {Target & {app: string, reason: string}} action
   * @returns {Promise<Reply | undefined>}
   */
  post(verb, action) {
    const headers = { ...this.host.headers, "Content-Type": "application/json" };
    return this.send(`${this.host.url}${verb}`, { method: "POST", headers, body: JSON.stringify(action) }, patience.acting);
  }

  /**
   * @param {string} url
   * @param {RequestInit} request
   * @param {number} timeout
   */
  async send(url, request, timeout) {
    const signal = AbortSignal.any([this.ending.signal, AbortSignal.timeout(timeout)]);
    let response;
    let text;
    try {
      response = await fetch(url, { ...request, signal, cache: "no-store" });
      text = await response.text();
    } catch {
      throw new Error(request.method ? "the connection is gone, so it is not known whether that counted" : "the connection is gone");
    }
    const isJSON = response.headers.get("Content-Type")?.startsWith("application/json");
    if (response.status === 204) return undefined;
    if (response.ok && isJSON) return JSON.parse(text);
    // A proxy answers in its own way.
    throw new Error(isJSON ? JSON.parse(text).message : `the server answered ${response.status}: ${text.slice(0, 200)}`);
  }
}

/** @param {number} milliseconds */
function sleep(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}
