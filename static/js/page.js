// What every page shares. Scripts only enhance: each decision also works without them.
const $ = (selector) => document.querySelector(selector);
const $$ = (selector) => [...document.querySelectorAll(selector)];
const on = (name, listener, capture) => document.addEventListener(name, listener, capture);
const BACKGROUND = "[data-background], [data-refresh]";
const inBackground = (element) => element.matches(BACKGROUND);
const requestUnderWay = () => $(`.htmx-request:not(${BACKGROUND})`);

// Making a formatter takes longer than drawing the queue, so there is one, made when needed.
let formatter;
const localTime = (time) =>
  (formatter ??= new Intl.DateTimeFormat([], { dateStyle: "medium", timeStyle: "short" })).format(new Date(time.dateTime));
const showLocalTimes = (content) => {
  for (const time of content.querySelectorAll("time[data-local]:not([title])")) {
    Object.assign(time, { title: time.textContent, textContent: localTime(time) });
  }
  // A form whose times are drawn in UTC moves to the same zone.
  for (const zone of content.querySelectorAll("input[name=time_zone][data-local]")) {
    for (const input of zone.form.querySelectorAll("[type=datetime-local][value]")) {
      const at = new Date(`${input.defaultValue}Z`);
      input.value = new Date(at - at.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
    }
    zone.value = Intl.DateTimeFormat().resolvedOptions().timeZone;
  }
};

// What is new on screen appears where a doubled key or click would land, so a button waits a moment.
const UNSEEN_MS = 400;
const waitToBeSeen = (button) => {
  button.disabled = true;
  setTimeout(() => (button.disabled = false), UNSEEN_MS);
};

(() => {
  // An alert about a refresh lasts until the next refresh, and one about a person's own request until
  // their next. One about any other request ends with the next reply.
  const alerts = { own: "", refresh: "", other: "" };
  const alertWith = (message, source) => {
    alerts.other = "";
    alerts[source.matches("[data-refresh]") ? "refresh" : inBackground(source) ? "other" : "own"] = message;
    const shown = [...new Set(Object.values(alerts))].filter(Boolean);
    if ($("#alerts").textContent !== shown.join("")) $("#alerts").replaceChildren(...shown.map(toast));
  };
  const toast = (textContent) => Object.assign(document.createElement("p"), { className: "toast", textContent });

  // A refusal that comes as HTML is the form with its messages. Anything else leaves the form alone.
  on("htmx:beforeSwap", ({ detail }) => {
    const { xhr, requestConfig } = detail;
    const type = xhr.getResponseHeader("Content-Type") ?? "";
    if ([409, 422].includes(xhr.status) && type.startsWith("text/html")) {
      Object.assign(detail, { shouldSwap: true, isError: false });
    }
    const said = type.startsWith("text/plain") ? xhr.responseText : `The server could not do that (HTTP ${xhr.status}).`;
    alertWith(detail.isError ? said : "", requestConfig.elt);
  });

  // A preview, a draft or a part's fields belong to the form that asked for it.
  on("htmx:beforeSwap", ({ detail }) => {
    const source = detail.requestConfig.elt;
    if (!source.isConnected && source.matches("#restore, .choices, [data-background]")) detail.shouldSwap = false;
  });

  // Opening another item would cut off a decision that is on its way to the server.
  on("htmx:confirm", (event) => event.target.matches(".row") && $("form.htmx-request") && event.preventDefault());

  // Moving on aborts requests all the time, and htmx would log each as an error.
  on("htmx:beforeSend", ({ detail: { xhr } }) => {
    const tidyUp = xhr.onabort;
    xhr.onabort = () => {
      const log = console.error;
      console.error = () => {};
      try {
        tidyUp();
      } finally {
        console.error = log;
      }
    };
  });

  for (const failure of ["htmx:sendError", "htmx:timeout"]) {
    on(failure, ({ detail: { elt } }) => {
      const message = inBackground(elt)
        ? "The server cannot be reached, so this page may be out of date."
        : "The server did not reply. What you entered is still here. Try again. It will not be recorded twice.";
      alertWith(message, elt);
    });
  }

  htmx.onLoad(showLocalTimes);
  // Undo is offered for as long as the decision is held, and its notice stays meanwhile.
  htmx.onLoad((content) => {
    for (const button of content.querySelectorAll("[data-ms-left]")) setTimeout(() => button.remove(), button.dataset.msLeft);
  });
  on("pointerover", ({ target }) => target.matches("time:not([title])") && (target.title = localTime(target)));

  const pauseButtons = () => $$("#item :is(button[name=send], button[name=remedy])").forEach(waitToBeSeen);
  pauseButtons();
  on("click", (event) => {
    if (event.detail > 1 && event.target.closest("button[name=send], [data-approves]")) event.preventDefault();
  }, true);
  on("keydown", (event) => {
    if (event.repeat && event.key !== "Tab" && event.target.closest("button")) event.preventDefault();
  });

  // A second click would cut off the reply to the first, which may hold a secret that is shown once.
  on("click", (event) => {
    if (event.detail > 1 && event.target.closest(".sheet form[method=post] button")) event.preventDefault();
  }, true);

  // htmx also reports swaps of nothing at all, so "item:drawn" says when the pane really is new.
  let pane = $("[data-refresh]");
  let before = {};
  on("htmx:beforeSwap", ({ detail }) => {
    const { elt: source, formData } = detail.requestConfig;
    before = { id: $(".item-body")?.id, top: $(".item-body")?.scrollTop, source, reshaped: formData.has("reshape") };
  });
  on("htmx:afterSettle", () => {
    if (pane === $("[data-refresh]")) return;
    pane = $("[data-refresh]");
    const body = $(".item-body");
    const same = body && body.id === before.id;
    if (same) body.scrollTop = before.top;
    if (!same || !$("[data-redrawn]")) pauseButtons();
    if (!inBackground(before.source)) {
      // A draft that comes back by itself must not catch the keys that were meant for moving on.
      const wanted = before.reshaped ? ["[autofocus]"] : ["[aria-invalid=true]", "[autofocus]", ".fields-control :is(input, textarea)"];
      const field = same && before.source.id !== "restore" && wanted.map((each) => $(`#item ${each}`)).find(Boolean);
      (field || $("#item-title"))?.focus({ preventScroll: !field });
      if (field?.selectionStart === 0) field.selectionStart = field.value.length;
      if (!same) $(".row[aria-current]")?.scrollIntoView({ block: "nearest" });
    }
    document.dispatchEvent(new Event("item:drawn"));
  });

  on("click", async ({ target }) => {
    for (const menu of $$(".menu[open]")) {
      if (!menu.contains(target) || target.closest(".menu-list button")) menu.open = false;
    }
    const button = target.closest("[data-copy]");
    if (!button) return;
    try {
      await navigator.clipboard.writeText(button.dataset.copy);
      $("#toasts").replaceChildren(toast("Copied."));
    } catch {
      prompt("Copy this:", button.dataset.copy); // Browsers keep the clipboard from plain http.
    }
  });
})();
