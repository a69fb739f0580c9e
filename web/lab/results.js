// Shows a run, while it goes and once it is judged.

import { chart } from "./chart.js";
import { h, notice, number, tiles } from "./dom.js";

/** @typedef {{gate: number, ledger: number, failed: number, p50_ms: number | null, p99_ms: number | null}} Slot */
/** @typedef {{sold: number, unsold: number, oversold: number, lost_orders: number, lost_units: number}} Verdict */
/**
 * @typedef {object} Run
 * @property {{shoppers: number, units: number, seconds: number}} plan
 * @property {string} sku
 * @property {number} slot_ms
 * @property {Slot[]} slots
 * @property {[slot: number, action: string][]} marks
 * @property {Record<string, number>} endings
 * @property {Verdict | null} verdict
 * @property {string | null} error
 */

const ENDINGS = {
  bought: "bought",
  left: "held a unit and left",
  turned_away: "found it sold out",
  voided: "were accepted, then refused at payment",
  unanswered: "got no answer",
};

/** @param {Run} run */
export function verdictNotice({ plan, verdict, error }) {
  if (error) return notice("bad", `The run could not be judged: ${error}`);
  if (!verdict) return null;
  const { sold, oversold, lost_orders, lost_units } = verdict;
  if (oversold || lost_orders || lost_units) {
    return notice(
      "bad",
      h("strong", {}, "The shoppers and the ledger disagree. "),
      `Oversold: ${oversold}. Orders missing: ${lost_orders}. Units neither sold nor for sale: ${lost_units}.`,
    );
  }
  return notice(
    "good",
    h("strong", {}, "The shoppers and the ledger agree. "),
    `${number(sold)} of ${number(plan.units)} units sold, and every buyer’s order is in the ledger.`,
  );
}

/** @param {Run} run */
function figures({ plan, verdict, endings, slots }) {
  const sum = (/** @type {"gate" | "ledger"} */ route) => slots.reduce((total, slot) => total + slot[route], 0);
  /** @param {string} label @param {number | null} value @param {string} note @returns {Parameters<typeof tiles>[0][0]} */
  const fault = (label, value, note) =>
    value === null
      ? { label, value: "–", note: "checked at the end" }
      : { label, value: number(value), note, tone: value ? "bad" : "good" };
  return tiles([
    { label: "Sold", value: number(verdict?.sold ?? endings.bought), note: `of ${number(plan.units)} units` },
    fault("Oversold", verdict && verdict.oversold, "orders beyond the stock"),
    fault("Lost", verdict && verdict.lost_orders + verdict.lost_units, "orders or units missing"),
    { label: "Around the gate", value: number(sum("ledger")), note: `and ${number(sum("gate"))} through it` },
  ]);
}

/** @param {Run} run */
function plots({ plan, slots, slot_ms, marks }) {
  const perSecond = 1000 / slot_ms;
  const seconds = Math.max(plan.seconds, Math.ceil(slots.length / perSecond));
  const frame = {
    slots: seconds * perSecond,
    ticks: [0, seconds / 2, seconds].map((second) => `${second} s`),
    marks: marks.filter(([slot]) => slot <= seconds * perSecond).map(([slot, text]) => ({ slot, text })),
  };
  const rate = (/** @type {"gate" | "ledger" | "failed"} */ route) => slots.map((slot) => slot[route] * perSecond);
  /** @param {string} label @param {import("./chart.js").Chart["kind"]} kind @param {import("./chart.js").Chart["series"]} series */
  const plot = (label, kind, series) =>
    h("section", { class: "card stack" }, h("h2", {}, label), chart({ ...frame, label, kind, series }));
  return h(
    "div",
    { class: "pair" },
    plot("Reserves per second, by path", "bars", [
      { name: "Through the gate (Redis)", colour: "teal", values: rate("gate") },
      { name: "Straight to the ledger", colour: "amber", values: rate("ledger") },
      { name: "Failed", colour: "red", values: rate("failed") },
    ]),
    plot("Time to an answer, in ms", "lines", [
      { name: "Median", colour: "teal", values: slots.map((slot) => slot.p50_ms) },
      { name: "99th percentile", colour: "violet", values: slots.map((slot) => slot.p99_ms) },
    ]),
  );
}

/** @param {Run} run */
function crowd({ plan, endings, sku }) {
  const done = Object.values(endings).reduce((sum, count) => sum + count);
  return h(
    "section",
    { class: "card stack" },
    h(
      "div",
      { class: "row apart" },
      h("h2", {}, `${number(done)} of ${number(plan.shoppers)} shoppers`),
      h("span", { class: "soft small" }, "SKU ", h("code", {}, sku)),
    ),
    h("progress", { value: done, max: plan.shoppers, "aria-label": "Shoppers finished" }),
    h(
      "ul",
      { class: "endings" },
      Object.entries(ENDINGS).map(([name, text]) => h("li", {}, h("strong", {}, number(endings[name])), ` ${text}`)),
    ),
  );
}

/** @param {Run} run */
export const results = (run) => [figures(run), plots(run), crowd(run)];
