// Shows a picture of the next item while an approval is being recorded. Nothing in it can be used:
// the real item replaces it, and its buttons then wait their usual moment.
(() => {
  const DWELL_MS = 200;
  // Past this, the item that is still being decided comes back.
  const LONGEST_MS = 1000;
  // A server that took longer over the last decision is spared the extra work.
  const BUSY_MS = 250;

  // In a closed root, so that no selector, form or id of the page can meet it.
  const host = $("#ahead");
  const root = host.attachShadow({ mode: "closed" });
  const picture = Object.assign(document.createElement("div"), { inert: true });
  let ready = null;
  let timer;
  let took = 0;

  const marksOf = (id) => $(`.rows li:not(.gone) #row-${id} .row-tags`)?.textContent;
  const fetchNext = async (form) => {
    const reply = await fetch(form.dataset.ahead, { headers: { "HX-Request": "true" } }).catch(() => null);
    const html = reply?.status === 200 && (await reply.text().catch(() => ""));
    if (!html || !form.isConnected) return;
    if (!picture.isConnected) root.append($("link[rel=stylesheet]").cloneNode(), picture);
    picture.className = `picture ${document.body.className}`;
    picture.innerHTML = html;
    showLocalTimes(picture);
    const id = picture.querySelector("[data-open]").dataset.open;
    ready = { form, id, marks: marksOf(id) };
  };
  const arrive = () => {
    const form = $("#answer[data-ahead]");
    if (form) setTimeout(() => form.isConnected && !requestUnderWay() && took < BUSY_MS && fetchNext(form), DWELL_MS);
  };
  on("item:drawn", arrive);
  arrive();

  const hide = () => {
    clearTimeout(timer);
    delete host.dataset.shown;
  };
  on("htmx:beforeSend", ({ detail: { elt, xhr, requestConfig } }) => {
    const started = performance.now();
    if (elt.id === "answer") xhr.addEventListener("readystatechange", () => (took = performance.now() - started), { once: true });
    // Only for a button that is seldom refused, and an item that nobody has taken meanwhile.
    const button = requestConfig.triggeringEvent?.submitter;
    if (elt !== ready?.form || !button?.matches("[name=send]:not([data-send], .danger)")) return;
    if (ready.marks === undefined || ready.marks !== marksOf(ready.id)) return;
    host.dataset.shown = ready.id;
    timer = setTimeout(hide, LONGEST_MS);
    xhr.addEventListener("loadend", hide);
  });
})();
