// Puts the view into an element, and takes a person's clicks and keys.

/**
 * @param {HTMLElement} element
 * @param {Host} host
 * @returns {Mounted}
 */
function mount(element, host) {
  const holder = element.appendChild(document.createElement("div"));
  const root = holder.attachShadow({ mode: "open" });
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(styles);
  root.adoptedStyleSheets = [sheet];
  const painted = root.appendChild(h("div"));
  const session = new Session(host, paint);
  const resizing = new ResizeObserver(paint);

  function paint() {
    morph(painted, frame(session.ui));
    // Only now is it known how much room the graph has. The margin is for scroll bars.
    const main = root.querySelector("main");
    const room = { width: (main?.offsetWidth ?? 0) - 16, height: (main?.offsetHeight ?? 0) - 16 };
    if (JSON.stringify(room) !== JSON.stringify(session.ui.room)) {
      session.ui.room = room;
      if (root.querySelector(".graph")) morph(painted, frame(session.ui));
      // That is so at the first paint too, where a host may have chosen an app.
      if (session.ui.choice) reveal(root);
    }
    keepTabStops(root);
  }

  /** @param {Theme} [theme] */
  function setTheme(theme) {
    holder.style.colorScheme = theme ?? "light dark";
  }

  listen(root, session);
  setTheme(host.theme);
  session.choose(host.app);
  paint();
  resizing.observe(holder);
  void session.follow();
  return {
    setTheme,
    unmount() {
      session.server.ending.abort();
      resizing.disconnect();
      holder.remove();
    },
  };
}

/**
 * @param {ShadowRoot} root
 * @param {Session} session
 */
function listen(root, session) {
  const { ui } = session;
  root.addEventListener("click", ({ target }) => {
    const button = target instanceof Element ? target.closest("button") : null;
    if (!button) return;
    press(session, button.dataset);
    session.paint();
    if (button.dataset.choose) reveal(root);
    // The focus must not be lost with a button that has gone.
    if (!button.isConnected || button.disabled) root.querySelector("aside")?.focus({ preventScroll: true });
  });
  root.addEventListener("input", ({ target }) => {
    if (!(target instanceof HTMLInputElement)) return;
    if (target.name === "reason" && ui.choice) {
      ui.choice.reason = target.value;
      return;
    }
    ui.search = target.value;
    session.choose(undefined);
    session.paint();
    reveal(root);
  });
  root.addEventListener("keydown", (event) => event instanceof KeyboardEvent && takeKey(root, session, event));
  root.addEventListener("focusin", () => keepTabStops(root));
}

/**
 * @param {Session} session
 * @param {DOMStringMap} data what a button carries
 */
function press(session, data) {
  const { ui } = session;
  const release = Number(data.release);
  if (data.choose) session.choose(data.choose);
  if (data.act && ui.choice) void session.act(ui.choice, data.act, { release, token: data.token ?? "" });
  if (data.do === "review" && ui.choice) session.showOffer(ui.choice, release);
  if (data.do === "close" || data.do === "only") session.choose(undefined);
  if (data.do === "only") ui.only = ui.only === data.state ? undefined : data.state;
  if (data.do === "tab") ui.tab = /** @type {Tab} */ (data.tab);
  if (data.do === "fit") ui.fits = !ui.fits;
  if (data.do === "more") ui.rows += rowsAtOnce;
}

/**
 * @param {ShadowRoot} root
 * @param {Session} session
 * @param {KeyboardEvent} event
 */
function takeKey(root, session, event) {
  const { key, target } = event;
  if (!(target instanceof Element)) return;
  const isTyping = target instanceof HTMLInputElement;
  const next = nextButton(target, key);
  // A host has keys of its own, and cannot see that the focus is in a field here.
  if (isTyping) event.stopPropagation();
  if (next) {
    event.preventDefault();
    next.focus();
  } else if (key === "/" && !isTyping) {
    event.preventDefault();
    event.stopPropagation();
    root.querySelector("input")?.focus();
  } else if (key === "Enter" && isTyping && target.name === "search") {
    const first = root.querySelector("aside [data-choose]");
    if (first instanceof HTMLElement && !session.ui.choice) first.click();
  } else if (key === "Escape" && session.ui.choice) {
    event.stopPropagation();
    session.choose(undefined);
    session.paint();
    if (!target.isConnected) root.querySelector("aside")?.focus();
  }
}

/**
 * Scrolls to the chosen app, or to the first that was found.
 * @param {ShadowRoot} root
 */
function reveal(root) {
  const wanted = root.querySelector("main button.chosen") ?? root.querySelector(".box:not(.dim)");
  wanted?.scrollIntoView({ block: "nearest", inline: "nearest" });
}
