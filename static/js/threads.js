// A browser has six connections. A load that nobody will see must not keep one.
document.addEventListener("htmx:beforeCleanupElement", ({ target }) => {
  if (target.matches?.("[data-thread-load]")) htmx.trigger(target, "htmx:abort");
});
