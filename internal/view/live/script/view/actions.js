// Paints the review and the buttons that act. Each button carries the release that it was painted for.

/**
 * @param {Ui} ui
 * @param {View} view
 * @param {Choice} choice
 * @param {Detail} detail
 */
function offerSection(ui, view, choice, detail) {
  if (!detail.offers) return false;
  const offer = detail.offers.find((other) => other.release === choice.release);
  const others = detail.offers.filter((other) => other !== offer).reverse().map((other) => {
    const button = h("button", { class: "link", "data-do": "review", "data-release": other.release }, `Review ${other.label}`);
    return h("li", {}, button, other.isAtGate && h("span", { class: "note" }, "at the gate now"));
  });
  const reading = choice.reading?.release === offer?.release ? choice.reading : undefined;
  return h(
    "section",
    { class: "offer", "data-key": "offer" },
    offer ? h("h3", {}, `Review release ${offer.release}`) : h("p", {}, `Release ${choice.release} is no longer on offer.`),
    offer && h("div", { "data-key": "review" }, reading?.lines ? outline(reading.lines) : h("p", { class: "note" }, "Reading the review…")),
    offer && h("div", { "data-key": "diff" }, outline(reading?.diff ?? [])),
    offer && reading?.lines && verdictForm(ui, view, choice, detail, offer),
    listSection(offer ? "Also on offer" : "On offer", others),
  );
}

/** @param {Line[]} lines */
function outline(lines) {
  return lines.map((line) => h("p", { class: classes("line", line.tone), style: `margin-left: ${line.depth ?? 0}em` }, line.text));
}

/**
 * @param {Ui} ui
 * @param {View} view
 * @param {Choice} choice
 * @param {Detail} detail
 * @param {Offer} offer
 */
function verdictForm(ui, view, choice, detail, offer) {
  if (!detail.mayAct) return h("p", { class: "note" }, "You may only view.");
  const reason = h("input", { name: "reason", "aria-label": "Reason", placeholder: "Reason (optional)", maxlength: 500, autocomplete: "off" });
  if (reason instanceof HTMLInputElement) reason.value = choice.reason;
  return h(
    "div",
    { class: "verdict", "data-key": `verdict ${offer.release}` },
    reason,
    actionButton(ui, choice, "approve", "Approve", offer),
    actionButton(ui, choice, "reject", "Reject", offer),
    view.user && h("span", { class: "note" }, `as ${view.user}`),
  );
}

/**
 * @param {Ui} ui
 * @param {Choice} choice
 * @param {Detail} detail
 */
function retrySection(ui, choice, detail) {
  return detail.mayAct && detail.retry && h("p", { "data-key": "retry" }, actionButton(ui, choice, "retry", "Retry", detail.retry));
}

/**
 * @param {Ui} ui
 * @param {Choice} choice
 * @param {string} verb
 * @param {string} label
 * @param {Target} target
 */
function actionButton(ui, choice, verb, label, target) {
  const disabled = Boolean(choice.isSending || ui.lost);
  const attributes = { class: verb, "data-act": verb, "data-release": target.release, "data-token": target.token, disabled };
  return h("button", attributes, target.release > 0 ? `${label} release ${target.release}` : label);
}

/** @param {Choice} choice */
function replyLine({ reply, isSending }) {
  const text = isSending ? "Waiting for the controller…" : reply?.message;
  const kind = classes(text && "notice", reply?.isRefusal ? "bad" : "busy");
  return h("p", { class: kind, role: "status", "data-key": "reply" }, text);
}
