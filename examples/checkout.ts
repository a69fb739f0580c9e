// A checkout that survives a lost reply, by sending the same request under the same ID.
//
//   EARMARK_API_KEY=... npx tsx examples/checkout.ts CART_ID SKU

import { setTimeout as sleep } from "node:timers/promises";

const url = process.env.EARMARK_URL ?? "http://127.0.0.1:8080";
const headers = { authorization: `Bearer ${process.env.EARMARK_API_KEY}`, "content-type": "application/json" };
const attempts = 8;

function fail(message: string): never {
  console.error(message);
  process.exit(1);
}

async function call<T>(method: string, path: string, body: object): Promise<T> {
  for (let attempt = 0; attempt < attempts; attempt++) {
    let pause = (50 + 50 * Math.random()) * 2 ** attempt;
    try {
      const signal = AbortSignal.timeout(10_000);
      const answer = await fetch(url + path, { method, headers, body: JSON.stringify(body), signal });
      const text = await answer.text();
      if (answer.ok) return JSON.parse(text);
      if (answer.status !== 429 && answer.status < 500) fail(`refused: ${JSON.parse(text).code}`);
      pause += 1000 * Number(answer.headers.get("retry-after"));
    } catch (error) {
      // The write may have happened. A new ID here could hold the units twice.
      console.error(`no reply (${error}), retrying`);
    }
    await sleep(pause);
  }
  fail("the outcome is unknown: run it again with the same cart ID");
}

const [cartId, sku] = process.argv.slice(2);
if (!cartId || !sku) fail("usage: checkout.ts CART_ID SKU");

// The ID comes from the cart, so it is the same after this program restarts too.
const path = `/v1/reservations/${encodeURIComponent(cartId)}`;
const hold = await call<{ id: string; state: string }>("PUT", path, { lines: [{ sku, quantity: 2 }] });
console.log(`reservation ${hold.id} is ${hold.state}`);

// Take the payment here.

type Order = { id: string; reference: string; reference_conflict?: boolean };
const order = await call<Order>("POST", `${path}/confirm`, { reference: "payment-1" });
if (order.reference_conflict) {
  // Another payment got there first, perhaps from a second tab. Refund this one here.
  console.log(`payment-1 is refunded: ${order.reference} has paid already`);
}
console.log(`order ${order.id} is placed`);
