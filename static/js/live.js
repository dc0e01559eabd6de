// Keeps the queue up to date without disturbing whoever is using it.
(() => {
  const STREAM = document.currentScript.dataset.stream;
  const REPORT_MS = 15000;
  const POLL_MS = 3000;
  const SILENCE_MS = 12000;
  const STALE_MS = 10000;

  const now = () => performance.now(); // Unlike the time of day, it never steps back.

  let wanted = false;
  let restUntil = 0;
  let running = false;
  let refreshedAt = now();
  let failingSince = null;
  // The stream announces a change only once, so a refresh that failed is repeated until one works.
  const noteOutcome = (failed) => {
    failingSince = failed ? (failingSince ?? now()) : null;
    wanted ||= failed;
  };
  const backoff = () => Math.min(REPORT_MS, 3000 + now() - failingSince) * (0.5 + Math.random());
  // Without `draw`, it only tells the server that the page is still open.
  const refresh = async (draw = true) => {
    wanted ||= draw;
    if (running) return;
    running = true;
    do {
      for (let wait; (wait = requestUnderWay() || pressed ? 50 : restUntil - now()) > 0; ) {
        await new Promise((resolve) => setTimeout(resolve, wait));
      }
      const source = $("[data-refresh]");
      const url = source.dataset.refresh + (document.hidden ? "" : "&looking") + (wanted ? "" : "&still_here");
      wanted = false;
      refreshedAt = now();
      await htmx.ajax("GET", url, { source, swap: "none" }).catch(() => noteOutcome(true));
      // A slow server is asked less often.
      const rest = (document.hidden ? 2000 : 150) + 2 * (now() - refreshedAt);
      restUntil = now() + (failingSince === null ? Math.min(3000, rest) : backoff());
    } while (wanted);
    running = false;
  };

  // A busy server refuses refreshes with 503. That is shown only if it goes on.
  on("htmx:beforeSwap", ({ detail }) => {
    if (!detail.requestConfig.elt.matches("[data-refresh]")) return;
    noteOutcome(detail.isError);
    if (detail.xhr.status === 503) detail.isError = now() - failingSince > STALE_MS;
  }, true);

  // A browser has six connections to a host, so one tab holds the stream and tells the others.
  const tabs = new BroadcastChannel("review-inbox");
  const me = Math.random();
  let stream = null;
  let heardAt = -Infinity;
  const hear = (news) => {
    heardAt = now();
    if (news === "change" || news.split(" ").includes($("[data-open]")?.dataset.open)) refresh();
  };
  const lead = () => {
    if (stream || now() - heardAt < SILENCE_MS) return;
    stream = new EventSource(STREAM);
    stream.onmessage = ({ data }) => {
      tabs.postMessage({ news: data, from: me });
      hear(data);
    };
    stream.onerror = () => {
      if (stream.readyState !== EventSource.CLOSED) return;
      resign();
      // It was refused. The other tabs took the ping below for a stream, and would not poll.
      tabs.postMessage({ news: "change", from: me });
    };
    tabs.postMessage({ news: "ping", from: me });
  };
  const resign = () => {
    stream?.close();
    stream = null;
  };
  tabs.onmessage = ({ data: { news, from } }) => {
    if (news === "hello") return stream && tabs.postMessage({ news: "change", from: me });
    if (news === "bye") {
      heardAt = -Infinity;
      return setTimeout(lead, me * 200);
    }
    if (from > me) resign();
    hear(news);
  };
  tabs.postMessage({ news: "hello" });
  setTimeout(lead, 150);
  addEventListener("pagehide", () => {
    if (stream) tabs.postMessage({ news: "bye" });
    resign();
  });
  on("visibilitychange", () => document.hidden || refresh());
  setInterval(() => {
    const silent = now() - heardAt > SILENCE_MS;
    if (silent) lead();
    // What the last refresh could not draw is asked for again. Ages wait for the stream's restart.
    const behind = heldBack || menuWasOpen || $("#reload") !== null;
    if (silent || now() - refreshedAt > REPORT_MS) refresh(silent || behind);
  }, POLL_MS);

  // Swapping between the press and the release of a click would swallow it.
  let pressed = false;
  on("pointerdown", () => (pressed = true));
  for (const name of ["pointerup", "pointercancel", "contextmenu"]) on(name, () => setTimeout(() => (pressed = false)));

  let quiet = false;
  let holdStill = false;
  on("htmx:beforeSwap", ({ detail }) => {
    const source = detail.requestConfig.elt;
    quiet = inBackground(source);
    holdStill = $("#rows").matches(":hover") && (quiet || source.matches(".row"));
    if (source.matches("[data-refresh]") && (pressed || !source.isConnected || requestUnderWay())) {
      detail.shouldSwap = false;
      wanted = true;
    }
    // Claiming and commenting answer with the surroundings alone, and leave the form as it is.
    if (source.matches(".team, #comment") && !detail.xhr.getResponseHeader("HX-Push-Url")) {
      detail.swapOverride = "none";
      if (!detail.isError && source.matches(".team")) source.reset();
    }
  });

  const drawn = new WeakMap();
  let heldBack = false;
  let menuWasOpen = false;
  on("htmx:oobBeforeSwap", ({ detail }) => {
    const { target, fragment } = detail;
    // The notice of a change's progress keeps itself up to date once it is there.
    if (target.id === "changes" && $("#changes [hx-get]") && fragment.firstElementChild) detail.shouldSwap = false;
    if (!target.matches("#rows, #places, #team, #comments, #out-of-date")) return;
    const html = fragment.innerHTML;
    // A reload that failed is asked for again in the same words.
    const unchanged = drawn.get(target) === html && !(target.id === "rows" && heldBack) && !fragment.querySelector("#reload");
    const inUse = quiet && target.querySelector(".menu[open]") !== null;
    if (target.id === "team") menuWasOpen = inUse && !unchanged;
    if (unchanged || inUse) return void (detail.shouldSwap = false);
    drawn.set(target, html);
    if (target.id === "rows") carryOver(target, fragment);
  });

  const markOpenRow = () => {
    $(".row[aria-current]")?.removeAttribute("aria-current");
    $(`#row-${$("[data-open]")?.dataset.open}`)?.setAttribute("aria-current", "true");
  };

  // An item can come without the list, which then catches up at the next change.
  on("htmx:afterSwap", ({ detail }) => {
    const open = $("[data-open]")?.dataset.open;
    const gone = $(`#rows [data-item="${detail.xhr?.getResponseHeader("X-Row-Gone")}"]`);
    const [marked, row] = [$(".row[aria-current]"), $(`#row-${open}`)];
    if (detail.target?.id !== "item" || inBackground(detail.requestConfig.elt) || (!gone && marked === row)) return;
    gone?.remove();
    markOpenRow();
    drawn.delete($("#rows"));
    countTicks();
  });

  // A key marks the next row at once. If its item does not come, the mark goes back to the open one.
  on("htmx:afterRequest", ({ detail }) => detail.successful || setTimeout(() => requestUnderWay() || markOpenRow()));

  // Under the pointer, rows keep their places: those that left are struck out, new ones go last.
  const carryOver = (old, fresh) => {
    for (const box of old.querySelectorAll(":checked")) fresh.querySelector(`#${box.id}`)?.setAttribute("data-ticked", "");
    const focused = document.activeElement.closest("#rows li");
    const shown = [...old.querySelectorAll(".rows li")];
    heldBack = (holdStill || (quiet && focused)) && shown.length > 0;
    if (!heldBack) return;
    const incoming = new Map([...fresh.querySelectorAll(".rows li")].map((row) => [row.dataset.item, row]));
    const list = Object.assign(document.createElement("ul"), { className: "rows" });
    for (const row of shown) {
      list.append(incoming.get(row.dataset.item) ?? struckOut(row));
      incoming.delete(row.dataset.item);
    }
    list.append(...incoming.values());
    fresh.querySelector(".rows, .empty").replaceWith(list);
    fresh.querySelector(".notices").replaceWith(old.querySelector(".notices").cloneNode(true));
  };
  const struckOut = (row) => {
    const copy = row.cloneNode(true);
    copy.className = "gone";
    copy.querySelector("input")?.replaceWith("");
    return copy;
  };
  on("htmx:oobAfterSwap", () => {
    for (const box of $$("#rows [data-ticked]")) box.checked = true;
    for (const box of $$("#rows [data-ticked]")) box.removeAttribute("data-ticked");
    countTicks();
  });
  for (const name of ["pointerleave", "focusout"]) {
    $("#rows").addEventListener(name, ({ relatedTarget }) => heldBack && relatedTarget && !$("#rows").contains(relatedTarget) && refresh());
  }

  const countTicks = () => {
    const words = `${$$("#rows :checked").length} ticked`;
    if ($("#ticked") && $("#ticked").textContent !== words) $("#ticked").textContent = words;
  };
  for (const name of ["change", "reset"]) on(name, () => setTimeout(countTicks));
  if ($("#tick-all")) {
    $("#tick-all").hidden = false;
    $("#tick-all").onclick = () => {
      for (const box of $$("#rows input")) box.checked = true;
      countTicks();
    };
  }
})();
