// Movements: all of them, as a SKU's chart and list, and as the history of a reservation or an order.

import { gather, get } from "./api.js";
import { chart } from "./chart.js";
import { empty, h, notice, number } from "./dom.js";
import { choiceFilter, field, textFilter } from "./fields.js";
import { filters } from "./forms.js";
import { pagedTable } from "./paged.js";
import { card, heading, link, signed, table, time, timeText } from "./parts.js";
import { locationFilter } from "./stock.js";

const CHARTED = 200;
const RESERVATION_CAUSES = ["hold", "change", "cancel", "expire"];
const ORDER_CAUSES = ["confirm", "ship", "order_cancel", "return", "order", "order_change", "found"];
const INBOUND_CAUSES = ["inbound", "transfer", "receive"];

/** @typedef {import("./api.js").Schemas} Schemas */
/** @typedef {Schemas["Movement"]} Movement */

/** @type {Record<Schemas["Cause"], string>} */
const CAUSES = {
  hold: "Held",
  change: "Hold changed",
  cancel: "Hold cancelled",
  expire: "Hold expired",
  confirm: "Ordered",
  ship: "Shipped",
  order_cancel: "Cancelled from the order",
  return: "Returned to stock",
  delta: "Added or removed",
  count: "Counted",
  policy: "Policy changed",
  order: "Ordered directly",
  order_change: "Order changed",
  found: "Found on the shelf",
  inbound: "Inbound made or changed",
  transfer: "Sent to another location",
  receive: "Received",
};

/** @param {Movement} movement */
const causeText = ({ cause, change }) =>
  cause === "return" && !change.on_hand ? "Returned as damaged, so not restocked" : CAUSES[cause];

/**
 * A figure's change, and what that left at the location.
 * @param {string} title @param {keyof Schemas["Figures"]} name @returns {import("./parts.js").Column<Movement>}
 */
const effectOn = (title, name) => [
  title,
  ({ change, after }) => [
    change[name] !== 0 && `${signed(change[name])} → `,
    h("span", { class: "soft" }, number(after[name])),
  ],
  "figure",
];

/** @type {import("./parts.js").Column<Movement>[]} */
const WHAT = [
  ["When", ({ at }) => time(at)],
  ["What", (movement) => [causeText(movement), movement.reason && h("div", { class: "soft" }, movement.reason)]],
];

/** @type {import("./parts.js").Column<Movement>[]} */
const EFFECT = [
  ["Location", ({ location }) => location],
  ["By", ({ key, actor }) => actor ?? key ?? "–"],
  effectOn("On hand", "on_hand"),
  effectOn("Held", "held"),
  effectOn("Committed", "committed"),
];

/** @param {Movement} movement */
function source({ cause, ref }) {
  if (!ref) return "–";
  if (RESERVATION_CAUSES.includes(cause)) return link("reservations", ref);
  if (INBOUND_CAUSES.includes(cause)) return link("inbounds", ref);
  return ORDER_CAUSES.includes(cause) ? link("orders", ref) : h("span", { class: "id" }, ref);
}

/** Walks back from today's totals, since a movement records only its own location's level. @param {Schemas["Stock"]} stock */
async function movementChart(stock) {
  const page = await get("/v1/stock/{sku}/movements", { sku: stock.sku, limit: CHARTED });
  const movements = page.data.filter(({ version }) => version <= stock.version);
  if (!movements.length) return empty("Nothing has moved yet");
  const totals = (/** @type {keyof Schemas["Figures"]} */ name) => {
    const values = [stock[name]];
    for (const { change } of movements) values.unshift(values[0] - change[name]);
    return values;
  };
  return chart({
    label: "Units on hand, held and committed after each movement. The movements are listed below.",
    kind: "steps",
    slots: movements.length + 1,
    ticks: [timeText(movements[movements.length - 1].at), "now"],
    series: [
      { name: "On hand", colour: "teal", values: totals("on_hand") },
      { name: "Held", colour: "amber", values: totals("held") },
      { name: "Committed", colour: "violet", values: totals("committed") },
    ],
  });
}

/** @param {Schemas["Stock"]} stock */
export async function movementCards(stock) {
  const [plot, list] = await Promise.all([
    movementChart(stock),
    pagedTable("Movements", [...WHAT, ["For", source], ...EFFECT], "Nothing has moved yet", (after) =>
      get("/v1/stock/{sku}/movements", { sku: stock.sku, limit: 20, after }),
    ),
  ]);
  return [card("Units after each movement", plot), card("Movements", list)];
}

/** @type {import("./parts.js").Column<Movement & {sku: string}>} */
const SKU = ["SKU", ({ sku }) => link("stock", sku)];

/** @param {{id: string, lines: {sku: string}[]}} owner A reservation or an order. */
export async function historyCard({ id, lines }) {
  const ofSku = async (/** @type {string} */ sku) => {
    // One request searches only so far back, so go on to where the history begins.
    const hasBeginning = (/** @type {Movement[]} */ rows) =>
      rows.some(({ cause }) => cause === "hold" || cause === "order");
    const { rows, next } = await gather(
      (after) => get("/v1/stock/{sku}/movements", { sku, ref: id, limit: 200, after }),
      hasBeginning,
    );
    return { rows: rows.reverse().map((movement) => ({ ...movement, sku })), isCut: next && !hasBeginning(rows) };
  };
  const parts = await Promise.all([...new Set(lines.map(({ sku }) => sku))].map(ofSku));
  const rows = parts.flatMap((part) => part.rows).sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
  const isCut = parts.some((part) => part.isCut);
  return card(
    "History",
    isCut && notice("warn", "The earliest part of this history is too far back to be searched here."),
    rows.length > 0 ? table("History", [...WHAT, SKU, ...EFFECT], rows) : !isCut && empty("No units moved"),
  );
}

/** The start of a day that a date field names, in this browser's time. @param {string | null} date @param {number} daysLater */
function midnight(date, daysLater) {
  const start = new Date(`${date}T00:00`);
  start.setDate(start.getDate() + daysLater);
  return start.toJSON() ?? undefined;
}

/** @param {import("./parts.js").Context} context */
export async function movementsPage({ query }) {
  const period = { from: midnight(query.get("from"), 0), to: midnight(query.get("to"), 1) };
  const whenEmpty = query.size ? "No movements match" : "Nothing has moved yet";
  const rows = await pagedTable("Movements", [...WHAT, SKU, ["For", source], ...EFFECT], whenEmpty, (after) =>
    get("/v1/movements", { ...Object.fromEntries(query), ...period, limit: 50, after }),
  );
  const date = (/** @type {string} */ label, /** @type {string} */ name) =>
    field(label, h("input", { name, type: "date", value: query.get(name) }));
  return [
    heading("Movements"),
    filters(
      "movements",
      textFilter("SKU", "sku", query),
      await locationFilter(query),
      choiceFilter("What", "cause", Object.entries(CAUSES), query),
      date("From", "from"),
      date("To", "to"),
    ),
    h("div", { class: "card" }, rows),
  ];
}
