// What the storefront knows, and how it asks its server for changes.
//
// Every write is saved in the browser, ID included, before it is sent, and is forgotten only on a final answer. A
// double click, a reload and a timeout all send that saved write again, so Earmark sees one request.

import { asProblem, newId, request, sleep } from "./request.js";

const STORAGE_KEY = "earmark-shop";
const ATTEMPTS = 4;

/** @typedef {{sku: string, quantity: number}} Line */
/** @typedef {{sku: string, name: string, blurb?: string, art?: string, price_cents?: number, limited: boolean}} Product */
/** @typedef {{reference: string, state: string, version: number, lines: Line[], ms_left: number}} Hold */
/** @typedef {{checkout: string, path: string, body: object}} Write */
/** @typedef {{cart: Line[], checkout: string | null, unanswered: Write | null}} Saved */

/** What need not survive a reload. */
export const live = {
  /** @type {Product[]} */ products: [],
  /** @type {Map<string, number | null>} */ available: new Map(),
  /** @type {Hold | null} */ hold: null,
  /** When the hold ends, by `performance.now()`, since the shopper's clock may be wrong. */ deadline: 0,
  /** @type {import("./request.js").Problem | null} */ problem: null,
  /** The scenario of the last payment. */ paidAs: "",
  sending: 0,
  onChange: () => {},
};

/** @returns {Saved} Read afresh each time, since another tab may have changed it. */
export function saved() {
  return { cart: [], checkout: null, unanswered: null, ...JSON.parse(localStorage.getItem(STORAGE_KEY) ?? "{}") };
}

/** @param {Partial<Saved>} change */
function save(change) {
  localStorage.setItem(STORAGE_KEY, JSON.stringify({ ...saved(), ...change }));
}

/** @param {string} sku */
export const inCart = (sku) => saved().cart.find((line) => line.sku === sku)?.quantity ?? 0;

/** @param {string} sku @param {number} quantity 0 removes the line. */
export function setQuantity(sku, quantity) {
  const { cart, checkout, unanswered } = saved();
  if (unanswered) return;
  const listed = inCart(sku) ? cart : [...cart, { sku, quantity }];
  const lines = listed.map((line) => (line.sku === sku ? { sku, quantity } : line)).filter((line) => line.quantity);
  live.problem = null;
  if (checkout && lines.length) return send({ checkout, path: `/changes/${newId()}`, body: { lines } });
  save({ cart: lines });
  return checkout ? release() : live.onChange();
}

export function checkOut() {
  if (live.hold?.state === "held") return;
  return send({ checkout: newId(), path: "", body: { lines: saved().cart } });
}

export function release() {
  const { checkout } = saved();
  if (checkout) send({ checkout, path: "/cancellation", body: {} });
}

/** @param {string} scenario */
export function pay(scenario) {
  const { checkout } = saved();
  live.paidAs = scenario;
  if (checkout && live.hold) send({ checkout, path: "/payment", body: { scenario, version: live.hold.version } });
}

/** @param {Write} write Ignored if an earlier write has no answer yet: that one goes again. */
function send(write) {
  save({ unanswered: saved().unanswered ?? write });
  return resend();
}

export async function resend() {
  const write = saved().unanswered;
  if (!write) return;
  const isUnanswered = () => JSON.stringify(saved().unanswered) === JSON.stringify(write);
  live.problem = null;
  live.sending++;
  live.onChange();
  for (let attempt = 1; attempt <= ATTEMPTS && isUnanswered(); attempt++) {
    try {
      const hold = await request("PUT", `/api/checkouts/${write.checkout}${write.path}`, { body: write.body });
      if (!isUnanswered()) break;
      save({ unanswered: null });
      adopt(write.checkout, hold);
    } catch (error) {
      const problem = asProblem(error);
      if (!isUnanswered()) break;
      if (problem.isFinal) save({ unanswered: null });
      if (problem.isFinal || attempt === ATTEMPTS) live.problem = problem;
      else await sleep(500 * attempt);
    }
  }
  await refresh();
  live.sending--;
  live.onChange();
}

/** Takes Earmark's word for the state of a checkout. @param {string} checkout @param {Hold | null} hold */
function adopt(checkout, hold) {
  if (hold?.state === "held" || hold?.state === "expired") {
    Object.assign(live, { hold, deadline: performance.now() + hold.ms_left });
    // Earmark sorts a cart by SKU, and the lines must not jump under the shopper's finger.
    const order = saved().cart.map(({ sku }) => sku);
    return save({ checkout, cart: hold.lines.toSorted((a, b) => order.indexOf(a.sku) - order.indexOf(b.sku)) });
  }
  live.hold = null;
  save({ checkout: null });
  if (hold?.state !== "confirmed") return;
  save({ cart: [] });
  location.hash = `#/orders/${checkout}`;
}

/** Reads the hold and the stock counts again. A failure leaves the last ones showing until the next poll. */
export async function refresh() {
  const { checkout } = saved();
  const skus = new URLSearchParams(live.products.map(({ sku }) => ["sku", sku]));
  const [counts, hold] = await Promise.allSettled([
    live.products.length ? request("GET", `/api/availability?${skus}`) : {},
    checkout && request("GET", `/api/checkouts/${checkout}`),
  ]);
  if (counts.status === "fulfilled") live.available = new Map(Object.entries(counts.value));
  if (saved().unanswered || saved().checkout !== checkout) return;
  if (!checkout) live.hold = null;
  else if (hold.status === "rejected") asProblem(hold.reason).isFinal && adopt(checkout, null);
  else if (hold.value.reference !== live.hold?.reference || hold.value.version >= (live.hold?.version ?? 0))
    adopt(checkout, hold.value);
}
