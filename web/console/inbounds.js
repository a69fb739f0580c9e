// Purchase orders and transfers: the list, and receiving one.

import { get, put } from "./api.js";
import { badge, h, number } from "./dom.js";
import { openFilter, textFilter } from "./fields.js";
import { filters, writeForm } from "./forms.js";
import { summary } from "./lists.js";
import { pagedTable } from "./paged.js";
import { card, day, facts, figure, heading, link, needs, stateBadge, table } from "./parts.js";
import { quantities } from "./quantities.js";
import { locationFilter } from "./stock.js";
import { lineText } from "./words.js";

/** @typedef {import("./api.js").Schemas["Inbound"]} Inbound */

/** @param {Inbound} inbound */
export const isLate = ({ open, expected_at }) => open && !!expected_at && Date.parse(expected_at) < Date.now();

/** @param {Inbound} inbound */
const inboundBadge = (inbound) =>
  isLate(inbound) ? badge("bad", "late") : stateBadge(inbound.open ? "open" : "closed");

/** @param {Inbound} inbound */
const stillToCome = ({ open, lines }) =>
  lines
    .map(({ sku, quantity, received }) => ({ sku, quantity: quantity - received }))
    .filter((line) => open && line.quantity > 0);

/** @type {import("./parts.js").Column<Inbound>[]} */
export const INBOUND_COLUMNS = [
  ["ID", ({ id }) => link("inbounds", id)],
  ["State", inboundBadge],
  ["To", ({ location }) => location],
  ["Expected", ({ expected_at }) => day(expected_at)],
  ["Still to come", (inbound) => summary({ lines: stillToCome(inbound) }) || "–"],
];

/** @param {import("./parts.js").Context} context */
export async function inboundsPage({ query }) {
  const [locations, rows] = await Promise.all([
    locationFilter(query),
    pagedTable("Inbounds", INBOUND_COLUMNS, query.size ? "No inbounds match" : "No inbounds yet", (after) =>
      get("/v1/inbounds", { ...Object.fromEntries(query), limit: 25, after }),
    ),
  ]);
  return [
    heading("Inbounds"),
    filters("inbounds", textFilter("SKU", "sku", query), locations, openFilter(query)),
    h("div", { class: "card" }, rows),
  ];
}

/** @param {import("./parts.js").Context} context @param {Inbound} inbound */
function receiveForm(context, inbound) {
  const { fields, chosen } = quantities(stillToCome(inbound));
  /** @returns {import("./forms.js").Write} */
  const plan = () => {
    const lines = chosen();
    return {
      what: `the receipt for ${inbound.id}`,
      warning: {
        question: "Receive these units?",
        items: lines.map(lineText),
        effect: `They go on the shelf at ${inbound.location}, first to those who have been waiting for them.`,
        verb: "Receive",
      },
      async send(id) {
        await put("/v1/inbounds/{id}/receipts/{receipt_id}", { id: inbound.id, receipt_id: id }, { body: { lines } });
        return "The receipt is recorded.";
      },
    };
  };
  return writeForm(
    context,
    plan,
    fields,
    h("div", { class: "row actions" }, h("button", { id: "receive", class: "primary" }, "Receive")),
  );
}

/** @param {import("./parts.js").Context} context */
export async function inboundPage(context) {
  const inbound = await get("/v1/inbounds/{id}", { id: context.id });
  /** @type {import("./parts.js").Column<Inbound["lines"][0]>[]} */
  const columns = [
    ["SKU", ({ sku }) => link("stock", sku)],
    figure("Expected", "quantity"),
    figure("Received", "received"),
    [inbound.open ? "Still to come" : "Written off", ({ quantity, received }) => number(quantity - received), "figure"],
  ];
  return [
    heading(inbound.from ? "Transfer" : "Inbound", h("code", { class: "soft" }, inbound.id), inboundBadge(inbound)),
    card(
      "Details",
      facts({
        ...(inbound.from && { From: inbound.from }),
        To: inbound.location,
        Expected: day(inbound.expected_at),
        "Sold before it arrives": inbound.presell ? "yes" : "no",
      }),
    ),
    card("Lines", table("Lines", columns, inbound.lines)),
    inbound.open && card("Receive", needs("stock", receiveForm(context, inbound))),
  ];
}
