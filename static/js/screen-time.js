// How long the open item has been on screen, which is sent with a decision on it.
(() => {
  const spent = new Map();
  let shown = null;
  let since = 0;
  const count = () => {
    const now = performance.now();
    if (shown) spent.set(shown, (spent.get(shown) ?? 0) + now - since);
    shown = document.hidden ? null : $("[data-open]")?.dataset.open;
    since = now;
  };
  count();
  for (const name of ["visibilitychange", "item:drawn"]) on(name, count);
  on("htmx:configRequest", ({ detail }) => {
    const item = detail.elt.closest("[data-open]")?.dataset.open;
    if (!item || detail.verb !== "post") return;
    count();
    detail.headers["On-Screen-Ms"] = Math.round(spent.get(item) ?? 0);
  });
})();
