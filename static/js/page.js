// Enhancements only: every decision also works without this file.
(() => {
  const REFRESH_MS = 2000;
  const UNSEEN_MS = 350;
  const $ = (selector) => document.querySelector(selector);
  const inBackground = (element) => element.matches("[data-background], [data-refresh]");

  const alertWith = (message) => {
    const toast = Object.assign(document.createElement("p"), { className: "toast", textContent: message });
    $("#alerts").replaceChildren(...(message ? [toast] : []));
  };

  // Times arrive in UTC.
  htmx.onLoad((content) => {
    for (const time of content.querySelectorAll("time")) {
      const local = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
      time.title = time.hasAttribute("data-local") ? time.textContent : local;
      if (time.hasAttribute("data-local")) time.textContent = local;
      time.removeAttribute("data-local");
    }
  });

  // A refusal that comes as HTML is the form with its messages. Anything else leaves the form alone.
  document.addEventListener("htmx:beforeSwap", ({ detail }) => {
    const { xhr, requestConfig } = detail;
    const type = xhr.getResponseHeader("Content-Type") ?? "";
    if ([409, 422].includes(xhr.status) && type.startsWith("text/html")) {
      Object.assign(detail, { shouldSwap: true, isError: false });
    } else if (xhr.status >= 400) {
      const plain = type.startsWith("text/plain");
      alertWith(plain ? xhr.responseText : `The server could not do that (HTTP ${xhr.status}).`);
      return;
    }
    if (!inBackground(requestConfig.elt) || $("#alerts").dataset.passing) alertWith("");
  });

  for (const failure of ["htmx:sendError", "htmx:timeout"]) {
    document.addEventListener(failure, ({ detail }) => {
      alertWith(
        inBackground(detail.elt)
          ? "The server cannot be reached, so this page may be out of date."
          : "The server did not reply. What you entered is still here. Try again: it will not count twice.",
      );
    });
  }

  // A later refresh clears only the alerts that a refresh raised.
  document.addEventListener("htmx:afterRequest", ({ detail }) => {
    const passing = inBackground(detail.requestConfig.elt);
    if (!detail.successful) $("#alerts").dataset.passing = passing ? "yes" : "";
  });

  // The next item appears under the pointer, where the second half of a double click would land.
  let scrolled = {};
  document.addEventListener("htmx:beforeSwap", () => {
    const body = $(".item-body");
    scrolled = { id: body?.id, top: body?.scrollTop };
  });
  document.addEventListener("htmx:afterSwap", ({ target }) => {
    if (target.id !== "item") return;
    const body = $(".item-body");
    if (body && body.id === scrolled.id) body.scrollTop = scrolled.top;
    for (const button of target.querySelectorAll("button[name=send], button[name=remedy]")) {
      button.disabled = true;
      setTimeout(() => (button.disabled = false), UNSEEN_MS);
    }
    const first = target.querySelector("[aria-invalid=true], [autofocus], .fields-control :is(input, textarea)");
    if (first && body?.id === scrolled.id) first.focus();
    else if (document.activeElement === document.body) $("#item-title")?.focus();
    if (body?.id !== scrolled.id) $(".row[aria-current]")?.scrollIntoView({ block: "nearest" });
  });
  document.addEventListener("click", (event) => {
    if (event.detail > 1 && event.target.closest("button[name=send]")) event.preventDefault();
  }, true);

  document.addEventListener("keydown", (event) => {
    if (event.repeat && event.target.closest("button")) event.preventDefault();
  });

  // A row that is swapped between the press and the release of a click would swallow it.
  let pressed = false;
  document.addEventListener("pointerdown", () => (pressed = true));
  for (const release of ["pointerup", "pointercancel"]) {
    document.addEventListener(release, () => (pressed = false));
  }
  document.addEventListener("htmx:beforeSwap", ({ detail }) => {
    const source = detail.requestConfig.elt;
    if (inBackground(source) && (pressed || !source.isConnected)) detail.shouldSwap = false;
  });

  setInterval(() => {
    const source = $("[data-refresh]");
    if (!source || document.hidden || $(".htmx-request")) return;
    htmx.ajax("GET", source.dataset.refresh, { source, swap: "none" });
  }, REFRESH_MS);
})();
