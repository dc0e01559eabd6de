// Keeps a half-written answer through a reload, a look at another item, or an undo.
// It is kept for this tab only, and for one version of one item's form.
(() => {
  const key = (form) => `draft:${form.dataset.draft}`;

  const keep = (form) => {
    const values = Object.fromEntries(new FormData(form));
    delete values.csrfmiddlewaretoken;
    try {
      sessionStorage.setItem(key(form), JSON.stringify(values));
    } catch {
      sessionStorage.clear(); // Full. An old draft must not come back in place of this one.
    }
  };

  const arrive = () => {
    const form = $("#answer");
    if (!form) return;
    if (form.dataset.redrawn === "started") return keep(form);
    if (form.dataset.redrawn) return sessionStorage.removeItem(key(form));
    const draft = sessionStorage.getItem(key(form));
    if (!draft) return;
    // It names no button, so the server only draws the form again, filled in.
    const values = { ...JSON.parse(draft), csrfmiddlewaretoken: form.elements.csrfmiddlewaretoken.value };
    htmx.ajax("POST", form.getAttribute("action"), { source: $("#restore"), target: "#item", values });
  };

  on("input", ({ target }) => target.form?.id === "answer" && keep(target.form));
  on("item:drawn", arrive);
  on("DOMContentLoaded", () => setTimeout(arrive));
})();
