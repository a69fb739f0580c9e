// How a product is shown, wherever it appears.

import { h } from "./dom.js";
import { live } from "./store.js";

const ARTWORK = ["mug", "cap", "tote", "notebook", "bottle", "print"];
const dollars = new Intl.NumberFormat("en", { style: "currency", currency: "USD" });

/** @typedef {import("./store.js").Product} Product */
/** @typedef {import("./store.js").Line} Line */

/** @param {string} sku @returns {Product} */
export const productOf = (sku) =>
  live.products.find((product) => product.sku === sku) ?? { sku, name: sku, limited: false };

/** @param {Product} product */
export function artwork({ art = "" }) {
  const name = ARTWORK.includes(art) ? art : "parcel";
  return h("img", { class: `art ${name}`, src: `/art/${name}.svg`, alt: "", width: 240, height: 180 });
}

/** @param {Line[]} lines */
export function price(lines) {
  const cents = lines.reduce((sum, { sku, quantity }) => sum + (productOf(sku).price_cents ?? 0) * quantity, 0);
  return cents ? dollars.format(cents / 100) : "Free";
}

/** @param {Line} line @param {...import("./dom.js").Child} details */
export function lineItem(line, ...details) {
  const product = productOf(line.sku);
  return h(
    "li",
    { class: "line", "data-sku": line.sku },
    artwork(product),
    h(
      "div",
      { class: "stack tight" },
      h("p", { class: "row apart" }, h("strong", {}, product.name), h("span", { class: "amount" }, price([line]))),
      ...details,
    ),
  );
}

/** @param {Line[]} lines */
export const total = (lines) =>
  h("p", { class: "row apart total" }, h("span", {}, "Total"), h("span", {}, price(lines)));
