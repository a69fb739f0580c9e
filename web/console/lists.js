// The lists of reservations and of orders.

import { get, path } from "./api.js";
import { h } from "./dom.js";
import { field, filters, form, heading, link, pagedTable, select, stateBadge, time } from "./parts.js";

const LINES_SHOWN = 3;

/** @typedef {import("./api.js").Named & {lines: import("./api.js").Line[]}} Row */

/** @param {Row} row */
function summary({ lines }) {
  const shown = lines.slice(0, LINES_SHOWN).map(({ sku, quantity }) => `${quantity} × ${sku}`);
  return shown.join(", ") + (lines.length > LINES_SHOWN ? ` and ${lines.length - LINES_SHOWN} more` : "");
}

/**
 * @template {Row} T
 * @param {"reservations" | "orders"} section @param {string} title @param {URLSearchParams} query
 * @param {HTMLElement} stateFilter @param {(row: T) => string} stateOf
 */
async function listPage(section, title, query, stateFilter, stateOf) {
  /** @type {import("./parts.js").Column<T>[]} */
  const columns = [
    ["ID", ({ id }) => link(section, id)],
    ["State", (row) => stateBadge(stateOf(row))],
    ["Lines", summary],
    ["Customer", ({ customer }) => customer ?? "–"],
    ["Created", ({ created_at }) => time(created_at)],
  ];
  const text = (/** @type {string} */ name) => h("input", { name, value: query.get(name) });
  const open = (/** @type {FormData} */ values) =>
    (location.hash = path`#/${section}/${String(values.get("id")).trim()}`);
  const fetchPage = (/** @type {string | null} */ after) =>
    get(`/${section}`, { ...Object.fromEntries(query), limit: "25", after });
  return [
    heading(title),
    h(
      "div",
      { class: "finders" },
      form(open, field("ID", h("input", { name: "id", required: true })), h("button", { id: "look-up" }, "Look up")),
      filters(section, field("SKU", text("sku")), field("Customer", text("customer")), field("State", stateFilter)),
    ),
    h(
      "div",
      { class: "card" },
      await pagedTable(title, columns, query.size ? `No ${section} match` : `No ${section} yet`, fetchPage),
    ),
  ];
}

/** @param {import("./parts.js").Context} context */
export function reservationsPage({ query }) {
  const states = ["", "held", "confirmed", "cancelled", "expired", "refused"];
  const filter = select(
    "state",
    states.map((state) => [state, state || "any"]),
    query.get("state"),
  );
  return listPage(
    "reservations",
    "Reservations",
    query,
    filter,
    (/** @type {import("./api.js").Reservation} */ row) => row.state,
  );
}

/** @param {import("./parts.js").Context} context */
export function ordersPage({ query }) {
  const filter = select(
    "open",
    [
      ["", "any"],
      ["true", "open"],
      ["false", "closed"],
    ],
    query.get("open"),
  );
  return listPage("orders", "Orders", query, filter, (/** @type {import("./api.js").Order} */ row) =>
    row.open ? "open" : "closed",
  );
}
