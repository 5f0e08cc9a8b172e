// A tab's recent runs, kept in this browser. Gradio runs this with `element`, `props`, `trigger` and `watch`.
const KEPT = 10;
const PIN = `second-opinion-pinned-${props.kind}`;

const answer = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

// IndexedDB, since the records of a few long clips would fill localStorage.
const opening = indexedDB.open(`second-opinion-${props.kind}`);
opening.onupgradeneeded = () => opening.result.createObjectStore("runs", { keyPath: "id" });
const database = answer(opening);
const store = async () => (await database).transaction("runs", "readwrite").objectStore("runs");

async function newestFirst() {
  const runs = await answer((await store()).getAll());
  return runs.sort((one, other) => other.time - one.time);
}

async function add(run) {
  // Each move of the cuts takes the place of the last, unless that one is pinned.
  const isPinnedMove = run.id === localStorage.getItem(PIN) && run.id.endsWith("-moved");
  const id = isPinnedMove ? `${run.id}-again` : run.id;
  await answer((await store()).put({ ...run, id, time: Date.now() }));
  for (const old of (await newestFirst()).slice(KEPT)) {
    if (old.id !== localStorage.getItem(PIN)) await answer((await store()).delete(old.id));
  }
}

function pin(run) {
  localStorage.setItem(PIN, run?.id ?? "");
  trigger("input", { record: run?.record ?? "" });
}

async function forget() {
  await answer((await store()).clear());
  pin(null);
}

function make(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function row(run) {
  const isPinned = run.id === localStorage.getItem(PIN);
  const time = new Date(run.time).toLocaleString([], { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });
  const show = () => trigger("select", { record: run.record, picture: run.picture });
  const toggle = async () => {
    pin(isPinned ? null : run);
    await draw();
    element.querySelector(`[value="${run.id}"]`).focus();
  };
  return make(
    "li",
    { className: run.tone },
    make("button", { className: "show", onclick: show }, make("b", {}, run.headline), make("span", {}, run.question ?? ""), make("span", { className: "note" }, run.answer ?? ""), make("small", {}, `${run.about}, ${time}`)),
    make("button", { className: "pin", value: run.id, ariaPressed: isPinned, onclick: toggle }, isPinned ? "Unpin" : "Pin"),
  );
}

async function draw() {
  const runs = await newestFirst();
  element.querySelector("section").hidden = !runs.length;
  element.querySelector("ul").replaceChildren(...runs.map(row));
  element.querySelector(".forget").onclick = () => forget().then(draw);
  return runs;
}

watch("value", () => props.value && add(props.value).then(draw));
draw().then((runs) => {
  const pinned = runs.find((run) => run.id === localStorage.getItem(PIN));
  if (pinned) pin(pinned);
});
