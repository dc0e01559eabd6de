// Nothing is approved unseen. Until the start of each part's arguments has been on screen, a button
// that approves goes to the next such part in place of sending. A key only presses that button.
(() => {
  const FIRST_LINE_PX = 32;
  // By item, form version and place, so that it outlasts a redraw but not a colleague's edit.
  const seen = new Set();

  const scroller = () => $(".item-body") ?? $("main");
  const sight = () => {
    const { top, bottom } = scroller().getBoundingClientRect();
    const bar = $(".action-bar")?.getBoundingClientRect().top ?? bottom;
    return { top: Math.max(top, 0), bottom: Math.min(bottom, bar, innerHeight) };
  };
  const within = (view, element, pixels = Infinity) => {
    const { top, height } = element.getBoundingClientRect();
    return top >= view.top - 1 && top + Math.min(height, pixels) <= view.bottom + 1;
  };

  // A view's heading, such as "Shell command", and its notes come before the first line.
  const startShows = (view, element) => {
    const lead = [...element.querySelectorAll(".action-head, .action-note")].at(-1);
    const above = lead ? lead.getBoundingClientRect().bottom - element.getBoundingClientRect().top : 0;
    return within(view, element, Math.min(above + FIRST_LINE_PX, (view.bottom - view.top) / 2));
  };

  const startsOf = (part) => {
    const marked = [...part.querySelectorAll("[data-arguments]")].filter((each) => each.offsetHeight);
    return (marked.length ? marked : [part]).map((element, n) => ({ part, element, key: `${part.dataset.toSee}:${n}` }));
  };
  const unseenIn = (part) => startsOf(part).filter(({ key }) => !seen.has(key));

  const look = () => {
    const parts = $$("[data-to-see]");
    if (!parts.length || document.hidden || !scroller().offsetHeight) return;
    const view = sight();
    for (const part of parts) {
      const headline = document.getElementById(part.dataset.heldBy);
      const isHeld = headline && (!scroller().contains(headline) || within(view, headline));
      for (const { element, key } of unseenIn(part)) if (isHeld || startShows(view, element)) seen.add(key);
    }
    const open = new Set(parts.filter((part) => unseenIn(part).length).map((part) => `#${part.id}`));
    for (const link of $$(".parts-list a")) link.classList.toggle("not-seen", open.has(link.hash));
  };

  const goTo = (element) => {
    element.scrollIntoView({ block: "start" });
    element.tabIndex = -1;
    element.focus({ preventScroll: true });
  };

  // In a bulk decision an item can be unticked. Answers that all refuse approve nothing.
  const awaited = (button) => {
    const parts = $$("[data-to-see]").filter((part) => !part.querySelector("[name=item]:not(:checked)"));
    const refusesAll = button.value === "chosen" && parts.every((part) => part.querySelector(".choice.bad :checked"));
    return refusesAll ? [] : parts.flatMap(unseenIn);
  };

  const say = (words) => {
    const notice = $("#not-seen");
    if (notice && notice.textContent !== words) notice.textContent = words;
  };

  on("click", (event) => {
    const link = event.target.closest("[data-jump]");
    if (link) {
      event.preventDefault();
      return goTo($(link.hash));
    }
    const button = event.target.closest("[data-approves]");
    if (!button || event.defaultPrevented) return;
    look();
    const [next] = awaited(button);
    if (!next) return say("");
    event.preventDefault();
    const some = unseenIn(next.part).length < startsOf(next.part).length ? "some of " : "";
    const news = `Nothing is sent yet: ${some}${next.part.dataset.called} had not been on screen.`;
    say(news); // First, since it takes room.
    goTo(next.part);
    if (!startShows(sight(), next.element)) next.element.scrollIntoView({ block: "start" });
    seen.add(next.key);
    look();
    $(".arrived")?.classList.remove("arrived");
    next.part.classList.add("arrived");
    const left = new Set(awaited(button).map(({ part }) => part)).size;
    say(`${news} ${left ? `Press again for the next (${left} left).` : "Press again to send."}`);
    waitToBeSeen(button);
  }, true);

  for (const name of ["scroll", "toggle", "visibilitychange", "item:drawn"]) on(name, look, true);
  addEventListener("resize", look);
  look();
})();
