// A browser has six connections. A load that nobody will see must not keep one.
document.addEventListener("htmx:beforeCleanupElement", ({ target }) => {
  if (target.matches?.("[data-thread-load]")) htmx.trigger(target, "htmx:abort");
});

// A run is followed only while someone can see it. The next look catches up.
document.addEventListener("htmx:beforeRequest", (event) => {
  if (document.hidden && event.target.matches(".run > [data-thread-load]")) event.preventDefault();
});
