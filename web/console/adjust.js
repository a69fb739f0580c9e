import { call, get, path } from "./api.js";
import { h, number } from "./dom.js";
import { field, form, select } from "./parts.js";

/** @param {import("./api.js").Stock} stock @param {(message: string) => void} reload */
export async function adjustForm({ sku, locations: levels }, reload) {
  /** @type {import("./api.js").Page<{location: string}>} */
  const known = await get("/locations", { limit: "1000" });
  const locations = new Set([...levels, ...known.data].map(({ location }) => location));
  const submit = async (/** @type {FormData} */ values, /** @type {string} */ id) => {
    const location = String(values.get("location"));
    const units = Number(values.get("units"));
    // A count says what the operator saw, so that it cannot erase a shipment made since this page loaded.
    const expected = levels.find((level) => level.location === location)?.on_hand ?? 0;
    const change = values.get("kind") === "count" ? { count: units, expected } : { delta: units };
    const body = { lines: [{ sku, location, ...change }], reason: values.get("reason") || undefined };
    const [line] = (await call("PUT", path`/adjustments/${id}`, body)).lines;
    reload(`On hand at ${location} went from ${number(line.before)} to ${number(line.on_hand)}.`);
  };
  return form(
    submit,
    field(
      "Change",
      select("kind", [
        ["delta", "Add or remove"],
        ["count", "Set to a count"],
      ]),
    ),
    field("Units", h("input", { name: "units", type: "number", required: true, step: 1 })),
    field(
      "Location",
      select(
        "location",
        [...locations].map((location) => [location, location]),
      ),
    ),
    field("Reason (optional)", h("input", { name: "reason" })),
    h("button", { id: "adjust", class: "primary" }, "Apply"),
  );
}
