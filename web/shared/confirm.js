// Says what will happen, before something that cannot be undone.

import { bullets, h } from "./dom.js";
import { mustWait } from "./intent.js";

/**
 * @param {{question: string, items?: string[], effect: string, verb: string}} words
 * @returns {Promise<boolean>} Whether to go ahead.
 */
export async function confirmed({ question, items = [], effect, verb }) {
  if (mustWait() || document.querySelector("dialog")) return false;
  const dialog = h("dialog", { class: "card stack", "aria-labelledby": "question" });
  dialog.append(
    h("h2", { id: "question" }, question),
    ...(items.length ? [bullets(items)] : []),
    h("p", { class: "soft" }, effect),
    h(
      "div",
      { class: "row" },
      // The safe answer has the focus, so that a second Enter does nothing.
      h("button", { id: "go-back", autofocus: true, onclick: () => dialog.close() }, "Go back"),
      h("button", { id: "confirm", class: "primary", onclick: () => dialog.close("yes") }, verb),
    ),
  );
  const leave = () => dialog.close();
  addEventListener("hashchange", leave);
  document.body.appendChild(dialog).showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve));
  removeEventListener("hashchange", leave);
  dialog.remove();
  return dialog.returnValue === "yes";
}
