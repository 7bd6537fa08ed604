// Paints what is beside the view: the chosen app, or else what was found, or else what needs a look.

const mostFound = 50;

/**
 * @param {Ui} ui
 * @param {View} view
 */
function panel(ui, view) {
  if (ui.choice) {
    const attributes = { "data-key": ui.choice.id, "aria-label": "The chosen app", tabindex: -1 };
    return h("aside", attributes, choicePanel(ui, view, ui.choice));
  }
  return h("aside", { "aria-label": "Overview", tabindex: -1 }, isFiltering(ui) ? foundPanel(ui, view) : attentionPanel(view));
}

/**
 * @param {Ui} ui
 * @param {View} view
 * @returns {App[]}
 */
function found(ui, view) {
  const { fleet, graph } = view;
  if (!fleet) return (graph?.boxes ?? []).filter((box) => !box.isJoin && isWanted(ui, box, box.label));
  const outside = [...fleet.rings, ...(fleet.others ?? [])].filter((app) => app.id !== "" && isWanted(ui, app));
  return [...outside, ...fleet.clusters.flatMap((cluster) => wantedCells(ui, fleet, cluster))];
}

/**
 * @param {Ui} ui
 * @param {View} view
 */
function foundPanel(ui, view) {
  const apps = found(ui, view);
  const items = apps.slice(0, mostFound).map((app) => stepItem(view, app));
  return [h("h2", { role: "status" }, `${apps.length} found`), h("ul", { class: "items" }, items), andMore(apps.length - mostFound)];
}

/** @param {View} view */
function attentionPanel(view) {
  const steps = (view.attention ?? []).map((step) => stepItem(view, step));
  const path = (view.graph?.criticalPath ?? []).flatMap((i) => view.graph?.boxes[i] ?? []).map((box) => h("li", {}, appLink(view, box)));
  return [
    h("p", { class: "note" }, "Choose an app to see what it waits for, and why."),
    listSection("Right now", steps),
    andMore(view.attentionLeftOut),
    listSection("Critical path: the longest chain", path, "path"),
  ];
}

/**
 * @param {Ui} ui
 * @param {View} view
 * @param {Choice} choice
 */
function choicePanel(ui, view, choice) {
  const { id, detail } = choice;
  const box = view.graph?.boxes.find((other) => other.id === id);
  const app = detail ?? box ?? { id, label: id, caption: undefined };
  const facts = [...(detail?.facts ?? []), ...(box?.facts ?? [])].flatMap((fact) => [h("dt", {}, fact.name), h("dd", {}, fact.value)]);
  return [
    h("button", { class: "plain close", "data-do": "close" }, "Close"),
    h("h2", {}, app.label),
    h("p", { class: "standing" }, mark(lookOf(view, app)), app.caption),
    choice.failure && !box?.isOutside && h("p", { class: "notice", "data-key": "failure" }, choice.failure),
    detail && whySection(view, choice, detail),
    replyLine(choice),
    detail && offerSection(ui, view, choice, detail),
    detail && retrySection(ui, choice, detail),
    h("dl", {}, facts),
    listSection("Comes after", neighbours(view, id, "from")),
    listSection("Comes before", neighbours(view, id, "to")),
    listSection("History", (detail?.history ?? []).map((entry) => h("li", {}, entryHeading(entry)))),
  ];
}

/**
 * @param {View} view
 * @param {Choice} choice
 * @param {Detail} detail
 */
function whySection(view, choice, detail) {
  const { causes = [] } = detail;
  // The command names the release at the gate, so it must not stand above the review of another.
  const reviewsAnother = detail.offers?.some((offer) => offer.isAtGate && offer.release !== choice.release);
  const items = causes.map((step, i) => {
    const isRoot = i === causes.length - 1;
    const item = stepItem(view, isRoot ? step : { ...step, text: undefined });
    if (isRoot) item.prepend(h("p", { class: "note" }, "The root cause:"));
    return item;
  });
  return h(
    "section",
    { "data-key": "why" },
    h("p", {}, sentence(detail.sentence)),
    listSection("It waits for", items, "chain"),
    !reviewsAnother && h("p", { class: "remedy" }, sentence(detail.remedy)),
  );
}
