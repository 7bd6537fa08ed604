// How an offer's manifests differ from the deployed ones. Argo CD gives them, with Secrets' data masked, and the controller words the difference.

const mostCommits = 20;

/**
 * Argo CD's own comparison with the cluster, which is always of the newest revisions, and has no hooks.
 * @param {Application} app
 * @param {string[]} revisions
 * @returns {Promise<Comparison>}
 */
async function compareWithCluster(app, revisions) {
  /** @type {{ items?: ManagedResource[] }} */
  const { items = [] } = await fetchOfApp(app, "/managed-resources");
  /** @type {Application} */
  const { status } = await fetchOfApp(app, "");
  const compared = status?.sync?.revisions ?? [status?.sync?.revision];
  if (compared.join() !== revisions.join()) {
    throw new Error("Argo CD has just moved on to a newer commit; look again");
  }
  const resources = items.filter((item) => !item.hook);
  return {
    deployed: resources.map((item) => item.normalizedLiveState ?? "null"),
    target: resources.map((item) => item.predictedLiveState ?? "null"),
    caveat: "Argo CD has compared them with the cluster.",
  };
}

/**
 * @param {Application} app
 * @param {string[]} revisions
 */
async function renderAt(app, revisions) {
  const bySource = revisions.flatMap((revision, i) => [
    ["revisions", revision],
    ["sourcePositions", String(i + 1)],
  ]);
  /** @type {{ manifests?: string[] }} */
  const { manifests = [] } = await fetchOfApp(app, "/manifests", app.spec.sources?.length ? bySource : [["revision", revisions.join()]]);
  return manifests;
}

/**
 * For an offer that a newer one has followed.
 * @param {Application} app
 * @param {Change} change
 * @returns {Promise<Comparison>}
 */
async function compareRenderings(app, { released, revisions = [] }) {
  const sources = app.spec.sources?.length || 1;
  if (app.spec.sourceHydrator || revisions.length !== sources || (released && released.length !== sources)) {
    throw new Error("Argo CD cannot render both releases from the app's present sources");
  }
  const [deployed, target] = await Promise.all([released ? renderAt(app, released) : [], renderAt(app, revisions)]);
  return { deployed, target, caveat: "Argo CD has rendered both revisions with the app's present spec. That hides any change to the spec, or to a Secret's values." };
}

/**
 * Argo CD's annotation overrules Helm's.
 * @param {string} manifest
 */
function isHook(manifest) {
  /** @type {Record<string, string | undefined>} */
  const annotations = JSON.parse(manifest)?.metadata?.annotations ?? {};
  const [own, helms] = [annotations["argocd.argoproj.io/hook"], annotations["helm.sh/hook"]];
  return own === undefined ? helms !== undefined && helms !== "crd-install" : own !== "Skip";
}

/**
 * For the newest offer. Its hooks are rendered, as the cluster need not have those of the last sync.
 * @param {Application} app
 * @param {Change} change
 * @returns {Promise<Comparison>}
 */
async function compareNewest(app, change) {
  const live = await compareWithCluster(app, change.revisions ?? []);
  try {
    const rendered = await compareRenderings(app, change);
    const [before, after] = [rendered.deployed.filter(isHook), rendered.target.filter(isHook)];
    const ofHooks = after.length ? " It has rendered the hooks with the app's present spec, which hides any change to the spec." : "";
    return { deployed: [...before, ...live.deployed], target: [...after, ...live.target], caveat: live.caveat + ofHooks };
  } catch (error) {
    return { ...live, caveat: `${live.caveat} That leaves out hooks: ${error instanceof Error ? error.message : error}` };
  }
}

/**
 * @param {string[]} manifests
 * @param {string[]} others
 */
function listWithout(manifests, others) {
  const same = new Set(others);
  // They stay text, as JSON.parse would round large numbers.
  return `[${manifests.filter((manifest) => !same.has(manifest)).join(",")}]`;
}

/**
 * @param {Application} app
 * @param {string} backend
 * @param {Change} change
 * @returns {Promise<Line[]>}
 */
async function describeManifests(app, backend, change) {
  const { deployed, target, caveat } = await (change.isNewest ? compareNewest(app, change) : compareRenderings(app, change));
  /** @type {Line[]} */
  const lines = await fetchJSON(`${backend}diff`, {
    method: "POST",
    headers: { ...proxyHeaders(app), "Content-Type": "application/json" },
    body: `{"deployed":${listWithout(deployed, target)},"target":${listWithout(target, deployed)}}`,
  });
  return [...lines, { depth: 0, tone: "gap", text: caveat }];
}

/**
 * The controller has no checkout, so it knows no commit's subject. One that Argo CD does not give is left out, as a chart has none.
 * @param {Application} app
 * @param {WholeReview} review
 * @param {Change} change
 * @returns {Promise<Line[]>}
 */
async function describeCommits(app, review, { revisions = [] }) {
  const asked = (review.commits ?? []).slice(0, mostCommits).map(async ({ revision }) => {
    const source = String(Math.max(revisions.indexOf(revision), 0));
    /** @type {{ author?: string, message?: string }} */
    const commit = await fetchOfApp(app, `/revisions/${encodeURIComponent(revision)}/metadata`, [["sourceIndex", source]]);
    const subject = (commit.message ?? "").split("\n")[0];
    return `${revision.slice(0, 7)} ${subject} (${commit.author ?? "unknown author"})`;
  });
  const answers = await Promise.allSettled(asked);
  return answers.flatMap((answer) => (answer.status === "fulfilled" ? [{ depth: 0, tone: "verbatim", text: answer.value }] : []));
}

/**
 * Of a ring's apps, it shows the one whose page this is.
 * @param {Application} app
 * @param {string} backend
 * @param {WholeReview | undefined} review
 */
async function describeOffer(app, backend, review) {
  if (!review?.changes) {
    throw new Error("its revisions are not known");
  }
  const id = `${app.metadata.namespace}/${app.metadata.name}`;
  const change = review.changes.find((other) => other.app === id);
  if (!change) {
    throw new Error(`${app.metadata.name} does not change; each other app's are on its own page`);
  }
  const [manifests, commits] = await Promise.all([describeManifests(app, backend, change), describeCommits(app, review, change)]);
  const heading = review.app === id ? "Manifests:" : `Manifests of ${app.metadata.name}; each other app's are on its own page:`;
  return [...under("Commits:", commits), ...under(heading, manifests)];
}

/**
 * @param {string} heading
 * @param {Line[]} lines
 * @returns {Line[]}
 */
function under(heading, lines) {
  return lines.length ? [{ depth: 0, text: heading }, ...lines.map((line) => ({ ...line, depth: (line.depth ?? 0) + 1 }))] : [];
}
