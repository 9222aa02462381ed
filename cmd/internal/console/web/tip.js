// Shows the data-tip of whatever has the pointer or the focus.
import { el, having } from "./dom.js";

export function startTips() {
  const tip = document.body.appendChild(having({ id: "tip", hidden: "" }, el("div")));

  /**
   * @param {EventTarget | null} target
   * @param {number} [x]
   */
  function show(target, x) {
    const owner = target instanceof Element && !target.closest("dialog") ? target.closest("[data-tip]") : null;
    tip.hidden = !owner;
    if (!owner) return;
    const { left, top, bottom } = owner.getBoundingClientRect();
    tip.textContent = owner.getAttribute("data-tip");
    tip.style.left = "0";
    tip.style.left = `${Math.max(8, Math.min(x ?? left, innerWidth - tip.offsetWidth - 24))}px`;
    tip.style.top = `${bottom + 8 + tip.offsetHeight < innerHeight ? bottom + 8 : top - tip.offsetHeight - 8}px`;
  }

  addEventListener("pointermove", (event) => show(event.target, event.clientX));
  addEventListener("pointerdown", (event) => show(event.target, event.clientX));
  addEventListener("focusin", (event) => show(event.target));
  addEventListener("focusout", () => show(null));
  addEventListener("scroll", () => show(document.activeElement));
  addEventListener("keydown", (event) => {
    if (event.key === "Escape") show(null);
  });
}
