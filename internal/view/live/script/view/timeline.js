// Paints the last releases.

/**
 * @param {Ui} ui
 * @param {View} view
 */
function timelineTab(ui, view) {
  const key = "A solid bar is work, and a striped one a wait for a person. ★ marks the chain of apps that took longest.";
  const entries = (view.timeline ?? []).map((entry) => {
    const bars = (entry.bars ?? []).filter((bar) => isWanted({ ...ui, only: undefined }, bar));
    return h("li", {}, entryHeading(entry), h("div", { class: "bars" }, bars.flatMap(barRow)), andMore(entry.barsLeftOut));
  });
  const note = h("p", { class: "note" }, entries.length > 0 ? key : "No release has been recorded yet.");
  return h("div", { class: "page" }, note, h("ol", { class: "timeline", "data-arrows": true }, entries));
}

/** @param {Entry} entry */
function entryHeading(entry) {
  const outcome = entry.took ? `${entry.outcome.label}, took ${entry.took}` : entry.outcome.label;
  const started = new Date(entry.started).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
  return [
    h("p", {}, mark(entry.outcome), h("strong", {}, entry.title), ` ${outcome} `, entry.commits && h("code", {}, entry.commits)),
    h("p", { class: "note" }, h("time", { datetime: entry.started }, started), entry.why && `; ${entry.why}`),
  ];
}

/** @param {Bar} bar */
function barRow(bar) {
  const name = `${bar.label}, ${bar.outcome.label}, took ${bar.took}`;
  const track = h(
    "div",
    { class: `track ${bar.outcome.tone}` },
    h("span", { style: `width: ${bar.before}%` }),
    h("span", { class: "waited", style: `width: ${bar.waited}%` }),
    h("span", { class: "worked", style: `width: ${bar.worked}%` }),
  );
  const attributes = { class: "link", "data-choose": bar.id, "aria-label": name, tabindex: -1 };
  return [
    h("button", attributes, mark(bar.outcome), bar.label, bar.isCritical && " ★"),
    track,
    h("span", { class: "note" }, bar.took, bar.note && `; ${bar.note}`),
  ];
}
