// The loads of a thread's parts, which can wait seconds for a slow deployment.
(() => {
  const loads = new WeakMap();

  document.addEventListener("htmx:beforeRequest", (event) => {
    const source = event.target;
    // A run is followed only while someone can see it. The next look catches up.
    if (document.hidden && source.matches(".run > [data-thread-load]")) event.preventDefault();
    else if (source.matches("[data-thread-load]")) loads.set(source, event.detail.xhr);
  });

  // A browser has six connections. A load that nobody will see must not keep one.
  document.addEventListener("htmx:beforeCleanupElement", ({ target }) => {
    const load = loads.get(target);
    if (!load || load.readyState === XMLHttpRequest.DONE) return;
    load.abort();
  });
})();
