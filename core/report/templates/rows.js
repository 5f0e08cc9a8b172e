// Filters the rows of a comparison, and shows them a page at a time. Without this script, all are shown.
(() => {
  const PAGE = 50;
  const byId = (id) => document.getElementById(id);
  const group = byId("filter-group");
  const verdict = byId("filter-verdict");
  const search = byId("filter-text");
  const more = byId("more-rows");
  const list = byId("row-list");
  const previews = JSON.parse(byId("previews").textContent);

  const rows = [...document.querySelectorAll("[data-row]")].map((element) => ({
    element,
    invented: JSON.parse(element.dataset.invented),
    text: [...element.querySelectorAll("[data-search], .answer")].map((part) => part.textContent).join(" ").toLowerCase(),
  }));
  let subject = null;
  let change = null; // the name and the pairs of rows that are shown side by side
  let limit = PAGE;

  function matches(row, words) {
    if (group.value && row.element.dataset.group !== group.value) return false;
    if (verdict.value && row.element.dataset.verdict !== verdict.value) return false;
    if (subject !== null && !row.invented.includes(subject)) return false;
    return words.every((word) => row.text.includes(word));
  }

  function draw() {
    const words = search.value.toLowerCase().split(/\s+/);
    const items = change ? change.pairs : rows.map((row) => [row]);
    const found = items.filter((item) => item.some((row) => matches(row, words)));
    const shown = new Set(found.slice(0, limit).flat());
    for (const row of rows) {
      row.element.hidden = !shown.has(row);
      if (row.element.hidden) row.element.querySelector("audio[src]")?.pause();
    }
    list.classList.toggle("paired", Boolean(change));
    list.prepend(...[...shown].map((row) => row.element));
    more.hidden = found.length <= limit;
    byId("row-count").textContent = count(found.length, items.length);
  }

  function count(found, total) {
    let text = `${found.toLocaleString("en")} of ${total.toLocaleString("en")} `;
    text += change ? `answers ${change.name}` : "rows";
    if (subject !== null) text += `, which invent “${subject}”`;
    if (limit < found) text += `. The first ${limit.toLocaleString("en")} are shown`;
    return `${text}.`;
  }

  function filter() {
    limit = PAGE;
    draw();
  }

  function choose(chosenGroup, chosenSubject, chosenChange = null) {
    change = chosenChange;
    group.value = chosenGroup;
    subject = chosenSubject;
    verdict.value = "";
    search.value = "";
    filter();
  }

  for (const control of [group, verdict, search]) control.addEventListener("input", filter);
  byId("filter-clear").addEventListener("click", () => choose("", null));
  more.addEventListener("click", () => {
    limit += PAGE;
    draw();
  });
  for (const button of document.querySelectorAll("[data-subject], [data-pairs]")) {
    button.addEventListener("click", () => {
      const { dataset } = button;
      if (dataset.pairs) {
        const pairs = JSON.parse(dataset.pairs).map((pair) => pair.map((place) => rows[place]));
        choose("", null, { name: dataset.change, pairs });
      } else {
        choose(dataset.group, JSON.parse(dataset.subject));
      }
      byId("rows").scrollIntoView();
      group.focus({ preventScroll: true });
    });
  }

  // A browser allows only so many players, so a row holds its media only while it is near the screen.
  const nearScreen = new IntersectionObserver(
    (entries) => entries.forEach((entry) => setMedia(entry.target, entry.isIntersecting)),
    { rootMargin: "1000px" },
  );

  function setMedia(row, isNear) {
    const { picture, sound } = previews[row.querySelector("[data-preview]").dataset.preview];
    const image = row.querySelector("[data-preview] img");
    const player = row.querySelector("audio");
    if (isNear && image && !image.src) image.src = picture;
    if (isNear && player && !player.src) player.src = sound;
    if (!isNear && player?.src && player.paused) {
      player.removeAttribute("src");
      player.load();
    }
  }

  for (const media of document.querySelectorAll("[data-preview]")) nearScreen.observe(media.closest("[data-row]"));

  // Two clips at once are only noise.
  document.addEventListener(
    "play",
    (event) => {
      for (const player of document.querySelectorAll("audio[src]")) {
        if (player !== event.target) player.pause();
      }
    },
    true,
  );

  draw();
})();
