import { h, notice } from "./dom.js";
import { lineItem, total } from "./product.js";
import { live } from "./store.js";

/** @type {Record<string, string>} */
const WHAT_HAPPENED = {
  twice: "The payment was announced twice, and both times Earmark answered with this one order.",
  late: "The payment came after the hold had expired. The items were still there, so Earmark took them again.",
};

/** @param {import("./store.js").Hold} hold A confirmed one. */
export function order({ reference, lines }) {
  return h(
    "div",
    { class: "receipt stack" },
    h("span", { class: "tick", "aria-hidden": "true" }, "✓"),
    h("h1", {}, "Thank you, it’s yours"),
    h("p", { class: "soft" }, "Order ", h("code", { id: "order-id" }, reference)),
    live.paidAs in WHAT_HAPPENED && notice("plain", WHAT_HAPPENED[live.paidAs]),
    h(
      "div",
      { class: "card stack" },
      h(
        "ul",
        { class: "lines" },
        lines.map((line) => lineItem(line, h("span", { class: "soft" }, `Quantity ${line.quantity}`))),
      ),
      total(lines),
    ),
    h("p", { class: "soft small" }, "Look this order up in Earmark’s console to see its history, or to ship it."),
    h("a", { href: "#/" }, "Back to the shop"),
  );
}
