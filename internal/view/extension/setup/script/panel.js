// The item in an app's status panel, and its flyout. React is Argo CD's own: 16 up to Argo CD 3.4, and then 19.

const { createElement: h, useEffect, useRef, useState } = window.React;

/** The controller writes one of these conditions into an Application that waits, so the item needs no backend. */
const headlines = [
  { condition: "SyncdagWarning", icon: "fa-exclamation-triangle", color: "#e96d76", text: "Needs attention" },
  { condition: "SyncdagInfo", icon: "fa-clock", color: "#0dadea", text: "Waiting" },
];

/** Argo CD puts extensions last, where a laptop's screen has no room for them. A wait must be seen before Sync is pressed. */
const inFront = { order: -1, borderLeft: "none", borderRight: "1px solid #8fa4b166" };

/** @param {{ application: Application, openFlyout: () => void }} props */
function StatusItem({ application, openFlyout }) {
  const conditions = application.status?.conditions ?? [];
  const headline = headlines.find(({ condition }) => conditions.some(({ type }) => type === condition));
  const reason = conditions.find(({ type }) => type === headline?.condition)?.message;
  return h(
    "div",
    { className: "application-status-panel__item", style: headline && inFront },
    h("label", { style: { fontSize: 12, fontWeight: 600, color: "#6d7f8b", minHeight: 18 } }, "SYNCDAG"),
    headline &&
      h(
        "div",
        { className: "application-status-panel__item-value", style: { marginBottom: 0 } },
        h("i", { className: `fa ${headline.icon}`, style: { color: headline.color, marginRight: 6 }, "aria-hidden": true }),
        headline.text,
      ),
    h(
      "div",
      { className: "application-status-panel__item-name", style: { margin: "4px 0", WebkitLineClamp: 3 }, title: reason },
      reason ?? "No wait is reported.",
    ),
    h("div", null, h("button", { type: "button", className: "argo-button argo-button--base-o argo-button--sm", onClick: openFlyout }, "Show the release")),
  );
}

/** @param {Element} element */
const themeAround = (element) => (element.closest(".theme-dark") ? "dark" : "light");

/**
 * Fills an element with the view, and returns what empties it again.
 * @param {HTMLElement} element
 * @param {() => Application} currentApp
 * @param {(fault: string) => void} showFault
 */
function showView(element, currentApp, showFault) {
  const app = currentApp();
  /** @type {{ unmount(): void } | undefined} */
  let mounted;
  let isOpen = true;
  findBackend(app)
    .then((url) => {
      if (isOpen) {
        mounted = syncdagView.mount(element, {
          url,
          headers: proxyHeaders(app),
          theme: themeAround(element),
          app: `${app.metadata.namespace}/${app.metadata.name}`,
          diff: (_id, offer) => describeOffer(currentApp(), url, /** @type {WholeReview | undefined} */ (offer.review)),
        });
      }
    })
    .catch((error) => isOpen && showFault(error instanceof Error ? error.message : String(error)));
  return () => {
    isOpen = false;
    mounted?.unmount();
  };
}

/** @param {{ application: Application }} props */
function View({ application }) {
  const [fault, setFault] = useState("");
  const element = useRef(/** @type {HTMLElement | null} */ (null));
  // Argo CD renders again at each change of the app, which must not restart the view.
  const app = useRef(application);
  app.current = application;
  useEffect(() => (element.current ? showView(element.current, () => app.current, setFault) : undefined), [fault]);
  if (fault) {
    const again = h("button", { type: "button", className: "argo-button argo-button--base", onClick: () => setFault("") }, "Try again");
    return h("div", { className: "white-box" }, h("p", { role: "alert" }, fault), again);
  }
  return h("section", { ref: element, style: { height: "calc(100vh - 64px)" } });
}

/**
 * The key starts the view anew for another app.
 * @param {{ application: Application }} props
 */
const Flyout = ({ application }) => h(View, { key: JSON.stringify(proxyHeaders(application)), application });

// The ID is the one in a link's ?extension=.
window.extensionsAPI.registerStatusPanelExtension(StatusItem, "syncdag", "syncdag", Flyout);
