// Paints the whole view around its tabs.

/** @param {Ui} ui */
function frame(ui) {
  const { view } = ui;
  const notices = (view?.notices ?? []).map((notice) => noticeLine(notice.outdates ? "bad" : "asking", sentence(notice.text)));
  if (ui.lost) notices.unshift(noticeLine("bad", [ui.lost, view && "; this is the last that was seen"]));
  const above = h("div", { class: "notices", role: "alert", "data-key": "notices" }, notices);
  if (!view) return h("div", { class: "view" }, above, !ui.lost && h("p", { class: "page" }, "Loading…"));
  const isOutdated = Boolean(ui.lost) || (view.notices ?? []).some((notice) => notice.outdates);
  const tab = ui.tab ?? tabsOf(ui, view)[0];
  return h(
    "div",
    { class: classes("view", isOutdated && "outdated") },
    header(ui, view, tab, isOutdated),
    above,
    legendBar(ui, view, tab),
    h("div", { class: "body", "data-key": "body" }, h("main", { "data-key": tab }, tabContent(ui, view, tab)), panel(ui, view)),
  );
}

/**
 * @param {string} tone
 * @param {Child[]} children
 */
function noticeLine(tone, children) {
  return h("p", { class: `notice ${tone}` }, mark({ ...noLook, mark: "!", tone }), children);
}

/**
 * @param {Ui} ui
 * @param {View} view
 */
function tabsOf(ui, view) {
  /** @type {Tab[]} */
  const tabs = view.fleet ? ["Rings", "Clusters"] : [];
  if (view.graph) tabs.push("Graph");
  if (ui.isLive) tabs.push("Timeline");
  return tabs;
}

/**
 * @param {Ui} ui
 * @param {View} view
 * @param {Tab | undefined} tab
 */
function tabContent(ui, view, tab) {
  if (tab === "Timeline") return timelineTab(ui, view);
  if (view.graph && (tab === "Graph" || !view.fleet)) return graphTab(ui, view, view.graph);
  if (!view.fleet) return false;
  return tab === "Clusters" ? clustersTab(ui, view, view.fleet) : ringsTab(ui, view, view.fleet);
}

/**
 * @param {Ui} ui
 * @param {View} view
 * @param {Tab | undefined} tab
 * @param {boolean} isOutdated
 */
function header(ui, view, tab, isOutdated) {
  const tabs = tabsOf(ui, view).map((name) => h("button", { "data-do": "tab", "data-tab": name, "aria-pressed": String(name === tab) }, name));
  return h(
    "header",
    {},
    h("h1", {}, view.title),
    h("span", { class: "summary" }, view.summary),
    ui.isLive && h("span", { class: "note" }, isOutdated ? "Not live" : "Live"),
    h("nav", { "aria-label": "Ways to show it" }, tabs.length > 1 && tabs),
    h("input", { type: "search", name: "search", placeholder: "Search ( / )", "aria-label": "Search", autocomplete: "off" }),
  );
}

/**
 * @param {Ui} ui
 * @param {View} view
 * @param {Tab | undefined} tab
 */
function legendBar(ui, view, tab) {
  const states = view.legend.filter((look) => look.count || look.state === ui.only).map((look) => {
    const attributes = { class: "plain", "data-do": "only", "data-state": look.state, "aria-pressed": String(look.state === ui.only) };
    return h("button", attributes, mark(look), `${look.count ?? 0} ${look.label}`);
  });
  const graph = tab === "Graph" ? view.graph : undefined;
  const ofGraph = graph && [
    graph.criticalPath && h("span", { class: "key" }, "critical path"),
    graph.compact && ui.isLive && h("span", { class: "note" }, "A number is the last release passed."),
    fittingScale(ui, graph) < smallestScale && h("button", { class: "plain", "data-do": "fit", "aria-pressed": String(ui.fits) }, "Fit to window"),
  ];
  return h("div", { class: "legend", "data-key": "legend" }, states, h("span", { class: "space" }), ofGraph);
}
