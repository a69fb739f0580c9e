import { get, put } from "./api.js";
import { h, number } from "./dom.js";
import { field, select, textOf } from "./fields.js";
import { writeForm } from "./forms.js";
import { asProblem } from "./request.js";
import { objection } from "./words.js";

/** @typedef {import("./api.js").Schemas["Stock"]} Stock */

const KINDS = [
  ["delta", "Add or remove"],
  ["count", "Set to a count"],
];

/** @param {Stock} stock @param {string} location */
const onHand = (stock, location) => stock.locations.find((level) => level.location === location)?.on_hand ?? 0;

/** @param {import("./parts.js").Context} context @param {Stock} stock @param {string[]} locations */
export function adjustForm(context, stock, locations) {
  const { sku } = stock;
  /** What the operator has been shown. A count says so, and then cannot erase a shipment that they have not seen. */
  let seen = stock;

  /** @param {unknown} error @param {string} location @returns {Promise<never>} */
  async function catchUp(error, location) {
    if (asProblem(error).body.code !== "stale_count") throw error;
    const before = number(onHand(seen, location));
    seen = await get("/v1/stock/{sku}", { sku });
    const change = `on hand at ${location} has gone from ${before} to ${number(onHand(seen, location))}`;
    throw objection(`The count was not saved, because ${change}. If your count is still right, apply it again.`);
  }

  /** @param {FormData} values @returns {import("./forms.js").Write} */
  function plan(values) {
    const location = String(values.get("location"));
    const units = Number(values.get("units"));
    const isCount = values.get("kind") === "count";
    if (isCount && units < 0) throw objection("A count cannot be below zero.");
    if (!isCount && !units) throw objection("Enter the units to add, or a negative number to remove some.");
    const change = isCount ? { count: units, expected: onHand(seen, location) } : { delta: units };
    const body = { lines: [{ sku, location, ...change }], reason: textOf(values, "reason") };
    return {
      what: `the adjustment of ${sku}`,
      async send(id) {
        const { lines } = await put("/v1/adjustments/{id}", { id }, { body }).catch((error) =>
          catchUp(error, location),
        );
        return `On hand at ${location} went from ${number(lines[0].before ?? 0)} to ${number(lines[0].on_hand)}.`;
      },
    };
  }

  const choices = [...new Set([...stock.locations.map(({ location }) => location), ...locations])];
  return writeForm(
    context,
    plan,
    field("Change", select("kind", KINDS)),
    field("Units", h("input", { name: "units", type: "number", required: true, step: 1 })),
    field(
      "Location",
      select(
        "location",
        choices.map((location) => [location, location]),
      ),
    ),
    field("Reason (optional)", h("input", { name: "reason" })),
    h("button", { id: "adjust", class: "primary" }, "Apply"),
  );
}
