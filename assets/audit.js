// An audit's keys and labels. Gradio runs this with `element`, `trigger` and `watch`.
const LABEL = "second-opinion-label-"; // and then the answer's id
const IS_OPEN = "second-opinion-auditing";
const KEPT = "second-opinion-batch";
const VISITOR = "second-opinion-visitor";
const POLL_MILLISECONDS = 2000;
let batch = "";
let hasBegunOne = false;

function labels() {
  const ours = Object.entries(localStorage).filter(([key]) => key.startsWith(LABEL));
  return Object.fromEntries(ours.map(([key, value]) => [key.slice(LABEL.length), value === "true"]));
}

const isRunning = () => document.querySelector("#batches-result .running");

// A place in the sample, "next" for its first answer without a label, or null for the report.
function show(place) {
  page.wanted = { batch, place, labels: labels() };
  trigger("input");
}

// This browser's secret, from which the names of its batches are made.
page.visitor = () => {
  if (!localStorage.getItem(VISITOR)) localStorage.setItem(VISITOR, crypto.getRandomValues(new Uint32Array(4)).join("-"));
  return localStorage.getItem(VISITOR);
};

page.beginBatch = (name, imported) => {
  for (const [id, label] of Object.entries(imported ?? {})) localStorage.setItem(LABEL + id, label);
  if (name) localStorage.setItem(KEPT, name);
  hasBegunOne = true;
  page.reveal("batches-pane", name ? innerHeight : 100); // a report needs the whole screen, and a refusal does not
};

page.forgetBatch = () => localStorage.removeItem(KEPT);

page.showBatch = (name) => {
  batch = name;
  if (name) show(sessionStorage.getItem(IS_OPEN) === name ? "next" : null);
};

function act(action) {
  const sheet = element.querySelector(".sheet");
  const place = Number(sheet?.dataset.place);
  // A key must not label an answer that has not been seen, so none counts until the next one is here.
  if (sheet?.inert || (action === "back" && place === 0)) return;
  if (sheet) sheet.inert = true;
  if (action === "yes" || action === "no") localStorage.setItem(LABEL + sheet.dataset.id, action === "yes");
  const places = { open: "next", close: null, back: place - 1, yes: place + 1, no: place + 1, skip: place + 1 };
  sessionStorage.setItem(IS_OPEN, action === "close" ? "" : batch); // or a batch's late news would undo this click
  show(places[action]);
}

element.addEventListener("click", ({ target }) => {
  const action = target.closest("[data-action]")?.dataset.action;
  if (action) act(action);
});

document.addEventListener("keydown", (event) => {
  const sheet = element.querySelector(".sheet");
  if (!sheet || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = CSS.escape(event.key.toLowerCase());
  const player = sheet.querySelector("audio, video");
  const button = sheet.querySelector(`[data-key="${key}"]`);
  if (button) button.click();
  else if (event.key === " " && player) player.paused ? player.play() : player.pause();
  else return;
  event.preventDefault();
});

// A sound file needs no room for a picture.
element.addEventListener("loadedmetadata", ({ target }) => target.videoWidth || (target.style.height = "54px"), true);

watch("value", () => {
  const sheet = element.querySelector(".sheet");
  sessionStorage.setItem(IS_OPEN, sheet ? batch : "");
  if (!sheet) return;
  sheet.inert = false;
  sheet.focus();
  sheet.querySelector("audio, video")?.play().catch(() => {}); // after a reload, a browser first wants a key or a click
});

const reopen = () => trigger("select", { batch: localStorage.getItem(KEPT) });
if (localStorage.getItem(KEPT)) reopen();
// A batch that another tab runs sends this one no news.
setInterval(() => !hasBegunOne && isRunning() && reopen(), POLL_MILLISECONDS);
