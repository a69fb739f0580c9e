import { get } from "./api.js";
import { empty, h, notice, number, tiles } from "./dom.js";
import { card, figure, heading, table } from "./parts.js";
import { show } from "./redraw.js";
import { asProblem, poll, request } from "./request.js";
import { explain } from "./words.js";

const POLL_MS = 2000;
/** A service that takes longer than this is not well, and the page must not go on saying that it is. */
const PATIENCE_MS = 3000;

/** @typedef {import("./api.js").Schemas} Schemas */
/** @typedef {Schemas["Readiness"]} Readiness */

/** @param {Readiness} readiness @returns {Parameters<typeof tiles>[0]} */
function gate({ redis, breaker }) {
  if (redis === "none") return [{ label: "Redis", value: redis, note: "not configured; Postgres decides alone" }];
  const isOpen = breaker === "open";
  return [
    { label: "Redis", value: redis, note: "the gate; sales go on without it", tone: redis === "up" ? "good" : "bad" },
    {
      label: "Breaker",
      value: breaker,
      note: isOpen ? "requests go straight to the ledger" : "requests pass through the gate",
      tone: isOpen ? "warn" : "good",
    },
  ];
}

/** @param {Readiness} readiness */
function stores(readiness) {
  const { postgres, warnings } = readiness;
  return [
    ...warnings.map((warning) => notice("warn", warning)),
    tiles([
      {
        label: "Postgres",
        value: postgres,
        note: "the ledger, which has the last word",
        tone: postgres === "up" ? "good" : "bad",
      },
      ...gate(readiness),
    ]),
  ];
}

/** @param {Schemas["Status"]} status */
function background({ consumers, drift_repaired, overdue_holds, failing_webhooks }) {
  if (typeof overdue_holds !== "number") return [notice("bad", "The backlog is unknown until Postgres is back.")];
  /** @type {import("./parts.js").Column<Schemas["ConsumerLag"]>[]} */
  const columns = [["Consumer", ({ name }) => name], figure("Events behind", "lag")];
  const failing = failing_webhooks.map((id) => notice("bad", "The last delivery to ", h("code", {}, id), " failed."));
  return [
    tiles([
      { label: "Drift repaired", value: number(drift_repaired), note: "keys that disagreed with the ledger" },
      {
        label: "Overdue holds",
        value: number(overdue_holds),
        note: "expired, and not yet released",
        tone: overdue_holds ? "warn" : "plain",
      },
    ]),
    h(
      "div",
      { class: "pair" },
      card(
        "Event consumers",
        consumers.length ? table("Consumers", columns, consumers) : empty("No worker has run yet"),
      ),
      card("Failing webhooks", failing.length ? failing : empty("No webhook is failing")),
    ),
  ];
}

/** Needs no Postgres, and its 503 still names the store that is down. @returns {Promise<Readiness | null>} */
async function readiness() {
  const body = await request("GET", "/readyz", { timeoutMs: PATIENCE_MS }).catch((error) => asProblem(error).body);
  return "postgres" in body ? body : null;
}

async function report() {
  const fallback = readiness();
  try {
    const status = await get("/v1/status", {}, { timeoutMs: PATIENCE_MS });
    return [...stores(status), ...background(status)];
  } catch (error) {
    const known = await fallback;
    return [notice("bad", explain(asProblem(error))), ...(known ? stores(known) : [])];
  }
}

export async function healthPage() {
  const box = h("div", { class: "stack" }, await report());
  poll(
    POLL_MS,
    async () => show(box, await report()),
    () => box.isConnected,
  );
  return [heading("Health"), box];
}
