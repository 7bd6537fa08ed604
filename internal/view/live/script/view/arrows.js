// A group of many buttons is one stop for the Tab key, and the arrow keys move within it.

/** @type {Record<string, [number, number] | undefined>} */
const directions = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @param {ShadowRoot} root */
function keepTabStops(root) {
  for (const group of root.querySelectorAll("[data-arrows]")) {
    for (const former of group.querySelectorAll("[tabindex='0']")) former.setAttribute("tabindex", "-1");
    const stop = group.querySelector(":focus") ?? group.querySelector("button.chosen") ?? group.querySelector("button");
    stop?.setAttribute("tabindex", "0");
  }
}

/**
 * Returns the nearest button of the same group in the direction of a key.
 * @param {Element} from
 * @param {string} key
 */
function nextButton(from, key) {
  const [right, down] = directions[key] ?? [0, 0];
  const start = middleOf(from);
  let nearest;
  let shortest = Infinity;
  for (const button of (right || down) === 0 ? [] : (from.closest("[data-arrows]")?.querySelectorAll("button") ?? [])) {
    const { x, y } = middleOf(button);
    const ahead = (x - start.x) * right + (y - start.y) * down;
    const aside = Math.abs((x - start.x) * down + (y - start.y) * right);
    const distance = ahead + 3 * aside;
    if (ahead > 1 && distance < shortest) [nearest, shortest] = [button, distance];
  }
  return nearest;
}

/** @param {Element} element */
function middleOf(element) {
  const { x, y, width, height } = element.getBoundingClientRect();
  return { x: x + width / 2, y: y + height / 2 };
}
