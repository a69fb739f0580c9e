// The API's codes, in an operator's words. Its own sentences are written for programmers.

import { inWords, number } from "./dom.js";
import { Problem } from "./request.js";

/** @typedef {import("./api.js").Schemas} Schemas */

/** @type {Record<string, string>} The page showed something that is no longer so. */
const OUT_OF_DATE = {
  already_cancelled: "It had been cancelled in the meantime.",
  already_confirmed: "It had become an order in the meantime.",
  exceeds_inbound: "Fewer units were still to come than the page showed.",
  exceeds_order: "Fewer units were left than the page showed.",
  stale_version: "Someone had changed it in the meantime.",
};

/** @type {Record<string, string>} */
const SENTENCES = {
  ...OUT_OF_DATE,
  customer_limit: "That is more than a limit allows this customer.",
  drop_only: "That SKU is in a drop, so only the drop’s entries can have it.",
  forbidden: "Your key may not do that.",
  hold_expired: "The hold has expired.",
  internal_error: "Earmark hit a fault. Its log has the cause.",
  not_for_sale: "That SKU or location is marked as not for sale.",
  not_found: "It does not exist.",
  rate_limited: "Earmark is busy. Try again in a moment.",
  stale_count: "Some of this stock has been counted since the preview. Preview the file again.",
  too_large: "That is too large. Split it into parts.",
  unauthorized: "Earmark does not know that key.",
  unavailable: "Earmark cannot do that at the moment. Try again shortly.",
};

/** A refusal by the page itself, whose sentence is shown as it is. @param {string} detail */
export const objection = (detail) => new Problem(400, { detail });

/** @param {Problem} problem */
export const isOutOfDate = ({ body }) => (body.code ?? "") in OUT_OF_DATE;

/** @param {{sku: string, location?: string | null}} level */
export const levelText = ({ sku, location }) => (location ? `${sku} at ${location}` : sku);

/** @param {Schemas["Line"]} line */
export const lineText = (line) => `${number(line.quantity)} × ${levelText(line)}`;

/** @param {Schemas["Shortage"]} line */
const shortage = (line) => `${levelText(line)} has ${number(line.available)} of the ${number(line.requested)} needed`;

/** @param {import("./request.js").Body} refusal A problem's body, or the refusal that a reservation keeps. */
export function refusalText({ code = "", detail = "", field, lines, errors }) {
  if (errors?.length) return "The file cannot be imported as it is.";
  if (lines?.length) return `There is not enough stock: ${inWords(lines.map(shortage))}.`;
  if (field) return `Check the ${field.split(".").pop()?.replaceAll("_", " ")}: ${detail.replace(`${field}: `, "")}.`;
  return SENTENCES[code] ?? (detail.replaceAll("`", "") || code.replaceAll("_", " "));
}

/** @param {Problem} problem */
export const explain = ({ status, body, message }) =>
  status ? refusalText(body) || message : "Earmark is not answering.";
