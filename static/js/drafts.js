// Keeps a half-written answer or comment through a reload, a look at another item, or an undo.
// It is kept for this tab only.
(() => {
  const key = (kind) => `${kind}:${$("[data-draft]").dataset.draft}`;
  const kept = (name) => JSON.parse(sessionStorage.getItem(name));
  const store = (name, value) => {
    try {
      sessionStorage.setItem(name, JSON.stringify(value));
    } catch {
      sessionStorage.clear(); // Full. An old draft must not come back in place of this one.
    }
  };

  const keep = (form) => {
    const values = Object.fromEntries(new FormData(form));
    delete values.csrfmiddlewaretoken;
    store(key("answer"), { values });
  };

  const restoreAnswer = (item) => {
    const form = $("#answer");
    const drawn = item.dataset.refused ?? form?.dataset.redrawn;
    if (drawn === "blank") return sessionStorage.removeItem(key("answer"));
    if (drawn) return item.dataset.refused || keep(form);
    const draft = kept(key("answer"));
    // One that was sent comes back only to its own form, which is after an undo.
    if (!draft || $(".confirmation") || (draft.sent && draft.values.version !== form?.elements.version.value)) return;
    // It names no button. The server fills the form in again or, if that has gone, shows the text.
    const values = { ...draft.values, csrfmiddlewaretoken: $("#comment").elements.csrfmiddlewaretoken.value };
    htmx.ajax("POST", item.dataset.answer, { source: $("#restore"), target: "#item", values });
  };

  const arrive = () => {
    const item = $("[data-draft]");
    if (!item) return;
    const comment = $("textarea[form=comment]");
    if (comment) comment.value ||= kept(key("comment")) ?? "";
    restoreAnswer(item);
  };

  on("input", ({ target }) => {
    if (target.form?.id === "answer") keep(target.form);
    if (target.form?.id === "comment") store(key("comment"), target.value);
  });
  // Only what was posted leaves the box: more may have been typed while it was on its way.
  on("htmx:beforeSwap", ({ detail: { xhr, requestConfig } }) => {
    const box = $("textarea[form=comment]");
    if (xhr.status !== 200 || requestConfig.elt !== box?.form) return;
    const posted = requestConfig.formData.get("comment");
    if (box.value.startsWith(posted)) box.value = box.value.slice(posted.length).trimStart();
    store(key("comment"), box.value);
  });
  on("htmx:beforeSwap", ({ detail: { xhr, requestConfig } }) => {
    const draft = xhr.status === 200 && requestConfig.formData.has("send") && kept(key("answer"));
    if (draft) store(key("answer"), { ...draft, sent: true });
  });
  on("item:drawn", arrive);
  on("DOMContentLoaded", () => setTimeout(arrive));
})();
