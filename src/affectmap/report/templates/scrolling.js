// A table that is wider than its place fades at the sides that have more, says so, and scrolls by keyboard.
for (const box of document.querySelectorAll(".scrolls")) {
  const hint = Object.assign(document.createElement("p"), {
    className: "scroll-hint",
    textContent: "← scrolls sideways →",
  });
  box.before(hint);
  const update = () => {
    const beyond = box.scrollWidth - box.clientWidth;
    hint.hidden = beyond <= 1;
    box.tabIndex = hint.hidden ? -1 : 0;
    box.classList.toggle("more-left", box.scrollLeft > 1);
    box.classList.toggle("more-right", box.scrollLeft < beyond - 1);
  };
  const observer = new ResizeObserver(update);
  observer.observe(box);
  observer.observe(box.querySelector("table"));
  box.addEventListener("scroll", update, { passive: true });
}
