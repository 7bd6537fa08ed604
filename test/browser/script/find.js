// Finds things on a page, in its shadow roots too.

/**
 * @param {Document | ShadowRoot} root
 * @returns {Element[]}
 */
function everything(root = document) {
  return [...root.querySelectorAll("*")].flatMap((element) => (element.shadowRoot ? [element, ...everything(element.shadowRoot)] : [element]));
}

function shownText() {
  const tops = [document.body, ...everything().flatMap((element) => [...(element.shadowRoot?.children ?? [])])];
  return tops.map((top) => (top instanceof HTMLElement ? top.innerText : "")).join(" ").replace(/\s+/g, " ");
}

function focused() {
  let element = document.activeElement;
  while (element?.shadowRoot?.activeElement) element = element.shadowRoot.activeElement;
  return element;
}

/** @param {Element | null} element */
function labelOf(element) {
  return (element?.getAttribute("aria-label") ?? element?.textContent ?? "").trim();
}

/**
 * Scrolls to what can be clicked, and returns its middle. A name's first clause counts as the whole.
 * @param {string} name
 */
function placeOf(name) {
  const usable = everything().filter((element) => element.matches(":is(button, a, input, [role=button]):not(:disabled)") && element.checkVisibility());
  const found = usable.find((element) => labelOf(element).split(",")[0] === name) ?? usable.find((element) => labelOf(element).startsWith(name));
  if (!found) return null;
  found.scrollIntoView({ block: "nearest", inline: "nearest" });
  const { x, y, width, height } = found.getBoundingClientRect();
  return { x: x + width / 2, y: y + height / 2 };
}
