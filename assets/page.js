// What the page's events call, and pasting an image.
window.page = {
  // Scroll to an element, unless `room` pixels of it are in view: by default, a headline and the start of an answer.
  reveal(id, room = 200) {
    setTimeout(() => {
      const element = document.getElementById(id);
      const top = element?.getBoundingClientRect().top;
      if (top < 0 || top > innerHeight - room) element.scrollIntoView();
    }, 100); // Gradio draws an event's outputs just after it calls the next one
  },

  returnToTab() {
    const title = sessionStorage.getItem("second-opinion-tab");
    [...document.querySelectorAll("#tabs [role=tab]")].find((tab) => tab.textContent.trim() === title)?.click();
  },

  save({ name, text }) {
    const link = document.createElement("a");
    link.download = name;
    link.href = URL.createObjectURL(new Blob([text]));
    link.click();
    URL.revokeObjectURL(link.href);
  },
};

document.addEventListener("click", ({ target }) => {
  if (target.matches("#tabs .tab-wrapper button")) sessionStorage.setItem("second-opinion-tab", target.textContent.trim());
});

document.addEventListener("click", ({ target }) => {
  if (!target.matches(".judge-offer button")) return;
  const fold = target.closest("[role=tabpanel]").querySelector(".judge");
  fold.querySelector(".label-wrap:not(.open)")?.click();
  fold.scrollIntoView({ block: "center" });
});

// A report's frame grows to its height, so that it scrolls with the page.
function fitFrame({ target: frame }) {
  if (!frame.matches?.("iframe[srcdoc]")) return;
  const { documentElement } = frame.contentDocument;
  new ResizeObserver(() => (frame.style.height = `${documentElement.offsetHeight + 1}px`)).observe(documentElement);
}
document.addEventListener("load", fitFrame, { capture: true }); // a load does not bubble

// Gradio gives a place in its queue as "queue: 2/5". The style sheet shows these words in place of that.
new MutationObserver(() => {
  for (const progress of document.querySelectorAll(".progress")) {
    const place = Number(progress.textContent.match(/queue: (\d+)/)?.[1]);
    if (place) progress.dataset.place = place === 1 ? "You are next in the queue." : `You are number ${place} in the queue.`;
    else delete progress.dataset.place;
  }
}).observe(document, { subtree: true, childList: true, characterData: true });

document.addEventListener("paste", (event) => {
  const image = [...event.clipboardData.files].find((file) => file.type.startsWith("image/"));
  const isShown = document.getElementById("dentist-file")?.offsetParent;
  // Text that is copied from a document may come with a picture of itself.
  const isTyping = event.target.matches("input, textarea") && event.clipboardData.types.includes("text/plain");
  if (!image || !isShown || isTyping) return;
  event.preventDefault();
  const files = new DataTransfer();
  files.items.add(image);
  const input = document.getElementById("dentist-paste").parentElement.querySelector(":scope > input[type=file]");
  input.files = files.files;
  input.dispatchEvent(new Event("change", { bubbles: true }));
});
