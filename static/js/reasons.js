// Ctrl with a number picks a reason where the number alone would be typed, or would answer.
// A second press clears it, since Ctrl+0 is the browser's way back to normal zoom.
on("keydown", (event) => {
  if (!event.ctrlKey || event.altKey || event.key === "0" || $("dialog[open]")) return;
  const reason = $$("[data-number]").find((each) => each.dataset.number === event.key);
  if (!reason) return;
  event.preventDefault();
  if (event.repeat) return;
  // Not its label, which would take the focus from the box.
  (reason.control.checked ? $('[data-number="0"]') : reason).control.click();
});
