// Marks changed fields and resets them. The server reads every value; this only moves text.
(() => {
  const inputs = (control) => [...control.querySelectorAll("input, select, textarea")];

  // After a redraw the page's own default is what was typed, so the server says what came first.
  const original = (control) => control.dataset.original ?? inputs(control)[0].defaultValue;

  const current = (control) =>
    inputs(control).find((input) => input.type !== "radio" || input.checked)?.value ?? "";

  const fit = (input) => {
    if (input.tagName !== "TEXTAREA" || CSS.supports("field-sizing", "content")) return;
    input.style.height = "0";
    input.style.height = `${input.scrollHeight + input.offsetHeight - input.clientHeight}px`;
  };

  document.addEventListener("focusin", ({ target }) => {
    if (target.closest?.(".fields-control")) fit(target);
  });

  document.addEventListener("input", ({ target }) => {
    const control = target.closest(".fields-control");
    if (!control) return;
    const changed = current(control) !== original(control);
    control.closest(".fields-row").classList.toggle("is-changed", changed);
    fit(target);
  });

  document.addEventListener("click", ({ target }) => {
    const control = target.closest(".fields-reset")?.closest(".fields-control");
    if (!control) return;
    const all = inputs(control);
    for (const input of all) {
      if (input.type === "radio") input.checked = input.value === original(control);
      else input.value = original(control);
    }
    const input = all.find((each) => each.checked) ?? all[0];
    input.focus();
    input.dispatchEvent(new Event("input", { bubbles: true }));
  });
})();
