import { get } from "./api.js";
import { empty, h, notice, number, show, tiles } from "./dom.js";
import { card, figure, heading, problemNotice, table } from "./parts.js";
import { asProblem, request, sleep } from "./request.js";

const POLL_MS = 2000;

/** @typedef {{postgres: string, redis: string, breaker: string, warnings: string[]}} Readiness */
/** @typedef {{name: string, lag: number}} Consumer */
/** @typedef {{consumers: Consumer[], drift_repaired: number, overdue_holds: number | null, failing_webhooks: string[]}} Backlog */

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

/** @param {Backlog} backlog */
function background({ consumers, drift_repaired, overdue_holds, failing_webhooks }) {
  if (overdue_holds === null) return [notice("bad", "The backlog is unknown until Postgres is back.")];
  /** @type {import("./parts.js").Column<Consumer>[]} */
  const columns = [["Consumer", ({ name }) => name], figure("Events behind", "lag")];
  const failing = failing_webhooks.map((id) => notice("bad", h("code", {}, id)));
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

async function report() {
  try {
    const status = await get("/status");
    return [...stores(status), ...background(status)];
  } catch (error) {
    // The full status needs Postgres. Readiness does not, and its 503 still names the store that is down.
    const readiness = await request("GET", "/readyz").catch((error) => asProblem(error).body);
    return [problemNotice(asProblem(error)), ...(readiness.postgres ? stores(readiness) : [])];
  }
}

/** @param {HTMLElement} box */
async function refreshWhileShown(box) {
  for (await sleep(POLL_MS); box.isConnected; await sleep(POLL_MS)) show(box, await report());
}

export async function healthPage() {
  const box = h("div", { class: "stack" }, await report());
  refreshWhileShown(box);
  return [heading("Health"), box];
}
