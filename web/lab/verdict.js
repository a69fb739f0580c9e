// The judgement of a run, in words that account for every unit.

import { counted, h, inWords, notice, number } from "./dom.js";

/** @param {number} units @param {import("./results.js").Verdict} verdict */
function account(units, { sold, unsold, held }) {
  const parts = [`${number(sold)} sold`];
  if (unsold) parts.push(`${number(unsold)} still for sale, as no paying shopper came for them`);
  if (held) parts.push(`${number(held)} in holds that have yet to expire`);
  return `Of ${counted(units, "unit")}: ${inWords(parts)}.`;
}

/** @param {import("./results.js").Run} run */
export function verdictNotice({ plan, verdict, endings, error }) {
  if (error) return notice("bad", `The sale could not be judged: ${error}`);
  if (!verdict) return null;
  const { oversold, lost_orders, lost_units } = verdict;
  if (oversold || lost_orders || lost_units) {
    return notice(
      "bad",
      h("strong", {}, "The shoppers and the ledger disagree. "),
      `Oversold: ${oversold}. Orders missing: ${lost_orders}. Units not sold, held or for sale: ${lost_units}.`,
    );
  }
  const { voided, lapsed, unanswered } = endings;
  const letDown = [
    voided > 0 &&
      `${counted(voided, "hold was", "holds were")} voided. In an async sale Redis says yes before Postgres has heard. If Postgres then finds the unit gone, it voids the hold, which can never become an order. A sale that is not async has no voids.`,
    lapsed > 0 && `${counted(lapsed, "shopper")} lost a hold before paying.`,
    unanswered > 0 && `${counted(unanswered, "shopper")} got no answer.`,
  ].filter(Boolean);
  const headline = letDown.length
    ? "Nothing was oversold or lost, but some shoppers were let down. "
    : "The shoppers and the ledger agree. ";
  return notice(
    letDown.length ? "warn" : "good",
    h("p", {}, h("strong", {}, headline), `Every buyer’s order is in Postgres. ${account(plan.units, verdict)}`),
    letDown.map((sentence) => h("p", {}, sentence)),
  );
}
