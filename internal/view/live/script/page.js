// The host on a page of its own. The dashboard's token comes after the #, which a browser sends to no server.
{
  const snapshot = JSON.parse(document.getElementById("snapshot")?.textContent ?? "null");
  const token = new URLSearchParams(location.hash.slice(1)).get("token") ?? "";
  document.body.style.cssText = "margin: 0; height: 100vh";
  const element = document.body.appendChild(document.createElement("div"));
  element.style.height = "100%";
  syncdagView.mount(element, snapshot ? { snapshot } : { url: "./", headers: { Authorization: `Bearer ${token}` } });
  // The view takes keys only while the focus is in it.
  addEventListener("keydown", ({ key, target }) => {
    if (key === "/" && target === document.body) setTimeout(() => element.firstElementChild?.shadowRoot?.querySelector("input")?.focus());
  });
  addEventListener("hashchange", () => location.reload());
}
