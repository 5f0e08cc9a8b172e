// Choosing a claim shows its evidence, and plays the moment where its sound is heard.
(() => {
  if (window.secondOpinion) return; // a notebook holds a copy of this for each result
  window.secondOpinion = true;

  const LEAD_SECONDS = 0.3; // so that a short sound is not begun in its middle
  const SHORTEST_SECONDS = 2;
  const stopAt = new WeakMap();

  // A result plays its own player, its row's, or the one that holds the very sound that was heard.
  function playerOf(result) {
    const own = (result.closest("[data-row]") ?? result).querySelector("audio, video");
    const players = [...document.querySelectorAll("[data-plays]")];
    return own ?? players.find((player) => player.dataset.plays === result.dataset.heard);
  }

  function play(result, start, end) {
    const player = playerOf(result);
    result.querySelector(".no-player")?.toggleAttribute("hidden", Boolean(player));
    if (!player) return;
    player.currentTime = start;
    stopAt.set(player, end);
    player.play().catch(() => {}); // a later click may interrupt it
  }

  function playMoment(result, { start = 0, end = Infinity }) {
    const from = Math.max(0, start - LEAD_SECONDS);
    play(result, from, Math.max(Number(end), from + SHORTEST_SECONDS));
  }

  function choose(result, mark) {
    const numbers = mark.dataset.marks.split(" ");
    for (const other of result.querySelectorAll(".mark")) {
      other.classList.toggle("chosen", other.dataset.marks.split(" ")[0] === numbers[0]);
    }
    for (const evidence of result.querySelectorAll("[data-mark]")) {
      evidence.hidden = !numbers.includes(evidence.dataset.mark);
    }
    const why = result.querySelector(`.why[data-mark="${numbers[0]}"]`);
    why.scrollIntoView({ block: "nearest" });
    if (why.dataset.start) playMoment(result, why.dataset);
  }

  function seek(result, timeline, click) {
    const byKeyboard = click.detail === 0;
    if (byKeyboard) return playMoment(result, timeline.closest(".why").dataset);
    const { left, width } = timeline.getBoundingClientRect();
    play(result, (timeline.dataset.seconds * (click.clientX - left)) / width, Infinity);
  }

  document.addEventListener("click", (event) => {
    const target = event.target.closest(".so .mark, .so .timeline, .so button[data-start]");
    if (!target) return;
    const result = target.closest(".so");
    if (target.matches(".mark")) choose(result, target);
    else if (target.matches(".timeline")) seek(result, target, event);
    else playMoment(result, target.dataset);
  });

  document.addEventListener("keydown", (event) => {
    if (!event.target.matches(".so .mark") || !["Enter", " "].includes(event.key)) return;
    event.preventDefault();
    event.target.click();
  });

  function stopOnTime({ target: player }) {
    if (player.currentTime >= stopAt.get(player)) {
      stopAt.delete(player);
      player.pause();
    }
  }
  document.addEventListener("timeupdate", stopOnTime, { capture: true }); // media events do not bubble
})();
