// Drops a click that was not aimed at the control that it lands on: the second half of a double click, or a click on
// something that a redraw has only just put under the pointer. Moving the pointer shows a new aim, and ends the wait.
//
// A button that is meant to be pressed again and again, as "+" is, says so with `data-repeats`.

/** Longer than a slow double click, and about the time that it takes to notice a change. */
const SETTLE_MS = 600;
/** How far a finger strays in a double tap. */
const STRAY_PX = 24;

/** Where the pointer came to rest, and from when a click near there counts. */
let rest = { x: -Infinity, y: -Infinity, armedAt: 0 };
/** @type {{x: number, y: number, control: Element | null} | null} */
let pointer = null;

/** @param {unknown} target */
const controlOf = (target) => (target instanceof Element ? target.closest("button, a, label") : null);

/** @param {MouseEvent} event */
function follow({ clientX: x, clientY: y, target }) {
  const hasLeft = Math.hypot(x - rest.x, y - rest.y) > STRAY_PX;
  if (hasLeft) rest = { x, y, armedAt: 0 };
  pointer = { x, y, control: controlOf(target) };
}

const controlUnderPointer = () => pointer && controlOf(document.elementFromPoint(pointer.x, pointer.y));

function noticeRedraw() {
  const control = controlUnderPointer();
  if (control && control !== pointer?.control) rest.armedAt = performance.now() + SETTLE_MS;
  if (pointer) pointer.control = control;
}

/** @param {MouseEvent} event */
function judge(event) {
  const control = controlOf(event.target);
  // A key makes a click with no count, and a label passes its own on to its field.
  if (!event.detail || event.target instanceof HTMLInputElement) return;
  follow(event);
  if (!control) return;
  if (event.timeStamp < rest.armedAt) {
    event.preventDefault();
    event.stopPropagation();
  } else if (!control.matches("[data-repeats], label")) {
    rest.armedAt = event.timeStamp + SETTLE_MS;
  }
}

addEventListener("pointermove", follow);
addEventListener("scroll", () => {
  if (pointer) pointer.control = controlUnderPointer();
});
addEventListener("click", judge, { capture: true });
addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter") event.preventDefault();
});
new MutationObserver(noticeRedraw).observe(document.body, { childList: true, characterData: true, subtree: true });
