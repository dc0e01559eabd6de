// Marks changed fields and resets them. The server reads every value; this only moves text.
(() => {
  const inputs = (control) => [...control.querySelectorAll("input:not([data-pattern]), select, textarea")];

  // After a redraw the page's own default is what was typed, so the server says what came first.
  const original = (control) => control.dataset.original ?? inputs(control)[0].defaultValue;

  const current = (control) =>
    inputs(control).find((input) => input.type !== "radio" || input.checked)?.value ?? "";

  const fit = (input) => {
    if (input.tagName !== "TEXTAREA" || CSS.supports("field-sizing", "content")) return;
    input.style.height = "0";
    input.style.height = `${input.scrollHeight + input.offsetHeight - input.clientHeight}px`;
  };

  // A picker has no name. It rewrites the digits in the box beside it, and leaves the zone alone.
  const UNITS = /YYYY|MM|DD|hh|mm|ss/g;
  const NATIVE = { date: "YYYY-MM-DD", time: "hh:mm:ss", "datetime-local": "YYYY-MM-DDThh:mm:ss" };
  const rewrite = (text, from, to) => to.replace(UNITS, (unit) => (from.includes(unit) && text.substr(from.indexOf(unit), unit.length)) || "00");
  const follows = (text, pattern) => text.replace(/\d/g, "0").startsWith(pattern.replace(/[YMDhms]/g, "0"));

  document.addEventListener("click", ({ target }) => {
    const picker = target.closest(".fields-picker > button")?.nextElementSibling;
    if (!picker) return;
    const { value } = inputs(picker.closest(".fields-control"))[0];
    const { pattern } = picker.dataset;
    const native = picker.step ? NATIVE[picker.type] : NATIVE[picker.type].replace(":ss", "");
    picker.value = follows(value, pattern) ? rewrite(value, pattern, native) : "";
    picker.showPicker();
  });

  document.addEventListener("input", ({ target: picker }) => {
    if (!picker.matches(".fields-picker > input") || !picker.value) return;
    const [box] = inputs(picker.closest(".fields-control"));
    const { pattern, rest } = picker.dataset;
    const kept = follows(box.value, pattern) ? box.value.slice(pattern.length) : rest;
    box.value = rewrite(picker.value, NATIVE[picker.type], pattern) + kept;
    box.dispatchEvent(new Event("input", { bubbles: true }));
  });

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
