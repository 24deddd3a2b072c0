// Makes each report's list from its data. Users' text is only ever set as text.
(() => {
  // Laying out entries is most of the time that a page takes to open, so a long list comes in parts.
  const WHOLE = 400, PART = 100;
  const LEADING = 3;
  const loosely = text => text.normalize("NFKC").toLowerCase().trim();
  const figure = count => count.toLocaleString("en");
  const byNumber = (place, sign) => (a, b) =>
    sign * ((a.order[place] ?? -1e308) - (b.order[place] ?? -1e308));
  const collator = new Intl.Collator("en", { numeric: true });
  const ORDERS = {
    byId: (a, b) => a.id - b.id || collator.compare(a.id, b.id),
    highOutput: byNumber(0, -1),
    lowOutput: byNumber(0, 1),
    lowFidelity: byNumber(1, 1),
    highFidelity: byNumber(1, -1),
  };
  const FILTERS = {
    warned: row => row.warned,
    poor: row => row.order[1] !== null && row.order[1] < 0.5,
    unsettled: row => !row.settled,
  };

  function unpack(packed) {
    const text = atob(packed);
    const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    return new Response(stream).json();
  }

  function element(tag, text) {
    return Object.assign(document.createElement(tag), { textContent: text });
  }

  // Browsers pick the shapes of Han characters by the language.
  function mark(holder, row) {
    if (row.language && /[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Hang}]/u.test(holder.textContent)) {
      holder.lang = row.language;
    }
    return holder;
  }

  function blank(card, name) {
    return document.importNode(card.querySelector(name).content.firstElementChild, true);
  }

  function entry(card, row) {
    const details = blank(card, ".lr-entry");
    const set = (selector, text) => { details.querySelector(selector).textContent = text; };
    set(".lr-id", row.id);
    set(".lr-predicted bdi", row.predicted);
    set(".lr-target", row.target);
    set(".lr-output b", row.output);
    set(".lr-fidelity > :last-child", row.fidelity);
    details.querySelector(".lr-flag").hidden = !row.warned;
    const leading = details.querySelector(".lr-leading");
    for (const [name, sign] of row.weights.slice(0, LEADING).filter(own => own[1])) {
      const span = element("span", "");
      span.className = sign > 0 ? "lr-up" : "lr-down";
      span.append(element("i", sign > 0 ? "▲" : "▼"), mark(element("bdi", name), row));
      leading.append(span, " ");
    }
    const fill = async () => {
      // A whole view is Limette's own markup, in which users' text is escaped already.
      if (row.view) details.insertAdjacentHTML("beforeend", await unpack(row.view));
      else details.append(shortView(card, row));
    };
    details.addEventListener("toggle", fill, { once: true });
    return details;
  }

  function shortView(card, row) {
    const view = blank(card, ".lr-short");
    const [headline, warning, start] = view.children;
    headline.textContent = row.headline;
    const unstated = row.warned ? ["There is no room for its words here."] : [];
    for (const words of row.warnings.length ? row.warnings : unstated) {
      warning.lastChild.textContent = words;
      warning.before(warning.cloneNode(true));
    }
    warning.remove();
    start.textContent = row.text;
    mark(start, row);
    view.querySelector("h3 small").textContent = `weights, in ${row.quantity}`;
    drawWeights(view.querySelector("table"), row);
    const note = view.querySelector(".lr-left-out");
    const others = `${figure(row.unlisted)} other ${note.dataset.noun}`;
    note.textContent = [
      "This is a short view.",
      row.unlisted > 0 ? `It leaves out ${others}${row.unlisted > 1 ? "s" : ""}.` : "",
      row.text.endsWith("…") ? "Only the start of the text is shown." : "",
      row.weights.some(own => own[3]) ? "The small figure beside a weight gives its 95% interval." : "",
      row.settled ? "" : "The weights are not settled.",
    ].join(" ");
    return view;
  }

  function drawWeights(table, row) {
    const sizes = row.weights.map(own => Number(own[2].replaceAll(",", "")) || 0);
    const low = Math.min(0, ...sizes), range = Math.max(0, ...sizes) - low || 1;
    const share = size => `${100 * size / range}%`;
    const pattern = table.rows[0];
    table.style.setProperty("--lm-zero", share(-low));
    row.weights.forEach(([name, sign, weight, margin], place) => {
      const line = pattern.cloneNode(true), [title, bar, number, interval] = line.cells;
      line.className = ["lm-down", "", "lm-up"][sign + 1];
      title.firstChild.textContent = name;
      mark(title, row);
      bar.firstChild.style.marginLeft = share(Math.min(sizes[place], 0) - low);
      bar.firstChild.style.width = share(Math.abs(sizes[place]));
      number.textContent = weight.replaceAll("-", "−");
      interval.textContent = margin;
      pattern.before(line);
    });
    pattern.remove();
  }

  // Whole words and numbers only: "male" is not in "female", nor "age = 2" in "age = 29".
  function whole(query) {
    const pieces = query.match(/[\p{L}\p{M}\p{N}]+|\S/gu) ?? [];
    const escaped = pieces.map(piece => piece.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&"));
    const letter = "[\\p{L}\\p{M}\\p{N}]";
    return new RegExp(`(?<!${letter})${escaped.join(" *")}(?!${letter}|[.]\\d)`, "u");
  }

  function matching(rows, { find, feature, predicted, only, order }) {
    const id = loosely(find.value), name = loosely(feature.value), pattern = whole(name);
    const hasFeature = row =>
      pattern.test(row.features ??= loosely(row.weights.map(own => own[0]).join("\n")));
    const found = rows.filter(row => row.key.includes(id)
      && (!name || hasFeature(row))
      && (!predicted.selectedIndex || row.predicted === predicted.value)
      && (!only.value || FILTERS[only.value](row)));
    if (order.value) found.sort(ORDERS[order.value]);
    // Whoever asks for 11 wants it before 110 and 211.
    return id ? found.sort((a, b) => (b.key === id) - (a.key === id)) : found;
  }

  async function start(card) {
    card.dataset.started = "";
    const waiting = card.querySelector(".lr-waiting");
    waiting.textContent = "If no list appears, this browser is too old to unpack it.";
    const { ids, rows: packed, views } = JSON.parse(card.querySelector(".lr-data").textContent);
    const rows = await unpack(packed);
    rows.forEach((row, at) => Object.assign(row, { id: ids[at], key: loosely(ids[at]), view: views[at] }));
    const [controls, status, list, next] =
      [".lr-controls", "[role=status]", ".lr-list", ".lr-next"].map(own => card.querySelector(own));
    const fields = Object.fromEntries([...controls.querySelectorAll("[name]")].map(own => [own.name, own]));
    const nouns = JSON.parse(card.dataset.nouns), titles = list.firstElementChild;
    for (const label of [...new Set(rows.map(row => row.predicted))].sort(collator.compare)) {
      fields.predicted.add(new Option(label, label));
    }
    const step = rows.length <= WHOLE ? WHOLE : PART;
    let found, shown;

    function showMore() {
      const added = found.slice(shown, shown + step).map(row => row.entry ??= entry(card, row));
      list.append(...added);
      shown += added.length;
      const all = `${figure(rows.length)} ${nouns[+(rows.length !== 1)]}`;
      const id = loosely(fields.find.value);
      const isLacking = id && !rows.some(row => row.key === id);
      status.textContent = [
        isLacking ? `No ${nouns[0]} listed is exactly “${fields.find.value.trim()}”. Containing it:` : "",
        found.length < rows.length ? `${figure(found.length)} of ${all}.` : `${all}.`,
        shown < found.length ? `The first ${figure(shown)} are shown.` : "",
        fields.feature.value ? `Only each ${nouns[0]}'s largest weights are searched.` : "",
      ].join(" ").trim();
      next.textContent = `Show ${figure(Math.min(step, found.length - shown))} more`;
      next.hidden = shown === found.length;
      return added[0];
    }

    function update() {
      [found, shown] = [matching(rows, fields), 0];
      list.replaceChildren(titles);
      showMore();
    }

    controls.addEventListener("input", update);
    controls.addEventListener("keydown", event => {
      // A notebook would take these keys for its own commands.
      if (event.key.length === 1) event.stopPropagation();
      if (event.key !== "Enter" || event.isComposing || event.target.type !== "search" || !shown) return;
      event.preventDefault();
      // An id that only contains the one asked for is somebody else's.
      if (![found[0].key, ""].includes(loosely(fields.find.value))) return;
      found[0].entry.open = true;
      found[0].entry.firstChild.focus();
    });
    next.addEventListener("click", () => showMore().firstChild.focus());
    update();
    controls.hidden = list.hidden = false;
    waiting.remove();
  }

  document.querySelectorAll(".limette-report .lr-all:not([data-started])").forEach(start);
})();
