// Paints a fleet: as rings, and as clusters by add-on.

const rowsAtOnce = 60;

/**
 * @param {Ui} ui
 * @param {View} view
 * @param {Fleet} fleet
 */
function ringsTab(ui, view, fleet) {
  const others = (fleet.others ?? []).filter((app) => isWanted(ui, app)).map((app) => h("li", {}, appLink(view, app)));
  const splits = (fleet.splits ?? []).map((line) => h("li", {}, line));
  return h(
    "div",
    { class: "page" },
    h("ol", { class: "rings" }, fleet.rings.map((ring, i) => ringCard(ui, view, fleet, ring, i))),
    listSection("In no ring", others, "inline"),
    versionsTable(fleet),
    listSection("Clusters that run different versions", splits),
  );
}

/**
 * @param {Ui} ui
 * @param {View} view
 * @param {Fleet} fleet
 * @param {Ring} ring
 * @param {number} place
 */
function ringCard(ui, view, fleet, ring, place) {
  const clusters = fleet.clusters.filter((cluster) => cluster.ring === ring.label);
  const hasRoomForNames = clusters.length <= 24;
  const tiles = clusters.map((cluster) => {
    const look = lookOf(view, cluster.worst);
    const name = `${cluster.name} ${look.label}`.trim();
    const isChosen = cluster.cells.some((cells) => cells?.some((cell) => cell.id === ui.choice?.id));
    const kind = classes("tile", look.tone, !hasWanted(ui, fleet, cluster) && "dim", isChosen && "chosen");
    const attributes = { class: kind, title: name, "aria-label": name, "data-choose": cluster.worst.id, tabindex: -1 };
    return h("button", attributes, mark(look), (hasRoomForNames || look.mark === "") && cluster.name);
  });
  return h(
    "li",
    { class: `ring ${lookOf(view, ring).tone}` },
    h("h2", {}, h("span", { class: "note" }, `Ring ${place + 1}`), ring.id ? appLink(view, ring) : ring.label, h("span", { class: "note" }, ring.caption)),
    ring.text && h("p", {}, sentence(ring.text)),
    h("p", { class: "note" }, ring.summary),
    h("div", { class: "tiles", role: "group", "aria-label": `Clusters of ${ring.label}`, "data-arrows": true }, tiles),
  );
}

/** @param {Fleet} fleet */
function versionsTable(fleet) {
  if (!fleet.rings.some((ring) => ring.versions)) return false;
  const head = h("tr", {}, h("th", { scope: "col" }, "Add-on"), fleet.rings.map((ring) => h("th", { scope: "col" }, ring.label)));
  const rows = fleet.addOns.map((addOn, i) => {
    return h("tr", {}, h("th", { scope: "row" }, addOn), fleet.rings.map((ring) => h("td", {}, ring.versions?.[i])));
  });
  const table = h("table", { class: "versions" }, h("thead", {}, head), h("tbody", {}, rows));
  return h("section", {}, h("h3", {}, "How many clusters run each revision"), table);
}

/**
 * @param {Ui} ui
 * @param {Fleet} fleet
 * @param {Cluster} cluster
 */
function hasWanted(ui, fleet, cluster) {
  return !isFiltering(ui) || wantedCells(ui, fleet, cluster).length > 0;
}

/**
 * @param {Ui} ui
 * @param {Fleet} fleet
 * @param {Cluster} cluster
 */
function wantedCells(ui, fleet, cluster) {
  return cluster.cells.flatMap((cells, i) => {
    const names = `${cluster.name} ${cluster.ring} ${fleet.addOns[i]}`;
    return (cells ?? []).filter((cell) => isWanted(ui, cell, names)).map((cell) => ({ ...cell, label: `${fleet.addOns[i]} on ${cluster.name}` }));
  });
}

/**
 * @param {Ui} ui
 * @param {View} view
 * @param {Fleet} fleet
 */
function clustersTab(ui, view, fleet) {
  const wanted = fleet.clusters.filter((cluster) => hasWanted(ui, fleet, cluster));
  const shown = wanted.slice(0, ui.rows);
  const columns = ["Cluster", "Ring", ...fleet.addOns].map((name) => h("th", { scope: "col" }, h("span", {}, name)));
  const rows = shown.map((cluster) => {
    const cells = cluster.cells.map((apps, i) => h("td", {}, apps?.map((app) => cellButton(ui, view, app, `${fleet.addOns[i]} on ${cluster.name}`))));
    return h("tr", {}, h("th", { scope: "row" }, cluster.name), h("td", { class: "note" }, cluster.ring), cells);
  });
  const count = `${shown.length} of ${fleet.clusters.length} clusters.`;
  const advice = ui.isLive && " Those that need a person come first. A number is the last release that the app has passed.";
  const kind = classes("clusters", fleet.addOns.length > 8 && "wide");
  return h(
    "div",
    { class: "page" },
    h("p", { class: "note" }, count, advice),
    h("table", { class: kind, "data-arrows": true }, h("thead", {}, h("tr", {}, columns)), h("tbody", {}, rows)),
    wanted.length > shown.length && h("button", { class: "plain", "data-do": "more" }, "Show more clusters"),
  );
}

/**
 * @param {Ui} ui
 * @param {View} view
 * @param {Cell} cell
 * @param {string} place
 */
function cellButton(ui, view, cell, place) {
  const look = lookOf(view, cell);
  const name = `${place} ${look.label}`.trim();
  const kind = classes("tile", look.tone, cell.id === ui.choice?.id && "chosen");
  const attributes = { class: kind, title: name, "aria-label": name, "data-choose": cell.id, tabindex: -1 };
  return h("button", attributes, mark(look) || "•", cell.release?.toString());
}
