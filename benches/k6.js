// A flash sale for k6: buyers race for one new SKU, and the test fails unless every unit granted is a unit held.
//
//   EARMARK_URL=http://127.0.0.1:8080 EARMARK_API_KEY=... k6 run --no-usage-report benches/k6.js
//
// UNITS, BUYERS and VUS change its size.

import { check, fail, sleep } from "k6";
import exec from "k6/execution";
import http from "k6/http";
import { Counter } from "k6/metrics";

const UNITS = Number(__ENV.UNITS || 1000);
const BUYERS = Number(__ENV.BUYERS || 5000);
const ATTEMPTS = 10;

const holds = new Counter("holds");
const refusals = new Counter("refusals");

/** @type {import("k6/options").Options} */
export const options = {
  scenarios: { sale: { executor: "shared-iterations", vus: Number(__ENV.VUS || 50), iterations: BUYERS } },
  summaryTrendStats: ["med", "p(95)", "p(99)", "p(99.9)", "max"],
  thresholds: { checks: ["rate==1"], holds: [`count==${Math.min(UNITS, BUYERS)}`] },
};

// A refusal is an answer, not a failed request.
http.setResponseCallback(http.expectedStatuses(200, 201, 409));

/**
 * Sends the same request until its outcome is known.
 * @param {string} method
 * @param {string} resource
 * @param {string} id
 * @param {object} [body]
 */
function call(method, resource, id, body) {
  const headers = { Authorization: `Bearer ${__ENV.EARMARK_API_KEY}`, "Content-Type": "application/json" };
  const url = `${__ENV.EARMARK_URL}/v1/${resource}/${id}`;
  for (let attempt = 1; ; attempt++) {
    // Without the name, k6 would keep a time series per ID.
    const answer = http.request(method, url, body ? JSON.stringify(body) : null, { headers, tags: { name: resource } });
    const open = answer.status === 0 || answer.status === 429 || answer.status >= 500;
    if (!open || attempt === ATTEMPTS) return answer;
    sleep(Number(answer.headers["Retry-After"] || 1));
  }
}

/** @returns {string} the SKU on sale */
export function setup() {
  if (!__ENV.EARMARK_URL || !__ENV.EARMARK_API_KEY) fail("set EARMARK_URL and EARMARK_API_KEY");
  const sku = `k6-${Math.random().toString(36).slice(2)}`;
  const answer = call("PUT", "adjustments", sku, { lines: [{ sku, count: UNITS }], reason: "load test" });
  if (answer.status !== 201) fail(`cannot stock ${sku}: ${answer.status} ${answer.body}`);
  return sku;
}

/** @param {string} sku */
export default function buy(sku) {
  const id = `${sku}-${exec.scenario.iterationInTest}`;
  const { status } = call("PUT", "reservations", id, { lines: [{ sku, quantity: 1 }] });
  holds.add(status === 201);
  refusals.add(status === 409);
  check(status, { "held or refused": () => status === 201 || status === 409 });
}

/** @param {string} sku */
export function teardown(sku) {
  const held = call("GET", "stock", sku).json("held");
  check(held, { "the ledger holds what was granted": () => held === Math.min(UNITS, BUYERS) });
}
