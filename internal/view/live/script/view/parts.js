// The small things that every part of the view shows.

/** @type {Look} */
const noLook = { state: "", label: "", mark: "", tone: "plain" };

/**
 * @param {View} view
 * @param {Cell} app
 */
function lookOf(view, app) {
  return view.legend.find((look) => look.state === app.state) ?? noLook;
}

/**
 * The words beside a mark say the same, so a screen reader skips it.
 * @param {Look} look
 */
function mark(look) {
  return look.mark !== "" && h("span", { class: `mark ${look.tone}`, "aria-hidden": "true" }, look.mark);
}

/** @param {Span[]} [spans] */
function sentence(spans = []) {
  return spans.map((span) => (span.isCommand ? h("code", {}, span.text) : span.text));
}

/**
 * @param {View} view
 * @param {App} app
 */
function appLink(view, app) {
  return h("button", { class: "link", "data-choose": app.id, "aria-label": nameOf(app) }, mark(lookOf(view, app)), app.label);
}

/** @param {App} app */
function nameOf(app) {
  return app.caption ? `${app.label}, ${app.caption}` : app.label;
}

/**
 * @param {View} view
 * @param {Step} step
 */
function stepItem(view, step) {
  return h("li", {}, appLink(view, step), h("span", { class: "note" }, step.caption), step.text && h("p", {}, sentence(step.text)));
}

/**
 * Is left out where it has no items.
 * @param {string} title
 * @param {Element[]} items
 * @param {string} [kind]
 */
function listSection(title, items, kind = "items") {
  return items.length > 0 && h("section", { "data-key": title }, h("h3", {}, title), h("ul", { class: kind }, items));
}

/** @param {number} [count] */
function andMore(count) {
  return count !== undefined && count > 0 && h("p", { class: "note" }, `and ${count} more`);
}

/**
 * Reports whether the search and the legend leave an app in.
 * @param {Ui} ui
 * @param {Cell} app
 * @param {string} [names] others that it goes by
 */
function isWanted(ui, app, names = "") {
  const hasState = ui.only === undefined || app.state === ui.only;
  return hasState && `${app.id} ${names}`.toLowerCase().includes(ui.search.trim().toLowerCase());
}

/** @param {Ui} ui */
function isFiltering(ui) {
  return ui.search.trim() !== "" || ui.only !== undefined;
}

/** @param {unknown} error */
function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}
