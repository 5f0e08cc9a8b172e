// A click on a timeline seeks the player to that moment. From the keyboard, it goes to the claim's best one.
document.addEventListener("click", (event) => {
  const track = event.target.closest(".track");
  const player = document.getElementById("player");
  if (!track || !player) return;
  const { left, width } = track.getBoundingClientRect();
  const byPointer = event.detail > 0;
  player.currentTime = byPointer ? (track.dataset.seconds * (event.clientX - left)) / width : track.dataset.best;
});
