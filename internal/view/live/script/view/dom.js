// Makes elements, and brings those on the page up to date. Text only ever becomes a text node.

/** @typedef {Node | string | boolean | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined>} Attributes */

/**
 * @param {string} tag
 * @param {Attributes} [attributes] those that are false or undefined are left out
 * @param {...(Child | Child[])} children
 * @returns {Element}
 */
function h(tag, attributes = {}, ...children) {
  const isDrawn = ["svg", "path", "title"].includes(tag);
  const element = isDrawn ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value !== undefined) setAttribute(element, name, value === true ? "" : String(value));
  }
  for (const child of children.flat()) {
    if (child && child !== true) element.append(child);
  }
  return element;
}

/**
 * @param {Element} element
 * @param {string} name
 * @param {string} value
 */
function setAttribute(element, name, value) {
  // A content security policy allows a style only this way.
  if (name === "style" && element instanceof HTMLElement) element.style.cssText = value;
  else element.setAttribute(name, value);
}

/** @param {...(string | false | undefined)} names */
function classes(...names) {
  return names.filter(Boolean).join(" ");
}

/**
 * Makes an element like a fresh one. What stays keeps its focus, its scrolling and what was typed into it.
 * @param {Element} old
 * @param {Element} fresh
 */
function morph(old, fresh) {
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) setAttribute(old, name, value);
  }
  const wanted = [...fresh.childNodes];
  const wantedKinds = new Set(wanted.map(kindOf));
  for (const child of [...old.childNodes]) {
    if (!wantedKinds.has(kindOf(child))) child.remove();
  }
  let next = old.firstChild;
  for (const child of wanted) {
    if (!next || kindOf(next) !== kindOf(child)) {
      old.insertBefore(child, next);
      continue;
    }
    if (next instanceof Element && child instanceof Element) morph(next, child);
    else if (next.nodeValue !== child.nodeValue) next.nodeValue = child.nodeValue;
    next = next.nextSibling;
  }
  while (next?.nextSibling) next.nextSibling.remove();
  next?.remove();
}

/**
 * An element never turns into one with another data-key.
 * @param {Node} node
 */
function kindOf(node) {
  return node instanceof Element ? `${node.nodeName} ${node.getAttribute("data-key")}` : node.nodeName;
}
