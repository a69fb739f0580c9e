// One SKU: the answer to "why can't I sell this?".

import { adjustForm } from "./adjust.js";
import { get, path } from "./api.js";
import { h, notice, number, tiles } from "./dom.js";
import { movementCards } from "./movements.js";
import { card, figure, heading, link, metadataText, needs, pagedTable, table, time } from "./parts.js";
import { TOTALS, stockBadge } from "./stock.js";

/** @typedef {import("./api.js").Stock} Stock */

/** Says in words where the units that cannot be sold are. @param {Stock} stock */
function diagnosis({ available, on_hand, held, committed, shortfall, locations }) {
  const sum = (/** @type {"safety_stock" | "available"} */ name) =>
    locations.reduce((total, level) => total + level[name], 0);
  /** @type {[number, string][]} */
  const claims = [
    [held, "held in checkouts"],
    [committed, "sold and not yet shipped"],
    [sum("safety_stock"), "kept back as safety stock"],
    [sum("available") - available, "at locations that sell only when a cart names them"],
  ];
  const reasons = claims.filter(([units]) => units > 0).map(([units, where]) => `${number(units)} ${where}`);
  const shelf = on_hand ? `There ${on_hand === 1 ? "is" : "are"} ${number(on_hand)} on hand` : "Nothing is on hand";
  return notice(
    shortfall ? "bad" : available ? "good" : "warn",
    h("strong", {}, available ? `${number(available)} can be sold now. ` : "None can be sold now. "),
    reasons.length ? `${shelf}, with ${new Intl.ListFormat("en").format(reasons)}.` : `${shelf}.`,
    shortfall > 0 && ` Holds and orders exceed the shelf by ${number(shortfall)}: restock, or cancel some.`,
  );
}

/**
 * @template {import("./api.js").OrderLine | import("./api.js").Line} L
 * @param {string} sku @param {L[]} lines @param {(line: L) => number} units
 */
const unitsOf = (sku, lines, units) =>
  number(lines.reduce((sum, line) => sum + (line.sku === sku ? units(line) : 0), 0));

/** @param {string} sku */
function holds(sku) {
  /** @type {import("./parts.js").Column<import("./api.js").Reservation>[]} */
  const columns = [
    ["Reservation", ({ id }) => link("reservations", id)],
    ["Customer", ({ customer }) => customer ?? "–"],
    ["Expires", ({ expires_at }) => time(expires_at)],
    ["Units", ({ lines }) => unitsOf(sku, lines, (line) => line.quantity), "figure"],
  ];
  return pagedTable("Holds", columns, "Nobody holds it", (after) =>
    get("/reservations", { sku, state: "held", limit: "10", after }),
  );
}

/** @param {string} sku */
function openOrders(sku) {
  /** @type {import("./parts.js").Column<import("./api.js").Order>[]} */
  const columns = [
    ["Order", ({ id }) => link("orders", id)],
    ["Customer", ({ customer }) => customer ?? "–"],
    ["Placed", ({ created_at }) => time(created_at)],
    ["To ship", ({ lines }) => unitsOf(sku, lines, (line) => line.quantity - line.shipped - line.cancelled), "figure"],
  ];
  return pagedTable("Open orders", columns, "No order is waiting for it", (after) =>
    get("/orders", { sku, open: "true", limit: "10", after }),
  );
}

/** @param {import("./parts.js").Context} context */
export async function skuPage({ id: sku, reload }) {
  /** @type {Stock} */
  const stock = await get(path`/stock/${sku}`);
  const [item, holdTable, orderTable, adjust, movements] = await Promise.all([
    get(path`/items/${sku}`),
    holds(sku),
    openOrders(sku),
    adjustForm(stock, reload),
    movementCards(stock),
  ]);
  /** @type {import("./parts.js").Column<import("./api.js").Level>[]} */
  const levels = [
    ["Location", (level) => level.location],
    ...TOTALS,
    figure("Safety stock", "safety_stock"),
    figure("Backorder limit", "backorder_limit"),
  ];
  const metadata = metadataText(item.metadata);
  return [
    heading(item.name || sku, h("code", { class: "soft" }, sku), stockBadge(stock)),
    diagnosis(stock),
    tiles([
      { label: "Available", value: number(stock.available), note: "can be reserved" },
      { label: "On hand", value: number(stock.on_hand), note: "on the shelves" },
      { label: "Held", value: number(stock.held), note: "in checkouts" },
      { label: "Committed", value: number(stock.committed), note: "sold, not shipped" },
    ]),
    card("Levels by location", table("Levels", levels, stock.locations)),
    card("Who holds it", holdTable),
    card("Open orders", orderTable),
    card("Adjust or count", needs("stock", adjust)),
    ...movements,
    metadata && card("Metadata", metadata),
  ];
}
