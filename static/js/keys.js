// A key only presses a button that is on the page, so it can do nothing that a click could not.
(() => {
  // Longer than any doubled key, even when the next item is there at once.
  const DOUBLED_MS = 500;
  // Someone who thinks that they are in a box is typing words, and those hold a, i and u.
  const TYPING_MS = 1000;
  const useKeys = (use) => document.body.classList.toggle("with-keys", use);
  useKeys(localStorage.keys !== "off");

  if ($("#keys")) {
    $(".keys-link").hidden = false;
    $("#show-keys").onclick = () => $("#keys").showModal();
    $("#keys-on").checked = localStorage.keys !== "off";
    $("#keys-on").onchange = ({ target }) => {
      localStorage.keys = target.checked ? "on" : "off";
      useKeys(target.checked);
    };
  }

  const step = (by) => {
    const rows = $$(".rows li:not(.gone) .row, .row[aria-current]");
    const here = rows.findIndex((row) => row.hasAttribute("aria-current"));
    const next = rows[here < 0 ? 0 : here + by];
    if (!next) return by > 0 && $("#next-page")?.click();
    rows[here]?.removeAttribute("aria-current");
    next.setAttribute("aria-current", "true");
    next.click();
  };

  let waryUntil = 0;
  const beWary = (time) => (waryUntil = Math.max(waryUntil, performance.now() + time));
  const enter = (field) => {
    if (!field) return beWary(TYPING_MS);
    field.focus();
    if (field.selectionStart === 0) field.selectionStart = field.value.length;
  };

  const commands = {
    j: () => step(1),
    k: () => step(-1),
    x: () => $(".row[aria-current]")?.parentNode.querySelector("input")?.click(),
    u: () => $("#undo")?.requestSubmit(),
    // For a form whose fields are there already, and so has no button to bring them.
    r: () => enter($("#answer .reply")),
    e: () => enter($("#answer .fields-control :is(input, textarea, select)") ?? $("#answer .reply")),
    v: () => $$(".action-raw").forEach((raw) => (raw.open = !raw.open)),
    "/": () => $("#search")?.select(),
    "?": () => $("#keys")?.showModal(),
  };

  // What is typed between pressing r and the arrival of its box belongs in that box.
  let early = null;
  on("item:drawn", () => {
    if (early && document.activeElement.matches(".reply")) document.execCommand("insertText", false, early);
    early = null;
  });
  on("htmx:afterRequest", ({ detail }) => detail.successful || inBackground(detail.requestConfig.elt) || (early = null));

  const escape = (field) => {
    const menu = $(".menu[open]");
    if (menu) {
      menu.open = false;
      menu.querySelector("summary").focus();
    } else if (field && !(field.matches(".reply") && !field.value)) field.blur();
    else if (!$(".is-changed") && !$(".reply")?.value) $("[data-cancel]")?.click();
  };

  let decidedAt = -Infinity;
  const press = (button) => {
    if (!button) return;
    const sends = button.name === "send";
    if (requestUnderWay() || button.disabled || (sends && performance.now() - decidedAt < DOUBLED_MS)) {
      return beWary(sends ? DOUBLED_MS : TYPING_MS);
    }
    if (sends) decidedAt = performance.now();
    if (button.name === "pick") early = "";
    button.click();
  };

  on("keydown", (event) => {
    const { key, target } = event;
    if (event.isComposing || $("dialog[open]")) return;
    const field = target.closest("textarea, select, input:not([type=checkbox], [type=radio])");
    if (key === "Escape") return escape(field);
    if (key === "Enter" && (event.ctrlKey || event.metaKey)) {
      if (field && !field.closest("#item")) return;
      event.preventDefault();
      if (event.repeat) return;
      return press(field?.form?.id === "comment" ? $("button[form=comment]") : $("[data-send]"));
    }
    const modified = event.ctrlKey || event.metaKey || event.altKey;
    if (field || modified || key.length > 1 || !document.body.matches(".with-keys")) return;
    if (early !== null) {
      event.preventDefault();
      if (!event.repeat) early += key;
      return;
    }
    const button = $$("[data-key]").find((each) => each.dataset.key === key);
    const changesSomething = button ? button.name !== "pick" : "ux".includes(key);
    if (!button && !commands[key]) return beWary(TYPING_MS);
    if (changesSomething && performance.now() < waryUntil) return beWary(DOUBLED_MS);
    event.preventDefault();
    const moves = "jk".includes(key);
    if (event.repeat && !moves) return;
    if (moves && $("form.htmx-request")) return;
    if (button) press(button);
    else commands[key]();
  });
})();
