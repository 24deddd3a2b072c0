// Serves every explanation in the document, by delegation. Only whole lines may be comments.
(() => {
  const served = Symbol.for("limette.explanation");
  if (document[served]) return;
  document[served] = true;
  // All the parts of one feature share a class, such as lm-3. A pair has both its members'.
  const slots = part => [...part.classList].filter(name => /^lm-\d+$/.test(name));
  const key = part => slots(part).join();
  const release = view => {
    for (const part of view.querySelectorAll(".lm-pinned")) part.classList.remove("lm-pinned");
    for (const bar of view.querySelectorAll(".lm-weights [aria-pressed=true]")) bar.setAttribute("aria-pressed", false);
  };
  const reveal = places => {
    const place = places.find(own => own.getClientRects().length) ?? places[0];
    if (!place) return;
    const box = place.closest(".lm-text");
    if (place.closest(".lm-folded")) box.previousElementSibling.open = true;
    place.closest("details")?.toggleAttribute("open", true);
    if (box) {
      const inner = place.getBoundingClientRect(), outer = box.getBoundingClientRect();
      if (inner.top < outer.top || inner.bottom > outer.bottom) box.scrollTop += inner.top - outer.top - outer.height / 3;
    }
    place.scrollIntoView({block: "nearest"});
  };
  const pin = (view, part) => {
    const again = view.dataset.pinned == key(part) && part.matches(".lm-pinned");
    release(view);
    if (again) return;
    view.dataset.pinned = key(part);
    const parts = [...view.querySelectorAll(slots(part).map(name => "." + name).join())];
    for (const own of parts) {
      own.classList.add("lm-pinned");
      if (key(own) == key(part)) own.querySelector("[role=button]")?.setAttribute("aria-pressed", true);
    }
    const isName = own => own.closest(".lm-weights, .lm-headline");
    if (isName(part)) reveal(parts.filter(own => !isName(own)));
  };
  const handle = event => {
    // A notebook may keep its outputs in a shadow tree.
    const [target] = event.composedPath(), view = target.closest?.(".limette");
    if (!view) return;
    if (event.key == "Escape") return release(view);
    let part = target;
    while (part != view && !key(part)) part = part.parentElement;
    if (part == view) return;
    if (event.type == "keydown") {
      if (event.key != "Enter" && event.key != " ") return;
      event.preventDefault();
    } else if (event.detail == 1 && !getSelection().isCollapsed && part.contains(getSelection().anchorNode)) {
      // The reader is selecting text.
      return;
    }
    pin(view, part);
  };
  document.addEventListener("click", handle);
  document.addEventListener("keydown", handle);
  // For browsers whose stylesheets cannot open a fold.
  const opened = [];
  addEventListener("beforeprint", () => {
    opened.push(...document.querySelectorAll(".lm-fold:not([open])"));
    for (const fold of opened) fold.open = true;
  });
  addEventListener("afterprint", () => {
    for (const fold of opened.splice(0)) fold.open = false;
  });
})();
