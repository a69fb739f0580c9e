// Kits, to read. A kit has no stock of its own, so its page is its recipe.

import { gather, get } from "./api.js";
import { h, notice, number } from "./dom.js";
import { summary } from "./lists.js";
import { card, figure, heading, link, table } from "./parts.js";
import { asProblem } from "./request.js";

/** @typedef {import("./api.js").Schemas} Schemas */

/** @param {string} sku */
export const kitOrNull = (sku) =>
  get("/v1/kits/{sku}", { sku }).catch((error) => {
    if (asProblem(error).status === 404) return null;
    throw error;
  });

/** @param {Schemas["Kit"]} kit */
export async function kitPage({ sku, components }) {
  const { data } = await get("/v1/availability", { sku: [sku, ...components.map((component) => component.sku)] });
  const available = (/** @type {string} */ wanted) => data.find((entry) => entry.sku === wanted)?.available ?? 0;
  /** @type {import("./parts.js").Column<Schemas["Component"]>[]} */
  const columns = [
    ["SKU", ({ sku }) => link("stock", sku)],
    figure("In one kit", "quantity"),
    ["Available", ({ sku }) => number(available(sku)), "figure"],
  ];
  return [
    heading("Kit", h("code", { class: "soft" }, sku)),
    notice(
      available(sku) ? "good" : "warn",
      `${number(available(sku))} can be sold now. The scarcest component decides.`,
    ),
    card("Components", table("Components", columns, components)),
  ];
}

/** There is no card if no kit uses it. @param {string} sku */
export async function kitsCard(sku) {
  const { rows } = await gather((after) => get("/v1/kits", { limit: 1000, after }));
  const kits = rows.filter(({ components }) => components.some((component) => component.sku === sku));
  /** @type {import("./parts.js").Column<Schemas["Kit"]>[]} */
  const columns = [
    ["Kit", (kit) => link("stock", kit.sku)],
    ["Made of", ({ components }) => summary({ lines: components })],
  ];
  return kits.length > 0 && card("Kits that use it", table("Kits", columns, kits));
}
