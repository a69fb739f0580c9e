// The answer to "why can't I sell this?", in words.

import { bullets, h, inWords, notice, number } from "./dom.js";
import { day, link } from "./parts.js";

/** @typedef {import("./api.js").Schemas} Schemas */

/** @param {Schemas["Stock"]} stock @param {"safety_stock" | "backorder_limit" | "available"} name */
const sum = ({ locations }, name) => locations.reduce((total, level) => total + level[name], 0);

/** Where the units that cannot be sold are. @param {Schemas["Stock"]} stock */
function whereabouts(stock) {
  const { available, on_hand, held, committed, shortfall } = stock;
  /** @type {[number, string][]} */
  const claims = [
    [held, "held in checkouts"],
    [committed, "sold and not yet shipped"],
    [sum(stock, "safety_stock"), "kept back as safety stock"],
    [shortfall ? 0 : sum(stock, "available") - available, "at locations that sell only when a cart names them"],
  ];
  const reasons = claims.filter(([units]) => units > 0).map(([units, where]) => `${number(units)} ${where}`);
  const shelf = on_hand ? `There ${on_hand === 1 ? "is" : "are"} ${number(on_hand)} on hand` : "Nothing is on hand";
  return reasons.length ? `${shelf}, with ${inWords(reasons)}.` : `${shelf}.`;
}

/** @param {Schemas["Level"]} level */
function aboutLevel({ location, shortfall, backorder_limit, held, committed, on_hand }) {
  const backordered = Math.min(backorder_limit, Math.max(0, held + committed - on_hand));
  return [
    shortfall > 0 && `${location} is short by ${number(shortfall)}: restock it, or cancel some holds or orders.`,
    backorder_limit > 0 && `${location} may backorder ${number(backorder_limit)}, and has used ${number(backordered)}.`,
  ];
}

/** @param {Schemas["Limit"]} limit */
const aboutLimit = ({ id, max_per_customer }) =>
  `The limit ${id} allows one customer ${number(max_per_customer)}, and a cart must name its customer.`;

/** @param {Schemas["Stock"]} stock @param {{limits: Schemas["Limit"][], sellable?: boolean, drop?: string | null}} terms */
export function diagnosis(stock, { limits, sellable, drop }) {
  const { available, shortfall } = stock;
  const remarks = [
    sellable === false && "The item is marked as not for sale.",
    drop && ["It is sold only through the drop ", link("drops", drop), "."],
    stock.incoming > 0 && [
      h(
        "a",
        { href: `#/inbounds?${new URLSearchParams({ sku: stock.sku, open: "true" })}` },
        `${number(stock.incoming)} are on their way`,
      ),
      stock.expected_at ? `, and the next that is not yet promised is due on ${day(stock.expected_at)}.` : ".",
    ],
    ...stock.locations.flatMap(aboutLevel),
    ...limits.map(aboutLimit),
  ].filter(Boolean);
  return notice(
    shortfall ? "bad" : available ? "good" : "warn",
    h("strong", {}, available ? `${number(available)} can be sold now. ` : "None can be sold now. "),
    whereabouts(stock),
    remarks.length > 0 && bullets(remarks),
  );
}
