// Drops: the list, and one drop with its line moving.

import { get } from "./api.js";
import { empty, h, notice, number, tiles } from "./dom.js";
import { pagedTable } from "./paged.js";
import { card, facts, heading, link, stateBadge, table, time } from "./parts.js";
import { show } from "./redraw.js";
import { asProblem, poll } from "./request.js";
import { explain } from "./words.js";

const POLL_MS = 1000;
const ENTRIES_SHOWN = 20;

/** @typedef {import("./api.js").Schemas} Schemas */

export async function dropsPage() {
  /** @type {import("./parts.js").Column<Schemas["Drop"]>[]} */
  const columns = [
    ["ID", ({ id }) => link("drops", id)],
    ["State", ({ state }) => stateBadge(state)],
    ["Opens", ({ opens_at }) => time(opens_at)],
    ["Waiting", ({ entries }) => number(entries.waiting), "figure"],
    ["Granted", ({ entries }) => number(entries.granted), "figure"],
  ];
  const rows = await pagedTable("Drops", columns, "No drops yet", (after) => get("/v1/drops", { after }));
  return [heading("Drops"), h("div", { class: "card" }, rows)];
}

/** @type {import("./parts.js").Column<Schemas["DropLine"]>[]} */
const LINES = [
  ["SKU", ({ sku }) => link("stock", sku)],
  ["Served up to place", ({ serving }) => serving || "–", "figure"],
  ["Waiting", ({ entries }) => number(entries.waiting), "figure"],
  ["Granted", ({ entries }) => number(entries.granted), "figure"],
];

/** @type {import("./parts.js").Column<Schemas["Entry"]>[]} */
const ENTRIES = [
  ["Place", ({ place }) => place ?? "not drawn yet"],
  ["Customer", ({ customer }) => customer],
  ["Wants", ({ lines }) => `${lines[0].quantity} × ${lines[0].sku}`],
  ["Entered", ({ created_at }) => time(created_at)],
];

/** @param {string} id */
async function report(id) {
  const [drop, next] = await Promise.all([
    get("/v1/drops/{id}", { id }),
    get("/v1/drops/{id}/entries", { id, state: "waiting", limit: ENTRIES_SHOWN }),
  ]);
  const { waiting, granted, withdrawn, lost } = drop.entries;
  return [
    heading("Drop", h("code", { class: "soft" }, id), stateBadge(drop.state)),
    tiles([
      { label: "Waiting", value: number(waiting), note: "in the line" },
      { label: "Granted", value: number(granted), note: "were given a hold" },
      { label: "Withdrawn", value: number(withdrawn), note: "left the line" },
      { label: "Lost", value: number(lost), note: "were never served" },
    ]),
    card("By SKU", table("By SKU", LINES, drop.lines)),
    card("Next in line", next.data.length ? table("Next in line", ENTRIES, next.data) : empty("Nobody is waiting")),
    card(
      "Terms",
      facts({
        Opens: time(drop.opens_at),
        Closes: time(drop.closes_at),
        "Per customer": drop.max_per_customer,
        "Time to pay": `${number(drop.hold_seconds)} s`,
        "The seed’s SHA-256": h("code", {}, drop.seed_sha256),
        Seed: drop.seed ? h("code", {}, drop.seed) : "secret until the draw",
      }),
    ),
  ];
}

/** @param {import("./parts.js").Context} context */
export async function dropPage({ id }) {
  const box = h("div", { class: "stack" }, await report(id));
  const trouble = h("div", { role: "alert" });
  const refresh = async () => {
    try {
      show(box, await report(id));
      show(trouble);
    } catch (error) {
      show(trouble, notice("bad", "These figures have stopped. ", explain(asProblem(error))));
    }
  };
  poll(POLL_MS, refresh, () => box.isConnected);
  return [trouble, box];
}
