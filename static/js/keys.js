// A key only presses a button that is on the page, so it can do nothing that a click could not.
(() => {
  // Longer than any doubled key, even when the next item is there at once.
  const DOUBLED_MS = 500;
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

  const commands = {
    j: () => step(1),
    k: () => step(-1),
    x: () => $(".row[aria-current]")?.parentNode.querySelector("input")?.click(),
    u: () => $("#undo").requestSubmit(),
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

  let decidedAt = 0;
  const press = (button) => {
    if (!button || requestUnderWay()) return;
    if (button.name === "send") {
      if (button.disabled || performance.now() - decidedAt < DOUBLED_MS) return;
      decidedAt = performance.now();
    }
    if (button.name === "pick") early = "";
    button.click();
  };

  on("keydown", (event) => {
    const { key, target } = event;
    if (event.isComposing || $("dialog[open]")) return;
    const field = target.closest("textarea, select, input:not([type=checkbox], [type=radio])");
    if (key === "Escape") return escape(field);
    if (key === "Enter" && (event.ctrlKey || event.metaKey)) {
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
    if (!button && !commands[key]) return;
    event.preventDefault();
    const moves = "jk".includes(key);
    if (event.repeat && !moves) return;
    // Leaving now would cut off a decision that is on its way to the server.
    if (moves && $("form.htmx-request")) return;
    if (button) press(button);
    else commands[key]();
  });
})();
