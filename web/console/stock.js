// The list of SKUs.

import { get } from "./api.js";
import { badge, h } from "./dom.js";
import { field, figure, filters, heading, link, pagedTable } from "./parts.js";

/** @type {import("./parts.js").Column<import("./api.js").Totals>[]} */
export const TOTALS = [
  figure("Available", "available"),
  figure("On hand", "on_hand"),
  figure("Held", "held"),
  figure("Committed", "committed"),
];

/** @param {import("./api.js").Totals} totals */
export function stockBadge({ available, shortfall }) {
  if (shortfall) return badge("bad", `short by ${shortfall}`);
  return available ? badge("good", "in stock") : badge("warn", "sold out");
}

/** @param {import("./parts.js").Context} context */
export async function stockPage({ query }) {
  const prefix = query.get("prefix");
  /** @type {import("./parts.js").Column<import("./api.js").Stock>[]} */
  const columns = [["SKU", ({ sku }) => link("stock", sku)], ["State", stockBadge], ...TOTALS];
  const whenEmpty = prefix ? `No SKU starts with “${prefix}”` : "There is no stock yet. Import a CSV file to add some.";
  return [
    heading("Stock"),
    filters("stock", field("SKU starts with", h("input", { name: "prefix", type: "search", value: prefix }))),
    h(
      "div",
      { class: "card" },
      await pagedTable("Stock", columns, whenEmpty, (after) => get("/stock", { prefix, after })),
    ),
  ];
}
