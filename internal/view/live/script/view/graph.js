// Paints the graph.

/** Below this a name cannot be read. */
const smallestScale = 0.85;

/**
 * @param {Ui} ui
 * @param {View} view
 * @param {Graph} graph
 */
function graphTab(ui, view, graph) {
  const chosen = graph.boxes.findIndex((box) => box.id === ui.choice?.id);
  const related = chosen < 0 ? undefined : new Set([...reach(graph, chosen, "from"), ...reach(graph, chosen, "to")]);
  const lit = graph.boxes.map((box, i) => (related ? related.has(i) : isWanted(ui, box, box.label)));
  const scale = Math.max(fittingScale(ui, graph), ui.fits ? 0 : smallestScale);
  const links = graph.links.map((link) => {
    const isChosen = link.from === chosen || link.to === chosen;
    const isDim = !lit[link.from] || !lit[link.to];
    const kind = classes(link.isCritical && "critical", isChosen && "chosen", isDim && "dim");
    return h("path", { d: link.path, class: kind }, h("title", {}, link.reason));
  });
  const drawing = h(
    "div",
    { class: classes("graph", graph.compact && "compact"), style: `transform: scale(${scale})` },
    graph.bands?.map((band) => h("div", { class: "band", style: placed(band) }, `in ${band.parent}`)),
    h("svg", { width: graph.width, height: graph.height, "aria-hidden": "true" }, links),
    graph.boxes.map((box, i) => boxButton(view, graph, box, classes(!lit[i] && "dim", i === chosen && "chosen"))),
  );
  const size = `width: ${graph.width * scale}px; height: ${graph.height * scale}px`;
  return h("div", { class: "canvas", style: size, role: "group", "aria-label": "Apps, from left to right", "data-arrows": true }, drawing);
}

/**
 * @param {Ui} ui
 * @param {Graph} graph
 */
function fittingScale(ui, graph) {
  return Math.min(ui.room.width / graph.width, ui.room.height / graph.height, 1);
}

/**
 * @param {View} view
 * @param {Graph} graph
 * @param {Box} box
 * @param {string} emphasis
 */
function boxButton(view, graph, box, emphasis) {
  const look = lookOf(view, box);
  const kind = classes("box", look.tone, box.isJoin && "join", box.isOutside && "outside", box.isCritical && "critical", emphasis);
  const name = nameOf(box) + (box.isCritical ? ", on the critical path" : "");
  const standing = graph.compact ? h("span", { class: "release" }, box.release?.toString()) : h("span", { class: "caption" }, box.caption);
  const attributes = { class: kind, style: placed(box), title: name, "aria-label": name, "data-choose": box.id, tabindex: -1 };
  return h("button", attributes, mark(look), h("span", { class: "name" }, box.label), standing);
}

/** @param {Rect} rect */
function placed(rect) {
  return `left: ${rect.x}px; top: ${rect.y}px; width: ${rect.width}px; height: ${rect.height}px`;
}

/**
 * Returns a box with all that come before it, or after it.
 * @param {Graph} graph
 * @param {number} start
 * @param {"from" | "to"} side
 */
function reach(graph, start, side) {
  const other = side === "from" ? "to" : "from";
  const found = new Set([start]);
  // Links are in dependency order, so one pass finds them all.
  for (const link of side === "to" ? graph.links : [...graph.links].reverse()) {
    if (found.has(link[other])) found.add(link[side]);
  }
  return found;
}

/**
 * Lists the boxes that come right before an app, or right after it.
 * @param {View} view
 * @param {string} id
 * @param {"from" | "to"} side
 */
function neighbours(view, id, side) {
  const { boxes = [], links = [] } = view.graph ?? {};
  return links.flatMap((link) => {
    const [own, other] = side === "from" ? [boxes[link.to], boxes[link.from]] : [boxes[link.from], boxes[link.to]];
    return other && own?.id === id ? [h("li", {}, appLink(view, other), h("p", { class: "note" }, link.reason))] : [];
  });
}
