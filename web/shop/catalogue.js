import { setQuantity } from "./checkout.js";
import { badge, empty, h } from "./dom.js";
import { artwork, idFor, price } from "./product.js";
import { inCart, live } from "./store.js";

const FEW = 25;

/** @param {number | null | undefined} available */
function stockBadge(available) {
  if (typeof available !== "number") return null;
  if (available === 0) return badge("bad", "Sold out");
  return available <= FEW ? badge("warn", `${available} left`) : badge("good", "In stock");
}

/** @param {import("./store.js").Product} product */
function card(product) {
  const { sku, name, blurb, price_cents, max_per_customer } = product;
  const available = live.available.get(sku);
  const isClosed = () => available === 0 || price_cents === null || inCart(sku) >= (max_per_customer ?? Infinity);
  const add = () => isClosed() || setQuantity(sku, inCart(sku) + 1);
  return h(
    "li",
    { class: "card product", "data-sku": sku },
    artwork(product),
    max_per_customer ? h("span", { class: "badge flag" }, `${max_per_customer} per customer`) : null,
    h("div", { class: "row apart" }, h("h2", {}, name), h("span", { class: "amount" }, price([{ sku, quantity: 1 }]))),
    h("p", { class: "soft" }, blurb),
    h(
      "div",
      { class: "row apart" },
      h("span", {}, stockBadge(available)),
      h(
        "button",
        { id: idFor("add", sku), "data-repeats": true, "aria-disabled": String(isClosed()), onclick: add },
        inCart(sku) ? `${inCart(sku)} in cart${isClosed() ? "" : " · Add"}` : "Add to cart",
        h("span", { class: "unseen" }, `: ${name}`),
      ),
    ),
  );
}

export function catalogue() {
  return [
    h(
      "div",
      { class: "hero" },
      h("h1", {}, "Small runs of useful things"),
      h("p", { class: "soft" }, "Whatever you take to the checkout is set aside for you while you pay."),
    ),
    live.products.length
      ? h("ul", { class: "products" }, live.products.map(card))
      : empty("The shelves are empty", "Add stock in Earmark’s console, then reload this page."),
  ];
}
