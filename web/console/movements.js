// Movements: as a SKU's chart and list, and as the history of a reservation or an order.

import { gather, get } from "./api.js";
import { chart } from "./chart.js";
import { empty, h, number } from "./dom.js";
import { pagedTable } from "./paged.js";
import { card, link, signed, table, time, timeText } from "./parts.js";

const CHARTED = 200;
const HISTORY_PER_SKU = 200;
const RESERVATION_CAUSES = ["hold", "change", "cancel", "expire"];
const ORDER_CAUSES = ["confirm", "ship", "order_cancel", "return"];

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
  ["What", causeText],
];

/** @type {import("./parts.js").Column<Movement>[]} */
const EFFECT = [
  ["Location", ({ location }) => location],
  ["Key", ({ key }) => key ?? "–"],
  effectOn("On hand", "on_hand"),
  effectOn("Held", "held"),
  effectOn("Committed", "committed"),
];

/** @param {Movement} movement */
function source({ cause, ref }) {
  if (!ref) return "–";
  if (RESERVATION_CAUSES.includes(cause)) return link("reservations", ref);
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

/** @param {{id: string, lines: {sku: string}[]}} owner A reservation or an order. */
export async function historyCard({ id, lines }) {
  const ofSku = async (/** @type {string} */ sku) => {
    // One request searches only so far back. The hold is where a history begins.
    const { rows } = await gather(
      (after) => get("/v1/stock/{sku}/movements", { sku, ref: id, limit: HISTORY_PER_SKU, after }),
      (rows) => rows.some(({ cause }) => cause === "hold"),
    );
    return rows.reverse().map((movement) => ({ ...movement, sku }));
  };
  const movements = (await Promise.all([...new Set(lines.map(({ sku }) => sku))].map(ofSku))).flat();
  movements.sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
  /** @type {import("./parts.js").Column<Movement & {sku: string}>[]} */
  const columns = [...WHAT, ["SKU", ({ sku }) => link("stock", sku)], ...EFFECT];
  return card("History", movements.length ? table("History", columns, movements) : empty("No units moved"));
}
