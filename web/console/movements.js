// Movements: as a SKU's chart and list, and as the history of a reservation or an order.

import { get, path } from "./api.js";
import { chart } from "./chart.js";
import { empty, h } from "./dom.js";
import { card, link, pagedTable, signed, table, time, timeText } from "./parts.js";

const CHARTED = 200;
const HISTORY_PER_SKU = 200;
const RESERVATION_CAUSES = ["hold", "change", "cancel", "expire"];
const ORDER_CAUSES = ["confirm", "ship", "order_cancel", "return"];

/** @typedef {import("./api.js").Movement} Movement */

/** @type {import("./parts.js").Column<Movement>[]} */
const WHAT = [
  ["When", ({ at }) => time(at)],
  ["Cause", ({ cause }) => cause.replace("_", " ")],
];

/** @type {import("./parts.js").Column<Movement>[]} */
const EFFECT = [
  ["Location", ({ location }) => location],
  ["Key", ({ key }) => key ?? "–"],
  ["On hand", ({ change }) => signed(change.on_hand), "figure"],
  ["Held", ({ change }) => signed(change.held), "figure"],
  ["Committed", ({ change }) => signed(change.committed), "figure"],
];

/** @param {Movement} movement */
function source({ cause, ref }) {
  if (!ref) return "–";
  if (RESERVATION_CAUSES.includes(cause)) return link("reservations", ref);
  return ORDER_CAUSES.includes(cause) ? link("orders", ref) : h("span", { class: "id" }, ref);
}

/** Walks back from today's totals, since a movement records only its own location's level. @param {import("./api.js").Stock} stock */
async function movementChart(stock) {
  /** @type {import("./api.js").Page<Movement>} */
  const page = await get(path`/stock/${stock.sku}/movements`, { limit: String(CHARTED) });
  const movements = page.data.filter(({ version }) => version <= stock.version);
  if (!movements.length) return empty("Nothing has moved yet");
  const totals = (/** @type {keyof import("./api.js").Figures} */ name) => {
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

/** @param {import("./api.js").Stock} stock */
export async function movementCards(stock) {
  const [plot, list] = await Promise.all([
    movementChart(stock),
    pagedTable("Movements", [...WHAT, ["For", source], ...EFFECT], "Nothing has moved yet", (after) =>
      get(path`/stock/${stock.sku}/movements`, { limit: "20", after }),
    ),
  ]);
  return [card("Units after each movement", plot), card("Movements", list)];
}

/** @param {{id: string, lines: import("./api.js").Line[]}} owner A reservation or an order. */
export async function historyCard({ id, lines }) {
  const ofSku = async (/** @type {string} */ sku) => {
    /** @type {import("./api.js").Page<Movement>} */
    const page = await get(path`/stock/${sku}/movements`, { ref: id, limit: String(HISTORY_PER_SKU) });
    return page.data.reverse().map((movement) => ({ ...movement, sku }));
  };
  const movements = (await Promise.all([...new Set(lines.map(({ sku }) => sku))].map(ofSku))).flat();
  movements.sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
  /** @type {import("./parts.js").Column<Movement & {sku: string}>[]} */
  const columns = [...WHAT, ["SKU", ({ sku }) => link("stock", sku)], ...EFFECT];
  return card("History", movements.length ? table("History", columns, movements) : empty("No units moved"));
}
