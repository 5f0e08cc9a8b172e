// What the page's events call, and pasting an image.
window.page = {
  // Scroll to the first of these elements that shows anything, unless its top is already in view.
  reveal(...ids) {
    const ROOM = 200; // pixels, for a headline and the start of an answer
    setTimeout(() => {
      const element = ids.map((id) => document.getElementById(id)).find((one) => one?.offsetHeight);
      const top = element?.getBoundingClientRect().top;
      if (top < 0 || top > innerHeight - ROOM) element.scrollIntoView();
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
