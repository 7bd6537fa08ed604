// Requests to Argo CD's server, with the session of whoever has signed in.

/** The two names of the proxy, the one that allows more first. */
const proxyNames = ["syncdag-act", "syncdag"];

/**
 * Argo CD may be served under a path of its own.
 * @param {string} path
 */
const argoCDURL = (path) => new URL(path, document.baseURI).href;

/**
 * These name the app for which the proxy checks the user's rights.
 * @param {Application} app
 */
const proxyHeaders = (app) => ({
  "Argocd-Application-Name": `${app.metadata.namespace}:${app.metadata.name}`,
  "Argocd-Project-Name": app.spec.project || "default",
});

/**
 * Argo CD's API and the controller explain an error in JSON, and the proxy in plain text or not at all.
 * @param {Response} response
 * @returns {Promise<string | undefined>}
 */
async function messageOf(response) {
  const body = await response.json().catch(() => undefined);
  return typeof body?.message === "string" ? body.message : undefined;
}

/**
 * @template T
 * @param {string} url
 * @param {RequestInit} [options]
 * @returns {Promise<T>}
 */
async function fetchJSON(url, options) {
  const response = await fetch(url, options);
  if (!response.ok) {
    throw new Error((await messageOf(response)) ?? `Argo CD answered with status ${response.status}`);
  }
  return response.json();
}

/**
 * Gets a part of Argo CD's API for one app.
 * @template T
 * @param {Application} app
 * @param {string} path
 * @param {string[][]} [query]
 * @returns {Promise<T>}
 */
function fetchOfApp(app, path, query = []) {
  const parameters = new URLSearchParams([["appNamespace", app.metadata.namespace], ...query]);
  return fetchJSON(argoCDURL(`api/v1/applications/${encodeURIComponent(app.metadata.name)}${path}?${parameters}`));
}

/** @type {Record<number, string>} */
const proxyFaults = {
  404: "Argo CD's proxy does not lead to syncdag. `syncdag check` tells what is missing.",
  502: "syncdag's controller does not answer, so nothing may be releasing this app. `syncdag check` tells more.",
};

/**
 * Returns the controller's URL under the name that allows the user most.
 * @param {Application} app
 */
async function findBackend(app) {
  let fault = "Argo CD does not let you see this. Sign in again, or ask for role:syncdag-viewer in its RBAC.";
  for (const name of proxyNames) {
    const url = argoCDURL(`extensions/${name}/`);
    const response = await fetch(`${url}access`, { headers: proxyHeaders(app) });
    if (response.status === 204) {
      return url;
    }
    // A name that the user may not use says nothing of the other.
    if (response.status !== 401) {
      fault = (await messageOf(response)) ?? proxyFaults[response.status] ?? `Argo CD answered with status ${response.status}.`;
    }
  }
  throw new Error(fault);
}
