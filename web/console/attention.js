// The first page: what an operator should look at today.

import { get } from "./api.js";
import { h } from "./dom.js";
import { INBOUND_COLUMNS, isLate } from "./inbounds.js";
import { pagedTable } from "./paged.js";
import { card, heading } from "./parts.js";
import { STOCK_COLUMNS, namedStock } from "./stock.js";

const ROWS = 10;

/** @param {string} title @param {"shortfall" | "out" | "low"} state @param {string} meaning @param {string} whenEmpty */
async function stockCard(title, state, meaning, whenEmpty) {
  const rows = await pagedTable(title, STOCK_COLUMNS, whenEmpty, async (after) => {
    const { data, next } = await namedStock({ state, limit: ROWS, after });
    // A kit has no levels, and has not run out.
    return { data: data.filter(({ locations }) => locations.length > 0), next };
  });
  return card(title, h("p", { class: "soft" }, meaning), rows);
}

async function lateCard() {
  const rows = await pagedTable("Late inbounds", INBOUND_COLUMNS, "Nothing is late", async (after) => {
    const { data, next } = await get("/v1/inbounds", { open: true, limit: 100, after });
    return { data: data.filter(isLate), next };
  });
  return card("Late inbounds", h("p", { class: "soft" }, "Deliveries that should have arrived by now."), rows);
}

export async function attentionPage() {
  const cards = await Promise.all([
    stockCard("Short", "shortfall", "SKUs of which more is promised than there is.", "Nothing is short"),
    lateCard(),
    stockCard("Sold out", "out", "SKUs with nothing left to sell.", "Nothing is sold out"),
    stockCard("Low", "low", "SKUs at or below their low-stock threshold.", "Nothing is low"),
  ]);
  return [heading("Needs attention"), ...cards];
}
