// The list of SKUs.

import { get } from "./api.js";
import { badge, h } from "./dom.js";
import { field, filters } from "./forms.js";
import { pagedTable } from "./paged.js";
import { figure, heading, link } from "./parts.js";

/** @typedef {import("./api.js").Schemas} Schemas */
/** @typedef {Schemas["Stock"] | Schemas["Level"]} Totals */

/** @type {import("./parts.js").Column<Totals>[]} */
export const TOTALS = [
  figure("Available", "available"),
  figure("On hand", "on_hand"),
  figure("Held", "held"),
  figure("Committed", "committed"),
];

/** @param {Totals} totals */
export function stockBadge({ available, shortfall }) {
  if (shortfall) return badge("bad", `short by ${shortfall}`);
  return available ? badge("good", "in stock") : badge("warn", "sold out");
}

export async function locationIds() {
  const { data } = await get("/v1/locations", { limit: 1000 });
  return data.map(({ location }) => location);
}

/** @param {import("./parts.js").Context} context */
export async function stockPage({ query }) {
  const prefix = query.get("prefix") ?? undefined;
  /** @type {import("./parts.js").Column<Schemas["Stock"]>[]} */
  const columns = [["SKU", ({ sku }) => link("stock", sku)], ["State", stockBadge], ...TOTALS];
  const whenEmpty = prefix ? `No SKU starts with “${prefix}”` : "There is no stock yet. Import a CSV file to add some.";
  return [
    heading("Stock"),
    filters("stock", field("SKU starts with", h("input", { name: "prefix", type: "search", value: prefix }))),
    h(
      "div",
      { class: "card" },
      await pagedTable("Stock", columns, whenEmpty, (after) => get("/v1/stock", { prefix, after })),
    ),
  ];
}
